"""Each kernel of MCL, of its node order and of its Dask form, against a dense or plain twin. No cluster is needed."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csc_array

import graphkit as gk
from graphkit.communities.mcl import cost, rounds
from graphkit.communities.mcl.batches import first_schedule
from graphkit.communities.mcl.budget import Budget
from graphkit.communities.mcl.hubs import with_short_columns
from graphkit.communities.mcl.kernels import prefixes, workspace
from graphkit.communities.mcl.kernels.expansion import UNITS
from graphkit.communities.mcl.kernels.first_flow import first_flow
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.runtime import progress
from graphkit.runtime.parallel import Chunks
from graphkit.sparse.clustering.synchronous_propagation import LabelState, choices_of, move_nodes, propagate
from graphkit.sparse.csr import as_csr
from tests.reference.markov import dense_mcl, dense_round, dense_start, entries_kept

EXACT = Pruning(inflation=2.0, cutoff=0.0, select=99, recover=99, least_mass=0.9, tail=0.0, drop_tolerance=0.0)


def weighted_graph(nodes=20, density=0.3):
    graph, random = nx.gnp_random_graph(nodes, density, seed=1), np.random.default_rng(1)
    nx.set_edge_attributes(graph, {edge: 2 ** random.uniform(-8, 0) for edge in graph.edges}, "weight")
    return graph


def rows_of(graph):
    matrix = nx.to_scipy_sparse_array(graph, dtype=float)
    return as_csr(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)


def dense(flow, nodes):
    used = flow.indptr[-1]
    return csc_array((flow.values[:used], flow.rows[:used], flow.indptr), (nodes, len(flow.peaks))).toarray()


def multiply(left, flow, pruning):
    multiplier = rounds.Multiplier(len(left.peaks), Budget(math.inf))
    product = multiplier.multiply(left, flow, first_schedule(np.array([0, len(flow.peaks)])), pruning, "")
    return product._replace(pieces=product.pieces.joined())


@pytest.mark.parametrize("loops", ["heaviest", "one", "none"])
def test_the_first_flow_is_the_normalised_graph_with_loops(loops):
    graph = weighted_graph()
    graph.add_edges_from([(0, 0), (20, 20)], weight=5.0)
    flow, expected = first_flow(rows_of(graph), 0, loops), dense_start(graph, loops)
    np.testing.assert_allclose(dense(flow, 21), expected, rtol=1e-6)
    np.testing.assert_allclose(flow.peaks, expected.max(axis=0), rtol=1e-6)


def test_batches_start_with_a_large_component_and_hold_small_ones_whole():
    assert first_schedule(np.array([0, 3, 9, 44, 46, 60])).opens_batch.nonzero()[0].tolist() == [0, 9, 25, 41, 46]


def test_the_paths_of_two_edges_are_counted_up_to_a_limit():
    graph = nx.lollipop_graph(4, 3)
    paths = np.linalg.matrix_power(nx.to_numpy_array(graph), 2).sum(axis=0)
    for most in (5.0, math.inf):
        assert cost._count_products(Chunks.one(7), rows_of(graph), most).sum() == np.minimum(paths, most).sum()


@pytest.mark.parametrize("inflation", [1.4, 2.0])
@pytest.mark.parametrize(("select", "recover", "least_mass"), [(99, 99, 0.9), (4, 8, 0.0), (4, 8, 1.0)])
def test_a_round_equals_the_dense_one(inflation, select, recover, least_mass):
    graph = weighted_graph()
    flow, expected = first_flow(rows_of(graph), 0, "heaviest"), dense_round(dense_start(graph), 1, 2)
    kept = min(recover if least_mass == 1 else select, 20)
    expected[expected < np.sort(expected, axis=0)[-kept]] = 0
    pruned, expected = 1 - expected.sum(axis=0), dense_round(expected, inflation, 1)
    out, measured_chaos, pruned_units = multiply(
        flow, flow, Pruning(inflation, 0.0, select, recover, least_mass, 0.0, 0.0)
    )
    np.testing.assert_allclose(dense(out, 20), expected, atol=1e-5)
    np.testing.assert_allclose(pruned_units / UNITS, pruned.sum(), atol=1e-4)
    chaos = (expected.max(axis=0) - np.square(expected).sum(axis=0)) * np.diff(out.indptr)
    np.testing.assert_allclose(measured_chaos, chaos, atol=1e-4)


@pytest.mark.parametrize("cutoff", [0.0, 0.03, 0.15])
@pytest.mark.parametrize(("select", "recover"), [(3, 12), (8, 2), (5, 5), (4, 0), (1, 1), (99, 3)])
def test_pruning_follows_the_rules_of_the_mcl_program(cutoff, select, recover):
    graph = weighted_graph()
    flow = first_flow(rows_of(graph), 0, "heaviest")
    out = multiply(flow, flow, Pruning(2.0, cutoff, select, recover, 0.8, 0.0, 0.0))[0]
    expanded = dense_round(dense_start(graph), 1, 2)
    assert np.diff(out.indptr).tolist() == [entries_kept(column, cutoff, select, recover, 0.8) for column in expanded.T]


def test_the_tail_takes_entries_but_little_mass():
    flow = first_flow(rows_of(weighted_graph()), 0, "heaviest")
    exact, pruned = (dense(multiply(flow, flow, EXACT._replace(tail=tail))[0], 20) for tail in (0.0, 0.05))
    assert 0 < np.where(pruned == 0, exact, 0).sum(axis=0).max() <= 0.05
    np.testing.assert_allclose(pruned.sum(axis=0), 1, rtol=1e-5)


def test_selection_keeps_exactly_its_share_of_tied_entries():
    flow = first_flow(rows_of(nx.star_graph(19)), 0, "one")
    out = dense(multiply(flow, flow, EXACT._replace(select=5, recover=7))[0], 20)
    assert np.count_nonzero(out, axis=0).tolist() == [7] * 20
    assert out[0].all()
    assert out.diagonal().all()


def test_a_hub_keeps_its_heaviest_edges_and_then_those_to_other_hubs():
    graph = nx.star_graph(9)
    graph.add_edges_from([(7, 1), (7, 2)])
    nx.set_edge_attributes(graph, {(0, 9): 2}, "weight")
    flow = first_flow(rows_of(graph), 0, "heaviest")
    expected = dense(flow, 10)
    expected[[2, 3, 4, 5, 6, 8], 0] = 0
    np.testing.assert_array_equal(dense(with_short_columns(flow, 4), 10), expected)


@pytest.mark.parametrize(
    "changes",
    [{"first_slots": 4}, {"pool_entries": 1}, {"products_a_launch": 1}],
    ids=["overflow", "full pool", "time"],
)
def test_a_product_that_pauses_is_the_same(monkeypatch, changes):
    flow = first_flow(rows_of(weighted_graph(70, 0.1)), 0, "heaviest")
    expected = multiply(flow, flow, EXACT)
    monkeypatch.setattr(rounds, "CONFIG", rounds.CONFIG._replace(least_shared_products=0, chunk_products=1, **changes))
    shares = []
    with progress.listening(lambda _, share: shares.append(share)):
        np.testing.assert_equal(multiply(flow, flow, EXACT), expected)
    assert len(shares) > 2


def test_rows_that_share_a_bucket_keep_their_own_sums(monkeypatch):
    first = first_flow(rows_of(weighted_graph(40)), 0, "heaviest")
    flow = multiply(first, first, EXACT)[0]
    expected = multiply(flow, flow, EXACT)
    monkeypatch.setattr(workspace, "_bucket_count", lambda *_: 8)
    np.testing.assert_equal(multiply(flow, flow, EXACT), expected)


@pytest.mark.parametrize("drop_tolerance", [0.0, 0.2])
def test_prefixes_give_the_same_product_as_whole_columns(drop_tolerance):
    first = first_flow(rows_of(weighted_graph(40)), 0, "heaviest")
    left = multiply(first, first, EXACT)[0]
    block = left._replace(indptr=left.indptr[:4], peaks=left.peaks[:3])
    request, columns = prefixes.prefix_request(block, left.peaks), dense(block, 40)
    multipliers = (columns / (columns * left.peaks[:, None]).max(axis=0)).max(axis=1)
    np.testing.assert_allclose(request.max_multipliers, multipliers[multipliers > 0], rtol=1e-6)
    halves = [(0, 25), (25, 40)]
    sources = {a: left._replace(indptr=left.indptr[a : b + 1], peaks=left.peaks[a:b]) for a, b in halves}
    sent = [prefixes.prefixes_of(source, start, request, drop_tolerance) for start, source in sources.items()]
    cut, pruning = prefixes.left_factor(sent, left.peaks), EXACT._replace(drop_tolerance=drop_tolerance)
    assert (cut.indptr[-1] < np.diff(left.indptr)[request.columns].sum()) == (drop_tolerance > 0)
    product = dense(multiply(cut, block, pruning)[0], 40)
    np.testing.assert_array_equal(product, dense(multiply(left, block, pruning)[0], 40))
    np.testing.assert_allclose(product.sum(axis=0), 1, rtol=1e-5)


def test_the_invariant_notices_lost_mass():
    flow = first_flow(rows_of(nx.path_graph(3)), 0, "one")
    flow.values[0] /= 2
    with pytest.raises(AssertionError, match="sums to 1"):
        flow.require_stochastic()


def singletons(count, max_size):
    return LabelState.singletons(np.ones(count, np.int32), np.arange(count, dtype=np.int32), max_size)


def test_each_node_chooses_its_heaviest_neighbour_in_one_of_two_iterations():
    graph = weighted_graph()
    one, other = (choices_of(rows_of(graph), 0, singletons(20, 4), iteration) for iteration in (40, 41))
    stays = one == np.arange(20)
    assert (stays != (other == np.arange(20))).all()
    assert np.where(stays, other, one).tolist() == nx.to_numpy_array(graph).argmax(axis=1).tolist()


def test_leaves_that_a_full_hub_turns_away_join_one_another():
    state = singletons(7, 3)
    move_nodes(np.zeros(7, np.int32), state, state.iterations[-1])
    assert state.labels.tolist() == [0, 0, 0, 7 + 3, 7 + 3, 7 + 3, 7 + 6]
    state.validate()


def test_iterations_block_by_block_give_the_same_clusters():
    rows = rows_of(weighted_graph(40, 0.1))
    whole, in_blocks = singletons(40, 4), singletons(40, 4)
    propagate(rows, whole)
    blocks = {first: rows._replace(indptr=rows.indptr[first : first + 21]) for first in (0, 20)}
    for iteration in in_blocks.iterations:
        choices = [choices_of(block, first, in_blocks, iteration) for first, block in blocks.items()]
        move_nodes(np.concatenate(choices), in_blocks, iteration)
    assert whole.labels.tolist() == in_blocks.labels.tolist()
    assert np.bincount(whole.labels).max() == 4


def test_a_flow_that_repeats_itself_stops():
    result = gk.mcl(gk.read(nx.cycle_graph(3, nx.DiGraph), directed=True))
    assert result.count == 1
    assert result.rounds < 40


def test_a_clusters_main_attractor_is_its_first_node_with_the_most_inflow():
    graph = nx.disjoint_union(nx.Graph([(0, 2), (1, 2), (3, 2), (4, 2)]), nx.complete_graph(3))
    assert gk.mcl(graph).attractors == (1, 5)


@pytest.mark.parametrize("power", [2, 3])
def test_the_kernels_together_find_the_dense_clusters(power):
    graph = nx.disjoint_union(nx.ring_of_cliques(4, 5), nx.complete_graph(3))
    result = gk.mcl(graph, expansion=power)
    found = {frozenset(np.flatnonzero(result.labels == label).tolist()) for label in range(result.count)}
    assert found == dense_mcl(graph, 2, power)
