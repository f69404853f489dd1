"""Refinement by label propagation with noise, on all cores. It needs no gain cache and no heap.

Meyerhenke, Sanders and Schulz (2014), Partitioning complex networks via size-constrained clustering.
Gilbert, Madduri, Boman and Rajamanickam (2024), Jet: multilevel graph partitioning on graphics processing units.
"""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.kernels import label_propagation as kernels
from graphkit.partitioning.kernels.boundary import node_chunks
from graphkit.partitioning.kernels.connections import Connections
from graphkit.partitioning.kernels.label_propagation import LIMIT, LIVE, LOAD, LOSS_CLASSES, NEXT_LOAD, NOISE_SIZE
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.runtime.arrays import CACHE_LINE, Floats, stored
from graphkit.runtime.parallel import Chunks, in_sub_rounds, row_chunks
from graphkit.runtime.primitives import bucket_sort, offsets
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed

_SUB_ROUNDS = 4
_SAMPLE = 1_000  # So many edges give their typical weight.
_NOISE = np.random.default_rng(0).permutation((np.arange(NOISE_SIZE) + 0.5) / NOISE_SIZE).astype(np.float32)


@dataclass(frozen=True)
class LabelPropagation:
    sweeps: int
    temperature: float
    """At first a move may lose up to this share of a node's inner edges. The last two sweeps allow no loss."""
    overload: float = 0.0
    """Within a sweep, a part may exceed its limit by this share. Its cheapest nodes are then evicted."""

    @timed("label propagation")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        if partitioned.shortfall or not (self.overload and partitioned.cut):
            partitioned = Balancer().refine(partitioned, seed)
        if not partitioned.cut:
            return partitioned
        sweeper = _Sweeper(partitioned, self.overload)
        temperatures = np.append(np.linspace(self.temperature, 0, self.sweeps - 1), 0)
        if self.overload:
            for number in range(self.sweeps):
                stop_if_abandoned()
                if number == self.sweeps - 1:
                    sweeper.state.totals[:, kernels.LOOSE_LIMIT] = sweeper.state.totals[:, LIMIT]
                sweeper.sweep(temperatures[number : number + 1], seed + number)
                sweeper.evict()
        else:
            sweeper.sweep(temperatures, seed)
        return min(Balancer().refine(sweeper.result(), seed), partitioned, key=PartitionedGraph.objective)


class _Sweeper:
    """The labels and loads of one level, while they are swept."""

    def __init__(self, start: PartitionedGraph, overload: float) -> None:
        self._start = start
        graph = start.level.graph
        count = graph.node_count
        self._rows = row_chunks(graph.indptr).limited_by(start.balance.parts)
        sub_rounds = np.arange(len(self._rows.spans)) % _SUB_ROUNDS
        self._spans = self._rows.spans[sub_rounds.argsort(kind="stable")]
        self._ends = np.bincount(sub_rounds).cumsum()
        loads, limits, floors = start.parts.loads, start.parts.limits, start.parts.floors
        totals = np.hstack([loads, loads, limits, limits * (1 + overload), np.maximum(floors, 1)])
        weights = stored(graph.weights)
        self._typical_loss = float(weights[:: len(weights) // _SAMPLE + 1].mean()) * count / max(loads.sum(), 1) or 1.0
        self.state = kernels.Propagation(
            labels=np.empty((2, count), np.int32),
            losses=np.empty(count, np.float32),
            margins=np.empty(count, np.float32),
            totals=totals.astype(np.int64),
            prices=np.zeros(len(loads)),
            moved=np.empty(count, np.uint32),
            move_counts=np.zeros(len(self._spans), np.int64),
            connections=Connections.of(self._rows.threads, len(loads)),
            changes=np.zeros((self._rows.threads, len(loads) + CACHE_LINE), np.int64),
            noise=_NOISE,
        )
        kernels.start(self._rows, start.labels, start.maybe_boundary, overload > 0, self.state)

    def sweep(self, temperatures: Floats, seed: int) -> None:
        """Visit the nodes once at each temperature."""
        level = self._start.level
        count = len(temperatures)
        in_sub_rounds(
            Chunks(np.tile(self._spans, (count, 1)), count * self._rows.work, self._rows.threads),
            (self._ends + len(self._spans) * np.arange(count)[:, None]).ravel(),
            kernels.move_nodes.bind(level, self.state, temperatures, seed),
            kernels.publish_moves.bind(level, self.state),
        )

    def evict(self) -> None:
        """Move the cheapest nodes out of each overloaded part."""
        level = self._start.level
        state = self.state
        parts = len(state.totals)
        state.prices[:] = 0
        rooms = state.totals[:, LIMIT] - state.totals[:, LOAD]
        if rooms.min() >= 0:
            return
        keys = np.empty(len(level.pins), np.int32)
        kernels.classify(self._rows, level, state, self._typical_loss, keys)
        starts, nodes = bucket_sort(keys, parts * LOSS_CLASSES + 1)
        counts = np.empty(parts, np.int64)
        kernels.count_evictions(row_chunks(starts[::LOSS_CLASSES].copy()), level, state.totals, starts, nodes, counts)
        before = offsets(counts)
        chosen = nodes[np.repeat(starts[:-2:LOSS_CLASSES] - before[:-1], counts) + np.arange(before[-1])]
        evictions = kernels.Evictions(chosen, np.empty(len(chosen), np.int32), np.empty(len(chosen)))
        pieces = node_chunks(level.graph, len(chosen))._replace(most_threads=self._rows.threads)
        kernels.choose_targets(pieces, level, state, evictions)
        kernels.admit(level, state, evictions, np.argsort(-rooms, kind="stable")[: max(np.count_nonzero(rooms > 0), 1)])
        kernels.evict(pieces, level, state, evictions)
        state.totals[:, NEXT_LOAD] = state.totals[:, LOAD]

    def result(self) -> PartitionedGraph:
        start = self._start
        boundary = np.empty(len(start.labels), bool)
        kernels.mark_boundary(self._rows, self.state.margins, boundary)
        return start.relabelled(self.state.labels[LIVE], boundary).without_empty_parts()
