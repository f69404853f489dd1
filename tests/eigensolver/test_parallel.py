"""The preconditioners that large graphs get, reached on smaller ones by lowering the sizes at which they begin."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.linalg import eigsh

import graphkit as gk
from graphkit.eigensolver import preparation, subdomains
from graphkit.eigensolver.config import EigensolverConfig
from graphkit.eigensolver.operator import LocalOperator
from graphkit.runtime import parallel, progress


@pytest.fixture
def methods(monkeypatch):
    """Cut small graphs as large ones are cut, and list the preconditioners that are set up."""
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 256)
    monkeypatch.setattr(parallel, "_THREAD_WORK", 64)
    config = EigensolverConfig(network_multigrid_arcs=0, subdomain_nodes=2_048, least_subdomains=2)
    monkeypatch.setattr(preparation, "CONFIG", config)
    monkeypatch.setattr(subdomains, "CONFIG", config)
    names, set_up = [], LocalOperator.preconditioner

    def recorded(*arguments):
        made = set_up(*arguments)
        names.append(type(getattr(made, "__self__", made)).__name__)
        return made

    monkeypatch.setattr(LocalOperator, "preconditioner", recorded)
    return names


def from_ends(ends, weights=None):
    weights = np.ones(ends.shape[1]) if weights is None else weights
    return gk.read(coo_array((weights, tuple(ends)), shape=(ends.max() + 1,) * 2))


def grid_edges(rows, columns):
    nodes = np.arange(rows * columns).reshape(rows, columns)
    return np.hstack([[nodes[1:].ravel(), nodes[:-1].ravel()], [nodes[:, 1:].ravel(), nodes[:, :-1].ravel()]])


def roads():
    """A grid with a node in the middle of each edge."""
    sources, targets = grid_edges(90, 40)
    middles = 90 * 40 + np.arange(len(sources))
    ends = np.hstack([[sources, middles], [middles, targets]])
    order = np.argsort(np.append(np.arange(90 * 40), sources), kind="stable")
    return from_ends(np.argsort(order)[ends])


def mesh_with_wide_weights():
    ends = grid_edges(200, 40)
    return from_ends(ends, 10 ** np.random.default_rng(0).uniform(-5, 5, ends.shape[1]))


def network(clique=0, share=0.0):
    """Leaves hang on a dense core. So may a clique, whose eigenvalue is about `share` of a leaf's."""
    random = np.random.default_rng(clique)
    core = random.integers(0, 1_000, (2, 20_000))
    leaves = [np.arange(1_000, 9_000), random.integers(0, 1_000, 8_000)]
    ends = np.hstack([core, leaves, 9_000 + np.array(np.triu_indices(clique, 1)), [[9_000], [0]]])
    weights = np.ones(ends.shape[1])
    weights[-1] = share * clique or 1
    return from_ends(ends, weights)


def caves():
    return gk.read(nx.compose(nx.connected_caveman_graph(300, 15), nx.star_graph(range(0, 4_500, 20))))


def lowest_values(graph, count):
    return np.sort(eigsh(gk.laplacian_matrix(graph).tocsc(), count, sigma=-1e-9, return_eigenvectors=False))


@pytest.mark.parametrize(
    ("make", "method", "most_iterations"),
    [
        (lambda: from_ends(grid_edges(130, 70)), "Multigrid", 30),
        (caves, "Multigrid", 60),
        (network, "IncompleteCholesky", 80),
        (roads, "_SubdomainCholesky", 30),
        (mesh_with_wide_weights, "_SubdomainCholesky", 30),
    ],
    ids=["mesh", "caves", "network", "roads", "wide weights"],
)
def test_pairs_are_arpacks_on_any_number_of_threads(make, method, most_iterations, methods):
    graph, stages = make(), []
    with progress.listening(lambda stage, _: stages.append(stage)):
        alone = gk.fiedler(graph, threads=1)
    assert set(methods) == {method}
    assert stages.count("Finding eigenvectors") <= most_iterations
    for threads in (2, 3, 16, 64):
        np.testing.assert_array_equal(gk.fiedler(graph, threads=threads).vector, alone.vector)
    expected = lowest_values(graph, 3)
    several = gk.spectrum(graph, 3, threads=1)
    assert [alone.value, *several.values[1:]] == pytest.approx(expected[[1, 1, 2]], rel=2e-6, abs=0)
    np.testing.assert_array_equal(gk.spectrum(graph, 3, threads=3).vectors, several.vectors)


@pytest.mark.parametrize(("clique", "share"), [(3, 0.6), (5, 0.55), (12, 0.5), (40, 0.5), (100, 0.2)])
def test_a_loosely_attached_clique_is_not_overlooked(clique, share, methods):
    graph = network(clique, share)
    expected = lowest_values(graph, 2)[1]
    assert expected < 0.9 * lowest_values(network(), 2)[1]
    assert [gk.fiedler(graph, seed=seed).value for seed in range(3)] == pytest.approx([expected] * 3, rel=1e-6)
