"""From points to a graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, cast

import numpy as np
from scipy.sparse import csr_array

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import undirected_graph
from graphkit.arguments.points import holds_points
from graphkit.embedding import sparse_points
from graphkit.embedding.similarity import GaussianKernel, Kind, fit_kernel
from graphkit.embedding.space import Space, dense, unit_rows
from graphkit.io.stores import read_points
from graphkit.model.edges import Edges, assemble
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.options import Range, Threads
from graphkit.model.points import PointRows, Points
from graphkit.model.read_options import InputRules
from graphkit.runtime.threads import Workers, single_threaded

Count = Annotated[int, Range(at_least=1)]
Length = Annotated[float, Range(above=0)]
Metric = Literal["euclidean", "cosine"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SimilarityGraph(Graph):
    """A `Graph` that remembers its points, so that results on it extend to new ones."""

    points: Points
    space: Space
    metric: Metric
    kernel: GaussianKernel

    @single_threaded("blas")
    def weights_from(self, new_points: object, threads: int | None = None) -> "csr_array[np.float64]":
        """A row for each new point, in proportion to its weights to the graph's nodes."""
        with Workers(threads):
            return self.kernel.weights_from(_placed(read_points(new_points), self.space, self.metric))


@checked
def similarity_graph(
    points: object,
    neighbors: Count = 10,
    *,
    bandwidth: Length | None = None,
    kind: Kind = "knn",
    radius: Length | None = None,
    scale_neighbor: Count | None = None,
    metric: Metric = "euclidean",
    standardize: bool = False,
    pca: Count | None = None,
    threads: Threads = None,
) -> SimilarityGraph:
    """Join points that are near each other, with the weight exp(−distance²/σ²).

    Args:
        neighbors: The number of nearest neighbours of each point.
        bandwidth: The kernel's width σ. By default σ² is the product of the two points' local scales (Zelnik-Manor and
            Perona 2004).
        kind: Join two points if either is among the other's nearest neighbours (knn), if both are (mutual), if they are
            within `radius` (epsilon), or always (full).
        radius: The largest distance between joined points, for the kind epsilon.
        scale_neighbor: A point's local scale is the distance to its k-th nearest neighbour, for this k. The default is
            `neighbors`.
        metric: The distance. With cosine, it is the Euclidean distance between the points scaled to unit length.
        standardize: First give each feature mean 0 and variance 1.
        pca: Reduce the points to this many principal components, after any standardisation.

    >>> similarity_graph(np.array([[0.0], [1], [5]]), 1, bandwidth=4).adjacency.toarray().round(2).tolist()
    [[0.0, 0.94, 0.0], [0.94, 0.0, 0.37], [0.0, 0.37, 0.0]]
    """
    if (kind == "epsilon") != (radius is not None):
        raise InvalidOption("kind='epsilon' and radius go together.")
    points = read_points(points)
    if isinstance(points.features, csr_array) and standardize and metric == "cosine" and pca is None:
        raise InvalidOption("With the metric cosine, standardize would make these sparse features dense. Give pca too.")
    space = Space.fit(points.features, standardize, pca)
    placed, scale_neighbor = _placed(points, space, metric), scale_neighbor or neighbors
    kernel, weights = fit_kernel(placed, kind, neighbors, radius or np.inf, bandwidth, scale_neighbor)
    graph = assemble(
        Edges(ids=points.ids, sources=weights.row, targets=weights.col, weights=weights.data), InputRules()
    )
    notes = {**points.origin.notes, "similarity": kind}
    origin = replace(points.origin, edge_count=graph.edge_count, notes=notes, call=graph.origin.call)
    return SimilarityGraph(
        **vars(replace(graph, origin=origin)), points=points, space=space, metric=metric, kernel=kernel
    )


def as_points(source: object, features: Sequence[str] | None) -> Points | None:
    """Return the source's points, if it is to be taken as points and not as a graph."""
    return read_points(source, features=features) if features or holds_points(source) else None


def graph_of(source: object, points: Points | None, purpose: str, threads: int | None, **options: object) -> Graph:
    """`options` are those of `similarity_graph`, with None where the user gave none."""
    given = {name: value for name, value in options.items() if value is not None}
    if points is not None:
        graph = similarity_graph(points, threads=threads, **given)  # type: ignore[arg-type]
        if "bandwidth" in given and graph.node_count > 1 and not graph.edge_count:
            raise InvalidInput("The bandwidth is so far below the points' distances that no two are joined. Raise it.")
        source = replace(graph, origin=replace(graph.origin, call=points.origin.call))  # the points alone reproduce it
    return undirected_graph(source, 1, purpose)


def refuse_on_a_graph(points: Points | None, **options: object) -> None:
    if points is None and (given := [name for name, value in options.items() if value is not None]):
        raise InvalidOption(f"{given[0]} applies to points, and this is a graph. Name the points' features.")


def directions(points: Points, placed: PointRows) -> PointRows:
    sizes = dense(abs(cast(Any, placed)).max(axis=1)).ravel()
    if not sizes.all():
        raise InvalidInput(f"Row {points.ids[int(sizes.argmin())]!r} is a zero vector, which has no direction.")
    if isinstance(placed, csr_array):
        scaled = sparse_points.divided(placed, sizes)
        return sparse_points.divided(scaled, np.sqrt(sparse_points.squared_lengths(scaled)))
    return unit_rows(placed / sizes[:, None])


def _placed(points: Points, space: Space, metric: Metric) -> PointRows:
    placed = space.place(points.features)
    return directions(points, placed) if metric == "cosine" else placed
