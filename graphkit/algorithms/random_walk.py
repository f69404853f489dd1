"""Where a random walker is after some steps, and in the long run."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from graphkit.algorithms._entry import checked
from graphkit.algorithms._input import directed_graph, rows_of
from graphkit.algorithms._node_values import distribution
from graphkit.algorithms.matrices import transition_matrix
from graphkit.errors import InvalidInput, InvalidOption
from graphkit.graph import Graph
from graphkit.kernels.arrays import Floats
from graphkit.numerics.groups import degrees
from graphkit.numerics.markov import chains
from graphkit.options import Node, Range, Seed, Threads
from graphkit.result import Column, Result, result_class


@result_class
class RandomWalk(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "visit_probability": Column("distribution", float),
        "stationary": Column("stationary", float),
    }

    steps: int
    distance_from_stationary: float
    """In total variation."""
    closed_class_count: int
    """The groups of nodes that a walker who does not restart never leaves. With several, `stationary` depends on
    the start."""
    period: int
    """Above 1, `distribution` may cycle for ever; `stationary` is its mean over time."""
    distribution: Floats
    stationary: Floats


@checked
def random_walk(
    graph: object,
    steps: Annotated[int, Range(at_least=0)] = 1,
    *,
    start: Node | None = None,
    lazy: bool = False,
    restart: Annotated[float, Range(at_least=0, at_most=1)] = 0.0,
    dead_ends: Literal["refuse", "stay", "restart"] = "refuse",
    seed: Seed = 0,
    threads: Threads = None,
) -> RandomWalk:
    """Find a random walker's distribution after some steps, and its stationary distribution.

    The walker follows arcs and self-loops, with chances in proportion to their weights.

    Args:
        steps: How many steps.
        start: A node, or a weight for each node. Every node is as likely if not given.
        lazy: Stay put half of the time.
        restart: The chance, at each step, of going back to the start.
        dead_ends: What a walker does at a node with a way in and no way out.
        seed: Has no effect: the distributions are computed, not sampled.

    >>> walk = random_walk(np.array([[0.4, 0.6], [0.2, 0.8]]), 2, start=0)
    >>> walk.distribution.round(6).tolist(), walk.stationary.round(6).tolist()
    ([0.28, 0.72], [0.25, 0.75])
    """
    graph = directed_graph(graph)
    if not graph.node_count:
        raise InvalidInput("A walk needs a node; the graph has 0.")
    first, moves = distribution(graph, start, "start"), _moves(graph, dead_ends, restart)
    if lazy:
        moves = csr_array(moves + eye_array(graph.node_count)) * 0.5
    classes = chains.closed_classes(transition_matrix(graph, lazy))
    stationary = (
        chains.with_restarts(moves, first, restart)
        if restart
        else chains.long_run(moves, classes, first, _balance(graph))
    )
    after = chains.after(moves * (1 - restart), first, steps)
    return RandomWalk(
        source=graph,
        steps=steps,
        distance_from_stationary=float(np.abs(after - stationary).sum() / 2),
        closed_class_count=len(classes.roots),
        period=1 if restart else classes.period,
        distribution=after,
        stationary=stationary,
    )


def _moves(graph: Graph, dead_ends: str, restart: float) -> "csr_array[np.float64]":
    is_dead_end = (np.diff(graph.indptr) == 0) & (np.bincount(graph.indices, minlength=graph.node_count) > 0)
    if dead_ends == "refuse" and is_dead_end.any():
        raise InvalidInput(
            f"Node {graph.ids[int(is_dead_end.argmax())]!r} has no way out ({is_dead_end.sum():,} in all). "
            "Say what a walker does there with dead_ends: stay or restart."
        )
    if dead_ends != "restart":
        return transition_matrix(graph)
    if not restart:
        raise InvalidOption("dead_ends='restart' needs a restart chance above zero.")
    return csr_array(diags_array(1.0 * (np.diff(graph.indptr) > 0)) @ transition_matrix(graph))


def _balance(graph: Graph) -> Floats | None:
    """On symmetric weights, a walker is at each node in proportion to its degree."""
    if csr_array(graph.adjacency - graph.adjacency.T).count_nonzero():
        return None
    return np.where(np.diff(graph.indptr) > 0, degrees(rows_of(graph)), 1)
