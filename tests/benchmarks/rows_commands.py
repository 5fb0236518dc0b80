"""The command line and the site's build, from a cold start."""

from tests.benchmarks.rows import Command, register_benchmark

# Ten steps. Each copy gets other constants, so that no verdict can be reused.
NOTES = r"""
<!-- assume
random: \epsilon
E[\epsilon] = 0
Var(\epsilon) = \sigma^2
y := f(x) + \epsilon
-->

$$
\begin{aligned}
E[(y - @a)^2] &= E[(f(x) + \epsilon - @a)^2] \\
&= E[(f(x) - @a)^2 + 2(f(x) - @a)\epsilon + \epsilon^2] \\
&= (f(x) - @a)^2 + 2(f(x) - @a)E[\epsilon] + E[\epsilon^2] \\
&= (f(x) - @a)^2 + E[\epsilon^2] \\
&= (f(x) - @a)^2 + \sigma^2
\end{aligned}
$$

<!-- assume
iid: \epsilon_i
Var(\epsilon_i) = \sigma^2
-->

$$
\begin{aligned}
Var\left(\frac{@}{K} \sum_{i=1}^K \epsilon_i\right)
&= \frac{@^2}{K^2} Var\left(\sum_{i=1}^K \epsilon_i\right) \\
&= \frac{@^2}{K^2} \sum_{i=1}^K Var(\epsilon_i) \\
&= \frac{@^2}{K^2} \sum_{i=1}^K \sigma^2 \\
&= \frac{@^2}{K^2} K \sigma^2 \\
&= \frac{@^2 \sigma^2}{K}
\end{aligned}
$$
"""


@register_benchmark("cli-prove", "`statlearn prove`", n=1, target=10, ids=[])
@register_benchmark("cli-prove-one", "`statlearn prove knn-variance`", n=1, target=1.5, ids=["knn-variance"])
def build_prove_command(n, ids):
    return Command(["statlearn", "prove", *ids])


@register_benchmark("cli-check", "`statlearn check`, a page of 30 steps", n=1, target=2)
@register_benchmark("cli-check-class", "`statlearn check`, {n} such pages", n=100, target=60)
def build_check_command(n):
    pages = {f"{i}.md": "".join(NOTES.replace("@", str(2 + 3 * i + j)) for j in range(3)) for i in range(n)}
    return Command(["statlearn", "check", *(f"{{directory}}/{name}" for name in pages)], pages)


AUDIT = "`statlearn audit statlearn_ref:{estimator} --as {kind}`"


@register_benchmark("cli-audit-knn", AUDIT, n=1, target=20, estimator="KNNRegressor", kind="knn-regressor")
@register_benchmark(
    "cli-audit-spline", AUDIT, n=1, target=20, estimator="SmoothingSpline", kind="smoothing-spline"
)
@register_benchmark(
    "cli-audit-forest", AUDIT, n=1, target=20, estimator="RandomForestRegressor", kind="forest"
)
def build_audit_command(n, estimator, kind):
    return Command(["statlearn", "audit", f"statlearn_ref:{estimator}", "--as", kind])


@register_benchmark("site-build", "`mkdocs build --strict`", n=1, target=60)
def build_site_command(n):
    return Command(["mkdocs", "build", "--strict", "--site-dir", "{directory}"])
