"""The import graph has no cycle and follows the layer order.

Every import statement is an edge, including those inside functions and under `TYPE_CHECKING`.
"""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LOGIC = "derivations.logic"

# From the top down. A module belongs to its longest prefix here, and may not import from a higher layer.
LAYERS = (
    ("derivations.__main__", "derivations.cli", "derivations.publish"),
    ("derivations.notes", "derivations.laws"),
    ("derivations",),  # The proof modules, the proof language and the library.
    (f"{LOGIC}.evidence", f"{LOGIC}.decision"),
    (f"{LOGIC}.proofs",),
    (f"{LOGIC}.search", f"{LOGIC}.models"),
    (f"{LOGIC}.kernel",),
    (f"{LOGIC}.sympy_bridge",),
    (f"{LOGIC}.printing",),
    (f"{LOGIC}.terms", "derivations.katex"),
)
LAYER_DEPTHS = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}

# Stricter limits. In particular, the kernel and the models share only the terms.
ALLOWED_IMPORTS = {
    f"{LOGIC}.terms": [],
    f"{LOGIC}.kernel": [f"{LOGIC}.terms"],
    f"{LOGIC}.models": [f"{LOGIC}.terms", f"{LOGIC}.printing"],
    f"{LOGIC}.search": [f"{LOGIC}.terms", f"{LOGIC}.kernel"],
    LOGIC: [],
}


def build_import_graph(root, packages):
    """Map each module of `packages` under `root` to the modules that it imports.

    `from package import name` is an edge to `package`, unless `name` is one of its submodules.
    """
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for package in packages
        for path in (root / package).rglob("*.py")
    }
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[module].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path}:{node.lineno} is a relative import"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                graph[module].update(name if name in paths else node.module for name in names)
    return graph


def is_within(module, packages):
    return any(module == package or module.startswith(f"{package}.") for package in packages)


def find_cycle(graph):
    """Return an import cycle of `graph` as a list, or [] if there is none."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def get_layer_depth(module):
    return LAYER_DEPTHS[max((package for package in LAYER_DEPTHS if is_within(module, [package])), key=len)]


def list_edges(graph, source, targets):
    """Return the edges of `graph` from the package `source` into the packages `targets`."""
    modules = [module for module in graph if is_within(module, [source])]
    assert modules, f"source={source!r} matches no module"
    return [
        (module, name) for module in modules for name in sorted(graph[module]) if is_within(name, targets)
    ]


@pytest.fixture(scope="module")
def graph():
    return build_import_graph(ROOT, ["derivations", "statlearn_ref"])


def test_imports_form_no_cycle(graph):
    assert find_cycle(graph) == []


@pytest.mark.parametrize(
    ("source", "has_cycle"),
    [
        ("import package.first", True),
        ("from package import first", True),
        ("from package import reexported", True),
        ("def load():\n    from package.first import reexported", True),
        ("if TYPE_CHECKING:\n    from package.first import reexported", True),
        ("from package import third", False),
    ],
)
def test_find_cycle_counts_each_import_form(tmp_path, source, has_cycle):
    (tmp_path / "package").mkdir()
    files = {
        "__init__": "from package.first import reexported",
        "first": "from package import second",
        "second": source,
        "third": "",
    }
    for name, text in files.items():
        (tmp_path / "package" / f"{name}.py").write_text(text)
    assert bool(find_cycle(build_import_graph(tmp_path, ["package"]))) == has_cycle


def test_imports_follow_layer_order(graph):
    assert set(LAYER_DEPTHS) <= set(graph)
    edges = list_edges(graph, "derivations", ["derivations"])
    assert [(module, name) for module, name in edges if get_layer_depth(name) < get_layer_depth(module)] == []


@pytest.mark.parametrize("package", ALLOWED_IMPORTS)
def test_logic_package_imports_only_allowed_packages(graph, package):
    edges = list_edges(graph, package, ["derivations"])
    assert [edge for edge in edges if not is_within(edge[1], [package, *ALLOWED_IMPORTS[package]])] == []


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [("derivations", ["statlearn_ref"]), ("statlearn_ref", ["derivations", "sympy"])],
)
def test_proofs_and_estimators_are_independent(graph, package, forbidden):
    assert list_edges(graph, package, forbidden) == []


def test_prove_imports_no_numerical_library():
    script = (
        "import sys; from derivations.cli.main import app;"
        "app(['prove', 'knn-variance'], standalone_mode=False);"
        "print([name for name in ('sklearn', 'numpy', 'scipy', 'hypothesis') if name in sys.modules])"
    )
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True
    )
    assert process.stdout.splitlines()[-1] == "[]"
