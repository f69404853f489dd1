"""The faces and points that a mesh's periodic links make one."""

import numpy as np
from scipy.sparse import coo_array

from graphkit_adapters.meshes.faces import Faces, Keys, copies, faces_where, keys_of, matches, random_words
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.ragged import Integers, Ragged


def masters_of(mesh: Mesh) -> Integers:
    """Return the lowest of each point's images. Links chain, so all corners of a triply periodic box have one."""
    from scipy.sparse.csgraph import connected_components

    count = mesh.cells.point_count
    pairs = np.concatenate([np.empty((0, 2), np.int64), *(known_pairs(link.pairs, count) for link in mesh.periodic)])
    _, classes = connected_components(coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), (count, count)))
    return np.unique(classes, return_index=True)[1][classes]


def periodic_faces(mesh: Mesh) -> tuple[Faces, Integers]:
    """Return some boundary faces, and a row for each pair of them that are each other's images."""
    cells, count = mesh.cells, mesh.cells.point_count
    links = [known_pairs(link.pairs, count) for link in mesh.periodic if link.dimension in (None, cells.dimension - 1)]
    is_linked = np.zeros(count, bool)
    for link in mesh.periodic if links else ():
        is_linked[known_pairs(link.pairs, count)] = True
    faces = faces_where(cells, lambda corners: np.logical_and.reduce([is_linked[corner] for corner in corners]))
    if not len(faces.cells):
        return faces, np.empty((0, 2), np.int64)
    words = random_words(count)
    faces = faces.take(np.flatnonzero(copies(keys_of(faces.corners, words)) == 1))
    pairs = _by_one_link(faces.corners, links, words)
    is_linked[np.concatenate(links)] = False
    if not is_linked.any():  # The surfaces' links list their rims, so they have found every pair.
        return faces, pairs
    rest = np.setdiff1d(np.arange(len(faces.cells)), pairs)
    return faces, np.concatenate([pairs, rest[_by_masters(faces.corners.take(rest), masters_of(mesh), words)]])


def known_pairs(pairs: Integers, count: int) -> Integers:
    """meshio keeps the links of points that the file does not hold."""
    pairs = pairs.reshape(-1, 2)
    return pairs[((pairs >= 0) & (pairs < count)).all(axis=1)]


def _by_one_link(corners: Ragged, links: list[Integers], words: Keys) -> Integers:
    """Map each face by each link that holds all its corners. This is exact even on a mesh one cell wide."""
    points, images = np.concatenate(links).T
    link_of = np.repeat(np.arange(len(links)), [len(link) for link in links])
    faces, entries = matches(corners.column(0), points)
    tried = corners.take(faces)
    wanted = np.repeat(link_of[entries], tried.widths) * len(words) + tried.values
    places, found = matches(wanted, link_of * len(words) + points)
    mapped = np.full(len(wanted), -1)
    mapped[places] = images[found]
    whole = np.setdiff1d(np.arange(len(faces)), np.repeat(np.arange(len(faces)), tried.widths)[mapped < 0])
    one, other = matches(keys_of(Ragged(mapped, tried.offsets).take(whole), words), keys_of(corners, words))
    pairs = np.sort(np.column_stack([faces[whole[one]], other]), axis=1)
    return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)


def _by_masters(corners: Ragged, masters: Integers, words: Keys) -> Integers:
    """A file may list the rim of a periodic surface only under its curves and corners, whose links chain."""
    welded = Ragged(masters[corners.values], corners.offsets)
    keys = keys_of(welded, words)
    is_clear = copies(keys) == 2
    for rows, table in welded.by_width():  # A face that spans the period is a wall of a mesh one cell wide.
        is_clear[rows] &= np.diff(np.sort(table, axis=1), axis=1).all(axis=1)
    clear = np.flatnonzero(is_clear)
    return clear[np.argsort(keys[clear], kind="stable")].reshape(-1, 2)
