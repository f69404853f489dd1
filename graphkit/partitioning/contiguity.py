"""Make every part of a connected graph one piece, and balance again without breaking any."""

import numpy as np
from scipy.sparse import csr_array

from graphkit.partitioning.kernels import ejection_chains
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Ints, Longs
from graphkit.sparse.csr import FREE, Level, as_matrix
from graphkit.sparse.groups import members_by_group, pieces_of, totals

_WALK_LIMIT = 2_000
_KICK_WORK = 30_000_000  # arcs visited, over all attempts to get unstuck
_MAX_KICKS = 400


def made_contiguous(partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
    """The best found: its parts are in one piece unless pins prevent that, and may be overloaded."""
    random = np.random.default_rng(seed)
    partitioned = _joining_pins(partitioned)
    level, limits = partitioned.level, partitioned.parts.limits
    best = current = _balanced(
        PartitionedGraph(level, _absorbed(level, partitioned.labels.copy(), partitioned), limits), random
    )
    for _ in range(min(max(_KICK_WORK // (len(level.graph.indices) + 1), 3), _MAX_KICKS)):
        if not best.excess:
            break
        progress.report("Balancing connected parts")
        kicked = _balanced(PartitionedGraph(level, _absorbed(level, _kicked(current, random), current), limits), random)
        # Accepting a slightly worse state now and then is what gets the search out of a dead end.
        if kicked.excess <= best.excess + level.loads.max() * random.integers(3):
            current = kicked
        best = min(best, kicked, key=PartitionedGraph.rank)
    return best


def _absorbed(level: Level, labels: Ints, partitioned: PartitionedGraph) -> Ints:
    """Keep each part's pinned or heaviest piece, and hand its others to the neighbours that they touch most."""
    while True:
        pieces, count = pieces_of(level.graph, labels)
        part_of = np.empty(count, np.int32)
        part_of[pieces] = labels
        has_pin, loads = totals(pieces, 1.0 * (level.pins != FREE)) > 0, totals(pieces, level.loads.sum(axis=1))
        order = np.lexsort((-loads, ~has_pin, part_of))
        is_kept = has_pin.copy()
        is_kept[order[np.diff(part_of[order], prepend=-1) > 0]] = True
        strays = np.flatnonzero(~is_kept[pieces])
        edges = as_matrix(level.graph)[strays].tocoo()
        touches = is_kept[pieces[edges.col]]
        if not touches.any():
            return labels
        ends = pieces[strays[edges.row[touches]]], labels[edges.col[touches]]
        contacts = csr_array((edges.data[touches], ends), shape=(count, len(partitioned.parts.teams))).tocoo()
        has_room = (partitioned.parts.limits - partitioned.parts.loads).sum(axis=1)[contacts.col] >= loads[contacts.row]
        order = np.lexsort((-contacts.data, ~has_room, contacts.row))
        best = order[np.diff(contacts.row[order], prepend=-1) > 0]
        part_of[contacts.row[best]] = contacts.col[best]
        labels = part_of[pieces]


def _balanced(partitioned: PartitionedGraph, random: np.random.Generator) -> PartitionedGraph:
    count, parts = len(partitioned.labels), len(partitioned.parts.teams)
    walk = ejection_chains.Walk(np.empty(_WALK_LIMIT, np.int32), np.zeros(count, np.int64), np.ones(1, np.int64))
    nodes, entered, earlier = np.empty((3, ejection_chains.ENTRIES_A_PART * parts + 1), np.int32)
    chains = ejection_chains.Chains(
        nodes, entered, earlier, np.zeros(parts, np.int32), np.full(parts, -1, np.int32), np.empty(parts)
    )
    has_moved = True
    while has_moved:
        has_moved, border = False, partitioned.may_border.nonzero()[0]
        starts, members, _ = members_by_group(partitioned.labels[border], parts)
        listed = border[members]
        for part in _overloaded(partitioned).tolist():
            for _ in range(1 + (starts[part + 1] - starts[part]) // 4):  # then the lists are too stale
                seed = int(random.integers(2**62))
                if not ejection_chains.shift_chain(
                    partitioned.level, partitioned.parts, walk, chains, starts, listed, part, seed
                ):
                    break
                has_moved = True
        if not has_moved:
            for _ in range(3):
                ejection_chains.smooth(partitioned.level, partitioned.parts, walk, border)
        partitioned = PartitionedGraph(partitioned.level, partitioned.labels, partitioned.parts.limits)
    return partitioned


def _overloaded(partitioned: PartitionedGraph) -> Longs:
    return np.flatnonzero((partitioned.parts.loads > partitioned.parts.limits).any(axis=1))


def _kicked(partitioned: PartitionedGraph, random: np.random.Generator) -> Ints:
    """Push a boundary node of each overloaded part into a neighbouring part, whatever that tears off."""
    labels, graph = partitioned.labels.copy(), partitioned.level.graph
    border = np.flatnonzero(partitioned.may_border & (partitioned.level.pins == FREE))
    for part in _overloaded(partitioned).tolist():
        own = border[partitioned.labels[border] == part]
        if len(own) and partitioned.parts.spare_nodes[part] > 0:
            node = random.choice(own)
            around = partitioned.labels[graph.indices[graph.indptr[node] : graph.indptr[node + 1]]]
            labels[node] = random.choice(around[around != part])
    return labels


def _joining_pins(partitioned: PartitionedGraph) -> PartitionedGraph:
    """Lay a pinned path between the pinned nodes of each part, through that part where possible."""
    from scipy.sparse.csgraph import dijkstra

    level, labels, pins = partitioned.level, partitioned.labels.copy(), partitioned.level.pins.copy()
    steps = as_matrix(level.graph).copy()
    for part in np.flatnonzero(np.bincount(pins[pins != FREE]) > 1).tolist():
        is_blocked = ((pins != FREE) & (pins != part)) | (np.bincount(labels)[labels] == 1) & (labels != part)
        steps.data = np.where(is_blocked, np.inf, np.where(labels == part, 1.0, 4.0))[steps.indices]
        root, *others = np.flatnonzero(pins == part).tolist()
        before = dijkstra(steps, indices=[root], return_predecessors=True)[1][0]
        for node in others:
            while before[node] >= 0 and pins[node := before[node]] != part:
                labels[node] = pins[node] = part
    return (
        PartitionedGraph(level._replace(pins=pins), labels, partitioned.parts.limits)
        if (pins != level.pins).any()
        else partitioned
    )
