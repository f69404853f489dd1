"""The options of `read` that hold for every store. A store's own options are parameters of its adapter's `read`.

A field here, with its line under `Args:`, becomes a keyword of `read`, a flag of every command, a key in Cypher and a
row of the reference.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal

from graphkit.model.errors import InvalidOption
from graphkit.model.options import Default, Range

Merge = Literal["sum", "max"]
Transform = Literal["neg-log10", "abs", "pattern", "none"]

NOT_IN_CYPHER = {"cypher": False}
"""This is the metadata of a field that means nothing inside a database."""
DRILL_DOWN = ("subgraph", "core", "largest_component")
"""The options that choose a subgraph, in the order in which they apply."""


@dataclass(frozen=True, kw_only=True)
class InputRules:
    """Which attributes are read, and how the records become a graph.

    Args:
        weight: The column, attribute or property that holds the edge weights. By default `weight` is used where it
            exists. None (null in Cypher, --unweighted in a command) reads every edge as 1.
        missing_weight: The weight of an edge that has none, before any transform. By default an empty cell in a table
            is an error, and a missing attribute is 1.
        node_weight: The node attribute that holds the node weights. Several attributes give several balance
            constraints. Outside Cypher it may be a file of weights, and in Python an array in node order or a mapping
            from ids.
        nodes: A table with a row for each node: a file, or in Python a data frame. Its columns become node attributes,
            and its nodes that have no edge are kept.
        node_id: The column of the node table that holds the ids, if it is not detected.
        node_attributes: Other node attributes to read, for an export or for options that refer to them. Reports show a
            node's name or label attribute in place of its id.
        directed: Whether to keep edge directions and self-loops. By default only the algorithms for directed graphs
            keep them. Modularity counts self-loops either way.
        parallel: How the weights of parallel edges are combined. By default they are summed, unless the file format has
            its own rule.
        reciprocal: How the weights of a → b and b → a are combined into one undirected edge.
        transform: A function applied to each weight first: neg-log10 for E-values, abs for the absolute value, or
            pattern to turn every nonzero weight into 1. It replaces the format's default, such as neg-log10 for a BLAST
            table.
        ceiling: Larger weights are reduced to this value. After neg-log10 the default is 200.
        subgraph: Keep only these nodes: a file of ids, or ATTRIBUTE=VALUE, with commas between several values. In
            Python it may also be a list of ids or a boolean mask.
        core: Keep only the k-core, in which every node has at least this many neighbours. It applies after subgraph.
        largest_component: Keep only the largest connected component. It applies after subgraph and core.
    """

    weight: str | Default | None = Default.WEIGHT
    missing_weight: Annotated[float, Range(at_least=0)] | None = None
    node_weight: Sequence[str] | None = None
    nodes: object = field(default=None, metadata=NOT_IN_CYPHER)
    node_id: str | None = field(default=None, metadata=NOT_IN_CYPHER)
    node_attributes: Sequence[str] | None = field(default=None, metadata=NOT_IN_CYPHER)
    directed: bool | None = None
    parallel: Merge | None = None
    reciprocal: Merge = "max"
    transform: Transform | None = None
    ceiling: float | None = None
    subgraph: object = field(default=None, metadata=NOT_IN_CYPHER)
    core: Annotated[int, Range(at_least=0)] | None = field(default=None, metadata=NOT_IN_CYPHER)
    largest_component: bool = field(default=False, metadata=NOT_IN_CYPHER)

    def __post_init__(self) -> None:
        if self.node_id is not None and self.nodes is None:
            raise InvalidOption("node_id names a column of the table nodes, and none was given.")
        if self.ceiling is not None and not self.ceiling > 0:  # A `Range` would refuse infinity, which lifts the cap.
            raise InvalidOption(f"ceiling must be a number above 0, not {self.ceiling!r}.")

    def changed(self) -> dict[str, Any]:
        """Return the options that differ from their defaults. An empty list counts as the default."""
        values = {each.name: (getattr(self, each.name), each.default) for each in fields(self)}
        return {
            name: value
            for name, (value, default) in values.items()
            # A frame or an array compares cell by cell.
            if (value is not None if name in ("nodes", "subgraph") else value not in (default, []))
        }


@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    """How a graph is laid out on a Dask cluster.

    Args:
        gather_edges: Dask: the largest number of edges, of a coarse graph or a component, to collect in one process.
        blocks: Dask: the number of blocks that the graph is divided into.
    """

    gather_edges: Annotated[int, Range(at_least=0)] = 1_000_000
    blocks: Annotated[int, Range(at_least=1)] | None = None
