from functools import partial
from statistics import geometric_mean

import igraph
import networkit
import numpy as np
import pandas as pd
from scipy.sparse import coo_array, triu
from sklearn.metrics import adjusted_mutual_info_score

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.inputs import data
from benchmarks.measure import header, measure, row

FAMILIES = "coauthorship", "email", "hyperbolic", "rmat", "attachment", "lfr", "user-item", "knn"
LABELLED = {
    "citeseer.edges.tsv": "citeseer.labels.tsv",
    "cora.gml": "cora.labels.tsv",
    "dolphins.gml": "dolphins.labels.tsv",
    "email-Eu-core.txt": "email-Eu-core-department-labels.txt",
    "facebook-pages.edges.csv": "facebook-pages.labels.csv",
    "football.gml": "football.labels.tsv",
    "polblogs.gml": "polblogs.labels.tsv",
    "polbooks.gml": "polbooks.labels.tsv",
    "pubmed.edges.tsv": "pubmed.labels.tsv",
}


def beside_peers():
    """Beside igraph's Leiden with 2 iterations, and NetworKit's PLM with refinement. All but igraph have 2 threads."""
    header("graph", "edges", "graphkit", "Q", "Q / igraph's", "Q / PLM's", "speed-up on igraph", "speed-up on PLM")
    ratios = []
    for family in FAMILIES:
        for edges in (1e5, 1e6):
            graph = generated(family, edges, chosen_set())
            ours, peer = _ours(graph), _as_igraph(graph)
            leiden = measure(lambda peer=peer: _igraph_leiden(peer).membership)
            plm = measure(partial(_plm, as_networkit(graph)))
            qualities = [ours.value / peer.modularity(each.value) for each in (leiden, plm)]
            ratios.append([*qualities, leiden.seconds / ours.seconds, plm.seconds / ours.seconds])
            row(family, f"{graph.edge_count:,}", ours, ours.value, *ratios[-1])
    row("**mean**", "", "", "", *map(geometric_mean, zip(*ratios, strict=True)))


def scaling():
    """The time for 10⁶ and 10⁷ edges, and its growth for ten times the edges."""
    header("graph", "10⁶", "10⁷", "growth")
    for family in ("coauthorship", "hyperbolic", "rmat", "attachment", "lfr"):
        graphs = [generated(family, edges, chosen_set()) for edges in (1e6, 1e7)]
        small, large = map(_ours, graphs)
        row(family, small, large, 10 * large.seconds / small.seconds * graphs[0].edge_count / graphs[1].edge_count)


def labelled():
    """AMI with the published labels on the unweighted largest component, as a mean over five seeds."""
    header("network", "AMI", "igraph's AMI", "Q / igraph's")
    scores = []
    for name, labels in LABELLED.items():
        graph, truth = _with_truth(data() / "networks" / name, data() / "networks" / labels)
        is_known, truth = truth.notna().to_numpy(), truth.dropna().to_numpy()
        ours, peer = [gk.leiden(graph, seed=seed) for seed in range(5)], _as_igraph(graph)
        theirs = [_igraph_leiden(peer) for _ in ours]
        scores.append(
            [
                np.mean([adjusted_mutual_info_score(truth, each.labels[is_known]) for each in ours]),
                np.mean([adjusted_mutual_info_score(truth, np.array(each.membership)[is_known]) for each in theirs]),
                sum(each.modularity for each in ours) / sum(each.modularity for each in theirs),
            ]
        )
        row(name.partition(".")[0], *scores[-1])
    row("**mean**", *np.mean(scores, axis=0))


def which_method():
    """Leiden, MCL and spectral clustering, once each on the largest component. First the AMI with the published labels
    without weights, and the number of groups. Then the CYC2008 complexes matched in weighted yeast networks, and the
    maximum matching ratio. Spectral clustering is given the number of classes or complexes."""
    methods = {
        "Leiden": lambda graph, _: gk.leiden(graph),
        "Leiden, resolution 50": lambda graph, _: gk.leiden(graph, resolution=50),
        "MCL": lambda graph, _: gk.mcl(graph),
        "spectral": gk.spectral_clustering,
    }
    folder, scores = data() / "networks", []
    header("network", "nodes", "classes", *methods)
    for name, labels in LABELLED.items():
        graph, truth = _with_truth(folder / name, folder / labels)
        results = [method(graph, truth.nunique()) for method in methods.values()]
        scores.append([adjusted_mutual_info_score(truth.dropna(), each.labels[truth.notna()]) for each in results])
        cells = (f"{score:.2f} ({each.count:,})" for score, each in zip(scores[-1], results, strict=True))
        row(name.partition(".")[0], f"{graph.node_count:,}", truth.nunique(), *cells)
    row("**mean**", "", "", *(f"{score:.2f}" for score in np.mean(scores, axis=0)))
    print()
    header("network", "proteins", "complexes", *methods)
    known = [set(line.split()) for line in (folder / "yeast/CYC2008_complexes.txt").read_text().splitlines()]
    for name in ("collins2007", "krogan2006_core", "krogan2006_extended"):
        graph = gk.read(folder / f"yeast/{name}.txt").largest_component()
        count = sum(len(members.intersection(graph.ids)) >= 3 for members in known)
        found = [gk.evaluate(graph, method(graph, count), truth=known) for method in methods.values()]
        cells = (f"{each.matched_sets} ({each.maximum_matching_ratio:.2f})" for each in found)
        row(name, f"{graph.node_count:,}", count, *cells)


def lasting_labels():
    """With `previous`, after 2% of the edges are replaced by random ones."""
    header("graph", "nodes that keep their label", "Q / a fresh start's")
    for family in FAMILIES:
        graph, rng = generated(family, 1e5, chosen_set()), np.random.default_rng(0)
        before, ends = gk.leiden(graph), _ends(graph)
        replaced = rng.choice(len(ends), len(ends) // 50, replace=False)
        ends[replaced] = rng.integers(graph.node_count, size=(len(replaced), 2))
        changed = gk.read(coo_array((np.ones(len(ends), bool), tuple(ends.T)), shape=graph.adjacency.shape).tocsr())
        after = gk.leiden(changed, previous=before)
        row(family, np.mean(after.labels == before.labels), after.modularity / gk.leiden(changed).modularity)


def _with_truth(path, labels):
    """The label files of GML networks go by the nodes' numbers, while graphkit goes by their names."""
    whole = gk.read(path, weight=None)
    keys = map(int, igraph.Graph.Read_GML(str(path)).vs["id"]) if path.suffix == ".gml" else whole.ids
    key_of, graph = dict(zip(whole.ids, map(str, keys), strict=True)), whole.largest_component()
    table = pd.read_csv(labels, sep=r"[\s,]", header=None, dtype=str, engine="python")
    return graph, table.set_index(0)[1].reindex([key_of[node] for node in graph.ids])


def _ours(graph):
    gk.leiden(generated("lfr", 1e5, chosen_set()))  # This loads the kernels.
    return measure(lambda: gk.leiden(graph, threads=2).modularity)


def _ends(graph):
    return np.column_stack(triu(graph.adjacency).nonzero())


def _as_igraph(graph):
    looped = np.flatnonzero(() if graph.loops is None else graph.loops)
    return igraph.Graph(graph.node_count, np.vstack([_ends(graph), np.column_stack([looped, looped])]))


def _igraph_leiden(graph):
    return graph.community_leiden("modularity", n_iterations=2)


def as_networkit(graph):
    networkit.setNumberOfThreads(1)  # OpenMP's threads would not survive the fork in `measure`.
    peer = networkit.Graph(graph.node_count)
    peer.addEdges(tuple(np.ascontiguousarray(_ends(graph).T, np.uint64)))
    return peer


def _plm(graph):
    networkit.setNumberOfThreads(2)
    return networkit.community.PLM(graph, refine=True).run().getPartition().getVector()


TABLES = beside_peers, scaling, labelled, which_method, lasting_labels
