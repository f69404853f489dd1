import statistics
from functools import partial

import igraph as ig
import networkit
import numpy as np
from scipy.sparse import coo_array, tril
from threadpoolctl import threadpool_limits

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.inputs import PUBLIC, load
from benchmarks.measure import header, measure, measure_here, row

_FAMILIES = ("attachment", "rmat", "coauthorship", "hyperbolic", "roads")
_EDGES = 400_000
_TURNED_SHARES = {"acyclic": 0.0, "directed": 0.5, "undirected": None}


def pagerank():
    """PageRank with a restart chance of 0.15. graphkit has one thread, and igraph has its quicker time of one thread
    and two. Acyclic arcs lead to the lower number, and directed ones either way at random. The error is the greatest
    distance between the two answers, in total variation."""
    header("graph", "edges", *(f"{kind}: graphkit, igraph, speed-up" for kind in _TURNED_SHARES), "error")
    graphs = {family: generated(family, _EDGES, chosen_set()) for family in _FAMILIES}
    public = {name: load(name) for name in PUBLIC[chosen_set()]["networks"]}
    graphs |= sorted(public.items(), key=lambda item: item[1].edge_count)[-3:]
    speed_ups = []
    for name, graph in graphs.items():
        ours, peers, errors = zip(*(_both(graph, share) for share in _TURNED_SHARES.values()), strict=True)
        speed_ups.append(np.divide(peers, ours))
        cells = map("{:.3f} s, {:.3f} s, {:.1f}".format, ours, peers, speed_ups[-1])
        row(name, f"{graph.edge_count:,}", *cells, f"{max(errors):.0e}")
    row("geometric mean", "", *(f"{statistics.geometric_mean(each):.1f}" for each in np.transpose(speed_ups)), "")


def graphkit_pagerank(graph, threads):
    return gk.random_walk(graph, restart=0.15, dead_ends="restart", threads=threads).stationary


def networkit_pagerank(peer, threads):
    """Run NetworKit's PageRank on one of its graphs, until its error has the bound that graphkit's has.

    A step that changes the ranks by c in the 1-norm leaves them within 0.85c / (2 · 0.15) of the truth in total
    variation. graphkit goes on until that is 1e-9. The scores stay in NetworKit, as listing them takes Python's time.
    """
    networkit.setNumberOfThreads(threads)
    sinks = networkit.centrality.SinkHandling.DistributeSinks
    ranks = networkit.centrality.PageRank(peer, damp=0.85, tol=1e-9 * 0.3 / 0.85, distributeSinks=sinks)
    ranks.norm = networkit.centrality.Norm.L1_NORM
    return ranks.run()


def _both(graph, turned_share):
    """Return graphkit's time, igraph's, and the distance between their answers."""
    edges, directed = tril(graph.adjacency).tocoo(), turned_share is not None
    is_turned = np.random.default_rng(0).random(edges.nnz) < (turned_share or 0)
    ends = np.where(is_turned, [edges.col, edges.row], [edges.row, edges.col])
    arcs = gk.read(coo_array((np.ones(edges.nnz), tuple(ends)), edges.shape), directed=directed)
    stationary = graphkit_pagerank(arcs, 1)
    peer = ig.Graph(graph.node_count, ends.T.tolist(), directed)
    ours = measure(lambda: len(graphkit_pagerank(arcs, 1)), repeats=3)
    peers = [measure(partial(_igraph, peer, threads), repeats=1) for threads in (1, 2)]
    return ours.seconds, min(each.value[0] for each in peers), np.abs(stationary - peers[0].value[1]).sum() / 2


def _igraph(graph, threads):
    """Setting the limit takes longer than PageRank on a small graph, so it is not timed."""
    with threadpool_limits(threads, "openmp"):
        timing = measure_here(graph.pagerank, 3, 0.2)
    return timing.seconds, timing.value


TABLES = [pagerank]
