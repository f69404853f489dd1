"""Repartitioning lowers cut + price × moved nodes. Diffusion and scratch-remap compete, and V-cycles refine each.

Schloegel, Karypis and Kumar (2000), A unified algorithm for load-balancing adaptive scientific simulations.
Fourestier and Pellegrini (2011), Adaptation au repartitionnement de graphes d'une méthode d'optimisation globale par
diffusion: migration as edges to a fixed vertex in each part.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import block_array, csr_array

from graphkit.partitioning.balance import to_fixed_point
from graphkit.partitioning.contiguity import absorbed, made_contiguous
from graphkit.partitioning.diffusion import diffused
from graphkit.partitioning.filling import filled
from graphkit.partitioning.multilevel import MultilevelPartitioner, without_empty_parts
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.partitioning.remapping import completed, locally_afresh, remapped
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.agreement import best_matching
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.csr import FREE, Level, as_csr, as_matrix
from graphkit.sparse.groups import totals
from graphkit.sparse.pieces import pieces_of


@timed("repartitioning")
def migrated(
    problem: MultilevelPartitioner, initial: Ints, fresh: Ints, cost: float | None, contiguous: bool, seed: int
) -> PartitionedGraph:
    """Return a partition near `initial`, as well balanced as `fresh` and in no more pieces.

    Moving 1% of the nodes must save `cost` percent of the fresh cut. Without a cost, the cut stays near the fresh one.
    """
    level, balance, config = problem.finest, problem.balance, problem.config.migration
    scratch = problem.partitioned(remapped(problem, initial, fresh))
    most_pieces, first_cost = balance.parts if contiguous else _pieces(scratch), config.cost if cost is None else cost
    ratios = config.cut_aim, config.cut_allowance
    aim, allowance = (ratio * scratch.cut if cost is None else np.inf for ratio in ratios)
    search = _Search(problem, initial, scratch.cut, aim, most_pieces, contiguous, first_cost)
    fresh_faults = search.faults(scratch)

    def is_sound(partitioned: PartitionedGraph, most_cut: float) -> bool:
        return partitioned.cut <= most_cut and search.faults(partitioned) <= fresh_faults

    in_place = np.where(level.pins != FREE, level.pins, np.where(initial < balance.parts, initial, FREE))
    unchanged = problem.partitioned(completed(level, in_place.astype(np.int32), scratch.labels, balance.parts))
    if cost is None and not any(search.faults(unchanged)) and is_sound(unchanged, allowance):
        return unchanged
    has_alike_parts = (level.pins == FREE).all() and (balance.shares == balance.shares[0]).all()
    anew = locally_afresh(problem, initial, fresh, config.tolerance, seed) if has_alike_parts else scratch.labels
    starts = [anew] if np.array_equal(anew, unchanged.labels) else [anew, unchanged.labels]
    candidates = side_by_side(partial(search.improved, seed=seed), starts, 20 * len(level.graph.indices))
    steered = search
    for cycle in range(config.most_cycles):
        # The first cycle gives a candidate with few moves its chance to come down to the aim.
        best = min(candidates, key=(search if cycle else replace(search, cut_aim=np.inf)).rank)
        if is_sound(best, aim) and cycle >= config.least_cycles:
            break
        if best.cut > aim:
            steered = replace(steered, cost=steered.cost / 2)
        candidates.append(steered.improved(best.labels, seed + 1 + cycle))
    for cycle in range(config.most_cycles):  # Failing those, the fresh partition is drawn towards the old one.
        if any(is_sound(each, allowance) for each in candidates):
            break
        candidates.append(replace(search, cost=search.cost / 2**cycle).improved(scratch.labels, seed + cycle))
    return min((each for each in [unchanged, *candidates, scratch] if is_sound(each, allowance)), key=search.rank)


def fewest_moves(initial: Ints, labels: Ints) -> int:
    """Return how many nodes a new partition moves, if its parts are numbered to match the old ones best."""
    may_stay = initial <= labels.max()
    return len(labels) - (int(best_matching(initial[may_stay], labels[may_stay])[2].sum()) if may_stay.any() else 0)


@dataclass(frozen=True)
class _Search:
    problem: MultilevelPartitioner
    initial: Ints
    fresh_cut: float
    cut_aim: float
    most_pieces: int
    contiguous: bool
    cost: float

    @property
    def price(self) -> float:
        """Return the edge weight that moving one node is worth. Past all the edges' weight, more changes nothing."""
        weights = self.problem.finest.graph.weights
        price = self.cost * float(max(self.fresh_cut, weights.min(initial=1))) / len(self.initial)
        return min(price, float(weights.sum()) + 1)

    def faults(self, partitioned: PartitionedGraph) -> tuple[float, float, float]:
        extra_pieces = max(_pieces(partitioned) - self.most_pieces, 0)
        if self.contiguous:
            return extra_pieces, partitioned.excess, partitioned.shortfall
        return partitioned.excess, partitioned.shortfall, extra_pieces

    def rank(self, partitioned: PartitionedGraph) -> tuple[float, ...]:
        moved = int(np.count_nonzero(partitioned.labels != self.initial))
        overshoot = self.problem.config.migration.overshoot_cost * max(partitioned.cut - self.cut_aim, 0)
        return *self.faults(partitioned), partitioned.cut + overshoot + self.price * moved

    def improved(self, labels: Ints, seed: int) -> PartitionedGraph:
        problem, config = self.problem, replace(self.problem.config, branch_rounds=0)
        best = problem.partitioned(self._v_cycle(problem.finest, np.ones(len(labels)), self.initial, labels, seed))
        if _pieces(best) > self.most_pieces:
            best = min(best, problem.partitioned(made_contiguous(best, config, seed).labels), key=self.rank)
        return filled(best, problem.balance.floors, True, config)

    def _v_cycle(self, level: Level, sizes: Floats, old: Ints, labels: Ints, seed: int) -> Ints:
        """Only nodes that share both their old and their new part merge, so migration is exact on every level."""
        problem, parts = self.problem, self.problem.balance.parts
        pairs = (np.minimum(old, parts).astype(np.int64) * parts + labels) * 2 + (level.pins != FREE)
        zones = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
        config, limits, floors = problem.config, problem.balance.limits, problem.balance.floors
        limit = config.migration.contraction_limit * parts
        if step := coarsen(level, zones, limit, config.join_threshold, seed):
            coarse_sizes, members = totals(step.parents, sizes), step.members
            labels = self._v_cycle(step.coarse, coarse_sizes, old[members], labels[members], seed + 99)[step.parents]
        if level is not problem.finest:
            limits, floors = problem.balance.limits_on(level), problem.balance.floors_on(level)
        whole = absorbed(PartitionedGraph(level, labels, limits, floors=floors))
        return self._refined(whole, diffused(whole, sizes, 1 if step else config.migration.flows), sizes, old, seed)

    def _refined(self, start: PartitionedGraph, labels: Ints, sizes: Floats, old: Ints, seed: int) -> Ints:
        """Tie each node to an anchor that is pinned in its old part. Leaving then costs as cutting an edge does."""
        problem, level = self.problem, start.level
        count, parts = len(labels), problem.balance.parts
        # A node far from what is left of its old part gets no tie, which would only tempt it to become a fragment.
        matrix = as_matrix(level.graph)
        pieces, piece_count = pieces_of(level.graph, old)
        nodes = np.flatnonzero((totals(pieces, 1.0 * (old == labels), piece_count) > 0)[pieces] & (self.price > 0))
        ties = csr_array((self.price * sizes[nodes], (nodes, old[nodes])), shape=(count, parts))
        tied = block_array([[matrix, ties], [ties.T, None]], format="csr")
        anchors, weights = np.arange(parts, dtype=np.int32), to_fixed_point(tied.data.astype(np.float64))[0]
        graph = as_csr(tied.indptr.astype(np.int32), tied.indices.astype(np.int32), weights)
        loads = np.vstack([level.loads, np.zeros((parts, level.loads.shape[1]))])
        anchored = Level(graph, loads, np.concatenate([level.pins, anchors]))
        partitioned = PartitionedGraph(anchored, np.concatenate([labels, anchors]), start.parts.limits)
        balance = problem.balance._replace(floors=start.parts.floors)
        partitioned = replace(problem, finest=anchored, balance=balance).refined(partitioned, seed)
        return without_empty_parts(level, partitioned.labels[:count].copy(), parts)


def _pieces(partitioned: PartitionedGraph) -> int:
    return pieces_of(partitioned.level.graph, partitioned.labels)[1]
