"""What can be seen of a mesh: its cells if they are flat, else their outer faces."""

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import Surface
from graphkit_adapters.meshes.cells import Cells, Points


def surface_of(cells: Cells, points: NDArray[np.float64], is_nodal: bool) -> Surface:
    groups: list[tuple[Points, list[Points]]] = []
    first = 0
    for block in cells.node_blocks:
        faces = [(first + rows, corners) for rows, corners in block.faces()]
        # A flat cell's faces are its sides, which run round it in order.
        groups += faces if cells.dimension == 3 else [(faces[0][0], [corners[0] for _, corners in faces])]
        first += len(block.points)
    width = max(len(corners) for _, corners in groups)
    polygons = np.vstack([np.column_stack(corners + corners[-1:] * (width - len(corners))) for _, corners in groups])
    owners = cells.nodes_of(np.concatenate([rows for rows, _ in groups])).astype(np.int64)
    if cells.dimension == 3:
        words = np.random.default_rng(0).integers(2**64, size=cells.point_count, dtype=np.uint64)
        hashes = np.concatenate([np.add.reduce([words[corner] for corner in corners]) for _, corners in groups])
        _, places, counts = np.unique(hashes, return_index=True, return_counts=True)
        polygons, owners = polygons[places[counts == 1]], owners[places[counts == 1]]
    return Surface(points, polygons.astype(np.int64), polygons[:, 0].astype(np.int64) if is_nodal else owners)
