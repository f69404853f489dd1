"""Scores of a labelling."""

from typing import NamedTuple

import numpy as np

from graphkit.kernels.arrays import Csr, Ints
from graphkit.numerics.groups import group_count, group_weights


class CutScores(NamedTuple):
    edge_cut: float
    conductance: float
    ratio_cut: float
    normalized_cut: float


def edge_cut(graph: Csr, labels: Ints) -> float:
    return float(group_weights(graph, labels, group_count(labels))[1].sum() / 2)


def cut_scores(graph: Csr, sides: Ints) -> CutScores:
    inside, leaving = group_weights(graph, sides, 2)
    cut = float(leaving[0])
    if cut == 0:
        return CutScores(0.0, 0.0, 0.0, 0.0)
    volumes, sizes = inside + leaving, np.bincount(sides)
    return CutScores(cut, float(cut / volumes.min()), float((cut / sizes).sum()), float((cut / volumes).sum()))


def modularity(graph: Csr, labels: Ints, directed: bool) -> float:
    """Newman's modularity, or Leicht and Newman's for arcs. Zero where there is no edge."""
    if not len(graph.weights):
        return 0.0
    count, total = group_count(labels), graph.weights.sum()
    inside, leaving = group_weights(graph, labels, count)
    sent = inside + leaving
    received = np.bincount(labels[graph.indices], graph.weights, count) if directed else sent
    return float((inside / total - (sent / total) * (received / total)).sum())
