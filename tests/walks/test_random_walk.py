import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from tests.commands import graphkit

CHAIN = np.array([[0.4, 0.6], [0.2, 0.8]])


def test_the_two_state_chain():
    walk = gk.random_walk(CHAIN, 2, start=0)
    assert walk.distribution == pytest.approx([0.28, 0.72])
    assert walk.stationary == pytest.approx([0.25, 0.75])
    assert gk.random_walk(CHAIN, 10**15, start={0: 3, 1: 1}).distribution == pytest.approx([0.25, 0.75])


@given(st.integers(1, 12), st.integers(0, 30), st.integers(0, 99), st.integers(0, 200), st.booleans())
def test_any_chain_agrees_with_dense_powers(nodes, arcs, seed, steps, lazy):
    random, weights = np.random.default_rng(seed), np.zeros((nodes, nodes))
    weights[tuple(random.integers(nodes, size=(2, arcs)))] = random.uniform(0.5, 2, arcs)
    start = random.dirichlet(np.ones(nodes))
    walk = gk.random_walk(weights, steps, start=start, lazy=lazy, dead_ends="stay")
    moves = weights + np.diag(weights.sum(axis=1) == 0)
    moves /= moves.sum(axis=1, keepdims=True)
    halting = (moves + np.eye(nodes)) / 2
    assert walk.distribution == pytest.approx(start @ np.linalg.matrix_power(halting if lazy else moves, steps))
    assert walk.stationary == pytest.approx(start @ np.linalg.matrix_power(halting, 2**20), abs=1e-8)


def test_a_periodic_chain_says_so():
    walk = gk.random_walk(nx.cycle_graph(3, nx.DiGraph), 1_000, start=0)
    assert (walk.period, walk.distribution.tolist()) == (3, [0, 1, 0])
    assert walk.stationary == pytest.approx([1 / 3] * 3)
    assert gk.random_walk(nx.path_graph(3)).period == 2
    assert gk.random_walk(nx.path_graph(3), lazy=True).period == 1


def test_the_gamblers_ruin():
    game = nx.DiGraph([(purse, purse + bet) for purse in range(1, 10) for bet in (-1, 1)])
    with pytest.raises(gk.InvalidInput, match=r"Node 0 has no way out \(2 in all\)"):
        gk.random_walk(game)
    walk = gk.random_walk(game, start=3, dead_ends="stay")
    assert walk.closed_class_count == 2
    assert dict(zip(walk.ids, walk.stationary, strict=True)) == pytest.approx(
        dict.fromkeys(game, 0) | {0: 0.7, 10: 0.3}
    )


@pytest.mark.parametrize("nodes", [60, 4_000])
def test_restarts_give_pagerank(nodes):
    graph = nx.gnm_random_graph(nodes, 3 * nodes, seed=0, directed=True)
    expected = nx.pagerank(graph, 0.85, {5: 1}, max_iter=1_000, tol=1e-15)
    walk = gk.random_walk(graph, 300, start=5, restart=0.15, dead_ends="restart")
    assert walk.stationary == pytest.approx(list(expected.values()), abs=1e-9)
    assert walk.distance_from_stationary < 1e-9


def test_a_start_that_is_no_node_and_one_given_as_text():
    with pytest.raises(gk.InvalidOption, match="'x', which is not a node"):
        gk.random_walk(CHAIN, start="x")
    assert graphkit("random-walk", "example:karate", "--start", 33).returncode == 0


def test_the_transition_matrix_is_the_callers_own():
    graph = gk.read(CHAIN, directed=True)
    matrix = gk.transition_matrix(graph)
    assert all(array.flags.writeable for array in (matrix.data, matrix.indices, matrix.indptr))
    assert not np.shares_memory(matrix.indices, graph.indices)
