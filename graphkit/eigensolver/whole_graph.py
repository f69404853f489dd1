"""The lowest eigenpairs of a whole graph, gathered from those of its components."""

from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.lobpcg import EXACT, Accuracy
from graphkit.runtime.arrays import Floats
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import components, group_count, totals


class LowestEigenpairs(NamedTuple):
    values: Floats
    vectors: Floats
    """There is a column for each value, with xᵀMx = 1. Each lies on one component."""
    next_value: float
    """This is a rough estimate of the eigenvalue after the last."""
    spectra: Spectra | None


def lowest_eigenpairs(
    graph: Csr, masses: Floats, count: int, seed: int, accuracy: Accuracy = EXACT
) -> LowestEigenpairs:
    """Return the `count` lowest pairs. They begin with a zero for each component, the largest component first."""
    labels = components(graph)
    zeros = min(group_count(labels), count)
    values, vectors = np.zeros(count), np.zeros((count, graph.node_count))
    nodes = np.flatnonzero(labels < zeros)
    vectors[labels[nodes], nodes] = totals(labels, masses)[labels[nodes]] ** -0.5
    if zeros == count:
        return LowestEigenpairs(values, vectors.T, 0.0 if group_count(labels) > count else np.inf, None)
    spectra = component_spectra(graph, seed, masses, count - zeros, accuracy)
    table = np.where(spectra.values > 0, spectra.values, np.inf)
    exact = table[:, :-1]
    owners, ranks = np.unravel_index(np.argsort(exact, axis=None, kind="stable")[: count - zeros], exact.shape)
    values[zeros:] = exact[owners, ranks]
    for row, (owner, rank) in enumerate(zip(owners, ranks, strict=True), start=zeros):
        vectors[row] = spectra.vectors[rank] if zeros == 1 else np.where(labels == owner, spectra.vectors[rank], 0)
    table[owners, ranks] = np.inf
    return LowestEigenpairs(values, vectors.T, float(table.min()), spectra)
