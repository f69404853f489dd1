"""The benchmarks' graphs, by name."""

import os
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

import graphkit as gk

_METIS_EXAMPLES = Path("/usr/share/doc/libmetis-dev/examples/graphs")  # Debian's libmetis-doc
_NETWORKS = {
    "BioGRID": "yeast/biogrid_physical.txt",
    "ca-CondMat": "ca-CondMat.txt",
    "ca-AstroPh": "ca-AstroPh.edges.tsv",
    "facebook_combined": "facebook_combined.txt",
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
    path = path_of(name)
    return gk.read(_metis_matrix(path) if path.suffix == ".graph" else path)


def giant(graph):
    labels = connected_components(graph.adjacency)[1]
    nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
    return gk.read(graph.adjacency[nodes][:, nodes])


def _metis_matrix(path):
    head, *lines = (line.split() for line in path.read_text().splitlines() if not line.startswith("%"))
    count = int(head[0])
    rows = (lines + [[]] * count)[:count]
    indices = np.array([cell for row in rows for cell in row], int) - 1
    return csr_array((np.ones(len(indices)), indices, np.cumsum([0, *map(len, rows)])), shape=(count, count))
