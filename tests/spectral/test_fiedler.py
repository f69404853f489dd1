import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from graphkit.eigensolver.config import EigensolverConfig
from tests.graphs import barbell, barbell_connectivity, random_graphs, weighted, with_weights
from tests.reference.spectra import dense_connectivity, laplacian, precise_eigenvalues


def path_value(count):
    return 4 * math.sin(math.pi / (2 * count)) ** 2


KNOWN = {
    "two triangles": (lambda: nx.barbell_graph(3, 0), (5 - math.sqrt(17)) / 2, False),
    "edge": (lambda: weighted((0, 1, 3)), 6, False),
    "path": (lambda: nx.path_graph(9), path_value(9), False),
    "long path": (lambda: nx.path_graph(30_000), 1.0966227e-8, False),
    "cycle": (lambda: nx.cycle_graph(12), path_value(6), True),
    "long cycle": (lambda: nx.cycle_graph(2_000), path_value(1_000), True),
    "grid": (lambda: nx.grid_2d_graph(30, 50), path_value(50), False),
    "square grid": (lambda: nx.grid_2d_graph(10, 10), 0.0978870, True),
    "large square grid": (lambda: nx.grid_2d_graph(60, 60), path_value(60), True),
    "star": (lambda: nx.star_graph(3_000), 1, True),
    "clique": (lambda: nx.complete_graph(200), 200, True),
    "hypercube": (lambda: nx.hypercube_graph(9), 2, True),
    "wheel": (lambda: nx.wheel_graph(501), 1 + path_value(250), True),
    "karate": (nx.karate_club_graph, 1.187107302, False),
    "unweighted karate": (lambda: with_weights(nx.karate_club_graph(), 1), 0.468525227, False),
    "les miserables": (nx.les_miserables_graph, 0.554360278, False),
    "barbell": (lambda: barbell(1), 0.2984378813, False),
    "faint barbell": (lambda: barbell(1e-12), 4e-13, False),
    "fainter barbell": (lambda: barbell(1e-18), 4e-19, False),
    "large faint barbell": (lambda: barbell(1e-12, 200), barbell_connectivity(1e-12, 200), False),
    "faint end": (lambda: weighted((0, 1, 1), (1, 2, 1e-15)), 1.5e-15, False),
    "wild path": (lambda: weighted(*((i, i + 1, 10 ** (5 * i % 13)) for i in range(39))), 0.06786613597, False),
}


@pytest.mark.parametrize(("make", "value", "repeated"), KNOWN.values(), ids=KNOWN)
def test_known_values(make, value, repeated):
    result = gk.fiedler(make())
    assert result.value == pytest.approx(value, rel=1e-6, abs=0)
    assert result.repeated == repeated
    assert np.linalg.norm(result.vector) == pytest.approx(1)
    assert result.vector.sum() == pytest.approx(0, abs=1e-9)


def test_the_vector_and_its_sign():
    expected = [-0.465, -0.465, -0.261, 0.261, 0.465, 0.465]
    assert gk.fiedler(nx.barbell_graph(3, 0)).vector == pytest.approx(expected, abs=1e-3)
    vectors = [gk.fiedler(nx.path_graph(500), seed=seed).vector for seed in range(4)]
    assert all(vector == pytest.approx(vectors[0], abs=1e-6) for vector in vectors)


@given(random_graphs(max_nodes=400, connected=True))
def test_agrees_with_lapack(graph):
    result = gk.fiedler(graph)
    assert result.value == pytest.approx(dense_connectivity(graph), rel=1e-6)
    residual = np.linalg.norm(laplacian(graph) @ result.vector - result.value * result.vector)
    assert result.residual == pytest.approx(residual, abs=1e-11)
    assert residual <= 1e-4 * result.value


@given(random_graphs(max_nodes=300, connected=True), st.sampled_from(["symmetric", "random_walk"]))
def test_normalised_laplacians(graph, kind):
    matrix = laplacian(graph)
    degrees = matrix.diagonal()
    symmetric = matrix / np.sqrt(np.outer(degrees, degrees))
    result = gk.fiedler(graph, kind)
    assert result.value == pytest.approx(np.linalg.eigvalsh(symmetric)[1], rel=1e-6)
    operator = symmetric if kind == "symmetric" else matrix / degrees[:, None]
    assert operator @ result.vector == pytest.approx(result.value * result.vector, abs=1e-4)
    assert np.linalg.norm(result.vector) == pytest.approx(1)


@given(random_graphs(min_nodes=3, max_nodes=14, connected=True), st.randoms(use_true_random=False))
def test_weights_over_twelve_orders_of_magnitude(graph, random):
    with_weights(graph, {edge: 10.0 ** random.randint(-6, 6) for edge in graph.edges})
    assert gk.fiedler(graph).value == pytest.approx(precise_eigenvalues(graph)[1], rel=1e-6, abs=0)


@pytest.mark.parametrize("bridge", [1e-25, 1e-60, 1e-200, 1e-300])
def test_a_bridge_far_below_the_rounding_of_the_other_weights(bridge):
    assert gk.fiedler(barbell(bridge)).value == pytest.approx(0.4 * bridge, rel=1e-6, abs=0)


def test_each_component_has_its_own_pair():
    graph = nx.disjoint_union_all([nx.path_graph(2), nx.empty_graph(1), nx.complete_graph(5), nx.path_graph(300)])
    result = gk.fiedler(graph)
    assert result.value == 0
    assert result.node_values == pytest.approx([2, 2, 0] + [5] * 5 + [path_value(300)] * 300)
    assert result.vector[:3] == pytest.approx([-(0.5**0.5), 0.5**0.5, 0])
    assert np.linalg.norm(result.vector[8:]) == pytest.approx(1)


def test_a_missed_tolerance_raises_with_the_best_result(monkeypatch):
    monkeypatch.setattr("graphkit.eigensolver.lobpcg.CONFIG", EigensolverConfig(max_iterations=3))
    with pytest.raises(gk.NotConverged, match="did not reach") as caught:
        gk.fiedler(nx.grid_2d_graph(70, 90))
    assert caught.value.best.value == pytest.approx(path_value(90), rel=1)
