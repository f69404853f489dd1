"""The last step brings parts up to their floors, or as near as it can. It overloads no part, and splits none."""

import numpy as np

from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.kernels.cyclic_exchange import Members
from graphkit.partitioning.kernels.swaps import fill_by_swaps
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Floats
from graphkit.runtime.timers import timed
from graphkit.sparse.groups import members_by_group


@timed("filling")
def filled(start: PartitionedGraph, floors: Floats, contiguous: bool, config: PartitionConfig) -> PartitionedGraph:
    """Where the floors are out of reach, a binary search finds the largest share of them that every part can hold."""

    def fill_of(partitioned: PartitionedGraph) -> float:
        return float(np.min(partitioned.parts.loads / np.maximum(floors, 1), where=floors > 0, initial=1))

    best = start.copy(start.parts.limits, floors)
    goal = unreached = 1.0
    for _ in range(config.filling_goals):
        if fill_of(best) >= unreached:
            break
        trial = _towards(best.copy(best.parts.limits, np.ceil(goal * floors)), contiguous, config)
        unreached = goal if trial.shortfall else unreached
        trial.parts = trial.parts._replace(floors=floors)
        best = min(best, trial, key=lambda each: (each.excess, -fill_of(each), *each.objective()))
        goal = (fill_of(best) + unreached) / 2
    return best


def _towards(partitioned: PartitionedGraph, contiguous: bool, config: PartitionConfig) -> PartitionedGraph:
    for _ in range(config.filling_rounds):
        partitioned.fill(config.connectivity_search_nodes if contiguous else 0)
        if contiguous or not partitioned.shortfall:
            break
        members = Members(*members_by_group(partitioned.labels, len(partitioned.parts.groups)))
        if not fill_by_swaps(partitioned.level, partitioned.parts, members, config.filling_pairs):
            break
        partitioned = partitioned.relabelled(partitioned.labels)
    return partitioned
