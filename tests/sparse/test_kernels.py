"""Each traversal and assignment kernel, against dense arithmetic or SciPy."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphkit.runtime import parallel
from graphkit.sparse import groups
from graphkit.sparse.agreement import heaviest_matching
from graphkit.sparse.csr import as_csr, as_matrix
from graphkit.sparse.labels import distinct_labels, leading_members
from graphkit.sparse.pieces import pieces_of

SIZE = 12


@pytest.fixture(params=range(4))
def case(request):
    random = np.random.default_rng(request.param)
    upper = np.triu(random.integers(1, 9, (SIZE, SIZE)) * (random.random((SIZE, SIZE)) < request.param / 7), 1)
    matrix = csr_array(upper + upper.T, dtype=float)
    return matrix.toarray(), as_csr(matrix.indptr, matrix.indices, matrix.data), random.integers(0, 3, SIZE, np.int32)


@pytest.fixture(params=[2, 8_192])
def chunk_work(request, monkeypatch):
    """Run a test with many chunks, and with one."""
    monkeypatch.setattr(parallel, "_CHUNK_WORK", request.param)


def test_members_by_group(case, chunk_work):
    labels = case[2]
    starts, members, ranks = groups.members_by_group(labels, 3)
    assert starts.tolist() == [(labels < group).sum() for group in range(4)]
    assert members.tolist() == sorted(range(SIZE), key=labels.__getitem__)
    assert ranks.tolist() == [(labels[:node] == labels[node]).sum() for node in range(SIZE)]


@pytest.mark.parametrize("is_one_group", [False, True])
def test_inner_edges(case, chunk_work, is_one_group):
    dense, graph, labels = case
    labels = labels * (not is_one_group)
    order = np.arange(SIZE, dtype=np.uint32)[::-1].copy()
    inner = groups.inner_edges(graph, labels, order, order)
    assert np.array_equal(as_matrix(inner).toarray(), (dense * (labels[:, None] == labels))[::-1, ::-1])


def test_a_subgraph_of_an_unweighted_graph_stores_no_weights(case, chunk_work):
    dense, graph, labels = case
    unweighted = as_csr(graph.indptr, graph.indices, np.broadcast_to(1.0, len(graph.indices)))
    is_inside = labels > 0
    subgraph = groups.induced(unweighted, is_inside)
    assert subgraph.weights.strides == (0,) or not len(subgraph.weights)
    assert np.array_equal(as_matrix(subgraph).toarray(), dense[is_inside][:, is_inside] > 0)


def test_group_weights(case, chunk_work):
    dense, graph, labels = case
    inside, leaving = groups.group_weights(graph, labels, 3)
    assert inside.tolist() == [dense[labels == group][:, labels == group].sum() for group in range(3)]
    assert leaving.tolist() == [dense[labels == group][:, labels != group].sum() for group in range(3)]


@pytest.mark.parametrize(("labels_used", "count"), [(3, 0), (3, 5), (150, 0)])
def test_totals(chunk_work, labels_used, count):
    random = np.random.default_rng(0)
    labels = random.integers(0, labels_used, 300)
    amounts = random.random((300, 2))[:, 0]
    assert groups.totals(labels, amounts, count) == pytest.approx(np.bincount(labels, amounts, count))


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


@pytest.mark.parametrize("values", [[0, 1, 2], [-1, 0, 5, 7], [-3, -1, 4, 2**31 - 1], [-1]])
def test_distinct_labels_and_their_leading_members(chunk_work, values):
    random = np.random.default_rng(0)
    labels = np.array([values[-1], *random.choice(values[:-1] or values, 40)], np.int32)
    scores = random.integers(0, 6, len(labels)).astype(float)
    distinct, sizes, rows = distinct_labels(labels)
    assert distinct.tolist() == [value for value in values if value >= 0]
    assert sizes.tolist() == [np.count_nonzero(labels == value) for value in distinct]
    assert rows.tolist() == [distinct.tolist().index(label) if label >= 0 else -1 for label in labels]
    ranked = [sorted(np.flatnonzero(labels == value), key=lambda node: -scores[node]) for value in distinct]
    assert leading_members(rows, len(distinct), scores, 3).tolist() == [[*nodes, -1, -1][:3] for nodes in ranked]
