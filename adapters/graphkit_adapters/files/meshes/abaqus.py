"""The input decks of Abaqus and CalculiX. Each instance of a part has points of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes import orders
from graphkit_adapters.files.meshes.abaqus_types import element_shape, node_count
from graphkit_adapters.files.meshes.includes import check_last_line, with_includes
from graphkit_adapters.files.meshes.numbers import Numbering, lines_of_numbers, numbers, point_numbering, whole
from graphkit_adapters.meshes.cells import Placed, placed_cells
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.ragged import Integers, Ragged
from graphkit_adapters.meshes.shapes import SHAPES

_INCLUDE = re.compile(
    rb"\n[ \t]*(?i:\*include[ \t]*|(?P<kept>\*(?:node|element)[ \t]*(?:,[^\n]*?)?))"
    rb',\s*(?i:input) *= *(?P<name>"[^"\n]*"|[^,\n]*)(?P<rest>[^\n]*)'
)
_GENERATORS = {"NGEN", "NFILL", "NCOPY", "ELGEN", "ELCOPY"}
_ID_RANGE = 2**32
"""The id of a node or an element is made unique by adding this times the number of its instance."""


class _Card(NamedTuple):
    keyword: str
    parameters: dict[str, str]
    data: bytes


def read_abaqus(path: Path) -> Mesh:
    parts, assembly, instances = dict[str, list[_Card]](), list[_Card](), list[list[_Card]]()
    current = assembly
    last = None
    for card in _cards(text := with_includes(path, _INCLUDE)):
        last = card.keyword
        if card.keyword in _GENERATORS:
            raise InvalidInput(
                f"graphkit does not expand *{card.keyword}. Import the deck into Abaqus/CAE, and write it again."
            )
        if card.keyword == "PART":
            current = parts[card.parameters.get("NAME", "").upper()] = [card]
        elif card.keyword == "INSTANCE":
            instances.append(current := [card])
        elif card.keyword in ("ENDPART", "ENDINSTANCE"):
            current = assembly
        else:
            current.append(card)
    if current is not assembly:
        raise InvalidInput(f"a *{current[0].keyword.title()} has no end. Is the file cut short?")
    model, unused = _Model(), set(parts if instances else ())
    for head, *cards in instances or parts.values():
        name, motion = head.parameters.get("NAME", ""), b""
        if instances:
            if (part := head.parameters.get("PART", "")).upper() not in parts:
                raise InvalidInput(f"the instance {name!r} is of the part {part!r}, which the file does not define.")
            cards, motion = parts[part.upper()] + cards, head.data
            unused.discard(part.upper())
        model.instances[name.upper()] = base = (len(model.instances) + 1) * _ID_RANGE
        model.add(cards, base, f"{name}." if len(instances or parts) > 1 else "", motion)
    model.add(assembly, 0, "", b"")
    mesh = model.mesh({"unused_parts_set_apart": len(unused)})
    if last == "ELEMENT":
        check_last_line(text, mesh.cells)
    return mesh


def _cards(text: bytes) -> Iterator[_Card]:
    for piece in re.split(rb"\n[ \t]*\*", re.sub(rb"\n[ \t]*\*\*.*", b"", text))[1:]:
        line, _, data = piece.partition(b"\n")
        while line.rstrip().endswith(b",") and b"=" in data[:256].partition(b"\n")[0]:
            more, _, data = data.partition(b"\n")
            line += more
        keyword, *entries = re.findall(r'(?:"[^"]*"|[^,])+', line.decode(errors="replace")) or [""]
        pairs = (entry.partition("=") for entry in entries)
        parameters = {"".join(key.upper().split()): value.strip().strip('"') for key, _, value in pairs}
        yield _Card("".join(keyword.upper().split()), parameters, data)


@dataclass
class _Model:
    instances: dict[str, int] = field(default_factory=dict)
    node_ids: list[Integers] = field(default_factory=list)
    points: list[NDArray[np.float64]] = field(default_factory=list)
    elements: list[tuple[str, Integers, Integers]] = field(default_factory=list)
    """The type, the ids and the nodes of each block. An omitted node is 0."""
    sets: dict[str, dict[str, list[Integers]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    """The members of each NSET and each ELSET, by name in upper case."""
    spellings: dict[str, str] = field(default_factory=dict)
    user_widths: dict[str, int] = field(default_factory=dict)

    def add(self, cards: list[_Card], base: int, prefix: str, motion: bytes) -> None:
        for card in cards:
            if card.keyword == "USERELEMENT":
                self.user_widths[card.parameters["TYPE"].upper()] = int(card.parameters["NODES"])
            kind = {"NODE": "NSET", "ELEMENT": "ELSET"}.get(card.keyword, card.keyword)
            if card.keyword == "NODE":
                ids = self._add_nodes(card, base, motion)
            elif card.keyword == "ELEMENT":
                ids = self._add_elements(card, base)
            elif kind in ("NSET", "ELSET"):
                ids = self._members(card, base, prefix)
            else:
                continue
            if name := card.parameters.get(kind):
                self.spellings.setdefault(key := (prefix + name).upper(), prefix + name)
                self.sets[kind][key].append(ids)

    def _add_nodes(self, card: _Card, base: int, motion: bytes) -> Integers:
        data = re.sub(rb",[ \t]*(?=,)", b",0", card.data)  # An empty field is 0.
        lines = lines_of_numbers(data.replace(b",", b" "), np.float64)
        points = np.zeros((len(lines), min(3, int(lines.widths.max(initial=1)) - 1)))
        for rows, table in lines.by_width():
            points[rows, : table.shape[1] - 1] = table[:, 1:4]
        self.node_ids.append(base + whole(lines.column(0)))
        self.points.append(_moved(points, motion))
        return self.node_ids[-1]

    def _add_elements(self, card: _Card, base: int) -> Integers:
        kind, data = card.parameters["TYPE"].upper(), card.data
        if b"." in data:  # An element of the assembly names an instance's node as Instance.7.
            data = re.sub(rb'("[^"\n]*"|[^,\s]+)\.(\d+)', self._instance_node, data)
        width = self.user_widths.get(kind) or node_count(kind)
        lines = lines_of_numbers(data.replace(b",", b" "))
        # A comma at its end continues a line, but some programs end every line so, and some none.
        if (
            width
            and len(lines.values) % (width + 1) == 0
            and np.isin(np.arange(0, len(lines.values), width + 1), lines.offsets).all()
        ):
            lines = Ragged(lines.values, np.arange(0, len(lines.values) + 1, width + 1))
        elif re.search(rb"[^,\s][ \t]*(\n|\Z)", data):
            lines = lines_of_numbers(re.sub(rb",\s*\n", b",", data).replace(b",", b" "))
        # Runs of one width keep the file's order.
        for rows in np.split(np.arange(len(lines)), np.flatnonzero(np.diff(lines.widths)) + 1) if len(lines) else ():
            table = lines.values[lines.offsets[rows[0]] : lines.offsets[rows[-1] + 1]].reshape(len(rows), -1)
            self.elements.append((kind, base + table[:, 0], np.where(table[:, 1:], base + table[:, 1:], 0)))
        return base + whole(lines.column(0))

    def _instance_node(self, match: re.Match[bytes]) -> bytes:
        if (name := match[1].decode(errors="replace").strip('"').upper()) not in self.instances:
            raise InvalidInput(f"an element names {match[0][:60].decode(errors='replace')!r}, which is no node.")
        return b"%d" % (self.instances[name] + int(match[2]))

    def _members(self, card: _Card, base: int, prefix: str) -> Integers:
        if instance := card.parameters.get("INSTANCE"):
            base, prefix = self.instances.get(instance.upper(), base), f"{instance}." if len(self.instances) > 1 else ""
        if "GENERATE" in card.parameters:
            # A range may be far wider than the ids that exist.
            known = self.node_ids if card.keyword == "NSET" else [ids for _, ids, _ in self.elements]
            count, found = sum(map(len, known)), [np.empty(0, np.int64)]
            for line in filter(bytes.strip, card.data.splitlines()):
                first, last, step = [*numbers(line.replace(b",", b" ")).tolist(), 1][:3]
                ids = np.arange(first, last + 1) if last - first <= count else np.concatenate([found[0], *known]) - base
                found.append(ids[(ids >= first) & (ids <= last) & ((ids - first) % max(step, 1) == 0)])
            return base + whole(np.concatenate(found))
        if not re.search(rb"[^\d\s,]", card.data):
            return base + whole(numbers(card.data.replace(b",", b" ")))
        members: list[Integers] = [np.empty(0, np.int64)]
        for entry in re.split(r"[,\n]", card.data.decode(errors="replace").replace('"', "").upper()):
            owner, _, word = entry.strip().rpartition(".")
            if word.isdecimal():
                members.append(np.array([self.instances.get(owner, base) + int(word)]))
            else:
                sets = self.sets[card.keyword]
                members += sets.get(prefix.upper() + entry.strip()) or sets.get(entry.strip()) or sets.get(word, [])
        return np.unique(np.concatenate(members))

    def mesh(self, notes: dict[str, int]) -> Mesh:
        if not self.points or not self.elements:
            raise InvalidInput("it has no *Node or no *Element, so it is no Abaqus mesh.")
        width = max(2, *(each.shape[1] for each in self.points))
        points = np.concatenate([np.pad(each, [(0, 0), (0, width - each.shape[1])]) for each in self.points])
        nodes = point_numbering(np.concatenate(self.node_ids), points, _ID_RANGE)
        placed, first = list[Placed](), 0
        for kind, _, table in self.elements:
            shape, used = element_shape(kind, table.shape[1], lambda table=table: points[nodes.indices(table[:200])])  # type: ignore[misc]
            table = table[:, :used]
            if not table.all():  # Mid-side nodes may be omitted, and a connector may end on the ground.
                shape = shape if SHAPES[shape].dimension > 1 or table[:, [0, -1]].all() else "vertex"
                table = (
                    table.max(axis=1, keepdims=True) if shape == "vertex" else table[:, : SHAPES[shape].corner_count]
                )
            placed.append((orders.reordered(shape, nodes.indices(table), orders.ABAQUS), first + np.arange(len(table))))
            first += len(table)
        elements = Numbering("element", np.concatenate([ids for _, ids, _ in self.elements]))
        point_sets, cell_sets = self._sets("NSET", nodes), self._sets("ELSET", elements)
        return Mesh(points, placed_cells(placed, len(points)), point_sets=point_sets, cell_sets=cell_sets, notes=notes)

    def _sets(self, kind: str, numbering: Numbering) -> dict[str, Integers]:
        found = {self.spellings[key]: numbering.find(np.concatenate(ids)) for key, ids in self.sets[kind].items()}
        return {name: members[members >= 0] for name, members in found.items()}


def _moved(points: NDArray[np.float64], motion: bytes) -> NDArray[np.float64]:
    """An instance is shifted by its first line, and then turned about the axis through two points, in degrees."""
    if not len(values := numbers(motion.replace(b",", b" "), np.float64)):
        return points
    shift, turn = (values[:-7], values[-7:]) if len(values) >= 7 else (values, None)
    points = np.asarray(np.pad(points, [(0, 0), (0, 3 - points.shape[1])]) + np.pad(shift, (0, 3 - len(shift))))
    if turn is None or not (length := np.linalg.norm(axis := turn[3:6] - turn[:3])):
        return points
    from scipy.spatial.transform import Rotation

    turned = Rotation.from_rotvec(axis / length * turn[6], degrees=True).apply(points - turn[:3])
    return np.asarray(turned + turn[:3])
