"""The passes over all components, and the solver for mid-sized pieces, against dense algebra."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver.components import Spectra, fix_signs, largest_residual
from graphkit.eigensolver.second_value import second_value
from graphkit.runtime import parallel


@pytest.fixture(autouse=True)
def many_chunks(monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 4)


@pytest.mark.parametrize("graph", [nx.cycle_graph(12), nx.star_graph(9), nx.barbell_graph(5, 2), nx.petersen_graph()])
def test_second_value(graph):
    expected = np.linalg.eigvalsh(nx.laplacian_matrix(graph).toarray())[1]
    assert second_value(rows_of(gk.read(graph)), 0) == pytest.approx(expected, rel=1e-9)


def test_each_component_gets_its_own_vector():
    """The weights of the second path are too far apart for LAPACK, so it is solved alone."""
    edges = [(0, 2, 1), (2, 4, 1), (1, 3, 1), (3, 5, 1e-12)]
    result = gk.fiedler(edges, threads=1)
    vector = dict(zip(result.ids, result.vector, strict=True))
    assert [vector[node] for node in (0, 2, 4)] == pytest.approx(np.array([-1, 0, 1]) / 2**0.5, abs=1e-9)
    assert [vector[node] for node in (1, 3, 5)] == pytest.approx(np.array([-1, -1, 2]) / 6**0.5)


def test_the_first_clear_entry_of_each_component_is_negative():
    vector = np.array([1e-9, -1e-9, -2, 3, 1, -1, 0])
    fix_signs(vector, np.array([0, 3, 6, 7]), np.array([0, 2, 4, 1, 3, 5, 6], np.uint32))
    assert vector.tolist() == [1e-9, 1e-9, -2, -3, 1, 1, 0]


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_largest_residual(scale):
    random = np.random.default_rng(0)
    labels = random.integers(0, 3, 40, np.int32)
    lx, vector = random.normal(size=(2, 40))
    masses = random.uniform(1, 2, 40)
    values = random.random((3, 2))
    spectra = Spectra(labels, masses, values * scale, vector[None], np.ones(3, bool))
    squares = (lx - values[labels, 0] * masses * vector) ** 2 / masses
    assert largest_residual(lx * scale, spectra) / scale == pytest.approx(np.bincount(labels, squares).max() ** 0.5)
