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
from graphkit.sparse import groups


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
    return describe_components(graph, groups.components(rows_of(graph)))


def describe_components(graph: Nodes, labels: Ints) -> Components:
    count = groups.group_count(labels)
    largest_size = len(labels) - int(np.count_nonzero(labels))
    return Components(source=graph, count=count, largest_size=largest_size, labels=labels)
