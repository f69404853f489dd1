"""λ2 of many mid-sized groups, against LAPACK."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver.second_value import second_value

FAMILIES = {
    "grid": lambda seed: nx.grid_2d_graph(18, 18 + seed % 2),
    "tree": lambda seed: nx.barabasi_albert_graph(330, 1, seed),
    "network": lambda seed: nx.powerlaw_cluster_graph(330, 3, 0.5, seed),
    "expander": lambda seed: nx.random_regular_graph(4, 330, seed),
    "cliques": lambda seed: nx.ring_of_cliques(30 + seed, 11),
    "star": lambda seed: nx.star_graph(330 + seed),
    "wheel": lambda seed: nx.wheel_graph(330 + seed),
    "complete": lambda seed: nx.complete_graph(170 + seed),
}


def weighted(family, seed, spread):
    """Return the family's graph, with weights whose logarithms have this standard deviation."""
    upper = sparse.triu(nx.to_scipy_sparse_array(FAMILIES[family](seed), dtype=float), format="csr")
    upper.data = np.random.default_rng(seed).lognormal(0, spread, upper.nnz)
    return upper + upper.T


def lapack_value(matrix):
    dense = matrix.toarray()
    return np.linalg.eigvalsh(np.diag(dense.sum(axis=1)) - dense)[1]


@pytest.mark.parametrize("spread", [0, 1e-5, 1])
def test_each_group_has_lapacks_value_on_any_number_of_threads(spread):
    """The least spread splits repeated eigenvalues by little, where one vector could settle on the wrong one."""
    blocks = [weighted(family, seed, spread) for family in FAMILIES for seed in range(3)]
    labels = np.repeat(np.arange(len(blocks)), [block.shape[0] for block in blocks])
    graph = gk.read(sparse.block_diag(blocks))
    first, *others = (gk.evaluate(graph, labels, threads=threads).node_values for threads in (1, 3, 64))
    assert first == pytest.approx(np.array([lapack_value(block) for block in blocks])[labels], rel=1e-6)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("family", ["grid", "tree", "network", "cliques"])
def test_an_ordinary_graph_is_not_left_to_the_main_solver(family):
    matrix = weighted(family, 0, 1)
    assert second_value(rows_of(gk.read(matrix)), 0) == pytest.approx(lapack_value(matrix), rel=1e-6)


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-50, 1e50, 1e160, 1e300])
def test_extreme_weights_give_the_right_value_or_none(scale):
    matrix = weighted("network", 0, 1)
    value = second_value(rows_of(gk.read(matrix * scale)), 0)
    assert value is None or value / scale == pytest.approx(lapack_value(matrix), rel=1e-6)


def test_a_value_below_rounding_is_left_to_the_main_solver():
    graph = nx.barbell_graph(100, 0)
    graph.edges[99, 100]["weight"] = 1e-30
    assert second_value(rows_of(gk.read(graph)), 0) is None
