"""Single passes over a labelled or ordered graph."""

from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import kernel, signed, unsigned
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr


@kernel
def group_members(labels: Ints, starts: Longs, members: Indices, ranks: Indices) -> None:
    """List the nodes group by group, and give each its rank in its group. `starts` begins as zeros."""
    for node in range(len(labels)):
        ranks[node] = starts[labels[node] + 1]
        starts[labels[node] + 1] += 1
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    for node in range(len(labels)):
        members[starts[labels[node]] + ranks[node]] = node


@kernel
def inner_edges(
    graph: Csr, labels: Ints, members: Indices, ranks: Indices, indptr: Indices, indices: Indices, weights: Floats
) -> None:
    """Write a row for each member, with its edges inside its group; neighbours are named by rank."""
    used = unsigned(0)
    indptr[0] = 0
    for row in range(len(members)):
        node, ahead = members[row], signed(graph.indptr[members[min(row + 8, len(members) - 1)]])
        own = labels[node]
        prefetch(graph.indices, ahead)
        prefetch(graph.weights, ahead)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            indices[used], weights[used] = ranks[neighbour], graph.weights[edge]
            used += unsigned(labels[neighbour] == own)  # A crossing edge is overwritten, which spares a branch.
        indptr[row + 1] = used


@kernel
def add_group_weights(graph: Csr, labels: Ints, inside: Floats, leaving: Floats) -> None:
    """Add each arc's weight to its source's group, as one that stays inside or one that leaves."""
    for node in range(len(labels)):
        group, stays, leaves = labels[node], 0.0, 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            if labels[graph.indices[edge]] == group:
                stays += graph.weights[edge]
            else:
                leaves += graph.weights[edge]
        inside[group] += stays
        leaving[group] += leaves


@kernel
def renumber_breadth_first(
    graph: Csr, numbers: Indices, order: Indices, indptr: Indices, indices: Indices, weights: Floats
) -> None:
    """Write the graph in breadth-first order. `numbers` starts as zeros, and ends as each new number plus one."""
    size, root, used = 0, 0, 0
    for row in range(len(order)):
        if row == size:
            while numbers[root]:
                root += 1
            order[size], numbers[root] = root, size + 1
            size += 1
        # The queue tells which rows come next, so memory can be asked for them in time.
        prefetch(graph.indptr, signed(order[min(row + 16, size - 1)]))
        ahead = signed(graph.indptr[order[min(row + 8, size - 1)]])
        prefetch(graph.indices, ahead)
        prefetch(graph.weights, ahead)
        next_node = order[min(row + 4, size - 1)]
        for edge in range(graph.indptr[next_node], graph.indptr[next_node + 1]):
            prefetch(numbers, signed(graph.indices[edge]))
        for edge in range(graph.indptr[order[row]], graph.indptr[order[row] + 1]):
            neighbour = graph.indices[edge]
            if not numbers[neighbour]:
                order[size], numbers[neighbour] = neighbour, size + 1
                size += 1
            indices[used], weights[used] = numbers[neighbour] - 1, graph.weights[edge]
            used += 1
        indptr[row + 1] = used
