"""pymetis's `part_graph` and `part_mesh`, computed by `partition`.

>>> from graphkit import metis as pymetis
>>> pymetis.part_graph(2, [[1], [0, 2], [1, 3], [2]]).edge_cuts
1
"""

import operator
import warnings
from array import array
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

from graphkit.io.dual_graph import cells_sharing_points
from graphkit.model.edges import MAX_NODES, Edges, assemble
from graphkit.model.errors import InvalidInput, InvalidOption, suggestion
from graphkit.model.read_options import InputRules
from graphkit.partitioning.metis_options import ITERATIONS, MetisOptions, partition_graph, partition_mesh
from graphkit.runtime.arrays import Longs

__all__ = [
    "CSRAdjacency",
    "CType",
    "GType",
    "GraphPartition",
    "IPType",
    "MeshPartition",
    "ObjType",
    "Options",
    "PType",
    "RType",
    "part_graph",
    "part_mesh",
    "zero_copy_dtype",
]

IntSequence = Sequence[int] | NDArray[np.integer[Any]]

PType = IntEnum("PType", ["RB", "KWAY"], start=0)
GType = IntEnum("GType", ["DUAL", "NODAL"], start=0)
ObjType = IntEnum("ObjType", ["CUT", "VOL", "NODE"], start=0)
CType = IntEnum("CType", ["RM", "SHEM"], start=0)
IPType = IntEnum("IPType", ["GROW", "RANDOM", "EDGE", "NODE", "METISRB"], start=0)
RType = IntEnum("RType", ["FM", "GREEDY", "SEP2SIDED", "SEP1SIDED"], start=0)

_DEFAULT = -1
_HONOURED = ("contig", "minconn", "ncuts", "niter", "numbering", "objtype", "ptype", "seed", "ufactor")
_HEURISTICS = ("ctype", "iptype", "rtype", "no2hop", "dbglvl")
_FOR_ORDERINGS = ("ccorder", "compress", "nseps", "pfactor")
_FOR_COMMANDS = ("balance", "gtype", "help", "ncommon", "nooutput", "tpwgts", "ubvec")
_OPTION_NAMES = _HONOURED + _HEURISTICS + _FOR_ORDERINGS + _FOR_COMMANDS


class Options:
    """METIS's options, as whole numbers in attributes. -1 stands for the default."""

    def __init__(self, **kwargs: int) -> None:
        for name, value in kwargs.items():
            setattr(self, name, value)

    def __getattr__(self, name: str) -> int:
        if name not in _OPTION_NAMES:
            raise AttributeError(f"METIS has no option {name!r}. {suggestion(name, _OPTION_NAMES)}")
        return _DEFAULT

    def __setattr__(self, name: str, value: int) -> None:
        self.__getattr__(name)
        super().__setattr__(name, operator.index(value))


@dataclass(frozen=True)
class CSRAdjacency:
    """Node i has the neighbours `adjacent[adj_starts[i]:adj_starts[i + 1]]`."""

    adj_starts: IntSequence
    adjacent: IntSequence


class GraphPartition(NamedTuple):
    edge_cuts: int
    """The weight of the cut, or the communication volume if that is the objective."""
    vertex_part: Sequence[int]


class MeshPartition(NamedTuple):
    edge_cuts: int
    element_part: Sequence[int]
    vertex_part: Sequence[int]


def part_graph(
    nparts: int,
    adjacency: Sequence[IntSequence] | Mapping[int, IntSequence] | CSRAdjacency | None = None,
    xadj: IntSequence | None = None,
    adjncy: IntSequence | None = None,
    *,
    vweights: IntSequence | None = None,
    eweights: IntSequence | None = None,
    tpwgts: Sequence[float] | None = None,
    recursive: bool | None = None,
    contiguous: bool | None = None,
    options: Options | None = None,
    warn_on_copies: bool = False,
) -> GraphPartition:
    """Split a graph whose nodes are numbered from 0, and return the cut and each node's part.

    Args:
        nparts: How many parts.
        adjacency: Each node's neighbours, with every edge listed at both ends.
        xadj: In place of `adjacency`, where each node's neighbours start in `adjncy`.
        adjncy: All nodes' neighbours.
        vweights: A weight for each node, or several in a row for several constraints.
        eweights: A weight for each listed neighbour.
        tpwgts: The parts' shares, which are scaled to sum to 1.
        recursive: Default to the tight balance of METIS's recursive bisection. True for up to 8 parts if not given.
        contiguous: Make every part connected.
        options: `Options`, ours or pymetis's.
        warn_on_copies: Has no effect.
    """
    starts, neighbours = _rows_given(adjacency, xadj, adjncy)
    node_count = len(starts) - 1
    settings = _settings(nparts, options, tpwgts)
    is_recursive = nparts <= 8 if recursive is None else recursive
    settings = replace(settings, ptype="rb" if is_recursive else "kway", contig=settings.contig or bool(contiguous))
    _require_positions(neighbours, node_count, "node")
    if not node_count:
        return GraphPartition(0, array("q"))
    weights, loads = _unless_empty(eweights), _unless_empty(vweights)
    if weights is not None and len(weights) != len(neighbours):
        raise InvalidInput(f"eweights has {len(weights):,} entries for {len(neighbours):,} listed neighbours.")
    if loads is not None and len(loads) % node_count:
        raise InvalidInput(f"vweights has {len(loads):,} entries for {node_count:,} nodes.")
    edges = Edges(
        ids=range(node_count),
        sources=np.repeat(np.arange(node_count), np.diff(starts)),
        targets=neighbours,
        weights=weights,
        node_weights=None if loads is None else loads.reshape(node_count, -1),
    )
    labels, result = partition_graph(assemble(edges, InputRules(reciprocal="max")), settings, _warn)
    return GraphPartition(round(settings.objective_of(result)), _as_array(labels))


def part_mesh(
    n_parts: int,
    connectivity: Sequence[IntSequence],
    options: Options | None = None,
    tpwgts: Sequence[float] | None = None,
    gtype: int | None = None,
    ncommon: int = 1,
) -> MeshPartition:
    """Split a mesh whose points are numbered from 0, and return the cut, each cell's part and each point's.

    Args:
        n_parts: How many parts.
        connectivity: Each cell's points.
        options: `Options`, ours or pymetis's.
        tpwgts: The parts' shares, which are scaled to sum to 1.
        gtype: The graph to partition: `GType.NODAL` if not given, or `GType.DUAL`.
        ncommon: The points that neighbouring cells of the dual graph share.
    """
    settings = _settings(n_parts, options, tpwgts)
    if gtype not in (None, GType.NODAL, GType.DUAL):
        raise InvalidOption(f"gtype must be GType.NODAL or GType.DUAL, not {gtype!r}.")
    starts, corners = _flattened(connectivity, "connectivity")
    if len(starts) == 1:
        return MeshPartition(0, array("q"), array("q"))
    if not (widths := np.diff(starts)).all():
        raise InvalidInput(f"Cell {widths.argmin()} has no points.")
    _require_positions(corners, MAX_NODES, "point")
    arrays: Any = np.ones(len(corners), np.int32), corners, starts
    incidence = csr_array(arrays)
    incidence.sum_duplicates()
    incidence.data[:] = 1
    if gtype == GType.DUAL:
        pairs = cells_sharing_points([incidence], max(ncommon, 1))
        kind, count = "dual", incidence.shape[0]
    else:
        shared = triu(incidence.T @ incidence, k=1)
        kind, count, pairs = "nodal", incidence.shape[1], (shared.row, shared.col)
    graph = assemble(Edges(ids=range(count), sources=pairs[0], targets=pairs[1], oriented=False), InputRules())
    cells, points, result = partition_mesh(graph, incidence, kind, settings, _warn)
    return MeshPartition(round(settings.objective_of(result)), _as_array(cells), _as_array(points))


def zero_copy_dtype() -> np.dtype[np.int64]:
    """Return the type of the index arrays that are read without conversion."""
    return np.dtype(np.int64)


def _settings(parts: int, options: Options | None, tpwgts: Sequence[float] | None) -> MetisOptions:
    options = Options() if options is None else options
    if operator.index(parts) < 1:
        raise InvalidOption(f"There must be at least 1 part, not {parts}.")
    if options.numbering not in (_DEFAULT, 0):
        raise InvalidOption("Nodes and points are numbered from 0, so the option numbering must be 0.")
    if options.objtype not in (_DEFAULT, ObjType.CUT, ObjType.VOL):
        raise InvalidOption("The option objtype must be ObjType.CUT or ObjType.VOL.")
    if (shares := _unless_empty(tpwgts)) is not None:
        if len(shares) != parts:
            raise InvalidOption(f"tpwgts has {len(shares):,} entries for {parts:,} parts.")
        if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.any()):
            raise InvalidOption("tpwgts must be finite numbers, none below zero and at least one above.")
    return MetisOptions(
        nparts=int(parts),
        ptype="rb" if options.ptype == PType.RB else "kway",
        objtype="vol" if options.objtype == ObjType.VOL else "cut",
        ufactor=None if options.ufactor == _DEFAULT else options.ufactor,
        tpwgts=None if shares is None else shares.tolist(),
        contig=options.contig > 0,
        minconn=options.minconn > 0,
        niter=ITERATIONS if options.niter == _DEFAULT else options.niter,
        ncuts=max(options.ncuts, 1),
        seed=options.seed,
    )


def _rows_given(adjacency: Any, xadj: IntSequence | None, adjncy: IntSequence | None) -> tuple[Longs, Longs]:
    if not (xadj is None) == (adjncy is None) != (adjacency is None):
        raise TypeError("Give either adjacency, or both xadj and adjncy.")
    if hasattr(adjacency, "adj_starts"):  # This may be pymetis's own class.
        xadj, adjncy = adjacency.adj_starts, adjacency.adjacent
    elif adjacency is not None:
        try:
            return _flattened([adjacency[node] for node in range(len(adjacency))], "adjacency")
        except KeyError as error:
            raise InvalidInput(f"adjacency has no node {error}; the nodes must be numbered from 0.") from None
    starts, neighbours = _whole_numbers(xadj, "xadj"), _whole_numbers(adjncy, "adjncy")
    if not len(starts) or starts[0] != 0 or starts[-1] != len(neighbours) or (np.diff(starts) < 0).any():
        raise InvalidInput(f"xadj must rise from 0 to {len(neighbours):,}, the length of adjncy.")
    return starts, neighbours


def _flattened(rows: Collection[Collection[int]], name: str) -> tuple[Longs, Longs]:
    values = rows.ravel() if isinstance(rows, np.ndarray) and rows.ndim == 2 else list(chain.from_iterable(rows))
    return np.cumsum([0, *map(len, rows)]), _whole_numbers(values, name)


def _whole_numbers(values: object, name: str) -> Longs:
    numbers = np.asarray(values)
    if numbers.ndim != 1 or not (numbers.dtype.kind in "iu" or (numbers.dtype.kind == "f" and not (numbers % 1).any())):
        raise InvalidInput(f"{name} must list whole numbers.")
    return numbers.astype(np.int64)


def _require_positions(numbers: Longs, count: int, what: str) -> None:
    if (is_bad := (numbers < 0) | (numbers >= count)).any():
        raise InvalidInput(f"There is no {what} {numbers[is_bad.argmax()]}; they run from 0 to {count - 1:,}.")


def _unless_empty(values: object) -> NDArray[np.float64] | None:
    numbers = np.array([] if values is None else values, np.float64).ravel()
    return numbers if len(numbers) else None


def _as_array(labels: Longs) -> Sequence[int]:
    return array("q", labels.astype(np.int64).tobytes())


def _warn(message: str) -> None:
    warnings.warn(message.replace("\n", " "), RuntimeWarning, stacklevel=4)
