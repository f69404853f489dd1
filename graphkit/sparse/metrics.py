"""Scores of a labelling."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import group_count, group_weights, totals


class CutScores(NamedTuple):
    edge_cut: float
    conductance: float
    ratio_cut: float
    normalized_cut: float


def cut_scores(graph: Csr, sides: Ints, node_weights: Floats | None = None) -> CutScores:
    sizes = totals(sides, np.ones(len(sides)) if node_weights is None else node_weights, 2)
    return scores_of_sides(*group_weights(graph, sides, 2), sizes)


def scores_of_sides(inside: Floats, leaving: Floats, sizes: Floats) -> CutScores:
    by_volume = ratios(leaving, inside + leaving)
    return CutScores(
        float(leaving[0]), float(by_volume.max()), float(ratios(leaving, sizes).sum()), float(by_volume.sum())
    )


def ratios(amounts: Floats, wholes: Floats) -> Floats:
    """Return the quotients, with 0 where the whole is 0."""
    return np.asarray(np.divide(amounts, wholes, out=np.zeros(len(amounts)), where=wholes > 0))


def modularity(graph: Csr, labels: Ints, directed: bool) -> float:
    """Return Newman's modularity, or Leicht and Newman's for arcs. It is 0 where there is no edge."""
    count = group_count(labels)
    inside, leaving = group_weights(graph, labels, count)
    sent = inside + leaving
    return modularity_of(inside, sent, totals(labels[graph.indices], graph.weights, count) if directed else sent)


def modularity_of(inside: Floats, sent: Floats, received: Floats) -> float:
    total = sent.sum()
    return float((inside / total - (sent / total) * (received / total)).sum()) if total else 0.0
