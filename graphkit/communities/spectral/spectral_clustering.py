"""Spectral clustering: k-means on the Laplacian's lowest eigenvectors (Shi, Malik 2000; Ng, Jordan, Weiss 2002).

Uneven degrees are regularised (Qin, Rohe 2013), and a network's labels are then refined by a planted partition.
"""

import math
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import graph_with_previous, rows_of
from graphkit.communities.matching import Communities, Earlier, earlier_labels, matched
from graphkit.communities.spectral import embedding as method
from graphkit.communities.spectral import planted_partition, stray_components
from graphkit.communities.spectral.config import CLUSTERING
from graphkit.communities.spectral.embedding import Variant
from graphkit.eigensolver.components import component_spectra
from graphkit.embedding.k_means import centre_costs, k_means
from graphkit.embedding.similarity_graph import Count, Length, SimilarityGraph, as_points, graph_of, refuse_on_a_graph
from graphkit.model.errors import InvalidInput, NotConverged
from graphkit.model.graph import Graph
from graphkit.model.options import Features, NodeValues, Range, Seed, Threads
from graphkit.model.points import Points
from graphkit.model.result import result_class
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import single_threaded
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.groups import Subgraphs, by_falling_size, components, group_count, loads_by_group


class _ClusteringOptions(NamedTuple):
    clusters: int | None
    variant: Variant
    regularization: float | None
    max_clusters: int
    seed: int
    threads: int | None


class _Split(NamedTuple):
    """The clusters of the main components, and how many of the largest strays are clusters too."""

    labels: Ints
    admitted: int
    embedding: method.Embedding
    tau: float
    clarity: float | None


class _NystromModel(NamedTuple):
    """This holds what `predict` needs to label new points."""

    graph: SimilarityGraph
    vectors: Floats
    """The eigenvectors are divided by the walk's eigenvalues, and are zero for a stray point."""
    variant: Variant
    centres: Floats
    cluster_components: Ints
    """Each cluster's component."""
    components: Ints
    numbers: Ints
    """Each cluster's label."""


@result_class
class SpectralClustering(Communities):
    """The result of `spectral_clustering`. For points, `predict` labels new ones.

    Attributes:
        labels: Each node's cluster, or -1 in a component that was left out. With `previous`, the numbers may have gaps.
        count: The number of clusters.
        set_aside: The number of nodes whose label is -1.
        regularization: The amount that was added to every degree.
        gap_clarity: If the eigengap chose `count`, its ratio to the next widest gap. Below 2, the choice is unreliable.
        eigenvalues: The lowest eigenvalues of the clustered components, to about three digits. At least one more is
            given than the clusters use.
        model: The Nyström model that `predict` uses. It is None for a graph.
        history: What became of the clusters in `previous`. It is None without that option.
    """

    count: int
    set_aside: int
    regularization: float
    gap_clarity: float | None
    eigenvalues: Floats
    model: _NystromModel | None

    @single_threaded("blas")
    def predict(self, new_points: object) -> Ints:
        """Label new points, by extending the eigenvectors to them (Nyström)."""
        if self.model is None:
            raise InvalidInput(
                "These clusters were found on a graph, not on points, so new points have no place in them."
            )
        weights = self.model.graph.weights_from(new_points)
        vectors = (weights @ self.model.vectors) / weights.sum(axis=1)[:, None]
        costs = centre_costs(method.rows_for(vectors, self.model.variant), self.model.centres)
        is_same_component = self.model.components[weights.argmax(axis=1)][:, None] == self.model.cluster_components
        labels = np.where(is_same_component, costs, np.inf).argmin(axis=1)
        return np.where(is_same_component.any(axis=1), self.model.numbers[labels], -1)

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
    previous: NodeValues | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> SpectralClustering:
    """Cluster a graph, or points, by the Laplacian's lowest eigenvectors.

    There are exactly as many clusters as requested. No cluster spans two components, and the nodes of a component that
    gets no cluster have the label -1.

    Args:
        clusters: The number of clusters. By default the widest eigengap determines it.
        variant: The embedding: eigenvectors with rows scaled to unit length (ng_jordan_weiss), those of the random-walk
            Laplacian (shi_malik), or those of D − W (unnormalized).
        regularization: An amount added to every degree. By default it is a twentieth of the mean degree if degrees vary
            widely.
        max_clusters: The largest number of clusters that the eigengap may choose. Separate components may exceed it.
        features: Cluster the points in these columns or node properties instead of the graph.
        neighbors: For points: the number of nearest neighbours in the similarity graph, 10 by default.
        bandwidth: For points: the width of the Gaussian kernel. By default it adapts to the local density.
        landmarks: For points: cluster a random sample of this size, and extend the result to the other points.
        previous: The labels of an earlier run, whose nodes may differ. Each cluster keeps the number of the earlier one
            that it overlaps most, and a new cluster gets an unused number.

    >>> import networkx as nx
    >>> spectral_clustering(nx.ring_of_cliques(3, 5)).labels.tolist()
    [0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2]
    """
    points = fitted = as_points(graph, features)
    refuse_on_a_graph(points, neighbors=neighbors, bandwidth=bandwidth, landmarks=landmarks)
    if points and landmarks and landmarks < len(points.ids):
        fitted = _sample(points, landmarks, seed)
    if not points and isinstance(previous, str):
        graph = graph_with_previous(graph, previous)
    options = _ClusteringOptions(clusters, variant, regularization, max_clusters, seed, threads)
    graphs = [graph_of(graph, fitted, "Clustering", threads, neighbors=neighbors, bandwidth=bandwidth)]
    earlier = earlier_labels(points or graphs[0], previous)
    if fitted and clusters and not (neighbors or bandwidth) and len(fitted.ids) <= CLUSTERING.max_narrow_points:
        # The usual kernel withstands noise, but joins clusters that run close together, as the arms of a spiral do.
        neighbours, scale = CLUSTERING.narrow_kernel
        narrow = graph_of(graph, fitted, "Clustering", threads, neighbors=neighbours, scale_neighbor=scale)
        if _stray_nodes(narrow, clusters) <= _stray_nodes(graphs[0], clusters):
            graphs.append(narrow)
    result, converged = _best_on_all([_cluster(each, options) for each in graphs], graphs)
    if points and fitted is not points:
        result = _extended(result, points)
    if earlier:
        result = _renumbered(result, earlier)
    if not converged:
        raise NotConverged(
            "The eigenvectors did not converge. If the lightest edges are noise, set them to zero.", result
        )
    return result


def _cluster(graph: Graph, options: _ClusteringOptions) -> tuple[SpectralClustering, bool]:
    if options.clusters and options.clusters > graph.node_count:
        raise InvalidInput(f"{options.clusters:,} clusters need as many nodes; the graph has {graph.node_count:,}.")
    whole = stray_components.with_strays_detached(rows_of(graph), options.clusters)
    pieces = components(whole)
    sizes = np.bincount(pieces)
    main = stray_components.main_count(sizes, options.clusters)
    is_main = pieces < main
    rows = Subgraphs.of(whole, (~is_main).astype(np.int32), 1 if is_main.all() else 2).subgraph(0)
    if not options.clusters and main >= options.max_clusters:
        split = _whole_components(rows, pieces[is_main], sizes, options)
    else:
        split = _split(rows, pieces[is_main], sizes, options, isinstance(graph, SimilarityGraph))
    labels = np.where(pieces < main + split.admitted, pieces - main + group_count(split.labels), -1).astype(np.int32)
    labels[is_main] = split.labels
    labels[labels >= 0] = by_falling_size(labels[labels >= 0])
    result = SpectralClustering(
        source=graph,
        count=group_count(labels),
        set_aside=int(np.count_nonzero(labels < 0)),
        regularization=split.tau,
        gap_clarity=split.clarity,
        labels=labels,
        eigenvalues=split.embedding.values,
        model=_model(graph, labels, pieces, main, split.embedding, options.variant)
        if isinstance(graph, SimilarityGraph)
        else None,
    )
    return result, split.embedding.converged


def _split(rows: Csr, pieces: Ints, sizes: Longs, options: _ClusteringOptions, of_points: bool) -> _Split:
    """`rows` and `pieces` are those of the main components, and `sizes` those of all."""
    main, tau, clarity = group_count(pieces), options.regularization, None
    if tau is None:
        tau = 0.0 if of_points else method.usual_regularization(rows)
    spare = tau > 0  # In a real network, one of the first vectors is often localised on a few nodes.
    wanted = min((options.clusters or options.max_clusters) + spare, rows.node_count)
    values, vectors, converged = method.embed(rows, wanted, options.variant, tau, options.seed)
    quotients = method.rayleigh_quotients(rows, vectors)
    useful = int(np.count_nonzero(quotients <= CLUSTERING.max_quotient))
    if options.clusters:
        admitted = stray_components.admitted_within(sizes, main, options.clusters, values, quotients)
        count = options.clusters - admitted
    else:
        count, clarity = method.widest_gap(values[: options.max_clusters + 1], main, max(useful, main))
        admitted = stray_components.admitted_beside(sizes, main, count)
    kept = count + (spare and useful > count)
    vectors = vectors[:, :kept] / np.abs(vectors[:, :kept]).max()
    labels = pieces
    if count > main:
        labels = k_means(method.rows_for(vectors, options.variant), pieces, count, options.seed)
        if tau and not of_points and len(rows.weights):
            labels = planted_partition.refined(rows, labels, count)
    return _Split(labels, admitted, method.Embedding(values, vectors, converged), tau, clarity)


def _whole_components(rows: Csr, pieces: Ints, sizes: Longs, options: _ClusteringOptions) -> _Split:
    """Each component is a cluster. That needs no eigenvectors, which could not be stored for very many."""
    main, degree = group_count(pieces), degrees(rows)
    masses = np.ones(len(degree)) if options.variant == "unnormalized" else np.where(degree > 0, degree, 1)
    spectra = component_spectra(rows, options.seed, masses, 1)
    following = spectra.values[sizes[:main] > 1, 0]
    values = np.append(np.zeros(main), np.sort(following)[:1])
    embedding = method.Embedding(values, np.ones((len(pieces), 1)), bool(spectra.converged.all()))
    return _Split(pieces, stray_components.admitted_beside(sizes, main, main), embedding, 0.0, None)


def _stray_nodes(graph: Graph, clusters: int) -> int:
    sizes = np.bincount(components(stray_components.with_strays_detached(rows_of(graph), clusters)))
    return int(sizes[stray_components.main_count(sizes, clusters) :].sum())


def _best_on_all(trials: list[tuple[SpectralClustering, bool]], graphs: list[Graph]) -> tuple[SpectralClustering, bool]:
    """Each trial is best on its own graph, so they are judged on all."""

    def cost(trial: tuple[SpectralClustering, bool]) -> tuple[bool, int, float]:
        result, converged = trial
        cuts = [method.normalized_cut(rows_of(graph), result.labels) for graph in graphs]
        return not converged, result.set_aside, math.prod(cut + 1e-9 for cut in cuts)

    return min(trials, key=cost) if len(trials) > 1 else trials[0]


def _sample(points: Points, count: int, seed: int) -> Points:
    rows = np.sort(np.random.default_rng(seed).choice(len(points.ids), count, replace=False))
    return Points(ids=range(count), features=points.features[rows], origin=replace(points.origin, node_count=count))


def _model(
    graph: SimilarityGraph, labels: Ints, pieces: Ints, main: int, embedding: method.Embedding, variant: Variant
) -> _NystromModel:
    count, width = group_count(labels), embedding.vectors.shape[1]
    vectors, is_member = np.zeros((len(labels), width)), labels >= 0
    vectors[pieces < main] = embedding.vectors
    own, cluster_components = labels[is_member], np.zeros(count, np.int32)
    cluster_components[own] = pieces[is_member]
    centres = loads_by_group(own, method.rows_for(vectors[is_member], variant), count) / np.bincount(own)[:, None]
    if variant != "unnormalized":
        vectors /= np.maximum(1 - embedding.values[:width], 0.1)
    return _NystromModel(graph, vectors, variant, centres, cluster_components, pieces, np.arange(count, dtype=np.int32))


def _renumbered(result: SpectralClustering, earlier: Earlier) -> SpectralClustering:
    # A cluster of landmarks may have lost all its points in the extension, and then has no number.
    is_member, compact = result.labels >= 0, result.labels.copy()
    compact[is_member] = np.unique(result.labels[is_member], return_inverse=True)[1]
    labels, history = matched(compact, earlier)
    numbers = np.full(result.count, -1, labels.dtype)
    numbers[result.labels[is_member]] = labels[is_member]
    return replace(
        result, labels=labels, history=history, model=result.model and result.model._replace(numbers=numbers)
    )


def _extended(result: SpectralClustering, points: Points) -> SpectralClustering:
    labels = result.predict(points)
    source = replace(points, origin=replace(result.origin, node_count=len(labels)))
    return replace(result, source=source, labels=labels, set_aside=int(np.count_nonzero(labels < 0)))
