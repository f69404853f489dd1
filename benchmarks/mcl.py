import os
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
from scipy.sparse import triu
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from benchmarks.inputs import data, load
from benchmarks.measure import header, measure, measure_program, row

GRAPHS = "BioGRID", "ca-CondMat", "ca-AstroPh", "facebook_combined", "as-22july06", "copter2", "LFR 100k"


def _beside_mcl(inflation):
    def table():
        header("graph", "graphkit", "mcl", "speed-up", "ARI", "ARI of mcl -scheme 1")
        gk.mcl(load("facebook_combined"))
        speed_ups, agreements = [], []
        limit = float(os.environ.get("GRAPHKIT_BENCH_LIMIT", 3600))
        for name in GRAPHS:
            with _as_abc(name) as path:
                ours = measure(partial(gk.mcl, path, inflation), timeout=limit)
                if not ours.finished:
                    row(name, ours, "not run", "", "", "")
                    continue
                peer = _mcl(path, inflation, limit=limit)
                speed_ups.append(peer.seconds / ours.seconds)
                if not peer.finished:
                    row(name, ours, peer, f"> {speed_ups[-1]:.3g}", "", "")
                    continue
                theirs, rough = _labels(peer, ours.value.ids), ""
                agreements.append(adjusted_rand_score(ours.value.labels, theirs))
                if agreements[-1] < 0.98:
                    rough = adjusted_rand_score(_labels(_mcl(path, inflation, "-scheme", 1), ours.value.ids), theirs)
            row(name, ours, peer, speed_ups[-1], agreements[-1], rough)
        row("**mean**", "", "", geometric_mean(speed_ups), np.mean(agreements), "")

    table.__name__ = f"inflation_{inflation}"
    table.__doc__ = "Beside `mcl -te 2`, both reading the same file. GRAPHKIT_BENCH_LIMIT caps each run's seconds."
    return table


def complexes():
    """CYC2008's complexes that some cluster of three or more matches, with an overlap |A∩B|²/(|A||B|) ≥ 0.25."""
    folder = data() / "networks/yeast"
    known = [set(line.split()) for line in (folder / "CYC2008_complexes.txt").read_text().splitlines()]

    def recovered(ids, labels):
        clusters = [set(np.array(ids)[labels == label]) for label in np.flatnonzero(np.bincount(labels) >= 3)]
        return sum(any(len(a & b) ** 2 >= 0.25 * len(a) * len(b) for b in clusters) for a in known)

    header("network", "graphkit", "mcl")
    for name in ("collins2007", "krogan2006_core", "krogan2006_extended"):
        ours = gk.mcl(folder / f"{name}.txt")
        row(
            name,
            recovered(ours.ids, ours.labels),
            recovered(ours.ids, _labels(_mcl(folder / f"{name}.txt", 2), ours.ids)),
        )


def published():
    """Agreement with published clusterings."""
    folder = data() / "networks/protein_similarity"
    runs = {
        "blastp_mcl_I60.txt": (gk.read(folder / "blastp_evalues.abc", transform="neg-log10", parallel="max"), 6),
        "orthofinder_mcl_I15.mci": (gk.read(folder / "orthofinder_graph.mci", directed=True), 1.5),
    }
    header("clustering", "ARI")
    for name, (graph, inflation) in runs.items():
        row(name, gk.evaluate(graph, gk.mcl(graph, inflation), truth=folder / name).adjusted_rand)


def scale():
    """Inflation 2, from a graph in memory."""
    header("graph", "graphkit")
    gk.mcl(load("facebook_combined"))
    for name in ("LFR 100k", "LFR 1M"):
        row(name, measure(partial(gk.mcl, load(name))))
    row("star of 100,000 leaves", measure(partial(gk.mcl, gk.read(nx.star_graph(100_000)))))


@contextmanager
def _as_abc(name):
    with TemporaryDirectory() as folder:
        path, edges = Path(folder, "graph.abc"), triu(load(name).adjacency).tocoo()
        path.write_text("".join(f"{a}\t{b}\n" for a, b in zip(edges.row, edges.col, strict=True)))
        yield path


def _mcl(path, inflation, *flags, limit=0):
    return measure_program("mcl", path, "--abc", "-I", inflation, "-te", 2, *flags, "-o", "-", limit=limit)


def _labels(run, ids):
    labels = {node: label for label, line in enumerate(run.value.splitlines()) for node in line.split("\t")}
    return np.array([labels[str(node)] for node in ids])


TABLES = [*map(_beside_mcl, (2, 1.4, 6, 1.2)), complexes, published, scale]
