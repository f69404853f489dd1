from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph as ig
import networkx as nx
import numpy as np

import graphkit as gk
from benchmarks.measure import header, measure, row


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


TABLES = [edge_tables, xml_files]
