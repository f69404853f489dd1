"""Pajek networks and project files. Every line is used, counted or refused."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters.files.graphs.directions import with_directions
from graphkit_adapters.files.unpacking import check_claim

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_NODE_DATA = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
# The drawing parameters, under the names that igraph gives them.
_NODE_PARAMETERS = {
    "ic": "color", "bc": "framecolor", "lc": "labelcolor", "x_fact": "xfact", "y_fact": "yfact", "bw": "framewidth",
    "lr": "labeldist", "la": "labeldegree", "lphi": "labeldegree2", "fos": "fontsize", "phi": "rotation",
    "r": "radius", "q": "diamondratio", "font": "font", "url": "url",
}  # fmt: skip
_LINK_PARAMETERS = {
    "c": "color", "l": "label", "w": "edgewidth", "p": "linepattern", "s": "arrowsize", "a": "arrowtype",
    "ap": "arrowpos", "lc": "labelcolor", "lp": "labelpos", "lr": "labelangle", "la": "labeldegree",
    "lphi": "labelangle2", "fos": "fontsize", "font": "font", "h1": "hook1", "h2": "hook2", "a1": "angle1",
    "a2": "angle2", "k1": "velocity1", "k2": "velocity2",
}  # fmt: skip

_Sparse = dict[str, dict[int, Any]]


@dataclass
class _Section:
    line: int
    words: list[str]
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    @property
    def keyword(self) -> str:
        return self.words[0].lower().partition(":")[0]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, text in zip(self.lines, self.texts, strict=True):
            yield line, [quoted or bare for quoted, bare in _WORD.findall(text)] if '"' in text else text.split()


@dataclass
class _Reader:
    node_count: int
    first_mode: int
    """The size of a two-mode network's first set of vertices, or 0."""
    counts: Counter[str]
    ends: list[int] = field(default_factory=list)
    weights: list[float | None] = field(default_factory=list)
    of_nodes: _Sparse = field(default_factory=dict)
    of_links: _Sparse = field(default_factory=dict)

    def vertex(self, line: int, word: str) -> int:
        if word.isdecimal() and len(word) < 20 and 1 <= (number := int(word)) <= self.node_count:
            return number - 1
        raise InvalidInput(f"line {line}: {word!r:.40} is not a vertex number from 1 to {self.node_count:,}.")

    def read_vertices(self, section: _Section) -> None:
        seen = set()
        for line, (number, *words) in section.rows():
            if (node := self.vertex(line, number)) in seen:
                raise InvalidInput(f"line {line}: vertex {number} is listed twice.")
            seen.add(node)
            own: dict[str, Any] = {"label": words.pop(0) or None} if words else {}
            for axis in "xyz":
                if words and _NUMBER.fullmatch(words[0]):
                    own[axis] = float(words.pop(0))
            if words and words[0].lower() not in _NODE_PARAMETERS and not words[0].startswith("["):
                own["shape"] = words.pop(0)
            for name, value in (own | self.parameters(words, _NODE_PARAMETERS)).items():
                self.of_nodes.setdefault(name, {})[node] = value

    def read_plain_pairs(self, section: _Section) -> bool:
        """Read at once a section in which all lines are two vertices, or all add a weight. Return whether it was."""
        width = len(section.texts[0].split()) if section.texts else 0
        if width not in (2, 3):
            return False
        try:
            table = np.loadtxt(section.texts, [("ends", np.int64, 2), ("weight", float, (width - 2,))], None, ndmin=1)
        except ValueError:
            return False
        ends, weights = table["ends"].ravel(), table["weight"].ravel()
        if ends.min() < 1 or ends.max() > self.node_count or not np.isfinite(weights).all():
            return False
        self.ends += (ends - 1).tolist()
        self.weights += weights.tolist() or [None] * len(table)
        return True

    def read_pairs(self, section: _Section) -> None:
        if self.read_plain_pairs(section):
            return
        for line, words in section.rows():
            if words[0].endswith(":"):  # the number of a relation
                del words[0]
            if len(words) < 2:
                raise InvalidInput(f"line {line}: a link needs two vertices. Is the file cut short?")
            self.ends += self.vertex(line, words[0]), self.vertex(line, words[1])
            has_weight = len(words) > 2 and words[2].lower() not in _LINK_PARAMETERS and not words[2].startswith("[")
            if rest := words[2 + has_weight :]:
                if _NUMBER.fullmatch(rest[0]):
                    raise InvalidInput(f"line {line}: a link has one weight. A list of neighbours needs *Edgeslist.")
                for name, value in self.parameters(rest, _LINK_PARAMETERS).items():
                    self.of_links.setdefault(name, {})[len(self.weights)] = value
            self.weights.append(_weight(line, words[2]) if has_weight else None)

    def read_lists(self, section: _Section) -> None:
        for line, words in section.rows():
            source, *targets = (self.vertex(line, word.removeprefix("-")) for word in words)
            for target in targets:
                self.ends += source, target
                self.weights.append(None)

    def read_matrix(self, section: _Section) -> None:
        """A two-mode network's matrix has a row for each of the first set, and a column for each of the second."""
        height, width = self.first_mode or self.node_count, self.node_count - self.first_mode
        entries = np.array([_weight(line, word) for line, words in section.rows() for word in words])
        if len(entries) != height * width:
            raise InvalidInput(
                f"line {section.line}: the matrix has {len(entries):,} entries, not {height:,} by {width:,}."
            )
        rows, columns = entries.reshape(height, width).nonzero()
        self.ends += np.column_stack([rows, columns + self.first_mode]).ravel().tolist()
        self.weights += entries[entries != 0].tolist()

    def parameters(self, words: list[str], names: dict[str, str]) -> dict[str, Any]:
        found, rest = {}, iter(words)
        for word in rest:
            if word.lower() in names and (value := next(rest, None)) is not None:
                is_number = word.lower() != "l" and _NUMBER.fullmatch(value)
                found[names[word.lower()]] = float(value) if is_number else value
            else:
                self.counts["lifetimes_ignored" if word.startswith("[") else "drawing_words_ignored"] += 1
        return found


def load(content: bytes, counts: Counter[str]) -> Network:
    vertices, *links = _network_sections(_sections(content.decode("utf-8-sig"), counts), counts)
    sizes = re.match(r"(\d{1,30})(?: (\d{1,30}))?(?: [%#].*)?$", " ".join(vertices.words[1:]))
    if not sizes or int(sizes[2] or 0) > int(sizes[1]):
        raise InvalidInput(f"line {vertices.line}: *Vertices takes their count, and perhaps that of the first mode.")
    check_claim(int(sizes[1]), len(content))
    if not links:
        last = max(vertices.lines, default=vertices.line)
        raise InvalidInput(f"line {last}: no *Edges or *Arcs follow. Is the file cut short?")
    reader, is_arc = _Reader(int(sizes[1]), int(sizes[2] or 0), counts), list[bool]()
    reader.read_vertices(vertices)
    for section in links:
        if section.keyword == "*matrix":
            reader.read_matrix(section)
        elif section.keyword.endswith("list"):
            reader.read_lists(section)
        else:
            reader.read_pairs(section)
            # Some programs state the number of links. A relation's number has a colon before it.
            if re.fullmatch(r"\d{1,30}", stated := " ".join(section.words[1:])) and int(stated) != len(section.lines):
                raise InvalidInput(f"line {section.line}: it states {stated} links, but {len(section.lines):,} follow.")
        holds_arcs = section.keyword.startswith("*arcs") or (section.keyword == "*matrix" and not reader.first_mode)
        is_arc += [holds_arcs] * (len(reader.weights) - len(is_arc))
    nodes, edges = _dense(reader.of_nodes, reader.node_count), _dense(reader.of_links, len(is_arc))
    if reader.first_mode:
        nodes["type"] = [False] * reader.first_mode + [True] * (reader.node_count - reader.first_mode)
    if any(weight is not None for weight in reader.weights):
        edges["weight"] = reader.weights
    ends = np.array(reader.ends, np.int32)
    network = Network(
        ids=range(1, reader.node_count + 1),
        sources=ends[::2],
        targets=ends[1::2],
        directed=None,
        node_attributes=nodes,
        edge_attributes=edges,
    )
    return with_directions(network, np.array(is_arc, bool), counts)


def _sections(text: str, counts: Counter[str]) -> list[_Section]:
    sections: list[_Section] = []
    for line, own in enumerate(map(str.strip, text.replace("\r\n", "\n").replace("\r", "\n").split("\n")), 1):
        if not own:
            continue
        if own.startswith(("%", "#", "/*")):
            counts["comment_lines_skipped"] += 1
        elif own[0] == "*":
            sections.append(_Section(line, own.split()))
        elif sections:
            sections[-1].lines.append(line)
            sections[-1].texts.append(own)
        else:
            raise InvalidInput(
                f"line {line}: a Pajek file starts with *Vertices. For an edge list, set format to edges."
            )
    return sections


def _network_sections(sections: list[_Section], counts: Counter[str]) -> list[_Section]:
    """Return the network's *Vertices and its links. A project file's partitions and vectors are counted."""
    kept: list[_Section] = []
    is_node_data = False
    for section in sections:
        keyword = section.keyword
        if keyword in _NODE_DATA or (is_node_data and keyword == "*vertices"):
            is_node_data = True
            counts["node_data_lines_ignored"] += len(section.lines)
        elif keyword == "*network" and not section.lines:
            is_node_data = False
        elif keyword == "*vertices" and kept:
            raise InvalidInput(f"line {section.line}: a second network starts. Save each in a file of its own.")
        elif keyword == "*vertices" or (keyword in _LINKS and kept and not is_node_data):
            kept.append(section)
        else:
            raise InvalidInput(f"line {section.line}: the section {section.words[0]!r:.40} is unknown or out of place.")
    if not kept:
        raise InvalidInput("it cannot be read as Pajek: there is no *Vertices line.")
    return kept


def _weight(line: int, word: str) -> float:
    if not _NUMBER.fullmatch(word):
        raise InvalidInput(f"line {line}: the weight {word!r:.40} is not a number.")
    return float(word)


def _dense(columns: _Sparse, count: int) -> dict[str, list[Any]]:
    return {name: list(map(values.get, range(count))) for name, values in columns.items()}
