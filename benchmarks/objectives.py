import re
import subprocess
import time
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.inputs import load
from benchmarks.measure import header, row


def volume():
    """objective="volume" at 3% imbalance, as multiples of `gpmetis -objtype=vol`. Times are CPU times."""
    header("graph", "parts", "volume", "time")
    every = []
    for name, graph in _meshes():
        for parts in (8, 128, 2048):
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


def _meshes():
    gk.partition(load("wing"), 8, objective="volume")  # This loads the kernels.
    yield "mdual", load("mdual")
    for family in ("triangles", "tetrahedra", "hexahedra"):
        yield family, gk.read(generated(family, 3.2e5, chosen_set()), directed=False)


def _ours(graph, parts, **options):
    start = time.process_time()
    return gk.partition(graph, parts, **options), time.process_time() - start


def _metis(graph, parts, flag):
    with TemporaryDirectory() as folder:
        gk.write(graph, path := Path(folder, "mesh.graph"))
        text = subprocess.check_output(["gpmetis", "-ufactor=30", flag, path, str(parts)], text=True)
    patterns = {"cut": r"Edgecut: (\d+)", "volume": r"volume: (\d+)", "most": r"connectivity: max: (\d+)"}
    figures = {name: int(re.search(pattern, text)[1]) for name, pattern in patterns.items()}
    return figures, float(re.search(r"Partitioning:\s+([\d.]+)", text)[1])


TABLES = [volume, hierarchy, few_neighbors]
