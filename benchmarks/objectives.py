import re
import subprocess
import time
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.measure import header, row


def volume():
    """objective="volume" at 3% imbalance, as multiples of `gpmetis -objtype=vol`. Times are CPU times."""
    header("graph", "parts", "volume", "time")
    every = []
    for name, graph in _meshes():
        for parts in (8, 128, 1024):
            ours, seconds = _ours(graph, parts, objective="volume")
            peer, peer_seconds = _metis(graph, parts, "-objtype=vol")
            every.append([ours.communication_volume / peer["volume"], seconds / peer_seconds])
            row(name, parts, *every[-1])
    row("**all**", "", *map(geometric_mean, zip(*every, strict=True)))


def hierarchy():
    """hierarchy=[8, 8]: the cut between machines as a multiple of the 8-way cut, and the whole of the 64-way cut."""
    header("graph", "between machines", "whole cut", "lightest", "heaviest")
    every = []
    for name, graph in _meshes():
        nested, (machines, cores) = gk.partition(graph, 64, hierarchy=[8, 8]), (gk.partition(graph, k) for k in (8, 64))
        between, whole = nested.hierarchy_cuts
        every.append([between / machines.edge_cut, whole / cores.edge_cut, nested.lightest, 1 + nested.imbalance])
        row(name, *every[-1])
    row("**all**", *map(geometric_mean, zip(*every, strict=True)))


def few_neighbors():
    """The most neighbours that one of 256 parts has, and the cut as a multiple of that of `gpmetis -minconn`."""
    header("graph", "graphkit", "few_neighbors", "gpmetis -minconn", "cut")
    for name, graph in _meshes():
        few, peer = gk.partition(graph, 256, few_neighbors=True), _metis(graph, 256, "-minconn")[0]
        row(name, gk.partition(graph, 256).max_neighbors, few.max_neighbors, peer["most"], few.edge_cut / peer["cut"])


def constraints():
    """Three balance constraints in 64 parts at 3%, beside gpmetis: the cut and CPU time as multiples of its own, and
    the most neighbours of a part. "Regions" gives each of 16 regions random weights, and in "phases" each constraint
    is active in some of them (Karypis and Kumar 1998, Multilevel algorithms for multi-constraint graph partitioning).
    """
    header("graph", "weights", "cut", "time", "neighbours", "gpmetis's", "imbalance", "gpmetis's")
    random = np.random.default_rng(chosen_set())
    for name, plain in _meshes():
        regions = gk.partition(plain, 16, effort="fast").labels
        phases = np.column_stack([random.permutation(16) < active for active in (16, 12, 8)])
        for kind, weights in (("regions", random.integers(1, 20, (16, 3))), ("phases", phases.astype(int))):
            graph = gk.read(plain.adjacency, node_weight=weights[regions])
            (ours, seconds), (peer, peer_seconds) = _ours(graph, 64), _metis(graph, 64)
            ratios = ours.edge_cut / peer["cut"], seconds / peer_seconds
            row(name, kind, *ratios, ours.max_neighbors, peer["most"], ours.imbalance, peer["imbalance"])


def _meshes():
    gk.partition(generated("tetrahedra", 2e4, chosen_set()), 8, objective="volume")  # This loads the kernels.
    for family in ("triangles", "tetrahedra", "hexahedra"):
        yield family, gk.read(generated(family, 3.2e5, chosen_set()), directed=False)


def _ours(graph, parts, **options):
    start = time.process_time()
    return gk.partition(graph, parts, **options), time.process_time() - start


def _metis(graph, parts, *flags):
    with TemporaryDirectory() as folder:
        gk.write(graph, path := Path(folder, "mesh.graph"))
        text = subprocess.check_output(["gpmetis", "-ufactor=30", *flags, path, str(parts)], text=True)
    patterns = {"cut": r"Edgecut: (\d+)", "volume": r"volume: (\d+)", "most": r"connectivity: max: (\d+)"}
    figures = {name: int(re.search(pattern, text)[1]) for name, pattern in patterns.items()}
    imbalance = max(map(float, re.findall(r"constraint #\d+:\s+([\d.]+)", text))) - 1
    return figures | {"imbalance": imbalance}, float(re.search(r"Partitioning:\s+([\d.]+)", text)[1])


TABLES = [volume, hierarchy, few_neighbors, constraints]
