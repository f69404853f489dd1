"""A graph made of a caller's query: a row for each edge."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from neo4j import Transaction
from neo4j.graph import Node
from numpy.typing import NDArray

from graphkit.adapter import Default, Request
from graphkit.model.errors import InvalidInput, listing
from graphkit.runtime import progress
from graphkit_adapters.neo4j.bolt.cypher import Names
from graphkit_adapters.neo4j.bolt.scan import reordered
from graphkit_adapters.neo4j.bolt.selection import Selection
from graphkit_adapters.neo4j.bolt.snapshot import ELEMENT_ID, DatabaseSnapshot, split_element_id

_NODES_A_LOOKUP = 20_000


@dataclass(frozen=True)
class Rows:
    ends: list[Hashable]
    """The distinct ends: element ids for nodes, and other values as they are."""
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: list[Any] | None

    @property
    def are_nodes(self) -> bool:
        return all(isinstance(end, str) and ELEMENT_ID.fullmatch(end) for end in self.ends)


def run_query(transaction: Transaction, selection: Selection, request: Request) -> Rows:
    """A row whose target is null adds its source as a node."""
    result = transaction.run(selection.query or "", dict(selection.parameters))
    columns = list(result.keys())
    if not {"source", "target"} <= set(columns):
        raise InvalidInput(f"The query must return the columns source and target; it returns {listing(columns)}.")
    weight = _weight_column(request, [name for name in columns if name not in ("source", "target")])
    positions: dict[Hashable, int] = {}
    sources, targets, weights = [], [], []
    for number, row in enumerate(result, start=1):
        source, target = row["source"], row["target"]
        if source is None:
            raise InvalidInput(f"Row {number} of the query has no source.")
        ends = [positions.setdefault(_id(end, number), len(positions)) for end in (source, target) if end is not None]
        if target is not None:
            sources.append(ends[0])
            targets.append(ends[1])
            weights.append(row[weight] if weight else None)
        if number % 10_000 == 0:
            progress.report(f"Reading from Neo4j, {number:,} rows so far")
    if weight and weights and all(value is None for value in weights):
        raise InvalidInput(
            "The weight is null for every edge. Check the spelling of its property, leave the weight out for an "
            "unweighted graph, or give it a default with coalesce()."
        )
    return Rows(list(positions), np.array(sources, np.int32), np.array(targets, np.int32), weights if weight else None)


def look_up_nodes(transaction: Transaction, rows: Rows, properties: Sequence[str] = ()) -> DatabaseSnapshot:
    names = Names()
    values = ", ".join(["labels(node)", *(names.property("node", name) for name in properties)])
    query = f"UNWIND $ids AS id OPTIONAL MATCH (node) WHERE elementId(node) = id RETURN collect([{values}])"
    found: list[list[Any]] = []
    for start in range(0, len(rows.ends), _NODES_A_LOOKUP):
        found += transaction.run(query, names.parameters, ids=rows.ends[start : start + _NODES_A_LOOKUP]).value()[0]
    numbers = np.array([split_element_id(str(end))[1] for end in rows.ends], np.int64)
    present = np.flatnonzero([labels is not None for labels, *_ in found])
    order = present[np.argsort(numbers[present])]
    positions = np.full(len(numbers), -1, np.int32)
    positions[order] = np.arange(len(order))
    whole = (positions[rows.sources] >= 0) & (positions[rows.targets] >= 0)
    return DatabaseSnapshot(
        prefix=split_element_id(str(rows.ends[0]))[0] if rows.ends else "",
        numbers=numbers[order],
        labels=[tuple(found[node][0]) for node in order.tolist()],
        properties=reordered(
            {name: [node[place] for node in found] for place, name in enumerate(properties, 1)}, order
        ),
        sources=positions[rows.sources[whole]],
        targets=positions[rows.targets[whole]],
        weights=rows.weights and [weight for weight, kept in zip(rows.weights, whole, strict=True) if kept],
        dangling=int(np.count_nonzero(~whole)),
    )


def labels_by_key(transaction: Transaction, rows: Rows, key: str) -> dict[Hashable, tuple[str, ...]]:
    """Return the labels of the node that each plain value names. A value that names none, or several, is left out."""
    names = Names()
    value = names.property("node", key)
    query = f"MATCH (node) WHERE {value} IN $keys RETURN {value}, collect(labels(node))"
    found = transaction.run(query, names.parameters, keys=rows.ends)
    return {end: tuple(holders[0]) for end, holders in found if len(holders) == 1}


def node_property_names(transaction: Transaction, rows: Rows) -> list[str]:
    query = "UNWIND $ids AS id MATCH (node) WHERE elementId(node) = id UNWIND keys(node) AS name RETURN DISTINCT name"
    return transaction.run(query, ids=rows.ends[:_NODES_A_LOOKUP]).value()


def _weight_column(request: Request, others: Sequence[str]) -> str | None:
    """Return the column of weights. A column under another name may be meant as one, so it is never passed over."""
    weight = request.pick_weight(others)
    if weight is None and others and isinstance(request.weight, Default):
        raise InvalidInput(
            f"The query returns {listing(others)} beside source and target, but no column 'weight'. Name the column "
            "of weights with the option weight, or give weight=None (--unweighted) to read every edge as 1."
        )
    return weight


def _id(end: object, row: int) -> Hashable:
    if isinstance(end, Node):
        return end.element_id
    if not isinstance(end, str | int | float):
        raise InvalidInput(
            f"Row {row} of the query has a {type(end).__name__} where a node, a number or text is needed."
        )
    return end
