"""Balance an existing partition while moving few nodes."""

from dataclasses import replace

import numpy as np
from scipy.sparse import block_array, csr_array

from graphkit.partitioning.balance import to_fixed_point
from graphkit.partitioning.multilevel import MultilevelPartitioner, without_empty_parts
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.agreement import best_matching
from graphkit.sparse.csr import FREE, Level, as_csr, as_matrix


@timed("repartitioning")
def migrated(problem: MultilevelPartitioner, initial: Ints, seed: int) -> PartitionedGraph:
    """Tie each node to an anchor that is pinned in its old part. Leaving then costs as cutting an edge does."""
    level, parts, count = problem.finest, problem.balance.parts, len(initial)
    labels = without_empty_parts(level, np.where(level.pins == FREE, initial, level.pins), parts)
    partitioned = PartitionedGraph(level, labels, problem.balance.limits)
    if not partitioned.excess:
        return partitioned
    price = problem.config.migration_cost * max(partitioned.cut, level.graph.weights.min(initial=1)) / count
    ties = csr_array((np.full(count, price), initial, np.arange(count + 1)), shape=(count, parts))
    tied = block_array([[as_matrix(level.graph), ties], [ties.T, None]], format="csr")
    anchors = np.arange(parts, dtype=np.int32)
    weights = to_fixed_point(tied.data.astype(np.float64))[0]
    graph = as_csr(tied.indptr.astype(np.int32), tied.indices.astype(np.int32), weights)
    loads = np.vstack([level.loads, np.zeros((parts, level.loads.shape[1]))])
    anchored = Level(graph, loads, np.concatenate([level.pins, anchors]))
    labels = np.concatenate([labels, anchors])
    anchored_problem = replace(problem, finest=anchored)
    direct = anchored_problem.refined(PartitionedGraph(anchored, labels.copy(), problem.balance.limits), seed)
    cycles = [anchored_problem.improve(start, start, seed) for start in (labels, direct.labels)]
    best = min(cycles, key=PartitionedGraph.objective)
    labels = without_empty_parts(level, best.labels[:count].copy(), parts)
    return PartitionedGraph(level, labels, problem.balance.limits)


def fewest_moves(initial: Ints, labels: Ints) -> int:
    """Return how many nodes a new partition moves, if its parts are numbered to match the old ones best."""
    return len(labels) - int(best_matching(initial, labels)[2].sum())
