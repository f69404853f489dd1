"""The Laplacian's lowest eigenvalues and their vectors."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.convergence import require_converged
from graphkit.eigensolver.whole_graph import lowest_eigenpairs
from graphkit.model.options import Range, Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.runtime.arrays import Floats
from graphkit.spectral.laplacians import Laplacian, masses_of


@result_class
class Spectrum(Result):
    """The result of `spectrum`.

    Attributes:
        values: The eigenvalues in ascending order. They begin with a 0 for each component.
        vectors: The eigenvectors, with a row for each node and a column of unit length for each eigenvalue.
        repeated: Whether two of the values, or the last and the next one, are within 0.1%. Their vectors are then not
            unique.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"embedding": Column("vectors", list)}

    repeated: bool
    values: Floats
    vectors: Floats

    def figures(self) -> dict[str, Any]:
        return {"values": self.values.tolist(), **super().figures()}

    def _headline(self) -> Mapping[str, object]:
        return {"count": len(self.values), "largest": float(self.values[-1]), "repeated": self.repeated}


@checked
def spectrum(
    graph: object,
    count: Annotated[int, Range(at_least=1)],
    *,
    laplacian: Laplacian = "combinatorial",
    seed: Seed = 0,
    threads: Threads = None,
) -> Spectrum:
    """Find the Laplacian's lowest eigenvalues and eigenvectors.

    Each value is within a relative error of 1e-6, or `NotConverged` is raised. Node weights act as masses.

    Args:
        count: The number of eigenvalues, including those that are zero.
        laplacian: D − W (combinatorial), I − D^-½ W D^-½ (symmetric) or I − D⁻¹W (random_walk).

    >>> import networkx as nx
    >>> spectrum(nx.path_graph(3), 3).values.round(6).tolist()
    [0.0, 1.0, 3.0]
    """
    graph = undirected_graph(graph, count, f"A spectrum of {count:,} values")
    masses = masses_of(graph, laplacian)
    values, vectors, next_value, spectra = lowest_eigenpairs(rows_of(graph), masses, count, seed)
    if laplacian == "symmetric":
        vectors *= np.sqrt(masses)[:, None]
    vectors /= np.abs(vectors).max(axis=0)
    vectors /= np.linalg.norm(vectors, axis=0)
    is_close = np.append(values[1:], next_value) <= values * (1 + CONFIG.repeated_within)
    result = Spectrum(source=graph, repeated=bool(is_close.any()), values=values, vectors=vectors)
    return require_converged(result, graph, spectra) if spectra else result
