"""Read stored nodes and relationships in a few long rows: the driver's cost is by the row and by the value."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from neo4j import Transaction
from numpy.typing import NDArray

from graphkit.model.edges import check_size
from graphkit.runtime import progress
from graphkit_adapters.neo4j.bolt.cypher import Names
from graphkit_adapters.neo4j.bolt.selection import Selection
from graphkit_adapters.neo4j.bolt.snapshot import DatabaseSnapshot, split_element_id

_RELATIONSHIPS_A_ROW = 50_000
_MAX_NODES_A_ROW = 8_192

# A row is a block of node numbers. Each relationship is one integer, made of its target's number and its
# source's place in the block; these travel as text, which the driver decodes far quicker than lists.
_SCAN = """
MATCH (node{labels})
WITH toInteger(substring(elementId(node), $skip)) / $width AS block, collect(DISTINCT node) AS nodes
CALL (nodes) {{
  UNWIND nodes AS node
  WITH labels(node) AS labels, collect(node) AS alike
  RETURN collect([
    labels, [node IN alike | toInteger(substring(elementId(node), $skip))],
    [{properties}]
  ]) AS groups
}}
CALL (nodes) {{
  UNWIND nodes AS node
  WITH node, toInteger(substring(elementId(node), $skip)) % $width AS place
  MATCH (node)-[link{types}]->(other{other_labels})
  WITH toInteger(substring(elementId(other), $skip)) * $width + place AS ends, {weight} AS weight
  RETURN collect(ends) AS ends, collect(coalesce(weight, $missing)) AS weights, count(weight) AS weighted
}}
RETURN block, groups,
  [start IN range(0, size(ends) - 1, 32) | reduce(text = '', pair IN ends[start..start + 32] | text + (pair + ' '))],
  CASE WHEN weighted > 0 THEN weights END, weighted
"""


def scan(
    transaction: Transaction,
    selection: Selection,
    weight: str | None = None,
    properties: Sequence[str] = (),
    missing_weight: float = 1,
) -> DatabaseSnapshot:
    names = Names()
    labels = names.any_of(selection.labels)
    sample = transaction.run(f"MATCH (node{labels}) RETURN elementId(node) LIMIT 1", names.parameters).value()
    prefix = split_element_id(sample[0])[0] if sample else ""
    node_count, all_nodes, all_relationships = (
        transaction.run(f"MATCH {pattern} RETURN count(*)", names.parameters).value()[0]
        for pattern in (f"({labels})", "()", "()-->()")
    )
    check_size(node_count, 0)
    width = min(max(_RELATIONSHIPS_A_ROW * all_nodes // max(all_relationships, 1), 1), _MAX_NODES_A_ROW)
    query = _SCAN.format(
        labels=labels,
        other_labels=labels if node_count < all_nodes else "",  # checking labels is a quarter of the cost
        types=names.any_of(selection.types),
        weight=names.property("link", weight),
        properties=", ".join(f"[node IN alike | {names.property('node', name)}]" for name in properties),
    )
    gathered = _ScanBuffer(width, properties, missing_weight)
    for row in transaction.run(query, names.parameters, skip=len(prefix), width=width, missing=missing_weight):
        gathered.add(*row)
        progress.report("Reading from Neo4j", gathered.node_count / max(node_count, 1))
    return gathered.snapshot(prefix)


def property_names(transaction: Transaction, selection: Selection, owner: str) -> list[str]:
    """Return the properties that some selected `node` or `link` has."""
    names = Names()
    labels = names.any_of(selection.labels)
    pattern = f"(node{labels})" + (f"-[link{names.any_of(selection.types)}]->({labels})" if owner == "link" else "")
    query = f"MATCH {pattern} UNWIND keys({owner}) AS name RETURN DISTINCT name"
    return transaction.run(query, names.parameters).value()


class _ScanBuffer:
    def __init__(self, width: int, properties: Sequence[str], missing_weight: float) -> None:
        self._width, self._missing_weight = width, missing_weight
        self._weighted_count = 0
        self.node_count = 0
        self._numbers = [np.empty(0, np.int64)]
        self._labels: list[tuple[str, ...]] = []
        self._properties: dict[str, list[Any]] = {name: [] for name in properties}
        self._blocks: list[tuple[int, NDArray[np.int64], NDArray[Any] | None]] = []

    def add(self, block: int, groups: list[Any], ends: list[str], weights: list[Any] | None, weighted: int) -> None:
        self._weighted_count += weighted
        for labels, numbers, properties in groups:
            self._numbers.append(np.array(numbers, np.int64))
            self._labels += [tuple(labels)] * len(numbers)
            for known, values in zip(self._properties.values(), properties, strict=True):
                known += values
            self.node_count += len(numbers)
        pairs = np.fromstring("".join(ends), np.int64, sep=" ")
        self._blocks.append((block, pairs, None if weights is None else _compact(weights)))

    def snapshot(self, prefix: str) -> DatabaseSnapshot:
        numbers, order = np.unique(np.concatenate(self._numbers), return_index=True)
        count = sum(len(pairs) for _, pairs, _ in self._blocks)
        is_weighted = any(weights is not None for _, _, weights in self._blocks)
        kind = np.result_type(np.float64, *{weights.dtype for _, _, weights in self._blocks if weights is not None})
        sources, targets = np.empty(count, np.int32), np.empty(count, np.int32)
        weights, used = np.empty(count if is_weighted else 0, kind), 0
        while self._blocks:  # each is freed as it is copied
            block, pairs, own_weights = self._blocks.pop()
            target_numbers, places = np.divmod(pairs, self._width)
            own_sources, own_targets = (
                _positions(numbers, block * self._width + places),
                _positions(numbers, target_numbers),
            )
            whole = (own_sources >= 0) & (own_targets >= 0)
            span = slice(used, used := used + int(whole.sum()))
            sources[span], targets[span] = own_sources[whole], own_targets[whole]
            weights[span] = self._missing_weight if own_weights is None else own_weights[whole]
        return DatabaseSnapshot(
            prefix=prefix,
            numbers=numbers,
            labels=[self._labels[node] for node in order.tolist()],
            properties=reordered(self._properties, order),
            sources=sources[:used],
            targets=targets[:used],
            weights=weights[:used] if is_weighted else None,
            dangling=count - used,
            missing_weights=count - self._weighted_count if is_weighted else 0,
        )


def reordered(properties: dict[str, list[Any]], order: NDArray[np.int64]) -> dict[str, list[Any]]:
    """Leave out the properties that no node has."""
    return {
        name: [values[place] for place in order.tolist()]
        for name, values in properties.items()
        if any(value is not None for value in values)
    }


def _compact(weights: list[Any]) -> NDArray[Any]:
    """Values that are no numbers are kept as they are, for the input rules to name."""
    return np.fromiter(weights, np.float64 if set(map(type, weights)) <= {int, float} else object, len(weights))


def _positions(numbers: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int32]:
    """Return where each of `wanted` is in `numbers`, or -1."""
    places = (wanted - numbers[0]).clip(0, len(numbers) - 1)  # right wherever no node was ever deleted
    missed = numbers[places] != wanted
    places[missed] = np.searchsorted(numbers, wanted[missed]).clip(max=len(numbers) - 1)
    return np.where(numbers[places] == wanted, places, -1).astype(np.int32)
