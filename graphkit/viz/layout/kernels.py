"""Spring-electrical forces, with Barnes and Hut's approximation of the repulsion.

Nodes are sorted by component, then along a Z-order curve, so each cell of the tree is a range of them. The tree is
binary and stored in preorder. A cell of k nodes thus takes 2k - 1 rows, and that of the nodes from s on starts at 2s.
"""

import math

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.jit import kernel, signed
from graphkit.sparse.csr import Csr

GRID_BITS = 20


@kernel
def z_order(cells: Longs, components: Longs, keys: Longs) -> None:
    """Write each node's component, followed by the interleaved bits of its grid cell."""
    for node in range(len(keys)):
        key = components[node]
        for bit in range(GRID_BITS - 1, -1, -1):
            key = key << 2 | (cells[node, 0] >> bit & 1) << 1 | cells[node, 1] >> bit & 1
        keys[node] = key


@kernel
def build_trees(keys: Longs, bodies: Floats, starts: Longs, ranges: Longs, tree: Floats) -> None:
    """Give each cell its centre, mass and side, from `bodies`: the sorted nodes' places and masses."""
    for component in range(len(starts) - 1):
        root, end = 2 * starts[component], 2 * starts[component + 1] - 1
        ranges[root, 0], ranges[root, 1] = starts[component], starts[component + 1]
        for cell in range(root, end):
            first, stop = ranges[cell, 0], ranges[cell, 1]
            if stop - first == 1:
                continue
            low, high, differing = first, stop - 1, keys[first] ^ keys[stop - 1]
            while high - low > 1:
                middle = (low + high) // 2
                # The first half lacks the highest bit in which the cell's keys differ.
                if keys[middle] ^ keys[first] < keys[middle] ^ keys[stop - 1] or not differing:
                    low = middle
                else:
                    high = middle
            second = cell + 2 * (high - first)
            ranges[cell + 1, 0], ranges[cell + 1, 1] = first, high
            ranges[second, 0], ranges[second, 1] = high, stop
        for cell in range(end - 1, root - 1, -1):
            first = ranges[cell, 0]
            if ranges[cell, 1] - first == 1:
                tree[cell, 0], tree[cell, 1], tree[cell, 2] = bodies[first, 0], bodies[first, 1], bodies[first, 2]
                tree[cell, 3] = 0.0
                continue
            one, other = cell + 1, cell + 2 * (ranges[cell + 1, 1] - first)
            mass = tree[one, 2] + tree[other, 2]
            across, up = tree[other, 0] - tree[one, 0], tree[other, 1] - tree[one, 1]
            share = tree[other, 2] / mass
            tree[cell, 0], tree[cell, 1], tree[cell, 2] = tree[one, 0] + share * across, tree[one, 1] + share * up, mass
            tree[cell, 3] = math.sqrt(across * across + up * up) + (tree[one, 3] + tree[other, 3]) / 2


@kernel
def add_repulsion(
    tree: Floats, ranges: Longs, bodies: Floats, roots: Longs, opening: float, order: Longs, forces: Floats
) -> None:
    """Add mᵢmⱼ/d from each other node of the component. A row of `forces` is a force and its stiffness."""
    for rank in range(len(order)):
        x, y, cell = bodies[rank, 0], bodies[rank, 1], roots[rank]
        end = cell + 2 * (ranges[cell, 1] - ranges[cell, 0]) - 1
        push_x, push_y, stiffness = 0.0, 0.0, 0.0
        while cell < end:
            across, up, side = x - tree[cell, 0], y - tree[cell, 1], tree[cell, 3]
            squared = across * across + up * up
            if side * side > opening * opening * squared:
                cell += 1
                continue
            if squared > 0:
                strength = tree[cell, 2] / squared
                push_x, push_y, stiffness = push_x + strength * across, push_y + strength * up, stiffness + strength
            cell += 2 * (ranges[cell, 1] - ranges[cell, 0]) - 1
        node, mass = order[rank], bodies[rank, 2]
        forces[node, 0] += mass * push_x
        forces[node, 1] += mass * push_y
        forces[node, 2] += mass * stiffness


@kernel
def set_attraction(graph: Csr, places: Floats, forces: Floats) -> None:
    """Write the pull of wd² along each edge with its stiffness, and in a fourth column the sum of wd³."""
    for node in range(len(places)):
        pull_x, pull_y, stiffness, energy = 0.0, 0.0, 0.0, 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = signed(graph.indices[edge])
            across, up = places[other, 0] - places[node, 0], places[other, 1] - places[node, 1]
            squared = across * across + up * up
            strength = graph.weights[edge] * math.sqrt(squared)
            pull_x, pull_y = pull_x + strength * across, pull_y + strength * up
            stiffness, energy = stiffness + 2 * strength, energy + strength * squared
        forces[node, 0], forces[node, 1], forces[node, 2], forces[node, 3] = pull_x, pull_y, stiffness, energy
