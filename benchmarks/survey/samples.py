"""The survey's inputs, each in the forms that graphkit and its peers take. Making a form is never timed."""

from functools import cache, cached_property

import igraph
import networkit
import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csgraph, csr_array, triu

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.measure import measure

LARGE_EDGES = 150_000
_SMALL_NODES = 90


class Sample:
    def __init__(self, family, graph):
        self.family, self.graph, self.matrix = family, graph, graph.adjacency

    def __str__(self):
        return f"{self.family}, {self.graph.edge_count:,} edges"

    @cached_property
    def ends(self):
        """The edges in random order, as files and databases seldom hold them sorted."""
        return np.random.default_rng(0).permutation(np.column_stack(triu(self.matrix).nonzero()))

    @cached_property
    def frame(self):
        names = np.char.add("n", np.arange(self.graph.node_count).astype(str))
        weights = np.random.default_rng(0).uniform(0.1, 10, len(self.ends)).round(3)
        return pd.DataFrame({"source": names[self.ends[:, 0]], "target": names[self.ends[:, 1]], "weight": weights})

    @cached_property
    def igraph(self):
        return igraph.Graph(self.graph.node_count, self.ends)

    @cached_property
    def networkx(self):
        return nx.from_scipy_sparse_array(self.matrix)

    @cached_property
    def networkit(self):
        graph = networkit.Graph(self.graph.node_count)
        for source, target in self.ends.tolist():
            graph.addEdge(source, target)
        return graph

    @cached_property
    def arcs(self):
        """Each edge in one direction, and a third of them in both."""
        ends = np.random.default_rng(0).permuted(self.ends, axis=1)
        ends = np.vstack([ends, ends[::3, ::-1]])
        return csr_array((np.ones(len(ends)), tuple(ends.T)), shape=self.matrix.shape)

    @cached_property
    def directed(self):
        return gk.read(self.arcs, directed=True)

    @cached_property
    def communities(self):
        return gk.leiden(self.graph)

    @cached_property
    def parts(self):
        return gk.partition(self.graph, 8)

    @cached_property
    def second(self):
        """λ2, which peers are told so that they can set their tolerance and shift."""
        return gk.fiedler(self.graph).value


class PointSample:
    """Eight clusters of directions in 16 dimensions."""

    family = "points"

    def __init__(self, count):
        random = np.random.default_rng([chosen_set(), count])
        self.points = 3 * random.normal(size=(8, 16))[random.integers(8, size=count)] + random.normal(size=(count, 16))

    def __str__(self):
        return f"{len(self.points):,} points"

    @cached_property
    def frame(self):
        return pd.DataFrame(self.points).add_prefix("x")


@cache
def sample(family, size, edges=LARGE_EDGES):
    if family == "points":
        return PointSample(edges // 10 if size == "large" else _SMALL_NODES)
    edges = edges if size == "large" else 3000
    # NetworKit's threads must not start in this process, or its forked children would hang.
    measure(lambda: generated(family, edges, chosen_set()).node_count, repeats=1)
    graph = generated(family, edges, chosen_set())
    if size == "small":
        ball = np.sort(csgraph.breadth_first_order(graph.adjacency, 0)[0][:_SMALL_NODES])
        graph = gk.read(graph.adjacency[ball][:, ball])
    return Sample(family, graph)
