"""How well groups recover reference sets that may overlap, by the measures used for protein complexes.

References:
    S. Brohée and J. van Helden, Evaluation of clustering algorithms for protein-protein interaction networks,
    BMC Bioinformatics 7, 2006.
    T. Nepusz, H. Yu and A. Paccanaro, Detecting overlapping protein complexes in protein-protein interaction networks,
    Nature Methods 9, 2012.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from graphkit.arguments.node_covers import Cover
from graphkit.communities.config import CONFIG
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.agreement import heaviest_matching


class ComplexScores(NamedTuple):
    reference_sets: int
    matched_sets: int
    scored_groups: int
    matched_groups: int
    sensitivity: float
    positive_predictive_value: float
    accuracy: float
    maximum_matching_ratio: float


class Overlaps(NamedTuple):
    """The pairs of a reference set and a group that share nodes."""

    sets: Ints
    groups: Ints
    shared: Floats
    set_sizes: Longs
    group_sizes: Longs

    @classmethod
    def of(cls, groups: Ints, reference: Cover) -> "Overlaps":
        """A member without a group counts towards its set's size, as one that was not recovered."""
        set_sizes, group_sizes = np.bincount(reference.sets), np.bincount(groups[groups >= 0])
        own = groups[reference.nodes]
        pairs, shape = (reference.sets[own >= 0], own[own >= 0]), (len(set_sizes), len(group_sizes))
        table = coo_array((np.ones(len(pairs[0])), pairs), shape=shape).tocsr().tocoo()
        return cls(table.row, table.col, table.data, set_sizes, group_sizes)

    @property
    def scores(self) -> Floats:
        """Return the overlap score |A ∩ B|² / (|A|·|B|) of each pair."""
        return np.asarray(self.shared**2 / (self.set_sizes[self.sets] * self.group_sizes[self.groups]))


def best_matches(overlaps: Overlaps) -> tuple[Longs, Floats]:
    """Return for each group the set with the highest overlap score, or -1, and that score."""
    scores, count = overlaps.scores, len(overlaps.group_sizes)
    order = np.argsort(-scores, kind="stable")
    groups, firsts = np.unique(overlaps.groups[order], return_index=True)
    best_sets, best_scores = np.full(count, -1, np.int64), np.zeros(count)
    best_sets[groups], best_scores[groups] = overlaps.sets[order[firsts]], scores[order[firsts]]
    return best_sets, best_scores


def complex_scores(overlaps: Overlaps) -> ComplexScores | None:
    """Return None if no reference set is large enough to score."""
    is_set, is_group = overlaps.set_sizes >= CONFIG.least_complex, overlaps.group_sizes >= CONFIG.least_complex
    set_count, group_count = int(is_set.sum()), int(is_group.sum())
    if not set_count:
        return None
    is_scored = is_set[overlaps.sets] & is_group[overlaps.groups]
    sets, groups, shared = overlaps.sets[is_scored], overlaps.groups[is_scored], overlaps.shared[is_scored]
    if not len(shared):
        return ComplexScores(set_count, 0, group_count, 0, 0.0, 0.0, 0.0, 0.0)
    table, scores = coo_array((shared, (sets, groups))).tocsr(), overlaps.scores[is_scored]
    sensitivity = float(table.max(axis=1).sum() / overlaps.set_sizes[is_set].sum())
    predictive_value = float(table.max(axis=0).sum() / shared.sum())
    is_match = scores >= CONFIG.match_score
    _, _, matched_scores = heaviest_matching(csr_array((scores, (sets, groups))))
    return ComplexScores(
        reference_sets=set_count,
        matched_sets=len(np.unique(sets[is_match])),
        scored_groups=group_count,
        matched_groups=len(np.unique(groups[is_match])),
        sensitivity=sensitivity,
        positive_predictive_value=predictive_value,
        accuracy=math.sqrt(sensitivity * predictive_value),
        maximum_matching_ratio=float(matched_scores.sum()) / set_count,
    )
