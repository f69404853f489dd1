import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from tests.graphs import groups, random_graphs, with_weights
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
    result = gk.mcl(gk.read(graph, directed=directed), inflation)
    assert groups(result, "community") == dense_mcl(graph, inflation)
    assert result.modularity == pytest.approx(nx.community.modularity(graph, groups(result, "community")))


@pytest.mark.parametrize("inflation", [1.4, 2, 6])
@pytest.mark.parametrize("name", ["yeast/krogan2006_core.txt", "email-Eu-core.txt"])
def test_agrees_with_the_mcl_program(data, name, inflation):
    graph = gk.read(data / "networks" / name)
    assert adjusted_rand_score(gk.mcl(graph, inflation).labels, mcl_program(graph, inflation)) >= 0.98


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
