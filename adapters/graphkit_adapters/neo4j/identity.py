"""Find the nodes that a result belongs to, or refuse."""

from collections.abc import Sequence

import neo4j
import numpy as np
from neo4j import Transaction

from graphkit import progress
from graphkit.adapter import NodeTable, Request
from graphkit.errors import InvalidOption, StoreError, listing
from graphkit_adapters.neo4j.connection import Database, last_commit
from graphkit_adapters.neo4j.cypher import Names
from graphkit_adapters.neo4j.derived import look_up_nodes, run_query
from graphkit_adapters.neo4j.reader import check_names
from graphkit_adapters.neo4j.scan import scan
from graphkit_adapters.neo4j.selection import Selection
from graphkit_adapters.neo4j.snapshot import Evidence


def element_ids(
    database: Database, transaction: Transaction, table: NodeTable, key: str | None, labels: Sequence[str] | None
) -> Sequence[str]:
    """The element id of each of the table's nodes. They hold while `transaction` is open: Neo4j reuses no id
    that was freed after the start of an open transaction."""
    evidence = table.evidence if isinstance(table.evidence, Evidence) else None
    if evidence is not None and evidence.key is None:
        if key is not None:
            raise InvalidOption(f"This result's ids are element ids. To match on {key!r}, give that key to read too.")
        _verify(database, transaction, evidence)
        return [str(node) for node in table.ids]
    key = key or (evidence.key if evidence else None)
    if key is None:
        raise InvalidOption(
            "This result's ids did not come from Neo4j's nodes; nothing was written. "
            "Name the unique property that holds them with the option key."
        )
    selection = evidence.selection if evidence and labels is None else Selection.of(labels)
    return _by_key(transaction, table, key, Selection(selection.labels))


def key_query(names: Names, key: str, labels: Sequence[str]) -> str:
    """One pass for all keys, so that a key with no index costs one scan and not one for each node."""
    value = names.property("node", key)
    return (
        f"MATCH (node{names.any_of(labels)}) WHERE {value} IN $keys RETURN collect({value}), collect(elementId(node))"
    )


def _verify(database: Database, transaction: Transaction, evidence: Evidence) -> None:
    transaction.run("RETURN 1").consume()  # open before looking at the last commit
    with database.session(neo4j.WRITE_ACCESS) as session:
        if evidence.last_commit and last_commit(session) == evidence.last_commit:
            return
    progress.report("Checking that the nodes are the same")
    with progress.listening(None):
        if evidence.selection.query is None:
            now = scan(transaction, evidence.selection)
        else:
            rows = run_query(transaction, evidence.selection, Request(weight=None))
            now = look_up_nodes(transaction, rows)
    if changed := evidence.changed_in(now):
        raise StoreError(
            f"{len(changed):,} of the nodes are gone, or have other labels or neighbours than when they were "
            f"read ({listing(changed, 3)}). Neo4j reuses ids, so these may be other nodes; nothing was written. "
            "Read the graph again, or read it with a key."
        )


def _by_key(transaction: Transaction, table: NodeTable, key: str, selection: Selection) -> list[str]:
    check_names(transaction, selection)
    wanted = [node.item() if isinstance(node, np.generic) else node for node in table.ids]
    for node in wanted:
        if not isinstance(node, str | int | float) or (isinstance(node, int) and not -(2**63) <= node < 2**63):
            raise InvalidOption(f"The id {node!r} cannot be matched on a key, which is text or a 64-bit number.")
    names = Names()
    query = key_query(names, key, selection.labels)
    values, elements = transaction.run(query, names.parameters, keys=wanted).single(strict=True)
    found: dict[object, str] = {}
    for value, element in zip(values, elements, strict=True):
        if found.setdefault(value, element) != element:
            raise StoreError(
                f"The key {key!r} is not unique: several nodes have the value {value!r}; nothing was written."
            )
    table.refuse_missing([node for node in wanted if node not in found])
    return [found[node] for node in wanted]
