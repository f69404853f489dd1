"""The distributed form of each algorithm that has one. Options and results are those of the local form."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from graphkit.arguments.graphs import require_nodes
from graphkit.communities.mcl.mcl import MarkovClustering, describe_clustering, inflations_of
from graphkit.communities.mcl.process import Loops, Settings
from graphkit.distributed import measures
from graphkit.distributed.cluster import Job, job_on
from graphkit.distributed.graph import DistributedGraph
from graphkit.distributed.markov import DistributedProcess
from graphkit.distributed.partition import parts_of
from graphkit.distributed.spectra import spectra_of
from graphkit.distributed.weak_links import weak_links_of
from graphkit.eigensolver.components import Spectra, largest_residual
from graphkit.eigensolver.convergence import require_converged
from graphkit.io import stores
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.options import options_of
from graphkit.model.result import Result
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.config import config_for
from graphkit.partitioning.partition import Partition, describe_partition, fractions_of
from graphkit.robustness.connectivity import Connectivity, describe_connectivity
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers
from graphkit.sparse.groups import totals
from graphkit.sparse.label_propagation import Ordering
from graphkit.sparse.metrics import modularity_of, scores_of_sides
from graphkit.spectral.bisect import Bisection, describe_bisection
from graphkit.spectral.cuts import Cut, CutRule, Objective, SweepGraph, spectral_sides
from graphkit.spectral.fiedler import Fiedler, describe_fiedler
from graphkit.spectral.laplacians import Laplacian

_GATHER = "To run it on one machine, gather the edges on purpose: graph.gather()."
_TASKS_SHARE = 0.5  # of a worker's memory; Dask spills the rest to disk
_UNLIMITED_WORKER = 8e9


def run(function: Callable[..., object], source: object, given: Mapping[str, object]) -> Result:
    form, defaults = (
        require_form(function.__name__),
        {name: each.default for name, each in options_of(function).items()},
    )
    taken = inspect.signature(form).parameters
    for name in given.keys() - taken.keys() - {"seed", "threads"}:
        if given[name] is not defaults[name] and not (isinstance(given[name], str) and given[name] == defaults[name]):
            raise InvalidOption(f"The option {name} of {function.__name__} has no distributed form. {_GATHER}")
    graph: Any = stores.read(source)
    with job_on(graph.client) as job:
        if graph is not source:
            job.own(graph.arcs.blocks)
        return form(job, graph, **{name: value for name, value in {**defaults, **given}.items() if name in taken})


def require_form(name: str, advice: str = _GATHER) -> Callable[..., Result]:
    if name not in _FORMS:
        raise InvalidOption(f"{name} has no distributed form, unlike {listing(_FORMS)}. {advice}")
    return _FORMS[name]


def _mcl(
    job: Job,
    graph: DistributedGraph,
    inflation: float | Literal["auto"],
    sweep: Sequence[float] | None,
    expansion: int,
    loops: Loops,
    cutoff: float,
    select: int,
    recover: int,
    least_mass: float,
    tail: float | None,
    memory_budget: float | None,
) -> MarkovClustering:
    inflations, order = inflations_of(inflation, sweep), graph.layout.order
    budget = _task_memory(job) if memory_budget is None else memory_budget * 1e9
    ordering = Ordering(order, graph.layout.component_bounds)
    process = DistributedProcess(
        job, graph.arcs, ordering, Settings(expansion, loops, cutoff, select, recover, least_mass, tail, budget)
    )
    runs = [process.run(value) for value in inflations]
    flows = (measures.group_flows(job, graph.arcs, each.labels[order]) for each in runs)
    scores = [modularity_of(inside, inside + leaving, received) for inside, leaving, received in flows]
    return describe_clustering(graph.nodes(as_read=True), inflation, inflations, runs, scores)


def _connectivity(job: Job, graph: DistributedGraph, seed: int) -> Connectivity:
    spectra = spectra_of(job, graph.layout, graph.weight_range, None, seed)
    return require_converged(
        describe_connectivity(graph.nodes(), spectra, weak_links_of(job, graph.layout)), graph, spectra
    )


def _fiedler(job: Job, graph: DistributedGraph, laplacian: Laplacian, seed: int) -> Fiedler:
    layout, spectra = graph.layout, _spectra(job, graph, laplacian != "combinatorial", seed)
    image = measures.laplacian_product(job, layout.rows, spectra.vectors[0][layout.order], np.empty(graph.node_count))[
        layout.ranks
    ]
    result = describe_fiedler(graph.nodes(), spectra, largest_residual(image, spectra), laplacian)
    return require_converged(result, graph, spectra)


def _bisect(
    job: Job, graph: DistributedGraph, cut: Cut, min_share: float, objective: Objective, seed: int, threads: int | None
) -> Bisection:
    require_nodes(graph, 2, "A bisection")
    layout, ones, rule = graph.layout, np.ones(graph.node_count), CutRule(cut, objective, min_share)
    spectra = _spectra(job, graph, objective == "normalized_cut", seed)
    ruler = SweepGraph(
        _degrees(job, graph), lambda positions: measures.threshold_cuts(job, layout.rows, positions[layout.order])
    )
    with Workers(threads) as workers:
        sides, has_share = spectral_sides(ruler, spectra, ones, rule, workers)
    inside, leaving, _ = measures.group_flows(job, layout.rows, sides[layout.order])
    scores = scores_of_sides(inside, leaving, totals(sides, ones))
    return require_converged(describe_bisection(graph.nodes(), sides, scores, rule, has_share), graph, spectra)


def _partition(
    job: Job,
    graph: DistributedGraph,
    parts: int,
    imbalance: float,
    effort: str,
    shares: Sequence[float] | None,
    seed: int,
    threads: int | None,
) -> Partition:
    require_nodes(graph, parts, f"A partition into {parts:,} parts")
    weights = np.ones((graph.node_count, 1))
    goal = BalanceConstraint.of(weights, fractions_of(shares, parts), imbalance)
    with Workers(threads) as workers:
        labels, interfaces = parts_of(
            job, graph.layout, goal, config_for(effort, graph.layout.rows.arc_count, parts), seed, workers
        )
    return describe_partition(graph.nodes(), labels, interfaces, weights, goal)


def _degrees(job: Job, graph: DistributedGraph) -> Floats:
    return measures.degrees_of(job, graph.layout.rows)[graph.layout.ranks]


def _spectra(job: Job, graph: DistributedGraph, is_normalised: bool, seed: int) -> Spectra:
    masses = _degrees(job, graph) if is_normalised else np.ones(graph.node_count)
    return spectra_of(job, graph.layout, graph.weight_range, np.where(masses > 0, masses, 1), seed)


def _task_memory(job: Job) -> float:
    workers = job.client.scheduler_info(n_workers=-1)["workers"].values()
    shares = ((each["memory_limit"] or _UNLIMITED_WORKER) / each["nthreads"] for each in workers)
    return _TASKS_SHARE * float(min(shares, default=_UNLIMITED_WORKER))


_FORMS: dict[str, Callable[..., Result]] = {
    "mcl": _mcl,
    "connectivity": _connectivity,
    "fiedler": _fiedler,
    "bisect": _bisect,
    "partition": _partition,
}
