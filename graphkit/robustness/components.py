"""The connected components, with no eigenvalue."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.model.graph import Nodes
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.runtime.primitives import gather
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import group_sizes
from graphkit.sparse.pieces import connected_components


@result_class
class Components(Result):
    """The result of `components`.

    Attributes:
        labels: Each node's component. Components are numbered from 0, largest first.
        count: The number of components.
        largest_size: The number of nodes in the largest component.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"component": Column("labels", int)}
    GROUPS: ClassVar[Groups] = Groups("labels", {})

    count: int
    largest_size: int
    labels: Ints


@checked
def components(graph: object, *, seed: Seed = 0, threads: Threads = None) -> Components:
    """Find the connected components, whatever the direction of the edges.

    Args:
        seed: Has no effect: there is no random choice.

    >>> import networkx as nx
    >>> components(nx.Graph([(0, 1), (2, 3), (3, 4)])).labels.tolist()
    [1, 1, 0, 0, 0]
    """
    graph = undirected_graph(graph)
    return describe_components(graph, component_labels(rows_of(graph)))


@timed("union-find")
def component_labels(graph: Csr) -> Ints:
    """Number the components from 0: the largest first, and among equals the one with the first node."""
    labels, count = connected_components(graph)
    if count < 2:
        return labels
    numbers = np.empty(count, np.int32)
    numbers[np.argsort(-group_sizes(labels, count), kind="stable")] = np.arange(count)
    return gather(numbers, labels)


def describe_components(graph: Nodes, labels: Ints) -> Components:
    count, largest_size = int(labels.max(initial=-1)) + 1, len(labels) - int(np.count_nonzero(labels))
    return Components(source=graph, count=count, largest_size=largest_size, labels=labels)
