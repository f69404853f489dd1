import functools
import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from tests.graphs import delaunay, giant, random_graphs, triangle_mesh, with_loads

VARIANTS = [{"effort": "fast"}, {"effort": "strong"}, {"method": "spectral"}, {"few_neighbors": True}]


def pieces(graph, labels):
    plain = graph if isinstance(graph, nx.Graph) else nx.from_scipy_sparse_array(graph.adjacency)
    return [
        nx.number_connected_components(plain.subgraph(np.flatnonzero(labels == part)))
        for part in range(labels.max() + 1)
    ]


def assert_balanced(result, imbalance=0.03):
    sizes = np.bincount(result.labels, minlength=result.parts)
    assert len(sizes) == result.parts
    assert 1 <= sizes.min() <= sizes.max() <= (1 + imbalance) * math.ceil(len(result.ids) / result.parts)


@given(random_graphs(max_nodes=120), st.data(), st.sampled_from(VARIANTS))
def test_every_variant_keeps_the_guarantees_and_reports_truly(graph, data, options):
    result = gk.partition(graph, data.draw(st.integers(1, len(graph))), **options)
    assert_balanced(result)
    members = [np.flatnonzero(result.labels == part).tolist() for part in range(result.parts)]
    halos = [nx.node_boundary(graph, nodes) for nodes in members]
    assert result.communication_volume == sum(map(len, halos))
    assert result.neighbors == tuple(tuple(sorted({result.labels[node] for node in halo})) for halo in halos)
    assert result.part_pieces.tolist() == pieces(graph, result.labels)
    assert result.edge_cut == pytest.approx(sum(nx.cut_size(graph, nodes, weight="weight") for nodes in members) / 2)


@pytest.mark.parametrize("options", [*VARIANTS, {"contiguous": True}], ids=str)
@pytest.mark.slow
def test_thread_count_changes_nothing(options):
    graph = gk.read(delaunay(35_000), weight=None)
    one, three = (gk.partition(graph, 70, threads=threads, **options) for threads in (1, 3))
    np.testing.assert_equal(one.labels, three.labels)


def test_more_effort_cuts_less():
    graph = gk.read(delaunay(20_000), weight=None)
    fast, default, strong = (
        sum(gk.partition(graph, 16, effort=effort, seed=seed).edge_cut for seed in range(3))
        for effort in ("fast", "default", "strong")
    )
    assert strong < default < fast


def test_spectral_bisection_cuts_a_strip_across():
    result = gk.partition(nx.grid_2d_graph(60, 4), 5, method="spectral")
    assert (result.edge_cut, result.imbalance) == (16, 0)


DOMAINS = {
    "small parts": (lambda: triangle_mesh(1_010), 256),
    "holes": (lambda: triangle_mesh(4_000, lambda x, y: np.sin(20 * x) * np.sin(20 * y) < 0.5), 48),
    "thin ring": (lambda: triangle_mesh(20_000, lambda x, y: abs(np.hypot(x - 0.5, y - 0.5) - 0.4) < 0.012), 24),
    "comb": (lambda: triangle_mesh(8_000, lambda x, y: (y < 0.15) | (x % 0.2 < 0.08)), 13),
}


@pytest.mark.parametrize(("make", "parts"), DOMAINS.values(), ids=DOMAINS)
@pytest.mark.parametrize("method", ["multilevel", "spectral"])
def test_contiguous_parts(make, parts, method):
    graph = giant(gk.read(make()))
    result = gk.partition(graph, parts, contiguous=True, method=method)
    assert_balanced(result)
    assert pieces(graph, result.labels) == [1] * parts


def has_contiguous_split(graph, parts, limit):
    """Search all covers by connected sets. A cover with too few can be split further, a node at a time."""
    subsets = (frozenset(nodes) for size in range(1, int(limit) + 1) for nodes in itertools.combinations(graph, size))
    connected = [nodes for nodes in subsets if nx.is_connected(graph.subgraph(nodes))]

    @functools.cache
    def fewest(left):
        return (
            1 + min(fewest(left - nodes) for nodes in connected if min(left) in nodes and nodes <= left) if left else 0
        )

    return fewest(frozenset(graph)) <= parts


@given(random_graphs(max_nodes=10), st.data())
def test_contiguity_fails_only_where_no_split_exists(graph, data):
    parts = data.draw(st.integers(1, len(graph)))
    if has_contiguous_split(graph, parts, 1.3 * math.ceil(len(graph) / parts)):
        result = gk.partition(graph, parts, imbalance=0.3, contiguous=True)
        assert_balanced(result, 0.3)
        assert pieces(graph, result.labels) == [1] * parts
    else:
        with pytest.raises(gk.NotConverged, match=r"rules out|may exist") as caught:
            gk.partition(graph, parts, imbalance=0.3, contiguous=True)
        assert set(caught.value.best.labels) == set(range(parts))


@given(random_graphs(max_nodes=50), st.data())
def test_a_graph_with_a_path_through_all_nodes_has_contiguous_parts(graph, data):
    nx.add_path(graph, data.draw(st.permutations(list(graph))))
    parts = data.draw(st.integers(1, len(graph)))
    result = gk.partition(graph, parts, contiguous=True)
    assert_balanced(result)
    assert pieces(graph, result.labels) == [1] * parts


def test_contiguous_parts_are_dealt_to_components():
    graph = nx.disjoint_union(nx.grid_2d_graph(10, 30), nx.grid_2d_graph(10, 20))
    assert gk.partition(graph, 5, contiguous=True).part_pieces.tolist() == [1] * 5


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.empty_graph(3), "rules out .* 3 components"),
        (nx.star_graph(9), "rules out .* 9 branches"),
    ],
)
def test_impossible_contiguity_is_said_to_be(graph, message):
    with pytest.raises(gk.NotConverged, match=message) as caught:
        gk.partition(graph, 2, contiguous=True)
    assert_balanced(caught.value.best)


@pytest.mark.parametrize("options", [{}, {"method": "spectral"}, {"contiguous": True}], ids=str)
def test_unequal_shares_and_pins(options):
    pinned = {(0, 0): 2, (29, 29): 0, (0, 29): 1, (3, 3): 2}
    result = gk.partition(nx.grid_2d_graph(30, 30), 3, shares=[0.6, 0.3, 0.1], pinned=pinned, **options)
    assert (np.bincount(result.labels) <= 1.03 * np.array([540, 270, 90])).all()
    assert {node: result.labels[result.ids.index(node)] for node in pinned} == pinned
    assert result.edge_cut < (150 if "method" in options else 70)


@given(random_graphs(min_nodes=30, max_nodes=300), st.integers(2, 5), st.randoms(use_true_random=False))
def test_pins_hold(graph, parts, random):
    pinned = {node: random.randrange(parts) for node in random.sample(range(len(graph)), 5)}
    result = gk.partition(graph, parts, pinned=pinned)
    assert_balanced(result)
    assert {node: result.labels[node] for node in pinned} == pinned


@pytest.mark.parametrize("parts", [2, 9, 24])
def test_several_constraints(parts):
    graph = nx.grid_2d_graph(60, 60)
    for (x, y), attributes in graph.nodes.items():
        attributes.update(memory=1, work=0.001 * (9 if x < 15 else 1), contact=int(y > 44))
    read = gk.read(graph, node_weight=["memory", "work", "contact"])
    result = gk.partition(read, parts)
    for weights, even in zip(read.node_weights.T, [math.ceil, float, math.ceil], strict=True):
        assert np.bincount(result.labels, weights).max() <= 1.03 * even(weights.sum() / parts) * (1 + 1e-9)
    assert result.edge_cut < 3 * gk.partition(graph, parts).edge_cut


def test_rebalancing_moves_few_nodes():
    graph = nx.grid_2d_graph(80, 80)
    before = gk.partition(graph, 16)
    gk.write(before, graph)
    assert gk.partition(graph, 16, initial="part").moved == 0
    loads = [2 if x < 20 and y < 20 else 1 for x, y in graph]
    after = gk.partition(gk.read(with_loads(graph, loads), node_weight="load"), 16, initial=before)
    assert after.imbalance <= 0.03
    assert after.moved == np.count_nonzero(after.labels != before.labels) < min(after.moved_afresh / 2, 800)
    assert after.edge_cut < 1.35 * before.edge_cut


def test_few_neighbors():
    graph = gk.read(nx.grid_graph((20, 20, 20)))
    plain, few = (gk.partition(graph, 40, few_neighbors=flag) for flag in (False, True))
    assert few.max_neighbors < plain.max_neighbors
    assert few.edge_cut <= 1.03 * plain.edge_cut


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shares": [0.5, 0.6]}, "sum to 1, not 1.1"),
        ({"shares": [1]}, "1 entries for 2 parts"),
        ({"shares": [1, 0]}, "Part 1 has the share 0"),
        ({"pinned": {0: 2}}, "node 0 the part 2"),
        ({"pinned": {"x": 0}}, "does not have: 'x'"),
        ({"pinned": [0, 0, 0, 0]}, "0 free nodes"),
        ({"pinned": [0, 0, 0, -1]}, "pinned to part 0 weigh more"),
        ({"initial": [0, 1]}, "each of the 4 nodes"),
        ({"initial": {0: 1}}, "node 1 the part None"),
        ({"initial": "old"}, "No node has the attribute 'old'"),
        ({"effort": "best"}, "'fast', 'default', 'strong'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gk.GraphkitError, match=message):
        gk.partition(nx.path_graph(4), 2, **options)


@given(random_graphs(min_nodes=4), st.integers(1, 4), st.integers(0, 3))
def test_subdomains_match_each_other(graph, parts, depth):
    result = gk.partition(graph, parts)
    domains = gk.decompose(graph, result, depth=depth)
    for domain in domains:
        assert domain.owned.tolist() == np.flatnonzero(result.labels == domain.part).tolist()
        distances = nx.multi_source_dijkstra_path_length(graph, domain.owned.tolist(), depth, lambda *_: 1)
        assert dict(zip(domain.nodes, domain.layers, strict=True)) == distances
        np.testing.assert_equal(domain.adjacency.toarray(), nx.to_numpy_array(graph, domain.nodes))
        assert sum(map(len, domain.receive.values())) == len(domain.halo)
        assert domain.send.keys() == domain.receive.keys()
        for other, places in domain.receive.items():
            np.testing.assert_equal(domain.nodes[places], domains[other].nodes[domains[other].send[domain.part]])
