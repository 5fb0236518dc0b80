from itertools import pairwise

from derivations.publish.graph import (
    build_dependency_graph,
    compute_layout,
    find_components,
    reduce_transitively,
)


def test_build_dependency_graph_matches_proofs():
    graph = build_dependency_graph()
    assert set(graph["knn-test-mse"]) == {"bias-variance", "knn-bias", "knn-variance"}
    assert graph["mse-split"] == []


def test_find_components_joins_shared_dependencies():
    graph = {"a": [], "b": ["c"], "c": [], "d": [], "e": ["c", "d"]}
    assert [list(group) for group in find_components(graph)] == [["a"], ["b", "c", "d", "e"]]


def test_compute_layout_advances_each_edge_by_one_column():
    graph = {"a": [], "b": ["a"], "c": ["b"], "d": ["a", "c", "e"], "e": []}
    columns, edges = compute_layout(graph)
    column_of = {vertex: number for number, column in enumerate(columns) for vertex in column}
    assert {(edge[0], edge[-1]) for edge in edges} == {(used, user) for user in graph for used in graph[user]}
    assert all(column_of[b] == column_of[a] + 1 for edge in edges for a, b in pairwise(edge))


def test_reduce_transitively_removes_only_implied_edges():
    graph = {"a": [], "b": ["a"], "c": ["b"], "d": ["a", "c", "e"], "e": []}
    assert reduce_transitively(graph) == graph | {"d": ["c", "e"]}
