"""A mesh with its data, whichever file or library it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from graphkit.model.errors import InvalidInput
from graphkit_adapters.meshes.cells import Cells, Placed, placed_cells
from graphkit_adapters.meshes.ragged import Integers

Fields = dict[str, NDArray[Any]]


class PeriodicLink(NamedTuple):
    """Points of a boundary, and their images on another."""

    pairs: Integers
    """A row for each point: the point and its master."""
    dimension: int | None = None
    entities: tuple[int, int] | None = None
    """Gmsh's tags of the boundary and of its master."""
    affine: NDArray[np.float64] | None = None
    """The 16 entries of the map from the master, row by row."""


class PhysicalGroup(NamedTuple):
    dimension: int
    tag: int
    name: str | None
    cells: Integers


@dataclass(frozen=True)
class Mesh:
    """Cell data and sets of cells go by position (see `Cells`), so they cover the boundary cells too."""

    points: NDArray[Any]
    cells: Cells
    point_data: Fields = field(default_factory=dict)
    cell_data: Fields = field(default_factory=dict)
    point_sets: dict[str, Integers] = field(default_factory=dict)
    cell_sets: dict[str, Integers] = field(default_factory=dict)
    physical_groups: Sequence[PhysicalGroup] = ()
    periodic: Sequence[PeriodicLink] = ()
    notes: dict[str, int] = field(default_factory=dict)
    """Counts of what the reader merged or set apart."""

    def __post_init__(self) -> None:
        for what, count, fields, sets in (
            ("points", len(self.points), self.point_data, self.point_sets),
            ("cells", self.cells.listed_count, self.cell_data, self.cell_sets),
        ):
            for name, values in fields.items():
                if len(values) != count:
                    raise InvalidInput(f"the field {name!r} has {len(values):,} values for {count:,} {what}.")
            for name, members in sets.items():
                if len(members) and not 0 <= members.min() <= members.max() < count:
                    raise InvalidInput(f"the set {name!r} names {what} that the mesh does not have.")


def joined(pieces: Sequence[Mesh]) -> Mesh:
    """Return the pieces one after the other, with no point in common, and with the fields that all of them have."""
    if len(pieces) == 1:
        return pieces[0]
    placed: list[Placed] = []
    point_sets, cell_sets, point_count, cell_count = dict[str, Integers](), dict[str, Integers](), 0, 0
    for piece in pieces:
        piece.cells.check()
        numbers = point_count + np.arange(len(piece.points))
        placed += [(block.renumbered(numbers), cell_count + own) for block, own in piece.cells.placed()]
        point_sets |= {name: point_count + members for name, members in piece.point_sets.items()}
        cell_sets |= {name: cell_count + members for name, members in piece.cell_sets.items()}
        point_count, cell_count = point_count + len(numbers), cell_count + piece.cells.listed_count
    cells = placed_cells(placed, point_count)
    point_data, cell_data = _shared([each.point_data for each in pieces]), _shared([each.cell_data for each in pieces])
    return Mesh(np.concatenate([each.points for each in pieces]), cells, point_data, cell_data, point_sets, cell_sets)


def welded(mesh: Mesh, pairs: Integers) -> Mesh:
    """Make one point of each pair. It keeps the place and the data of the first."""
    from scipy.sparse.csgraph import connected_components

    if not len(pairs):
        return mesh
    mesh.cells.check()
    count = len(mesh.points)
    _, numbers = connected_components(coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), (count, count)))
    kept = np.unique(numbers, return_index=True)[1]
    blocks = [block.renumbered(numbers) for block in mesh.cells.blocks]
    return replace(
        mesh,
        points=mesh.points[kept],
        cells=Cells(blocks, len(kept), order=mesh.cells.order),
        point_data={name: values[kept] for name, values in mesh.point_data.items()},
        point_sets={name: numbers[members] for name, members in mesh.point_sets.items()},
        periodic=[link._replace(pairs=numbers[link.pairs]) for link in mesh.periodic],
        notes=mesh.notes | {"shared_points_merged": count - len(kept)},
    )


def _shared(fields: list[Fields]) -> Fields:
    names = [name for first in fields[:1] for name in first if all(name in each for each in fields)]
    return {name: np.concatenate([each[name] for each in fields]) for name in names}
