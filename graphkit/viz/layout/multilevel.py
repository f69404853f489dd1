"""A multilevel spring-electrical layout of all components at once, each about its own origin.

References:
    Y. Hu, Efficient and high quality force-directed graph drawing, The Mathematica Journal 10(1), 2005.
    M. Jacomy et al., ForceAtlas2, PLoS ONE 9(6), 2014, for the masses that grow with the degree.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import Workers, spans
from graphkit.sparse.csr import Csr, as_csr, as_matrix
from graphkit.sparse.label_propagation import contracted
from graphkit.viz.layout import kernels
from graphkit.viz.layout.config import CONFIG


def spring_places(springs: "csr_array[np.float64]", masses: Floats, workers: Workers) -> Floats:
    places = np.zeros((len(masses), 2))
    if not len(joined := np.flatnonzero(np.diff(springs.indptr))):
        return places
    springs, masses = springs[joined][:, joined], masses[joined]
    graph, rng = as_csr(springs.indptr, springs.indices, springs.data), np.random.default_rng(0)
    if len(joined) <= CONFIG.coarsest_nodes:
        start = _classical_scaling(graph, masses)
    else:
        count, parents = _clusters(graph, masses, rng)
        coarse_masses = np.asarray(np.bincount(parents, masses), float)
        start = spring_places(contracted(graph, 0, parents, count), coarse_masses, workers)[parents]
        start = (start + springs @ start / springs.sum(axis=1)[:, None]) / 2
    # Nodes with the same neighbours would never part.
    lengths = np.linalg.norm(np.repeat(start, np.diff(springs.indptr), axis=0) - start[springs.indices], axis=1)
    components = connected_components(springs, directed=False)[1].astype(np.int64)
    owners = components[springs.indices]
    typical = np.bincount(owners, lengths) / np.bincount(owners)
    start += rng.normal(size=start.shape) * 0.1 * np.where(typical > 1e-6, typical, 1)[components, None]
    places[joined] = _relaxed(graph, masses, components, start, workers)
    return places


def _clusters(graph: Csr, masses: Floats, rng: np.random.Generator) -> tuple[int, Ints]:
    """Join each node to the neighbour that pulls most for its mass. Unlike a matching, this also shrinks a star."""
    count, starts = graph.node_count, graph.indptr[:-1].astype(np.int64)
    scores = graph.weights / (masses * rng.uniform(1, 1.2, count))[graph.indices]
    is_best = scores == np.repeat(np.maximum.reduceat(scores, starts), np.diff(graph.indptr))
    chosen = np.maximum.reduceat(graph.indices * is_best, starts).astype(np.int32)
    return connected_components(csr_array((np.ones(count), chosen, np.arange(count + 1)), (count, count)), False)


def _classical_scaling(graph: Csr, masses: Floats) -> Floats:
    """Place nodes by their distances along paths, which leaves no folds for the forces to be caught in."""
    radii, places = np.sqrt(masses), np.zeros((len(masses), 2))
    lengths = as_matrix(graph._replace(weights=np.repeat(radii, np.diff(graph.indptr)) + radii[graph.indices]))
    distances = shortest_path(lengths)
    count, components = connected_components(lengths, directed=False)
    for nodes in (np.flatnonzero(components == each) for each in range(count)):
        centring = np.eye(len(nodes)) - 1 / len(nodes)
        values, vectors = np.linalg.eigh(-centring @ distances[np.ix_(nodes, nodes)] ** 2 @ centring)
        places[nodes] = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    return places


def _relaxed(graph: Csr, masses: Floats, components: Longs, places: Floats, workers: Workers) -> Floats:
    """Move each node by its force over its stiffness, with momentum."""
    count = len(masses)
    starts = np.concatenate([[0], np.bincount(components).cumsum()])
    forces, velocities = np.empty((count, 4)), np.zeros((count, 2))
    # At rest, Σ wd³ over the edges equals Σ mᵢmⱼ over the pairs, which gives each component's scale.
    kernels.set_attraction(graph, places, forces)
    pairs = np.bincount(components, masses) ** 2 - np.bincount(components, masses**2)
    places = places * np.cbrt(pairs / np.bincount(components, forces[:, 3]))[components, None]
    iterations = min(max(CONFIG.node_moves // count, CONFIG.least_iterations), CONFIG.most_iterations)
    for iteration in range(iterations):
        progress.report("Placing nodes")
        kernels.set_attraction(graph, places, forces)
        _repel(places, masses, components, starts, forces, workers)
        cooling = min(1, 3 * (1 - iteration / iterations))
        velocities = cooling * (CONFIG.momentum * velocities + forces[:, :2] / forces[:, 2:3])
        places += velocities
    return places


def _repel(places: Floats, masses: Floats, components: Longs, starts: Longs, forces: Floats, workers: Workers) -> None:
    count = len(masses)
    keys, ranges, tree = np.empty(count, np.int64), np.empty((2 * count, 2), np.int64), np.empty((2 * count, 4))
    cells = (places - places.min()) * ((2**kernels.GRID_BITS - 1) / np.ptp(places))
    kernels.z_order(cells.astype(np.int64), components, keys)
    order = np.argsort(keys, kind="stable")
    bodies, roots = np.column_stack([places, masses]).take(order, axis=0), 2 * starts[components[order]]
    kernels.build_trees(keys[order], bodies, starts, ranges, tree)

    def task(span: tuple[int, int]) -> None:
        some = slice(*span)
        kernels.add_repulsion(tree, ranges, bodies[some], roots[some], CONFIG.opening, order[some], forces)

    workers.map(task, spans(count, CONFIG.task_nodes))
