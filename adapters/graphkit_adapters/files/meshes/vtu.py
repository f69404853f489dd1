"""VTK's XML files of unstructured grids: .vtu, and the .pvtu that lists a parallel job's pieces."""

import lzma
import re
import zlib
from base64 import b64decode
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import check_bytes, check_count, content_of, numbers, whole
from graphkit_adapters.files.meshes.vtk_cells import Polyhedra, vtk_blocks
from graphkit_adapters.meshes.cells import placed_cells
from graphkit_adapters.meshes.mesh import Fields, Mesh, joined, welded
from graphkit_adapters.meshes.ragged import Integers, Ragged
from graphkit_adapters.meshes.shapes import VTK_POLYHEDRON


def read_vtu(path: Path) -> Mesh:
    file = _File(path)
    if file.root.get("type") == "PUnstructuredGrid":
        sources = dict.fromkeys(path.parent / piece.attrib["Source"] for piece in file.root.iter("Piece"))
        if missing := [source for source in sources if not source.is_file()]:
            raise InvalidInput(f"its piece {missing[0]} is missing.")
        pieces = [piece for source in sources for piece in _File(source).pieces()]
    else:
        pieces = file.pieces()
    if not pieces:
        raise InvalidInput("The mesh has no cells.")
    return pieces[0] if len(pieces) == 1 else _welded_pieces(pieces)


def _welded_pieces(pieces: list[Mesh]) -> Mesh:
    """Each piece has its own copy of a point on an interface. Equal points within a piece stay apart, as on a crack."""
    mesh = joined(pieces)
    owners = np.repeat(np.arange(len(pieces)), [len(piece.points) for piece in pieces])
    order = np.lexsort(mesh.points.T)
    is_repeat = (mesh.points[order[1:]] == mesh.points[order[:-1]]).all(axis=1)
    places = np.cumsum(~is_repeat)
    is_clear = ~np.isin(places, places[is_repeat & (np.diff(owners[order]) == 0)])
    return welded(mesh, np.column_stack([order[:-1], order[1:]])[is_repeat & is_clear])


class _File:
    def __init__(self, path: Path) -> None:
        content = content_of(path)
        self._appended, self._is_raw, self._size = b"", False, 0
        if appended := re.search(rb"<AppendedData([^>]*)>\s*_", content):  # Raw bytes are not XML.
            self._appended = content[appended.end() : content.rfind(b"</AppendedData")]
            self._is_raw, content = b"raw" in appended[1], content[: appended.start()] + b"</VTKFile>"
        if b"<!ENTITY" in content:
            raise InvalidInput("it defines XML entities, which a VTK file does not.")
        self.root = ElementTree.fromstring(content.lstrip())
        self._byte_order = ">" if self.root.get("byte_order") == "BigEndian" else "<"
        self._header = self._dtype(self.root.get("header_type", "UInt32"))
        offsets = {int(array.attrib["offset"]) for array in self.root.iter() if array.get("format") == "appended"}
        self._ends = dict(pairwise([*sorted(offsets), len(self._appended)]))

    def pieces(self) -> list[Mesh]:
        if (kind := self.root.get("type")) != "UnstructuredGrid":
            raise InvalidInput(
                f"it holds VTK's {kind}, not an unstructured grid. In ParaView, apply Append Datasets and save as .vtu."
            )
        return [self._piece(piece) for piece in self.root.iter("Piece") if int(piece.attrib["NumberOfCells"])]

    def _piece(self, piece: Element) -> Mesh:
        if (coordinates := piece.find("Points/DataArray")) is None:
            raise InvalidInput("a piece has no points.")
        points = self._array(coordinates).reshape(-1, int(coordinates.get("NumberOfComponents", 3)))
        lists = {each.get("Name", ""): whole(self._array(each)) for each in piece.iterfind("Cells/DataArray")}
        check_count("points", int(piece.attrib["NumberOfPoints"]), len(points))
        check_count("cells", int(piece.attrib["NumberOfCells"]), len(types := lists["types"]))
        rows = _ended(lists["connectivity"], lists["offsets"][-len(types) :])
        cells = placed_cells(list(vtk_blocks(types, rows, _polyhedra(lists))), len(points))
        return Mesh(points, cells, self._fields(piece, "PointData"), self._fields(piece, "CellData"))

    def _fields(self, piece: Element, tag: str) -> Fields:
        fields = {}
        for array in piece.iterfind(f"{tag}/DataArray"):
            if array.get("type") not in ("String", "Bit"):
                values, width = self._array(array), int(array.get("NumberOfComponents") or 1)
                fields[array.get("Name", tag)] = values if width == 1 else values.reshape(-1, width)
        return fields

    def _dtype(self, name: str) -> np.dtype[Any]:
        if not re.fullmatch(r"U?Int(8|16|32|64)|Float(32|64)", name):
            raise InvalidInput(f"an array has the unknown type {name!r}.")
        return np.dtype(name.lower()).newbyteorder(self._byte_order)  # type: ignore[arg-type]

    def _array(self, array: Element) -> NDArray[Any]:
        dtype, form = self._dtype(array.attrib["type"]), array.get("format", "ascii")
        native = dtype.newbyteorder("=")
        text = "".join([array.text or "", *(child.tail or "" for child in array)]).encode()
        if form == "ascii":
            return numbers(text, native if dtype.kind == "f" else np.int64).astype(native, copy=False)
        if form == "appended":
            start = int(array.attrib["offset"])
            text = self._appended[start : self._ends[start]]
        if form != "appended" or not self._is_raw:
            # The header may be encoded apart from the data, so that its padding stands in the middle.
            header, padding, rest = text.partition(b"=")
            text = b64decode(header + padding * 2) + b64decode(rest.lstrip(b"="))
        return np.frombuffer(self._unpacked(text), dtype).astype(native, copy=False)

    def _unpacked(self, packed: bytes) -> bytes:
        word, (first,) = self._header.itemsize, np.frombuffer(packed, self._header, 1).tolist()
        if not (compressor := self.root.get("compressor")):
            data = packed[word : word + first]
            check_count("bytes for an array", first, len(data))
            return data
        _, block_size, last_size, *packed_sizes = np.frombuffer(packed, self._header, 3 + first).tolist()
        sizes = [block_size] * (first - 1) + [last_size or block_size]
        self._size += sum(sizes)
        check_bytes(self._size)
        blocks, place = [], (3 + first) * word
        for size, packed_size in zip(sizes, packed_sizes, strict=False):
            blocks.append(_decompressed(compressor, packed[place : place + packed_size], size))
            check_count("bytes for a compressed block", size, len(blocks[-1]))
            place += packed_size
        return b"".join(blocks)


def _decompressed(compressor: str, block: bytes, size: int) -> bytes:
    if compressor == "vtkZLibDataCompressor":
        return zlib.decompressobj().decompress(block, size + 1)
    if compressor == "vtkLZMADataCompressor":
        return lzma.LZMADecompressor().decompress(block, size + 1)
    if compressor == "vtkLZ4DataCompressor":
        import pyarrow

        return bytes(pyarrow.decompress(block, size, "lz4_raw"))
    raise InvalidInput(f"it is compressed by {compressor}, which graphkit does not know.")


def _ended(values: Integers, ends: Integers) -> Ragged:
    return Ragged.of(values, np.diff(ends, prepend=0))


def _polyhedra(lists: dict[str, NDArray[np.int64]]) -> Polyhedra | None:
    is_polyhedron = lists["types"] == VTK_POLYHEDRON
    if not is_polyhedron.any():
        return None
    if "faces" in lists:
        return Polyhedra.of_streams(_ended(lists["faces"], lists["faceoffsets"][is_polyhedron]))
    # From VTK 9.4 on, the faces are listed once, and the cells name them.
    named = _ended(lists["polyhedron_to_faces"], lists["polyhedron_offsets"]).take(np.flatnonzero(is_polyhedron))
    return Polyhedra(_ended(lists["face_connectivity"], lists["face_offsets"]).take(named.values), named.widths)
