"""Diffusion maps (Coifman, Lafon 2006): the lazy walk's eigenpairs give coordinates λᵗψ, which keep its distances."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of
from graphkit.arguments.node_values import position
from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.convergence import require_converged
from graphkit.embedding import diffusion
from graphkit.embedding.config import DIFFUSION
from graphkit.embedding.similarity_graph import Count, Length, SimilarityGraph, as_points, graph_of, refuse_on_a_graph
from graphkit.model.errors import InvalidInput, listing
from graphkit.model.graph import Graph
from graphkit.model.options import Features, Node, Range, Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import single_threaded
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.groups import Subgraphs, components, totals


class _Walk(NamedTuple):
    graph: Graph
    corrected: Csr
    factors: Floats
    spectra: Spectra
    axes: Floats
    """ψ: a row for each node."""


@result_class
class DiffusionMap(Result):
    """The result of `diffusion_map`. `transform` embeds new points, and `distance` compares two nodes.

    Attributes:
        coordinates: A row of coordinates for each node.
        eigenvalues: The lazy walk's eigenvalue for each coordinate, in the largest component. The trivial one is left
            out.
        time: The diffusion time.
        retained: The fraction of the mean squared diffusion distance that the coordinates capture, in the largest
            component.
        stationary: The walk's stationary distribution.
        pseudotime: Each node's diffusion pseudotime from `root`, scaled from 0 to 1. It is None without a root.
        walk: The random walk that `distance` and `transform` use.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "diffusion": Column("coordinates", list),
        "pseudotime": Column("pseudotime", float),
    }

    time: float
    retained: float
    coordinates: Floats
    eigenvalues: Floats
    stationary: Floats
    pseudotime: Floats | None
    walk: _Walk

    def distance(self, one: object, other: object) -> float:
        """The diffusion distance between two nodes, over all axes and not just the kept ones."""
        walk, ends = self.walk, [position(self.walk.graph, node, "distance") for node in (one, other)]
        if not float(self.time).is_integer():
            raise InvalidInput("The exact distance needs a whole time; use the coordinates for a fractional one.")
        component, others = walk.spectra.labels[ends]
        if component != others or ends[0] == ends[1]:
            return 0.0 if component == others else np.inf
        blocks = Subgraphs.of(walk.corrected, walk.spectra.labels, walk.spectra.count)
        first, second = np.searchsorted(blocks.nodes(component), ends).tolist()
        return float(np.sqrt(diffusion.squared_distance(blocks.subgraph(component), first, second, int(self.time))))

    @single_threaded("blas")
    def transform(self, new_points: object) -> Floats:
        """Coordinates for new points, with no new solve: ψ(x) = Σ p(x, j)ψ(j)/(2λ − 1)."""
        walk = self.walk
        if not isinstance(walk.graph, SimilarityGraph):
            raise InvalidInput("This map was made from a graph, not from points, so new points have no place in it.")
        values = _lazy_values(walk.spectra, walk.axes.shape[1])
        is_singular = np.abs(2 * values - 1) < DIFFUSION.min_gain
        if is_singular[0].any():
            axis = is_singular[0].argmax()
            raise InvalidInput(
                f"Axis {axis} has an eigenvalue near ½, so it cannot be extended. Keep fewer dimensions."
            )
        gains = np.where(is_singular, np.inf, 2 * values - 1)[walk.spectra.labels]
        steps = walk.graph.weights_from(new_points)
        steps.data *= walk.factors[steps.indices]
        return np.asarray(steps @ (self.coordinates / gains) / steps.sum(axis=1)[:, None])

    def figures(self) -> dict[str, Any]:
        return super().figures() | {"eigenvalues": self.eigenvalues.tolist()}


@checked
def diffusion_map(
    graph: object,
    dimensions: Count = 2,
    *,
    time: Annotated[float, Range(at_least=0)] = 1,
    alpha: Annotated[float, Range(at_least=0, at_most=1)] = 0.0,
    root: Node | None = None,
    each_component: bool = False,
    features: Features | None = None,
    neighbors: Count | None = None,
    bandwidth: Length | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> DiffusionMap:
    """Embed a graph, or points, so that distance reflects how alike two nodes' random walks are.

    The coordinates are λᵗψ for the eigenpairs of the lazy walk (I + D⁻¹W)/2 (Coifman, Lafon 2006).

    Args:
        dimensions: The number of coordinates.
        time: The diffusion time. Longer times keep only the coarse structure.
        alpha: The density normalisation: 0 keeps the effect of the sampling density, and 1 removes it.
        root: Also compute each node's diffusion pseudotime from this node.
        each_component: Embed each component separately. Otherwise a disconnected graph is an error.
        features: Embed the points in these columns or node properties instead of the graph.
        neighbors: For points: the number of nearest neighbours in the similarity graph, 10 by default.
        bandwidth: For points: the width of the Gaussian kernel. By default it adapts to the local density.

    >>> import networkx as nx
    >>> diffusion_map(nx.path_graph("ABC"), root="A").pseudotime.round(6).tolist()
    [0.0, 0.5, 1.0]
    """
    points = as_points(graph, features)
    refuse_on_a_graph(points, neighbors=neighbors, bandwidth=bandwidth)
    graph = graph_of(graph, points, "A diffusion map", threads, neighbors=neighbors, bandwidth=bandwidth)
    _check_shape(graph, dimensions, each_component, root)
    rows, factors = diffusion.density_corrected(rows_of(graph), alpha)
    masses = np.where(np.diff(rows.indptr) > 0, degrees(rows), 1)
    spectra = component_spectra(rows, seed, masses, dimensions)
    volumes, values = totals(spectra.labels, masses)[spectra.labels], _lazy_values(spectra, dimensions)
    axes = spectra.vectors[:dimensions].T * np.sqrt(volumes)[:, None]
    largest = Subgraphs.of(rows, spectra.labels, spectra.count)
    result = DiffusionMap(
        source=graph,
        time=time,
        retained=diffusion.retained_share(largest.subgraph(0), values[0], axes[largest.nodes(0)], time, seed),
        coordinates=axes * (values**time)[spectra.labels],
        eigenvalues=values[0],
        stationary=masses / volumes,
        pseudotime=None if root is None else _pseudotime(axes, spectra, position(graph, root, "root")),
        walk=_Walk(graph, rows, factors, spectra, axes),
    )
    return require_converged(result, graph, spectra)


def _check_shape(graph: Graph, dimensions: int, each_component: bool, root: object) -> None:
    sizes = np.bincount(components(rows_of(graph))).tolist()
    if len(sizes) > 1 and (not each_component or root is not None):
        advice = "Pseudotime needs one component." if each_component else "Set each_component to embed them apart."
        if isinstance(graph, SimilarityGraph):
            advice += " Or give each point more neighbors."
        raise InvalidInput(
            f"No walk joins the components, of sizes {listing(sizes)}, of the {graph.node_count:,} nodes that the "
            f"graph has. {advice}"
        )
    if sizes[0] <= dimensions:
        raise InvalidInput(f"{dimensions} dimensions need {dimensions + 1} connected nodes; the graph has {sizes[0]}.")


def _lazy_values(spectra: Spectra, dimensions: int) -> Floats:
    """Return each component's eigenvalues of the lazy walk, with 0 for an axis that a small component lacks."""
    return np.clip(1 - spectra.values[:, :dimensions] / 2, 0, 1)


def _pseudotime(axes: Floats, spectra: Spectra, root: int) -> Floats:
    gaps = spectra.values[0, : axes.shape[1]] / 2  # 1 − λ, with all its digits
    distances = np.linalg.norm((axes - axes[root]) * np.maximum(1 - gaps, 0) * (gaps[0] / gaps), axis=1)
    return np.asarray(distances / (distances.max() or 1))
