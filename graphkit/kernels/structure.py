"""Single passes over a labelled or ordered graph."""

from typing import NamedTuple

from graphkit.kernels.arrays import Csr, Flags, Floats, Indices, Ints, Longs
from graphkit.kernels.jit import kernel, prefetch, signed, unsigned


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
        node, soon = members[row], signed(graph.indptr[members[min(row + 8, len(members) - 1)]])
        own = labels[node]
        prefetch(graph.indices, soon)
        prefetch(graph.weights, soon)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            indices[used], weights[used] = ranks[neighbour], graph.weights[edge]
            used += unsigned(labels[neighbour] == own)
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
def add_edge_spans(graph: Csr, positions: Longs, tree: Floats) -> None:
    """Make the second half of `tree` the cut after each position of an ordering.

    An edge adds its weight to the span between its ends, in a segment tree. A running sum would subtract,
    and lose a light cut among heavy edges.
    """
    count = len(tree) // 2
    for node in range(len(positions)):
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            low, high = positions[node] + count, positions[graph.indices[edge]] + count
            while low < high:
                tree[low] += graph.weights[edge] * (low & 1)
                tree[high - 1] += graph.weights[edge] * (high & 1)
                low, high = (low + 1) >> 1, high >> 1
    for span in range(2, 2 * count):
        tree[span] += tree[span >> 1]


class DepthFirst(NamedTuple):
    """Tarjan's search, by node. `parent` doubles as the stack, so depth has no limit."""

    parent: Ints
    discovered: Ints
    """When the node was reached; zero until then."""
    lowest: Ints
    """The earliest node that the node's subtree reaches without the edge to its parent."""
    next_edge: Indices
    by_time: Ints
    """The nodes in the order in which they were reached."""


@kernel
def find_weak_links(graph: Csr, search: DepthFirst, articulation: Flags, bridge_to_parent: Flags) -> None:
    clock = 0
    for root in range(len(articulation)):
        if search.discovered[root]:
            continue
        search.by_time[clock] = root
        clock += 1
        search.parent[root], search.discovered[root], search.lowest[root] = -1, clock, clock
        node, root_children = root, 0
        while node >= 0:
            parent = search.parent[node]
            if search.next_edge[node] < graph.indptr[node + 1]:
                neighbour = graph.indices[search.next_edge[node]]
                search.next_edge[node] += 1
                if not search.discovered[neighbour]:
                    search.by_time[clock] = neighbour
                    clock += 1
                    search.parent[neighbour] = node
                    search.discovered[neighbour], search.lowest[neighbour] = clock, clock
                    root_children += node == root
                    node = neighbour
                elif neighbour != parent:
                    search.lowest[node] = min(search.lowest[node], search.discovered[neighbour])
                continue
            if parent >= 0:
                search.lowest[parent] = min(search.lowest[parent], search.lowest[node])
                articulation[parent] |= search.lowest[node] >= search.discovered[parent]
                bridge_to_parent[node] = search.lowest[node] > search.discovered[parent]
            node = parent
        articulation[root] = root_children > 1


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
        soon = signed(graph.indptr[order[min(row + 8, size - 1)]])
        prefetch(graph.indices, soon)
        prefetch(graph.weights, soon)
        sooner = order[min(row + 4, size - 1)]
        for edge in range(graph.indptr[sooner], graph.indptr[sooner + 1]):
            prefetch(numbers, signed(graph.indices[edge]))
        for edge in range(graph.indptr[order[row]], graph.indptr[order[row] + 1]):
            neighbour = graph.indices[edge]
            if not numbers[neighbour]:
                order[size], numbers[neighbour] = neighbour, size + 1
                size += 1
            indices[used], weights[used] = numbers[neighbour] - 1, graph.weights[edge]
            used += 1
        indptr[row + 1] = used


@kernel
def label_pieces(graph: Csr, groups: Ints, pieces: Ints) -> int:
    """Number the connected pieces of all groups, by first node, and return how many there are.

    A union-find in which a parent always comes before its child.
    """
    for node in range(len(pieces)):
        pieces[node] = root = node
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = signed(graph.indices[edge])
            if other < node and pieces[other] != root and groups[other] == groups[node]:
                while pieces[other] != other:
                    pieces[other] = pieces[pieces[other]]
                    other = signed(pieces[other])
                pieces[max(root, other)], root = min(root, other), min(root, other)
    count = 0
    for node in range(len(pieces)):
        is_root = pieces[node] == node
        pieces[node] = count if is_root else pieces[pieces[node]]
        count += is_root
    return count


@kernel
def list_halos(graph: Csr, labels: Ints, border: Longs, last_node: Longs, pairs: Longs) -> tuple[int, float]:
    """For each node and each other part that it touches, write its part × parts + that part.

    Returns how many were written, and the cut. `last_node` has an entry for each part, below zero at first.
    """
    count, cut = 0, 0.0
    for node in border:
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            part = labels[graph.indices[edge]]
            if part != labels[node]:
                cut += graph.weights[edge]
                pairs[count] = labels[node] * len(last_node) + part
                count += last_node[part] != node
                last_node[part] = node
    return count, cut / 2


@kernel
def label_blocks(search: DepthFirst, blocks: Ints, heads: Ints) -> int:
    """Give each node the block of the edge to its parent, and each block its topmost node. Returns their number."""
    count = 0
    for node in search.by_time:
        parent = search.parent[node]
        if parent >= 0 and search.lowest[node] >= search.discovered[parent]:
            blocks[node], heads[count] = count, parent
            count += 1
        elif parent >= 0:
            blocks[node] = blocks[parent]
    return count
