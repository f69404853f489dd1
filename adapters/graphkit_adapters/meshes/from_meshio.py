"""A copy of a `meshio.Mesh`, which its owner may go on to change."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graphkit_adapters.meshes.cells import Cells
from graphkit_adapters.meshes.mesh import Mesh, PeriodicLink
from graphkit_adapters.meshes.ragged import Integers

if TYPE_CHECKING:
    import meshio


def mesh_of(mesh: "meshio.Mesh") -> Mesh:
    starts = np.cumsum([0, *map(len, mesh.cells)])
    return Mesh(
        np.array(mesh.points),
        Cells.of(mesh),
        {name: np.array(values) for name, values in mesh.point_data.items()},
        {name: np.concatenate([each for each in pieces if len(each)]) for name, pieces in mesh.cell_data.items()},
        {name: _members([members], np.array([0, len(mesh.points)])) for name, members in mesh.point_sets.items()},
        # Gmsh's bounding entities are no set of cells.
        {name: _members(pieces, starts) for name, pieces in mesh.cell_sets.items() if not name.startswith("gmsh:")},
        periodic=[
            PeriodicLink(np.array(pairs, np.int64), dimension, tuple(entities), affine)
            for dimension, entities, affine, pairs in mesh.gmsh_periodic or ()
        ],
    )


def _members(pieces: list[Any], starts: Integers) -> Integers:
    """meshio counts a set's members within each block, and may list fewer blocks than there are."""
    members = [np.empty(0, np.int64)]
    for piece, start, stop in zip(pieces, starts, starts[1:], strict=False):
        rows = np.asarray([] if piece is None else piece, np.int64).ravel()
        members.append(start + rows[(rows >= 0) & (rows < stop - start)])
    return np.concatenate(members)
