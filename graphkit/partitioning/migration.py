"""Repartitioning lowers cut + price × moved nodes. Diffusion and scratch-remap compete, and V-cycles refine each.

Schloegel, Karypis and Kumar (2000), A unified algorithm for load-balancing adaptive scientific simulations.
Fourestier and Pellegrini (2011), Adaptation au repartitionnement de graphes d'une méthode d'optimisation globale par
diffusion: migration as edges to a fixed vertex in each part.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array

from graphkit.partitioning.balance import to_fixed_point
from graphkit.partitioning.diffusion import diffuse
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import PartitionedGraph, without_empty_parts
from graphkit.partitioning.refiners.contiguity import Reconnection, absorb_fragments
from graphkit.partitioning.refiners.filling import Filling
from graphkit.partitioning.remapping import completed, locally_afresh
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.csr import FREE, Level, as_csr, as_matrix
from graphkit.sparse.groups import totals
from graphkit.sparse.pieces import pieces_of

# Cuts are multiples of a fresh partition's.
DEFAULT_COST = 2.0  # By default, moving 1% of the nodes must save this many percent of the cut.
_CUT_AIM = 1.08  # That cost is halved while the cut is above this,
_OVERSHOOT_COST = 8.0  # the cut above it counts this many times more in the choice among candidates,
_CUT_ALLOWANCE = 1.12  # and no result is above this.
_MOST_CYCLES = 4  # The best candidate gets a V-cycle, or up to this many while it has faults or is above the aim.
_TOLERANCE = 0.3  # Parts that miss their share by more than this are partitioned afresh.
_NODES_A_PART = 60  # Diffusion starts on a level with this many nodes per part.
_JOIN_THRESHOLD = 0.6
_FLOWS = 8  # It balances that level by at most this many flows, and each finer level by one.


class Homes(NamedTuple):
    """Where a level's nodes were before."""

    parts: Ints
    sizes: Floats
    """By node: how many of the graph's nodes move with it."""

    def moved(self, partitioned: PartitionedGraph) -> float:
        """Return how many of the graph's nodes have left their parts."""
        return float(self.sizes[partitioned.labels != self.parts].sum())


@timed("repartitioning")
def repartition(
    problem: MultilevelPartitioner, homes: Homes, fresh: Ints, cost: float | None, contiguous: bool, seed: int
) -> PartitionedGraph:
    """Return a partition near `homes`, as well balanced as `fresh` and in no more pieces. `fresh` is renumbered.

    Moving 1% of the nodes must save `cost` percent of the fresh cut. Without a cost, the cut stays near the fresh one,
    and no more nodes move than for that.
    """
    level = problem.finest
    parts = problem.balance.parts
    scratch = problem.partitioned(fresh)
    aim = _CUT_AIM * scratch.cut if cost is None else np.inf
    allowance = _CUT_ALLOWANCE * scratch.cut if cost is None else np.inf
    most_moved = homes.moved(scratch) if cost is None else np.inf
    most_pieces = parts if contiguous else scratch.piece_count()
    search = _Search(problem, homes, scratch.cut, aim, most_pieces, contiguous, DEFAULT_COST if cost is None else cost)
    fresh_faults = search.faults(scratch)

    def is_sound(each: PartitionedGraph, most_cut: float) -> bool:
        return each.cut <= most_cut and homes.moved(each) <= most_moved and search.faults(each) <= fresh_faults

    in_place = np.where(level.pins != FREE, level.pins, np.where(homes.parts < parts, homes.parts, FREE))
    unchanged = problem.partitioned(completed(level, in_place.astype(np.int32), fresh, parts))
    if cost is None and not any(search.faults(unchanged)) and is_sound(unchanged, allowance):
        return unchanged
    anew = search.afresh(fresh, seed)
    starts = [anew] if np.array_equal(anew, unchanged.labels) else [anew, unchanged.labels]
    candidates = side_by_side(partial(search.improve, seed=seed), starts, 20 * len(level.graph.indices))
    steered = search
    for cycle in range(_MOST_CYCLES):
        # The first cycle gives a candidate with few moves its chance to come down to the aim.
        best = min(candidates, key=(search if cycle else replace(search, cut_aim=np.inf)).rank)
        if cycle and is_sound(best, aim):
            break
        if best.cut > aim:
            steered = replace(steered, cost=steered.cost / 2)
        candidates.append(steered.improve(best.labels, seed + 1 + cycle))
    for cycle in range(_MOST_CYCLES):  # Failing those, the fresh partition is drawn towards the old one.
        if any(is_sound(each, allowance) for each in candidates):
            break
        candidates.append(replace(search, cost=search.cost / 2**cycle).improve(fresh, seed + cycle))
    return min((each for each in [unchanged, *candidates, scratch] if is_sound(each, allowance)), key=search.rank)


@dataclass(frozen=True)
class _Search:
    problem: MultilevelPartitioner
    homes: Homes
    fresh_cut: float
    cut_aim: float
    most_pieces: int
    contiguous: bool
    cost: float

    @cached_property
    def price(self) -> float:
        """The edge weight that moving one node is worth. Past all the edges' weight, more changes nothing."""
        weights = self.problem.finest.graph.weights
        price = self.cost * float(max(self.fresh_cut, weights.min(initial=1))) / float(self.homes.sizes.sum())
        return min(price, float(weights.sum()) + 1)

    def faults(self, partitioned: PartitionedGraph) -> tuple[float, float, float]:
        """Return the excess, the shortfall and the surplus of pieces, the gravest first."""
        extra_pieces = max(partitioned.piece_count() - self.most_pieces, 0)
        if self.contiguous:
            return extra_pieces, partitioned.excess, partitioned.shortfall
        return partitioned.excess, partitioned.shortfall, extra_pieces

    def rank(self, partitioned: PartitionedGraph) -> tuple[float, ...]:
        overshoot = _OVERSHOOT_COST * max(partitioned.cut - self.cut_aim, 0)
        return *self.faults(partitioned), partitioned.cut + overshoot + self.price * self.homes.moved(partitioned)

    def afresh(self, fresh: Ints, seed: int) -> Ints:
        """Return a new partition whose parts lie where the old ones of the same numbers did.

        Only parts that are alike can be renumbered afterwards. Others are drawn to their old places from the start.
        """
        problem = self.problem
        level = problem.finest
        balance = problem.balance
        if (level.pins == FREE).all() and (balance.shares == balance.shares[0]).all():
            return locally_afresh(problem, self.homes.parts, fresh, _TOLERANCE, seed)
        anchored = self._anchored(level, self.homes, self.homes.parts < balance.parts)
        labels = replace(problem, finest=anchored).solve(seed).labels[: len(fresh)].copy()
        return without_empty_parts(level, labels, balance.parts)

    def improve(self, labels: Ints, seed: int) -> PartitionedGraph:
        """Return the partition after a V-cycle that balances it and lowers the cut and the migration."""
        best = self.problem.partitioned(self._v_cycle(self.problem.finest, self.homes, labels, seed))
        if best.piece_count() > self.most_pieces:
            best = min(best, Reconnection(branch_rounds=0).refine(best.copy(), seed), key=self.rank)
        return Filling(keeps_connected=True).refine(best, seed)

    def _v_cycle(self, level: Level, homes: Homes, labels: Ints, seed: int) -> Ints:
        """Return better labels. Only nodes that share their old and their new part merge, so migration stays exact."""
        parts = self.problem.balance.parts
        pairs = (np.minimum(homes.parts, parts).astype(np.int64) * parts + labels) * 2 + (level.pins != FREE)
        zones = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
        if step := coarsen(level, zones, _NODES_A_PART * parts, _JOIN_THRESHOLD, seed):
            coarse_homes = Homes(homes.parts[step.members], totals(step.parents, homes.sizes))
            labels = self._v_cycle(step.coarse, coarse_homes, labels[step.members], seed + 99)[step.parents]
        whole = absorb_fragments(PartitionedGraph(level, labels, self.problem.balance_on(level)))
        labels = diffuse(whole, homes.sizes, 1 if step else _FLOWS)
        # A node far from what is left of its old part gets no tie, which would only tempt it to become a fragment.
        pieces, piece_count = pieces_of(level.graph, homes.parts)
        is_tied = (totals(pieces, 1.0 * (homes.parts == labels), piece_count) > 0)[pieces]
        with_anchors = np.concatenate([labels, np.arange(parts, dtype=np.int32)])
        partitioned = PartitionedGraph(self._anchored(level, homes, is_tied), with_anchors, whole.balance)
        return without_empty_parts(level, self.problem.refine(partitioned, seed).labels[: len(labels)].copy(), parts)

    def _anchored(self, level: Level, homes: Homes, is_tied: Flags) -> Level:
        """Return the level with a pinned anchor in each part, to which the marked nodes of the old part are tied.

        Leaving the old part then costs as cutting an edge does.
        """
        parts = self.problem.balance.parts
        nodes = np.flatnonzero(is_tied & (self.price > 0))
        ties = csr_array((self.price * homes.sizes[nodes], (nodes, homes.parts[nodes])), shape=(len(is_tied), parts))
        tied = block_array([[as_matrix(level.graph), ties], [ties.T, None]], format="csr")
        graph = as_csr(tied.indptr, tied.indices, to_fixed_point(tied.data.astype(np.float64))[0])
        loads = np.vstack([level.loads, np.zeros((parts, level.loads.shape[1]))])
        return Level(graph, loads, np.concatenate([level.pins, np.arange(parts, dtype=np.int32)]))
