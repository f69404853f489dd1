"""The strong components of a directed graph."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import directed_graph
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.sparse.groups import by_falling_size


@result_class
class StrongComponents(Result):
    """The result of `strong_components`.

    Attributes:
        labels: Each node's strongly connected component.
        count: The number of strongly connected components.
        largest_size: The number of nodes in the largest one.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"strong_component": Column("labels", int)}
    GROUPS: ClassVar[Groups] = Groups("labels", {})

    count: int
    largest_size: int
    labels: Ints


@checked
def strong_components(graph: object, *, seed: Seed = 0, threads: Threads = None) -> StrongComponents:
    """Find the strongly connected components of a directed graph.

    Args:
        seed: Has no effect: there is no random choice.

    >>> import networkx as nx
    >>> strong_components(nx.DiGraph([(0, 1), (1, 2), (2, 1)])).labels.tolist()
    [1, 0, 0]
    """
    from scipy.sparse.csgraph import connected_components

    graph = directed_graph(graph)
    count, labels = connected_components(graph.adjacency, connection="strong")
    labels = by_falling_size(labels)
    largest_size = int(np.count_nonzero(labels == 0))
    return StrongComponents(source=graph, count=int(count), largest_size=largest_size, labels=labels)
