"""Eigenvalues that hubs lift together are found in a few iterations, whatever the graph's size."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy.linalg import eigh

import graphkit as gk
from graphkit.runtime import progress


def with_few_iterations(call, *arguments, most=100, **options):
    stages = []
    with progress.listening(lambda stage, _: stages.append(stage)):
        result = call(*arguments, threads=1, **options)
    assert 0 < stages.count("Finding eigenvectors") < most
    return result


@pytest.mark.parametrize("hubs", [1, 3])
@pytest.mark.parametrize("rim", [1500, 9000])
def test_wheels_beside_their_closed_form(hubs, rim):
    graph = nx.cycle_graph(rim)
    graph.add_edges_from((rim + hub, node) for hub in range(hubs) for node in range(rim))
    value = with_few_iterations(gk.fiedler, graph).value
    assert value - hubs == pytest.approx(4 * math.sin(math.pi / rim) ** 2, rel=0.01)


@pytest.mark.parametrize("laplacian", ["combinatorial", "symmetric"])
def test_a_cycle_with_a_hub_on_some_nodes_beside_lapack(laplacian):
    graph = nx.cycle_graph(900)
    graph.add_edges_from((900, node) for node in range(0, 900, 3))
    matrix = nx.laplacian_matrix(graph).toarray()
    masses = np.diag(matrix.diagonal()) if laplacian == "symmetric" else None
    expected = eigh(matrix, masses, subset_by_index=[0, 4], eigvals_only=True)
    found = with_few_iterations(gk.spectrum, graph, 5, laplacian=laplacian)
    np.testing.assert_allclose(found.values, expected, rtol=1e-6, atol=1e-12)


def test_a_tail_below_the_crowded_values_of_a_wheel():
    graph = nx.wheel_graph(6001)
    nx.add_path(graph, [5, "a", "b"])
    values = with_few_iterations(gk.spectrum, graph, 5, most=400).values
    # The rim's waves that vanish where the tail hangs are still eigenvectors.
    assert values[[2, 4]] - 1 == pytest.approx(4 * np.sin(np.pi / 6000 * np.array([1, 2])) ** 2, rel=0.01)


@pytest.mark.parametrize(
    ("part", "node", "weight", "most"),
    [
        (nx.complete_graph(6), 5, 1e-5, 400),
        (nx.complete_graph(6), 5, 1e-9, 100),
        (nx.empty_graph(1), 0, 1e-25, 100),
        (nx.random_regular_graph(8, 2000, seed=1), 5, 1e-25, 100),
    ],
    ids=["clique, light", "clique, lighter", "leaf at the hub", "large part"],
)
def test_a_part_on_a_light_link_to_a_wheel(part, node, weight, most):
    graph = nx.disjoint_union(nx.wheel_graph(6001), part)
    graph.add_edge(node, 6001, weight=weight)
    values = with_few_iterations(gk.spectrum, graph, 5, most=most).values
    assert values[1] == pytest.approx(weight * (1 / 6001 + 1 / len(part)), rel=1e-4, abs=0)
    assert values[2:] - 1 == pytest.approx(4 * np.sin(np.pi / 6000 * np.array([1, 1, 2])) ** 2, rel=0.01)


def test_a_caterpillar_is_clustered_along_its_spine():
    graph = nx.path_graph(3000)
    graph.add_edges_from((leaf % 3000, leaf) for leaf in range(3000, 15_000))
    labels = with_few_iterations(gk.spectral_clustering, graph, 4).labels
    assert sum(labels[one] != labels[other] for one, other in graph.edges) <= 8
