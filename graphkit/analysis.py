"""`analyze` runs the main algorithms in one call. They share one eigensolve, and run side by side."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar, cast

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import graph_with_previous, rows_of, undirected_graph
from graphkit.arguments.node_groups import has_column
from graphkit.communities.leiden.leiden import LeidenClustering, Resolution, leiden
from graphkit.communities.matching import Communities, History
from graphkit.communities.mcl.budget import OverBudget
from graphkit.communities.mcl.cost import is_slow
from graphkit.communities.mcl.mcl import Inflation, MarkovClustering, mcl
from graphkit.eigensolver.components import Spectra, component_spectra, group_connectivity, piece_values
from graphkit.eigensolver.convergence import require_converged
from graphkit.io.stores import read_values
from graphkit.model.errors import NotConverged
from graphkit.model.graph import Graph
from graphkit.model.options import NodeValues, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.model.tables import Table
from graphkit.partitioning.partition import PartCount, Partition, partition
from graphkit.robustness.connectivity import Connectivity, describe_connectivity
from graphkit.robustness.weak_links import weak_links
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.steps import run_steps
from graphkit.sparse.groups import first_members
from graphkit.sparse.labels import distinct_labels
from graphkit.spectral.bisect import Bisection, default_bisection
from graphkit.spectral.fiedler import Fiedler, fiedler_from
from graphkit.spectral.laplacians import masses_of

_Result = TypeVar("_Result", bound=Result)


Method = Literal["leiden", "mcl"]

_SLOW_MCL = (
    "With this graph's size and degrees, MCL would take far longer than all the rest. "
    "To run it anyway, give an inflation, or call mcl."
)


@result_class
class Analysis(Result):
    """The result of `analyze`: the result of each method that it ran.

    Attributes:
        method: The method that gave the `community` column, leiden or mcl.
        connectivity: The result of `connectivity`.
        fiedler: The result of `fiedler`.
        bisect: The result of `bisect`.
        leiden: The result of `leiden`.
        finished_mcl: The result of `mcl`, or None if it was skipped. The property `mcl` runs it in that case.
        mcl_left_out: If MCL was skipped, the reason and how to run it.
        partition: The result of `partition`, or None unless `parts` was given.
        community_connectivity: For each node, λ2 of its community's subgraph. It is 0 if that is one node or is
            disconnected.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "component": Column("connectivity.labels", int),
        "algebraic_connectivity": Column("connectivity.node_values", float),
        "fiedler": Column("fiedler.vector", float),
        "side": Column("bisect.labels", int),
        "community": Column("labels", int),
        "community_connectivity": Column("community_connectivity", float),
        "mcl_community": Column("finished_mcl.labels", int),
        "part": Column("partition.labels", int),
    }
    HAS_MAIN_COLUMN: ClassVar[bool] = False
    EDGES: ClassVar[Mapping[str, type] | None] = Connectivity.EDGES
    GROUPS: ClassVar[Groups | None] = Communities.GROUPS

    method: Method
    connectivity: Connectivity
    fiedler: Fiedler
    bisect: Bisection
    leiden: LeidenClustering
    finished_mcl: MarkovClustering | None
    mcl_left_out: str | None
    partition: Partition | None
    community_connectivity: Floats
    _run_mcl: Callable[[], MarkovClustering] | None

    @cached_property
    def mcl(self) -> MarkovClustering:
        """Return the Markov clustering. If it was left out, it runs now."""
        return self._run_mcl() if self._run_mcl else cast(MarkovClustering, self.finished_mcl)

    @property
    def communities(self) -> LeidenClustering | MarkovClustering:
        """Return the clustering that `community` comes from."""
        return self.mcl if self.method == "mcl" else self.leiden

    @property
    def labels(self) -> Ints:
        return self.communities.labels

    @property
    def history(self) -> History | None:
        return self.communities.history

    def edge_columns(self) -> Table:
        return self.connectivity.edge_columns()

    def group_columns(self) -> Table:
        labels, _, groups = distinct_labels(self.labels)
        members = first_members(groups, len(labels))
        return {"algebraic_connectivity": self.community_connectivity[members], **self.communities.group_columns()}

    def figures(self) -> dict[str, Any]:
        return {"mcl" if name == "finished_mcl" else name: value for name, value in super().figures().items()}

    def _headline(self) -> Mapping[str, object]:
        return {
            "components": self.connectivity.component_count,
            "algebraic_connectivity": self.fiedler.value,
            "communities": self.communities.count,
            **({"parts": self.partition.parts} if self.partition else {}),
            **({"mcl": "left out"} if self.mcl_left_out else {}),
        }


@checked
def analyze(
    graph: object,
    parts: PartCount | None = None,
    *,
    communities: Method | None = None,
    resolution: Resolution = 1.0,
    inflation: Inflation | Literal["auto"] | None = None,
    previous: NodeValues | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> Analysis:
    """Run connectivity, the Fiedler vector, bisection, Leiden and Markov clustering, and partitioning if asked.

    MCL is skipped if it would be slow or run out of memory, unless `communities` or `inflation` asks for it.

    Args:
        parts: Also partition the graph into this many balanced parts.
        communities: The method that gives the `community` column. The default is leiden, or mcl if an inflation is
            given.
        resolution: Leiden's resolution. Higher values give more, smaller communities.
        inflation: MCL's inflation, 2 by default. Higher values give more, smaller communities. With auto, several
            values are tried and one is chosen.
        previous: The labels of an earlier run, whose nodes may differ. Each community keeps the number of the earlier
            one that it overlaps most, and a new community gets an unused number.

    >>> import networkx as nx
    >>> analyze(nx.karate_club_graph(), parts=4)
    Analysis(34 nodes, components=1, algebraic_connectivity=1.18711, communities=4, parts=4)
    """
    as_given = graph_with_previous(graph, previous)
    graph = undirected_graph(as_given, least_nodes=2, purpose="An analysis")
    method = communities or ("leiden" if inflation is None else "mcl")
    for_leiden, for_mcl = _previous_of_each(previous, method)
    size = graph.node_count + len(graph.indices)
    misses = _Misses()

    # MCL runs by itself, since its budget is the memory that is free when it starts.
    run_mcl = partial(mcl, as_given, inflation or 2.0, previous=for_mcl, threads=threads)
    is_asked_for = method == "mcl" or inflation is not None
    mcl_left_out = None if is_asked_for or not is_slow(rows_of(as_given)) else _SLOW_MCL
    markov = None
    try:
        markov = None if mcl_left_out else misses.best_of("mcl", run_mcl)
    except OverBudget as error:
        mcl_left_out = f"{error} Those are options of mcl."
        if method == "mcl":
            raise OverBudget(f"{mcl_left_out} With communities set to leiden, analyze can do without it.") from None

    def find_communities() -> _Communities:
        clustering = leiden(graph, resolution, previous=for_leiden, seed=seed, threads=threads)
        groups = distinct_labels((markov if markov and method == "mcl" else clustering).labels).groups
        values, spectra = group_connectivity(rows_of(graph), groups, seed)
        return _Communities(clustering, values.take(groups), spectra)

    steps: dict[str, Callable[[], object]] = {
        "communities": find_communities,
        "spectral methods": lambda: _spectral_results(graph, seed, size, misses),
    }
    if parts is not None:
        # This comes last, so that on the command's first run another process has time to compile its kernels.
        steps["parts"] = lambda: misses.best_of(
            "partition", lambda: partition(graph, parts, seed=seed, threads=threads)
        )
    found: _Communities
    spectral: _SpectralResults
    found, spectral, *partitions = run_steps(steps, size)
    result = Analysis(
        source=graph,
        connectivity=spectral.connectivity,
        fiedler=spectral.fiedler,
        bisect=spectral.bisection,
        method=method,
        leiden=found.leiden,
        finished_mcl=markov,
        mcl_left_out=mcl_left_out,
        partition=partitions[0] if partitions else None,
        community_connectivity=found.node_values,
        _run_mcl=None if markov else run_mcl,
    )
    misses.raise_any(result)
    for spectra in (*spectral.spectra, found.spectra):
        require_converged(result, graph, spectra)
    return result


class _Misses:
    """The bounds that methods missed. They are raised together at the end, so that the other methods still run."""

    def __init__(self) -> None:
        self._messages: dict[str, str] = {}

    def best_of(self, method: str, run: Callable[[], _Result]) -> _Result:
        """Return the method's result, even if it missed a bound."""
        try:
            return run()
        except NotConverged as miss:
            self._messages[method] = str(miss)
            best: _Result = miss.best
            return best

    def raise_any(self, best: Analysis) -> None:
        """Raise if any bound was missed. The messages are sorted, as the methods may end in any order."""
        if self._messages:
            raise NotConverged(" ".join(message for _, message in sorted(self._messages.items())), best=best)


class _Communities(NamedTuple):
    leiden: LeidenClustering
    node_values: Floats
    """For each node, λ2 of its community by the chosen method."""
    spectra: Spectra


class _SpectralResults(NamedTuple):
    bisection: Bisection
    connectivity: Connectivity
    fiedler: Fiedler
    spectra: tuple[Spectra, Spectra]
    """These were solved with the node weights as masses, and without."""


def _spectral_results(graph: Graph, seed: int, size: int, misses: _Misses) -> _SpectralResults:
    """Solve for the Fiedler vectors once, and find all that starts from them."""
    rows = rows_of(graph)
    spectra = component_spectra(rows, seed, masses_of(graph, "combinatorial"))

    def find_connectivity() -> tuple[Connectivity, Spectra]:
        unweighted = spectra if graph.node_weights is None else piece_values(rows, spectra.labels, seed)
        return describe_connectivity(graph, unweighted, weak_links(rows, graph)), unweighted

    steps: dict[str, Callable[[], object]] = {
        "bisect": lambda: misses.best_of("bisect", lambda: default_bisection(graph, spectra, seed)),
        "connectivity": find_connectivity,
        "fiedler": lambda: fiedler_from(graph, spectra),
    }
    bisection, (connectivity, unweighted), fiedler = run_steps(steps, size)
    if unweighted is spectra:  # A summary then solves the 2-core only once.
        fiedler = replace(fiedler, fringe=connectivity.fringe)
    return _SpectralResults(bisection, connectivity, fiedler, (spectra, unweighted))


def _previous_of_each(previous: NodeValues | None, method: Method) -> tuple[NodeValues | None, NodeValues | None]:
    """Return the earlier labels for Leiden and for MCL. The method that was not chosen follows only its own."""
    if isinstance(previous, Analysis):
        return (previous, previous.finished_mcl) if method == "leiden" else (previous.leiden, previous)
    if method == "mcl":
        return None, previous
    has_own = isinstance(previous, os.PathLike) and has_column(read_values(previous), "mcl_community")
    return previous, previous if has_own else None
