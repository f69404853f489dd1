"""LOBPCG on a graph in memory: the choice of a preconditioner, the nodes' order, and any starting vectors."""

import numpy as np

from graphkit.eigensolver import filtering, lanczos, networks, preconditioners
from graphkit.eigensolver.cholesky import exact_factor
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import block_algebra
from graphkit.eigensolver.lobpcg import EXACT, Accuracy, Eigenpairs, pairs_of, unit_of
from graphkit.eigensolver.operator import LocalOperator
from graphkit.eigensolver.trial import suits_incomplete_factor
from graphkit.runtime.arrays import Floats, Indices, read_only, stored
from graphkit.runtime.parallel import chunks
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.orderings import arranged_for_products


def lowest_pairs(graph: Csr, masses: Floats, count: int, seed: int, accuracy: Accuracy = EXACT) -> Eigenpairs:
    """Return the `count` pairs above the zero one. The graph must be connected."""
    unit = unit_of(stored(graph.weights).max())
    if unit != 1:
        graph = as_csr(graph.indptr, graph.indices, graph.weights / unit)
    method = accuracy.method or preconditioners.choose(graph)
    if method == "incomplete":
        graph, order, layer_ends = networks.in_elimination_order(graph)
        laplacian = LocalOperator(graph, layer_ends)
        if not accuracy.method and not suits_incomplete_factor(laplacian, seed):
            method = "multigrid" if laplacian.arc_count >= CONFIG.network_multigrid_arcs else "cholesky"
    else:
        graph, order = arranged_for_products(graph, is_mesh=True)
        laplacian = LocalOperator(graph)
    (masses,) = _in_order(masses[None], order, is_undone=False)

    starts = None
    if method == "incomplete" and filtering.suits(laplacian.degrees, masses, count):
        error = accuracy.error or CONFIG.residual_tolerance
        starts = filtering.starting_vectors(graph, masses, laplacian.degrees / masses, count, error, seed)
    elif accuracy == EXACT and lanczos.suits(graph, count) and (factor := exact_factor(graph)):
        method = "cholesky"
        laplacian.exact_factor = factor
        starts = lanczos.starting_vectors(factor, masses, count, seed)

    pairs = pairs_of(laplacian, masses, method, count, seed, accuracy, starts)
    return pairs._replace(values=pairs.values * unit, vectors=_in_order(pairs.vectors, order, is_undone=True))


def _in_order(rows: Floats, order: Indices, is_undone: bool) -> Floats:
    """Return the rows with their entries in this order, or back in the old one where the order `is_undone`."""
    copies = np.empty(rows.shape)
    for row, copy in zip(rows, copies, strict=True):
        block_algebra.copy_in_order(chunks(len(order)), read_only(np.ascontiguousarray(row)), order, is_undone, copy)
    return copies
