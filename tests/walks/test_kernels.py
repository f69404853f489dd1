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
    before, start, now = np.arange(1.0, SIZE + 1), np.linspace(0, 1, SIZE), np.zeros(SIZE)
    change = kernels.advance(_csr(rates.T), before, start, 0.25, now, 1, 5)
    assert now == pytest.approx([0, *(before @ rates + 0.25 * start)[1:5], 0])
    assert change == pytest.approx(np.abs(now - before)[1:5].sum())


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
