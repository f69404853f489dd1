"""Scores of a labelling."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Csr, Flags, Ints
from graphkit.numerics.groups import group_count, group_weights, pieces_of
from graphkit.numerics.threads import Workers


class CutScores(NamedTuple):
    edge_cut: float
    conductance: float
    ratio_cut: float
    normalized_cut: float


class Interfaces(NamedTuple):
    edge_cut: float
    volume: int
    neighbours: tuple[tuple[int, ...], ...]
    pieces: Ints


def interfaces(graph: Csr, labels: Ints, may_border: Flags, parts: int, workers: Workers) -> Interfaces:
    def halos() -> tuple[float, int, tuple[tuple[int, ...], ...]]:
        pairs = np.empty(len(graph.indices), np.int64)
        volume, cut = kernels.structure.list_halos(graph, labels, may_border.nonzero()[0], np.full(parts, -1), pairs)
        ones, others = np.divmod(np.unique(pairs[:volume]), parts)
        bounds, touching = np.searchsorted(ones, np.arange(parts + 1)).tolist(), others.tolist()
        return cut, volume, tuple(tuple(touching[start:stop]) for start, stop in pairwise(bounds))

    def pieces() -> Ints:
        piece_of, count = pieces_of(graph, labels)
        part_of = np.empty(count, np.int32)
        part_of[piece_of] = labels
        return np.bincount(part_of, minlength=parts).astype(np.int32)

    jobs: list[Callable[[], Any]] = [halos, pieces]
    (cut, volume, neighbours), piece_counts = workers.map(lambda job: job(), jobs, len(graph.indices) // 4)
    return Interfaces(cut, volume, neighbours, piece_counts)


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
