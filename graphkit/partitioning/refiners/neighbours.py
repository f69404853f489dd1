"""Lower the maximum subdomain degree, as METIS's `minconn` does: each neighbour costs a message in every step.

Each round bars the smallest contacts of the parts that have the most neighbours, and any new contact. An edge across
a barred contact costs more than two others, so annealing draws a third part in between, or the two apart.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from graphkit.partitioning.annealing import Annealer, Schedule
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix

_Contacts: TypeAlias = "csr_array[np.float64]"

_ALLOWANCE = 1.03  # The objective may grow by this factor.
_SCHEDULE = Schedule(20, 0.45, 0.2)
_PENALTY = 6  # An edge across a barred contact costs this many others.
_FAILURES = 4  # The search ends after this many rounds in a row that gain nothing.
_FIRST_STEP = 0.1  # A round tries to lower the maximum by this share, until one fails.
_SIDES = 8  # At most this many parts around a barred contact may make new contacts.
_SURVIVOR_FACTOR = 4  # A contact that survives a round counts as this many times its size from then on.


@dataclass(frozen=True)
class FewerNeighbours:
    """The objective grows only for a lower maximum."""

    annealer: Annealer
    rounds: int

    @timed("fewer neighbours")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        cost = self.annealer.cost
        most_cost = _ALLOWANCE * cost(partitioned)
        contacts = _contacts(partitioned)
        best = partitioned
        step = _FIRST_STEP
        failures = 0
        survivals: dict[tuple[int, int], int] = {}
        for number in range(self.rounds):
            most = _degrees(contacts)[0]
            if most <= 1 or failures == _FAILURES:
                break
            goal = most - max(int(step * most), 1)
            barred = _smallest_contacts(contacts, goal, survivals)
            allowed = _allowed(contacts, barred, goal)
            trial, _ = self.annealer.anneal(partitioned, _SCHEDULE, seed + number, allowed, _PENALTY)
            left = _contacts(trial)
            for pair, size in zip(barred, left[tuple(np.transpose(barred))], strict=True):
                survivals[pair] = survivals.get(pair, 0) + bool(size)
            if _degrees(left) < _degrees(contacts) and cost(trial) <= most_cost:
                partitioned = trial
                contacts = left
                failures = 0
                if _degrees(left)[0] < most or cost(trial) < cost(best):
                    best = trial
            else:
                step = 0
                failures += 1
        return best


def _contacts(partitioned: PartitionedGraph) -> _Contacts:
    """Return the number of edges between each two parts."""
    boundary, parts = partitioned.maybe_boundary.nonzero()[0], partitioned.balance.parts
    arcs = as_matrix(partitioned.level.graph)[boundary].tocoo()
    starts, ends = partitioned.labels[boundary[arcs.row]], partitioned.labels[arcs.col]
    is_cut = starts != ends
    return csr_array((np.ones(np.count_nonzero(is_cut)), (starts[is_cut], ends[is_cut])), shape=(parts, parts))


def _degrees(contacts: _Contacts) -> list[int]:
    return sorted(np.diff(contacts.indptr).tolist(), reverse=True)


def _smallest_contacts(contacts: _Contacts, goal: int, survivals: dict[tuple[int, int], int]) -> list[tuple[int, int]]:
    """Return the pairs of parts to separate, so that none has more than `goal` neighbours."""
    surplus, pairs = np.diff(contacts.indptr) - goal, contacts.tocoo()
    is_open = (pairs.row < pairs.col) & ((surplus[pairs.row] > 0) | (surplus[pairs.col] > 0))
    candidates = zip(pairs.row[is_open].tolist(), pairs.col[is_open].tolist(), strict=True)
    sizes, chosen = dict(zip(candidates, pairs.data[is_open].tolist(), strict=True)), []
    for one, other in sorted(sizes, key=lambda pair: sizes[pair] * _SURVIVOR_FACTOR ** survivals.get(pair, 0)):
        if surplus[one] > 0 or surplus[other] > 0:
            chosen.append((one, other))
            surplus[one] -= 1
            surplus[other] -= 1
    return chosen


def _allowed(contacts: _Contacts, barred: list[tuple[int, int]], goal: int) -> Csr:
    """Return the contacts less the barred ones. Two parts that close in on those from both sides may come to touch."""
    kept = csr_array(contacts - contacts * _symmetric(barred, contacts))
    around = [set(row.tolist()) for row in np.split(contacts.indices, contacts.indptr[1:-1])]
    room, opened = (goal - np.diff(kept.indptr)).tolist(), set[tuple[int, int]]()
    for pair in barred:
        sides = [part for part in sorted(around[pair[0]] & around[pair[1]]) if room[part] > 0]
        for one, other in combinations(sides[:_SIDES], 2):
            if room[one] > 0 and room[other] > 0 and other not in around[one] and (one, other) not in opened:
                opened.add((one, other))
                room[one] -= 1
                room[other] -= 1
    allowed = csr_array(kept + _symmetric(opened, contacts))
    allowed.sort_indices()
    return as_csr(allowed.indptr, allowed.indices, allowed.data)


def _symmetric(pairs: Collection[tuple[int, int]], like: _Contacts) -> _Contacts:
    ones, others = np.array(list(pairs), np.int32).reshape(-1, 2).T
    half = csr_array((np.ones(len(ones)), (ones, others)), shape=like.shape)
    return csr_array(half + half.T)
