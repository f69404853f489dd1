"""Markov clustering."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np

from graphkit.algorithms._input import rows_of
from graphkit.errors import NotConverged
from graphkit.kernels.arrays import Ints
from graphkit.numerics.groups import group_count
from graphkit.numerics.markov.clustering import markov_clusters
from graphkit.numerics.metrics import modularity
from graphkit.numerics.threads import Workers
from graphkit.options import Range, Seed, Threads, checked
from graphkit.result import Column, Result, result_class
from graphkit.stores import read

Inflation = Annotated[float, Range(above=1, at_most=30)]


@result_class
class MarkovClustering(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"community": Column("labels", int)}

    count: int
    largest_size: int
    modularity: float
    rounds: int
    labels: Ints


@checked
def mcl(graph: object, inflation: Inflation = 2.0, *, seed: Seed = 0, threads: Threads = None) -> MarkovClustering:
    """Find communities by Markov clustering (MCL).

    Random-walk flow is squared, then raised entry by entry to the inflation, until it settles on attractors
    (van Dongen 2000). Each node gets a loop as heavy as its heaviest edge, and ends in exactly one community.
    Flow follows the arcs of a graph read with `directed=True`.

    Args:
        inflation: Higher values give more, smaller communities; 1.2 to 6 is usual.
        seed: Has no effect: MCL makes no random choice.

    >>> import networkx as nx
    >>> mcl(nx.ring_of_cliques(3, 4)).labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]
    """
    graph = read(graph)
    rows = rows_of(graph)
    with Workers(threads) as workers:
        labels, rounds, settled = markov_clusters(rows, inflation, workers)
    result = MarkovClustering(
        ids=graph.ids,
        origin=graph.origin,
        count=group_count(labels),
        largest_size=int(np.count_nonzero(labels == 0)),
        modularity=modularity(rows, labels, graph.directed),
        rounds=rounds,
        labels=labels,
    )
    if not settled:
        raise NotConverged(f"The flow had not settled after {rounds:,} rounds. Raise the inflation.", best=result)
    return result
