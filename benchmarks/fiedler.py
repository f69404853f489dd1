import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import geometric_mean

import igraph
import networkx as nx
import numpy as np
from scipy.sparse import coo_array, triu

import graphkit as gk
from benchmarks.eigen_peers import PEERS, laplacian_of
from benchmarks.families import FAMILIES, MESHES, generated
from benchmarks.inputs import chosen_set, giant, load, public
from benchmarks.measure import header, measure, row
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver.kernels import matvec
from graphkit.robustness.weak_links import weak_links as find_weak_links
from graphkit.runtime.parallel import row_chunks
from graphkit.runtime.threads import usable_cores
from graphkit.sparse.orderings import arranged_for_products

GRAPHS = "copter2", "mdual", "Delaunay 1M", "luxembourg.osm", "LFR 100k", "as-22july06", "ca-CondMat"


def meshes():
    """λ2 and its vector on the largest component, set-up included, to a residual of 1e-4·λ2. graphkit has every core;
    the peers can use only one. They are given the Laplacian, and told λ2 to set their tolerance and shift. Each is
    stopped once it cannot be the best."""
    _race(_graphs("meshes", MESHES), 1, _value)


def networks():
    """λ2 and its vector, likewise."""
    _race(_graphs("networks", [family for family in FAMILIES if family not in (*MESHES, "roads")]), 1, _value)


def roads():
    """λ2 and its vector, and then the lowest 16 eigenpairs, likewise."""
    _race(_graphs("roads", ["roads"]), 1, _value)
    print()
    _race(_graphs("roads", ["roads"]), 15, _second_of_sixteen, ["shift-invert"])


def large():
    """λ2 and its vector, likewise, at 3 million edges."""
    families = "triangles", "tetrahedra", "roads", "coauthorship", "hyperbolic", "rmat"
    _race(((family, generated(family, 3e6, chosen_set())) for family in families), 1, _value)


def small_graphs():
    """Milliseconds for a call on a networkx graph, reading included, beside networkx's `fiedler_vector`."""
    calls = [partial(nx.fiedler_vector, seed=0), gk.fiedler, partial(gk.spectrum, count=4)]
    calls += [gk.connectivity, gk.bisect, gk.bottleneck]
    graphs = {
        "Florentine families": nx.florentine_families_graph(),
        "dodecahedron": nx.dodecahedral_graph(),
        "Southern women": nx.davis_southern_women_graph(),
        "karate club": nx.karate_club_graph(),
        "small world": nx.connected_watts_strogatz_graph(60, 4, 0.1, seed=chosen_set()),
        "grid": nx.grid_2d_graph(8, 12),
    }
    header("graph", "nodes", "networkx", "fiedler", "spectrum", "connectivity", "bisect", "bottleneck")
    for name, graph in graphs.items():
        row(name, len(graph), *(1e3 * min(timeit.repeat(partial(call, graph), number=1, repeat=7)) for call in calls))


def sixteen_pairs():
    """The lowest 16 eigenpairs, as in `meshes`."""
    names = [name for name in GRAPHS if name != "Delaunay 1M"]
    _race(((name, giant(load(name))) for name in names), 15, _second_of_sixteen)


def beside_pyamg():
    """λ2 beside LOBPCG with PyAMG alone."""
    header("graph", "graphkit", "LOBPCG + PyAMG", "speed-up")
    for name in ("copter2", "mdual", "ca-CondMat"):
        graph = giant(load(name))
        second = gk.fiedler(graph).value
        ours, peer = measure(partial(_value, graph)), measure(partial(PEERS["PyAMG"], graph, 1, second))
        row(name, ours, peer, peer.seconds / ours.seconds)


def beside_networkx():
    """networkx's default method, stopped at 120 s, or at 120 times graphkit's time if that is sooner."""
    header("graph", "graphkit", "networkx", "speed-up")
    for name in GRAPHS:
        graph = giant(load(name))
        _value(graph)
        ours, plain = measure(partial(_value, graph)), nx.from_scipy_sparse_array(graph.adjacency)
        peer = measure(partial(nx.fiedler_vector, plain, seed=0), 1, min(120, 120 * ours.seconds))
        row(name, ours, peer, f"{'' if peer.finished else '> '}{peer.seconds / ours.seconds:.3g}")


def scale():
    """Memory is on top of the graph's own."""
    header("graph", "graphkit")
    _value(load("mdual"))
    for name in ("Delaunay 1M", "Delaunay 10M"):
        row(name, measure(partial(_value, load(name))))


def small_groups():
    """λ2 of 100,000 connected groups of 3 to 20 nodes, by `evaluate`. The loop fills each group's dense Laplacian
    from the sparse rows and calls `eigvalsh`; it is also timed on matrices made beforehand."""
    random = np.random.default_rng(0)
    sizes = random.integers(3, 21, 100_000)
    labels, starts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - sizes
    nodes, first = np.tile(np.arange(len(labels)), 2), np.tile(starts[labels], 2)
    earlier = first + (random.random(len(nodes)) * (nodes - first)).astype(int)
    graph = gk.read(coo_array((np.ones(len(nodes)), (nodes, earlier)), shape=(len(labels),) * 2))
    entries = laplacian_of(graph).tocoo()
    bounds = np.searchsorted(entries.row, np.append(starts, len(labels)))

    def matrices():
        for start, size, low, high in zip(starts, sizes, bounds, bounds[1:], strict=False):
            matrix = np.zeros((size, size))
            matrix[entries.row[low:high] - start, entries.col[low:high] - start] = entries.data[low:high]
            yield matrix

    ready = list(matrices())
    gk.evaluate(graph, labels)
    ours = measure(lambda: gk.evaluate(graph, labels).count)
    header("loop", "graphkit", "NumPy", "speed-up")
    for name, source in (("from the graph", matrices), ("eigvalsh alone", lambda: ready)):
        peer = measure(lambda source=source: len([np.linalg.eigvalsh(matrix)[1] for matrix in source()]))
        row(name, ours, peer, peer.seconds / ours.seconds)


def bandwidth():
    """The Laplacian product on Delaunay 1M, a vector on each core, beside NumPy's addition of long arrays."""
    graph, cores = arranged_for_products(rows_of(load("Delaunay 1M")), is_mesh=True)[0], usable_cores()
    vectors, streams = np.ones((cores, 2, graph.node_count)), np.ones((cores, 2, 30_000_000))

    def rate(task, arrays, size):
        with ThreadPoolExecutor(cores) as pool:
            return cores * size / 1e9 / min(timeit.repeat(lambda: list(pool.map(task, arrays)), number=1, repeat=9))

    ours = rate(
        lambda pair: matvec.multiply(row_chunks(graph.indptr), graph, *pair),
        vectors,
        sum(a.nbytes for a in graph) + vectors[0].nbytes,
    )
    limit = rate(lambda pair: np.add(*pair, out=pair[0]), streams, 1.5 * streams[0].nbytes)
    header("product, GB/s", "memory, GB/s", "share")
    row(ours, limit, ours / limit)


def weak_links():
    """Bridges, articulation points and blocks, beside igraph's three calls; then strong components."""
    header("graph", "graphkit", "igraph", "strong: graphkit", "igraph")
    for name in ("luxembourg.osm", "Delaunay 1M"):
        graph = load(name)
        upper = triu(graph.adjacency).tocoo()
        ends = np.column_stack([upper.row, upper.col])
        peer = igraph.Graph(graph.node_count, ends)
        flipped = np.where(np.random.default_rng(0).random((len(ends), 1)) < 0.5, ends, ends[:, ::-1])
        arcs = gk.read(coo_array((upper.data, tuple(flipped.T)), shape=upper.shape), directed=True)
        peer_arcs = igraph.Graph(graph.node_count, flipped, directed=True)
        find_weak_links(rows_of(graph))
        jobs = (
            lambda graph=graph: len(find_weak_links(rows_of(graph)).bridges.ends),
            lambda peer=peer: len(
                (peer.bridges(), peer.articulation_points(), igraph.GraphBase.biconnected_components(peer))
            ),
            lambda arcs=arcs: gk.strong_components(arcs).count,
            lambda peer_arcs=peer_arcs: len(peer_arcs.connected_components("strong")),
        )
        row(name, *map(measure, jobs))


def _value(graph):
    return gk.fiedler(graph).value


def _second_of_sixteen(graph):
    return gk.spectrum(graph, 16).values[1]


def _graphs(kind, families):
    for family in families:
        yield family, generated(family, 600_000 if family == "stiffness" else 150_000, chosen_set())
    for name in public(kind):
        yield name, giant(load(name))


def _race(graphs, count, solve, peers=tuple(PEERS)):
    header("graph", "edges", f"graphkit, {usable_cores()} threads", "best peer, 1 thread", "", "speed-up")
    speed_ups = []
    for name, graph in graphs:
        laplacian_of(graph)
        second, best = solve(graph), None
        ours = measure(partial(solve, graph), 3)
        for peer_name in peers:
            job = partial(_lowest_value, PEERS[peer_name], graph, count, second)
            run = measure(job, 1, best[1].seconds + 0.05 if best else 300)
            run = measure(job, 3) if run.finished and run.seconds < 0.3 else run
            if run.finished and abs(run.value / second - 1) < 1e-5 and (not best or run.seconds < best[1].seconds):
                best = peer_name, run
        speed_ups.append(best[1].seconds / ours.seconds)
        row(name, graph.edge_count, ours, *best, speed_ups[-1])
    row("**geometric mean**", "", "", "", "", geometric_mean(speed_ups))


def _lowest_value(peer, *arguments):
    return peer(*arguments)[0].min()


TABLES = [
    meshes,
    networks,
    roads,
    large,
    small_graphs,
    sixteen_pairs,
    beside_pyamg,
    scale,
    small_groups,
    bandwidth,
    weak_links,
    beside_networkx,
]
