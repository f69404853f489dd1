"""The CSV export of APOC: one table, with a row for each node and then one for each relationship."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters.files.dialects.lines import refuse_first
from graphkit_adapters.files.tables.cells import parse_ids, typed_values
from graphkit_adapters.files.tables.networks import edges_of, keyed
from graphkit_adapters.files.tables.table import TableOptions, open_table
from graphkit_adapters.files.text import flags

_OWN_NAMES = {"_labels": "labels", "_type": "type"}
_TYPES = ("id", "label", "string", "boolean", "byte", "short", "int", "long", "float", "double", "char")


def read_apoc(path: Path, request: Request, key: str | None = None, **options: Any) -> Edges:
    table = open_table(path, TableOptions(header=True, **options), "rows")
    names = [_without_type(name) for name in table.names]
    folded = [name.casefold() for name in names]
    if not {"_id", "_start", "_end"} <= set(folded):
        raise InvalidInput("APOC's export has the columns _id, _start and _end, and this table does not.")
    own = node, start, end = [folded.index(name) for name in ("_id", "_start", "_end")]
    columns, lines, *_ = table.columns(range(len(names)), has_ends=False)
    is_node, has_start, has_end = (flags(pc.not_equal(columns[place], "")) for place in own)
    is_bad = (is_node == has_start) | (has_start != has_end)
    refuse_first(is_bad, lines, "a row needs either an _id, or a _start and an _end.")
    ids, (listed, sources, targets) = parse_ids(
        columns[node].filter(is_node).chunks, *(columns[place].filter(~is_node).chunks for place in (start, end))
    )
    refuse_first(np.bincount(listed)[listed] > 1, lines[is_node], "this node's _id comes again.")

    def properties(rows: NDArray[np.bool_]) -> dict[str, list[Any]]:
        """Nodes and relationships may each have a column of one name, which only their own rows fill."""
        return {
            _OWN_NAMES.get(folded[place], names[place]): typed_values(
                columns[place].filter(rows), table.options.decimal, lines[rows]
            )
            for place in range(len(names))
            if place not in own and names[place] and flags(pc.not_equal(columns[place], ""))[rows].any()
        }

    # An export of chosen relationships need not list their nodes.
    row_of_node = np.full(len(ids), -1)
    row_of_node[listed] = np.arange(len(listed))
    network = Network(
        ids=ids,
        sources=sources,
        targets=targets,
        directed=True,
        node_attributes={
            name: [None if row < 0 else values[row] for row in row_of_node.tolist()]
            for name, values in properties(is_node).items()
        },
        edge_attributes=properties(~is_node),
    )
    network = keyed(network, key, prefers_labels=False)[0] if key else network
    return edges_of(network, request, unlisted_nodes=len(ids) - len(listed))


def _without_type(name: str) -> str:
    """With useTypes, a column is called name:type."""
    bare, _, kind = name.rpartition(":")
    return bare if bare and kind in _TYPES else name
