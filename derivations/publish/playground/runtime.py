"""Builds the files that the worker loads: Pyodide, KaTeX, the checker's snapshot, and bytecode."""

import hashlib
import io
import shutil
import subprocess
import tarfile
from base64 import b64encode
from collections.abc import Mapping
from fnmatch import fnmatch
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile, ZipInfo

from platformdirs import user_cache_path

from derivations.katex import read_typeset_script

PYODIDE_VERSION = "314.0.8"
PYODIDE_SHA512 = "74Wq1kXOC+CCEzAfxuRAO701nAcCMLjf8NrwvWpu8S41dVMXwXmLQ05dYB+F4e46AdnGo0oq7YHSVUpHsoarLQ=="
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
CACHE_DIRECTORY = user_cache_path("statlearn-ref") / f"pyodide-{PYODIDE_VERSION}"
RUNTIME_PATH = "assets/runtime"
PACKAGE_DIRECTORY = Path(__file__).parent
SOURCE_ROOT = PACKAGE_DIRECTORY.parents[2]
EXCLUDED_PACKAGES = ("cli", "laws", "publish", "katex")
SESSION_FILES = ("__init__.py", "playground/__init__.py", "playground/preload.py", "playground/session.py")


class RuntimeUnavailableError(Exception):
    """Node.js or npm is missing, or npm could not download Pyodide."""


def install_runtime(site_directory: Path) -> None:
    """Write the runtime to `RUNTIME_PATH` under `site_directory`."""
    pyodide = download_pyodide()
    files = {name: (pyodide / name).read_bytes() for name in PYODIDE_FILES}
    checker = read_checker_sources() | read_distributions("markdown-it-py", "mdit-py-plugins", "mdurl")
    files |= {
        "python_stdlib.zip": compile_archive("stdlib", (pyodide / "python_stdlib.zip").read_bytes(), 2),
        "checker.zip": compile_archive("checker", build_archive(checker)),
        "sympy.zip": compile_archive("sympy", build_archive(read_distributions("sympy", "mpmath")), 2),
        "katex.mjs": f"{read_typeset_script()}\nexport {{ typeset }};\n".encode(),
    }
    files["checker.snapshot"] = build_snapshot(files["python_stdlib.zip"], files["checker.zip"])
    output_directory = site_directory / RUNTIME_PATH
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (output_directory / name).write_bytes(content)


def find_program(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise RuntimeUnavailableError(f"{name} is not on the PATH")
    return path


def download_pyodide() -> Path:
    """Return the cached directory of Pyodide's npm package, downloading and verifying it if necessary."""
    package_directory = CACHE_DIRECTORY / "package"
    if package_directory.is_dir():
        return package_directory
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=CACHE_DIRECTORY) as directory:
        command = [find_program("npm"), "pack", f"pyodide@{PYODIDE_VERSION}"]
        process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        if process.returncode:
            raise RuntimeUnavailableError(f"npm pack failed: {process.stderr.strip()}")
        (tarball,) = Path(directory).glob("*.tgz")
        if (digest := b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()) != PYODIDE_SHA512:
            raise ValueError(f"{tarball.name} has SHA-512 {digest}, expected {PYODIDE_SHA512}")
        with tarfile.open(tarball) as archive:
            archive.extractall(directory)
        return Path(directory, "package").rename(package_directory)


def read_checker_sources() -> dict[str, bytes]:
    """Return the modules of `derivations` that the worker can import, keyed by path in the archive."""
    package = SOURCE_ROOT / "derivations"
    paths = [
        path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in EXCLUDED_PACKAGES
    ]
    paths += [package / "publish" / name for name in SESSION_FILES]
    sources = {path.relative_to(SOURCE_ROOT).as_posix(): path.read_bytes() for path in paths}
    return sources | {"derivations/katex.py": (PACKAGE_DIRECTORY / "browser_katex.py").read_bytes()}


def read_distributions(*names: str) -> dict[str, bytes]:
    """Return the modules and licences of the installed distributions `names`, without their tests."""
    return {
        path.as_posix(): path.read_binary()
        for name in names
        for path in distribution(name).files or ()
        if (path.suffix == ".py" or fnmatch(path.name, "LICENSE*"))
        and {"..", "tests", "benchmarks"}.isdisjoint(path.parts)
    }


def build_archive(files: Mapping[str, bytes]) -> bytes:
    """Return `files` as a zip archive whose bytes depend only on their names and contents."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(ZipInfo(name), content)
    return buffer.getvalue()


def compile_archive(name: str, sources: bytes, optimize: int = 0) -> bytes:
    """Return the zip archive `sources` with its modules compiled."""
    return run_cached_script(name, "compile.mjs", str(optimize), sources)


def build_snapshot(stdlib: bytes, checker: bytes) -> bytes:
    """Return the gzipped memory of an interpreter that has imported the compiled archive `checker`."""
    stdlib_path = CACHE_DIRECTORY / f"stdlib-{hashlib.sha256(stdlib).hexdigest()}.zip"
    if not stdlib_path.is_file():
        write_atomically(stdlib_path, stdlib)
    return run_cached_script("snapshot", "snapshot.mjs", str(stdlib_path), checker)


def run_cached_script(name: str, script_name: str, argument: str, stdin: bytes) -> bytes:
    """Return the output of the Node.js script `script_name`. The last result for `name` is cached."""
    script = PACKAGE_DIRECTORY / script_name
    key = hashlib.sha256(stdin + script.read_bytes() + argument.encode()).digest()
    cache_path = CACHE_DIRECTORY / f"{name}.cache"
    if cache_path.is_file() and (cached := cache_path.read_bytes()).startswith(key):
        return cached.removeprefix(key)
    command = [find_program("node"), str(script), str(download_pyodide()), argument]
    output = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
    write_atomically(cache_path, key + output)
    return output


def write_atomically(path: Path, content: bytes) -> None:
    with TemporaryDirectory(dir=path.parent) as directory:
        Path(directory, path.name).write_bytes(content)
        Path(directory, path.name).replace(path)
