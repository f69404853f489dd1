"""Pack a graph's separate bodies whole, where the balance allows it."""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.partitioned import PartitionedGraph, without_empty_parts
from graphkit.partitioning.refiners.interface import Refiner, refine_in_turn
from graphkit.partitioning.together import contract_groups, majority_parts
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE
from graphkit.sparse.groups import group_weights, loads_by_group, without_gaps
from graphkit.sparse.pieces import connected_components

_LEAST_GAIN = 0.01  # The bodies that could be whole must have this share of the cut.


@dataclass(frozen=True)
class WholeBodies:
    """Contracts each component that fits in a part to one node, and keeps the result if it is better."""

    refiners: tuple[Refiner, ...]
    """These restore the balance."""

    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        level = partitioned.level
        balance = partitioned.balance
        bodies, count = connected_components(level.graph)
        if count == 1 or not partitioned.cut:
            return partitioned
        is_small = (loads_by_group(bodies, level.loads, count) <= balance.limits.max(axis=0)).all(axis=1)
        is_small[bodies[level.pins != FREE]] = False
        is_packed = is_small[bodies]
        cut_arcs = group_weights(level.graph, np.where(is_packed, partitioned.labels + 1, 0), balance.parts + 1)[1]
        if cut_arcs.sum() / 2 < _LEAST_GAIN * partitioned.cut:
            return partitioned
        groups = np.where(is_packed, bodies, count + np.arange(len(bodies), dtype=np.int32))
        groups, _ = without_gaps(groups, count + len(bodies))
        with timed("whole bodies"):
            coarse = contract_groups(level, groups)
            labels = without_empty_parts(coarse, majority_parts(groups, partitioned.labels), balance.parts)
            packed = PartitionedGraph(coarse, labels, balance)
            if packed.parts.spare_nodes.min() < 0:  # Whole bodies are too few to give each part a node.
                return partitioned
            packed = refine_in_turn(self.refiners, packed, seed)
        if packed.objective() >= partitioned.objective():
            return partitioned
        return partitioned.relabelled(packed.labels[groups])
