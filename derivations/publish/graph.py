"""The theorems' dependency graph as SVG: a layered left-to-right drawing of each connected component."""

from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter
from html import escape
from itertools import pairwise
from statistics import mean

from scipy.cluster.hierarchy import DisjointSet

from derivations.library import load_theorems
from derivations.logic.kernel.cited import CITED
from derivations.publish.markup import render_link, tag
from derivations.publish.page import Page
from derivations.publish.proofs import render_citation

Graph = Mapping[str, Sequence[str]]
"""Maps each name to the names that it depends on."""

Vertex = str | tuple[str, str, int]
"""A name, or a dummy vertex `(source, target, column)` for an edge that spans several columns."""

CHARACTER_WIDTH, BOX_HEIGHT, ROW_HEIGHT, COLUMN_GAP = 6.7, 24, 36, 44  # In pixels.


def build_dependency_graph() -> Graph:
    """Return the graph from each theorem to the theorems and cited facts that its proof uses."""
    direct = {name: [*theorem.uses, *theorem.cites] for name, theorem in load_theorems().items()}
    return direct | {fact: [] for fact in CITED if any(fact in used_names for used_names in direct.values())}


def reduce_transitively(graph: Graph) -> Graph:
    """Return `graph` without the edges that a longer path implies."""
    reachable: dict[str, set[str]] = {}
    for name in TopologicalSorter(graph).static_order():
        reachable[name] = set(graph[name]).union(*[reachable[used] for used in graph[name]])
    return {
        name: [used for used in used_names if not any(used in reachable[other] for other in used_names)]
        for name, used_names in graph.items()
    }


def find_components(graph: Graph) -> list[Graph]:
    components = DisjointSet(graph)
    for name, used_names in graph.items():
        for used in used_names:
            components.merge(name, used)
    return [{name: graph[name] for name in graph if name in subset} for subset in components.subsets()]


def compute_layout(graph: Graph) -> tuple[list[list[Vertex]], list[list[Vertex]]]:
    """Return the vertices of each column of `graph`, top to bottom, and the vertices along each edge."""
    order = list(TopologicalSorter(graph).static_order())
    depth: dict[str, int] = {}
    for name in order:
        depth[name] = max([depth[used] + 1 for used in graph[name]], default=0)
    for name in reversed(order):
        depth[name] = min([depth[user] - 1 for user in graph if name in graph[user]], default=depth[name])

    columns: list[list[Vertex]] = [
        [n for n in graph if depth[n] == d] for d in range(max(depth.values()) + 1)
    ]
    edges: list[list[Vertex]] = []
    for user, used_names in graph.items():
        for used in used_names:
            dummies = [(used, user, column) for column in range(depth[used] + 1, depth[user])]
            for dummy in dummies:
                columns[dummy[2]].append(dummy)
            edges.append([used, *dummies, user])

    # The barycenter heuristic reduces crossings: sort each column by its neighbours' mean position.
    adjacent = {frozenset(pair) for edge in edges for pair in pairwise(edge)}
    for sweep in [columns, columns[::-1]] * 3 + [columns]:
        for previous, column in pairwise(sweep):
            barycenters = {}
            for row, vertex in enumerate(column):
                rows = [i for i, other in enumerate(previous) if frozenset([vertex, other]) in adjacent]
                barycenters[vertex] = mean([i / len(previous) for i in rows] or [row / len(column)])
            column.sort(key=barycenters.__getitem__)
    return columns, edges


def render_graph(graph: Graph, facts: Collection[str]) -> str:
    columns, edges = compute_layout(graph)
    height = ROW_HEIGHT * max(map(len, columns))
    spans: dict[Vertex, tuple[int, int, int]] = {}  # Left x, right x and centre y.
    left = 1
    for column in columns:
        max_length = max(len(vertex) for vertex in column if isinstance(vertex, str))
        right = left + 16 + round(CHARACTER_WIDTH * max_length)
        for row, vertex in enumerate(column):
            spans[vertex] = left, right, (height + ROW_HEIGHT * (2 * row + 1 - len(column))) // 2
        left = right + COLUMN_GAP

    shapes = []
    for edge in edges:
        path = "M{1} {2}".format(*spans[edge[0]])
        for (_, start, y0), (end, _, y1) in pairwise(spans[vertex] for vertex in edge):
            bend = (start + end) // 2
            path += f"H{start}C{bend} {y0} {bend - 4} {y1} {end - 6} {y1}H{end}"
        shapes.append(tag.path(d=f"{path}m-6 -4l6 4l-6 4"))
    for name in graph:
        start, end, y = spans[name]
        box = tag.rect(x=start, y=y - BOX_HEIGHT // 2, width=end - start, height=BOX_HEIGHT, rx=4)
        text = tag.text(escape(name), x=(start + end) // 2, y=y + 4)
        node = tag.g(box, text, class_="cited" if name in facts else None)
        shapes.append(render_link(f"fact-{name}" if name in facts else name, node))

    width = left - COLUMN_GAP + 1
    label = "; ".join(f"{name} rests on {' and '.join(used)}" for name, used in graph.items() if used)
    size = f"width:{width}px;min-width:{round(0.8 * width)}px"
    svg = tag.svg(*shapes, viewBox=f"0 0 {width} {height}", style=size, role="group", aria_label=label)
    return tag.div(svg, class_="graph")


def expand_graph(page: Page, _: str) -> list[str]:
    components = sorted(find_components(reduce_transitively(build_dependency_graph())), key=len, reverse=True)
    svgs = [render_graph(group, CITED) for group in components if len(group) > 1]
    isolated = [name for group in components if len(group) == 1 for name in group]
    return [
        page.stash_html(tag.div(*svgs, class_="graphs")),
        "## Results that stand alone",
        page.stash_html(tag.p(", ".join(map(render_citation, isolated)) + ".")),
    ]
