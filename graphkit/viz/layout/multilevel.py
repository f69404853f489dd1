"""A multilevel spring-electrical layout of all components at once, each about its own origin.

References:
    Y. Hu, Efficient and high quality force-directed graph drawing, The Mathematica Journal 10(1), 2005.
    M. Jacomy et al., ForceAtlas2, PLoS ONE 9(6), 2014, for the masses that grow with the degree.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.parallel import Chunks, row_chunks
from graphkit.runtime.primitives import bucket_sort
from graphkit.runtime.threads import spans
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import Csr, Level, as_matrix
from graphkit.sparse.groups import components, group_count, induced, totals
from graphkit.viz.layout import kernels
from graphkit.viz.layout.config import CONFIG

_SUBTREES = 64  # One thread splits the nodes until no cell has more than one in so many. All threads do the rest.
_CHUNK_NODES = 100
_BUILDING_WORK = 60  # Building the trees takes about so many steps for each node,
_MOVING_WORK = 400  # and finding its forces so many.


def spring_places(graph: Csr, masses: Floats) -> Floats:
    """Return x and y for each node. The weights are the springs' strengths, and a node with no edge lies at 0."""
    places = np.zeros((len(masses), 2))
    is_joined = np.diff(graph.indptr) > 0
    if not is_joined.any():
        return places
    graph = induced(graph, is_joined)
    masses = masses[is_joined]
    rng = np.random.default_rng(0)
    start = (
        _classical_scaling(graph, masses) if len(masses) <= CONFIG.coarsest_nodes else _prolonged(graph, masses, rng)
    )
    # Nodes with the same neighbours would never part without some noise.
    labels = components(graph)
    typical = totals(labels, _edge_sums(graph, start).lengths) / totals(labels, np.diff(graph.indptr).astype(float))
    start += rng.normal(size=start.shape) * 0.1 * np.where(typical > 1e-6, typical, 1)[labels, None]
    places[is_joined] = _relaxed(graph, masses, labels, start)
    return places


def _prolonged(graph: Csr, masses: Floats, rng: np.random.Generator) -> Floats:
    """Lay out a graph of clusters, and place each node halfway between its cluster and those of its neighbours."""
    count, parents = _clusters(graph, masses, rng)
    coarse = contract(Level.unpinned(graph, masses), parents, count).coarse
    places = spring_places(coarse.graph, coarse.loads[:, 0]).take(parents, axis=0)
    return (places + _edge_sums(graph, places).neighbour_means) / 2


def _clusters(graph: Csr, masses: Floats, rng: np.random.Generator) -> tuple[int, Ints]:
    """Join each node to the neighbour that pulls most for its mass. Unlike a matching, this also shrinks a star."""
    count = graph.node_count
    chosen = np.empty(count, np.int32)
    kernels.choose_neighbours(row_chunks(graph.indptr), graph, masses * rng.uniform(1, 1.2, count), chosen)
    return connected_components(csr_array((np.ones(count), chosen, np.arange(count + 1)), (count, count)), False)


def _edge_sums(graph: Csr, places: Floats) -> kernels.EdgeSums:
    sums = kernels.EdgeSums(np.empty_like(places), np.empty(len(places)), np.empty(len(places)))
    kernels.add_up_edges(row_chunks(graph.indptr), graph, places, sums)
    return sums


def _classical_scaling(graph: Csr, masses: Floats) -> Floats:
    """Place nodes by their distances along paths, which leaves no folds for the forces to be caught in."""
    radii = np.sqrt(masses)
    lengths = as_matrix(graph._replace(weights=np.repeat(radii, np.diff(graph.indptr)) + radii[graph.indices]))
    distances = shortest_path(lengths)
    labels = components(graph)
    places = np.zeros((len(masses), 2))
    for nodes in (np.flatnonzero(labels == each) for each in range(group_count(labels))):
        squares = distances[np.ix_(nodes, nodes)] ** 2
        squares -= squares.mean(axis=0)
        values, vectors = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
        places[nodes] = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    return places


def _relaxed(graph: Csr, masses: Floats, labels: Ints, places: Floats) -> Floats:
    """Return the places after some iterations under the forces. `labels` has each node's component."""
    # At rest, Σ wd³ over the edges equals Σ mᵢmⱼ over the pairs, which gives each component's scale.
    pairs = totals(labels, masses) ** 2 - totals(labels, masses**2)
    places = places * np.cbrt(pairs / totals(labels, _edge_sums(graph, places).energies))[labels, None]
    system = SpringSystem(graph, masses, labels, places)
    iterations = min(max(CONFIG.node_moves // len(masses), CONFIG.least_iterations), CONFIG.most_iterations)
    for iteration in range(iterations):
        progress.report("Placing nodes")
        system.move(cooling=min(1.0, 3 * (1 - iteration / iterations)))
    return system.places


class SpringSystem:
    """Nodes that attract their neighbours and repel all the others of their component."""

    def __init__(self, graph: Csr, masses: Floats, labels: Ints, places: Floats) -> None:
        count = len(masses)
        self.places = places.copy()
        self._graph = graph
        self._moved = np.empty((count, 2))
        self._velocities = np.zeros((count, 2))
        bounds, nodes = bucket_sort(labels, group_count(labels))
        starts = bounds[:-1].astype(np.int64)
        self._trees = kernels.Trees(
            nodes=nodes,
            bodies=np.column_stack([places, masses]).take(nodes, axis=0),
            roots=np.repeat(2 * starts, np.diff(bounds)),
            ranges=np.empty((2 * count, 2), np.int64),
            cells=np.empty((2 * count, 4)),
        )
        self._trees.ranges[2 * starts] = np.column_stack([starts, bounds[1:]])
        self._roots = np.full(count, kernels.NO_CELL)
        self._roots[starts] = 2 * starts
        self._chunks = Chunks(np.array(spans(count, _CHUNK_NODES)), _MOVING_WORK * count)

    def move(self, cooling: float) -> None:
        """Move every node once. `cooling` scales the velocities."""
        count = len(self.places)
        unbuilt = self._roots.copy()
        kernels.build_trees(Chunks.one(count), unbuilt, count // _SUBTREES + 1, self._trees)
        kernels.build_trees(self._chunks._replace(work=_BUILDING_WORK * count), unbuilt, 0, self._trees)
        motion = kernels.Motion(self._velocities, CONFIG.momentum, cooling, CONFIG.opening)
        kernels.move_nodes(self._chunks, self._graph, self.places, self._trees, motion, self._moved)
        self.places, self._moved = self._moved, self.places
