import warnings
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import diags_array, eye_array
from scipy.sparse.linalg import eigsh
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import graphkit as gk
from benchmarks.inputs import data
from benchmarks.measure import header, measure, row
from tests.mixtures import DIMENSIONS, mixture

NETWORKS = {
    "football": ("football.gml", "football.labels.tsv"),
    "polbooks": ("polbooks.gml", "polbooks.labels.tsv"),
    "polblogs": ("polblogs.gml", "polblogs.labels.tsv"),
    "email-Eu-core": ("email-Eu-core.txt", "email-Eu-core-department-labels.txt"),
    "cora": ("cora.gml", "cora.labels.tsv"),
    "citeseer": ("citeseer.edges.tsv", "citeseer.labels.tsv"),
    "pubmed": ("pubmed.edges.tsv", "pubmed.labels.tsv"),
    "facebook-pages": ("facebook-pages.edges.csv", "facebook-pages.labels.csv"),
}


def networks():
    """AMI with the published labels, on the largest component and with the true k. scikit-learn's time is that of
    its quickest solver that converges."""
    header("network", "graphkit", "scikit-learn", "graphkit's time", "scikit-learn's", "speed-up")
    scores, by_seed = [], []
    for name in NETWORKS:
        graph, truth = labelled(name)
        count, known = truth.nunique(), truth.notna().to_numpy()
        gk.spectral_clustering(graph, count)
        ours = measure(lambda graph=graph, count=count: gk.spectral_clustering(graph, count).labels)
        peer = _quickest(graph.adjacency.copy(), count, affinity="precomputed")
        scores.append([adjusted_mutual_info_score(truth[known], run.value[known]) for run in (ours, peer)])
        others = (gk.spectral_clustering(graph, count, seed=seed).labels for seed in range(1, 5))
        by_seed.append([adjusted_mutual_info_score(truth[known], labels[known]) for labels in (ours.value, *others)])
        row(name, *scores[-1], ours, peer, peer.seconds / ours.seconds)
    row("**mean**", *np.mean(scores, axis=0), "", "", "")
    row("**mean over five seeds**", np.mean(by_seed), "", "", "", "")


def shapes():
    """ARI with the true k."""
    sets = {
        "rings": datasets.make_circles(1000, noise=0.05, factor=0.5, random_state=0),
        "moons": datasets.make_moons(1000, noise=0.06, random_state=0),
    }
    for path in sorted((data() / "points").glob("*.csv")):
        if "label" in (table := pd.read_csv(path)):
            sets[path.stem] = gk.read_points(path), table["label"]
    header(*sets)
    row(
        *(
            round(adjusted_rand_score(truth, gk.spectral_clustering(points, len(set(truth))).labels), 3)
            for points, truth in sets.values()
        )
    )


def eigengap():
    """How often the count is found, for k = 2 to 12 and five seeds."""
    runs = [(count, seed) for count in range(2, 13) for seed in range(5)]
    graphs = (nx.planted_partition_graph(count, 50, 0.3, 0.05 / count, seed=seed) for count, seed in runs)
    blobs = (datasets.make_blobs(80 * count, centers=9 * np.eye(count), random_state=seed)[0] for count, seed in runs)
    header("planted graphs", "blobs")
    row(
        *(
            np.mean([gk.spectral_clustering(each).count == count for each, (count, _) in zip(cases, runs, strict=True)])
            for cases in (graphs, blobs)
        )
    )


def many_points():
    """100,000 points. Clustering two noisy moons includes the neighbour search. The diffusion map of a Swiss roll's
    graph keeps 2 axes, beside the quicker of `eigsh`'s plain and shift-invert modes."""
    header("job", "graphkit", "peer", "speed-up", "ARI", "peer's ARI")
    points, truth = datasets.make_moons(100_000, noise=0.1, random_state=0)
    gk.spectral_clustering(points, 2)
    ours = measure(lambda: gk.spectral_clustering(points, 2).labels)
    peer = _quickest(points, 2, affinity="nearest_neighbors", n_jobs=-1)
    row(
        "spectral clustering",
        ours,
        peer,
        peer.seconds / ours.seconds,
        *(adjusted_rand_score(truth, run.value) for run in (ours, peer)),
    )

    graph = gk.similarity_graph(datasets.make_swiss_roll(100_000, random_state=0)[0])
    gk.diffusion_map(graph)
    ours, scale = measure(lambda: gk.diffusion_map(graph).eigenvalues), diags_array(graph.adjacency.sum(axis=1) ** -0.5)
    walk = ((eye_array(100_000) + scale @ graph.adjacency @ scale) / 2).tocsc()
    peer = measure(lambda: eigsh(walk, 3, sigma=1 + 1e-8, tol=1e-6)[0])
    plain = measure(lambda: eigsh(walk, 3, which="LA", tol=1e-9)[0], timeout=peer.seconds)
    peer = plain if plain.finished else peer
    row("diffusion map", ours, peer, peer.seconds / ours.seconds, "", "")


def synchronisation():
    """Mean ARI on eight von Mises-Fisher mixtures for each dimension; k-means is told the true k. Then 100,000 points
    in 64 dimensions, beside k-means with 10 starts."""
    header("dimensions", "graphkit", "HDBSCAN", "spherical k-means")
    large, large_truth = mixture(64, 0, 95_000, outliers=5_000)
    gk.sync_clustering(large[::30])
    # First, since OpenMP does not survive a fork once its threads have started.
    ours, peer = measure(lambda: gk.sync_clustering(large).labels), measure(lambda: _k_means(large, large_truth))
    every = []
    for dimensions in DIMENSIONS:
        for points, truth in (mixture(dimensions, seed) for seed in range(8)):
            found = (
                gk.sync_clustering(points).labels,
                cluster.HDBSCAN(copy=True).fit_predict(points),
                _k_means(points, truth),
            )
            every.append([adjusted_rand_score(truth, labels) for labels in found])
        row(dimensions, *np.mean(every[-8:], axis=0))
    row("**all**", *np.mean(every, axis=0))
    print()
    header("graphkit", "ARI", "k-means", "time / k-means's")
    row(ours, adjusted_rand_score(large_truth, ours.value), peer, ours.seconds / peer.seconds)


def labelled(name):
    """The largest component, unweighted, and its nodes' labels."""
    edges, labels = (data() / "networks" / file for file in NETWORKS[name])
    if edges.suffix == ".gml":
        edges = nx.parse_gml(edges.read_text().replace("[", "[ multigraph 1", 1), label="id")
    graph = gk.read(edges, weight=None)
    nodes = np.flatnonzero(gk.connectivity(graph).labels == 0)
    rows = (line.replace(",", " ").split(maxsplit=1) for line in labels.read_text().splitlines())
    truth = pd.Series(dict(rows)).reindex([str(graph.ids[node]) for node in nodes])
    return gk.read(graph.adjacency[nodes][:, nodes], weight=None), truth


def _k_means(points, truth):
    """On unit vectors, which stands in for the spherical kind."""
    return cluster.KMeans(truth.max() + 1, n_init=10, random_state=0).fit_predict(points)


def _quickest(source, count, **options):
    def solve(solver):
        with warnings.catch_warnings(record=True, action="always") as caught:
            labels = cluster.SpectralClustering(count, eigen_solver=solver, random_state=0, **options).fit_predict(
                source
            )
        return None if any("tolerance" in str(each.message) for each in caught) else labels

    best = None
    for solver in ("amg", "lobpcg", "arpack"):
        run = measure(partial(solve, solver), 1, best.seconds if best else 300)
        best = run if run.finished and run.value is not None else best
    return best


TABLES = [networks, shapes, eigengap, many_points, synchronisation]
