"""Stationary distributions of hard chains, against exact arithmetic and closed forms."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import graphkit as gk
from graphkit.walks.bounds import error_bound


def assert_near(found, truth):
    assert np.abs(found - truth / np.sum(truth)).sum() / 2 < 1e-8


def exact_visits(weights, start, restart):
    """Solve x = restart · start + (1 − restart) · xP in rational numbers."""
    size = len(weights)
    rows = [[Fraction(weight) for weight in row] for row in weights + np.diag(~weights.any(axis=1))]
    system = np.eye(size, dtype=object) - (1 - restart) * np.array([np.array(row) / sum(row) for row in rows]).T
    system = np.column_stack([system, [restart * Fraction(share) for share in start]])
    for pivot in range(size):
        row = system[pivot] / system[pivot, pivot]
        system -= np.outer(system[:, pivot], row)
        system[pivot] = row
    return system[:, -1].astype(float)


def circulation(size, cycles, random, first=0):
    """Return the arcs of some cycles through all states, whose stationary distribution follows the degrees."""
    orders = [first + random.permutation(size) for _ in range(cycles)]
    return [(order, np.roll(order, 1), np.full(size, random.uniform(1, 2))) for order in orders]


def check_balanced(arcs):
    tails, heads, weights = (np.concatenate(column) for column in zip(*arcs, strict=True))
    flows = sparse.csr_array((weights, (tails, heads)))
    degrees = flows.sum(axis=1)
    assert_near(gk.random_walk(sparse.diags_array(1 / degrees) @ flows).stationary, degrees)


@pytest.mark.parametrize("seed", range(40))
def test_small_chains_agree_with_rational_arithmetic(seed):
    random = np.random.default_rng(seed)
    size, spread, restart = random.integers(2, 7), [3, 20, 170][seed % 3], [0, 0, 1e-13, 1e-4][seed % 4]
    weights = 10 ** random.uniform(-spread, spread, (size, size)) * (random.random((size, size)) < random.random())
    start = random.dirichlet(np.ones(size))
    walk = gk.random_walk(weights, start=start, restart=restart, dead_ends="stay")
    assert_near(walk.stationary, exact_visits(weights, start, Fraction(restart) or Fraction(1, 2**6000)))


@pytest.mark.parametrize("size", [101, 20_001])
def test_a_double_well_is_shared_evenly(size):
    x = np.linspace(0, 1, size)
    up = (1 - x) / (1 + np.exp(-10 * (x - 0.5)))
    down = up[::-1]
    stationary = gk.random_walk(sparse.diags_array([down[1:], 1 - up - down, up[:-1]], offsets=[-1, 0, 1])).stationary
    assert stationary[: size // 2].sum() == pytest.approx(0.5, abs=1e-8)


@pytest.mark.parametrize("coupling", [1, 1e-12, 1e-60])
@pytest.mark.parametrize("reversible", [False, True])
def test_two_expanders_that_are_barely_joined(coupling, reversible):
    random = np.random.default_rng(0)
    arcs = circulation(8_000, 5, random) + circulation(7_000, 4, random, 8_000)
    arcs.append(([0, 9_000, 9_500, 7], [9_000, 9_500, 7, 0], [coupling] * 4))
    check_balanced(arcs + [(heads, tails, weights) for tails, heads, weights in arcs] * reversible)


def test_an_expander_with_a_long_path():
    path = np.arange(19_999, 20_500)
    arcs = circulation(20_000, 5, np.random.default_rng(0))
    check_balanced([*arcs, (path[1:], path[:-1], np.ones(500)), (path[:-1], path[1:], np.ones(500))])


def directed_grid(side):
    """Return the arcs of a circulation round each square of a grid."""
    cells, weights = np.arange(side**2).reshape(side, side), np.random.default_rng(0).uniform(1, 9, (side - 1) ** 2)
    corners = [corner.ravel() for corner in (cells[:-1, :-1], cells[:-1, 1:], cells[1:, 1:], cells[1:, :-1])]
    return [(corners[turn - 1], corners[turn], weights) for turn in range(4)]


def test_a_directed_grid():
    check_balanced(directed_grid(90))


def test_absorption_at_the_ends_of_a_long_path():
    moves = sparse.diags_array([np.r_[np.ones(49_999), 0], np.r_[0, np.ones(49_999)]], offsets=[-1, 1])
    assert gk.random_walk(moves, start=15_000, dead_ends="stay").stationary[[0, -1]] == pytest.approx([0.7, 0.3], 1e-9)


@pytest.mark.parametrize("restart", [1e-7, 0.2])
def test_a_lazy_walker_restarts_from_dead_ends(restart):
    walk = gk.random_walk(
        nx.path_graph(3, nx.DiGraph), 10**12, start=0, lazy=True, restart=restart, dead_ends="restart"
    )
    truth = ((1 - restart) / (1 + restart)) ** np.arange(3)
    assert_near(walk.stationary, truth)
    assert_near(walk.distribution, truth)


def test_very_many_steps():
    assert gk.random_walk(nx.cycle_graph(9_000, nx.DiGraph), 9 * 10**15 + 5, start=0).distribution[5] == 1
    walk = gk.random_walk(np.array([[1, 1e-18], [1e-18, 1]]), 10**18, start=0)
    assert_near(walk.distribution, np.array([1 + np.exp(-2), 1 - np.exp(-2)]))


def test_a_dense_chain_with_entries_down_to_underflow():
    points = np.linspace(0, 30, 700)
    weights = np.exp(-(np.subtract.outer(points, points) ** 2))
    degrees = weights.sum(axis=1)
    assert_near(gk.random_walk(weights / degrees[:, None]).stationary, degrees)


def test_a_band_whose_probabilities_underflow_beside_an_expander():
    arcs = circulation(3_000, 12, np.random.default_rng(0))
    band = np.arange(2_998, 4_000)
    for reach in (1, 2):
        inner, outer = band[:-reach], band[reach:]
        arcs += [(inner, outer, np.full(len(inner), 1e-12)), (outer, inner, 1e-12 + (outer >= 3_000))]
    tails, heads, weights = (np.concatenate(column) for column in zip(*arcs, strict=True))
    stationary = gk.random_walk(sparse.csr_array((weights, (tails, heads)))).stationary
    assert_near(stationary, np.arange(4_000) < 3_000)


def test_an_undirected_graph_gives_pagerank_on_any_number_of_threads():
    graph = gk.read(nx.disjoint_union(nx.karate_club_graph(), nx.empty_graph(60_000)))
    one, two = (gk.random_walk(graph, restart=0.15, dead_ends="restart", threads=count) for count in (1, 2))
    assert np.array_equal(one.stationary, two.stationary)
    assert one.closed_class_count == 60_001
    club = np.array(list(nx.pagerank(nx.karate_club_graph(), tol=1e-14, max_iter=999).values()))
    assert_near(one.stationary, np.r_[club * 34 / 0.15, np.ones(60_000)])


def test_the_error_bound_sees_a_wrong_split_with_a_tiny_residual():
    flows = sparse.csr_array(np.kron(np.eye(2), 1 - np.eye(3)) + 1e-40 * (np.eye(6, k=3) + np.eye(6, k=-3)))
    assert error_bound(flows) < 1e-12
    assert error_bound(sparse.csr_array(sparse.diags_array(np.repeat([1, 1 + 1e-6], 3)) @ flows)) > 2.5e-7


def test_a_state_with_many_arcs_that_is_hardly_ever_entered():
    heads = np.arange(300)
    faint = [(heads, np.full(300, 9_000), np.full(300, 1e-300)), (np.full(300, 9_000), heads, np.full(300, 1e-300))]
    check_balanced(circulation(9_000, 12, np.random.default_rng(0)) + faint)


def test_chances_that_are_symmetric_only_by_underflow_do_not_make_the_shares_equal():
    weights = np.diag([3e300, 1e-300, 1e300], k=1)
    assert_near(gk.random_walk(weights + weights.T).stationary, np.array([3.0, 3, 1, 1]))
