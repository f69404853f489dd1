"""Balanced k-way partitioning."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np

from graphkit.algorithms._input import node_weights_of, rows_of, undirected_graph
from graphkit.errors import NotConverged
from graphkit.graph import Graph
from graphkit.kernels.arrays import Floats, Ints
from graphkit.numerics.metrics import edge_cut
from graphkit.numerics.multilevel.balance import even_share, weight_limit
from graphkit.numerics.multilevel.kway import balanced_parts
from graphkit.numerics.threads import Workers
from graphkit.options import Range, Seed, Threads, checked
from graphkit.result import Column, Result, result_class

PartCount = Annotated[int, Range(at_least=1)]


@result_class
class Partition(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"part": Column("labels", int)}

    parts: int
    edge_cut: float
    imbalance: float
    """How far the heaviest part is above an even share: 0.03 is 3%."""
    labels: Ints
    part_weights: Floats


@checked
def partition(
    graph: object,
    parts: PartCount,
    *,
    imbalance: Annotated[float, Range(at_least=0)] = 0.03,
    seed: Seed = 0,
    threads: Threads = None,
) -> Partition:
    """Split the graph into balanced parts, cutting as little edge weight as possible.

    No part is empty, and none weighs more than (1 + imbalance)·⌈total/parts⌉; with fractional node weights
    the share is not rounded up. Where that fails, `NotConverged` says why and carries the best result.

    Args:
        parts: How many parts.
        imbalance: How far a part may be above an even share.

    >>> import networkx as nx
    >>> partition(nx.grid_2d_graph(8, 8), 4)
    Partition(64 nodes, parts=4, edge_cut=16, imbalance=0)
    """
    graph = undirected_graph(graph, least_nodes=parts, purpose=f"A partition into {parts:,} parts")
    rows, node_weights = rows_of(graph), node_weights_of(graph)
    with Workers(threads) as workers:
        labels = balanced_parts(rows, node_weights, parts, imbalance, seed, workers)
    part_weights = np.bincount(labels, node_weights, parts).astype(np.float64, copy=False)
    result = Partition(
        ids=graph.ids,
        origin=graph.origin,
        parts=parts,
        edge_cut=edge_cut(rows, labels),
        imbalance=max(float(part_weights.max()) / even_share(node_weights, parts) - 1, 0.0),
        labels=labels,
        part_weights=part_weights,
    )
    limit = weight_limit(node_weights, parts, imbalance)
    if part_weights.max() > limit:
        raise NotConverged(_why_unbalanced(graph, node_weights, limit, result), best=result)
    return result


def _why_unbalanced(graph: Graph, node_weights: Floats, limit: float, best: Partition) -> str:
    heaviest = int(node_weights.argmax())
    if node_weights[heaviest] > limit:
        cause = f"Node {graph.ids[heaviest]!r} weighs {node_weights[heaviest]:g}, but a part may weigh only {limit:g}."
    else:
        cause = f"No way was found to pack the node weights into {best.parts} parts of at most {limit:g}."
    return f"{cause} The best result has an imbalance of {best.imbalance:.3g}: allow that, or ask for fewer parts."
