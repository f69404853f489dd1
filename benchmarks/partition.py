import csv
import ctypes
import math
import re
import time
from functools import partial, reduce
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import kahip
import kaminpar
import meshio
import networkx as nx
import numpy as np
import pymetis
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array, diags_array, kronsum
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.inputs import data, load
from benchmarks.measure import Measurement, header, measure, measure_here, measure_program, row

_MESH_EDGES = {"triangles": 320_000, "tetrahedra": 320_000, "hexahedra": 320_000}
_MESH_PARTS = (8, 64, 512, 4096, 16_384)
_NETWORKS = ("coauthorship", "email", "hyperbolic", "rmat", "attachment", "lfr")
_NETWORK_EDGES = 100_000
_NETWORK_PARTS = (8, 64, 1024)
_LARGE_NETWORK_PARTS = (8, 256, 4096)
_CONTIGUOUS_PARTS = (8, 32, 256)
_KAHIP_STRONG = 2


def meshes():
    """Cut / time as multiples of METIS's, at 3% imbalance. graphkit also bounds each part from below, and has two
    threads; METIS has one."""
    header("mesh", "effort", *(f"k = {parts:,}" for parts in _MESH_PARTS), "all")
    _warm_up()
    ratios = {}
    for family, edges in _MESH_EDGES.items():
        graph = generated(family, edges, chosen_set())
        peers = [measure(partial(_metis, _adjacency(graph), parts, [0]), repeats=2) for parts in _MESH_PARTS]
        for effort in ("fast", "default"):
            ours = [
                measure(partial(_ours, graph, parts, [0], effort=effort, threads=2), repeats=2) for parts in _MESH_PARTS
            ]
            _ratio_row(f"{family}, {graph.node_count:,}", effort, ours, peers, ratios)
    _mean_rows(ratios)


def networks():
    """Cut / time at 3% imbalance with min_fill=0, on two threads: fast as multiples of KaMinPar's default preset,
    and default as multiples of its eco preset."""
    header("network", "effort", *(f"k = {parts:,}" for parts in _NETWORK_PARTS), "all")
    _warm_up()
    ratios = {}
    for family in _NETWORKS:
        graph = generated(family, _NETWORK_EDGES, chosen_set())
        with TemporaryDirectory() as folder:
            gk.write(graph, path := f"{folder}/network.graph")
            for effort, preset in (("fast", "default"), ("default", "eco")):
                peers = [measure(partial(_kaminpar, path, parts, preset), repeats=1).value for parts in _NETWORK_PARTS]
                job = partial(_ours, graph, seeds=[0], effort=effort, min_fill=0, threads=2)
                ours = [measure(partial(job, parts), repeats=1) for parts in _NETWORK_PARTS]
                _ratio_row(f"{family}, {graph.node_count:,}", effort, ours, peers, ratios)
    _mean_rows(ratios)


def large_networks():
    """The default effort on networks of about 5M edges, as multiples of KaMinPar's default preset, as above."""
    header("network", "effort", *(f"k = {parts:,}" for parts in _LARGE_NETWORK_PARTS), "all")
    _warm_up()
    ratios = {}
    for family in _NETWORKS:
        graph = generated(family, 5e6, chosen_set())
        with TemporaryDirectory() as folder:
            gk.write(graph, path := f"{folder}/network.graph")
            peers = [
                measure(partial(_kaminpar, path, parts, "default"), repeats=1).value for parts in _LARGE_NETWORK_PARTS
            ]
        job = partial(_ours, graph, seeds=[0], min_fill=0, threads=2)
        ours = [measure(partial(job, parts), repeats=1) for parts in _LARGE_NETWORK_PARTS]
        _ratio_row(f"{family}, {graph.node_count:,}", "default", ours, peers, ratios)
    _mean_rows(ratios)


def contiguous():
    """Over five seeds: the mean and the worst cut as multiples of the mean of `gpmetis -contig`, and the time as a
    multiple of a call without `contiguous`."""
    header("domain", *(f"k = {parts:,}" for parts in _CONTIGUOUS_PARTS), "all")
    gk.partition(_pores((100, 100), 2, 0.6), 8, contiguous=True)
    domains = {
        "coastline": _pores((400, 400), 4, 0.62),
        "porous rock": _pores((70, 70, 70), 2, 0.25),
        "roads": generated("roads", 3e5, chosen_set()),
    }
    for name, graph in domains.items():
        with TemporaryDirectory() as folder:
            gk.write(graph, path := f"{folder}/domain.graph")
            ratios = [_contiguous_ratios(graph, path, parts) for parts in _CONTIGUOUS_PARTS]
        row(
            f"{name}, {graph.node_count:,}",
            *("{:.2f}, {:.2f} / {:.1f}".format(*each) for each in [*ratios, _means(ratios)]),
        )


def tiny_graphs():
    """Milliseconds for a call on a graph of under 100 nodes."""
    sources = {"karate club": nx.karate_club_graph(), "Les Misérables": nx.les_miserables_graph()}
    sources["9 × 11 grid"] = nx.grid_2d_graph(9, 11)
    header("graph", *(f"k = {parts}" for parts in (2, 4, 8, 16)))
    for name, source in sources.items():
        jobs = [partial(gk.partition, gk.read(source), parts) for parts in (2, 4, 8, 16)]
        row(name, *(1000 * measure(job, repeats=51).seconds for job in jobs if job()))


def beside_kahip():
    """effort="strong", as multiples of KaHIP strong: the archive's graphs under 5,000 nodes, k = 2 and 16, one seed.
    KaHIP has one thread, and graphkit two."""
    header("graph", "cut", "time")
    _warm_up()
    every = []
    for path in sorted((data() / "partition").glob("*.graph")):
        graph, ratios = gk.read(path), []
        if graph.node_count < 5_000:
            arrays = [1] * graph.node_count, graph.indptr.tolist(), [1] * len(graph.indices), graph.indices.tolist()
            for parts in (2, 16):
                peer = measure(partial(kahip.kaffpa, *arrays, parts, 0.03, True, 0, _KAHIP_STRONG), repeats=1)
                ours = measure(partial(_ours, graph, parts, [0], effort="strong", threads=2), repeats=1)
                ratios.append([ours.value / peer.value[0], ours.seconds / peer.seconds])
            row(path.stem, *_means(ratios))
            every += ratios
    row("**all**", *_means(every))


def beside_best_known():
    """effort="strong", k = 2, 5% imbalance, on Walshaw's archive: the cut as a multiple of the reference's."""
    with (data() / "partition/reference_bisections.csv").open() as file:
        known = {entry["graph"]: int(entry["cut"]) for entry in csv.DictReader(file)}
    ratios = {name: _ours(load(name), 2, [0], effort="strong", imbalance=0.05) / cut for name, cut in known.items()}
    header(*ratios, "**all**")
    row(*ratios.values(), geometric_mean(ratios.values()))


def scale():
    """1,024 parts. Memory is on top of the graph's own."""
    header("graph", "graphkit", "the graph's MB", "cut", "METIS", "cut")
    _warm_up()
    graph = load(name := "Delaunay 1M")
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


def _pores(shape, width, share):
    """Return the largest connected set of a grid's cells where smoothed noise is in its lowest share."""
    noise = gaussian_filter(np.random.default_rng(10 * chosen_set()).normal(size=shape), width)
    is_open = (noise < np.quantile(noise, share)).ravel()
    paths = [diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side)) for side in shape[::-1]]
    cells = csr_array(reduce(kronsum, paths))[is_open][:, is_open]
    labels = connected_components(cells)[1]
    is_kept = labels == np.bincount(labels).argmax()
    return gk.read(cells[is_kept][:, is_kept])


def _contiguous_ratios(graph, path, parts):
    seeds = range(5)
    reports = [measure_program("gpmetis", "-contig", "-nooutput", f"-seed={seed}", path, str(parts)) for seed in seeds]
    peer = np.mean([int(re.search(r"Edgecut: (\d+)", report.value)[1]) for report in reports])
    plain = [measure_here(partial(_ours, graph, parts, [seed]), repeats=1, patience=0) for seed in seeds]
    ours = [
        measure_here(partial(_ours, graph, parts, [seed], contiguous=True), repeats=1, patience=0) for seed in seeds
    ]
    cuts = np.array([each.value for each in ours]) / peer
    return cuts.mean(), cuts.max(), sum(each.seconds for each in ours) / sum(each.seconds for each in plain)


def _warm_up():
    for family in ("tetrahedra", "coauthorship"):
        gk.partition(generated(family, 100_000, chosen_set()), 64)


def _ours(graph, parts, seeds, **options):
    return sum(gk.partition(graph, parts, seed=seed, **options).edge_cut for seed in seeds)


def _adjacency(graph):
    return pymetis.CSRAdjacency(graph.indptr.astype(np.int64), graph.indices.astype(np.int64))


def _metis(adjacency, parts, seeds):
    options = (pymetis.Options(seed=seed, ufactor=30) for seed in seeds)
    return sum(pymetis.part_graph(parts, adjacency, recursive=False, options=each)[0] for each in options)


def _kaminpar(path, parts, preset):
    """KaMinPar takes a graph only from a file, whose reading is not timed."""
    graph = kaminpar.load_graph(path, kaminpar.GraphFileFormat.METIS, compress=False)
    solver = kaminpar.KaMinPar(2, kaminpar.context_by_name(preset))
    start = time.perf_counter()
    labels = solver.compute_partition(graph, parts, 0.03)
    return Measurement(time.perf_counter() - start, math.nan, kaminpar.edge_cut(graph, labels))


def _ratio_row(name, effort, ours, peers, rows_by_effort):
    ratios = [(own.value / peer.value, own.seconds / peer.seconds) for own, peer in zip(ours, peers, strict=True)]
    rows_by_effort.setdefault(effort, []).append(ratios)
    row(name, effort, *_cells(ratios))


def _mean_rows(rows_by_effort):
    for effort, rows in rows_by_effort.items():
        row("**all**", effort, *_cells([_means(column) for column in zip(*rows, strict=True)]))


def _cells(ratios):
    return [f"{cut:.3f} / {seconds:.2f}" for cut, seconds in [*ratios, _means(ratios)]]


def _means(ratios):
    return [round(geometric_mean(column), 3) for column in zip(*ratios, strict=True)]


TABLES = [meshes, networks, large_networks, contiguous, beside_best_known, tiny_graphs, beside_kahip, scale, dual_graph]
