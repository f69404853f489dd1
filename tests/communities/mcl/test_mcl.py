import tracemalloc
from itertools import pairwise
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import block_diag, coo_array, csr_array, eye_array, kron
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from graphkit.communities.mcl import convergence
from graphkit.runtime import progress
from tests.graphs import delaunay, groups, random_graphs, with_weights
from tests.reference.markov import dense_mcl, dense_round, dense_start, mcl_program


def up_to(least, most):
    return st.sampled_from([least, most]) | st.floats(least, most)


FLOW_OPTIONS = {
    "inflation": up_to(1 + 1e-9, 30) | st.floats(1.1, 3),
    "expansion": st.integers(2, 10),
    "loops": st.sampled_from(["heaviest", "one", "none"]),
}
PRUNING_OPTIONS = {
    "cutoff": up_to(0, 1),
    "select": st.integers(0, 8) | st.integers(0, 10**30),
    "recover": st.integers(0, 8) | st.integers(0, 10**30),
    "least_mass": up_to(0, 1),
    "tail": st.none() | up_to(0, 0.5),
}


@st.composite
def awkward_graphs(draw):
    """Graphs with arcs or edges, whose weights are equal, alike, or hundreds of orders of magnitude apart."""
    count, random = draw(st.integers(2, 40)), np.random.default_rng(draw(st.integers(0, 2**32)))
    graph = nx.gnm_random_graph(count, draw(st.integers(1, 3 * count)), seed=random, directed=draw(st.booleans()))
    orders = draw(st.sampled_from([0, 1, 20, 150]))
    return with_weights(graph, {edge: 10 ** random.uniform(-orders, orders) for edge in graph.edges})


def short_run(graph, directed, **options):
    """Return the labels and each round's flow. Only a weak inflation may be cut short, as it takes many rounds."""
    flows, graph = [], gk.read(graph, directed=directed)
    is_weak = options["inflation"] < 1.3
    with patch.object(convergence, "CONFIG", convergence.CONFIG._replace(max_rounds=25 if is_weak else 400)):
        try:
            result = gk.mcl(graph, on_round=lambda _, flow: flows.append(flow.toarray()), **options)
        except gk.NotConverged as error:
            if not is_weak:
                raise
            result = error.best
            assert (result.rounds, result.converged) == (25, False)
    return result.labels, flows


def renamed(labels):
    return np.unique(labels, return_inverse=True)[1].tolist()


def test_a_torn_node_joins_one_cluster():
    assert sorted(np.bincount(gk.mcl(nx.path_graph(5)).labels)) == [2, 3]


@pytest.mark.parametrize("weight", [1, 0.1, 1e-50, 1e50])
def test_karate_at_any_scale(weight):
    assert np.bincount(gk.mcl(with_weights(nx.karate_club_graph(), weight)).labels).tolist() == [19, 15]


def test_int64_indices():
    matrix = nx.to_scipy_sparse_array(nx.ring_of_cliques(6, 10))
    wide = csr_array((matrix.data, matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)))
    assert gk.mcl(wide).labels.tolist() == np.repeat(range(6), 10).tolist()


@pytest.mark.parametrize("leaves", [2_000, 100_000])
def test_a_star_is_one_cluster_in_linear_memory(leaves):
    graph = gk.read(nx.star_graph(leaves))
    gk.mcl(nx.path_graph(3))  # compiling takes memory too
    tracemalloc.start()
    count = gk.mcl(graph).count
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1
    assert peak < 50e6 + 15_000 * leaves


@pytest.mark.parametrize("inflation", [1.4, 2])
def test_joined_wheels_with_shortened_hubs_are_a_cluster_each(inflation):
    graph = nx.disjoint_union(nx.wheel_graph(2_200), nx.wheel_graph(2_100))
    graph.add_edges_from([(0, 2_200), (1, 2_201)])
    assert gk.mcl(graph, inflation).labels.tolist() == [0] * 2_200 + [1] * 2_100


@pytest.mark.parametrize("inflation", [1.3, 2, 4])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_the_dense_twin(inflation, directed, seed):
    graph = nx.planted_partition_graph(5, 12, 0.5, 0.04, seed=seed, directed=directed)
    random = np.random.default_rng(seed)
    with_weights(graph, {edge: random.uniform(0.2, 5) for edge in graph.edges})
    result = gk.mcl(gk.read(graph, directed=directed), inflation, cutoff=0, tail=0)
    assert groups(result, "community") == dense_mcl(graph, inflation)
    assert result.modularity == pytest.approx(nx.community.modularity(graph, groups(result, "community")))


@pytest.mark.parametrize("inflation", [1.2, 1.4, 2, 6])
@pytest.mark.parametrize("name", ["yeast/krogan2006_core.txt", "email-Eu-core.txt"])
@pytest.mark.slow
def test_agrees_with_the_mcl_program(data, name, inflation):
    graph = gk.read(data / "networks" / name)
    assert adjusted_rand_score(gk.mcl(graph, inflation).labels, mcl_program(graph, inflation)) >= 0.98


def test_ties_survive_rounding_so_only_torn_nodes_differ_from_the_mcl_program():
    graph, flows = gk.read(delaunay(3_000), weight=None), []
    labels = gk.mcl(graph, 6, on_round=lambda _, flow: flows.append(flow)).labels
    is_decided = np.diff(flows[-1].indptr) == 1
    assert adjusted_rand_score(labels[is_decided], mcl_program(graph, 6)[is_decided]) >= 0.99


@given(random_graphs(), st.floats(1.2, 8))
def test_clusters_stay_in_components_and_fall_in_size(graph, inflation):
    result = gk.mcl(graph, inflation)
    sizes = np.bincount(result.labels)
    assert len(sizes) == result.count
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()
    assert all(nodes <= nx.node_connected_component(graph, min(nodes)) for nodes in groups(result, "community"))


@pytest.mark.parametrize("inflation", [1, 0.5, float("nan"), "2"])
def test_a_useless_inflation_is_refused(inflation):
    with pytest.raises(gk.InvalidOption, match="inflation must be a number, above 1"):
        gk.mcl(nx.path_graph(3), inflation)


@pytest.mark.parametrize("options", [{"expansion": 3}, {"expansion": 4}, {"loops": "one"}, {"loops": "none"}], ids=str)
def test_options_agree_with_the_dense_twin(options):
    graph = nx.planted_partition_graph(5, 12, 0.5, 0.04, seed=1)
    random = np.random.default_rng(1)
    with_weights(graph, {edge: random.uniform(0.2, 5) for edge in graph.edges})
    assert groups(gk.mcl(graph, 2.5, cutoff=0, tail=0, **options), "community") == dense_mcl(graph, 2.5, **options)


def test_a_callback_sees_each_rounds_flow():
    graph, flows = nx.gnp_random_graph(1_100, 0.004, seed=0, directed=True), {}
    result = gk.mcl(gk.read(graph, directed=True), cutoff=0, tail=0, on_round=flows.__setitem__)
    start = nx.to_numpy_array(graph).T + np.eye(1_100)
    first = np.linalg.matrix_power(start / start.sum(axis=0), 2) ** 2
    assert list(flows) == list(range(1, result.rounds + 1))
    np.testing.assert_allclose(flows[1].toarray(), first / first.sum(axis=0), atol=1e-5)
    assert result.pruned_mass < 1e-3


def test_pruning_limits_bound_each_column_and_are_reported():
    longest = []
    graph = nx.random_regular_graph(10, 500, seed=0)
    result = gk.mcl(graph, select=20, recover=30, on_round=lambda _, flow: longest.append(np.diff(flow.indptr).max()))
    assert max(longest) == 30
    assert result.pruned_mass > 0.2


def test_attractors_are_the_hubs():
    graph = nx.union(nx.star_graph(["big", *"abcde"]), nx.star_graph(["small", *"xyz"]))
    assert gk.mcl(graph).attractors == ("big", "small")


def test_a_flow_past_the_budget_is_refused():
    with pytest.raises(gk.InvalidInput, match=r"past the memory budget of 0\.002 GB"):
        gk.mcl(nx.random_regular_graph(10, 5_000, seed=0), memory_budget=0.002)


@settings(max_examples=60)
@given(awkward_graphs(), st.integers(1, 20), st.fixed_dictionaries(FLOW_OPTIONS, optional=PRUNING_OPTIONS))
def test_under_any_options_a_component_gets_the_clusters_that_it_gets_alone(graph, others, options):
    matrix, count = nx.to_scipy_sparse_array(graph), len(graph)
    together = block_diag([nx.to_scipy_sparse_array(nx.path_graph(others)), matrix, matrix], "csr")
    alone, _ = short_run(matrix, graph.is_directed(), **options)
    labels, flows = short_run(together, graph.is_directed(), **options)
    components = connected_components(together, directed=False)[1]
    assert len(set(zip(labels, components, strict=True))) == len(set(labels))
    assert renamed(labels[others:-count]) == renamed(labels[-count:]) == alone.tolist()
    np.testing.assert_allclose(np.sum(flows, axis=1), 1, rtol=1e-5)
    assert not np.any(flows, axis=0)[components[:, None] != components].any()


@given(awkward_graphs(), st.fixed_dictionaries(FLOW_OPTIONS))
def test_without_pruning_each_round_is_the_dense_twins(graph, options):
    _, flows = short_run(graph, graph.is_directed(), cutoff=0, tail=0, **options)
    for before, after in pairwise([dense_start(graph, options["loops"]), *flows]):
        expected = dense_round(before.astype(float), options["inflation"], options["expansion"])
        moving = (before != after).any(axis=0)
        np.testing.assert_allclose(after[:, moving], expected[:, moving], atol=1e-4)


@given(awkward_graphs(), st.fixed_dictionaries(FLOW_OPTIONS | PRUNING_OPTIONS | {"expansion": st.just(2)}))
def test_pruning_keeps_the_largest_entries_of_the_dense_twin(graph, options):
    flow = short_run(graph, graph.is_directed(), **options)[1][0]
    expected = dense_round(dense_start(graph, options["loops"]), options["inflation"], 2)
    kept = np.where(flow > 0, expected, 0)
    np.testing.assert_allclose(flow, kept / kept.sum(axis=0), atol=1e-4)
    assert ((expected - kept).max(axis=0) <= 1.001 * np.where(flow > 0, expected, 1).min(axis=0)).all()
    assert np.count_nonzero(flow, axis=0).max() <= max(options["select"] or len(graph), options["recover"])


@pytest.mark.parametrize("cutoff", [0.05, 1])
def test_a_cutoff_above_a_whole_column_leaves_cliques_whole(cutoff):
    beside = nx.disjoint_union(nx.complete_graph(30), nx.path_graph(2))
    assert gk.mcl(beside, cutoff=cutoff, least_mass=0).labels.tolist() == [0] * 30 + [1] * 2
    ring = gk.mcl(nx.ring_of_cliques(4, 30), cutoff=cutoff, least_mass=0)
    assert ring.labels.tolist() == np.repeat(range(4), 30).tolist()


@pytest.mark.parametrize(
    ("graph", "copies"),
    [(nx.cycle_graph(10), 1_000), (nx.grid_2d_graph(21, 21, periodic=True), 3)],
    ids=["cycle", "torus"],
)
def test_equal_components_get_equal_clusters_where_ties_decide(graph, copies):
    matrix = nx.to_scipy_sparse_array(graph)
    interleaved = gk.mcl(kron(matrix, eye_array(copies), "csr")).labels.reshape(-1, copies).T
    alone = gk.mcl(matrix).labels.tolist()
    assert all(renamed(labels) == alone for labels in interleaved)


@pytest.mark.parametrize("directed", [False, True])
def test_a_budget_holds_on_many_threads_and_changes_no_cluster(directed):
    ends = np.random.default_rng(0).integers(20_000, size=(2, 30_000))
    graph = gk.read(coo_array((np.ones(30_000), tuple(ends)), shape=(20_000, 20_000)), directed=directed)
    expected, refused = gk.mcl(graph, 3, threads=1).labels, []
    for budget in (0.002, 0.006, 0.012):
        tracemalloc.start()
        try:
            np.testing.assert_array_equal(gk.mcl(graph, 3, memory_budget=budget, threads=16).labels, expected)
        except gk.InvalidInput:
            refused.append(budget)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak <= budget * 1e9
    assert 0.002 in refused
    assert 0.012 not in refused


def test_ctrl_c_stops_a_round_between_its_tasks():
    shares = []

    def interrupt(stage, share):
        if stage.endswith("round 2"):
            shares.append(share)
            raise KeyboardInterrupt

    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        gk.mcl(nx.random_regular_graph(10, 2_000, seed=0), threads=2)
    assert max(shares) < 0.2


def test_a_sweep_tabulates_and_auto_finds_the_planted_groups():
    graph = nx.planted_partition_graph(12, 25, 0.5, 0.01, seed=0)
    result = gk.mcl(graph, "auto")
    assert groups(result, "community") == set(map(frozenset, graph.graph["partition"]))
    assert f"{result.inflation:g} is the steadiest" in result.reason
    assert [trial.clusters for trial in result.sweep] == [
        gk.mcl(graph, trial.inflation).count for trial in result.sweep
    ]
    coarse, fine = gk.mcl(nx.ring_of_cliques(2, 4), 2, sweep=[1.05]).sweep
    assert (coarse.clusters, fine.clusters, fine.distance) == (1, 2, 0.25)
