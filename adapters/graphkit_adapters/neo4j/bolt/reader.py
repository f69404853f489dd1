"""Read a graph in one read-only transaction."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import neo4j
from neo4j import Transaction
from neo4j.exceptions import ClientError

from graphkit.adapter import Request, is_instance, require_in_use
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, InvalidOption, listing
from graphkit_adapters.neo4j.bolt.connection import Database, connected, last_commit
from graphkit_adapters.neo4j.bolt.derived import Rows, labels_by_key, look_up_nodes, node_property_names, run_query
from graphkit_adapters.neo4j.bolt.evidence import Evidence, IdEvidence, KeyEvidence
from graphkit_adapters.neo4j.bolt.fingerprints import take_fingerprints, uniqueness_constraints
from graphkit_adapters.neo4j.bolt.scan import property_names, scan
from graphkit_adapters.neo4j.bolt.selection import Selection
from graphkit_adapters.neo4j.bolt.snapshot import DatabaseSnapshot, ElementIds
from graphkit_adapters.neo4j.bolt.stale import numbers_outside
from graphkit_adapters.ordering import in_id_order

_ATTEMPTS = 3
_DELETED_MEANWHILE = "Neo.ClientError.Statement.EntityNotFound"


def read_graph(
    store: neo4j.Driver | str,
    name: str | None,
    selection: Selection,
    request: Request,
    key: str | None,
    previous: str | None,
) -> Edges:
    with connected(store, name) as database:
        for _ in range(_ATTEMPTS - 1):
            try:
                return _read_once(database, selection, request, key, previous)
            except ClientError as error:
                if error.code != _DELETED_MEANWHILE:
                    raise
        return _read_once(database, selection, request, key, previous)


def check_names(transaction: Transaction, selection: Selection) -> None:
    for wanted, what, procedure in (
        (selection.labels, "node has the label", "db.labels"),
        (selection.types, "relationship has the type", "db.relationshipTypes"),
    ):
        if wanted:
            require_in_use(what, wanted, transaction.run(f"CALL {procedure}()").value())


def plain_values(values: list[Any]) -> list[Any]:
    """Return the values with each VECTOR as a list of numbers. Drivers before 6.0 lack the type."""
    return [value.to_native() if is_instance(value, "neo4j.vector", "Vector") else value for value in values]


def _read_once(
    database: Database, selection: Selection, request: Request, key: str | None, previous: str | None
) -> Edges:
    attributes = [*request.node_attributes, *([] if previous is None else [previous])]
    properties = list(dict.fromkeys([*attributes, *([] if key is None else [key])]))
    with database.session(neo4j.READ_ACCESS, fetch_size=-1) as session:
        constraints = uniqueness_constraints(session) if key is None else []
        before = last_commit(session)
        with session.begin_transaction() as transaction:
            if selection.query is None:
                snapshot, node_properties = _stored(transaction, selection, request, properties)
            else:
                rows = run_query(transaction, selection, request)
                if not rows.ends:
                    raise InvalidInput("The selection is empty: the query returned no rows.")
                if not rows.are_nodes:
                    edges = _of_values(rows, request, attributes)
                    if key is None:
                        return edges
                    labels = labels_by_key(transaction, rows, key)
                    return replace(edges, evidence=KeyEvidence(database.name, selection, key, labels))
                snapshot = look_up_nodes(transaction, rows, properties)
                node_properties = partial(node_property_names, transaction, rows)
            if not snapshot.properties.keys() >= set(request.node_attributes):
                request.pick_node_attributes(node_properties())
            if key is not None and key not in snapshot.properties:
                raise InvalidInput(f"No node has the key {key!r}. Present: {listing(sorted(node_properties()))}.")
            values = {name: snapshot.properties.get(name) or [None] * len(snapshot.numbers) for name in attributes}
            outside = {} if previous is None else {previous: numbers_outside(transaction, previous, values[previous])}
            if key is None:
                marks, degrees = snapshot.marks()
                evidence: Evidence = IdEvidence(
                    database.name,
                    selection,
                    commits={before},
                    prefix=snapshot.prefix,
                    numbers=snapshot.numbers,
                    marks=marks,
                    is_inner=degrees > 1,
                    constraints=constraints,
                    fingerprints=take_fingerprints(transaction, snapshot.prefix, snapshot.numbers, constraints),
                )
            else:
                labels = dict(zip(_unique_keys(snapshot, key), snapshot.labels, strict=True))
                evidence = KeyEvidence(database.name, selection, key, labels)
        was_edited = last_commit(session) != before
    edges = Edges(
        ids=ElementIds(snapshot.prefix, snapshot.numbers),
        sources=snapshot.sources,
        targets=snapshot.targets,
        weights=snapshot.weights,
        node_attributes={name: plain_values(values[name]) for name in attributes},
        outside_labels=outside,
        notes={
            "weight": None if snapshot.weights is None else request.weight_name,
            "database_changed_during_read": was_edited,
            "dangling_relationships_dropped": snapshot.dangling,
            **({"missing_weights_filled": snapshot.missing_weights} if snapshot.missing_weights else {}),
        },
        evidence=evidence,
    )
    return edges if key is None else _in_order_of(edges, snapshot.properties[key])


def _stored(
    transaction: Transaction, selection: Selection, request: Request, properties: list[str]
) -> tuple[DatabaseSnapshot, Callable[[], list[str]]]:
    check_names(transaction, selection)
    snapshot = scan(transaction, selection, request.weight_name, properties, request.filler)
    if not len(snapshot.numbers):
        raise InvalidInput("The selection is empty: the database has no such nodes.")
    if selection.types and not len(snapshot.sources):
        raise InvalidInput(
            f"The selection is empty: no relationship of type {listing(selection.types)} joins two nodes "
            f"labelled {listing(selection.labels)}. Select the labels of both ends."
        )
    if isinstance(request.weight, str) and snapshot.weights is None:
        request.pick_weight(property_names(transaction, selection, "link"))
    return snapshot, partial(property_names, transaction, selection, "node")


def _of_values(rows: Rows, request: Request, attributes: Sequence[str]) -> Edges:
    if attributes:
        raise InvalidOption("Node properties need a query whose source and target are nodes, not plain values.")
    weight = None if rows.weights is None else request.weight_name
    edges = Edges(
        ids=rows.ends, sources=rows.sources, targets=rows.targets, weights=rows.weights, notes={"weight": weight}
    )
    return _in_order_of(edges, rows.ends)


def _unique_keys(snapshot: DatabaseSnapshot, key: str) -> list[Any]:
    keys = snapshot.properties[key]
    for node, value in enumerate(keys):
        if not isinstance(value, str | int | float) or value != value:
            has = "no value" if value is None else f"the value {value!r}"
            raise InvalidInput(
                f"Node {snapshot.prefix}{snapshot.numbers[node]} has {has} for the key {key!r}; "
                "a key is text or a number."
            )
    value, count = Counter(keys).most_common(1)[0]
    if count > 1:
        raise InvalidInput(
            f"The key {key!r} is not unique: {count} nodes have the value {value!r}. "
            "Select fewer labels, or read with no key."
        )
    return keys


def _in_order_of(edges: Edges, ids: Sequence[Any]) -> Edges:
    ordered, positions = in_id_order(ids)
    order = positions.argsort().tolist()
    attributes = {name: [values[place] for place in order] for name, values in edges.node_attributes.items()}
    return replace(
        edges,
        ids=ordered,
        sources=positions[edges.sources],
        targets=positions[edges.targets],
        node_attributes=attributes,
    )
