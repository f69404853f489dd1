"""Which edges matter most to λ2 of a connected graph.

For a unit Fiedler vector x, ∂λ2/∂wᵢⱼ = (xᵢ − xⱼ)² (Ghosh, Boyd 2006). That is first order only, so it just makes
a shortlist, and λ2 is solved again for each edge on it. Where the graph is small enough, screening all edges
completes the list.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, triu

from graphkit.eigensolver.components import Spectra, group_connectivity
from graphkit.model.errors import NotConverged
from graphkit.robustness import edge_screening
from graphkit.robustness.weak_links import weak_links
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix, degrees


class ShortlistConfig(NamedTuple):
    """The values trade time for the chance of missing an edge. No derivation of them is recorded."""

    solve_budget: int = 600_000  # This counts arcs over all solves, so a small graph gets a long shortlist.
    max_length: int = 1_500  # The budget buys no more candidates than this.
    max_end_nodes: int = 400  # New edges are sought among this many nodes at each end of the Fiedler vector.


CONFIG = ShortlistConfig()


class Changes(NamedTuple):
    ends: Longs
    """Each edge has a row, and the one that moves λ2 most comes first."""
    values: Floats
    """Each is λ2 after that one change."""


def worst_losses(graph: Csr, spectra: Spectra, count: int, seed: int, workers: Workers) -> Changes:
    """Return the `count` edges whose loss lowers λ2 most. Bridges come first, since losing one makes it zero."""
    bridges = weak_links(graph).bridges.ends
    if len(bridges):
        slopes = _gradient(spectra, bridges) * as_matrix(graph)[tuple(bridges.T)]
        bridges = bridges[np.argsort(-slopes, kind="stable")]
    if len(bridges) >= count:
        return Changes(bridges[:count], np.zeros(count))
    edges = triu(as_matrix(graph)).tocoo()
    ends = np.column_stack([edges.row, edges.col]).astype(np.int64)
    others = ~np.isin(ends @ [graph.node_count, 1], bridges @ [graph.node_count, 1])
    ends, weights = ends[others], edges.data[others]
    slopes = weights * _gradient(spectra, ends)
    # Where the edge is most of what holds one of its ends, its loss hurts more than the slope tells.
    shares = weights / degrees(graph)[ends].min(axis=1)
    picked = _shortlist([slopes, slopes / np.maximum(1 - shares, 1e-9) ** 2], _shortlist_length(graph, count))
    if graph.node_count <= edge_screening.MAX_NODES:
        picked = np.union1d(picked, edge_screening.largest_changes(graph, ends, -weights, count - len(bridges)))
    values = _values_after(graph, ends[picked], -weights[picked], seed, workers)
    best = np.argsort(values, kind="stable")[: count - len(bridges)]
    return Changes(np.vstack([bridges, ends[picked][best]]), np.concatenate([np.zeros(len(bridges)), values[best]]))


def best_additions(graph: Csr, spectra: Spectra, count: int, weight: float, seed: int, workers: Workers) -> Changes:
    """Return up to `count` missing edges, the one that raises λ2 most first."""
    ends = _candidate_pairs(graph, spectra, count, weight)
    if graph.node_count <= edge_screening.MAX_NODES:
        missing = np.argwhere(np.triu(as_matrix(graph).toarray() == 0, 1))
        picked = edge_screening.largest_changes(graph, missing, np.full(len(missing), weight), count)
        ends = np.unique(np.vstack([ends, missing[picked]]), axis=0)
    values = _values_after(graph, ends, np.full(len(ends), weight), seed, workers)
    best = np.argsort(-values, kind="stable")[:count]
    return Changes(ends[best], values[best])


def _candidate_pairs(graph: Csr, spectra: Spectra, count: int, weight: float) -> Longs:
    """Return missing edges that join the two ends of the Fiedler vector."""
    length, vector, degree = _shortlist_length(graph, count), spectra.vectors[0], degrees(graph)
    # A weakly tied node just follows a new edge, and takes little of the graph along.
    damped = vector * degree / (degree + weight)
    orders = [np.argsort(key, kind="stable") for key in (vector, damped)]
    reach = min(2 * length, CONFIG.max_end_nodes)
    lows, highs = (np.unique([order[span] for order in orders]) for span in (slice(reach), slice(-reach, None)))
    ends = np.unique(np.sort(np.stack(np.meshgrid(lows, highs), axis=-1).reshape(-1, 2), axis=1), axis=0)
    ends = ends[(ends[:, 0] != ends[:, 1]) & (as_matrix(graph)[tuple(ends.T)] == 0)]
    slopes = _gradient(spectra, ends)
    with np.errstate(over="ignore"):
        damped_slopes = slopes / (1 + (weight / degree[ends]).sum(axis=1))
    return np.asarray(ends[_shortlist([slopes, damped_slopes], length)], np.int64)


def changed(graph: Csr, ends: Longs, amounts: Floats) -> Csr:
    change = csr_array((amounts, (ends[:, 0], ends[:, 1])), shape=(graph.node_count, graph.node_count))
    matrix = csr_array(as_matrix(graph) + change + change.T)
    return as_csr(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)


def second_value(graph: Csr, seed: int, workers: Workers) -> float:
    with progress.listening(None):
        values, spectra = group_connectivity(graph, np.zeros(graph.node_count, np.int32), seed, workers)
    if not spectra.converged.all():
        raise NotConverged(
            "λ2 of the changed graph did not converge. If the lightest edges are noise, set them to zero; "
            "if a new_weight dwarfs the other weights, lower it."
        )
    return float(values[0])


def _gradient(spectra: Spectra, ends: Longs) -> Floats:
    vectors = spectra.vectors[: 2 if spectra.repeats_in(0) else 1]
    return np.asarray(((vectors[:, ends[:, 0]] - vectors[:, ends[:, 1]]) ** 2).sum(axis=0))


def _shortlist_length(graph: Csr, count: int) -> int:
    return max(2 * count + 2, min(CONFIG.solve_budget // (len(graph.indices) + 200), CONFIG.max_length) // 2)


def _shortlist(scores: list[Floats], length: int) -> Longs:
    return np.unique([np.argsort(-score, kind="stable")[:length] for score in scores]).astype(np.int64)


@timed("trying edges")
def _values_after(graph: Csr, ends: Longs, amounts: Floats, seed: int, workers: Workers) -> Floats:
    def solve(row: int) -> float:
        progress.report("Trying edges", row / len(ends))
        return second_value(changed(graph, ends[row : row + 1], amounts[row : row + 1]), seed, workers)

    return np.array(workers.map(solve, range(len(ends)), work=10 * len(graph.indices)))
