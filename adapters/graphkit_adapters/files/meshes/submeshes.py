"""Each rank's share of a mesh, in local numbers. No rank costs a pass over the whole mesh."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model.incidence import majority
from graphkit.model.subdomain import Subdomain
from graphkit_adapters.files.meshes.handedness import right_handed
from graphkit_adapters.files.meshes.vtk_cells import vtk_lists
from graphkit_adapters.files.meshes.vtk_export import in_space
from graphkit_adapters.meshes.boundary import Boundary, tags_of
from graphkit_adapters.meshes.faces import Faces
from graphkit_adapters.meshes.graphs import MeshSource
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.periodic import masters_of
from graphkit_adapters.meshes.ragged import Integers, Ragged, groups


class Submesh(NamedTuple):
    points: Integers
    """The global ids: the owned points, then the others."""
    types: Integers
    cells: Ragged
    streams: Ragged
    boundary: Boundary
    is_periodic: NDArray[np.bool_]
    """Marks the periodic faces of `boundary`, also those whose image the rank does not hold."""


class DividedMesh:
    def __init__(self, source: MeshSource, mesh: Mesh, subdomains: Sequence[Subdomain]) -> None:
        cells = mesh.cells
        self.dimension, self.rank_count = cells.dimension, len(subdomains)
        self.cell_owners = np.empty(cells.count, np.int64)
        for domain in subdomains:
            self.cell_owners[domain.owned] = domain.part
        self.point_owners = majority(csr_array(cells.incidence().T), self.cell_owners)
        self.masters = masters_of(mesh) if source.periodic else np.arange(cells.point_count)

        tags, self.cell_tags = tags_of(mesh, cells.dimension), np.zeros(cells.count, np.int64)
        tagged, firsts = np.unique(cells.nodes()[tags.positions], return_index=True)
        self.cell_tags[tagged], self.cell_tag_names = tags.numbers[firsts], tags.names

        # A polyhedron's stream mixes counts with points, so the points are told by their sign.
        marked = [block.renumbered(~np.arange(cells.point_count)) for block in cells.blocks]
        self._types, rows, self._streams = vtk_lists(replace(cells, blocks=marked))
        self.points, self._positions = in_space(mesh.points), cells.node_positions
        self._rows = right_handed(self._types, Ragged(~rows.values, rows.offsets), self.points)

        self._boundary = source.boundary()
        bounded = self._boundary.faces.cells
        self._faces_of = Ragged.of(np.argsort(bounded, kind="stable"), np.bincount(bounded, minlength=cells.count))
        self._local_points = np.empty(cells.point_count, np.int64)
        self._local_cells = np.full(cells.count + 1, -1)  # The last entry answers for the cell -1.

        self._points = [self._points_of(domain) for domain in subdomains]
        self.point_sends: list[dict[int, Integers]] = [{} for _ in subdomains]
        self.point_receives: list[dict[int, Integers]] = []
        self._list_point_exchanges()

    def _points_of(self, domain: Subdomain) -> Integers:
        points = np.unique(self._rows.take(self._positions[domain.nodes]).values)
        return points[np.argsort(self.point_owners[points] != domain.part, kind="stable")]

    def _list_point_exchanges(self) -> None:
        places_at_owner = np.empty(len(self.point_owners), np.int64)
        for rank, points in enumerate(self._points):
            self.point_receives.append(groups(self.point_owners[points]))
            if (owned := self.point_receives[rank].pop(rank, None)) is not None:
                places_at_owner[points[owned]] = owned
        for rank, points in enumerate(self._points):
            for owner, places in self.point_receives[rank].items():
                self.point_sends[owner][rank] = places_at_owner[points[places]]

    def submesh(self, domain: Subdomain) -> Submesh:
        points, positions = self._points[domain.part], self._positions[domain.nodes]
        self._local_points[points] = np.arange(len(points))
        streams = self._streams.take(positions)
        is_point = streams.values < 0
        streams.values[is_point] = self._local_points[~streams.values[is_point]]

        whole, rows = self._boundary, self._faces_of.take(domain.nodes).values
        self._local_cells[domain.nodes] = np.arange(len(domain.nodes))
        faces = Faces(self._local_cells[whole.faces.cells[rows]], self._local(whole.faces.corners.take(rows)))
        images = self._local_cells[whole.images[rows]]
        self._local_cells[domain.nodes] = -1
        boundary = Boundary(faces, whole.tags[rows], images, whole.is_inner[rows], whole.names)
        cells = self._local(self._rows.take(positions))
        return Submesh(points, self._types[positions], cells, streams, boundary, whole.images[rows] >= 0)

    def _local(self, rows: Ragged) -> Ragged:
        return Ragged(self._local_points[rows.values], rows.offsets)
