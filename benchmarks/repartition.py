"""Repartitioning as load moves through a mesh, and contiguous parts next to hubs."""

import time

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.measure import header, row

STEPS = 10
FRONT_WEIGHT = 8
FRONTS = {
    "plane": lambda centres, when: np.abs(centres[:, 0] - 0.1 - 0.8 * when) < 0.05,
    "ring": lambda centres, when: np.abs(np.linalg.norm(centres, axis=1) - 0.3 - 0.6 * when) < 0.05,
    "spot": lambda centres, when: np.linalg.norm(centres - 0.2 - 0.6 * when, axis=1) < 0.15,
}


def mesh(points, dimensions, seed=0):
    """Return the cells' adjacency and centres, for a Delaunay mesh of the unit square or cube."""
    cells = Delaunay(np.random.default_rng(seed).random((points, dimensions)))
    ones, faces = np.nonzero(cells.neighbors >= 0)
    adjacency = sparse.csr_array((np.ones(len(ones)), (ones, cells.neighbors[ones, faces])))
    return adjacency, cells.points[cells.simplices].mean(axis=1)


def moving_front(adjacency, centres, front, parts, steps=STEPS, **options):
    """Yield each step's repartition and fresh partition, and the ratio of their CPU times."""
    labels = None
    for step in range(steps + 1):
        graph = gk.read(adjacency, node_weight=np.where(FRONTS[front](centres, step / STEPS), FRONT_WEIGHT, 1))
        start = time.process_time()
        result = fresh = gk.partition(graph, parts, contiguous=options.get("contiguous", False))
        if labels is not None:
            middle = time.process_time()
            result = gk.partition(graph, parts, initial=labels, **options)
            yield result, fresh, (time.process_time() - middle) / max(middle - start, 1e-3)
        labels = result.labels


def fronts():
    """Ten steps of a front of 8 times the weight, in 64 parts, as multiples of a fresh partition and its CPU time."""
    header("mesh", "front", "worst cut", "most extra pieces", "mean moved", "most moved", "time")
    for name, made in _meshes():
        for front in FRONTS:
            results, fresh, times = zip(*moving_front(*made, front, 64), strict=True)
            cut = max(ours.edge_cut / anew.edge_cut for ours, anew in zip(results, fresh, strict=True))
            pieces = max(ours.piece_count - anew.piece_count for ours, anew in zip(results, fresh, strict=True))
            moved = [ours.moved / ours.moved_afresh for ours in results]
            row(name, front, cut, pieces, np.mean(moved), max(moved), np.median(times))


def part_counts():
    """From 64 contiguous parts to another number, as multiples of a fresh partition."""
    header("mesh", "parts", "cut", "moved")
    for name, (adjacency, _) in _meshes():
        before = gk.partition(adjacency, 64, contiguous=True)
        for parts in (48, 63, 65, 80, 128):
            result, fresh = (gk.partition(adjacency, parts, contiguous=True, initial=old) for old in (before, None))
            row(name, parts, result.edge_cut / fresh.edge_cut, result.moved / result.moved_afresh)


def hubs():
    """Eight contiguous parts, where one node is joined to all."""
    header("graph", "nodes", "CPU seconds")
    gk.partition(nx.wheel_graph(300), 8, contiguous=True)  # This loads the kernels.
    wheels = [("wheel", nx.wheel_graph(nodes)) for nodes in (10_000, 80_000)]
    for name, source in wheels + [("random", generated("hub", 3 * nodes, chosen_set())) for nodes in (25_000, 200_000)]:
        graph, start = gk.read(source, directed=False), time.process_time()
        gk.partition(graph, 8, contiguous=True)
        row(name, graph.node_count, time.process_time() - start)


def _meshes():
    yield "triangles", mesh(20_000, 2, chosen_set())
    yield "tetrahedra", mesh(6_000, 3, chosen_set())


TABLES = [fronts, part_counts, hubs]
