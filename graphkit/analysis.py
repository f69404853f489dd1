"""`analyze` runs the main algorithms in one call, and shares one eigensolve among them."""

from collections.abc import Callable, Mapping
from typing import ClassVar, TypeVar

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.communities.mcl.mcl import Inflation, MarkovClustering, mcl
from graphkit.eigensolver.components import component_spectra, group_connectivity, piece_values
from graphkit.eigensolver.convergence import require_converged
from graphkit.io.stores import read
from graphkit.model.errors import NotConverged
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.partitioning.partition import PartCount, Partition, partition
from graphkit.robustness.connectivity import Connectivity, describe_connectivity
from graphkit.robustness.weak_links import weak_links
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers
from graphkit.spectral.bisect import Bisection, default_bisection
from graphkit.spectral.fiedler import Fiedler, fiedler_from
from graphkit.spectral.laplacians import masses_of

_Result = TypeVar("_Result", bound=Result)


@result_class
class Analysis(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "component": Column("connectivity.labels", int),
        "algebraic_connectivity": Column("connectivity.node_values", float),
        "fiedler": Column("fiedler.vector", float),
        "side": Column("bisect.labels", int),
        "community": Column("mcl.labels", int),
        "community_connectivity": Column("community_connectivity", float),
        "part": Column("partition.labels", int),
    }
    HAS_MAIN_COLUMN: ClassVar[bool] = False

    connectivity: Connectivity
    fiedler: Fiedler
    bisect: Bisection
    mcl: MarkovClustering
    partition: Partition | None
    community_connectivity: Floats
    """λ2 of the subgraph of each node's own community; 0 where that is one node, or in pieces."""

    def _headline(self) -> Mapping[str, object]:
        return {
            "components": self.connectivity.component_count,
            "algebraic_connectivity": self.fiedler.value,
            "communities": self.mcl.count,
            **({"parts": self.partition.parts} if self.partition else {}),
        }


@checked
def analyze(
    graph: object,
    parts: PartCount | None = None,
    *,
    inflation: Inflation = 2.0,
    seed: Seed = 0,
    threads: Threads = None,
) -> Analysis:
    """Run connectivity, the Fiedler vector, bisection and Markov clustering, and partitioning if asked.

    Args:
        parts: Also split the graph into this many balanced parts.
        inflation: MCL's inflation. Higher values give more, smaller communities.

    >>> import networkx as nx
    >>> analyze(nx.karate_club_graph(), parts=4)
    Analysis(34 nodes, components=1, algebraic_connectivity=1.18711, communities=3, parts=4)
    """
    as_given = read(graph)
    graph = undirected_graph(as_given, least_nodes=2, purpose="An analysis")
    rows = rows_of(graph)
    failures: list[str] = []

    def best_effort(run: Callable[[], _Result]) -> _Result:
        """Return the result even if it missed a bound, so that the other algorithms still run."""
        try:
            return run()
        except NotConverged as failure:
            failures.append(str(failure))
            best: _Result = failure.best
            return best

    split = None if parts is None else best_effort(lambda: partition(graph, parts, seed=seed, threads=threads))
    communities = best_effort(lambda: mcl(as_given, inflation, threads=threads))
    with Workers(threads) as workers:
        spectra = unweighted_spectra = component_spectra(rows, seed, workers, masses_of(graph, "combinatorial"))
        if graph.node_weights is not None:
            unweighted_spectra = piece_values(rows, spectra.labels, seed, workers)
        sides = best_effort(lambda: default_bisection(graph, spectra, seed, workers))
        community_connectivity, community_spectra = group_connectivity(rows, communities.labels, seed, workers)
    result = Analysis(
        source=graph,
        connectivity=describe_connectivity(graph, unweighted_spectra, weak_links(rows)),
        fiedler=fiedler_from(graph, spectra),
        bisect=sides,
        mcl=communities,
        partition=split,
        community_connectivity=community_connectivity[communities.labels],
    )
    if failures:
        raise NotConverged(" ".join(failures), best=result)
    for solved in (spectra, unweighted_spectra, community_spectra):
        require_converged(result, graph, solved)
    return result
