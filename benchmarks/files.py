from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph as ig
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.csv
from scipy.io import mmread, mmwrite
from scipy.sparse import coo_array, triu

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.inputs import CHECKING, load
from benchmarks.measure import header, measure, measure_here, row


def libraries(edges=200_000):
    """`read` of a graph in memory, beside networkx's `to_scipy_sparse_array` and igraph's `get_edgelist`, which only
    lists the edges. The edges were added in random order, and all sides have one thread."""
    header(
        "graph", "edges", "weights", "read networkx", "networkx", "speed-up", "read igraph", "igraph", "times igraph's"
    )
    graphs = {family: generated(family, edges, chosen_set()) for family in ("attachment", "tetrahedra")}
    public = "facebook-pages" if chosen_set() == CHECKING else "ca-AstroPh"
    graphs[public] = load(public)
    gk.read(nx.path_graph(3))
    random = np.random.default_rng(0)
    for name, graph in graphs.items():
        pairs = random.permutation(np.column_stack(triu(graph.adjacency).coords)).tolist()
        networkx, igraph = nx.Graph(pairs), ig.Graph(graph.node_count, pairs)
        for is_weighted in (False, True):
            if is_weighted:
                igraph.es["weight"] = weights = random.uniform(0.1, 10, len(pairs)).tolist()
                networkx.add_weighted_edges_from((*pair, weight) for pair, weight in zip(pairs, weights, strict=True))
            cells = [name, f"{len(pairs):,}", "yes" if is_weighted else "no"]
            ours, peer = _seconds(gk.read, networkx), _seconds(nx.to_scipy_sparse_array, networkx)
            cells += [ours, peer, peer / ours]
            ours, peer = _seconds(gk.read, igraph), _seconds(ig.Graph.get_edgelist, igraph)
            row(*cells, ours, peer, ours / peer)


def arrow_and_scipy(count=2 * 10**6):
    """Weighted edges in random order, between a tenth as many nodes. For CSV the peer is pyarrow's reader and pandas'
    `factorize`, and for Matrix Market it is SciPy's `mmread`. It is timed alone, and then with the steps that give a
    symmetric sparse matrix, as `read` does. All sides may use every core."""
    header("file", "graphkit", "peer, parsing", "peer, to a matrix", "times the last")
    with TemporaryDirectory() as folder:
        texts, numbers, market = (Path(folder, name) for name in ("texts.csv", "numbers.csv", "matrix.mtx"))
        gk.read(_saved(texts, 1000))
        _saved(texts, count)
        random = np.random.default_rng(0)
        ends, weights = random.integers(count // 10, size=(2, count)), random.uniform(0.1, 10, count).round(3)
        pyarrow.csv.write_csv(pyarrow.table([*ends, weights], ["source", "target", "weight"]), numbers)
        mmwrite(market, coo_array((weights, tuple(ends)), (count // 10,) * 2))
        for name, path, parse in (
            ("CSV, text ids", texts, _factorized),
            ("CSV, whole numbers", numbers, _factorized),
            ("Matrix Market", market, mmread),
        ):
            ours, parsing = _seconds(gk.read, path), _seconds(parse, path)
            whole = _seconds(lambda path, parse=parse: (matrix := parse(path).tocsr()).maximum(matrix.T), path)
            row(name, ours, parsing, whole, ours / whole)


def edge_tables():
    """A CSV file of weighted edges in random order, between a tenth as many nodes with text ids.
    Each size is read once, in a new process."""
    header("edges", "graphkit", "networkx's `read_edgelist`", "speed-up")
    with TemporaryDirectory() as folder:
        gk.read(_saved(Path(folder, "warm.csv"), 1000))
        for count in (10**6, 10**7):
            path = _saved(Path(folder, "edges.csv"), count)
            ours, peer = measure(partial(_ours, path), repeats=1), measure(partial(_networkx, path))
            assert ours.value == peer.value
            row(f"{count:,}", ours, peer, peer.seconds / ours.seconds)


def xml_files(count=10**6):
    """Weighted edges in random order, between a tenth as many nodes. igraph knows no GEXF, so its times are for
    GraphML throughout. Both read the GraphML file that igraph wrote."""
    header("job", "graphkit", "igraph, GraphML", "times igraph's")
    random = np.random.default_rng(0)
    peer = ig.Graph(count // 10, random.integers(count // 10, size=(count, 2)).tolist())
    peer.es["weight"] = random.uniform(0.1, 10, count).round(3).tolist()
    with TemporaryDirectory() as folder:
        gk.write(gk.read(ig.Graph.Ring(3)), warm := Path(folder, "warm.gexf"))
        gk.read(warm)
        source = str(Path(folder, "igraph.graphml"))
        peer_write = measure(partial(peer.write_graphml, source))
        peer_read = measure(lambda: ig.Graph.Read_GraphML(source).vcount())
        graph = gk.read(source)
        for name in ("GraphML", "GEXF"):
            path = Path(folder, f"graphkit.{name.lower()}")
            write = measure(partial(gk.write, graph, path, overwrite=True))
            read = measure(partial(_ours, source if name == "GraphML" else path))
            assert read.value == peer_read.value
            row(f"read {name}", read, peer_read, read.seconds / peer_read.seconds)
            row(f"write {name}", write, peer_write, write.seconds / peer_write.seconds)


def _seconds(job, source):
    """A forked process would copy each page of Python objects that it reads, so this one does the job."""
    return measure_here(lambda: job(source) is None, 5, 0.7).seconds


def _factorized(path):
    table = pyarrow.csv.read_csv(path)
    codes, ids = pd.factorize(pyarrow.chunked_array(table[0].chunks + table[1].chunks).to_pandas())
    return coo_array((table[2].to_numpy(), tuple(codes.reshape(2, -1))), (len(ids), len(ids)))


def _saved(path, count):
    random = np.random.default_rng(0)
    names = np.array([f"user_{number:08x}" for number in random.choice(2**32, count // 10, replace=False)], object)
    with path.open("w") as file:
        file.write("source,target,weight\n")
        for _ in range(10):
            ones, others = names[random.integers(len(names), size=(2, count // 10))]
            file.writelines(map("{},{},{:.3f}\n".format, ones, others, random.uniform(0.1, 10, count // 10)))
    return path


def _ours(path):
    return gk.read(path).node_count


def _networkx(path):
    with path.open("rb") as file:
        next(file)
        return len(nx.read_edgelist(file, delimiter=",", data=[("weight", float)]))


TABLES = [edge_tables, xml_files, libraries, arrow_and_scipy]
