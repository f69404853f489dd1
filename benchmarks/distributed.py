"""On a cluster of two one-thread worker processes. Its scheduler shares the client's process."""

import logging
import os
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from scipy.sparse import triu
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.inputs import delaunay, lfr, load
from benchmarks.measure import header, measure, row
from tests.clusters import local_cluster

CALLS = {
    "mcl": gk.mcl,
    "connectivity": gk.connectivity,
    "fiedler": gk.fiedler,
    "bisect": gk.bisect,
    "partition": partial(gk.partition, parts=64),
}


def beside_local():
    """Graphs of 1M nodes in eight Parquet files, with a thirtieth of the edges as the budget. The local run has both
    cores. The partition has 64 parts."""
    header("graph", "call", "local", "cluster", "ratio", "agreement")
    for name in ("Delaunay 1M", "LFR 1M"):
        with _as_parquet(load(name)) as (folder, edges), _warm_cluster() as client:
            spread, ours = _timed(partial(gk.read, folder, client=client, gather_edges=edges // 30))
            local, theirs = _timed(partial(gk.read, folder))
            row(name, "read", f"{theirs:.3g} s", f"{ours:.3g} s", ours / theirs, "")
            for title, call in CALLS.items():
                (found, ours), (expected, theirs) = _timed(partial(call, spread)), _timed(partial(call, local))
                row(name, title, f"{theirs:.3g} s", f"{ours:.3g} s", ours / theirs, _agreement(found, expected))


def reading():
    """Graphs in eight Parquet files, with a thirtieth of the edges as the budget. The local run has both cores. Only
    the cluster's reading also orders the nodes and coarsens the graph, which the local algorithms do for themselves."""
    header("graph", "edges", "local", "cluster", "ratio")
    with _warm_cluster(calls=()) as client:
        for family in ("triangles", "coauthorship"):
            with _as_parquet(generated(family, 3e6, chosen_set())) as (folder, edges):
                ours = _timed(partial(gk.read, folder, client=client, gather_edges=edges // 30))[1]
                theirs = _timed(partial(gk.read, folder))[1]
            row(family, f"{edges:,}", f"{theirs:.3g} s", f"{ours:.3g} s", ours / theirs)


def mcl_tasks():
    """The tasks that MCL runs for 20,000 edges in 2 blocks, and for 200,000 in 20."""
    header("graph", "2 blocks", "20 blocks", "ratio")
    with local_cluster(silence_logs=logging.ERROR) as client:
        for family in ("triangles", "lfr"):
            counts = []
            for size, blocks in ((20_000, 2), (200_000, 20)):
                with _as_parquet(generated(family, size, chosen_set())) as (folder, _):
                    graph = gk.read(folder, client=client, blocks=blocks)
                    before = _traffic(client)
                    gk.mcl(graph)
                    counts.append((_traffic(client) - before)[0])
            row(family, *(f"{count:,}" for count in counts), counts[1] / counts[0])


def partition_quality():
    """The cut as a multiple of the local default's, with a tenth of the edges as the budget."""
    part_counts, ratios = (2, 8, 64), []
    header("graph", *(f"k = {parts}" for parts in part_counts))
    with _warm_cluster() as client:
        for name in (
            "copter2",
            "mdual",
            "wing",
            "finan512",
            "luxembourg.osm",
            "rgg_n_2_15_s0",
            "cond-mat-2005",
            "LFR 100k",
        ):
            with _as_parquet(load(name)) as (folder, edges):
                graphs = gk.read(folder, client=client, gather_edges=edges // 10), gk.read(folder)
                cuts = np.array([[gk.partition(graph, parts).edge_cut for parts in part_counts] for graph in graphs])
            ratios.append(cuts[0] / cuts[1])
            row(name, *ratios[-1])
    row("**geometric mean**", *map(geometric_mean, zip(*ratios, strict=True)))


def past_a_workers_memory():
    """MCL on LFR 1M, with each worker's memory limit at a third of the local run's peak. It takes a long time."""
    graph = load("LFR 1M")
    gk.mcl("example:grid")
    local = measure(partial(gk.mcl, graph), repeats=1)
    header("local peak", "worker limit", "time", "worker's peak", "client's peak", "workers restarted", "ARI")
    limit = int(local.megabytes / 3)
    with _as_parquet(graph) as (folder, edges), _warm_cluster(memory_limit=f"{limit} MiB") as client:
        del graph
        before = _worker_ids(client)
        with _peaks(client) as peaks:
            found, seconds = _timed(lambda: gk.mcl(gk.read(folder, client=client, gather_edges=edges // 30)))
        restarts, agreement = len(before - _worker_ids(client)), adjusted_rand_score(found.labels, local.value.labels)
    row(f"{local.megabytes:.0f} MB", f"{limit} MB", f"{seconds:.3g} s", *peaks, restarts, agreement)


def growth():
    """As blocks and edges grow tenfold. Moved is what the workers received from each other. The client's peak is on
    top of what it held at the start."""
    header("graph", "edges", "blocks", "call", "time", "tasks", "moved", "worker's peak", "client's peak")
    runs = [
        ("Delaunay", delaunay, 10**5, 2),
        ("Delaunay", delaunay, 10**6, 20),
        ("LFR", lfr, 2 * 10**4, 2),
        ("LFR", lfr, 2 * 10**5, 20),
    ]
    for name, make, nodes, blocks in runs:
        with _as_parquet(make(nodes)) as (folder, edges), _warm_cluster() as client:
            read = partial(gk.read, folder, client=client, gather_edges=edges // 30, blocks=blocks)
            graph = read()
            for title, call in {
                "read": read,
                **{each: partial(CALLS[each], graph) for each in ("mcl", "fiedler", "partition")},
            }.items():
                before = _traffic(client)
                with _peaks(client) as peaks:
                    seconds = _timed(call)[1]
                tasks, moved = _traffic(client) - before
                row(
                    name,
                    f"{edges:,}",
                    blocks,
                    title,
                    f"{seconds:.3g} s",
                    f"{tasks:,}",
                    f"{moved / 2**20:,.0f} MB",
                    *peaks,
                )


def _agreement(found, expected):
    match found:
        case gk.Partition():
            return f"cut {found.edge_cut / expected.edge_cut:.3f}×, imbalance {found.imbalance:.3f}"
        case gk.Fiedler():
            return f"λ2 within {abs(found.value / expected.value - 1):.0e}"
        case gk.Connectivity():
            error = abs(found.largest_component_connectivity / expected.largest_component_connectivity - 1)
            verdict = "identical" if np.array_equal(found.labels, expected.labels) else "differ"
            return f"components {verdict}, λ2 within {error:.0e}"
    return f"ARI {adjusted_rand_score(found.labels, expected.labels):.4g}"


@contextmanager
def _as_parquet(graph):
    edges = triu(graph.adjacency).tocoo()
    with TemporaryDirectory() as folder:
        for number, some in enumerate(np.array_split(np.random.default_rng(0).permutation(edges.nnz), 8)):
            pd.DataFrame({"source": edges.row[some], "target": edges.col[some]}).to_parquet(
                Path(folder, f"{number}.parquet")
            )
        yield folder, edges.nnz


@contextmanager
def _warm_cluster(calls=CALLS, **options):
    with local_cluster(silence_logs=logging.ERROR, **options) as client, _as_parquet(delaunay(40_000)) as (folder, _):
        for graph in (gk.read(folder, client=client, gather_edges=5000), gk.read(folder)):
            for name in calls:
                CALLS[name](graph)
        del graph
        yield client


def _timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def _worker_ids(client):
    return set(client.run(os.getpid).values())


def _traffic(client):
    counts = client.run(
        lambda dask_worker: (dask_worker.state.executed_count, dask_worker.transfer_outgoing_bytes_total)
    )
    return np.sum(list(counts.values()), axis=0)


@contextmanager
def _peaks(client):
    """Yields a list, which gets the fullest worker's peak and the client's."""
    processes, peaks, done = [*map(psutil.Process, _worker_ids(client)), psutil.Process()], [], threading.Event()
    most = np.zeros(len(processes))
    start = processes[-1].memory_info().rss

    def watch():
        while not done.wait(0.05):
            np.maximum(most, [each.memory_info().rss if each.is_running() else 0 for each in processes], out=most)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
    peaks += [f"{most[:-1].max() / 2**20:.0f} MB", f"{max(most[-1] - start, 0) / 2**20:.0f} MB"]


TABLES = [beside_local, reading, mcl_tasks, partition_quality, past_a_workers_memory, growth]
