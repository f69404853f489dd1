from functools import partial

import numpy as np
import pymetis

import graphkit as gk
from benchmarks.inputs import data, load
from benchmarks.measure import geometric_mean, header, measure, row


def beside_metis():
    """3% imbalance, three seeds."""
    header("graph", "k", "graphkit", "METIS", "cut / METIS's", "time / METIS's")
    cuts, times = [], []
    for path in sorted((data() / "partition").glob("*.graph")):
        graph = load(path.stem)
        adjacency = pymetis.CSRAdjacency(graph.indptr.astype(np.int64), graph.indices.astype(np.int64))
        gk.partition(graph, 8)
        for parts in (8, 32):
            ours, peer = measure(partial(_ours, graph, parts)), measure(partial(_metis, adjacency, parts))
            cuts.append(ours.value / peer.value)
            times.append(ours.seconds / peer.seconds)
            row(path.stem, parts, ours, peer, cuts[-1], times[-1])
    row("geometric mean", "", "", "", geometric_mean(cuts), geometric_mean(times))


def _ours(graph, parts):
    return sum(gk.partition(graph, parts, seed=seed).edge_cut for seed in range(3))


def _metis(adjacency, parts):
    options = (pymetis.Options(seed=seed, ufactor=30) for seed in range(3))
    return sum(pymetis.part_graph(parts, adjacency, recursive=False, options=each)[0] for each in options)


TABLES = [beside_metis]
