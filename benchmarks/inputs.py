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
_FILES = {
    "BioGRID": "networks/yeast/biogrid_physical.txt",
    "ca-CondMat": "networks/ca-CondMat.txt",
    "ca-AstroPh": "networks/ca-AstroPh.edges.tsv",
    "facebook_combined": "networks/facebook_combined.txt",
    "ca-GrQc": "formats/ca-GrQc.txt",
    "STRING E. coli": "formats/511145.protein.physical.links.v12.0.txt.gz",
    "Krogan extended": "networks/yeast/krogan2006_extended.txt",
    "email-Eu-core": "networks/email-Eu-core.txt",
    "facebook-pages": "networks/facebook-pages.edges.csv",
    "pubmed": "networks/pubmed.edges.tsv",
    "aerofoil": "meshes/triangular_aerofoil_hex_v41.msh",
    "gridap": "meshes/gridap_demo_tet_v41.msh",
    "rocker-arm": "meshes/rocker-arm.obj",
}
TUNING, CHECKING = 1, 2
PUBLIC = {
    TUNING: {
        "meshes": ("copter2", "mdual"),
        "networks": ("BioGRID", "ca-CondMat", "ca-AstroPh", "facebook_combined", "as-22july06"),
        "roads": ("luxembourg.osm",),
    },
    CHECKING: {
        "meshes": ("aerofoil", "gridap", "rocker-arm", "wing", "fe_pwt", "bcsstk29"),
        "networks": (
            "ca-GrQc",
            "STRING E. coli",
            "Krogan extended",
            "email-Eu-core",
            "facebook-pages",
            "pubmed",
            "cond-mat-2005",
            "PGPgiantcompo",
        ),
        "roads": ("uk",),
    },
}
"""Real public graphs. The speed of the eigensolver, MCL and random walks is tuned on none of the checking set.

The partitioner was tuned on Walshaw's and the DIMACS 10 graphs, and spectral clustering on the labelled networks.
For those two methods, only the first three meshes and the first three networks are a check.
"""
_GENERATED = {
    "Delaunay 1M": lambda: delaunay(10**6),
    "Delaunay 10M": lambda: delaunay(10**7),
    "LFR 100k": lambda: lfr(10**5),
    "LFR 1M": lambda: lfr(10**6),
}


def chosen_set():
    return TUNING if os.environ.get("GRAPHKIT_BENCHMARK_SET") == "tuning" else CHECKING


def public(kind):
    """Return the names of the chosen set's real "meshes", "networks" or "roads", for `load` and `path_of`."""
    return PUBLIC[chosen_set()][kind]


def data():
    if not os.environ.get("GRAPHKIT_DATA"):
        raise SystemExit("Set GRAPHKIT_DATA to the folder of graphs; see docs/benchmarks.md.")
    return Path(os.environ["GRAPHKIT_DATA"])


def path_of(name):
    if name in _FILES:
        return data() / _FILES[name]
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

        networkit.setNumberOfThreads(1)  # The graph would else depend on the machine's cores.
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
    return gk.read(load_npz(path), directed=False)
