"""Spectral clustering of a graph or of points."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from graphkit.algorithms._entry import checked
from graphkit.algorithms._input import rows_of
from graphkit.algorithms.similarity_graph import Count, Length, SimilarityGraph, as_points, graph_of, refuse_on_a_graph
from graphkit.errors import InvalidInput, NotConverged
from graphkit.graph import Graph
from graphkit.kernels.arrays import Flags, Floats, Ints
from graphkit.numerics import block_model
from graphkit.numerics import spectral_clusters as method
from graphkit.numerics.groups import Blocks, by_falling_size, components, group_count
from graphkit.numerics.spectral_clusters import Variant
from graphkit.numerics.threads import Workers
from graphkit.options import Features, Range, Seed, Threads
from graphkit.points import Points
from graphkit.result import Column, Result, result_class

_STRAY_SHARE = 0.2  # of an even cluster

# The usual kernel withstands noise, but joins clusters that run close together, as the arms of a spiral do. So a
# narrow one is tried too.
_NARROW_KERNEL = {"neighbors": 8, "scale_neighbor": 3}
_FEW_POINTS = 20_000


class _Plan(NamedTuple):
    clusters: int | None
    variant: Variant
    regularization: float | None
    max_clusters: int
    seed: int
    threads: int | None


class _Model(NamedTuple):
    """What labels new points."""

    graph: SimilarityGraph
    vectors: Floats
    """Divided by their eigenvalues as a walk's, and zero for a stray point."""
    variant: Variant
    centres: Floats


@result_class
class SpectralClustering(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"community": Column("labels", int)}

    count: int
    set_aside: int
    """The nodes of stray components, whose label is -1."""
    regularization: float
    gap_clarity: float | None
    """If the eigengap chose `count`: how many times wider it is than the next gap. Below 2 it is a toss-up."""
    labels: Ints
    eigenvalues: Floats
    """To about three digits, with at least one past the clusters' own."""
    model: _Model | None

    def predict(self, new_points: object) -> Ints:
        """Label new points, by extending the eigenvectors to them (Nyström)."""
        if self.model is None:
            raise InvalidInput(
                "These clusters were found on a graph, not on points, so new points have no place in them."
            )
        weights = self.model.graph.weights_from(new_points)
        vectors = (weights @ self.model.vectors) / weights.sum(axis=1)[:, None]
        labels = method.nearest_centres(method.rows_for(vectors, self.model.variant), self.model.centres)
        return np.where(vectors.any(axis=1), labels, -1).astype(np.int32)

    def figures(self) -> dict[str, Any]:
        return super().figures() | {"eigenvalues": self.eigenvalues.tolist()}


@checked
def spectral_clustering(
    graph: object,
    clusters: Count | None = None,
    *,
    variant: Variant = "ng_jordan_weiss",
    regularization: Annotated[float, Range(at_least=0)] | None = None,
    max_clusters: Annotated[int, Range(at_least=2)] = 15,
    features: Features | None = None,
    neighbors: Count | None = None,
    bandwidth: Length | None = None,
    landmarks: Count | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> SpectralClustering:
    """Cluster a graph, or points, by the Laplacian's lowest eigenvectors.

    There are exactly as many clusters as asked for. Components too small to be one get the label -1.

    Args:
        clusters: How many; if not given, the widest eigengap tells.
        variant: Rows of unit length (ng_jordan_weiss), the random-walk Laplacian (shi_malik), or D − W.
        regularization: Added to every degree. By default, a twentieth of the mean where degrees are uneven.
        max_clusters: The most that the eigengap may choose.
        features: Cluster the points that these columns or properties hold, and not the graph.
        neighbors: For points: how many neighbours each chooses; 10 by default.
        bandwidth: For points: the kernel's width; by default it follows the local density.
        landmarks: For points: cluster this many, drawn at random, and extend the result to the rest.

    >>> import networkx as nx
    >>> spectral_clustering(nx.ring_of_cliques(3, 5)).labels.tolist()
    [0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2]
    """
    points = fitted = as_points(graph, features)
    refuse_on_a_graph(points, neighbors=neighbors, bandwidth=bandwidth, landmarks=landmarks)
    if points and landmarks and landmarks < len(points.ids):
        fitted = _sample(points, landmarks, seed)
    plan = _Plan(clusters, variant, regularization, max_clusters, seed, threads)
    graphs = [graph_of(graph, fitted, "Clustering", threads, neighbors=neighbors, bandwidth=bandwidth)]
    if fitted and clusters and not (neighbors or bandwidth) and len(fitted.ids) <= _FEW_POINTS:
        graphs.append(graph_of(graph, fitted, "Clustering", threads, **_NARROW_KERNEL))
    result, converged = _best_on_all([_cluster(each, plan) for each in graphs], graphs)
    if points and fitted is not points:
        result = _extended(result, points)
    if not converged:
        raise NotConverged(
            "The eigenvectors did not converge. If the lightest edges are noise, set them to zero.", result
        )
    return result


def _cluster(graph: Graph, plan: _Plan) -> tuple[SpectralClustering, bool]:
    clusters, variant, tau, max_clusters, seed, threads = plan
    if clusters and clusters > graph.node_count:
        raise InvalidInput(f"{clusters:,} clusters need as many nodes; the graph has {graph.node_count:,}.")
    is_main = _main_components(graph, clusters, max_clusters)
    rows = Blocks.of(rows_of(graph), (~is_main).astype(np.int32), 1 if is_main.all() else 2).subgraph(0)
    if tau is None:
        tau = 0.0 if isinstance(graph, SimilarityGraph) else method.usual_regularization(rows)
    with Workers(threads) as workers:
        spare = tau > 0  # in a real network, one of the first vectors is often spent on a small knot
        wanted = min((clusters or max_clusters) + spare, rows.node_count)
        values, vectors, converged = method.embed(rows, wanted, variant, tau, seed, workers)
        count, clarity = (clusters, None) if clusters else method.widest_gap(values[: max_clusters + 1])
        kept = count + spare
        vectors = vectors[:, :kept] / np.abs(vectors[:, :kept]).max()
        found = method.k_means(method.rows_for(vectors, variant), count, seed, workers)
    if tau and not isinstance(graph, SimilarityGraph):
        found = block_model.refined(rows, found, count)
    labels = np.full(graph.node_count, -1, np.int32)
    labels[is_main] = by_falling_size(found)
    result = SpectralClustering(
        source=graph,
        count=count,
        set_aside=int(np.count_nonzero(~is_main)),
        regularization=tau,
        gap_clarity=clarity,
        labels=labels,
        eigenvalues=values,
        model=_model(graph, labels, vectors, values[:kept], variant) if isinstance(graph, SimilarityGraph) else None,
    )
    return result, converged


def _best_on_all(trials: list[tuple[SpectralClustering, bool]], graphs: list[Graph]) -> tuple[SpectralClustering, bool]:
    """Each trial is best on its own graph, so they are judged on all."""

    def cost(trial: tuple[SpectralClustering, bool]) -> tuple[bool, int, float]:
        result, converged = trial
        cuts = [method.normalized_cut(rows_of(graph), result.labels) for graph in graphs]
        return not converged, result.set_aside, math.prod(cut + 1e-9 for cut in cuts)

    return min(trials, key=cost) if len(trials) > 1 else trials[0]


def _main_components(graph: Graph, clusters: int | None, max_clusters: int) -> Flags:
    labels = components(rows_of(graph))
    sizes = np.bincount(labels)
    even = graph.node_count / clusters if clusters else max(graph.node_count / max_clusters, sizes[0] / 4)
    large = int(np.count_nonzero(sizes >= _STRAY_SHARE * even))
    enough = int(np.searchsorted(np.cumsum(sizes), clusters or 1)) + 1
    return np.asarray(labels < max(min(large, clusters or max_clusters), enough))


def _sample(points: Points, count: int, seed: int) -> Points:
    rows = np.sort(np.random.default_rng(seed).choice(len(points.ids), count, replace=False))
    return Points(ids=range(count), features=points.features[rows], origin=replace(points.origin, node_count=count))


def _model(graph: SimilarityGraph, labels: Ints, vectors: Floats, values: Floats, variant: Variant) -> _Model:
    rows, own = method.rows_for(vectors, variant), labels[labels >= 0]
    centres = np.array([rows[own == label].mean(axis=0) for label in range(group_count(own))])
    extending = np.zeros((len(labels), len(values)))
    extending[labels >= 0] = vectors if variant == "unnormalized" else vectors / np.maximum(1 - values, 0.1)
    return _Model(graph, extending, variant, centres)


def _extended(result: SpectralClustering, points: Points) -> SpectralClustering:
    labels = result.predict(points)
    source = replace(points, origin=replace(result.origin, node_count=len(labels)))
    return replace(result, source=source, labels=labels, set_aside=int(np.count_nonzero(labels < 0)))
