"""GML (Himsolt 1997), with networkx's conventions for lists and for ids without quotes."""

import re
from collections import Counter
from html.entities import name2codepoint
from typing import Any

import numpy as np

from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network, by_attribute
from graphkit_adapters.files.parsing import parsing

_GAP = r"\s*+(?:#[^\r\n]*+\s*+)*+"
# An item is a key with its value or its opening bracket, or else one character, which must be a closing bracket.
_ITEM = re.compile(rf'{_GAP}(?:([A-Za-z]\w*+){_GAP}(\[|"[^"]*+"|[^\s\[\]"#]++)|(\S)|\Z)')
_INTEGER = re.compile(r"[+-]?[0-9]+")
_REAL = re.compile(r"(?i)[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|nan)")
_REFERENCE = re.compile(r"&(?:(\w+)|#([0-9]{1,7})|#x([0-9A-Fa-f]{1,6}));")
_NAMING_KEYS = ("id", "label", "source", "target")
_LIST_START = "_networkx_list_start"
_MAX_DEPTH = 100

_Record = dict[str, Any]


class _Repeats(list[Any]):
    """The values of a key that comes several times in one list."""


def load(content: bytes, counts: Counter[str]) -> Network:
    with parsing("GML"):
        top, listed = _parse(content.decode("utf-8-sig"))
        if not isinstance(graph := top.get("graph"), dict):
            raise ValueError("there is more than one graph." if listed["graph"] > 1 else "there is no 'graph ['.")
        nodes, edges = (_records(graph, kind, listed[kind]) for kind in ("node", "edge"))
        ids = _popped(nodes, "node", "id")
        if len(places := {node: place for place, node in enumerate(ids)}) < len(ids):
            raise ValueError(f"the node id {Counter(ids).most_common(1)[0][0]!r} comes twice.")
        try:
            sources, targets = ([places[node] for node in _popped(edges, "edge", end)] for end in ("source", "target"))
        except KeyError as error:
            raise ValueError(f"an edge names the node {error}, which is not listed.") from None
    edge_attributes = by_attribute(edges)
    edge_attributes.pop("key", None)  # networkx numbers parallel edges with it.
    return Network(
        ids=tuple(ids),
        sources=np.array(sources, np.int32),
        targets=np.array(targets, np.int32),
        directed=bool(graph.get("directed")),
        node_attributes=by_attribute(nodes),
        edge_attributes=edge_attributes,
    )


def _parse(text: str) -> tuple[_Record, Counter[str]]:
    """Return the outermost list, and how many lists each key opens at any depth."""
    record: _Record = {}
    outer, opened, with_repeats = list[_Record](), list[str](), list[tuple[_Record, str]]()
    for item in _ITEM.finditer(text):
        key, word, mark = item.groups()
        if mark == "]" and outer:
            record = outer.pop()
            continue
        if key is None:
            if mark or outer:
                raise _misplaced(text, item, "a key with a value" + " or ']'" * bool(outer))
            break
        value = {} if word == "[" else int(word) if word.isdecimal() else _value(key, word)
        if value is None:
            raise _misplaced(text, item, "a number, a text in quotes or '[' after the key")
        if key not in record:
            record[key] = value
        elif type(record[key]) is _Repeats:
            record[key].append(value)
        else:
            record[key] = _Repeats((record[key], value))
            with_repeats.append((record, key))
        if isinstance(value, dict):
            opened.append(key)
            outer.append(record)
            record = value
            if len(outer) > _MAX_DEPTH:
                raise _misplaced(text, item, f"at most {_MAX_DEPTH} lists within each other")
    for owner, key in with_repeats:
        owner[key] = owner[key][owner[key][0] == _LIST_START :]
    return record, Counter(opened)


def _value(key: str, word: str) -> Any:
    if word[0] == '"':
        text = word[1:-1]
        if "\n" in text or "\r" in text:
            text = " ".join(map(str.strip, text.splitlines()))
        return () if text == "()" else [] if text == "[]" else _REFERENCE.sub(_character, text)
    if key in _NAMING_KEYS and word[0].isalpha():
        return word
    return int(word) if _INTEGER.fullmatch(word) else float(word) if _REAL.fullmatch(word) else None


def _character(reference: re.Match[str]) -> str:
    """An unknown reference stays as it is. html.unescape would also change the "&copy" of an address."""
    name, decimal, hexadecimal = reference.groups()
    code = name2codepoint.get(name, -1) if name else int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if 0 <= code <= 0x10FFFF else reference[0]


def _misplaced(text: str, item: re.Match[str], expected: str) -> ValueError:
    start = max(item.start(1), item.start(3)) if item.lastindex else len(text.rstrip())
    found = repr(text[start : start + 40].splitlines()[0]) if item.lastindex else "the end of the file"
    line = len(f"{text[:start]}.".splitlines()) + (not item.lastindex)
    return ValueError(f"expected {expected}, but found {found} in line {line}.")


def _records(graph: _Record, kind: str, listed: int) -> list[_Record]:
    records = graph.get(kind, [])
    records = records if isinstance(records, list) else [records]
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(f"each {kind} must be a list in brackets.")
    if listed > len(records):
        raise InvalidInput(
            f"only {len(records):,} of its {listed:,} {kind}s are directly inside 'graph [ ]'. Check the brackets."
        )
    return list(records)


def _popped(records: list[_Record], kind: str, key: str) -> list[Any]:
    values = [record.pop(key, None) for record in records]
    if not {int, float, str} >= set(map(type, values)):
        number = next(place for place, value in enumerate(values, 1) if not isinstance(value, int | float | str))
        raise ValueError(f"{kind} number {number:,} needs exactly one {key}.")
    return values
