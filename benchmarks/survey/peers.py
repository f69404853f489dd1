"""What people run instead of each algorithm. Each function prepares its input, and returns the job to time."""

import io
import subprocess
from functools import partial

import igraph
import networkit
import numpy as np
import pymetis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.sparse import csgraph, csr_array, diags_array, linalg, triu
from sklearn import cluster, neighbors

from benchmarks.eigen_peers import PEERS
from benchmarks.survey.rows import CORES

_DENSE_NODES = 300


def in_turn(*peers):
    def prepare(sample):
        jobs = [peer(sample) for peer in peers]
        return lambda: [job() for job in jobs]

    return prepare


def components(sample):
    return partial(csgraph.connected_components, sample.matrix, directed=False)


def strong_components(sample):
    return partial(csgraph.connected_components, sample.arcs, connection="strong")


def bridges(sample):
    return sample.igraph.bridges


def articulation_points(sample):
    return sample.igraph.articulation_points


def eigenpairs(sample, count=1, method="approx-chol"):
    return partial(PEERS[method], sample.graph, count, sample.second)


def sweep(sample):
    solve, edges, degrees = eigenpairs(sample), triu(sample.matrix).tocoo(), sample.matrix.sum(axis=1)

    def job():
        order = np.argsort(solve()[1][:, 0])
        places = np.argsort(order)[np.stack([edges.row, edges.col])]
        opened, closed = (np.bincount(each, edges.data, len(order)) for each in (places.min(0), places.max(0)))
        volumes = np.cumsum(degrees[order])[:-1]
        return np.argmin(np.cumsum(opened - closed)[:-1] / np.minimum(volumes, degrees.sum() - volumes))

    return job


def metis(sample):
    return partial(pymetis.part_graph, 16, pymetis.CSRAdjacency(sample.matrix.indptr, sample.matrix.indices))


def louvain(sample):
    graph = sample.networkit
    return lambda: networkit.community.PLM(graph, refine=True).run().getPartition()


def mcl(sample):
    lines = "".join(f"{source}\t{target}\n" for source, target in sample.ends.tolist()).encode()
    command = ["mcl", "-", "--abc", "-te", str(CORES), "-V", "all", "-o", "-"]
    return partial(subprocess.run, command, input=lines, check=True, capture_output=True)


def pagerank(sample):
    return igraph.Graph(sample.graph.node_count, np.column_stack(sample.arcs.nonzero()), directed=True).pagerank


def spectral_clustering(sample):
    return partial(cluster.spectral_clustering, sample.matrix, n_clusters=8, eigen_solver="lobpcg", random_state=0)


def diffusion_axes(sample):
    def job():
        scale = diags_array(sample.matrix.sum(axis=1) ** -0.5)
        return linalg.eigsh(scale @ sample.matrix @ scale, 3, which="LA", tol=1e-6)

    return job


def k_means(sample):
    return partial(cluster.KMeans(8, n_init=10, random_state=0).fit, sample.points)


def nearest_neighbours(sample):
    return partial(neighbors.kneighbors_graph, sample.points, 10, mode="distance")


def group_scores(sample):
    graph, labels = sample.igraph, sample.communities.labels

    def job():
        groups = (np.flatnonzero(labels == label) for label in range(labels.max() + 1))
        return graph.modularity(labels), [_second_eigenvalue(sample.matrix[nodes][:, nodes]) for nodes in groups]

    return job


def _second_eigenvalue(matrix):
    laplacian = csgraph.laplacian(matrix)
    if matrix.shape[0] <= _DENSE_NODES:
        return np.linalg.eigvalsh(laplacian.toarray())[:2].max()
    return linalg.eigsh(laplacian.tocsc(), 2, sigma=-1e-3, tol=1e-6)[0].max()


def roles(sample):
    graph, labels = sample.igraph, sample.communities.labels

    def job():
        links = sample.matrix @ _membership(labels)
        return graph.coreness(), 1 - links.power(2).sum(axis=1) / links.sum(axis=1) ** 2

    return job


def halos(sample):
    labels = sample.parts.labels

    def job():
        owned = [np.flatnonzero(labels == part) for part in range(labels.max() + 1)]
        local = [np.append(nodes, np.setdiff1d(sample.matrix[nodes].indices, nodes)) for nodes in owned]
        return [sample.matrix[nodes][:, nodes] for nodes in local]

    return job


def _membership(labels):
    return csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))


def laplacian(sample):
    return partial(csgraph.laplacian, sample.matrix)


def transitions(sample):
    return lambda: diags_array(1 / sample.matrix.sum(axis=1)) @ sample.matrix


def picture(sample):
    solve, ends, labels = eigenpairs(sample, 2), sample.ends, sample.parts.labels

    def job():
        places, figure = solve()[1], Figure()
        axes = figure.subplots()
        axes.add_collection(LineCollection(places[ends], linewidths=0.2))
        axes.scatter(*places.T, c=labels, s=2)
        figure.savefig(io.BytesIO(), format="png")

    return job
