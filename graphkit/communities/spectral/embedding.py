"""Spectral clustering: embed the nodes by the lowest eigenvectors, and run k-means there."""

from typing import Literal, NamedTuple

import numpy as np

from graphkit.communities.spectral.config import CLUSTERING
from graphkit.eigensolver import lobpcg
from graphkit.eigensolver.cholesky import with_ground
from graphkit.eigensolver.components import component_spectra
from graphkit.eigensolver.whole_graph import lowest_eigenpairs
from graphkit.embedding.space import unit_rows
from graphkit.model.errors import InvalidOption
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_matrix, degrees
from graphkit.sparse.groups import group_weights
from graphkit.sparse.metrics import ratios

Variant = Literal["ng_jordan_weiss", "shi_malik", "unnormalized"]


_ACCURACY = lobpcg.Accuracy(error=CLUSTERING.eigenvector_error)


class Embedding(NamedTuple):
    values: Floats
    vectors: Floats
    converged: bool


def usual_regularization(graph: Csr) -> float:
    """Where degrees are uneven, the plain method peels off dangling trees; where they are even, as between nearest
    neighbours, it is right and regularising would cut long clusters short."""
    counts = np.diff(graph.indptr)
    return (
        float(graph.weights.sum() / len(counts) / 20)
        if counts.std() > CLUSTERING.uneven_degrees * counts.mean()
        else 0.0
    )


@timed("spectral embedding")
def embed(graph: Csr, count: int, variant: Variant, tau: float, seed: int) -> Embedding:
    """Return the lowest eigenpairs of (L + τ)x = λMx, with M = D + τ unless the variant is unnormalised.

    One more value follows, if there is one.
    """
    degree = degrees(graph)
    masses = np.ones(graph.node_count) if variant == "unnormalized" else np.where(degree + tau > 0, degree + tau, 1)
    if not tau or variant == "unnormalized":  # Unnormalised, τ would only shift the values.
        values, vectors, following, spectra = lowest_eigenpairs(graph, masses, count, seed, _ACCURACY)
        if spectra is None and following == np.inf and count < graph.node_count:
            # With a component for each vector nothing was solved, so the next value is not known yet.
            values, vectors, following, spectra = lowest_eigenpairs(graph, masses, count + 1, seed, _ACCURACY)
        values = np.append(values, following)[: min(count + 1, graph.node_count)]
        return Embedding(values, vectors[:, :count], spectra is None or bool(spectra.converged.all()))
    # All eigenvalues lie within about this distance of 1, so the accuracy has to follow it.
    spread = degree.mean() / (degree.mean() + tau)
    if 0 < spread < CLUSTERING.min_spread:
        raise InvalidOption(
            f"A regularization of {tau:g} drowns the edges: the mean degree is {degree.mean():g}. "
            f"Give at most {1 / CLUSTERING.min_spread:,.0f} times that."
        )
    spread = spread or 1.0
    if graph.node_count <= max(CLUSTERING.dense_nodes, CLUSTERING.nodes_per_vector * count):
        roots = np.sqrt(masses)
        values, vectors = np.linalg.eigh(np.eye(len(roots)) - as_matrix(graph).toarray() / np.outer(roots, roots))
        return Embedding(np.maximum(values[: count + 1], 0), vectors[:, :count] / roots[:, None], True)
    # Tying every node to one that is too heavy to move makes this a Laplacian problem again.
    spectra = component_spectra(
        with_ground(graph, np.full(graph.node_count, tau)),
        seed,
        np.append(masses, CLUSTERING.ground_mass * masses.sum() / spread),
        count,
        _ACCURACY._replace(error=CLUSTERING.eigenvector_error * spread, method="jacobi"),
    )
    vectors = spectra.vectors[:count, :-1] - spectra.vectors[:count, -1:]
    values = spectra.values[0, : min(count + 1, graph.node_count)]
    return Embedding(values, vectors.T, bool(spectra.converged.all() and np.isfinite(values).all()))


def rayleigh_quotients(graph: Csr, vectors: Floats) -> Floats:
    """Return xᵀLx/xᵀDx for each column: how much it cuts, on one scale whatever the variant and τ."""
    matrix, degree = as_matrix(graph), degrees(graph)
    kept = np.array([column @ (matrix @ column) for column in vectors.T])
    volumes = np.array([column @ (degree * column) for column in vectors.T])  # A square alone could overflow.
    return 1 - ratios(kept, volumes)


def widest_gap(values: Floats, least: int, most: int) -> tuple[int, float | None]:
    """Return the number of values before the widest gap, as a ratio, and how many times wider it is than the next.

    The number lies from `least` to `most`, and is 1 only if `most` is.
    """
    gaps = np.diff(np.log(values + 0.01 * values[-1] + 1e-300))
    first = max(least, min(2, most))
    if not len(allowed := gaps[first - 1 : most]):
        return least, None
    count = int(allowed.argmax()) + first
    widest, runner_up = gaps[count - 1], np.delete(gaps, [0, count - 1]).max(initial=0)
    return count, float(widest / max(runner_up, widest / 1000, 1e-300))


def rows_for(vectors: Floats, variant: Variant) -> Floats:
    return unit_rows(vectors) if variant == "ng_jordan_weiss" else vectors


def normalized_cut(graph: Csr, labels: Ints) -> float:
    """Return the normalised cut, in which the nodes with the label -1 count as one more group."""
    inside, leaving = group_weights(graph, labels + 1, int(labels.max()) + 2)
    return float(ratios(leaving, inside + leaving).sum())
