import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
from scipy.sparse import block_array, csr_array, triu
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from benchmarks.families import FAMILIES, generated
from benchmarks.inputs import CHECKING, TUNING, chosen_set, data, load
from benchmarks.measure import header, measure, measure_here, measure_program, row

# These sizes, in edges, keep `mcl` busy for a few seconds. It takes several times as long at a weak inflation.
STRONG = {
    "coauthorship": 8e4,
    "tetrahedra": 8e4,
    "knn": 8e4,
    "attachment": 3e4,
    "hyperbolic": 6e4,
    "roads": 1e5,
    "user-item": 2e4,
}
WEAK = {"coauthorship": 2.5e4, "tetrahedra": 1.5e4, "knn": 1.2e4, "email": 2e4, "hyperbolic": 4e4, "roads": 3e4}
PUBLIC = {
    TUNING: {"strong": ("ca-CondMat",), "weak": ("facebook_combined",), "command": ("BioGRID", "ca-AstroPh")},
    CHECKING: {
        "strong": ("PGPgiantcompo", "pubmed"),
        "weak": ("ca-GrQc", "Krogan extended"),
        "command": ("facebook-pages", "cond-mat-2005"),
    },
}


def _beside_mcl(inflation):
    sizes, kind = (STRONG, "strong") if inflation >= 2 else (WEAK, "weak")

    def table():
        header("graph", "graphkit", "mcl", "speed-up", "ARI")
        gk.mcl(load("facebook_combined"))
        speed_ups, agreements = [], []
        limit = float(os.environ.get("GRAPHKIT_BENCH_LIMIT", 3600))
        for name in (*sizes, *PUBLIC[chosen_set()][kind]):
            with as_abc(generated(name, sizes[name], chosen_set()) if name in FAMILIES else load(name)) as path:
                graph, peer = gk.read(path), _mcl(path, inflation, limit=limit)
            ours = measure(partial(gk.mcl, graph, inflation, threads=2), repeats=3, patience=0.5)
            speed_ups.append(peer.seconds / ours.seconds)
            if peer.finished:
                agreements.append(adjusted_rand_score(ours.value.labels, _labels(peer, graph.ids)))
                row(name, ours, peer, speed_ups[-1], agreements[-1])
            else:
                row(name, ours, peer, f"> {speed_ups[-1]:.3g}", "")
        row("**mean**", "", "", geometric_mean(speed_ups), np.mean(agreements))

    table.__name__ = f"inflation_{inflation}"
    table.__doc__ = (
        "In memory, beside `mcl -te 2`; two threads each. GRAPHKIT_BENCH_LIMIT caps each run of `mcl`, in seconds."
    )
    return table


def command():
    """`graphkit-mcl` beside `mcl`, as whole commands with the same arguments: inflation 2, two threads each."""
    header("graph", "graphkit-mcl", "mcl", "speed-up")
    ours = partial(_mcl, inflation=2, program=Path(sys.executable).with_name("graphkit-mcl"))
    with as_abc(load("facebook_combined")) as path:
        ours(path)
    for name in PUBLIC[chosen_set()]["command"]:
        with as_abc(load(name)) as path:
            own, peer = ours(path), _mcl(path, 2)
        row(name, own, peer, peer.seconds / own.seconds)


def hubs():
    """Graphs whose exact flow fills up, at two sizes: inflation 2, two threads."""
    header("graph", "n = 5,000", "n = 50,000", "ratio")
    gk.mcl(load("facebook_combined"))
    for name, make in {"wheel": nx.wheel_graph, "K(20, n)": _twenty_hubs}.items():
        few, many = (measure(partial(gk.mcl, gk.read(make(n)), threads=2), repeats=1) for n in (5_000, 50_000))
        row(name, few, many, many.seconds / few.seconds)


def small():
    """One call on a networkx graph of under 100 nodes."""
    header("graph", "milliseconds")
    graphs = {
        "karate": nx.karate_club_graph(),
        "Les Misérables": nx.les_miserables_graph(),
        "9 × 11 grid": nx.grid_2d_graph(9, 11),
    }
    for name, graph in graphs.items():
        gk.mcl(graph)
        row(name, 1e3 * measure_here(partial(gk.mcl, graph), 21, 1.0).seconds)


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


def _twenty_hubs(leaves):
    links = csr_array(np.ones((20, leaves)))
    return block_array([[None, links], [links.T, None]])


@contextmanager
def as_abc(graph):
    with TemporaryDirectory() as folder:
        path, edges = Path(folder, "graph.abc"), triu(graph.adjacency).tocoo()
        path.write_text("".join(f"{a}\t{b}\n" for a, b in zip(edges.row, edges.col, strict=True)))
        yield path


def _mcl(path, inflation, limit=0, program="mcl"):
    return measure_program(program, path, "--abc", "-I", inflation, "-te", 2, "-o", "-", limit=limit)


def _labels(run, ids):
    labels = {node: label for label, line in enumerate(run.value.splitlines()) for node in line.split("\t")}
    return np.array([labels[str(node)] for node in ids])


TABLES = [*map(_beside_mcl, (2, 1.4, 6, 1.2)), command, hubs, small, complexes, published, scale]
