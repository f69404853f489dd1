"""The lowest eigenpairs of one connected graph, by LOBPCG where that can resolve them and otherwise by slicing."""

import numpy as np

from graphkit.eigensolver import lobpcg, preparation, slicing
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.light_nodes import recompute_light_entries
from graphkit.eigensolver.lobpcg import Accuracy, Eigenpairs
from graphkit.runtime.arrays import Floats
from graphkit.sparse.csr import Csr


def lowest_pairs(graph: Csr, masses: Floats, count: int, seed: int, accuracy: Accuracy) -> Eigenpairs:
    """Return the `count` pairs of Lx = λMx above the zero one."""
    pairs = None
    # Past the range of double precision, the result is simply not converged.
    with np.errstate(all="ignore"):
        if _suits_lobpcg(masses, count, accuracy):
            pairs = preparation.lowest_pairs(graph, masses, count, seed, accuracy)
        if pairs is None or not (pairs.converged or pairs.is_exhausted):
            pairs = slicing.lowest_pairs(graph, masses, count, seed, accuracy)
        if pairs.converged and not accuracy.method:
            recompute_light_entries(graph, masses, pairs, accuracy.error or CONFIG.residual_tolerance, seed)
    return pairs


def _suits_lobpcg(masses: Floats, count: int, accuracy: Accuracy) -> bool:
    """Return whether LOBPCG is worth a try. It needs room for three blocks, and its rounding hides light nodes."""
    has_room = len(masses) > 3 * lobpcg.block_width(count)
    return has_room and bool(accuracy.method or masses.max() <= CONFIG.max_mass_spread * masses.min())
