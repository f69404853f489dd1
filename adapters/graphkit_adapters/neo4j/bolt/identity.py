"""Find the nodes that a result belongs to, or refuse."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

import neo4j
import numpy as np
from neo4j import Transaction
from numpy.typing import NDArray

from graphkit.adapter import NodeTable, Request
from graphkit.model.errors import InvalidOption, StoreError, listing
from graphkit.runtime import progress
from graphkit_adapters.neo4j.bolt.connection import Database, last_commit
from graphkit_adapters.neo4j.bolt.cypher import Names
from graphkit_adapters.neo4j.bolt.derived import look_up_nodes, run_query
from graphkit_adapters.neo4j.bolt.evidence import IdEvidence, KeyEvidence
from graphkit_adapters.neo4j.bolt.fingerprints import take_fingerprints
from graphkit_adapters.neo4j.bolt.reader import check_names
from graphkit_adapters.neo4j.bolt.scan import scan
from graphkit_adapters.neo4j.bolt.selection import Selection
from graphkit_adapters.neo4j.bolt.snapshot import DatabaseSnapshot, ElementIds

_NODES_A_QUERY = 50_000


def element_ids(
    database: Database, transaction: Transaction, table: NodeTable, key: str | None, labels: Sequence[str] | None
) -> Sequence[str]:
    """Return the element id of each of the table's nodes. They hold while `transaction` is open: Neo4j reuses no id
    that was freed after the start of an open transaction."""
    evidence = table.evidence
    if isinstance(evidence, IdEvidence):
        if key is not None:
            raise InvalidOption(f"This result's ids are element ids. To match on {key!r}, give that key to read too.")
        _verify(database, transaction, evidence, table.columns)
        return [str(node) for node in table.ids]
    key = key or (evidence.key if isinstance(evidence, KeyEvidence) else None)
    if key is None:
        raise InvalidOption(
            "This result's ids did not come from Neo4j's nodes; nothing was written. "
            "Name the unique property that holds them with the option key."
        )
    wanted = _keys(table)
    found: dict[Hashable, str] = {}
    if isinstance(evidence, KeyEvidence) and labels is None:
        if unknown := [node for node in wanted if node not in evidence.labels]:
            raise StoreError(
                f"No single node had {key!r} equal to {listing(unknown, 3)} when the query was read; nothing was "
                "written. Let the query return the nodes themselves as source and target."
            )
        alike = defaultdict(list)
        for node in wanted:
            alike[evidence.labels[node]].append(node)
        for own_labels, keys in alike.items():
            names = Names()
            found |= _by_key(transaction, names, key, names.all_of(own_labels), keys)
    else:
        selection, names = Selection.of(labels), Names()
        check_names(transaction, selection)
        found = _by_key(transaction, names, key, names.any_of(selection.labels), wanted)
        if labels is None:
            _require_shared_label(transaction, key, list(found.values()))
    table.refuse_missing([node for node in wanted if node not in found])
    return [found[node] for node in wanted]


def key_query(names: Names, key: str, label_pattern: str) -> str:
    """Return one query for all keys, so that a key with no index costs one scan and not one for each node."""
    value = names.property("node", key)
    return f"MATCH (node{label_pattern}) WHERE {value} IN $keys RETURN collect({value}), collect(elementId(node))"


def renew(database: Database, guard: Transaction, evidence: IdEvidence) -> None:
    """Note that the ids still hold after our own commits, so that the next write needs no other evidence.

    `guard` has been open since they were verified, so a node that is still there is the same node.
    """
    with database.session(neo4j.WRITE_ACCESS) as session:
        commit = last_commit(session)
    query = "UNWIND $numbers AS number MATCH (node) WHERE elementId(node) = $prefix + toString(number) RETURN count(*)"
    for start in range(0, len(evidence.numbers), _NODES_A_QUERY):
        numbers = evidence.numbers[start : start + _NODES_A_QUERY].tolist()
        if guard.run(query, numbers=numbers, prefix=evidence.prefix).value() != [len(numbers)]:
            return
    evidence.commits.add(commit)


def _verify(database: Database, transaction: Transaction, evidence: IdEvidence, written: Collection[str]) -> None:
    transaction.run("RETURN 1").consume()  # open before looking at the last commit
    with database.session(neo4j.WRITE_ACCESS) as session:
        if (commit := last_commit(session)) and commit in evidence.commits:
            return
    progress.report("Checking that the nodes are the same")
    with progress.listening(None):
        now = take_fingerprints(transaction, evidence.prefix, evidence.numbers, evidence.constraints)
        covered, same = evidence.by_constraints(now)
        _refuse(evidence, covered & ~same, "are gone, or have other values under a uniqueness constraint")
        if covered.all():
            return
        same = evidence.by_neighbours(_read_again(transaction, evidence.selection))
        _refuse(evidence, ~covered & ~same, "are gone, or have other labels or neighbours than when they were read")
        same = evidence.by_properties(now, written)
        _refuse(evidence, ~covered & ~same, "have no properties left by which to tell them from a replacement")


def _read_again(transaction: Transaction, selection: Selection) -> DatabaseSnapshot:
    if selection.query is None:
        return scan(transaction, selection)
    return look_up_nodes(transaction, run_query(transaction, selection, Request(weight=None)))


def _refuse(evidence: IdEvidence, doubtful: NDArray[np.bool_], reason: str) -> None:
    if nodes := ElementIds(evidence.prefix, evidence.numbers[doubtful]):
        raise StoreError(
            f"{len(nodes):,} of the nodes {reason} ({listing(nodes, 3)}). Neo4j reuses ids, so these may be other "
            "nodes; nothing was written. Read the graph again. A uniqueness constraint, or reading with a key, "
            "lets a write pass other edits."
        )


def _require_shared_label(transaction: Transaction, key: str, nodes: list[str]) -> None:
    """Nothing says what kind of node was meant, so one of another kind may hold a key by chance."""
    query = "UNWIND $ids AS id MATCH (node) WHERE elementId(node) = id RETURN DISTINCT labels(node)"
    kinds = [set(labels) for labels in transaction.run(query, ids=nodes).value()]
    if len(kinds) > 1 and not set.intersection(*kinds):
        raise StoreError(
            f"The nodes that match on {key!r} have no label in common ({listing(sorted(set.union(*kinds)))}); "
            "nothing was written. Name the labels that are meant with the option node_labels."
        )


def _keys(table: NodeTable) -> list[Hashable]:
    keys = [node.item() if isinstance(node, np.generic) else node for node in table.ids]
    for node in keys:
        if not isinstance(node, str | int | float) or (isinstance(node, int) and not -(2**63) <= node < 2**63):
            raise InvalidOption(f"The id {node!r} cannot be matched on a key, which is text or a 64-bit number.")
    return keys


def _by_key(
    transaction: Transaction, names: Names, key: str, label_pattern: str, keys: Sequence[Hashable]
) -> dict[Hashable, str]:
    query = key_query(names, key, label_pattern)
    values, elements = transaction.run(query, names.parameters, keys=keys).single(strict=True)
    found: dict[Hashable, str] = {}
    for value, element in zip(values, elements, strict=True):
        if found.setdefault(value, element) != element:
            raise StoreError(
                f"The key {key!r} is not unique: several nodes have the value {value!r}; nothing was written. "
                "Name the labels under which it is unique with the option node_labels."
            )
    return found
