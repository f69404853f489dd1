"""The recipes that people use for the lowest eigenpairs. Each returns values and vectors above the zero pair."""

import warnings
from functools import lru_cache

import approx_chol
import numpy as np
import pyamg
from scipy.sparse import csgraph, csr_array, diags_array, linalg


@lru_cache(maxsize=1)
def laplacian_of(graph):
    """The latest is kept, so that a table can build it outside the peers' time."""
    return csr_array(csgraph.laplacian(graph.adjacency))


def shift_invert(graph, count, second):
    values, vectors = linalg.eigsh(laplacian_of(graph).tocsc(), count + 1, sigma=-second / 100, tol=1e-6)
    return values[1:], vectors[:, 1:]


def _lobpcg(make_preconditioner):
    def solve(graph, count, second):
        laplacian = laplacian_of(graph)
        start, constant = (
            np.random.default_rng(0).normal(size=(graph.node_count, count)),
            np.ones((graph.node_count, 1)),
        )
        with warnings.catch_warnings(action="ignore"):
            inverse = make_preconditioner(laplacian)
            return linalg.lobpcg(
                laplacian, start, M=inverse, Y=constant, tol=1e-4 * second, maxiter=5000, largest=False
            )

    return solve


def _approx_chol(laplacian):
    factor = approx_chol.factorize(laplacian)
    return linalg.LinearOperator(laplacian.shape, lambda x: factor.solve(np.ascontiguousarray(x.ravel())), dtype=float)


PEERS = {
    "approx-chol": _lobpcg(_approx_chol),
    "Jacobi": _lobpcg(lambda laplacian: diags_array(1 / laplacian.diagonal())),
    "PyAMG": _lobpcg(lambda laplacian: pyamg.smoothed_aggregation_solver(laplacian).aspreconditioner()),
    "shift-invert": shift_invert,
}
