"""METIS's options in terms of `partition`, for the drop-in commands and for `graphkit.metis`.

METIS answers even where it cannot meet a request. So does this, with a warning.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from scipy.sparse import csr_array

from graphkit.arguments.graphs import rows_of
from graphkit.model.errors import NotConverged
from graphkit.model.graph import Graph
from graphkit.model.incidence import induced_parts
from graphkit.partitioning.partition import Partition, partition
from graphkit.runtime.arrays import Floats, Longs
from graphkit.sparse.groups import components, group_count

ITERATIONS = 10
_KWAY_UFACTOR = 30
NOT_CONTIGUOUS = "The input graph is not contiguous.\nThe specified -contig option will be ignored."


@dataclass(frozen=True, kw_only=True)
class MetisOptions:
    """The fields have the names and defaults of METIS's manual."""

    nparts: int
    ptype: str = "kway"
    objtype: str = "cut"
    ufactor: int | None = None
    ubvec: Sequence[float] = ()
    tpwgts: Sequence[float] | None = None
    contig: bool = False
    minconn: bool = False
    niter: int = ITERATIONS
    ncuts: int = 1
    seed: int = -1

    @property
    def shares(self) -> Floats:
        weights = np.ones(self.nparts) if self.tpwgts is None else np.array(self.tpwgts, np.float64)
        return weights / float(weights.sum())

    def tolerance(self, constraints: int) -> float:
        """Return the imbalance that `ufactor` allows. Recursive bisection has tighter defaults."""
        default = _KWAY_UFACTOR if self.ptype == "kway" else 1 if constraints == 1 else 10
        return (default if self.ufactor is None else self.ufactor) / 1000

    def imbalances(self, constraints: int) -> list[float]:
        """A constraint that `ubvec` leaves out is held to the tightest value."""
        given = [round(factor - 1, 12) for factor in self.ubvec[:constraints]]
        return given + [min(given, default=self.tolerance(constraints))] * (constraints - len(given))

    def objective_of(self, result: Partition) -> float:
        return result.communication_volume if self.objtype == "vol" else result.edge_cut


class GraphParts(NamedTuple):
    labels: Longs
    result: Partition
    """This leaves out the parts that stay empty: those without a share, and those beyond the number of nodes."""


class MeshParts(NamedTuple):
    cells: Longs
    points: Longs
    result: Partition


def constraints_of(graph: Graph) -> Floats:
    """Return the node weights, with a column for each constraint. Unlike in `partition`, a column may be all zero."""
    weights = np.ones(graph.node_count) if graph.node_weights is None else graph.node_weights
    return np.column_stack([weights])


def partition_graph(graph: Graph, options: MetisOptions, warn: Callable[[str], None]) -> GraphParts:
    shares = options.shares
    filled = np.sort(np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), max(graph.node_count, 1))])
    contiguous = options.contig and group_count(components(rows_of(graph))) == 1
    if options.contig and not contiguous:
        warn(NOT_CONTIGUOUS)
    weights = constraints_of(graph)
    binds = weights.any(axis=0)  # Every partition meets a constraint whose weights are all zero.
    imbalances = np.array(options.imbalances(weights.shape[1]))
    run = partial(
        partition,
        graph if binds.all() else replace(graph, node_weights=weights[:, binds] if binds.any() else None),
        len(filled),
        imbalance=imbalances[binds].tolist() or imbalances[:1].tolist(),
        effort="fast" if options.niter < ITERATIONS else "default",
        objective="volume" if options.objtype == "vol" else "cut",
        node_size="size" if "size" in graph.node_attributes else None,
        contiguous=contiguous,
        few_neighbors=options.minconn,
        shares=None if options.tpwgts is None else (shares[filled] / shares[filled].sum()).tolist(),
    )

    def attempt(number: int) -> tuple[Partition, str]:
        try:
            return run(seed=(0 if options.seed == -1 else options.seed % 2**32) + number), ""
        except NotConverged as error:
            return cast(Partition, error.best), str(error)

    attempts = map(attempt, range(options.ncuts))
    result, failure = min(attempts, key=lambda each: (bool(each[1]), options.objective_of(each[0])))
    if failure:
        warn(failure)
    return GraphParts(filled[result.labels], result)


def partition_mesh(
    graph: Graph, incidence: "csr_array[np.int32]", gtype: str, options: MetisOptions, warn: Callable[[str], None]
) -> MeshParts:
    """Partition the mesh's dual or nodal graph, and derive the parts of its points or its cells."""
    induced = partial(induced_parts, shares=options.shares, imbalance=options.tolerance(1))
    if gtype == "dual":
        cells, result = partition_graph(graph, options, warn)
        return MeshParts(cells, induced(csr_array(incidence.T), cells), result)
    # Unused points would fill parts that then have no work. METIS gives them parts too, so they are assigned last.
    is_used = np.bincount(incidence.indices, minlength=graph.node_count) > 0
    points = np.empty(graph.node_count, np.int64)
    points[is_used], result = partition_graph(graph if is_used.all() else graph.subgraph(is_used), options, warn)
    unused = int(np.count_nonzero(~is_used))
    points[~is_used] = options.shares.cumsum().searchsorted((np.arange(unused) + 0.5) / max(unused, 1))
    return MeshParts(induced(incidence, points), points, result)
