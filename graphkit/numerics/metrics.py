"""Scores of a labelling."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Csr, Flags, Floats, Ints, Longs
from graphkit.numerics.groups import group_count, group_weights, pieces_of, totals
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
        return cut, volume, neighbour_lists(pairs[:volume], parts)

    def pieces() -> Ints:
        piece_of, count = pieces_of(graph, labels)
        part_of = np.empty(count, np.int32)
        part_of[piece_of] = labels
        return np.bincount(part_of, minlength=parts).astype(np.int32)

    jobs: list[Callable[[], Any]] = [halos, pieces]
    (cut, volume, neighbours), piece_counts = workers.map(lambda job: job(), jobs, len(graph.indices) // 4)
    return Interfaces(cut, volume, neighbours, piece_counts)


def neighbour_lists(pairs: Longs, parts: int) -> tuple[tuple[int, ...], ...]:
    """Each of `pairs` is one part × parts + another."""
    ones, others = np.divmod(np.unique(pairs), parts)
    bounds, touching = np.searchsorted(ones, np.arange(parts + 1)).tolist(), others.tolist()
    return tuple(tuple(touching[start:stop]) for start, stop in pairwise(bounds))


def cut_scores(graph: Csr, sides: Ints, node_weights: Floats | None = None) -> CutScores:
    sizes = totals(sides, np.ones(len(sides)) if node_weights is None else node_weights, 2)
    return scores_of_sides(*group_weights(graph, sides, 2), sizes)


def scores_of_sides(inside: Floats, leaving: Floats, sizes: Floats) -> CutScores:
    by_volume = ratios(leaving, inside + leaving)
    return CutScores(
        float(leaving[0]), float(by_volume.max()), float(ratios(leaving, sizes).sum()), float(by_volume.sum())
    )


def ratios(amounts: Floats, wholes: Floats) -> Floats:
    """Zero where the whole is."""
    return np.asarray(np.divide(amounts, wholes, out=np.zeros(len(amounts)), where=wholes > 0))


def modularity(graph: Csr, labels: Ints, directed: bool) -> float:
    """Newman's modularity, or Leicht and Newman's for arcs. Zero where there is no edge."""
    count = group_count(labels)
    inside, leaving = group_weights(graph, labels, count)
    sent = inside + leaving
    return modularity_of(inside, sent, totals(labels[graph.indices], graph.weights, count) if directed else sent)


def modularity_of(inside: Floats, sent: Floats, received: Floats) -> float:
    total = sent.sum()
    return float((inside / total - (sent / total) * (received / total)).sum()) if total else 0.0
