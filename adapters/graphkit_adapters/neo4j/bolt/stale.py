"""Nodes outside a write that hold its properties: those that left the selection, and those of other jobs.

The plugin follows the same rules, in Holders.java.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from neo4j import Transaction

from graphkit.model.errors import listing
from graphkit.model.numbering import group_numbers
from graphkit_adapters.neo4j.bolt.cypher import Names
from graphkit_adapters.neo4j.bolt.snapshot import split_element_id

_NODES_A_QUERY = 10_000
_SEEK = "UNWIND $ids AS id MATCH (node) WHERE elementId(node) = id"

_Group = tuple[str, int]
"""A property, and a number in it."""


def count_holders(transaction: Transaction, properties: Collection[str], written: Collection[str]) -> int:
    """Count the other nodes that hold any of the properties. Call it when all the `written` nodes hold them."""
    if _are_all_nodes(transaction, len(written)):
        return 0
    names = Names()
    holders: int = transaction.run(f"{_holders(names, properties)} RETURN count(*)", names.parameters).value()[0]
    return max(holders - len(written), 0)


def stored_values(transaction: Transaction, name: str, nodes: Sequence[str]) -> list[Any]:
    """Return each node's value of a property, or None where it has none."""
    names = Names()
    query = f"{_SEEK} RETURN collect([id, {names.property('node', name)}])"
    found = dict(_collected(transaction, query, names, nodes))
    return [found.get(node) for node in nodes]


def find_stale(
    transaction: Transaction, properties: Collection[str], group_properties: Sequence[str], selected: Sequence[str]
) -> list[str]:
    """Return the nodes that hold any of the properties and have left the selection. Call it before the write.

    A node with a label of the selection may be another tenant's, so it has left only if it holds the number of a
    selected node's group. Any other node has left, unless it is in one group with a node that stays.
    """
    others = _other_holders(transaction, properties, selected)
    if not others:
        return []
    names = Names()
    values = ", ".join(names.property("node", name) for name in group_properties)
    query = f"{_SEEK} RETURN collect([id, labels(node), [{values}]])"
    own_labels = _labels_of(transaction, selected)
    alike, unlike = dict[str, set[_Group]](), dict[str, set[_Group]]()
    for node, labels, numbers in _collected(transaction, query, names, others):
        stored = zip(group_properties, numbers, strict=True)
        holders = unlike if own_labels.isdisjoint(labels or [""]) else alike
        holders[node] = {(name, number) for name, value in stored for number in group_numbers([value])}
    members = _members(transaction, set[_Group]().union(*alike.values()), selected)
    departed = _departed(transaction, members, alike)
    staying = {group for node, groups in alike.items() if node not in departed for group in groups}
    return [*departed, *(node for node, groups in unlike.items() if staying.isdisjoint(groups))]


def _members(transaction: Transaction, groups: set[_Group], selected: Sequence[str]) -> dict[_Group, list[str]]:
    """Return the selected nodes in each of the groups that has any."""
    members = defaultdict[_Group, list[str]](list)
    for name in {name for name, _ in groups}:
        for node, value in zip(selected, stored_values(transaction, name, selected), strict=True):
            if type(value) in (int, float) and (name, value) in groups:
                members[name, value].append(node)
    return members


def _departed(transaction: Transaction, members: dict[_Group, list[str]], others: dict[str, set[_Group]]) -> set[str]:
    """Return those of the other nodes that were in one group with some of the selected `members`.

    Jobs that were numbered apart hold the same numbers by chance. That shows in holders that are linked to each other
    and not to the members, where linked means at most two relationships away. Then only the holders that are linked to
    the members count. A neighbour of several selected groups, such as a country, links no holder to them. A group
    stays if most of it is outside the selection, since then it is the members who left.
    """
    sharing = defaultdict[_Group, list[str]](list)
    for node, groups in others.items():
        for group in groups & members.keys():
            sharing[group].append(node)
    involved = {node for group, nodes in sharing.items() for node in (*nodes, *members[group])}
    query = f"{_SEEK} RETURN collect([id, COLLECT {{ MATCH (node)--(other) RETURN DISTINCT elementId(other) }}])"
    near = {node: {node, *neighbours} for node, neighbours in _collected(transaction, query, Names(), list(involved))}
    near_groups = {group: {each for member in members[group] for each in near.get(member, ())} for group in sharing}
    group_counts = Counter((name, each) for (name, _), nodes in near_groups.items() for each in nodes)
    linked, unlinked = set[str](), set[str]()
    is_by_chance = False
    for group, nodes in sharing.items():
        name, _ = group
        near_members = near_groups[group]
        linking = {each for each in near_members if group_counts[name, each] == 1}.union(members[group])
        apart = {node for node in nodes if linking.isdisjoint(near.get(node, ()))}
        visits = Counter(each for node in apart for each in near.get(node, ()) if each not in near_members)
        is_by_chance |= max(visits.values(), default=0) > 1
        if len(nodes) <= len(members[group]):
            linked.update(set(nodes) - apart)
            unlinked.update(apart)
    return linked if is_by_chance else linked | unlinked


def numbers_staying(transaction: Transaction, name: str, replaced: Sequence[str], least: int) -> tuple[int, ...]:
    """Return the whole numbers that a property holds on all nodes but the `replaced`, if any is `least` or more."""
    if _are_all_nodes(transaction, len(replaced)):
        return ()
    names = Names()
    query = f"MATCH (node) WHERE {names.property('node', name)} >= $least RETURN 1 LIMIT 1"
    if not transaction.run(query, names.parameters, least=least).value():
        return ()
    if not _other_holders(transaction, [name], replaced):
        return ()
    return numbers_outside(transaction, name, stored_values(transaction, name, replaced))


def numbers_outside(transaction: Transaction, name: str, selected: Sequence[object]) -> tuple[int, ...]:
    """Return the whole numbers that other nodes hold in a property, given each selected node's value."""
    if _are_all_nodes(transaction, len(selected)):
        return ()
    names, inside = Names(), Counter(value for value in selected if type(value) in (int, float))
    query = f"""MATCH (node) WITH {names.property("node", name)} AS label WHERE label IS :: INTEGER | FLOAT
        AND label IS NOT NULL RETURN label, count(*)"""
    held = transaction.run(query, names.parameters)
    return tuple(sorted(int(label) for label, count in held if float(label).is_integer() and count > inside[label]))


def clear(transaction: Transaction, properties: Collection[str], nodes: Sequence[str]) -> None:
    names = Names()
    removals = ", ".join(f"{names.property('node', name)} = null" for name in properties)
    query = f"{_SEEK} SET {removals}"
    for start in range(0, len(nodes), _NODES_A_QUERY):
        transaction.run(query, names.parameters, ids=nodes[start : start + _NODES_A_QUERY]).consume()


def report_holders(properties: Collection[str], clears_stale: bool, cleared: int, staying: int) -> None:
    """Log how many nodes outside the selection lost the properties, and how many still hold them."""
    logger, names = logging.getLogger("graphkit"), listing(list(properties))
    if cleared:
        logger.warning("Nodes outside the selection that held %s: %d. Those values were removed.", names, cleared)
    if staying:
        advice = (
            "They may belong to another job, so they keep those values."
            if clears_stale
            else "If those values are from an earlier run, clear_stale (--clear-stale) removes them."
        )
        logger.warning("Nodes outside the selection that still hold %s: %d. %s", names, staying, advice)


def _are_all_nodes(transaction: Transaction, count: int) -> bool:
    return transaction.run("MATCH (node) RETURN count(node)").value() == [count]


def _other_holders(transaction: Transaction, properties: Collection[str], nodes: Sequence[str]) -> list[str]:
    """Return the other nodes that hold any of the properties. Their ids travel as numbers, which is far quicker."""
    if not nodes or _are_all_nodes(transaction, len(nodes)):
        return []
    prefix, _ = split_element_id(nodes[0])
    names = Names()
    query = f"{_holders(names, properties)} RETURN collect(toInteger(substring(elementId(node), $skip)))"
    numbers = transaction.run(query, names.parameters, skip=len(prefix)).value()[0]
    return list({f"{prefix}{number}" for number in numbers}.difference(nodes))


def _labels_of(transaction: Transaction, nodes: Sequence[str]) -> set[str]:
    """Return all the nodes' labels, with the empty text for a node that has none."""
    label_sets = _collected(transaction, f"{_SEEK} RETURN collect(DISTINCT labels(node))", Names(), nodes)
    return {label for labels in label_sets for label in labels or [""]}


def _collected(transaction: Transaction, query: str, names: Names, nodes: Sequence[str]) -> Iterator[Any]:
    """Run a query that returns one list on some of the nodes at a time, and yield the lists' items."""
    for start in range(0, len(nodes), _NODES_A_QUERY):
        yield from transaction.run(query, names.parameters, ids=nodes[start : start + _NODES_A_QUERY]).value()[0]


def _holders(names: Names, properties: Collection[str]) -> str:
    return "MATCH (node) WHERE " + " OR ".join(f"{names.property('node', name)} IS NOT NULL" for name in properties)
