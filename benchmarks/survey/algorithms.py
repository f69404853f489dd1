"""Each public function, called from Python on a graph in memory."""

import inspect
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import networkx as nx

import graphkit as gk
from benchmarks.survey import peers
from benchmarks.survey.rows import CORES, Row, time_capped, time_warm
from benchmarks.survey.samples import sample
from graphkit.catalog import CATALOG

INTERFACE = "Python"


@dataclass(frozen=True)
class Case:
    family: str
    peer_name: str
    peer: Callable
    options: dict = field(default_factory=dict)
    peer_threads: int = 1


_LOBPCG = "LOBPCG with approx-chol"
_WEAK_POINTS = peers.bridges, peers.articulation_points, peers.eigenpairs

JOBS = {
    "analyze": Case(
        "coauthorship",
        "the peers of connectivity, leiden and mcl, in turn",
        peers.in_turn(*_WEAK_POINTS, peers.louvain, peers.mcl),
        peer_threads=CORES,
    ),
    "components": Case("rmat", "SciPy", peers.components),
    "connectivity": Case("email", f"igraph's weak points, and {_LOBPCG}", peers.in_turn(*_WEAK_POINTS)),
    "strong_components": Case("attachment", "SciPy", peers.strong_components),
    "bottleneck": Case("hyperbolic", f"{_LOBPCG}, and a sweep", peers.sweep),
    "critical_edges": Case(
        "triangles", f"baseline: igraph's bridges, and {_LOBPCG}", peers.in_turn(peers.bridges, peers.eigenpairs)
    ),
    "critical_nodes": Case("roads", "baseline: igraph's articulation points", peers.articulation_points),
    "suggest_edges": Case("knn", f"{_LOBPCG} for each of five edges", peers.in_turn(*[peers.eigenpairs] * 5)),
    "fiedler": Case("stiffness", _LOBPCG, peers.eigenpairs),
    "spectrum": Case("roads", "shift-invert", partial(peers.eigenpairs, count=8, method="shift-invert"), {"count": 8}),
    "bisect": Case("hexahedra", f"{_LOBPCG}, and a sweep", peers.sweep),
    "partition": Case("tetrahedra", "pymetis", peers.metis, {"parts": 16}),
    "leiden": Case("user-item", "NetworKit's PLM with refinement", peers.louvain, peer_threads=CORES),
    "mcl": Case("knn", "mcl, through a pipe", peers.mcl, peer_threads=CORES),
    "random_walk": Case("attachment", "igraph's PageRank", peers.pagerank, {"restart": 0.15, "dead_ends": "restart"}),
    "spectral_clustering": Case("coauthorship", "scikit-learn with LOBPCG", peers.spectral_clustering, {"clusters": 8}),
    "diffusion_map": Case("knn", "ARPACK", peers.diffusion_axes),
    "sync_clustering": Case("points", "baseline: k-means with 10 starts", peers.k_means, peer_threads=CORES),
    "evaluate": Case("coauthorship", "igraph's modularity, and SciPy's λ2 of each group", peers.group_scores),
    "roles": Case("hub", "igraph's cores, and participation in SciPy", peers.roles),
    "similarity_graph": Case("points", "scikit-learn's neighbours", peers.nearest_neighbours, peer_threads=CORES),
    "decompose": Case("tetrahedra", "baseline: each part's rows and halo in SciPy", peers.halos),
    "laplacian_matrix": Case("hexahedra", "SciPy", peers.laplacian),
    "transition_matrix": Case("rmat", "SciPy", peers.transitions),
    "plot": Case("stiffness", "baseline: a spectral layout in matplotlib", peers.picture),
    "report": Case("stiffness", "baseline: a spectral layout in matplotlib", peers.picture),
}
TAKES_LABELS = "evaluate", "roles"
_OF_STORES = {"read", "read_points", "write"}


def check_complete():
    public = {name for name in gk.__all__ if not inspect.isclass(getattr(gk, name))}
    if missing := (public | set(CATALOG)) - _OF_STORES - set(JOBS):
        raise SystemExit(f"The survey has no row for {', '.join(sorted(missing))}.")


def measured(chosen, folder):
    """On a small graph, the baseline of every algorithm is networkx's Fiedler vector."""
    for name, size in chosen:
        case = JOBS[name]
        given = sample(case.family, size)
        ours = time_warm(_ours(name, given, folder), size)
        if size == "small" and name in CATALOG:
            yield Row(
                name, str(given), ours, "baseline: networkx's Fiedler vector of the karate club", _small_baseline()
            )
        else:
            yield Row(name, str(given), ours, case.peer_name, peer_of(name, size), case.peer_threads)


@cache
def peer_of(name, size):
    job = JOBS[name].peer(sample(JOBS[name].family, size))
    return time_capped(job) if size == "large" else time_warm(job, size)


@cache
def _small_baseline():
    return time_warm(partial(nx.fiedler_vector, nx.karate_club_graph(), seed=0), "small")


def _ours(name, given, folder):
    run = partial(getattr(gk, name), **JOBS[name].options)
    if given.family == "points":
        return partial(run, given.points)
    if name in TAKES_LABELS:
        return partial(run, given.graph, given.communities.labels)
    if name == "decompose":
        return partial(run, given.graph, given.parts.labels)
    if name == "report":
        return partial(run, given.parts, folder / "report.html", overwrite=True)
    if name == "plot":
        parts = given.parts
        return lambda: run(parts).figure.savefig(io.BytesIO(), format="png")
    return partial(run, given.directed if name in CATALOG and CATALOG[name].follows_arcs else given.graph)
