"""An XML document's elements and attributes as columns, so that no Python runs for each element.

expat checks the document, and opens no file or address. A kernel then finds the tags in what is known to be
well formed. A Python callback for each element would take three times as long as igraph's whole GraphML reader.
"""

import re
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.parsers import expat
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit.runtime.jit import kernel, step
from graphkit_adapters.files.parsing import parsing

Rows = NDArray[np.intp]
"""Elements, by their place in the document, in rising order."""

_MAX_ENTITY_BYTES = 2**25
_NOT_ELEMENTS = re.compile(rb"<(?:!--.*?-->|\?.*?\?>|!\[CDATA\[(.*?)\]\]>)", re.DOTALL)
_REFERENCE = re.compile(r"&(?:#x(\w+)|#0*(\d+)|(\w+));")
_ENTITIES = {"lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}
_OPEN, _CLOSE, _SLASH, _EQUALS, _COLON, _SPACE, _QUOTE, _APOSTROPHE = b"<>/=: \"'"
_HASH_FACTOR, _HASH_MASK = 257, 2**54 - 1


@dataclass(frozen=True)
class Elements:
    content: bytearray
    tags: NDArray[np.int64]
    """The hash of each element's name, less its namespace prefix."""
    parents: NDArray[np.int32]
    """The root is row 0, and its own parent."""
    text_spans: NDArray[np.int32]
    names: NDArray[np.int64]
    """The hash of each attribute's name."""
    owners: NDArray[np.int32]
    value_spans: NDArray[np.int32]

    def named(self, tag: str, inside: Rows | None = None) -> Rows:
        """Return the elements of this name: all of them, or the children of `inside`."""
        rows = np.flatnonzero(self.tags == _hash(tag))
        return rows if inside is None else rows[self.places(inside)[self.parents[rows]] >= 0]

    def places(self, rows: Rows) -> NDArray[np.int32]:
        """Return each element's place among `rows`, or -1."""
        places = np.full(len(self.tags), -1, np.int32)
        places[rows] = np.arange(len(rows))
        return places

    def attribute(self, rows: Rows, name: str) -> pa.Array:
        """Return each row's value, with null where it has none."""
        found = np.flatnonzero(self.names == _hash(name))
        if not len(found) or not len(rows):
            return pa.nulls(len(rows), pa.string())
        places = self.places(rows)[self.owners[found]]
        found, places = found[places >= 0], places[places >= 0]
        values = self._strings(self.value_spans.take(found, axis=0))
        if len(found) == len(rows):
            return values
        order = np.full(len(rows), -1)
        order[places] = np.arange(len(places))
        return values.take(pa.array(order, mask=order < 0))

    def required(self, rows: Rows, name: str) -> pa.Array:
        values = self.attribute(rows, name)
        if values.null_count:
            self.refuse(rows[values.is_null().to_numpy(zero_copy_only=False)], f"the attribute {name!r} is missing.")
        return values

    def text(self, rows: Rows) -> pa.Array:
        """Return each row's text, up to its first child."""
        return self._strings(self.text_spans.take(rows, axis=0))

    def refuse(self, rows: Rows, cause: str) -> None:
        """Raise an error with the line of the first row, if there is one."""
        if len(rows):
            line = self.content.count(b"\n", 0, self.text_spans[rows[0], 0]) + 1
            raise InvalidInput(f"line {line}: {cause}")

    def _strings(self, spans: NDArray[np.int32]) -> pa.Array:
        if not len(spans):
            return pa.array([], pa.string())
        # Read as Arrow's offsets, the spans give the strings with the gaps between them.
        with_gaps = pa.StringArray.from_buffers(spans.size - 1, pa.py_buffer(spans), pa.py_buffer(self.content))
        strings = with_gaps.take(np.arange(0, spans.size, 2))
        if b"&" not in strings.buffers()[2].to_pybytes():
            return strings
        is_escaped = pc.match_substring(strings, "&")
        plain = [_REFERENCE.sub(_character, text) for text in strings.filter(is_escaped).to_pylist()]
        return pc.replace_with_mask(strings, is_escaped, pa.array(plain, pa.string()))


def parse(content: bytes, format_name: str) -> Elements:
    """Return the elements of a document whose root is named as the format is."""
    with parsing(format_name):
        content = _checked_utf8(content.lstrip())
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    plain = bytearray(_NOT_ELEMENTS.sub(_as_text, content))
    most, most_attributes = plain.count(b"<"), plain.count(b"=")
    tags, parents, text_spans = np.empty(most, np.int64), np.empty(most, np.int32), np.empty((most, 2), np.int32)
    names, owners = np.empty(most_attributes, np.int64), np.empty(most_attributes, np.int32)
    value_spans = np.empty((most_attributes, 2), np.int32)
    count, named = _find_tags(np.frombuffer(plain, np.uint8), tags, parents, text_spans, names, owners, value_spans)
    if tags[0] != _hash(format_name.lower()):
        raise InvalidInput(f"it is XML, but not {format_name}: its outermost element is not <{format_name.lower()}>.")
    return Elements(
        plain, tags[:count], parents[:count], text_spans[:count], names[:named], owners[:named], value_spans[:named]
    )


def _checked_utf8(content: bytes) -> bytes:
    """Return the document in UTF-8 with no document type, once expat has found it well formed."""
    rewrites = b"\0" in content[:4]  # UTF-16 need not be declared.
    reference_count = 0

    def on_declaration(_version: str, encoding: str | None, _standalone: int) -> None:
        nonlocal rewrites
        rewrites |= (encoding or "utf-8").lower() != "utf-8"

    def on_document_type(*_: object) -> None:
        nonlocal rewrites, reference_count
        rewrites, reference_count = True, content.count(b"&")

    def on_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or is_parameter:
            raise InvalidInput(f"the entity {name!r} may draw on another file, which is never read. Write it out.")
        if re.search(r"&(?!(?:lt|gt|amp|quot|apos);)", value) or len(value) * reference_count > _MAX_ENTITY_BYTES:
            raise InvalidInput(f"the entity {name!r} holds others, or may grow past the limit. Write it out.")

    def on_attribute_list(_element: str, name: str, _type: str, default: str | None, _required: int) -> None:
        if default and len(default) * content.count(b"<") > _MAX_ENTITY_BYTES:
            raise InvalidInput(f"the document type's default for {name!r} may grow past the limit. Write it out.")

    parser = expat.ParserCreate()
    parser.XmlDeclHandler, parser.StartDoctypeDeclHandler = on_declaration, on_document_type
    parser.EntityDeclHandler, parser.AttlistDeclHandler = on_entity, on_attribute_list
    parser.Parse(content, True)
    return ElementTree.tostring(ElementTree.fromstring(content), "unicode").encode() if rewrites else content


def _as_text(found: re.Match[bytes]) -> bytes:
    """A comment leaves its line ends, so that an error's line number holds."""
    return b"\n" * found[0].count(b"\n") if found[1] is None else escape(found[1].decode()).encode()


def _character(found: re.Match[str]) -> str:
    return _ENTITIES[found[3]] if found[3] else chr(int(found[1], 16) if found[1] else int(found[2]))


def _hash(name: str) -> int:
    code = 0
    for byte in name.encode():
        code = (code * _HASH_FACTOR + byte) & _HASH_MASK
    return code


@step
def _name_at(content: NDArray[np.uint8], at: int, drops_prefix: bool) -> tuple[int, int]:
    """Return the name's `_hash` and its end."""
    code = 0
    for end in range(at, len(content)):
        byte = int(content[end])
        if byte <= _SPACE or byte in (_EQUALS, _SLASH, _CLOSE):
            return code, end
        code = 0 if drops_prefix and byte == _COLON else (code * _HASH_FACTOR + byte) & _HASH_MASK
    return code, len(content)


@kernel
def _find_tags(
    content: NDArray[np.uint8],
    tags: NDArray[np.int64],
    parents: NDArray[np.int32],
    text_spans: NDArray[np.int32],
    names: NDArray[np.int64],
    owners: NDArray[np.int32],
    value_spans: NDArray[np.int32],
) -> tuple[int, int]:
    """Fill the columns, and return the counts of elements and attributes. The document must be well formed."""
    element = attribute = parent = at = 0
    while at < len(content):
        at += 1
        if content[at - 1] != _OPEN:
            continue
        if content[at] == _SLASH:
            parent = parents[parent]
            continue
        tags[element], at = _name_at(content, at, True)
        parents[element] = parent
        while content[at] != _CLOSE:
            if content[at] <= _SPACE or content[at] == _SLASH:
                at += 1
                continue
            names[attribute], at = _name_at(content, at, False)
            while content[at] != _QUOTE and content[at] != _APOSTROPHE:
                at += 1
            quote = content[at]
            at += 1
            owners[attribute], value_spans[attribute, 0] = element, at
            while content[at] != quote:
                if content[at] < _SPACE:  # XML reads a tab or line end in a value as a space.
                    content[at] = _SPACE
                at += 1
            value_spans[attribute, 1] = at
            attribute += 1
            at += 1
        at += 1
        text_spans[element, 0] = at
        if content[at - 2] != _SLASH:
            parent = element
            while content[at] != _OPEN:
                at += 1
        text_spans[element, 1] = at
        element += 1
    return element, attribute
