"""The benchmarks' graphs, by name."""

import os
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from scipy.sparse import csr_array, load_npz, save_npz
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay

import graphkit as gk

_METIS_EXAMPLES = Path("/usr/share/doc/libmetis-dev/examples/graphs")  # Debian's libmetis-doc
_NETWORKS = {
    "BioGRID": "yeast/biogrid_physical.txt",
    "ca-CondMat": "ca-CondMat.txt",
    "ca-AstroPh": "ca-AstroPh.edges.tsv",
    "facebook_combined": "facebook_combined.txt",
}
_GENERATED = {
    "Delaunay 1M": lambda: delaunay(10**6),
    "Delaunay 10M": lambda: delaunay(10**7),
    "LFR 100k": lambda: lfr(10**5),
    "LFR 1M": lambda: lfr(10**6),
}


def data():
    if not os.environ.get("GRAPHKIT_DATA"):
        raise SystemExit("Set GRAPHKIT_DATA to the folder of graphs; see docs/benchmarks.md.")
    return Path(os.environ["GRAPHKIT_DATA"])


def path_of(name):
    if name in _NETWORKS:
        return data() / "networks" / _NETWORKS[name]
    folders = data() / "partition", data() / "partition/dimacs10", _METIS_EXAMPLES
    return next(path for folder in folders if (path := folder / f"{name}.graph").exists())


def load(name):
    if name in _GENERATED:
        return _GENERATED[name]()
    return gk.read(path_of(name))


def giant(graph):
    labels = connected_components(graph.adjacency)[1]
    nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
    return gk.read(graph.adjacency[nodes][:, nodes])


def delaunay(points):
    """Random points in the unit square, numbered as they were drawn."""

    def make():
        starts, neighbours = Delaunay(np.random.default_rng(0).random((points, 2))).vertex_neighbor_vertices
        return csr_array((np.ones(len(neighbours), bool), neighbours, starts))

    return kept(f"delaunay-{points}", make)


def lfr(nodes):
    """Planted communities of 20 to 200 nodes, mean degree 20, mixing 0.3."""

    def make():
        import networkit

        networkit.setSeed(0, False)
        generator = networkit.generators.LFRGenerator(nodes)
        generator.generatePowerlawDegreeSequence(20, 100, -2)
        generator.generatePowerlawCommunitySizeSequence(20, 200, -1)
        generator.setMu(0.3)
        ends = np.fromiter(generator.generate().iterEdges(), np.dtype((np.int32, 2))).T
        return csr_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(nodes, nodes))

    return kept(f"lfr-{nodes}", make)


def kept(name, make):
    """Generated graphs are slow to make, so they are cached."""
    path = user_cache_path("graphkit", ensure_exists=True) / f"benchmark-{name}.npz"
    if not path.exists():
        save_npz(path, make(), compressed=False)
    return gk.read(load_npz(path))
