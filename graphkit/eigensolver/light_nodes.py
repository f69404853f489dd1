"""An eigenvector's entries at nodes of very little mass, such as the outliers of a Gaussian kernel.

A solver's error is small in the norm of M, so at a node of mass m it can be as large as the tolerance over √m. An
embedding needs those entries too. They follow from the others, by the light nodes' own rows of Lx = λMx.
"""

import numpy as np

from graphkit.eigensolver.cholesky import GroundedCholesky
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.lobpcg import Eigenpairs, unit_of
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.sparse.csr import Csr, as_csr, as_matrix
from graphkit.sparse.groups import components, totals

_LEAST_CERTAIN_ENTRY = 0.01  # An entry of the unit vector M^½x that is this large is no error.
_GMRES_STEPS = 40


def recompute_light_entries(graph: Csr, masses: Floats, pairs: Eigenpairs, tolerance: float, seed: int) -> None:
    """Overwrite each vector's entries at light nodes, unless that would spoil it as an eigenvector.

    It may move by `tolerance` in the norm of M, and must stay orthogonal to the other vectors.
    """
    light_mass = CONFIG.light_mass * masses.mean()
    if masses.min() >= light_mass:
        return
    roots = np.sqrt(masses)
    max_overlap = max(tolerance**2, CONFIG.value_tolerance / 4)
    for value, vector in zip(pairs.values, pairs.vectors, strict=True):
        if not np.isfinite(value):
            continue
        # The error's energy is small too, so nodes that are joined by heavy edges err together, as one of more mass.
        pieces = _joined_by_edges_above(graph, value * light_mass)
        is_sought = (totals(pieces, masses)[pieces] < light_mass) & (roots * np.abs(vector) < _LEAST_CERTAIN_ENTRY)
        if not is_sought.any():
            continue
        entries = _entries(graph, masses, value, vector, is_sought, seed)
        change = roots[is_sought] * (entries - vector[is_sought])
        overlaps = pairs.vectors[:, is_sought] @ (roots[is_sought] * change)
        if np.linalg.norm(change) <= tolerance and np.abs(overlaps).max() <= max_overlap:
            vector[is_sought] = entries


def _joined_by_edges_above(graph: Csr, weight: float) -> Ints:
    """Return each node's component in the graph of the edges that are heavier than `weight`."""
    heavy = as_matrix(graph) > weight
    return components(as_csr(heavy.indptr, heavy.indices, np.ones(heavy.nnz)))


def _entries(graph: Csr, masses: Floats, value: float, vector: Floats, is_sought: Flags, seed: int) -> Floats:
    """Solve (L − λM)x = 0 in the sought rows, with the vector's other entries held.

    With b the inflow from those others and T = (L + λM)⁻¹, that is x − 2λTMx = Tb. This form takes only weighted means,
    so a light node's entry counts as much in it as any other.
    """
    from scipy.sparse.linalg import LinearOperator, gmres

    rows = as_matrix(graph)[is_sought]
    unit = unit_of(rows.data.max())
    rows.data /= unit
    shifts = value * (masses[is_sought] / unit)
    inner = rows[:, is_sought]
    factor = GroundedCholesky(as_csr(inner.indptr, inner.indices, inner.data), rows @ ~is_sought + shifts, seed)
    operator = LinearOperator((len(shifts),) * 2, lambda x: x - 2 * factor.solve(shifts * x), dtype=np.float64)
    rhs = factor.solve(rows @ np.where(is_sought, 0, vector))
    return np.asarray(gmres(operator, rhs, rtol=1e-10, restart=_GMRES_STEPS, maxiter=1)[0])
