"""Spring-electrical forces, with Barnes and Hut's approximation of the repulsion.

Each component has a k-d tree, whose cells are ranges of the sorted nodes. The trees are stored in preorder. A cell of
k nodes thus takes 2k - 1 rows, and the tree of the component whose nodes begin at place s starts at row 2s.
"""

import math
from typing import NamedTuple

from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.sparse.csr import Csr

NO_CELL = -1


class Trees(NamedTuple):
    nodes: Indices
    """The nodes, sorted by component and then by cell."""
    bodies: Floats
    """For each of those: its x, y and mass."""
    roots: Longs
    """For each of those: the root of its component's tree."""
    ranges: Longs
    """For each cell: the place of its first node, and the place after its last."""
    cells: Floats
    """For each cell: the x and y of its centre of mass, its mass, and its width plus its height."""


class Motion(NamedTuple):
    velocities: Floats
    """There is a row for each node."""
    momentum: float
    cooling: float
    opening: float


class EdgeSums(NamedTuple):
    """For each node, sums over its edges."""

    neighbour_means: Floats
    """The weighted mean of the neighbours' places."""
    lengths: Floats
    energies: Floats
    """The sum of wd³."""


@parallel
def choose_neighbours(chunk: Chunk, graph: Csr, masses: Floats, chosen: Ints) -> None:
    """Write each node's neighbour with the most weight for its mass."""
    for node in range(index(chunk.first), index(chunk.stop)):
        best = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            score = graph.weights[edge] / masses[graph.indices[edge]]
            if score >= best:
                best = score
                chosen[node] = graph.indices[edge]


@parallel
def add_up_edges(chunk: Chunk, graph: Csr, places: Floats, sums: EdgeSums) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        x = y = degree = lengths = energy = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = graph.indices[edge]
            weight = graph.weights[edge]
            across = places[other, 0] - places[node, 0]
            up = places[other, 1] - places[node, 1]
            length = math.sqrt(across * across + up * up)
            x += weight * places[other, 0]
            y += weight * places[other, 1]
            degree += weight
            lengths += length
            energy += weight * length * length * length
        sums.neighbour_means[node, 0] = x / degree
        sums.neighbour_means[node, 1] = y / degree
        sums.lengths[node] = lengths
        sums.energies[node] = energy


@parallel
def build_trees(chunk: Chunk, unbuilt: Longs, most_left: int, trees: Trees) -> None:
    """Build the subtrees whose roots are in `unbuilt`, each at the place of its first node.

    A cell of at most `most_left` nodes is left out, and its root is put in `unbuilt` instead.
    """
    for place in range(chunk.first, chunk.stop):
        cell = unbuilt[place]
        if cell == NO_CELL:
            continue
        end = _after(trees, cell)
        while cell < end:
            if trees.ranges[cell, 1] - trees.ranges[cell, 0] <= most_left:
                unbuilt[trees.ranges[cell, 0]] = cell
                cell = _after(trees, cell)
            else:
                _build_cell(trees, cell)
                cell += 1


@step
def _after(trees: Trees, cell: int) -> int:
    """Return the first row after the cell's subtree."""
    return cell + 2 * signed(trees.ranges[index(cell), 1] - trees.ranges[index(cell), 0]) - 1


@step
def _build_cell(trees: Trees, cell: int) -> None:
    """Measure the cell, and split its nodes between two children at the middle of its longer side."""
    bodies = trees.bodies
    first = trees.ranges[cell, 0]
    stop = trees.ranges[cell, 1]
    left = right = bodies[first, 0]
    bottom = top = bodies[first, 1]
    mass = moment_x = moment_y = 0.0
    for place in range(index(first), index(stop)):
        left = min(left, bodies[place, 0])
        right = max(right, bodies[place, 0])
        bottom = min(bottom, bodies[place, 1])
        top = max(top, bodies[place, 1])
        mass += bodies[place, 2]
        moment_x += bodies[place, 2] * bodies[place, 0]
        moment_y += bodies[place, 2] * bodies[place, 1]
    size = (right - left) + (top - bottom)
    # A node must find itself at a distance of exactly 0, which rounding in the quotient would spoil.
    trees.cells[cell, 0] = moment_x / mass if size else left
    trees.cells[cell, 1] = moment_y / mass if size else top
    trees.cells[cell, 2] = mass
    trees.cells[cell, 3] = size
    if stop - first > 1:
        is_tall = top - bottom > right - left
        middle = _partition(trees, first, stop, int(is_tall), (bottom + top if is_tall else left + right) / 2)
        if not first < middle < stop:  # The nodes lie on one point.
            middle = (first + stop) // 2
        second = cell + 2 * (middle - first)
        trees.ranges[cell + 1, 0] = first
        trees.ranges[cell + 1, 1] = trees.ranges[second, 0] = middle
        trees.ranges[second, 1] = stop


@step
def _partition(trees: Trees, first: int, stop: int, axis: int, bound: float) -> int:
    """Move the nodes that lie below the bound to the front of their range, and return the place after them."""
    bodies = trees.bodies
    while first < stop:
        if bodies[index(first), axis] < bound:
            first += 1
        elif not bodies[index(stop - 1), axis] < bound:
            stop -= 1
        else:
            stop -= 1
            trees.nodes[first], trees.nodes[stop] = trees.nodes[stop], trees.nodes[first]
            for column in range(3):
                bodies[first, column], bodies[stop, column] = bodies[stop, column], bodies[first, column]
    return first


@parallel
def move_nodes(chunk: Chunk, graph: Csr, places: Floats, trees: Trees, motion: Motion, moved: Floats) -> None:
    """Move each node by its force over its stiffness, with momentum. Its new place goes to `moved` and to its body."""
    for place in range(index(chunk.first), index(chunk.stop)):
        node = trees.nodes[place]
        mass = trees.bodies[place, 2]
        pull = _attraction(graph, places, node)
        push = _repulsion(trees, trees.roots[place], places[node, 0], places[node, 1], motion.opening)
        for axis in range(2):
            change = (pull[axis] + mass * push[axis]) / (pull[2] + mass * push[2])
            motion.velocities[node, axis] = motion.cooling * (motion.momentum * motion.velocities[node, axis] + change)
            moved[node, axis] = trees.bodies[place, axis] = places[node, axis] + motion.velocities[node, axis]


@step
def _attraction(graph: Csr, places: Floats, node: int) -> tuple[float, float, float]:
    """Return the x and y of the pull of wd² along each of the node's edges, and its stiffness."""
    pull_x = pull_y = stiffness = 0.0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        across = places[graph.indices[edge], 0] - places[node, 0]
        up = places[graph.indices[edge], 1] - places[node, 1]
        strength = graph.weights[edge] * math.sqrt(across * across + up * up)
        pull_x += strength * across
        pull_y += strength * up
        stiffness += 2 * strength
    return pull_x, pull_y, stiffness


@step
def _repulsion(trees: Trees, root: int, x: float, y: float, opening: float) -> tuple[float, float, float]:
    """Return the x and y of the push of m/d from each node of a tree on a unit mass, and its stiffness."""
    push_x = push_y = stiffness = 0.0
    cell = root
    end = _after(trees, root)
    while cell < end:
        across = x - trees.cells[index(cell), 0]
        up = y - trees.cells[index(cell), 1]
        size = trees.cells[index(cell), 3]
        squared = across * across + up * up
        if size * size > opening * opening * squared:
            cell += 1
            continue
        if squared > 0:
            strength = trees.cells[index(cell), 2] / squared
            push_x += strength * across
            push_y += strength * up
            stiffness += strength
        cell = _after(trees, cell)
    return push_x, push_y, stiffness
