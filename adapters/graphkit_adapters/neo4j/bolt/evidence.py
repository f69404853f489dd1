"""What a read notes about its nodes. Neo4j gives a deleted node's id to a later node, so an id proves nothing."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphkit_adapters.neo4j.bolt.fingerprints import Constraint, Fingerprints
from graphkit_adapters.neo4j.bolt.selection import Selection
from graphkit_adapters.neo4j.bolt.snapshot import DatabaseSnapshot

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Evidence:
    database: str | None
    selection: Selection


@dataclass(frozen=True)
class KeyEvidence(Evidence):
    key: str
    labels: Mapping[Hashable, tuple[str, ...]]
    """Each node's labels, by its key. A query's plain value that named no single node has no entry."""


@dataclass(frozen=True)
class IdEvidence(Evidence):
    commits: set[frozenset[str]]
    """The states of the database in which each id is known to name the node that was read."""
    prefix: str
    numbers: NDArray[np.int64]
    marks: NDArray[np.uint64]
    is_inner: Flags
    """Whether a node has two neighbours or more."""
    constraints: Sequence[Constraint]
    fingerprints: Fingerprints

    def by_constraints(self, now: Fingerprints) -> tuple[Flags, Flags]:
        """Return the nodes that a uniqueness constraint covered, and those of them that still have its values."""
        then = self.fingerprints
        covered, same = np.zeros((2, len(self.numbers)), bool)
        for label, names in self.constraints:
            applies, holds = then.has_label(label), now.has_label(label)
            for name in names:
                hashes = then.hashes(name)
                applies &= hashes != 0
                holds &= hashes == now.hashes(name)
            covered |= applies
            same |= applies & holds
        return covered, same

    def by_neighbours(self, later: DatabaseSnapshot) -> Flags:
        """Return the nodes that still have their labels and neighbours."""
        if later.prefix != self.prefix or not len(later.numbers):
            return np.zeros(len(self.numbers), bool)
        places = np.searchsorted(later.numbers, self.numbers).clip(max=len(later.numbers) - 1)
        same: Flags = (later.numbers[places] == self.numbers) & (later.marks()[0][places] == self.marks)
        return same

    def by_properties(self, now: Fingerprints, ignored: Collection[str]) -> Flags:
        """Return the nodes whose properties vouch for them. Those added since the read count neither way.

        A lone node or a leaf is easily replaced by one with the same neighbours, so its properties must single it out.
        """
        then = self.fingerprints
        edited, renamed, has_number, has_name = np.zeros((4, len(self.numbers)), bool)
        totals = np.zeros(len(self.numbers), np.uint64)
        for name in then.columns.keys() - set(ignored):
            nodes, hashes, types = then.columns[name]
            differs, groups = now.hashes(name)[nodes] != hashes, then.groups[nodes]
            edited[nodes] |= differs
            totals[nodes] += hashes
            if types <= {str, int}:
                # A property serves as a key among the nodes of one set of labels if they all differ in it.
                distinct = np.bincount(groups[_is_unique(hashes, groups)], minlength=len(then.label_sets))
                is_key = (distinct == np.bincount(then.groups[then.groups >= 0]))[groups]
                renamed[nodes] |= is_key & differs
                (has_name if str in types else has_number)[nodes] |= is_key
        unedited = ~edited & (self.is_inner | ((totals != 0) & _is_unique(totals, then.groups)))
        # A serial number is often given out again, so it vouches for an edited node only beside its neighbours.
        same: Flags = unedited | (~renamed & (has_name | (has_number & self.is_inner)))
        return same & (then.groups >= 0)


def _is_unique(hashes: NDArray[np.uint64], groups: NDArray[np.int32]) -> Flags:
    """Return whether no other member of its group has the same hash."""
    _, places, counts = np.unique(hashes + groups.astype(np.uint64), return_inverse=True, return_counts=True)
    is_unique: Flags = counts[places] == 1
    return is_unique
