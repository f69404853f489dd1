"""Spectral clustering: embed the nodes by the lowest eigenvectors, and run k-means there."""

import warnings
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array

from graphkit.kernels.arrays import Csr, Floats, Ints, as_csr
from graphkit.numerics.eigen import lobpcg
from graphkit.numerics.eigen.spectra import component_spectra
from graphkit.numerics.eigen.whole import lowest_eigenpairs
from graphkit.numerics.groups import as_matrix, degrees, group_weights
from graphkit.numerics.metrics import ratios
from graphkit.numerics.points.space import unit_rows
from graphkit.numerics.threads import Workers, single_threaded

Variant = Literal["ng_jordan_weiss", "shi_malik", "unnormalized"]

_ACCURACY = lobpcg.Demand(error=2e-3)  # k-means sees no more
_UNEVEN_DEGREES = 0.4
_GROUND_MASS = 1e4
_FITTED_ROWS = 4_000
_STARTS = 6


class Embedding(NamedTuple):
    values: Floats
    vectors: Floats
    converged: bool


def usual_regularization(graph: Csr) -> float:
    """Where degrees are uneven, the plain method peels off dangling trees; where they are even, as between nearest
    neighbours, it is right and regularising would cut long clusters short."""
    counts = np.diff(graph.indptr)
    return float(graph.weights.sum() / len(counts) / 20) if counts.std() > _UNEVEN_DEGREES * counts.mean() else 0.0


def embed(graph: Csr, count: int, variant: Variant, tau: float, seed: int, workers: Workers) -> Embedding:
    """The lowest pairs of (L + τ)x = λMx, with M = D + τ unless the variant is unnormalised.

    One more value follows, if there is one.
    """
    degree = degrees(graph)
    masses = np.ones(graph.node_count) if variant == "unnormalized" else np.where(degree + tau > 0, degree + tau, 1)
    if not tau or variant == "unnormalized":  # for that one, τ would only shift the values
        values, vectors, following, spectra = lowest_eigenpairs(graph, masses, count, seed, workers, _ACCURACY)
        if spectra is None and following == np.inf and count < graph.node_count:
            # With a component for each vector nothing was solved, so the next value is not known yet.
            values, vectors, following, spectra = lowest_eigenpairs(graph, masses, count + 1, seed, workers, _ACCURACY)
        values = np.append(values, following)[: min(count + 1, graph.node_count)]
        return Embedding(values, vectors[:, :count], spectra is None or bool(spectra.converged.all()))
    # Tying every node to one that is too heavy to move makes this a Laplacian problem again.
    ties = csr_array(np.full((graph.node_count, 1), tau))
    tied = block_array([[as_matrix(graph), ties], [ties.T, None]], format="csr")
    grounded = as_csr(tied.indptr.astype(np.int32), tied.indices.astype(np.int32), tied.data.astype(np.float64))
    spectra = component_spectra(
        grounded,
        seed,
        workers,
        np.append(masses, _GROUND_MASS * masses.sum()),
        count,
        _ACCURACY._replace(method="jacobi"),
    )
    vectors = spectra.vectors[:count, :-1] - spectra.vectors[:count, -1:]
    return Embedding(spectra.values[0, : min(count + 1, graph.node_count)], vectors.T, bool(spectra.converged.all()))


def widest_gap(values: Floats) -> tuple[int, float]:
    """The number of values before the widest gap, as a ratio, and how many times wider it is than the next."""
    if len(values) < 3:
        return 1, 1.0
    gaps = np.diff(np.log(values + 0.01 * values[-1] + 1e-300))[1:]
    runner_up, widest = np.sort(np.append(gaps, 0))[-2:]
    return int(gaps.argmax()) + 2, float(widest / max(runner_up, widest / 1000, 1e-300))


def rows_for(vectors: Floats, variant: Variant) -> Floats:
    return unit_rows(vectors) if variant == "ng_jordan_weiss" else vectors


def k_means(rows: Floats, count: int, seed: int, workers: Workers) -> Ints:
    """Exactly `count` clusters. One of the starts is the rows that pivoted QR picks (Damle et al. 2019)."""
    from scipy.linalg import qr
    from sklearn.cluster import KMeans

    random = np.random.default_rng(seed)
    pivots = qr(rows.T, mode="r", pivoting=True)[1][:count]
    size = max(_FITTED_ROWS, 50 * count)
    sample = rows if len(rows) <= size else rows[np.append(random.choice(len(rows), size, replace=False), pivots)]

    def fit(start: int) -> KMeans:
        with single_threaded("openmp"):
            return KMeans(count, init="k-means++" if start else rows[pivots], n_init=1, random_state=start).fit(sample)

    with warnings.catch_warnings(action="ignore"), single_threaded("blas"):  # too few distinct rows is mended below
        starts = [0, *random.integers(1, 2**31, _STARTS - 1).tolist()]
        centres = min(workers.map(fit, starts, sample.size * count), key=lambda model: model.inertia_).cluster_centers_
    labels = nearest_centres(rows, centres)
    for empty in np.setdiff1d(np.arange(count), labels):
        misfits = np.linalg.norm(rows - centres[labels], axis=1)
        labels[np.where(np.bincount(labels)[labels] > 1, misfits, -1).argmax()] = empty
    return labels


def nearest_centres(rows: Floats, centres: Floats) -> Ints:
    return np.asarray(((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1), np.int32)


def normalized_cut(graph: Csr, labels: Ints) -> float:
    """Nodes with the label -1 count as one more group."""
    inside, leaving = group_weights(graph, labels + 1, int(labels.max()) + 2)
    return float(ratios(leaving, inside + leaving).sum())
