"""Faces of cells, with keys by which equal faces find each other."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit_adapters.meshes.cells import Cells, Points
from graphkit_adapters.meshes.ragged import Integers, Ragged

Keys = NDArray[np.uint64]


class Faces(NamedTuple):
    """A face between two cells stands here once for each."""

    cells: Integers
    corners: Ragged

    def take(self, rows: Integers) -> "Faces":
        return Faces(self.cells[rows], self.corners.take(rows))


def random_words(count: int, width: int = 1) -> Keys:
    return np.random.default_rng(0).integers(2**64, size=(count, width), dtype=np.uint64)


def face_hashes(words: Keys, corners: list[Points], dimension: int) -> tuple[Keys, NDArray[np.bool_]]:
    """A collapsed cell names a corner twice: that counts once, and may leave too few for a face."""
    hashes, distinct = words.take(corners[0], axis=0), np.ones(len(corners[0]), np.int16)
    for place, corner in enumerate(corners[1:], start=1):
        is_new = np.logical_and.reduce([corner != earlier for earlier in corners[:place]])
        hashes += words.take(corner, axis=0) if is_new.all() else words.take(corner, axis=0) * is_new[:, None]
        distinct += is_new
    return hashes, distinct >= dimension


def keys_of(corners: Ragged, words: Keys) -> Keys:
    """Return a key for each row that depends only on the set of its points."""
    keys = np.empty(len(corners), np.uint64)
    for rows, table in corners.by_width():
        keys[rows] = face_hashes(words, list(table.T), 0)[0][:, 0]
    return keys


def face_groups(cells: Cells) -> Iterator[tuple[Integers, list[Points]]]:
    """Return groups of faces: the rows of their cells through the `node_blocks`, and a column for each corner."""
    first = 0
    for block in cells.node_blocks:
        yield from ((first + rows, corners) for rows, corners in block.faces())
        first += len(block.points)


def faces_where(cells: Cells, test: Callable[[list[Points]], NDArray[np.bool_]]) -> Faces:
    """Return the faces whose corners pass the test, without the repeated corners of collapsed cells."""
    rows, values, widths = ([np.empty(0, np.int64)] for _ in range(3))
    for own, corners in face_groups(cells):
        kept = np.flatnonzero(test(corners))
        table = np.column_stack([corner[kept] for corner in corners])
        is_new = np.column_stack([(table[:, :k] != table[:, k, None]).all(axis=1) for k in range(len(corners))])
        is_face = is_new.sum(axis=1) >= cells.dimension
        rows.append(own[kept[is_face]])
        values.append(table[is_face][is_new[is_face]])
        widths.append(is_new[is_face].sum(axis=1))
    return Faces(cells.nodes_of(np.concatenate(rows)), Ragged.of(np.concatenate(values), np.concatenate(widths)))


def copies(keys: Keys) -> Integers:
    """Return how often each entry's key occurs."""
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[inverse]


def matches(wanted: NDArray[np.integer], keys: NDArray[np.integer]) -> tuple[Integers, Integers]:
    """Return all pairs of an index into `wanted` and an index into `keys` at which the two are equal."""
    order = np.argsort(keys, kind="stable")
    starts, ends = keys[order].searchsorted(wanted), keys[order].searchsorted(wanted, "right")
    counts = ends - starts
    offsets = np.cumsum(counts) - counts
    return np.repeat(np.arange(len(wanted)), counts), order[
        np.arange(counts.sum()) + np.repeat(starts - offsets, counts)
    ]
