"""Python's own containers: lists of edge tuples, and adjacency lists."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral, Number, Real
from types import GeneratorType
from typing import Any

import numpy as np

from graphkit.adapter import Edges, InvalidInput, Network, Request, Snapshot, listing
from graphkit.model.edges import is_missing
from graphkit.model.snapshots import Records
from graphkit_adapters import matrices
from graphkit_adapters.headers import named_ends, numbered_ends
from graphkit_adapters.ordering import in_id_order

_ROWS = (list, tuple, set, frozenset, range, np.ndarray)
_EDGE_FORMS = "An edge is (source, target), (source, target, weight) or (source, target, attributes)"
_READINGS = {
    "edges": "list(map(tuple, rows))",
    "an adjacency list": "dict(enumerate(rows))",
    "an adjacency matrix": "numpy.array(rows)",
}


def accepts(store: object) -> bool:
    return isinstance(store, list | tuple | set | frozenset | dict | GeneratorType | zip | map)


def read(store: Any, request: Request) -> Edges:
    if isinstance(store, dict):
        return _of_dict(store, request)
    if not (rows := list(store)):
        raise InvalidInput(f"This {type(store).__name__} holds no edges.")
    if all(isinstance(row, tuple) for row in rows):
        return _of_tuples(rows, request)
    for place, row in enumerate(rows):
        if not isinstance(row, _ROWS) or getattr(row, "ndim", 1) != 1:
            advice = " Make a data frame of records with named fields." if isinstance(row, Mapping) else ""
            raise InvalidInput(f"Item {place} is {row!r:.60}. {_EDGE_FORMS}.{advice}")
    rows = [_listed(row) for row in rows]
    match _only_reading(rows):
        case "edges":
            return _of_tuples(rows, request)
        case "an adjacency list":
            return _of_dict(dict(enumerate(rows)), request)
    return matrices.read(np.array(rows), request)


def _listed(row: Any) -> list[Any]:
    return list(row.tolist() if isinstance(row, np.ndarray) else row)


def _only_reading(rows: list[list[Any]]) -> str:
    """Return which of `_READINGS` a list of lists is. It is refused unless exactly one fits."""
    lengths, cells = set(map(len, rows)), list(chain.from_iterable(rows))
    kinds = set(map(type, cells))
    are_whole = bool not in kinds and all(issubclass(kind, Integral) for kind in kinds)
    fits = (
        lengths in ({2}, {3}) and not any(map(_is_fraction, chain.from_iterable(row[:2] for row in rows))),
        are_whole and min(cells, default=0) >= 0 and max(cells, default=0) < len(rows)
        # Rows of a matrix of zeros and ones would name the same neighbour again and again.
        and (lengths != {len(rows)} or all(len(set(row)) == len(row) for row in rows)),
        lengths == {len(rows)} and all(issubclass(kind, Real) for kind in kinds),
    )  # fmt: skip
    readings = [reading for reading, does_fit in zip(_READINGS, fits, strict=True) if does_fit]
    if len(readings) == 1:
        return readings[0]
    if readings:
        ways = "; ".join(f"for {reading}, {_READINGS[reading]}" for reading in readings)
        raise InvalidInput(f"This list of lists may be {' or '.join(readings)}. Say which: {ways}.")
    raise InvalidInput(
        f"This list of lists is neither edges, nor the neighbours of the nodes 0 to {len(rows) - 1}, nor a square "
        "matrix. Give edges as tuples, neighbours as a dict by node, and points to read_points."
    )


def _is_fraction(node: object) -> bool:
    return isinstance(node, float | np.floating) and float(node) % 1 > 0


def _of_tuples(rows: Sequence[Sequence[Any]], request: Request) -> Edges:
    for place, row in enumerate(rows):
        if len(row) not in (2, 3):
            raise InvalidInput(f"Item {place} is {row!r:.60}. {_EDGE_FORMS}.")
        if _is_fraction(row[0]) or _is_fraction(row[1]):
            raise InvalidInput(f"Item {place} is {row!r:.60}, but a fraction is no id. Give points to read_points.")
    return replace(_edges(rows, None, request, "edge list"), place="Item {}".format)


def _of_dict(store: dict[Any, Any], request: Request) -> Edges:
    if store and all(isinstance(key, tuple) and len(key) == 2 and isinstance(store[key], Number) for key in store):
        return _of_tuples([(*ends, weight) for ends, weight in store.items()], request)
    rows: list[tuple[Any, ...]] = []
    for node, neighbours in store.items():
        if isinstance(neighbours, Mapping):
            rows += ((node, other, value) for other, value in neighbours.items())
        elif isinstance(neighbours, _ROWS) and getattr(neighbours, "ndim", 1) == 1:
            rows += ((node, other) for other in _listed(neighbours))
        else:
            raise InvalidInput(
                f"An adjacency list gives each node a list or dict of neighbours, but {node!r} has {neighbours!r:.60}."
            )
    if not any(isinstance(node, tuple) for node in store):  # Where nodes are tuples, so are their neighbours.
        rows = _with_pairs_as_weights(rows)
    edges = _edges(rows, store, request, "adjacency list")
    names = [node for node in store if isinstance(node, str)]
    if (named_ends(names) or numbered_ends(names)) and edges.targets.min(initial=len(store)) >= len(store):
        raise InvalidInput(
            f"The keys {listing(store)} may be nodes or a table's columns. Give a data frame, or edges as tuples."
        )
    return edges


def _with_pairs_as_weights(rows: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Read neighbours that are all given as (neighbour, weight)."""
    are_pairs = [len(row) == 2 and isinstance(row[1], tuple | list) and len(row[1]) == 2 for row in rows]
    if all(are_pairs):
        return [(node, *pair) for node, pair in rows]
    if any(are_pairs):
        node, pair = rows[are_pairs.index(True)]
        raise InvalidInput(
            f"Node {node!r} lists {pair!r:.60}, which may be an id, or a neighbour with its weight. "
            "Give every neighbour in one form, or give edges as tuples."
        )
    return rows


def _edges(rows: Sequence[Sequence[Any]], listed: Collection[Hashable] | None, request: Request, form: str) -> Edges:
    """The `listed` nodes come first, in their own order. Any others follow by id."""
    ends = [row[0] for row in rows] + [row[1] for row in rows]
    ids = _ids(ends, listed or ())
    places = {node: place for place, node in enumerate(ids)}
    sources, targets = np.fromiter(map(places.__getitem__, ends), np.int32, len(ends)).reshape(2, -1)
    records = Records(map(_attributes, rows))
    weight = request.pick_weight(records.names)
    request.pick_node_attributes([])
    bare = Network(ids=ids, sources=sources, targets=targets, directed=None, node_attributes={}, edge_attributes={})
    return Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        weights=None if weight is None else records.column(weight),
        notes={"read_as": form, "weight": weight},
        original=Snapshot(partial(_with_attributes, bare, records)),
    )


def _ids(ends: Iterable[Any], listed: Collection[Hashable]) -> tuple[Hashable, ...]:
    try:
        others = [node for node in dict.fromkeys(ends) if node not in listed]
    except TypeError as error:
        raise InvalidInput(f"A node's id must be hashable: {error}.") from None
    if missing := [node for node in chain(listed, others) if is_missing(node)]:
        raise InvalidInput(f"An edge lacks one of its two nodes, and has {missing[0]!r} in its place.")
    plain = [node.item() if isinstance(node, np.number | np.str_) else node for node in chain(listed, others)]
    return (*plain[: len(listed)], *in_id_order(plain[len(listed) :])[0])


def _attributes(row: Sequence[Any]) -> Mapping[Any, Any]:
    if len(row) == 2:
        return {}
    if not isinstance(row[2], Mapping):
        return {"weight": row[2]}
    if any(isinstance(value, Mapping) and isinstance(key, int) for key, value in row[2].items()):
        raise InvalidInput(f"The edge {tuple(row[:2])!r} holds a multigraph's keys. Give the networkx graph itself.")
    return row[2]


def _with_attributes(bare: Network, records: Records) -> Network:
    return replace(bare, edge_attributes=records.columns({}))
