import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from tests.graphs import delaunay, groups, random_graphs, with_weights
from tests.reference.markov import dense_mcl, mcl_program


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
