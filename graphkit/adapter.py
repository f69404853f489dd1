"""What an adapter is given and must provide. A third party's store needs no other import from graphkit.

An adapter is a module, or any object, named in the entry-point group `graphkit.adapters`. Every adapter is
imported at the first `read`, so it should import its store's library only once it is handed that store.
"""

import logging
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from graphkit.model.edges import Edges, RawWeights, check_size
from graphkit.model.errors import (
    GraphkitError,
    InvalidInput,
    InvalidOption,
    PartialWrite,
    StoreError,
    listing,
    suggestion,
)
from graphkit.model.graph import Graph, Ids, Nodes
from graphkit.model.libraries import is_instance
from graphkit.model.network import Attributes, Network
from graphkit.model.node_rows import NodeRows
from graphkit.model.numbering import Numbering, group_numbers
from graphkit.model.options import Default, Range
from graphkit.model.points import Vectors
from graphkit.model.read_options import InputRules
from graphkit.model.snapshots import Snapshot
from graphkit.runtime import progress

__all__ = [
    "NAME_ATTRIBUTES",
    "Attributes",
    "Default",
    "Drawable",
    "Edges",
    "Excerpt",
    "Graph",
    "GraphWriter",
    "GraphkitError",
    "Ids",
    "InvalidInput",
    "InvalidOption",
    "Network",
    "NodeReader",
    "NodeRows",
    "NodeTable",
    "Nodes",
    "Numbering",
    "PartialWrite",
    "PointReader",
    "Range",
    "RawWeights",
    "Reader",
    "Request",
    "RowWriter",
    "Rows",
    "Snapshot",
    "StoreError",
    "StoredValues",
    "Surface",
    "TargetChecker",
    "ValueReader",
    "Vectors",
    "Writer",
    "check_size",
    "is_instance",
    "listing",
    "progress",
    "require_in_use",
    "suggestion",
    "whole_of",
]

NAME_ATTRIBUTES = ("label", "name")
"""Pictures and reports show these node attributes in place of the ids."""

StoredValues = Sequence[Any] | Mapping[Any, Any]
"""This holds a value for each node, in their order or by id. A table of several columns has a row for each id."""


@dataclass(frozen=True)
class Request:
    """A request names the attributes that an adapter is to read."""

    weight: str | Default | None = Default.WEIGHT
    node_attributes: tuple[str, ...] = ()
    missing_weight: float | None = None
    """If this is set, an empty weight cell is no error. Return it as None or NaN, to have it filled in and counted."""
    node_table_columns: tuple[str, ...] = ()
    """The attributes that a node table supplies. They serve only to complete an error's message."""

    @classmethod
    def of(cls, rules: InputRules) -> "Request":
        names = dict.fromkeys([*(rules.node_weight or ()), *(rules.node_attributes or ())])
        return cls(rules.weight, tuple(names), rules.missing_weight)

    @property
    def weight_name(self) -> str | None:
        return self.weight.value if isinstance(self.weight, Default) else self.weight

    @property
    def filler(self) -> float:
        """Return the weight of an edge that lacks the attribute, for a store that fills it in itself."""
        return 1.0 if self.missing_weight is None else self.missing_weight

    def pick_weight(self, present: Collection[Hashable]) -> str | None:
        """Return the edge attribute to read, given those that some edge has."""
        if isinstance(self.weight, str):
            _require("edge", self.weight, present)
        return self.weight_name if self.weight_name in present else None

    def pick_node_attributes(self, present: Collection[Hashable]) -> tuple[str, ...]:
        """Return the node attributes to read, given those that some node has."""
        for name in self.node_attributes:
            _require("node", name, [*present, *self.node_table_columns])
        return self.node_attributes


@dataclass(frozen=True)
class NodeTable:
    """An adapter writes these columns of plain Python values, in the order of `ids`."""

    columns: dict[str, list[Any]]
    overwrite: bool
    source: Nodes
    """The graph or points that the values are about."""
    attributes: Attributes = field(default_factory=dict)
    """The columns of the node table that the graph was read with, which a new table shows beside the ids."""
    labels: Mapping[str, Numbering] = field(default_factory=dict)
    """The columns whose numbers name groups, and where those numbers come from."""

    @property
    def ids(self) -> Ids:
        return self.source.ids

    @property
    def evidence(self) -> object:
        """Return what the adapter that read the graph left in `Edges.evidence`."""
        return whole_of(self.source).origin.evidence

    @property
    def positions(self) -> NDArray[np.int64] | None:
        """Return where a subgraph's nodes stand in the graph that was read, or None if this is about all of it."""
        evidence = self.source.origin.evidence
        return evidence.positions if isinstance(evidence, Excerpt) else None

    def padded(self) -> "NodeTable":
        """Return the table for all nodes that were read, for a store that goes by position.

        Outside a subgraph, whole numbers and truth values are -1, and other numbers are NaN.
        """
        if self.positions is None:
            return self
        whole, columns = whole_of(self.source), {}
        for name, values in self.columns.items():
            own = np.array(values)
            filler = -1 if own.dtype.kind in "biu" else np.nan if own.dtype.kind == "f" else ""
            full = np.full((whole.node_count, *own.shape[1:]), filler, np.result_type(own, np.array(filler)))
            full[self.positions] = own
            columns[name] = full.tolist()
        return replace(self, columns=columns, source=whole, attributes={})

    def fitted(
        self, inside: Callable[[str], Iterable[object]], outside: Callable[[str], Iterable[object]]
    ) -> "NodeTable":
        """Return the table with its new groups under numbers that the store's other nodes do not hold.

        Raise if earlier labels were to be kept, and the write would replace them. A store whose nodes keep
        attributes calls this before it writes.

        Args:
            inside: This returns an attribute's stored value for each of the table's nodes, or None where it has none.
            outside: This returns the values that an attribute has on the store's other nodes.
        """
        columns = dict(self.columns)
        for name, numbering in self.labels.items():
            if numbering.fault:
                numbering.check_replacing(name, inside(name), columns[name])
            if not (held := group_numbers(outside(name))):
                continue
            if numbering.is_first_run and numbering.seed != name:
                raise StoreError(numbering.refusal(name))
            if numbering.first_new and numbering.seed is None:
                # Earlier labels that did not come from the store may use a number that it has for another group.
                columns[name] = numbering.releasing(columns[name], held - group_numbers(inside(name)))
            columns[name] = numbering.avoiding(columns[name], held)
            if columns[name] != self.columns[name]:
                logging.getLogger("graphkit").warning(
                    "Other nodes hold some of the result's numbers in %r, so its groups skip those numbers there.", name
                )
        return replace(self, columns=columns)

    def refuse_existing(self, present: Iterable[Hashable]) -> None:
        """Raise if the nodes already have one of the columns and that was not allowed."""
        taken = sorted(self.columns.keys() & present)
        if taken and not self.overwrite:
            raise StoreError(
                f"Nodes already have {listing(taken)}; nothing was written. "
                "Set overwrite to replace the values, or write under other names."
            )

    def refuse_missing(self, missing: Collection[Hashable]) -> None:
        """Raise if some of the table's nodes are not in the store."""
        if missing:
            raise StoreError(
                f"{len(missing):,} of the result's nodes are not in the store ({listing(missing, 3)}); "
                "nothing was written. Read the graph again."
            )


@dataclass(frozen=True)
class Rows:
    """A table of edges or groups, in plain Python values with None for an empty cell."""

    name: str
    ends: dict[str, list[Any]]
    """The columns of node ids, which come first."""
    columns: dict[str, list[Any]]
    types: Mapping[str, type]
    """The declared types of `columns`, which a table without rows does not show."""
    overwrite: bool


class Reader(Protocol):
    def accepts(self, store: object) -> bool:
        """Return whether `store` is this adapter's kind."""

    def read(self, store: Any, request: Request) -> Edges:
        """Return the edges. Further keyword parameters, typed and documented, become options of `read` and flags."""


@runtime_checkable
class Writer(Protocol):
    def write(self, store: Any, table: NodeTable) -> None:
        """Write all of the table or none of it. Further keyword parameters become options of `write`.

        A store whose nodes keep attributes writes `table.fitted(...)`, which protects the labels that they hold.
        """


@runtime_checkable
class RowWriter(Protocol):
    def write_rows(self, store: Any, rows: Rows) -> None:
        """Save a table of edges or groups. It takes the further options of `write`."""

    def check_rows_target(self, store: Any) -> None:
        """Raise now what `write_rows` would raise after the work."""


@runtime_checkable
class TargetChecker(Protocol):
    def check_target(self, store: Any) -> None:
        """Raise now what `write` would raise after the work. It takes the same further options."""


@runtime_checkable
class GraphWriter(Protocol):
    def write_graph(self, store: Any, graph: Graph, overwrite: bool) -> None:
        """Save the graph itself. Further keyword parameters become options of `write`."""


@runtime_checkable
class PointReader(Protocol):
    def read_points(self, store: Any, features: Sequence[str] | None) -> Vectors:
        """Read a table of points. A store without this method gives its node attributes as points."""


@runtime_checkable
class ValueReader(Protocol):
    def read_values(self, store: Any) -> StoredValues:
        """Return a value for each node, in their order or by id."""


@runtime_checkable
class NodeReader(Protocol):
    def read_nodes(self, store: Any, header: bool) -> NodeRows:
        """Read a node table. `header` says whether a text table's first row names its columns."""


class Surface(NamedTuple):
    """These polygons are the visible faces of a mesh."""

    points: NDArray[np.float64]
    polygons: NDArray[np.int64]
    """Each row holds one polygon's points. A polygon with fewer points repeats its last."""
    nodes: NDArray[np.int64]
    """The graph's node that each polygon belongs to."""


@runtime_checkable
class Drawable(Protocol):
    """`Edges.evidence` implements this where the graph has a shape to draw, as a mesh has."""

    def surface(self) -> Surface | None: ...


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A subgraph's evidence: the graph that was read, which has the store's own, and the kept nodes' positions."""

    whole: Nodes
    positions: NDArray[np.int64]

    def surface(self) -> Surface | None:
        evidence = self.whole.origin.evidence
        if not isinstance(evidence, Drawable) or (surface := evidence.surface()) is None:
            return None
        # Faces that a cut through a solid lays bare are unknown, so only a subgraph that is all in sight is drawn.
        if not np.isin(self.positions, surface.nodes).all():
            return None
        is_kept = np.isin(surface.nodes, self.positions)
        return Surface(surface.points, surface.polygons[is_kept], self.positions.searchsorted(surface.nodes[is_kept]))


def whole_of(nodes: Nodes) -> Nodes:
    """Return the graph that a subgraph was taken from, and any other graph as it is."""
    return nodes.origin.evidence.whole if isinstance(nodes.origin.evidence, Excerpt) else nodes


def require_in_use(what: str, names: Iterable[str], in_use: Collection[str]) -> None:
    """Raise for a mistyped label or type, for which a database would silently match nothing."""
    for name in names:
        if name not in in_use:
            raise InvalidInput(f"No {what} {name!r}. {suggestion(name, in_use)}")


def _require(owner: str, name: str, present: Collection[Hashable]) -> None:
    if name not in present:
        raise InvalidInput(f"No {owner} has the attribute {name!r}. Present: {listing(sorted(present, key=str))}.")
