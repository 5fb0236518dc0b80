#!/usr/bin/env bash
# Install from a built wheel and from a git URL, outside the checkout, and use each installation.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cd "$temp_directory"

python3 -m venv env
env/bin/pip wheel -q --no-deps --wheel-dir wheels "$checkout"
printf '$$ (a + b)^2 = a^2 + 2ab + b^2 $$\n' >notes.md
for source in wheels/*.whl "git+file://$checkout"; do
    env/bin/pip install -q "$source"
    env/bin/statlearn prove | tail -n 2
    env/bin/statlearn check notes.md --format html >/dev/null
    env/bin/statlearn audit statlearn_ref:KNNRegressor --as knn-regressor | tail -n 1
    env/bin/pip uninstall -q -y statlearn-ref
done
