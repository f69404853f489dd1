"""Components and cores on graphs that are large enough for threads to meet."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.runtime.threads import Workers
from graphkit.sparse import cores
from graphkit.sparse.pieces import connected_components

SIZE = 150_000


@pytest.mark.parametrize("edges", [SIZE // 2, 4 * SIZE])
def test_any_number_of_threads_gives_the_same(edges):
    ends = np.random.default_rng(0).integers(SIZE, size=(2, edges))
    graph = gk.read(sparse.coo_array((np.ones(edges), tuple(ends)), (SIZE, SIZE)), directed=False)
    count, labels = csgraph.connected_components(graph.adjacency)
    numbers = cores.core_numbers(rows_of(graph))
    for threads in (2, 3, 16, 64):
        with Workers(threads):
            found = connected_components(rows_of(graph))
            assert np.array_equal(found[0], labels)
            assert found[1] == count
            assert np.array_equal(cores.core_numbers(rows_of(graph)), numbers)


def test_a_long_path_is_peeled_in_few_rounds(monkeypatch):
    rounds = []
    remove = cores._remove
    monkeypatch.setattr(cores, "_remove", lambda *arguments: rounds.append(remove(*arguments)))
    assert (cores.core_numbers(rows_of(gk.read(sparse.eye_array(SIZE, k=1), directed=False))) == 1).all()
    assert len(rounds) < SIZE / 1_000
