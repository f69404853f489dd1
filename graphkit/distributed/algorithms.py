"""The distributed form of each algorithm that has one. Options and results are those of the local form."""

from types import SimpleNamespace
from typing import cast

import numpy as np

from graphkit.arguments.graphs import node_weights_of, require_nodes
from graphkit.communities.mcl.mcl import MarkovClustering, describe_clustering, inflations_of, mcl
from graphkit.communities.mcl.process import Settings
from graphkit.distributed import measures
from graphkit.distributed.bisection import DistributedSearch
from graphkit.distributed.cluster import Job
from graphkit.distributed.forms import form_of
from graphkit.distributed.graph import DistributedGraph
from graphkit.distributed.markov import DistributedProcess
from graphkit.distributed.partition import parts_of
from graphkit.distributed.results import DistributedBisection, DistributedPartition
from graphkit.distributed.spectra import spectra_of
from graphkit.distributed.weak_links import weak_links_of
from graphkit.eigensolver.components import Spectra, largest_residual
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import NotConverged
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.partition import (
    Partition,
    check_imbalance,
    describe_partition,
    fractions_of,
    part_count,
    partition,
    require_feasible,
)
from graphkit.partitioning.request import PartitionRequest
from graphkit.robustness.connectivity import Connectivity, connectivity, describe_connectivity
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import FREE
from graphkit.sparse.groups import totals
from graphkit.sparse.label_propagation import Ordering
from graphkit.sparse.metrics import loop_volumes, modularity_of, scores_of_sides
from graphkit.spectral.bisect import Bisection, bisect, describe_bisection
from graphkit.spectral.cut_edges import CutEdges
from graphkit.spectral.fiedler import Fiedler, describe_fiedler, fiedler
from graphkit.spectral.laplacians import masses_of
from graphkit.spectral.problem import CutRule

_TASKS_SHARE = 0.5  # Tasks may hold this share of a worker's memory; Dask spills the rest to disk
_UNLIMITED_WORKER = 8e9  # A worker without a memory limit is taken to have this many bytes.
_PROCESS_OPTIONS = ("expansion", "loops", "cutoff", "select", "recover", "least_mass", "tail")


@form_of(mcl, "inflation", "sweep", "memory_budget", *_PROCESS_OPTIONS)
def _mcl(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> MarkovClustering:
    inflations, order = inflations_of(options.inflation, options.sweep), graph.layout.order
    budget = _task_memory(job) if options.memory_budget is None else options.memory_budget * 1e9
    ordering = Ordering(order, graph.layout.component_bounds)
    settings = Settings(**{name: getattr(options, name) for name in _PROCESS_OPTIONS}, budget_bytes=budget)
    process = DistributedProcess(job, graph.arcs, ordering, settings)
    runs = [process.run(value) for value in inflations]
    flows = [measures.group_flows(job, graph.arcs, each.labels[order]) for each in runs]
    scores = [modularity_of(inside, inside + leaving, received) for inside, leaving, received in flows]
    with_loops = [
        modularity_of(inside, inside + leaving, received, loop_volumes(run.labels, graph.loops))
        for run, (inside, leaving, received) in zip(runs, flows, strict=True)
    ]
    nodes = graph.nodes(as_read=True)
    return describe_clustering(nodes, options.inflation, inflations, runs, scores, scores_with_loops=with_loops)


@form_of(connectivity)
def _connectivity(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> Connectivity:
    spectra = spectra_of(job, graph.layout, graph.weight_range, None, options.seed)
    return require_converged(describe_connectivity(graph.nodes(), spectra, weak_links_of(job, graph)), graph, spectra)


@form_of(fiedler, "laplacian")
def _fiedler(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> Fiedler:
    by_degree = options.laplacian != "combinatorial" and graph.node_weights is None
    layout, spectra = graph.layout, _spectra(job, graph, by_degree, options.seed)
    vector = spectra.vectors[0][layout.order]
    product = measures.laplacian_product(job, layout.rows, vector, np.empty(graph.node_count))[layout.ranks]
    result = describe_fiedler(graph.nodes(), spectra, largest_residual(product, spectra), options.laplacian)
    return require_converged(result, graph, spectra)


@form_of(bisect, "cut", "min_share", "objective", "refine")
def _bisect(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> Bisection:
    require_nodes(graph, 2, "A bisection")
    layout = graph.layout
    rule = CutRule(options.cut, options.objective, options.min_share)
    spectra = _spectra(job, graph, options.objective == "normalized_cut", options.seed)
    with Workers(options.threads):
        search = DistributedSearch(job, graph, options.seed)
        sides = search.sides(spectra, rule, options.refine)
    inside, leaving, _ = measures.group_flows(job, layout.rows, sides.labels[layout.order])
    scores = scores_of_sides(inside, leaving, totals(sides.labels, node_weights_of(graph.edgeless)[:, 0].copy()))
    edges = search.cut_edges(sides.labels)

    def finished(result: Bisection) -> Bisection:
        return DistributedBisection(**vars(result)) if edges is None else result

    try:
        result = describe_bisection(graph.nodes(), sides, scores, cast(CutEdges, edges), rule)
    except NotConverged as error:
        raise NotConverged(str(error), best=finished(cast(Bisection, error.best))) from None
    return require_converged(finished(result), graph, spectra)


@form_of(partition, "parts", "imbalance", "min_fill", "effort", "contiguous", "shares")
def _partition(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> Partition:
    require_nodes(graph, part_count(options.parts), f"A partition into {options.parts:,} parts")
    weights, fractions = node_weights_of(graph.edgeless), fractions_of(options.shares, options.parts)
    check_imbalance(options.imbalance, weights.shape[1])
    request = PartitionRequest(
        node_weights=weights,
        fractions=fractions,
        imbalance=options.imbalance,
        min_fill=options.min_fill,
        pins=np.full(graph.node_count, FREE, np.int32),
        effort=options.effort,
        contiguous=options.contiguous,
    )
    with Workers(options.threads):
        labels, interfaces, obstacle, _ = parts_of(job, graph.layout, request, options.seed)
    balance = BalanceConstraint.of(weights, fractions, options.imbalance, options.min_fill)
    result = describe_partition(graph.nodes(), labels, interfaces, weights, balance, fractions)
    return require_feasible(DistributedPartition(**vars(result)), request, balance, obstacle)


def _degrees(job: Job, graph: DistributedGraph) -> Floats:
    return measures.degrees_of(job, graph.layout.rows)[graph.layout.ranks]


def _spectra(job: Job, graph: DistributedGraph, by_degree: bool, seed: int) -> Spectra:
    masses = _degrees(job, graph) if by_degree else masses_of(graph.edgeless, "combinatorial")
    return spectra_of(job, graph.layout, graph.weight_range, np.where(masses > 0, masses, 1), seed)


def _task_memory(job: Job) -> float:
    workers = job.client.scheduler_info(n_workers=-1)["workers"].values()
    shares = ((each["memory_limit"] or _UNLIMITED_WORKER) / each["nthreads"] for each in workers)
    return _TASKS_SHARE * float(min(shares, default=_UNLIMITED_WORKER))
