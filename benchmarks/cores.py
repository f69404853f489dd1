"""How the time of a call falls with more cores, and the memory of a large job."""

import os
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import networkit
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import triu

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.leiden import as_networkit
from benchmarks.many_cores import estimate, estimate_command
from benchmarks.mcl import as_abc
from benchmarks.measure import header, measure, measure_here, measure_program, row
from benchmarks.walks import networkit_pagerank

FAMILIES = "tetrahedra", "triangles", "roads", "coauthorship", "hyperbolic", "rmat"
JOBS = {
    "`leiden`": gk.leiden,
    "PageRank": partial(gk.random_walk, restart=0.15, dead_ends="restart"),
    "`mcl`": gk.mcl,
    "`fiedler`": gk.fiedler,
    "`bisect`": gk.bisect,
    "`connectivity`": gk.connectivity,
    "`analyze`": gk.analyze,
}

_EDGES = 4e6
_EDGES_FOR_MCL = 5e5  # The program takes minutes on more.
_MANY = 16
_GRAPHKIT = Path(sys.executable).with_name("graphkit")


class Scaling(NamedTuple):
    seconds: float
    on_two: float
    on_many: float

    def __str__(self):
        return f"{self.seconds:.2f} / {self.on_two:.1f} / {self.on_many:.1f}"

    def lead_over(self, peer):
        """Return how many times as fast as the peer the job is on one thread, on two and on many."""
        alone = peer.seconds / self.seconds
        return f"{alone:.1f} / {alone * self.on_two / peer.on_two:.1f} / {alone * self.on_many / peer.on_many:.1f}"


def scaling():
    """Seconds on one thread / speed-up on 2 / speed-up on 16. The last is measured where the machine has 16 cores.
    Otherwise `many_cores.py` estimates it, which needs root."""
    header("job", *FAMILIES)
    row("edges", *(f"{_graph(family).edge_count / 1e6:.1f}M" for family in FAMILIES))
    for name in JOBS:
        row(name, *(_own(name, family) for family in FAMILIES))


def partitions():
    """The same figures for `partition`, in few parts and in many."""
    families = "tetrahedra", "roads", "coauthorship"
    header("parts", *families)
    for family in families:
        gk.partition(generated(family, _EDGES / 20, chosen_set()), 64)  # This loads the kernels.
    for parts in (8, 1024):
        jobs = [partial(gk.partition, _graph(family), parts) for family in families]
        row(f"{parts:,}", *(_scaling(lambda threads, job=job: job(threads=threads)) for job in jobs))


def beside_networkit():
    """How many times as fast as NetworKit graphkit is, with 1 / 2 / 16 threads on each side. Its Louvain is PLM with
    refinement. An estimate needs OMP_WAIT_POLICY=passive."""
    header("job", *FAMILIES)
    peers = {family: as_networkit(_graph(family)) for family in FAMILIES}
    for name, job in {"`leiden`": _plm, "PageRank": networkit_pagerank}.items():
        row(name, *(_own(name, family).lead_over(_scaling(partial(job, peers[family]))) for family in FAMILIES))


def beside_mcl():
    """How many times as fast as the program `mcl` graphkit is, with 1 / 2 / 16 threads on each side."""
    header("graph", "edges", "graphkit", "mcl", "times as fast")
    for family in ("tetrahedra", "coauthorship"):
        graph = generated(family, _EDGES_FOR_MCL, chosen_set())
        gk.mcl(graph)
        own = _scaling(lambda threads, graph=graph: gk.mcl(graph, threads=threads))
        with as_abc(graph) as path:
            peer = _mcl_scaling(path)
        row(family, f"{graph.edge_count:,}", own, peer, own.lead_over(peer))


def reports():
    """Seconds for a whole command with `--report`, from a Parquet file, on every core."""
    header("command", *FAMILIES)
    seconds = {"leiden": [], "analyze": []}
    with TemporaryDirectory() as folder:
        for family in FAMILIES:
            path = Path(folder, f"{family}.parquet")
            edges = triu(_graph(family).adjacency).tocoo()
            pq.write_table(pa.table({"source": edges.row, "target": edges.col}), path)
            for name, times in seconds.items():
                command = _GRAPHKIT, name, path, "--report", Path(folder, "report.html"), "--overwrite"
                times.append(min(measure_program(*command).seconds for _ in range(2)))
    for name, times in seconds.items():
        row(f"`{name} --report`", *times)
    row("ratio", *np.divide(seconds["analyze"], seconds["leiden"]).tolist())


def memory():
    """The peak memory of `graphkit leiden` on a Parquet file of distinct, unweighted edges, with its output."""
    header("nodes", "edges", "command", "bytes an edge")
    with TemporaryDirectory() as folder:
        path = Path(folder, "edges.parquet")
        nodes, edges = measure(partial(_save_communities, path, 12_500_000), repeats=1).value
        run = measure_program(_GRAPHKIT, "leiden", path, "--output", Path(folder, "nodes.parquet"))
    row(f"{nodes:,}", f"{edges:,}", run, f"{run.megabytes * 2**20 / edges:.0f}")


def _save_communities(path, nodes):
    """Save 8 edges a node, of which 70% lie within groups of 200 scattered nodes. Return the counts of both."""
    rng = np.random.default_rng(chosen_set())
    sources = np.arange(nodes).repeat(8)
    targets = sources // 200 * 200 + rng.integers(200, size=len(sources))
    is_between = rng.random(len(sources)) < 0.3
    targets[is_between] = rng.integers(nodes, size=np.count_nonzero(is_between))
    pairs = np.sort((np.minimum(sources, targets) * nodes + np.maximum(sources, targets))[sources != targets])
    ends = np.divmod(pairs[np.append(True, pairs[1:] != pairs[:-1])], nodes)
    names = rng.permutation(nodes)
    pq.write_table(pa.table({"source": names[ends[0]], "target": names[ends[1]]}), path)
    return nodes, len(ends[0])


@cache
def _graph(family):
    return generated(family, _EDGES, chosen_set())


@cache
def _own(name, family):
    JOBS[name](generated(family, _EDGES / 20, chosen_set()))  # This loads the kernels.
    return _scaling(lambda threads: JOBS[name](_graph(family), threads=threads))


def _plm(graph, threads):
    networkit.setNumberOfThreads(threads)
    networkit.community.PLM(graph, refine=True).run()


def _mcl_scaling(path):
    def command(threads):
        return ["mcl", str(path), "--abc", "-te", str(threads), "-V", "all", "-q", "x", "-o", os.devnull]

    def run(threads):
        subprocess.run(command(threads), check=True, capture_output=True)

    return _scaling(run, lambda: estimate_command(command(_MANY)))


def _scaling(job, estimate_many=None):
    estimate_many = estimate_many or partial(estimate, partial(job, _MANY))

    def seconds(threads):
        return measure_here(partial(job, threads), repeats=3, patience=2.0).seconds

    on_two = seconds(2)
    alone = seconds(1)
    has_many_cores = len(os.sched_getaffinity(0)) >= _MANY
    on_many = alone / seconds(_MANY) if has_many_cores else estimate_many().speed_up(_MANY)
    return Scaling(alone, alone / on_two, on_many)


TABLES = [scaling, partitions, beside_networkit, beside_mcl, reports, memory]
