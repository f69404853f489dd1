"""What GraphML and GEXF share: one graph, ids that edges refer to, and typed values with defaults."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters.files.graphs.directions import with_directions
from graphkit_adapters.files.graphs.xml_elements import Elements, Rows

Column = NDArray[np.object_]
Columns = dict[str, Column]

_INTEGERS = {"int", "integer", "long", "short", "byte", "biginteger"}
_REALS = {"float", "double", "bigdecimal"}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Key:
    """The declaration of an attribute."""

    name: str
    type: str = "string"
    default: str | None = None


def only_graph(elements: Elements) -> Rows:
    graphs = elements.named("graph", inside=np.zeros(1, np.intp))
    if not len(graphs):
        raise InvalidInput("it holds no <graph> element.")
    elements.refuse(
        graphs[1:], f"the file holds {len(graphs)} graphs. Save the one that you want in a file of its own."
    )
    return graphs


def is_among(elements: Elements, rows: Rows, name: str, yes: list[str], no: list[str], default: Any) -> Any:
    """Return for each row whether an attribute is one of the words `yes`, or `default` where it is missing."""
    words = elements.attribute(rows, name)
    if words.null_count == len(rows):
        return np.broadcast_to(default, len(rows))
    places = pc.index_in(pc.ascii_lower(words), pa.array([*yes, *no, None])).fill_null(-1).to_numpy()
    elements.refuse(rows[places < 0], f"{name} must be one of {', '.join(yes + no)}.")
    return np.where(places == len(yes + no), default, places < len(yes))


def by_key(keys: pa.Array) -> Iterator[tuple[str, NDArray[np.intp]]]:
    """Yield each distinct key with its positions."""
    encoded = keys.dictionary_encode()
    codes = encoded.indices.to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
    return zip(encoded.dictionary.to_pylist(), groups, strict=False)


def typed(texts: pa.Array, type_name: str = "string") -> Column:
    """Return the values in their declared type. One that does not fit stays text, so that a weight's error shows it."""
    type_name = type_name.lower()
    if type_name in _INTEGERS | _REALS and not texts.null_count:
        with suppress(pa.ArrowInvalid):
            return np.array(pc.cast(texts, pa.int64() if type_name in _INTEGERS else pa.float64()), object)
    values: Column = texts.to_numpy(zero_copy_only=False)
    if type_name == "string":
        return values
    return np.fromiter((None if text is None else _value(text, type_name) for text in values), object, len(values))


def _value(text: str, type_name: str) -> object:
    if type_name.startswith("list"):
        return [_value(item, type_name.removeprefix("list")) for item in _items(text.strip())]
    if type_name not in _INTEGERS and type_name not in _REALS and type_name != "boolean":
        return text
    if not text.strip():
        return None
    if type_name == "boolean":
        return _TRUTH.get(text.strip().lower(), text)
    for convert in (int, float) if type_name in _INTEGERS else (float,):
        with suppress(ValueError):
            return convert(text)
    return text


def _items(text: str) -> list[str]:
    """APOC writes a list as JSON, GEXF 1.3 as [a, b], and earlier GEXF as a|b, a,b or a;b."""
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError, RecursionError):
            return [str(item) for item in json.loads(text)]
        text, mark = text[1:-1], ","
    else:
        mark = next((mark for mark in "|;" if mark in text), ",")
    return [item.strip().strip("\"'") for item in text.split(mark)] if text.strip() else []


def defaults(keys: dict[str, Key], count: int) -> Columns:
    columns: Columns = {}
    for key in keys.values():
        if key.default is not None:
            column_of(columns, key.name, count)[:] = typed(pa.array([key.default]), key.type)
    return columns


def column_of(columns: Columns, name: str, count: int) -> Column:
    """Return the named column, which starts empty. Each is full length, however few values the file gives."""
    if name not in columns:
        if len(columns) * count > 2**28:
            raise InvalidInput(f"{len(columns):,} attributes of {count:,} nodes or edges are past the limit.")
        columns[name] = np.full(count, None)
    return columns[name]


def fill(columns: Columns, name: str, texts: pa.Array, type_name: str = "string") -> None:
    """Put the values that are not null in the named column."""
    if texts.null_count < len(texts):
        is_given = texts.is_valid().to_numpy(zero_copy_only=False)
        column_of(columns, name, len(texts))[is_given] = typed(texts.drop_null(), type_name)


def repeat_count(owners: NDArray[np.int32]) -> int:
    return len(owners) - int(np.count_nonzero(np.bincount(owners)))


def network_of(
    elements: Elements,
    nodes: Rows,
    edges: Rows,
    is_arc: NDArray[np.bool_],
    node_columns: Columns,
    edge_columns: Columns,
    counts: Counter[str],
) -> Network:
    """Nodes keep the file's order, and those that only an edge names come last."""
    mentions = [elements.required(nodes, "id"), elements.required(edges, "source"), elements.required(edges, "target")]
    encoded = pa.concat_arrays(mentions).dictionary_encode()
    declared, sources, targets = np.split(encoded.indices.to_numpy(), [len(nodes), len(nodes) + len(edges)])
    node_count = len(encoded.dictionary)
    counts["repeated_nodes_merged"] = repeat_count(declared)
    counts["undeclared_nodes_added"] = node_count - len(nodes) + counts["repeated_nodes_merged"]
    merged: Columns = {}
    for name, values in node_columns.items():
        is_given = np.not_equal(values, np.array(None))
        column_of(merged, name, node_count)[declared[is_given]] = values[is_given]
    network = Network(
        ids=encoded.dictionary.to_numpy(zero_copy_only=False).tolist(),
        sources=sources,
        targets=targets,
        directed=None,
        node_attributes={name: values.tolist() for name, values in merged.items()},
        edge_attributes={name: values.tolist() for name, values in edge_columns.items()},
    )
    return with_directions(network, is_arc, counts)
