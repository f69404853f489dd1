"""The back end gives networkx's values, order, types and exceptions."""

from collections.abc import Iterator

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphkit_networkx import MODULE_OF

quickly = settings(max_examples=60, deadline=None, derandomize=True, database=None)

NODES = [0, 1, 2, -1, -2, "a", "b", (0, 9), 2.5]  # -1 and -2 have one hash.
UNDIRECTED, DIRECTED = (nx.Graph, nx.MultiGraph), (nx.DiGraph, nx.MultiDiGraph)
nodes = st.sampled_from(NODES)
weight_names = st.sampled_from(["weight", None, "absent"])
MODULARITY = {"metric": "modularity"} if "networkx" in nx.community.leiden_communities.backends else {}


@st.composite
def graphs(draw, kinds=UNDIRECTED + DIRECTED, weights=(None, 0, 1, 3, 0.5, -2)):
    """They have loops, parallel edges, lone nodes and missing weights."""
    graph = draw(st.sampled_from(kinds))()
    graph.add_nodes_from(draw(st.lists(nodes, max_size=3)))
    size = draw(st.integers(0, 18))
    for u, v, weight in draw(st.lists(st.tuples(nodes, nodes, st.sampled_from(weights)), min_size=size, max_size=size)):
        graph.add_edge(u, v, **({} if weight is None else {"weight": weight}))
    return draw(st.sampled_from([graph, graph, nx.restricted_view(graph, [0], [])]))


def outcome(function, *args, **kwargs):
    try:
        result = function(*args, **kwargs)
        return list(result) if isinstance(result, Iterator) else result
    except (nx.NetworkXException, KeyError, ZeroDivisionError) as error:
        return type(error)


def both(function, *args, **kwargs):
    return [outcome(function, *args, **kwargs, backend=backend) for backend in ("graphkit", "networkx")]


def assert_close(ours, theirs):
    assert ours is theirs if isinstance(theirs, type) else ours == pytest.approx(theirs, abs=1e-10)


def laplacian(graph, weight, normalized):
    place, matrix = {node: place for place, node in enumerate(graph)}, np.zeros((len(graph), len(graph)))
    for u, v, data in graph.edges(data=True):
        matrix[place[u], place[v]] += abs(data.get(weight, 1)) * (u != v)
    matrix += matrix.T
    degrees = matrix.sum(axis=1)
    return (np.diag(degrees) - matrix) / (np.sqrt(np.outer(degrees, degrees)) if normalized else 1)


@quickly
@given(graphs(), nodes)
def test_components_and_weak_links(graph, node):
    for name in (name for name, module in MODULE_OF.items() if module in ("components", "weak_links")):
        ours, theirs = both(getattr(nx, name), graph, *[node] * (name == "node_connected_component"))
        assert (type(ours), ours) == (type(theirs), theirs), name


@quickly
@given(graphs(UNDIRECTED), nodes)
def test_bridges_under_a_root(graph, root):
    ours, theirs = both(nx.bridges, graph, root)
    assert ours is theirs if isinstance(theirs, type) else set(map(frozenset, ours)) == set(map(frozenset, theirs))


@quickly
@given(graphs(), st.lists(nodes), st.none() | st.lists(nodes), weight_names)
def test_cut_measures(graph, first, second, weight):
    functions = [nx.conductance, nx.normalized_cut_size, nx.edge_expansion]
    if second is not None or not graph.is_directed():
        functions += [nx.cut_size, nx.mixing_expansion]
    for function in functions:
        assert_close(*both(function, graph, first, second, weight))
    assert_close(*both(nx.volume, graph, first, weight))
    assert list(map(type, both(nx.cut_size, graph, first, second or []))) == [int, int]


@quickly
@given(graphs(), st.randoms(), weight_names, st.sampled_from([0, 0.5, 1, 2]))
def test_modularity(graph, random, weight, resolution):
    communities = [set(), set(), set()]
    for node in graph:
        random.choice(communities).add(node)
    for groups in (communities, communities[1:], [*communities, {0}]):
        assert_close(*both(nx.community.modularity, graph, groups, weight, resolution))


shares = st.none() | st.dictionaries(nodes, st.integers(0, 3))


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")  # Both divide by shares that add up to zero.
@quickly
@given(graphs(weights=(None, 0, 3, 0.5)), shares, shares, shares, weight_names, st.sampled_from([0, 5, 100]))
def test_pagerank(graph, personalization, nstart, dangling, weight, max_iter):
    assert_close(*both(nx.pagerank, graph, weight=weight))
    assert_close(*both(nx.pagerank, graph, 0.9, personalization, max_iter, 1e-4, nstart, weight, dangling))


@quickly
@given(graphs(), weight_names, st.booleans())
def test_fiedler_vector_and_its_uses(graph, weight, normalized):
    options = {"weight": weight, "normalized": normalized, "method": "tracemin_lu", "seed": 0}
    value, their_value = both(nx.algebraic_connectivity, graph, **options)
    assert value is their_value if isinstance(value, type) else value == pytest.approx(their_value, rel=1e-5)
    vector, their_vector = both(nx.fiedler_vector, graph, **options)
    sides = outcome(nx.spectral_bisection, graph, **options, backend="graphkit")
    if isinstance(their_vector, type):
        assert vector is sides is their_vector
        return
    assert np.linalg.norm(vector) == pytest.approx(np.linalg.norm(their_vector))
    assert laplacian(graph, weight, normalized) @ vector == pytest.approx(value * vector, abs=1e-9)
    entries = dict(zip(graph, vector, strict=True))
    assert sides == ({node for node in graph if entries[node] < 0}, {node for node in graph if entries[node] >= 0})
    order = nx.spectral_ordering(graph, **options, backend="graphkit")
    assert len(graph) == 2 or [entries[node] for node in order] == sorted(vector)


@pytest.mark.parametrize("kind", UNDIRECTED + DIRECTED)
def test_ordering_takes_one_component_after_another(kind):
    graph = kind([(7, 8), (3, 1), (0, 2), (1, 0), (2, 4), (4, 4), (9, 9)])
    graph.add_edge(8, 3, weight=0)
    assert nx.spectral_ordering(graph, backend="graphkit") == [7, 8, 3, 1, 0, 2, 4, 9]


@pytest.mark.parametrize("normalized", [False, True])
def test_the_iterative_eigensolver_meets_the_tolerance(normalized):
    graph = nx.grid_2d_graph(25, 12)
    matrix = laplacian(graph, None, normalized)
    value = np.linalg.eigvalsh(matrix)[1]
    vector = nx.fiedler_vector(graph, normalized=normalized, tol=1e-8, backend="graphkit")
    assert np.linalg.norm(matrix @ vector - value * vector) <= 1e-8 * value


@quickly
@given(graphs(UNDIRECTED, (None, 0, 3, 0.5, 9)), weight_names, st.sampled_from([0.5, 1, 2]))
def test_leiden_finds_a_local_optimum_of_the_modularity_that_networkx_measures(graph, weight, resolution):
    options = {"weight": weight, "resolution": resolution}
    found = nx.community.leiden_communities(graph, **options, **MODULARITY, seed=1, backend="graphkit")
    levels = list(nx.community.leiden_partitions(graph, **options, **MODULARITY, seed=1, backend="graphkit"))
    assert levels[-1] == found
    assert all(nx.community.is_partition(graph, level) for level in levels)
    assert all(nx.is_connected(graph.subgraph(community)) for community in found)
    if graph.size(weight):
        quality = nx.community.modularity(graph, found, **options)
        for node, target in ((node, target) for node in graph for target in found):
            moved = [each | {node} if each is target else each - {node} for each in found]
            assert nx.community.modularity(graph, moved, **options) <= quality + 1e-6


def test_leiden_counts_loops():
    graph = nx.Graph([(0, 1)])
    assert nx.community.leiden_communities(graph, **MODULARITY, backend="graphkit") == [{0, 1}]
    graph.add_weighted_edges_from([(0, 0, 5), (1, 1, 5)])
    assert nx.community.leiden_communities(graph, **MODULARITY, backend="graphkit") == [{0}, {1}]
