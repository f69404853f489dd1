"""Nodes outside a write that still hold its properties, whose old numbers may now name other groups."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence

from neo4j import Transaction

from graphkit.model.errors import listing
from graphkit_adapters.neo4j.bolt.cypher import Names

_NODES_A_QUERY = 10_000


def count_stale(transaction: Transaction, properties: Collection[str], written: Collection[str]) -> int:
    """Count after the write, when all the `written` nodes hold the properties."""
    if transaction.run("MATCH (node) RETURN count(node)").value() == [len(written)]:
        return 0
    names = Names()
    holders: int = transaction.run(f"{_holders(names, properties)} RETURN count(*)", names.parameters).value()[0]
    return max(holders - len(written), 0)


def find_stale(transaction: Transaction, properties: Collection[str], written: Collection[str]) -> list[str]:
    if not count_stale(transaction, properties, written):
        return []
    names, inside = Names(), set(written)
    holders = transaction.run(f"{_holders(names, properties)} RETURN elementId(node)", names.parameters)
    return [node for (node,) in holders if node not in inside]


def numbers_outside(transaction: Transaction, name: str, selected: Sequence[object]) -> tuple[int, ...]:
    """Return the whole numbers that other nodes hold in a property, given each selected node's value."""
    if transaction.run("MATCH (node) RETURN count(node)").value() == [len(selected)]:
        return ()
    names, inside = Names(), Counter(value for value in selected if type(value) in (int, float))
    query = f"""MATCH (node) WITH {names.property("node", name)} AS label WHERE label IS :: INTEGER | FLOAT
        AND label IS NOT NULL RETURN label, count(*)"""
    held = transaction.run(query, names.parameters)
    return tuple(sorted(int(label) for label, count in held if float(label).is_integer() and count > inside[label]))


def clear(transaction: Transaction, properties: Collection[str], nodes: Sequence[str]) -> None:
    names = Names()
    removals = ", ".join(f"{names.property('node', name)} = null" for name in properties)
    query = f"UNWIND $ids AS id MATCH (node) WHERE elementId(node) = id SET {removals}"
    for start in range(0, len(nodes), _NODES_A_QUERY):
        transaction.run(query, names.parameters, ids=nodes[start : start + _NODES_A_QUERY]).consume()


def report_stale(count: int, properties: Collection[str], were_cleared: bool) -> None:
    if not count:
        return
    logger, names = logging.getLogger("graphkit"), listing(list(properties))
    if were_cleared:
        logger.warning("Nodes outside the selection that held %s: %d. Those values were removed.", names, count)
    else:
        logger.warning(
            "Nodes outside the selection that still hold %s: %d. If those values are from an earlier run, "
            "clear_stale (--clear-stale) removes them.",
            names,
            count,
        )


def _holders(names: Names, properties: Collection[str]) -> str:
    return "MATCH (node) WHERE " + " OR ".join(f"{names.property('node', name)} IS NOT NULL" for name in properties)
