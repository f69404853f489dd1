"""The phases and the contraction, against sums over dense matrices."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.communities.leiden import phases
from graphkit.communities.leiden.kernels import Objective
from graphkit.runtime.threads import Workers
from graphkit.sparse import coarsening
from graphkit.sparse.csr import FREE, Level, as_matrix, degrees
from graphkit.sparse.groups import pieces_of, without_gaps
from graphkit.sparse.metrics import modularity

pytestmark = pytest.mark.parametrize("seed", range(3))


def random_rows(seed):
    graph, rng = nx.gnm_random_graph(50, 120, seed), np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.1, 3) for edge in graph.edges}, "weight")
    return rows_of(gk.read(graph))


def phases_of(rows, workers):
    return phases.Phases(rows, Objective(degrees(rows), 1 / rows.weights.sum(), 1e-12), 1, workers)


@pytest.mark.parametrize("groups", [1, 5, 50])
def test_the_gain_is_the_change_in_modularity(seed, groups):
    rows, start = random_rows(seed), np.arange(50, dtype=np.int32) % groups
    with Workers(1) as workers:
        labels, gain = phases_of(rows, workers).move_nodes(start, 0.0)
    change = modularity(rows, labels, False) - modularity(rows, start, False)
    assert 2 * gain / rows.weights.sum() == pytest.approx(change, abs=1e-12)


def test_tasks_side_by_side_improve_and_refine(seed, monkeypatch):
    monkeypatch.setattr(phases, "CONFIG", phases.CONFIG._replace(small_arcs=0, min_task_arcs=20))
    rows = random_rows(seed)
    with Workers(1) as workers:
        level = phases_of(rows, workers)
        labels, _ = level.move_nodes(np.arange(50, dtype=np.int32), 0.0)
        parts, count = level.refine(labels)
    assert modularity(rows, labels, False) > 0.3
    assert len(set(zip(parts, labels, strict=True))) == pieces_of(rows, parts)[1] == count < 35


@pytest.mark.parametrize("arcs_for_two_spans", [1, 10**6])
def test_contraction_sums_the_edges_between_clusters(seed, arcs_for_two_spans, monkeypatch):
    monkeypatch.setattr(coarsening, "_ARCS_FOR_TWO_SPANS", arcs_for_two_spans)
    rows, (parents, count) = random_rows(seed), without_gaps(np.random.default_rng(seed).integers(20, size=50))
    with Workers(1) as workers:
        step = coarsening.contract(Level(rows, np.ones((50, 1)), np.full(50, FREE, np.int32)), parents, count, workers)
    members = np.eye(count)[parents]
    expected = members.T @ as_matrix(rows).toarray() @ members * (1 - np.eye(count))
    np.testing.assert_allclose(as_matrix(step.coarse.graph).toarray(), expected)
    assert step.coarse.loads[:, 0].tolist() == np.bincount(parents).tolist()


def test_karate_club_optimum(seed):
    result = gk.leiden(gk.read(nx.karate_club_graph(), weight=None), seed=seed, threads=1)
    assert (result.count, round(result.modularity, 5)) == (4, 0.41979)
