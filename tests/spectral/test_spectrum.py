import math

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.linalg import eigsh

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver.preconditioners import choose
from graphkit.runtime import progress
from tests.graphs import delaunay, giant, random_graphs, weighted, with_loads, with_weights
from tests.reference.spectra import dense_connectivity, laplacian, precise_eigenvalues


def wild(graph):
    random = np.random.default_rng(0)
    return with_weights(graph, {edge: 10 ** random.uniform(-3, 3) for edge in graph.edges})


def dumbbell():
    graph = nx.disjoint_union(*(nx.random_regular_graph(6, 2_500, seed=seed) for seed in (1, 2)))
    graph.add_edge(0, 2_500)
    return graph


def grid_with_a_tail():
    """The lowest vector lies on the tail, which a coarse level hardly sees."""
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(70, 70))
    nx.add_path(graph, [2_485, *range(4_900, 4_975)])
    return graph


FAMILIES = {
    "mesh": (lambda: gk.read(delaunay(35_000), weight=None), "multigrid"),
    "grid with a tail": (grid_with_a_tail, "multigrid"),
    "regular": (lambda: nx.random_regular_graph(5, 4_200, seed=0), "incomplete"),
    "two expanders": (dumbbell, "incomplete"),
    "power law": (lambda: nx.barabasi_albert_graph(5_000, 2, seed=0), "incomplete"),
    "tree": (lambda: nx.random_labeled_tree(20_000, seed=0), "cholesky"),
    "wild weights": (lambda: wild(nx.grid_2d_graph(70, 80)), "cholesky"),
}


@pytest.mark.parametrize(("make", "method"), FAMILIES.values(), ids=FAMILIES)
@pytest.mark.slow
def test_each_family_gets_its_method_and_arpacks_values(make, method):
    graph = gk.read(make())
    assert choose(rows_of(graph)) == method
    expected = np.sort(eigsh(gk.laplacian_matrix(graph).tocsc(), 7, sigma=-1e-8, return_eigenvectors=False))
    assert gk.spectrum(graph, 7).values[1:] == pytest.approx(expected[1:], rel=1e-6)
    assert gk.fiedler(graph).value == pytest.approx(expected[1], rel=1e-6)


def network_with_a_clique(size, links, share):
    """Leaves hang on a dense core. A clique hangs on it too, so that its eigenvalue is about `share` of a leaf's."""
    random = np.random.default_rng(size)
    core = random.integers(0, 500, (2, 10_000))
    leaves = [np.arange(500, 1_000), random.integers(0, 500, 500)]
    ties = [1_000 + np.arange(links) % size, np.arange(links)]
    ends = np.hstack([core, leaves, 1_000 + np.array(np.triu_indices(size, 1)), ties])
    weights = np.ones(ends.shape[1])
    weights[-links:] = share * size / links
    return gk.read(coo_array((weights, tuple(ends)), shape=(1_000 + size,) * 2))


@pytest.mark.parametrize(("size", "links", "share"), [(3, 1, 0.5), (6, 5, 0.9), (30, 1, 0.05), (120, 60, 0.6)])
def test_a_loosely_attached_clique_is_not_overlooked(size, links, share):
    graph = network_with_a_clique(size, links, share)
    expected = scipy.linalg.eigvalsh(gk.laplacian_matrix(graph).toarray(), subset_by_index=(1, 1))[0]
    assert [gk.fiedler(graph, seed=seed).value for seed in range(5)] == pytest.approx([expected] * 5, rel=1e-6)


@pytest.mark.parametrize("count", [2, 8])
def test_dangling_trees_cost_a_network_no_cholesky_factor(count):
    random = np.random.default_rng(count)
    core = random.integers(0, 800, (2, 8_000))
    twigs = np.arange(800, 1_100)
    parents = np.where(twigs % 10 > 0, twigs - random.integers(1, 3, 300), random.integers(0, 800, 300))
    ends = np.hstack([core, [twigs, parents]])
    graph = gk.read(coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(1_100,) * 2))
    stages = []
    with progress.listening(lambda stage, _: stages.append(stage)):
        values = gk.spectrum(graph, count, threads=1).values
    expected = scipy.linalg.eigvalsh(gk.laplacian_matrix(graph).toarray(), subset_by_index=(1, count - 1))
    assert values[1:] == pytest.approx(expected, rel=1e-6)
    assert "Factorising the Laplacian" not in stages


@pytest.mark.parametrize("legs", [3, 4, 5, 7, 12])
def test_every_copy_is_found_on_a_tree(legs):
    """Equal legs give an eigenvalue once for each leg but one, which may be more often than Lanczos can see."""
    spider = nx.Graph()
    for leg in range(legs):
        nx.add_path(spider, [0, *range(1 + 200 * leg, 201 + 200 * leg)])
    expected = [(2 * math.sin(math.pi / 802)) ** 2] * (legs - 1)
    assert gk.spectrum(spider, legs + 2).values[1:legs] == pytest.approx(expected, rel=1e-6)


def test_every_copy_of_a_repeated_value_is_found():
    line = [4 * math.sin(math.pi * wave / 40) ** 2 for wave in range(4)]
    result = gk.spectrum(nx.grid_graph((20, 20, 20)), 17)
    assert result.values == pytest.approx(sorted(a + b + c for a in line for b in line for c in line)[:17], rel=1e-6)
    assert result.vectors.T @ result.vectors == pytest.approx(np.eye(17), abs=1e-6)
    assert result.repeated
    assert not gk.spectrum(nx.path_graph(500), 5).repeated


@given(random_graphs(max_nodes=350), st.data(), st.sampled_from(["combinatorial", "symmetric", "random_walk"]))
def test_agrees_with_lapack(graph, data, kind):
    result = gk.spectrum(graph, data.draw(st.integers(1, min(len(graph), 12))), laplacian=kind)
    matrix = gk.laplacian_matrix(graph, kind).toarray()
    expected = np.sort(np.linalg.eigvals(matrix).real)[: len(result.values)]
    assert result.values == pytest.approx(expected, rel=1e-6, abs=1e-11)
    assert matrix @ result.vectors == pytest.approx(result.vectors * result.values, abs=2e-4)


@given(random_graphs(min_nodes=5, max_nodes=14, connected=True), st.randoms(use_true_random=False))
def test_values_many_orders_apart(graph, random):
    with_weights(graph, {edge: 10.0 ** random.randint(-6, 6) for edge in graph.edges})
    assert gk.spectrum(graph, 5).values[1:] == pytest.approx(precise_eigenvalues(graph)[1:5], rel=1e-6, abs=0)


def test_two_faint_links_are_told_apart():
    graph = nx.disjoint_union_all([nx.complete_graph(4)] * 3)
    graph.add_weighted_edges_from([(0, 4, 1e-12), (5, 8, 1e-12)])
    assert gk.spectrum(graph, 4).values == pytest.approx([0, 0.25e-12, 0.75e-12, 4], rel=1e-6, abs=0)


@given(random_graphs(max_nodes=300, connected=True), st.integers(0, 9))
def test_node_weights_are_masses(graph, seed):
    masses = np.random.default_rng(seed).uniform(0.1, 10, len(graph))
    result = gk.fiedler(gk.read(with_loads(graph, masses), node_weight="load"))
    assert result.value == pytest.approx(scipy.linalg.eigvalsh(laplacian(graph), np.diag(masses))[1], rel=1e-6)
    assert result.vector @ masses == pytest.approx(0, abs=1e-8)


def test_a_weightless_node_only_passes_flow_on():
    graph = gk.read(with_loads(nx.path_graph(3), [1, 0, 1]), node_weight="load")
    assert gk.fiedler(graph).value == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize("size", [2, 3, 9, 30])
def test_many_small_components_at_once(size):
    random = np.random.default_rng(size)
    pieces = [
        nx.complete_graph(size),
        nx.star_graph(size - 1),
        weighted(*((i, i + 1, 1e-13**i) for i in range(min(size - 1, 2)))),
    ]
    for _ in range(300):
        piece = nx.compose(nx.gnp_random_graph(size, 0.3, seed=random), nx.path_graph(size))
        pieces.append(with_weights(piece, {edge: random.uniform(0.1, 9) for edge in piece.edges}))
    expected = [precise_eigenvalues(piece)[1] if len(piece) < 4 else dense_connectivity(piece) for piece in pieces]
    result = gk.connectivity(nx.disjoint_union_all(pieces))
    assert result.node_values == pytest.approx(np.repeat(expected, list(map(len, pieces))), rel=1e-6, abs=0)


@given(random_graphs())
def test_matrices_agree_with_networkx(graph):
    np.testing.assert_allclose(gk.laplacian_matrix(graph).toarray(), nx.laplacian_matrix(graph).toarray())
    np.testing.assert_allclose(
        gk.laplacian_matrix(graph, "symmetric").toarray(), nx.normalized_laplacian_matrix(graph).toarray()
    )
    np.testing.assert_allclose(gk.transition_matrix(graph, lazy=True).sum(axis=1), 1)


def test_a_graph_that_lost_arcs_or_loops_is_refused():
    chain = np.array([[0.4, 0.6], [0.2, 0.8]])
    for function in (gk.transition_matrix, gk.strong_components):
        with pytest.raises(gk.InvalidInput, match="directed=True"):
            function(gk.read(chain))
    assert gk.transition_matrix(gk.read(nx.path_graph(2))).toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("laplacian", ["combinatorial", "symmetric"])
def test_many_pairs_of_a_hypercube_with_their_repeats(laplacian):
    nodes = np.arange(2**12)
    ends = np.tile(nodes, 12), np.concatenate([nodes ^ 1 << bit for bit in range(12)])
    values = gk.spectrum(coo_array((np.ones(12 * len(nodes)), ends)), 16, laplacian=laplacian).values
    assert values == pytest.approx(np.repeat([0, 2, 4], [1, 12, 3]) / (12 if laplacian == "symmetric" else 1), rel=1e-6)


def test_one_slow_pair_does_not_unsettle_the_others(data):
    graph, stages = giant(gk.read(data / "partition/dimacs10/rgg_n_2_15_s0.graph")), []
    with progress.listening(lambda stage, _: stages.append(stage)):
        gk.spectrum(graph, 23, seed=23)
    assert 0 < stages.count("Finding eigenvectors") < 45
