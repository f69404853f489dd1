import itertools
import math
from functools import partial

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from graphkit.spectral.kernels import sweep
from tests.graphs import barbell, delaunay, random_graphs, weighted, with_loads

CUTS = ["sweep", "sign", "median"]


def sizes(result):
    return np.bincount(result.labels).tolist()


def cliques(*counts):
    return nx.disjoint_union_all([nx.complete_graph(count) for count in counts])


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("bridge", [1, 1e-12])
def test_a_barbell_is_cut_at_its_bridge(cut, bridge):
    result = gk.bisect(barbell(bridge), cut)
    assert (result.labels.tolist(), result.edge_cut) == ([0] * 5 + [1] * 5, bridge)


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize(("side", "seed"), [(10, 0), (40, 0), (40, 1), (40, 2)])
def test_a_square_grid_is_cut_straight(cut, side, seed):
    assert gk.bisect(nx.grid_2d_graph(side, side), cut, seed=seed).edge_cut == side


def test_two_dense_blocks():
    graph = nx.disjoint_union(nx.gnm_random_graph(30, 152, seed=1), nx.gnm_random_graph(30, 153, seed=2))
    graph.add_edges_from((2 * node, 30 + node) for node in range(15))
    result = gk.bisect(graph, "sign")
    assert (sizes(result), result.edge_cut) == ([30, 30], 15)


@given(random_graphs(connected=True), st.sampled_from(CUTS))
def test_scores_agree_with_networkx(graph, cut):
    result = gk.bisect(graph, cut)
    side = set(np.flatnonzero(result.labels).tolist())
    assert result.edge_cut == pytest.approx(nx.cut_size(graph, side, weight="weight"))
    assert result.conductance == pytest.approx(nx.conductance(graph, side, weight="weight"))
    assert result.normalized_cut == pytest.approx(nx.normalized_cut_size(graph, side, weight="weight"))
    assert result.ratio_cut == pytest.approx(result.edge_cut * sum(1 / size for size in sizes(result)))


@given(random_graphs(min_nodes=4, connected=True))
def test_the_sweep_finds_the_best_threshold(graph):
    order, least = np.argsort(gk.fiedler(graph).vector, kind="stable").tolist(), math.ceil(len(graph) / 4)
    best = min(nx.conductance(graph, order[:end], weight="weight") for end in range(least, len(graph) - least + 1))
    assert gk.bisect(graph).conductance <= best * (1 + 1e-9)


@given(random_graphs(), st.floats(0, 0.5))
def test_each_side_gets_its_share(graph, share):
    assert sizes(gk.bisect(graph, min_share=share))[1] >= min(share * len(graph) - 1e-9, len(graph) // 2)
    assert sizes(gk.bisect(graph, "median"))[1] == len(graph) // 2


def test_the_floor_keeps_the_sweep_off_a_dangling_piece(data):
    graph = nx.read_weighted_edgelist(data / "networks/yeast/krogan2006_core.txt")
    giant = graph.subgraph(max(nx.connected_components(graph), key=len))
    assert sizes(gk.bisect(giant, min_share=0))[1] < 50
    assert sizes(gk.bisect(giant))[1] >= 2559 / 4


@pytest.mark.parametrize(
    ("counts", "cut", "expected"),
    [((5, 5, 5), "sweep", [10, 5]), ((3, 3, 2, 2, 2), "median", [6, 6]), ((1, 1), "sign", [1, 1])],
)
def test_components_are_dealt_out_uncut(counts, cut, expected):
    result = gk.bisect(cliques(*counts), cut)
    assert (sizes(result), result.edge_cut) == (expected, 0)


@pytest.mark.parametrize("cut", CUTS)
def test_otherwise_the_largest_component_is_cut(cut):
    result = gk.bisect(nx.disjoint_union(barbell(1, 10), cliques(2, 2)), cut)
    assert result.edge_cut == 1


def test_the_median_goes_by_node_weight():
    graph = gk.read(with_loads(nx.path_graph(6), [5, 1, 1, 1, 1, 1]), node_weight="load")
    assert gk.bisect(graph, "median").labels.tolist() == [1, 0, 0, 0, 0, 0]


def test_a_share_out_of_reach_raises_with_the_best_cut():
    graph = gk.read(with_loads(nx.path_graph(3), [100, 1, 1]), node_weight="load")
    with pytest.raises(gk.NotConverged, match="min_share") as caught:
        gk.bisect(graph)
    assert caught.value.best.labels.tolist() == [1, 0, 0]


def test_a_light_cut_is_not_lost_among_heavy_edges():
    graph = weighted(*((node, node + 1, {3: 2e-9, 5: 1e-9}.get(node, 1e9 / 3)) for node in range(9)))
    assert gk.bisect(graph).edge_cut == 1e-9


@given(random_graphs(min_nodes=4, connected=True), st.sampled_from(["ratio_cut", "normalized_cut"]))
def test_the_sweep_minimises_the_objective_along_its_vector(graph, objective):
    vector = gk.fiedler(graph, "random_walk" if objective == "normalized_cut" else "combinatorial").vector
    ranks = np.argsort(np.argsort(vector, kind="stable"))
    best = min(getattr(gk.evaluate(graph, 1 * (ranks < end)), objective) for end in range(1, len(graph)))
    assert getattr(gk.bisect(graph, objective=objective, min_share=0), objective) <= best * (1 + 1e-9)


@pytest.mark.parametrize("cut", CUTS)
def test_refining_lowers_the_conductance_and_keeps_the_share(cut):
    graph = gk.read(delaunay(3_000), weight=None)
    plain, refined = gk.bisect(graph, cut, refine=False), gk.bisect(graph, cut, refine=True)
    assert refined.conductance < plain.conductance
    assert sizes(refined)[1] >= (1_500 if cut == "median" else 750)


@pytest.mark.parametrize("seed", range(3))
def test_the_default_is_no_worse_than_a_partition(seed):
    graph = nx.powerlaw_cluster_graph(600, 2, 0.3, seed=seed)
    half = np.flatnonzero(gk.partition(graph, 2).labels).tolist()
    assert gk.bisect(graph).conductance <= nx.conductance(graph, half)


def test_the_blogs_split_into_their_camps_whatever_lies_around_them(data):
    graph = gk.read(data / "networks/polblogs.gml", node_attributes=["value"])
    result, is_linked = gk.bisect(graph), gk.connectivity(graph).labels == 0
    agreement = np.mean((result.labels == graph.node_attributes["value"])[is_linked])
    assert max(agreement, 1 - agreement) > 0.94
    assert result.unattached_count == 268


@pytest.mark.parametrize("pairs", [1, 6, 60])
def test_fragments_do_not_decide_the_cut(pairs):
    result = gk.bisect(nx.disjoint_union(barbell(1, 15), cliques(*[2] * pairs)))
    assert (result.edge_cut, result.unattached_count) == (1, 2 * pairs)
    assert result.labels[0] != result.labels[29]
    assert sizes(result)[1] >= (30 + 2 * pairs) / 4


@given(random_graphs(connected=True), st.integers(0, 3))
def test_the_bottleneck_is_never_thicker_than_the_bisection(graph, lone):
    graph = nx.disjoint_union(graph, nx.empty_graph(lone))
    side = np.flatnonzero(gk.bisect(graph).labels[: len(graph) - lone]).tolist()
    if 0 < len(side) < len(graph) - lone:
        assert gk.bottleneck(graph).conductance <= nx.conductance(graph, side, weight="weight") * (1 + 1e-9)


@given(random_graphs(connected=True))
def test_the_edge_tables_hold_the_cuts(graph):
    halves, thinnest = gk.bisect(graph), gk.bottleneck(graph, exact=True)
    edges = halves.to_pandas("edges")
    expected = nx.edge_boundary(graph, np.flatnonzero(halves.labels == 0).tolist())
    assert sorted(zip(edges.source, edges.target, strict=True)) == sorted(expected)
    assert edges.weight.sum() == pytest.approx(halves.edge_cut)
    assert halves.to_pandas("groups")["size"].tolist() == sizes(halves)
    weights = thinnest.to_pandas("edges").groupby("cut").weight.sum().to_dict()
    assert weights == pytest.approx({"bottleneck": thinnest.edge_cut, "minimum": thinnest.minimum_cut})


@pytest.mark.parametrize("seed", range(6))
def test_a_tiny_graph_gets_the_best_of_all_cuts(seed):
    graph, random = nx.connected_watts_strogatz_graph(9, 4, 0.5, seed=seed), np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: random.uniform(0.1, 3) for edge in graph.edges}, "weight")
    sides = [side for size in (3, 4) for side in itertools.combinations(graph, size)]
    least = min(nx.conductance(graph, side, weight="weight") for side in sides)
    assert gk.bisect(graph, min_share=0.3).conductance == pytest.approx(least)


def test_a_large_star_is_swept_in_few_directions(monkeypatch):
    sweeps = []
    monkeypatch.setattr(sweep, "threshold_cuts", partial(counted, sweep.threshold_cuts, sweeps))
    assert gk.bisect(nx.star_graph(6_000)).conductance == 1
    assert 0 < len(sweeps) <= 8


def counted(function, calls, *arguments, **options):
    calls.append(arguments)
    return function(*arguments, **options)
