"""Scores of a labelling."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.primitives import gather
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import group_count, group_sizes, group_weights, totals


class CutScores(NamedTuple):
    edge_cut: float
    conductance: float
    ratio_cut: float
    normalized_cut: float


def cut_scores(graph: Csr, sides: Ints, node_weights: Floats | None = None) -> CutScores:
    """Return the scores of a cut into the sides 0 and 1."""
    sizes = group_sizes(sides, 2).astype(np.float64) if node_weights is None else totals(sides, node_weights, 2)
    return scores_of_sides(*group_weights(graph, sides, 2), sizes)


def scores_of_sides(inside: Floats, leaving: Floats, sizes: Floats) -> CutScores:
    by_volume = ratios(leaving, inside + leaving)
    return CutScores(
        float(leaving[0]), float(by_volume.max()), float(ratios(leaving, sizes).sum()), float(by_volume.sum())
    )


def ratios(amounts: Floats, wholes: Floats) -> Floats:
    """Return the quotients, with 0 where the whole is 0."""
    return np.asarray(np.divide(amounts, wholes, out=np.zeros(len(amounts)), where=wholes > 0))


def conductances(inside: Floats, leaving: Floats) -> Floats:
    """Return cut(S) / min(vol S, vol V∖S) for each group S. The groups must cover the graph."""
    volumes = inside + leaving
    others = volumes.sum() - volumes
    if len(volumes):  # The difference would lose a small rest beside a heavy group.
        others[volumes.argmax()] = np.delete(volumes, volumes.argmax()).sum()
    return ratios(leaving, np.minimum(volumes, np.maximum(others, leaving)))  # Rounding must not lead past 1.


def modularity(graph: Csr, labels: Ints, directed: bool, loops: Floats | None = None) -> float:
    """Return Newman's modularity, or Leicht and Newman's for arcs. `loops` are those of an undirected `Graph`."""
    count = group_count(labels)
    inside, leaving = group_weights(graph, labels, count)
    sent = inside + leaving
    received = totals(gather(labels, graph.indices.view(np.int32)), graph.weights, count) if directed else sent
    return modularity_of(inside, sent, received, loop_volumes(labels, loops))


def loop_volumes(labels: Ints, loops: Floats | None) -> Floats | float:
    """Return what undirected self-loops add to each group's volume. Both ends of a loop count, as in networkx."""
    return 0.0 if loops is None else 2 * totals(labels, loops)


def modularity_of(inside: Floats, sent: Floats, received: Floats, from_loops: Floats | float = 0.0) -> float:
    """Return the modularity from each group's arc weights and `loop_volumes`. It is 0 where there is no edge."""
    inside, sent, received = (weights + from_loops for weights in (inside, sent, received))
    total = sent.sum()
    return float((inside / total - (sent / total) * (received / total)).sum()) if total else 0.0
