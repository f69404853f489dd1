"""The phases and the contraction, against sums over dense matrices."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.communities.leiden import multilevel, schedule
from graphkit.communities.leiden.local_moving import move_nodes
from graphkit.communities.leiden.ratings import Objective
from graphkit.communities.leiden.refinement import refine
from graphkit.runtime import parallel
from graphkit.runtime.arrays import is_repeated
from graphkit.sparse import contraction
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import FREE, Level, as_matrix, degrees
from graphkit.sparse.groups import by_falling_size, crossing_weight, without_gaps
from graphkit.sparse.metrics import modularity
from graphkit.sparse.pieces import pieces_of

pytestmark = pytest.mark.parametrize("seed", range(3))


def random_rows(seed):
    graph, rng = nx.gnm_random_graph(50, 120, seed), np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.1, 3) for edge in graph.edges}, "weight")
    return rows_of(gk.read(graph))


def objective_of(rows):
    return Objective.of(degrees(rows), rows.weights.sum(), 1.0, 1e-12)


@pytest.fixture(params=[6, 10**6], ids=["many chunks", "one chunk"])
def _chunk_work(request, monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", request.param)


@pytest.mark.parametrize("groups", [1, 5, 50])
def test_the_gain_is_the_change_in_modularity(seed, groups):
    rows = random_rows(seed)
    start = np.arange(50, dtype=np.int32) % groups
    labels, gain = move_nodes(
        rows, objective_of(rows), schedule.Schedule.of(rows, np.random.default_rng(1)), start, 0.0
    )
    change = modularity(rows, labels, False) - modularity(rows, start, False)
    assert 2 * gain / rows.weights.sum() == pytest.approx(change, abs=1e-12)


@pytest.mark.usefixtures("_chunk_work")
def test_chunks_side_by_side_improve_and_refine(seed, monkeypatch):
    monkeypatch.setattr(schedule, "CONFIG", schedule.CONFIG._replace(small_arcs=0, chunk_arcs=(12, 12)))
    rows = random_rows(seed)
    level = rows, objective_of(rows), schedule.Schedule.of(rows, np.random.default_rng(1))
    labels, _ = move_nodes(*level, np.arange(50, dtype=np.int32), 0.0)
    parts, count = refine(*level, labels)
    assert modularity(rows, labels, False) > 0.3
    assert len(set(zip(parts, labels, strict=True))) == pieces_of(rows, parts)[1] == count < 35


@pytest.mark.usefixtures("_chunk_work")
def test_contraction_sums_the_edges_between_clusters(seed):
    rows = random_rows(seed)
    parents, count = without_gaps(np.random.default_rng(seed).integers(20, size=50, dtype=np.int32), 20)
    step = contract(Level(rows, np.ones((50, 1)), np.full(50, FREE, np.int32)), parents, count)
    members = np.eye(count)[parents]
    expected = members.T @ as_matrix(rows).toarray() @ members * (1 - np.eye(count))
    np.testing.assert_allclose(as_matrix(step.coarse.graph).toarray(), expected)
    assert step.coarse.loads[:, 0].tolist() == np.bincount(parents).tolist()
    assert crossing_weight(rows, parents) == pytest.approx(expected.sum())


@pytest.mark.parametrize(("clusters", "stays_unweighted"), [(4, False), (45, True)])
def test_contraction_in_slabs_merges_arcs_where_that_pays(seed, clusters, stays_unweighted, monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 6)
    for name, value in {"_LEAST_SLAB_ARCS": 70, "_FEWEST_SAMPLED_CHUNKS": 2, "_SAMPLE_STEP": 2}.items():
        monkeypatch.setattr(contraction, name, value)
    rows = rows_of(gk.read(nx.gnm_random_graph(50, 120, seed)))
    parents = np.random.default_rng(seed).permutation(50).astype(np.int32) % clusters
    level = Level(rows, np.ones((50, 1)), np.full(50, FREE, np.int32))
    coarse = contract(level, parents, clusters, may_repeat_arcs=True).coarse.graph
    members = np.eye(clusters)[parents]
    expected = members.T @ as_matrix(rows).toarray() @ members * (1 - np.eye(clusters))
    assert np.array_equal(as_matrix(coarse).toarray(), expected)
    assert is_repeated(coarse.weights) == stays_unweighted


def test_levels_that_are_freed_and_contracted_again_lose_no_quality(seed, monkeypatch):
    graph = gk.read(nx.ring_of_cliques(40, 4))
    kept = gk.leiden(graph, seed=seed)
    monkeypatch.setattr(multilevel, "CONFIG", multilevel.CONFIG._replace(kept_level_bytes=0, kept_level_share=0))
    assert gk.leiden(graph, seed=seed).modularity == pytest.approx(kept.modularity, abs=0.004)


@pytest.mark.usefixtures("_chunk_work")
def test_pieces_are_the_components_of_the_groups(seed):
    rows = random_rows(seed)
    groups = np.random.default_rng(seed).integers(4, size=50, dtype=np.int32)
    inner = nx.from_numpy_array(as_matrix(rows).toarray() * (groups[:, None] == groups))
    expected = sorted(map(sorted, nx.connected_components(inner)))
    pieces, count = pieces_of(rows, groups)
    assert [np.flatnonzero(pieces == piece).tolist() for piece in range(count)] == expected
    ranks = by_falling_size(pieces)
    assert [np.flatnonzero(ranks == rank).tolist() for rank in range(count)] == sorted(expected, key=len, reverse=True)


def test_hash_tables_give_what_direct_slots_give(seed, monkeypatch):
    """The star's row is long enough for its labels to collide."""
    graph = gk.read(nx.compose(nx.gnm_random_graph(600, 500, seed), nx.star_graph(range(0, 600, 3))))
    direct = gk.leiden(graph, 3, seed=seed)
    monkeypatch.setattr("graphkit.communities.leiden.ratings.MOST_DIRECT_LABELS", 0)
    monkeypatch.setattr("graphkit.sparse.contraction.MOST_DIRECT_LABELS", 0)
    assert np.array_equal(gk.leiden(graph, 3, seed=seed).labels, direct.labels)


def test_karate_club_optimum(seed):
    result = gk.leiden(gk.read(nx.karate_club_graph(), weight=None), seed=seed, threads=1)
    assert (result.count, round(result.modularity, 5)) == (4, 0.41979)
