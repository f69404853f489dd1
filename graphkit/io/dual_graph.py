"""The pairs of a mesh's cells that share points."""

from collections.abc import Sequence
from itertools import pairwise
from threading import local
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.jit import kernel, signed
from graphkit.runtime.threads import Workers, side_by_side

_MOST_ASKED_BY_DEFAULT = 3
_STEPS_A_TASK = 2**22


class _Lists(NamedTuple):
    starts: Longs
    members: Indices

    @classmethod
    def of(cls, matrix: "csr_array[np.int32]") -> "_Lists":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32))


def cells_sharing_points(incidences: Sequence["csr_array[np.int32]"], least: int | None) -> tuple[Ints, Ints]:
    """Return the dual graph's edges: the pairs of cells that share `least` points by any of the incidence matrices.

    As in METIS, all but one of a cell's points are enough; the first matrix tells how many it has. By default `least`
    is the most shared, up to 3.
    """
    sizes = np.diff(incidences[0].indptr).astype(np.int64)
    asked = min(least or _MOST_ASKED_BY_DEFAULT, 2**31)
    found, most = zip(*(_pairs(each, np.minimum(sizes - 1, asked)) for each in incidences), strict=True)
    if not least and max(most) < asked:
        return cells_sharing_points(incidences, max(*most, 1))
    ones, others = found[0] if len(found) == 1 else np.unique(np.hstack(found), axis=1)
    return ones, others


def _pairs(incidence: "csr_array[np.int32]", needed: Longs) -> tuple[Ints, int]:
    """Return the pairs as two rows, and the most points that any two cells share."""
    points, cells, own = _Lists.of(incidence), _Lists.of(incidence.T.tocsr()), local()
    steps = np.append(0, np.diff(cells.starts)[points.members].cumsum())[points.starts]
    borders = np.unique([0, *steps.searchsorted(np.arange(0, steps[-1], _STEPS_A_TASK)), len(needed)]).tolist()

    def task(span: tuple[int, int]) -> tuple[Ints, int]:
        if not hasattr(own, "shared"):
            own.shared = np.zeros(len(needed), np.int32)
        pairs = np.empty((2, steps[span[1]] - steps[span[0]] + 1), np.int32)
        count, most = _list_pairs(points, cells, needed, *span, own.shared, *pairs)
        return pairs[:, :count].copy(), most

    with Workers(None):
        found, most = zip((np.empty((2, 0), np.int32), 0), *side_by_side(task, pairwise(borders)), strict=True)
    return np.hstack(found), max(most)


@kernel
def _list_pairs(
    points: _Lists, cells: _Lists, needed: Longs, first: int, stop: int, shared: Ints, ones: Ints, others: Ints
) -> tuple[int, int]:
    """Pair each cell of a span with later cells. Return the count and the most shared. `shared` stays all zero."""
    count, most = 0, 0
    for cell in range(first, stop):
        start = end = count
        for corner in range(points.starts[cell], points.starts[cell + 1]):
            point = signed(points.members[corner])
            for place in range(cells.starts[point + 1] - 1, cells.starts[point] - 1, -1):
                other = cells.members[place]
                if other <= cell:
                    break
                others[end] = other
                end += shared[other] == 0
                shared[other] += 1
        for place in range(start, end):
            other = others[place]
            common, shared[other] = shared[other], 0
            most = common if common > most else most
            ones[count], others[count] = cell, other
            count += common >= needed[cell] or common >= needed[other]
    return count, most
