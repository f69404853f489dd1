"""Refinement by cyclic exchanges, for parts so small and full that no single node can move."""

from dataclasses import dataclass

from graphkit.partitioning.kernels.cyclic_exchange import CycleSearch, Members, exchange_cycles
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime import checks
from graphkit.runtime.timers import timed
from graphkit.sparse.groups import members_by_group

_MOST_PASSES = 8
_ARCS = 500_000  # A pass is slow, so a large graph gets only as many as fit in about this many arcs.
_VISITS_A_NODE = 100


@dataclass(frozen=True)
class CyclicExchange:
    part_size: int
    """It runs where the mean part has at most this many nodes."""

    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        level = partitioned.level
        parts = partitioned.parts
        if len(level.pins) > self.part_size * len(parts.limits):
            return partitioned
        with timed("cyclic exchanges"):
            members = Members(*members_by_group(parts.labels, len(parts.limits)))
            for _ in range(min(_ARCS // (len(level.graph.indices) + 1) + 1, _MOST_PASSES)):
                gain = exchange_cycles(level, parts, members, CycleSearch.of(parts), _VISITS_A_NODE * len(level.pins))
                partitioned.cut -= gain
                if not gain:
                    break
        partitioned.maybe_boundary[:] = True
        if checks.ENABLED:
            partitioned.validate()
        return partitioned
