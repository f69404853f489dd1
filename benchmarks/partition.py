import csv
import ctypes
from functools import partial
from statistics import geometric_mean

import kahip
import meshio
import networkx as nx
import numpy as np
import pymetis
from scipy.spatial import Delaunay

import graphkit as gk
from benchmarks.inputs import data, load
from benchmarks.measure import header, measure, row

SEEDS = range(3)
_KAHIP_STRONG = 2


def beside_metis():
    """Geometric means over k = 2, 8, 32 and 64, at 3% imbalance and three seeds, as multiples of METIS's."""
    runs = [(effort, threads) for effort in ("fast", "default") for threads in (None, 1)]
    header("graph", "fast: cut", "time", "1 thread", "default: cut", "time", "1 thread", "MB", "METIS's MB")
    _warm_up()
    archive, large, every = [], [], []
    for name in [*(path.stem for path in sorted((data() / "partition").rglob("*.graph"))), "copter2", "mdual"]:
        graph, ratios = load(name), []
        for parts in (2, 8, 32, 64):
            peer = measure(partial(_metis, _adjacency(graph), parts), repeats=3)
            ours = [
                measure(partial(_ours, graph, parts, effort=effort, threads=threads), 3) for effort, threads in runs
            ]
            times = [each.seconds / peer.seconds for each in ours]
            ratios.append([ours[0].value / peer.value, *times[:2], ours[2].value / peer.value, *times[2:]])
        row(name, *_means(ratios), round(ours[2].megabytes), round(peer.megabytes))
        every += ratios
        large += ratios * (graph.node_count > 50_000)
        archive += ratios[1:3] * (data() / "partition" / f"{name}.graph").exists()
    for name, ratios in {"all": every, "above 50,000 nodes": large, "Walshaw archive, k = 8 and 32": archive}.items():
        row(f"**{name}**", *_means(ratios), "", "")


def beside_kahip():
    """effort="strong", as multiples of KaHIP strong: the archive's graphs under 20,000 nodes and 100,000 edges,
    k = 2, 8, 32 and 64, one seed. KaHIP has one thread."""
    header("graph", "cut", "time")
    _warm_up()
    every = []
    for path in sorted((data() / "partition").glob("*.graph")):
        graph, ratios = gk.read(path), []
        if graph.node_count < 20_000 and graph.edge_count < 100_000:
            arrays = [1] * graph.node_count, graph.indptr.tolist(), [1] * len(graph.indices), graph.indices.tolist()
            for parts in (2, 8, 32, 64):
                peer = measure(partial(kahip.kaffpa, *arrays, parts, 0.03, True, 0, _KAHIP_STRONG), repeats=1)
                ours = measure(partial(_ours, graph, parts, [0], effort="strong"), repeats=1)
                ratios.append([ours.value / peer.value[0], ours.seconds / peer.seconds])
            row(path.stem, *_means(ratios))
            every += ratios
    row("**all**", *_means(every))


def beside_best_known():
    """effort="strong", k = 2, 5% imbalance, three seeds: the cut as a multiple of the reference bisection's."""
    with (data() / "partition/reference_bisections.csv").open() as file:
        known = {entry["graph"]: int(entry["cut"]) * len(SEEDS) for entry in csv.DictReader(file)}
    ratios = {name: _ours(load(name), 2, effort="strong", imbalance=0.05) / cut for name, cut in known.items()}
    header(*ratios, "**all**")
    row(*ratios.values(), geometric_mean(ratios.values()))


def social_network():
    """LFR 100k, whose coarse levels are dense. Three seeds, as multiples of METIS's."""
    header("parts", "cut", "time")
    _warm_up()
    graph = load("LFR 100k")
    for parts in (2, 8, 64):
        peer, ours = measure(partial(_metis, _adjacency(graph), parts)), measure(partial(_ours, graph, parts))
        row(parts, ours.value / peer.value, ours.seconds / peer.seconds)


def scale():
    """1,024 parts. Memory is on top of the graph's own."""
    header("graph", "graphkit", "the graph's MB", "cut", "METIS", "cut")
    _warm_up()
    for name in ("Delaunay 1M", "Delaunay 10M"):
        graph = load(name)
        ours, peer = measure(partial(_ours, graph, 1024, [0])), measure(partial(_metis, _adjacency(graph), 1024, [0]))
        row(name, ours, (graph.indices.nbytes * 3 + graph.indptr.nbytes) >> 20, int(ours.value), peer, peer.value)


def dual_graph():
    """From a million tetrahedra in memory to their dual graph, beside METIS_MeshToDual in Debian's libmetis."""
    points = np.random.default_rng(0).random((150_000, 3))
    cells = Delaunay(points).simplices.astype(np.int32)
    mesh, library = meshio.Mesh(points, [("tetra", cells)]), ctypes.CDLL("libmetis.so.5")
    arguments = [len(cells)], [len(points)], np.arange(0, cells.size + 1, 4), cells.ravel(), [3], [0], [0, 0], [0, 0]
    arrays = [np.array(argument, np.int32) for argument in arguments]  # the last two receive pointers
    peer = measure(lambda: library.METIS_MeshToDual(*(ctypes.c_void_p(array.ctypes.data) for array in arrays)))
    header("cells", "graphkit", "METIS")
    row(len(cells), measure(lambda: gk.read(mesh).edge_count), peer)


def rebalancing():
    """copter2 in 32 parts, after the nodes of four parts have become half as heavy again."""
    graph = load("copter2")
    before = gk.partition(graph, 32)
    plain = nx.from_scipy_sparse_array(graph.adjacency)
    nx.set_node_attributes(plain, dict(enumerate(np.where(before.labels < 4, 1.5, 1))), "load")
    heavier = gk.read(plain, node_weight="load")
    after = gk.partition(heavier, 32, initial=before.labels)
    header("", "nodes moved", "cut")
    row("initial=", after.moved, int(after.edge_cut))
    row("afresh", after.moved_afresh, int(gk.partition(heavier, 32).edge_cut))


def _warm_up():
    gk.partition(load("wing"), 8)


def _ours(graph, parts, seeds=SEEDS, **options):
    return sum(gk.partition(graph, parts, seed=seed, **options).edge_cut for seed in seeds)


def _adjacency(graph):
    return pymetis.CSRAdjacency(graph.indptr.astype(np.int64), graph.indices.astype(np.int64))


def _metis(adjacency, parts, seeds=SEEDS):
    options = (pymetis.Options(seed=seed, ufactor=30) for seed in seeds)
    return sum(pymetis.part_graph(parts, adjacency, recursive=False, options=each)[0] for each in options)


def _means(ratios):
    return [round(geometric_mean(column), 3) for column in zip(*ratios, strict=True)]


TABLES = [beside_metis, beside_kahip, beside_best_known, social_network, scale, dual_graph, rebalancing]
