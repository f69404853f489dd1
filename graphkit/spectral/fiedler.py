"""The Laplacian's second eigenvalue and its vector."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.eigensolver.components import Spectra, component_spectra, largest_residual
from graphkit.eigensolver.convergence import require_converged
from graphkit.eigensolver.fringe import Fringe
from graphkit.eigensolver.kernels import matvec
from graphkit.model.graph import Graph, Nodes
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.runtime.arrays import Floats
from graphkit.spectral.laplacians import Laplacian, masses_of


@result_class
class Fiedler(Result):
    """The result of `fiedler`.

    Attributes:
        value: The algebraic connectivity λ2 of the whole graph. It is 0 if the graph is disconnected.
        vector: The Fiedler vector. Each component has its own, of unit length, and an isolated node gets 0.
        node_values: For each node, λ2 of its component.
        residual: ‖Lx − λx‖ for the unit vector x, in the component where that is largest.
        repeated: Whether λ3 is within 0.1% of λ2, or λ2 = λ1 = 0. The vector is then not unique.
        fringe: If the Fiedler vector is localised on a few nodes, `fringe.nodes` lists them. `fringe.core_connectivity`
            is λ2 of the largest component's 2-core.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "fiedler": Column("vector", float),
        "algebraic_connectivity": Column("node_values", float),
    }

    value: float
    residual: float
    repeated: bool
    vector: Floats
    node_values: Floats
    fringe: Fringe

    def figures(self) -> dict[str, Any]:
        return super().figures() | self.fringe.figures()

    def _headline(self) -> Mapping[str, object]:
        return super().figures() | self.fringe.headline()


@checked
def fiedler(
    graph: object, laplacian: Laplacian = "combinatorial", *, seed: Seed = 0, threads: Threads = None
) -> Fiedler:
    """Find the algebraic connectivity λ2 and the Fiedler vector.

    λ2 is the minimum of Σ w(xᵢ − xⱼ)² over unit vectors x that sum to zero (Fiedler 1973). It is found to a
    relative error of 1e-6, or `NotConverged` is raised. Node weights act as masses: Lx = λMx.

    Args:
        laplacian: D − W (combinatorial), I − D^-½ W D^-½ (symmetric) or I − D⁻¹W (random_walk).

    >>> import networkx as nx
    >>> result = fiedler(nx.barbell_graph(3, 0))
    >>> round(result.value, 6), result.vector.round(3).tolist()
    (0.438447, [-0.465, -0.465, -0.261, 0.261, 0.465, 0.465])
    """
    graph = undirected_graph(graph, least_nodes=1, purpose="A Fiedler vector")
    spectra = component_spectra(rows_of(graph), seed, masses_of(graph, laplacian))
    return require_converged(fiedler_from(graph, spectra, laplacian), graph, spectra)


def fiedler_from(graph: Graph, spectra: Spectra, laplacian: Laplacian = "combinatorial") -> Fiedler:
    lx = matvec.product(rows_of(graph), spectra.vectors[0])
    return describe_fiedler(graph, spectra, largest_residual(lx, spectra), laplacian)


def describe_fiedler(graph: Nodes, spectra: Spectra, residual: float, laplacian: Laplacian) -> Fiedler:
    vector = spectra.vectors[0]
    if laplacian == "symmetric":
        vector = vector * np.sqrt(spectra.masses)
    elif (spectra.masses != 1).any():
        lengths = np.sqrt(np.bincount(spectra.labels, vector**2))
        vector = vector / np.where(lengths > 0, lengths, 1)[spectra.labels]
    return Fiedler(
        source=graph,
        value=spectra.algebraic_connectivity,
        residual=residual,
        repeated=spectra.count > 1 or spectra.repeats_in(0),
        vector=vector,
        node_values=spectra.node_values,
        fringe=Fringe(graph, spectra, laplacian != "combinatorial"),
    )
