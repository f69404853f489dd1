"""Each traversal and assignment kernel, against dense arithmetic or SciPy."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphkit.sparse.agreement import heaviest_matching
from graphkit.sparse.csr import as_csr, as_matrix
from graphkit.sparse.kernels import traversal
from graphkit.sparse.pieces import pieces_of

SIZE = 12


@pytest.fixture(params=range(4))
def case(request):
    random = np.random.default_rng(request.param)
    upper = np.triu(random.integers(1, 9, (SIZE, SIZE)) * (random.random((SIZE, SIZE)) < request.param / 7), 1)
    matrix = csr_array(upper + upper.T, dtype=float)
    return matrix.toarray(), as_csr(matrix.indptr, matrix.indices, matrix.data), random.integers(0, 3, SIZE, np.int32)


def _buffers(graph):
    return np.zeros(SIZE + 1, np.uint32), np.zeros(len(graph.indices), np.uint32), np.zeros(len(graph.indices))


def test_group_members(case):
    labels = case[2]
    starts, members, ranks = np.zeros(4, np.int64), np.empty(SIZE, np.uint32), np.empty(SIZE, np.uint32)
    traversal.group_members(labels, starts, members, ranks)
    assert starts.tolist() == [(labels < group).sum() for group in range(4)]
    assert members.tolist() == sorted(range(SIZE), key=labels.__getitem__)
    assert ranks.tolist() == [(labels[:node] == labels[node]).sum() for node in range(SIZE)]


def test_inner_edges(case):
    dense, graph, labels = case
    order, buffers = np.arange(SIZE, dtype=np.uint32)[::-1].copy(), _buffers(graph)
    traversal.inner_edges(graph, labels, order, order, *buffers)
    assert np.array_equal(as_matrix(as_csr(*buffers)).toarray(), (dense * (labels[:, None] == labels))[::-1, ::-1])


def test_add_group_weights(case):
    dense, graph, labels = case
    inside, leaving = np.zeros(3), np.zeros(3)
    traversal.add_group_weights(graph, labels, inside, leaving)
    assert inside.tolist() == [dense[labels == group][:, labels == group].sum() for group in range(3)]
    assert leaving.tolist() == [dense[labels == group][:, labels != group].sum() for group in range(3)]


def test_renumber_breadth_first(case):
    dense, graph, _ = case
    expected = []
    for row in range(SIZE):
        if row == len(expected):
            expected.append(min(set(range(SIZE)) - set(expected)))
        expected += [node for node in np.flatnonzero(dense[expected[row]]) if node not in expected]
    order, buffers = np.empty(SIZE, np.uint32), _buffers(graph)
    traversal.renumber_breadth_first(graph, np.zeros(SIZE, np.uint32), order, *buffers)
    assert order.tolist() == expected
    assert np.array_equal(as_matrix(as_csr(*buffers)).toarray(), dense[order][:, order])


def test_pieces(case):
    dense, graph, labels = case
    count, expected = connected_components(dense * (labels[:, None] == labels))
    pieces, found = pieces_of(graph, labels)
    assert found == count
    assert pieces.tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(12))
def test_the_heaviest_matching_is_scipys(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 150, 2)
    values = random.integers(1, 2 + seed % 3, shape) if seed % 2 else random.random(shape)
    dense = values * (random.random(shape) < random.choice([0.02, 0.05, 0.5]))
    rows, columns, matched = heaviest_matching(csr_array(dense, dtype=float))
    assert len(set(rows)) == len(set(columns)) == len(matched)
    assert matched.tolist() == dense[rows, columns].tolist()
    assert matched.sum() == pytest.approx(dense[linear_sum_assignment(dense, maximize=True)].sum())


def test_a_long_augmenting_path_is_found():
    """Each row prefers the next row's only other column, until the last row pushes them all back."""
    dense = np.eye(100) + np.eye(100, k=1) * 1.001
    assert heaviest_matching(csr_array(dense))[1].tolist() == list(range(100))
