"""Small jobs that together call every kernel, with the types that real work gives it.

A kernel's annotations do not tell an array's dimensions or whether it is writable, and Numba compiles for both.
"""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

import graphkit as gk
from graphkit.communities.mcl.kernels.expansion import Flow
from graphkit.communities.mcl.kernels.prefixes import prefix_request, prefixes_of
from graphkit.sparse.csr import as_csr
from graphkit.sparse.orderings import localised
from graphkit.walks.bounds import error_bound


def _path(nodes: int) -> Any:
    return sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(nodes, nodes))


def _grid(side: int) -> Any:
    return sparse.csr_array(sparse.kronsum(_path(side), _path(side)))


def _random(nodes: int, degree: int, directed: bool = False) -> Any:
    """Return a ring with random chords and weights."""
    random = np.random.default_rng(0)
    sources = np.tile(np.arange(nodes), degree)
    steps = np.concatenate([np.ones(nodes, int), random.integers(1, nodes, nodes * (degree - 1))])
    arcs = sparse.csr_array((random.uniform(1, 2, len(sources)), (sources, (sources + steps) % nodes)))
    return arcs if directed else arcs + arcs.T


def _torus(side: int) -> Any:
    ring: Any = sparse.diags_array([1.0] * 4, offsets=[1 - side, -1, 1, side - 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(sparse.kronsum(ring, ring), ring))


def tiny_network() -> Any:
    return _random(80, 3)


def _small() -> gk.Graph:
    return gk.read("example:les-miserables")


def partitions() -> None:
    gk.partition(_grid(100), 128)
    gk.partition(_grid(20) + sparse.block_diag([_random(40, 12), sparse.csr_array((360, 360))]), 2)  # It is irregular.
    gk.partition(sparse.block_diag([_random(60, 12), _path(300)]), 8)  # Its dense end overloads a part.
    gk.partition(_small(), 8, contiguous=True)
    with suppress(gk.NotConverged):  # This tree has no even split, so every way to balance it is tried.
        gk.partition(
            [(0, 1), (1, 2), (0, 3), (3, 4), (0, 5), (5, 6), (6, 7), (6, 8), (6, 9), (2, 10), (4, 11)],
            2,
            contiguous=True,
        )
    gk.partition(_grid(12), 4, initial=np.arange(144) // 48)
    gk.partition(_small(), 4, effort="strong", few_neighbors=True, objective="volume")
    weights = np.random.default_rng(0).integers(1, 30, (144, 2))
    gk.partition(gk.read(_grid(12), node_weight=weights), 16, imbalance=0.01, effort="fast")
    gk.partition(gk.read(_grid(12), node_weight=weights[:, 0]), 40, imbalance=0.001, effort="fast")
    gk.partition(gk.read(_grid(12), node_weight=np.full(144, 2)), 5, min_fill=1)  # The floors are out of reach.


def spectra() -> None:
    for graph in (_small(), _grid(70)):
        gk.bisect(graph, refine=True)
        gk.spectrum(graph, 4)
    gk.spectrum(_random(4500, 4), 4, laplacian="symmetric")
    gk.fiedler(_grid(15) @ _grid(15) + _grid(15))  # It is dense enough for a network, but relaxes slowly.
    gk.fiedler([(0, 1, 1), (1, 2, 1e-30)])  # Only spectrum slicing resolves this.
    gk.fiedler(sparse.kron(np.eye(2), _random(500, 8)) + _path(1000))  # The incomplete factor fails its trial here.
    gk.fiedler(sparse.kronsum(_path(170), 1000 * _path(170)))  # This is factorised in subdomains.
    gk.bottleneck(_torus(5), exact=True)
    gk.spectral_clustering(_small(), 3)
    gk.diffusion_map(_small())


def large_cuts() -> None:
    gk.bisect(_grid(460))  # The cut is narrow, so a band around it is searched.


def communities() -> None:
    gk.analyze(_small())
    for graph in (_small(), _grid(150)):
        gk.roles(graph, gk.leiden(graph, threads=2).labels)
    gk.spectral_clustering(_small(), 3)
    gk.leiden(_random(20_000, 8) > 0)
    gk.mcl(_small())
    gk.mcl(_random(600, 30), inflation=2, select=20, recover=30, tail=0.1)
    with suppress(gk.NotConverged):
        gk.mcl(_grid(6), inflation=1.05)  # It takes so many rounds that recurrences are looked for.
    gk.evaluate(_grid(40), np.arange(1600) // 4, truth=np.arange(1600) // 5)
    gk.evaluate(_grid(150), np.arange(22_500) // 1500)
    gk.leiden(_small()).table("groups")
    # Only a Dask cluster asks for prefixes.
    flow = Flow(np.arange(2), np.zeros(1, np.uint32), np.ones(1, np.float32), np.ones(1, np.float32))
    prefixes_of(flow, 0, prefix_request(flow, flow.peaks), 1e-4)


def weak_points() -> None:
    for algorithm in (gk.components, gk.connectivity, gk.critical_edges, gk.critical_nodes, gk.suggest_edges):
        algorithm(_small())
    scattered = _random(40_000, 2)
    localised(as_csr(scattered.indptr, scattered.indices, scattered.data))


def walks() -> None:
    for arcs in (_random(40, 3, directed=True), _random(3000, 2, directed=True), sparse.triu(_grid(30)) + _grid(30)):
        graph = gk.read(arcs, directed=True)
        gk.strong_components(graph)
        gk.random_walk(graph)
        gk.random_walk(graph, 20, restart=0.15)
    gk.random_walk(_small())
    gk.random_walk(gk.read(_grid(50)), restart=0.15)
    gk.random_walk(gk.read(_random(20_000, 3, directed=True), directed=True), restart=0.15)
    gk.random_walk(gk.read(sparse.triu(_grid(4)), directed=True), dead_ends="stay")
    error_bound(_random(40, 3))  # Only a chain that is too large to eliminate needs this.


def pictures_and_files() -> None:
    gk.plot(gk.components(_small()))
    gk.plot(gk.components(_grid(30)))
    gk.read(_grid(400))
    with TemporaryDirectory() as folder:
        for name in ("graph.graphml", "graph.mci"):
            gk.write(_small(), path := Path(folder, name))
            gk.read(path)
        for name, content in (("path.graph", "2 1\n2\n1\n"), ("triangles.mesh", "2\n1 2 3\n2 3 4\n")):
            (path := Path(folder, name)).write_text(content, encoding="utf-8")
            gk.read(path)


# The longest come first, so that the processes end together.
JOBS = {
    job.__name__: job for job in (partitions, spectra, communities, large_cuts, weak_points, pictures_and_files, walks)
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        JOBS[name]()
