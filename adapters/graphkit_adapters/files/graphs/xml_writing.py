"""A network as GraphML or GEXF text, put together a column at a time by Arrow."""

import json
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphkit.model.errors import StoreError
from graphkit.model.network import Attributes, Network
from graphkit.model.node_sets import plain
from graphkit_adapters.files.tables.node_table import id_texts

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_BATCH_ROWS = 2**16
_VIZ_FIELDS = {"color": ("r", "g", "b", "a", "hex"), "position": ("x", "y", "z"), "size": (), "shape": ()}

_Piece = Any
"""Text that all rows share, or an Arrow column of text with null where a row has none."""
_Columns = dict[str, tuple[str, pa.Array]]


def write_graphml(path: Path, network: Network) -> None:
    ids, head = (
        _escaped(id_texts(network.ids)),
        [_DECLARATION, '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'],
    )
    data: dict[str, list[_Piece]] = {"node": [], "edge": []}
    for domain, attributes in (("node", network.node_attributes), ("edge", network.edge_attributes)):
        for name, (type_name, texts) in _columns(attributes).items():
            key = f"d{len(data['node']) + len(data['edge'])}"
            head.append(f'  <key id="{key}" for="{domain}" attr.name="{name}" attr.type="{type_name}"/>\n')
            data[domain].append(_joined(f'<data key="{key}">', texts, "</data>"))
    head.append(f'  <graph edgedefault="{_edge_type(network)}">\n')
    with path.open("wb") as file:
        file.write("".join(head).encode())
        _write_rows(file, '    <node id="', ids, '">', *data["node"], "</node>\n")
        _write_rows(file, *_edge_start(network, ids), ">", *data["edge"], "</edge>\n")
        file.write(b"  </graph>\n</graphml>\n")


def write_gexf(path: Path, network: Network, looks: Sequence[Any]) -> None:
    """`looks` holds each node's position, colour, size and shape, or is empty."""
    ids = _escaped(id_texts(network.ids))
    nodes, edges = _columns(network.node_attributes), _columns(network.edge_attributes)
    labels = pc.coalesce(nodes.pop("label")[1], ids) if "label" in nodes else ids
    own = [_joined(' label="', edges.pop("label")[1], '"')] if "label" in edges else []
    if "weight" in edges and edges["weight"][0] in ("long", "double"):
        own.append(_joined(' weight="', edges.pop("weight")[1], '"'))
    head = [
        _DECLARATION,
        '<gexf xmlns="http://www.gexf.net/1.2draft" xmlns:viz="http://www.gexf.net/1.2draft/viz" version="1.2">\n',
        f'  <graph defaultedgetype="{_edge_type(network)}" mode="static">\n',
    ]
    values: dict[str, list[_Piece]] = {"node": [], "edge": []}
    for domain, columns in (("node", nodes), ("edge", edges)):
        if columns:
            head.append(f'  <attributes class="{domain}" mode="static">\n')
            for key, (name, (type_name, texts)) in enumerate(columns.items()):
                head.append(f'    <attribute id="{key}" title="{name}" type="{type_name}"/>\n')
                values[domain].append(_joined(f'<attvalue for="{key}" value="', texts, '"/>'))
            head.append("  </attributes>\n")
            values[domain] = ["<attvalues>", *values[domain], "</attvalues>"]
    with path.open("wb") as file:
        file.write("".join([*head, "  <nodes>\n"]).encode())
        _write_rows(file, '    <node id="', ids, '" label="', labels, '">', *values["node"], *_viz(looks), "</node>\n")
        file.write(b"  </nodes>\n  <edges>\n")
        end = [">", *values["edge"], "</edge>\n"] if edges else ["/>\n"]
        _write_rows(file, *_edge_start(network, ids), *own, *end)
        file.write(b"  </edges>\n  </graph>\n</gexf>\n")


def _edge_type(network: Network) -> str:
    return "directed" if network.directed else "undirected"


def _edge_start(network: Network, ids: pa.Array) -> list[_Piece]:
    numbers = pa.array(np.arange(len(network.sources))).cast(pa.large_string())
    sources, targets = ids.take(network.sources), ids.take(network.targets)
    return ['    <edge id="', numbers, '" source="', sources, '" target="', targets, '"']


def _viz(looks: Sequence[Any]) -> list[_Piece]:
    pieces = []
    for tag, fields in _VIZ_FIELDS.items():
        own = [(look or {}).get(tag) for look in looks]
        given = {name: [each.get(name) if isinstance(each, dict) else None for each in own] for name in fields}
        if columns := _columns(given or {"value": own}):
            settings = _joined(
                *(_joined(f' {name}="', texts, '"').fill_null("") for name, (_, texts) in columns.items())
            )
            pieces.append(_joined(f"<viz:{tag}", pc.if_else(pc.equal(settings, ""), None, settings), "/>"))
    return pieces


def _joined(*pieces: _Piece) -> pa.Array:
    """A row is null if any of its pieces is."""
    columns = (pa.scalar(piece, pa.large_string()) if isinstance(piece, str) else piece for piece in (*pieces, ""))
    return pc.binary_join_element_wise(*columns)


def _write_rows(file: BinaryIO, start: str, first: pa.Array, *rest: _Piece) -> None:
    for row in range(0, len(first), _BATCH_ROWS):
        batch = (
            piece if isinstance(piece, str) else piece.slice(row, _BATCH_ROWS).fill_null("") for piece in (first, *rest)
        )
        lines = _joined(start, *batch)
        file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _columns(attributes: Attributes) -> _Columns:
    """Return the type and the text of each attribute that has a value, under its escaped name."""
    columns = zip(_escaped(list(attributes)).to_pylist(), map(_of_one_type, attributes.values()), strict=True)
    return {name: (type_name, texts) for name, (type_name, texts) in columns if texts.null_count < len(texts)}


def _of_one_type(values: Sequence[Any]) -> tuple[str, pa.Array]:
    """Both formats declare one type for an attribute."""
    kinds = set(map(type, values)) - {type(None)}
    for accepted, convert, type_name in (
        (bool | np.bool_, bool, "boolean"),
        (Integral, int, "long"),
        (Real, float, "double"),
    ):
        if all(issubclass(kind, accepted) for kind in kinds):
            if kinds != {convert}:
                values = [None if value is None else convert(value) for value in values]
            try:
                return type_name, pa.array(values).cast(pa.large_string())
            except OverflowError:  # Neither format has integers of over 64 bits.
                break
    return "string", _escaped(values if kinds == {str} else [None if each is None else _text(each) for each in values])


def _text(value: object) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        value = {str(name): item for name, item in value.items()}
    return (
        json.dumps(value, ensure_ascii=False, default=plain) if isinstance(value, dict | list | tuple) else str(value)
    )


def _escaped(values: Sequence[str | None]) -> pa.Array:
    try:
        texts = pa.array(values, pa.large_string())
        unfit = texts.filter(pc.match_substring_regex(texts, _NOT_IN_XML))[:1].to_pylist()
    except UnicodeEncodeError as error:
        unfit = [error.object]
    if unfit:
        raise StoreError(f"XML cannot hold the control character in {unfit[0]!r:.60}; nothing was written.")
    for character, reference in _ESCAPES.items():
        texts = pc.replace_substring(texts, character, reference)
    return texts
