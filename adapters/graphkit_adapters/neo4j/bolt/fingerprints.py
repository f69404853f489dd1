"""Hashes of nodes' own labels and properties, which tell a node from a later one that has its id."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from neo4j import Session, Transaction
from neo4j.exceptions import Forbidden
from numpy.typing import NDArray

from graphkit.runtime import progress

_NODES_A_QUERY = 20_000

_CONSTRAINTS = """
SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties
WHERE entityType = 'NODE' AND (type CONTAINS 'UNIQUE' OR type ENDS WITH 'KEY')
RETURN labelsOrTypes[0], properties
"""
# Embeddings and documents would outweigh the graph, so only their ends travel.
_VALUES = """
UNWIND range(0, size($numbers) - 1) AS row
MATCH (node) WHERE elementId(node) = $prefix + toString($numbers[row])
WITH labels(node) AS labels, keys(node) AS names, collect(row) AS rows, collect(node) AS nodes
RETURN labels, names, rows, [name IN names | [value IN [node IN nodes | node[name]] | CASE
  WHEN value IS NULL OR name IN $whole THEN value
  WHEN value IS :: LIST<ANY> THEN [size(value), value[..4], value[-4..]]
  WHEN value IS :: STRING THEN CASE WHEN size(value) > 256 THEN left(value, 128) + right(value, 128) ELSE value END
  ELSE value
END]]
"""


class Constraint(NamedTuple):
    """No two nodes with the label have the same values of the properties."""

    label: str
    properties: Sequence[str]


class HashedProperty(NamedTuple):
    """One property, on the nodes that have it."""

    nodes: NDArray[np.int64]
    hashes: NDArray[np.uint64]
    types: frozenset[type]


@dataclass(frozen=True)
class Fingerprints:
    label_sets: list[frozenset[str]]
    groups: NDArray[np.int32]
    """Each node's place in `label_sets`, or -1 if it is gone."""
    columns: dict[str, HashedProperty]

    def has_label(self, label: str) -> NDArray[np.bool_]:
        return np.isin(self.groups, [group for group, labels in enumerate(self.label_sets) if label in labels])

    def hashes(self, name: str) -> NDArray[np.uint64]:
        """Return a hash for every node, with 0 where it lacks the property."""
        hashes = np.zeros(len(self.groups), np.uint64)
        if column := self.columns.get(name):
            hashes[column.nodes] = column.hashes
        return hashes


def uniqueness_constraints(session: Session) -> list[Constraint]:
    try:
        return [Constraint(*row) for row in session.run(_CONSTRAINTS)]
    except Forbidden:  # A user who may not list them still has the other evidence.
        return []


def take_fingerprints(
    transaction: Transaction, prefix: str, numbers: NDArray[np.int64], constraints: Collection[Constraint]
) -> Fingerprints:
    whole = [name for constraint in constraints for name in constraint.properties]
    label_sets: dict[frozenset[str], int] = {}
    groups = np.full(len(numbers), -1, np.int32)
    pieces: defaultdict[str, list[HashedProperty]] = defaultdict(list)
    for start in range(0, len(numbers), _NODES_A_QUERY):
        progress.report("Noting which nodes these are", start / len(numbers))
        chunk = numbers[start : start + _NODES_A_QUERY].tolist()
        for labels, names, rows, columns in transaction.run(_VALUES, numbers=chunk, prefix=prefix, whole=whole):
            nodes = start + np.array(rows, np.int64)
            groups[nodes] = label_sets.setdefault(frozenset(labels), len(label_sets))
            for name, values in zip(names, columns, strict=True):
                pieces[name].append(HashedProperty(nodes, _hashes(name, values), frozenset(map(type, values))))
    return Fingerprints(list(label_sets), groups, {name: _joined(parts) for name, parts in pieces.items()})


def _hashes(name: str, values: Sequence[object]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(f"{name}={value!r}".encode(), digest_size=8).digest() for value in values)
    return np.frombuffer(b"".join(digests), np.uint64)


def _joined(parts: Sequence[HashedProperty]) -> HashedProperty:
    nodes, hashes, types = zip(*parts, strict=True)
    return HashedProperty(np.concatenate(nodes), np.concatenate(hashes), frozenset().union(*types))
