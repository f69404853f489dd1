"""How the time of a call falls with more cores."""

import os
from functools import partial

import networkit

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.leiden import as_networkit
from benchmarks.many_cores import estimate
from benchmarks.measure import header, measure_here, row

FAMILIES = "tetrahedra", "triangles", "roads", "knn", "coauthorship", "email", "hyperbolic", "rmat", "attachment"

_EDGES = 4e6
_MANY = 16


def leiden():
    """Leiden beside NetworKit's PLM with refinement. The speed-up on 16 cores is measured where the machine has them.
    Otherwise `many_cores.py` estimates it, which needs root and OMP_WAIT_POLICY=passive."""
    on_many = f"speed-up on {_MANY}" if _has_many_cores() else f"estimated speed-up on {_MANY}"
    header("graph", "edges", "1 thread", "speed-up on 2", on_many, "PLM: 1 thread", "on 2", f"on {_MANY}", "Q / PLM's")
    for family in FAMILIES:
        graph = generated(family, _EDGES, chosen_set())
        ours = partial(_leiden, graph)
        peer = partial(_plm, as_networkit(graph))
        quality = ours(2).modularity / gk.evaluate(graph, peer(2).getVector()).modularity
        row(family, f"{graph.edge_count:,}", *_scaling(ours), *_scaling(peer), f"{quality:.3f}")


def _leiden(graph, threads):
    return gk.leiden(graph, threads=threads)


def _plm(graph, threads):
    networkit.setNumberOfThreads(threads)
    return networkit.community.PLM(graph, refine=True).run().getPartition()


def _scaling(job):
    """Return the time of `job(threads)` on one thread, and its speed-ups on two and on many."""

    def seconds(threads):
        return measure_here(partial(job, threads), repeats=3, patience=2.0).seconds

    alone = seconds(1)
    on_two = alone / seconds(2)
    on_many = alone / seconds(_MANY) if _has_many_cores() else estimate(partial(job, _MANY)).speed_up(_MANY)
    return f"{alone:.2f} s", f"{on_two:.1f}", f"{on_many:.1f}"


def _has_many_cores():
    return len(os.sched_getaffinity(0)) >= _MANY


TABLES = [leiden]
