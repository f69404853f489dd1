"""Each kernel of the walks, against dense or exact arithmetic."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array

import graphkit as gk
from graphkit.sparse.csr import as_csr
from graphkit.walks import kernels

SIZE = 6


@pytest.fixture(params=range(3))
def rates(request):
    random = np.random.default_rng(request.param)
    dense = random.random((SIZE, SIZE)) * (random.random((SIZE, SIZE)) < 0.4) + np.roll(np.eye(SIZE), 1, axis=1)
    np.fill_diagonal(dense, 0)
    return dense


def _csr(dense):
    matrix = csr_array(dense)
    return as_csr(matrix.indptr, matrix.indices, matrix.data)


def test_advance(rates):
    before, now = np.arange(1.0, SIZE + 1), np.zeros(SIZE)
    kernels.advance(_csr(rates.T), before, now, 1, 5)
    assert now == pytest.approx([0, *(before @ rates)[1:5], 0])


def test_divide_rows(rates):
    graph = _csr(rates)
    chances = np.empty(len(graph.weights))
    assert kernels.divide_rows(graph, chances)
    assert chances == pytest.approx(_csr(rates / rates.sum(axis=1, keepdims=True)).weights)


@pytest.mark.parametrize("seed", range(20))
def test_order_components(seed):
    arcs = np.random.default_rng(seed).random((30, 30)) < 0.02 + seed / 300
    order, components = np.empty(30, np.uint32), np.empty(30, np.int32)
    buffers = np.zeros(30, np.int32), np.empty((30, 3), np.int32)
    count = kernels.order_components(_csr(1.0 * arcs), *buffers, order, components)
    reaches = np.linalg.matrix_power(arcs | np.eye(30, dtype=bool), 30)
    assert np.array_equal(components[:, None] == components, reaches & reaches.T)
    assert (components[:, None] >= components)[arcs].all()
    assert sorted(order) == list(range(30))
    assert components[order].tolist() == sorted(components, reverse=True)
    assert set(components) == set(range(count))


def test_a_cycle_is_ordered_along_its_arcs():
    order, buffers = np.empty(5, np.uint32), (np.zeros(5, np.int32), np.empty((5, 3), np.int32))
    kernels.order_components(_csr(np.roll(np.eye(5), 2, axis=1)), *buffers, order, np.empty(5, np.int32))
    assert order.tolist() == [0, 2, 4, 1, 3]


def test_visit_keeps_the_residuals_true(rates):
    visits, residuals = np.zeros(SIZE), np.ones(SIZE)
    kernels.visit(_csr(rates), np.array([4, 1], np.uint32), np.array([2.0, 3.0]), 0.5, visits, residuals)
    assert visits.tolist() == [0, 3, 0, 0, 2, 0]
    assert residuals == pytest.approx(1 + 0.5 * visits @ rates - visits)


def test_settle(rates):
    rates[3:, :3] = 0
    rates /= rates.sum(axis=1, keepdims=True).clip(min=1)
    visits, states = np.zeros(SIZE), np.arange(SIZE, dtype=np.uint32)
    assert kernels.settle(_csr(rates), states, np.array([0, 3, 6]), 0.8, 1e-12, visits, np.ones(SIZE)) == 2
    assert visits == pytest.approx(np.linalg.solve(np.eye(SIZE) - 0.8 * rates.T, np.ones(SIZE)), rel=1e-10)


def test_mark_open(rates):
    components, is_open = np.array([0, 0, 1, 1, 2, 2], np.int32), np.zeros(3, bool)
    kernels.mark_open(_csr(np.triu(rates)), components, is_open)
    assert is_open.tolist() == [True, True, False]


def test_censor(rates):
    rates[0] /= rates[0].sum()
    graph, kept = _csr(rates), SIZE - 1
    mantissas, exponents = np.frexp(graph.weights)
    counts, heads, values, powers = (
        np.zeros(kept, np.int64),
        np.empty(50, np.int32),
        np.empty(50),
        np.empty(50, np.int64),
    )
    arcs = as_csr(graph.indptr, graph.indices, mantissas), exponents.astype(np.int64)
    used = kernels.censor(*arcs, np.arange(-1, kept), 0, SIZE, np.full(kept, -1), counts, heads, values, powers)
    found, expected = np.zeros((kept, kept)), rates[1:, 1:] + np.outer(rates[1:, 0], rates[0, 1:])
    found[np.repeat(range(kept), counts), heads[:used]] = values[:used] * 2.0 ** powers[:used]
    np.fill_diagonal(expected, 0)
    assert found == pytest.approx(expected)


def test_eliminate_block_factors_the_generator(rates):
    block, pivots = rates[:4, :4].copy(), np.empty(4)
    kernels.eliminate_block(block, rates[:4, 4:].sum(axis=1), pivots)
    product = (np.diag(pivots) - np.tril(block, -1)) @ (np.eye(4) - np.triu(block, 1))
    assert product == pytest.approx((np.diag(rates.sum(axis=1)) - rates)[:4, :4])


def test_add_net_inflows_keeps_what_rounding_loses(rates):
    flows, sums = rates + 1e12 * (rates + rates.T), np.zeros((SIZE, 2))
    kernels.add_net_inflows(_csr(flows), sums)
    assert sums.sum(axis=1) == pytest.approx([math.fsum([*flows[:, i], *-flows[i]]) for i in range(SIZE)], abs=1e-12)


def test_add_up_subtrees():
    sums = np.array([[1, 0], [1e20, 2], [-1e20, 0], [4, 0]])
    kernels.add_up_subtrees(np.array([0, 1, 3, 2], np.int32), np.array([-1, 0, 1, 0], np.int32), sums)
    assert sums.sum(axis=1).tolist() == [7, 2, -1e20, 4]


def test_the_public_functions_run(rates):
    stationary = gk.random_walk(rates).stationary
    assert stationary @ gk.transition_matrix(rates) == pytest.approx(stationary)
