"""From a store's raw edge records to a `Graph`: the input rules, in one place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, diags_array, triu

from graphkit.model.arc_keys import Records
from graphkit.model.arcs import Merging, merged_arcs
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit.model.graph import Graph, Ids, Nodes, Origin
from graphkit.model.network import Attributes, Network
from graphkit.model.parallel_edges import ParallelEdges
from graphkit.model.read_options import InputRules, Merge, Transform
from graphkit.model.snapshots import detached
from graphkit.runtime.arrays import is_repeated, repeated, repeated_if_ones, stored

RawWeights = Sequence[object] | NDArray[Any]

# Both CSR arrays hold int32, and an undirected edge takes two entries.
MAX_NODES = 2**31 - 2
MAX_EDGES = 2**30 - 1

_E_VALUE_CEILING = 200
_PLAIN_NUMBERS = {float, int, np.float64, np.int64}


@dataclass(frozen=True, kw_only=True)
class Edges:
    """An adapter returns the records as the store holds them, with nothing checked or merged."""

    ids: Ids
    sources: NDArray[np.integer[Any]]
    """Positions in `ids`, as are `targets`."""
    targets: NDArray[np.integer[Any]]
    weights: RawWeights | None = None
    """A value for each record. None, for all, stands for 1, and for one record, for `missing_weight` or else 1."""
    transform: Transform | None = None
    """The transform that the format's weights need, unless the user names one. The adapter does not apply it."""
    parallel: Merge = "sum"
    """How the format's repeats of one edge merge, unless the user says."""
    counts_loops: bool = True
    """False where a self-loop says nothing, as a sequence's hit on itself. Modularity then ignores them too."""
    node_weights: RawWeights | None = None
    """The node weights that the format itself defines, perhaps a row for each node."""
    node_attributes: Mapping[str, RawWeights] = field(default_factory=dict)
    """The node attributes that the request names."""
    oriented: bool = True
    """False where the store's edges have no direction, so that a-b and b-a are parallel."""
    place: Callable[[int], str] | None = None
    """This returns where a record stands in the store, such as "line 7"."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    evidence: object = None
    original: Callable[[], Network] | None = None
    """This fetches the unread attributes. It must pickle, or be a `Snapshot`, and never see later changes."""
    outside_labels: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """For an attribute that was read as earlier labels: the numbers that the store's other nodes hold."""

    def describe(self, record: int) -> str:
        edge = f"edge ({self.ids[self.sources[record]]!r}, {self.ids[self.targets[record]]!r})"
        return f"{self.place(record)}: {edge}" if self.place else edge


def check_size(node_count: int, edge_count: int) -> None:
    if node_count > MAX_NODES or edge_count > MAX_EDGES:
        raise InvalidInput(
            f"{node_count:,} nodes and {edge_count:,} edges are past the limit of "
            f"{MAX_NODES:,} nodes and {MAX_EDGES:,} edges."
        )


def with_format_defaults(rules: InputRules, edges: Edges) -> InputRules:
    """Return the rules with the format's transform and merge rule wherever the user chose none."""
    transform = rules.transform or (None if edges.weights is None else edges.transform)
    if rules.parallel and transform == rules.transform:
        return rules
    return replace(rules, transform=transform, parallel=rules.parallel or edges.parallel)


def assemble(edges: Edges, rules: InputRules) -> Graph:
    """Check the weights, drop what is no edge, merge repeats, and count all of that."""
    node_count, directed = len(edges.ids), bool(rules.directed)
    weight_names = rules.node_weight or ()
    check_size(node_count, len(edges.sources))
    sources, targets = np.asarray(edges.sources, np.int32), np.asarray(edges.targets, np.int32)
    rules = with_format_defaults(rules, edges)
    edges = with_missing_weights(edges, rules)
    weights = repeated_if_ones(edge_weights(edges, rules))

    is_kept = np.ones(len(sources), bool) if is_repeated(weights) else weights != 0
    zero_count = len(sources) - int(np.count_nonzero(is_kept))
    loop_records = np.flatnonzero(sources == targets)
    loop_records = loop_records[is_kept[loop_records]]
    dropped_loops = loop_records[:0] if directed else loop_records
    is_kept[dropped_loops] = False
    kept_count = len(sources) - zero_count - len(dropped_loops)
    merge = rules.parallel or "sum"
    loops = None
    if edges.counts_loops:
        loops = _loop_weights(sources[dropped_loops], weights[dropped_loops], node_count, merge)

    merging = Merging(merge, edges.oriented, rules.reciprocal if edges.oriented and not directed else None)
    rows = merged_arcs(Records(sources, targets, weights, is_kept), node_count, merging)
    check_total(stored(rows.weights), loops)
    distinct = rows.distinct
    if not (edges.oriented and directed):  # Each record gave two arcs, but for a self-loop.
        distinct = (distinct + (len(np.unique(sources[loop_records])) if directed else 0)) // 2

    adds_reciprocals = edges.oriented and rules.reciprocal == "sum"
    parallel_edges = None
    if adds_reciprocals:
        parallel_edges = _parallel_edges(edges.ids, sources[is_kept], targets[is_kept], merge == "sum", True)
    elif merge == "sum" and distinct < kept_count:
        parallel_edges = _parallel_edges(edges.ids, *rows.repeats, True, False)

    lost_arcs = rules.directed is None and (len(dropped_loops) > 0 or not rows.is_symmetric)
    edge_count = len(rows.indices) if directed else len(rows.indices) // 2
    changes = {
        "parallel_edges_merged": kept_count - distinct,
        "reciprocal_edges_merged": 0 if directed else distinct - edge_count,
        "self_loops_dropped": len(dropped_loops),
        "zero_weights_dropped": zero_count,
    }
    node_weights, lacking = _node_weights(edges, weight_names)
    if lacking:
        changes["missing_node_weights_filled"] = lacking
    return Graph(
        ids=edges.ids,
        indptr=rows.indptr,
        indices=rows.indices,
        weights=rows.weights,
        node_weights=node_weights,
        node_attributes={
            name: _frozen(values) for name, values in edges.node_attributes.items() if name not in weight_names
        },
        directed=directed,
        loops=loops,
        origin=Origin(
            node_count,
            edge_count,
            {**edges.notes, **changes},
            edges.evidence,
            lost_arcs,
            edges.original,
            # An edge with no direction is held as two arcs, which must not add up.
            reciprocal=rules.reciprocal if edges.oriented else "max",
            outside_labels=edges.outside_labels,
            parallel_edges=parallel_edges,
            counts_loops=edges.counts_loops,
        ),
    )


def refuse_emptied(graph: Nodes, transform: Transform | None, are_loops: bool) -> None:
    """Raise if the store had edges and the rules left none. `are_loops` says whether all its records are self-loops."""
    notes = graph.origin.notes
    zeros, loops = notes.get("zero_weights_dropped", 0), notes.get("self_loops_dropped", 0)
    if graph.origin.edge_count or not (zeros or loops):
        return
    # An edge list declares a lone node by a self-loop of weight 0, as our own abc files do.
    if are_loops and not loops and transform != "neg-log10":
        return
    if not zeros:
        cause = "there are only self-loops. Check which columns hold the ends, or read it as directed"
    elif transform == "neg-log10":
        cause = "neg-log10 drops each weight of 1 or more. Check that the weights are E-values or p-values"
    else:
        cause = "every edge between two nodes has the weight 0. Name other weights with the option weight"
    raise InvalidInput(f"No edge is left: {cause}.")


def undirected(graph: Graph) -> Graph:
    """Return the graph as `read` gives it with `directed=False`."""
    if not graph.directed:
        return graph
    arcs = graph.adjacency.tocoo()
    edges = Edges(ids=graph.ids, sources=arcs.row, targets=arcs.col, weights=arcs.data, node_weights=graph.node_weights)
    edges = replace(edges, counts_loops=graph.origin.counts_loops)
    plain = assemble(edges, InputRules(directed=False, reciprocal=graph.origin.reciprocal))
    earlier = graph.origin.notes
    notes = {**earlier, **{name: earlier[name] + count for name, count in plain.origin.notes.items()}}
    return replace(
        plain,
        node_attributes=graph.node_attributes,
        origin=replace(graph.origin, edge_count=plain.edge_count, notes=notes),
    )


def matrix_with_loops(graph: Graph) -> "csr_array[np.float64]":
    """Return the weight matrix with the self-loops on its diagonal, even if the graph is undirected."""
    return graph.adjacency if graph.loops is None else csr_array(graph.adjacency + diags_array(graph.loops))


def network_of(graph: Graph, node_attributes: Attributes) -> Network:
    """Return the graph as it was read, with each edge and self-loop once."""
    matrix = matrix_with_loops(graph)
    edges = (matrix if graph.directed else triu(matrix)).tocoo()
    return Network(
        ids=graph.ids,
        sources=edges.row,
        targets=edges.col,
        directed=graph.directed,
        node_attributes=node_attributes,
        edge_attributes={"weight": edges.data.tolist()},
    )


def with_missing_weights(edges: Edges, rules: InputRules) -> Edges:
    """Return the edges with their missing weights filled in, and counted in the notes."""
    raw, is_given = edges.weights, rules.missing_weight is not None
    if raw is None:
        return edges
    if isinstance(raw, np.ndarray) and raw.dtype != object:
        missing = np.isnan(raw) if is_given and raw.dtype.kind == "f" else np.zeros(0, bool)
    elif is_given or NoneType in set(map(type, raw)):
        raw = np.fromiter(raw, object, len(raw))
        missing = np.array([value is None or (is_given and is_missing(value)) for value in raw], bool)
    else:
        return edges
    if not missing.any():
        return edges
    filled = np.where(missing, np.float64(1 if rules.missing_weight is None else rules.missing_weight), raw)
    return replace(edges, weights=filled, notes={**edges.notes, "missing_weights_filled": int(missing.sum())})


def is_missing(value: object) -> bool:
    """Return whether a cell is None, NaN, or one of pandas' marks for no value."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def edge_weights(edges: Edges, rules: InputRules) -> NDArray[np.float64]:
    rules, edges = with_format_defaults(rules, edges), with_missing_weights(edges, rules)
    if edges.weights is None:
        if rules.transform == "neg-log10":
            raise InvalidOption("transform='neg-log10' needs weights, and none were read.")
        return repeated(1.0, len(edges.sources))
    weights, ceiling = _numbers(edges.weights, edges.describe, rules.transform in ("abs", "pattern")), rules.ceiling
    if rules.transform == "neg-log10":  # an E-value of 0 gets the ceiling, and one of 1 or more is no edge
        with np.errstate(divide="ignore"):
            weights, ceiling = np.maximum(-np.log10(weights), 0), ceiling or _E_VALUE_CEILING
    elif rules.transform == "pattern":
        weights = np.sign(weights)
    return weights if ceiling is None else np.minimum(weights, ceiling)


def _node_weights(edges: Edges, names: Sequence[str]) -> tuple[NDArray[np.float64] | None, int]:
    """Return the weights, and how many were missing."""
    given: list[RawWeights | None] = [edges.node_attributes[name] for name in names] or [edges.node_weights]
    columns = [
        column
        for values in given
        if values is not None
        for column in (values.T if isinstance(values, np.ndarray) and values.ndim == 2 else [values])
    ]
    if not columns:
        return None, 0
    weights = np.column_stack([_numbers(column, lambda node: f"node {edges.ids[node]!r}") for column in columns])
    may_lack = (column for column in columns if not isinstance(column, np.ndarray) or column.dtype == object)
    lacking = sum(value is None for column in may_lack for value in column)
    check_total(weights)
    return weights[:, 0] if len(columns) == 1 else weights, lacking


def _frozen(values: RawWeights) -> tuple[Any, ...]:
    return tuple(detached(values.tolist() if isinstance(values, np.ndarray) else values))


def _numbers(raw: RawWeights, describe: Callable[[int], str], drops_signs: bool = False) -> NDArray[np.float64]:
    if isinstance(raw, np.ndarray) and raw.dtype.kind in "biuf":
        numbers = raw.astype(np.float64, copy=False)
    elif set(map(type, raw)) <= _PLAIN_NUMBERS:
        numbers = np.array(raw, dtype=np.float64)
    else:
        numbers = np.array([_number(value) for value in raw], dtype=np.float64)
    numbers = np.abs(numbers) if drops_signs else numbers
    if not (numbers.min(initial=0) >= 0 and numbers.max(initial=0) < np.inf):
        first = int((np.isfinite(numbers) & (numbers >= 0)).argmin())
        value = raw[first]
        shown = value.item() if isinstance(value, np.generic) else value
        hint = " For signed edges, set transform to abs or pattern." if -np.inf < numbers[first] < 0 else ""
        raise InvalidInput(
            f"{describe(first)} has weight {shown!r}; a weight must be a finite number, zero or more.{hint}"
        )
    return numbers


def _number(value: object) -> float:
    if value is None:
        return 1.0
    return float(value) if isinstance(value, Real | Decimal | np.bool_) else np.nan


def _loop_weights(
    nodes: NDArray[np.int32], weights: NDArray[np.float64], node_count: int, merge: Merge
) -> NDArray[np.float64] | None:
    """Return the weight of each node's self-loop, or None if there is none. Repeats merge as parallel edges do."""
    if not len(nodes):
        return None
    arcs = merged_arcs(Records(nodes, nodes, weights, np.ones(len(nodes), bool)), node_count, Merging(merge))
    loops = np.zeros(node_count)
    loops[arcs.indices] = arcs.weights
    return loops


def check_total(weights: NDArray[np.float64], loops: NDArray[np.float64] | None = None) -> None:
    """Raise if the weights, with each self-loop counted twice, add up to more than a float holds."""
    with np.errstate(over="ignore"):
        if not np.isfinite(weights.sum() + (0 if loops is None else 2 * loops.sum())):
            raise InvalidInput("The weights add up to more than a float holds; scale them down.")


def _parallel_edges(
    ids: Ids, sources: NDArray[np.int32], targets: NDArray[np.int32], adds_repeats: bool, adds_reciprocals: bool
) -> ParallelEdges | None:
    """Count records as separate edges just where their weights add up."""
    arcs = coo_array((np.ones(len(sources), np.int32), (sources, targets)), shape=(len(ids), len(ids))).tocsr()
    if not adds_repeats:
        arcs.data[:] = 1
    if not adds_reciprocals:
        arcs.data[arcs.data == 1] = 0
        arcs.eliminate_zeros()
    counts = triu(arcs + arcs.T if adds_reciprocals else arcs.maximum(arcs.T), 1, format="coo")
    several = counts.data > 1
    ends = np.column_stack([counts.row[several], counts.col[several]])
    return ParallelEdges(ids, ends, counts.data[several].astype(np.int32)) if len(ends) else None
