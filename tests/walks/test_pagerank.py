"""PageRank against a direct solver, on chains that its iteration must finish without help."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

import graphkit as gk
from graphkit.walks import long_run

SIZE = 1_100


def _scattered(random, size=SIZE, degree=3):
    ends = np.repeat(np.arange(size), degree), random.integers(size, size=size * degree)
    return sparse.csr_array((random.uniform(0.1, 10, size * degree), ends), (size, size))


def _cycle(size):
    return sparse.eye_array(size, k=-1) + sparse.eye_array(size, k=size - 1)


def _in_series(random):
    """Large and small components follow each other, and the last nodes are dead ends."""
    parts = [_scattered(random), _cycle(3), _cycle(SIZE), sparse.csr_array((40, 40))]
    blocks = sparse.block_diag(parts)
    return blocks + sparse.eye_array(blocks.shape[0], k=SIZE)


def _islands(random):
    arcs = sparse.block_diag([_scattered(random), _scattered(random, 50), sparse.eye_array(3, k=1), [[0]]])
    return sparse.triu(arcs, 1) + sparse.triu(arcs, 1).T


CHAINS = {
    "acyclic": lambda random: sparse.tril(_scattered(random), -1),
    "scattered": _scattered,
    "cycle": lambda random: _cycle(SIZE),
    "in series": _in_series,
    "islands": _islands,
}


def _check(monkeypatch, name, restart, dead_ends, start):
    monkeypatch.delattr(long_run, "with_restarts")
    arcs = sparse.csr_array(CHAINS[name](np.random.default_rng(0)))
    size, sums = arcs.shape[0], arcs.sum(axis=1)
    steps = sparse.diags_array(1 / np.where(sums, sums, 1)) @ arcs
    if dead_ends == "stay":
        steps += sparse.diags_array(1.0 * (sums == 0))
    first = np.ones(size) if start is None else np.eye(1, size, start).ravel()
    truth = spsolve(sparse.csc_array(sparse.eye_array(size) - (1 - restart) * steps.T), first)
    graph = gk.read(arcs, directed=name != "islands")
    found = gk.random_walk(graph, start=start, restart=restart, dead_ends=dead_ends).stationary
    assert found.min() >= 0
    assert np.abs(found - truth / truth.sum()).sum() / 2 < 2e-9


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize(
    ("restart", "dead_ends", "start"),
    [(0.15, "restart", None), (0.15, "stay", 900), (0.005, "restart", 900), (0.005, "stay", None), (1, "stay", None)],
)
def test_the_error_is_within_its_bound(monkeypatch, name, restart, dead_ends, start):
    _check(monkeypatch, name, restart, dead_ends, start)


@pytest.mark.parametrize(("name", "start"), [("scattered", None), ("scattered", 900), ("islands", None)])
def test_a_chain_that_mixes_fast_may_restart_rarely(monkeypatch, name, start):
    _check(monkeypatch, name, 1e-4, "stay", start)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_long_walk_reaches_it(lazy):
    graph = gk.read(_in_series(np.random.default_rng(1)), directed=True)
    walk = gk.random_walk(graph, 250, lazy=lazy, restart=0.15, dead_ends="restart")
    assert walk.distance_from_stationary < 2e-9
