"""Where a random walker is after some steps, and in the long run.

With restarts, the stationary distribution is PageRank (Page et al. 1999). Otherwise cheap states are eliminated
(Grassmann, Taksar, Heyman 1985), and the rest is solved by detailed balance, multilevel aggregation (Horton,
Leutenegger 1994) or more elimination. An iterate is accepted only with an error bound (O'Cinneide 1993).
"""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import directed_graph, rows_of
from graphkit.arguments.node_values import distribution
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.options import Node, Range, Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Floats, repeated
from graphkit.sparse.groups import group_sizes
from graphkit.walks import long_run
from graphkit.walks.classes import ClosedClasses, count_closed_classes
from graphkit.walks.pagerank import pagerank
from graphkit.walks.stepping import Walker, total_variation
from graphkit.walks.transitions import Transitions


@result_class
class RandomWalk(Result):
    """The result of `random_walk`.

    Attributes:
        distribution: The probability that the walker is at each node after `steps` steps.
        stationary: The stationary distribution, to within 1e-8 in total variation distance.
        steps: The number of steps.
        distance_from_stationary: The total variation distance between `distribution` and `stationary`.
        closed_class_count: The number of closed classes, which are sets of nodes that a walker leaves only by a
            restart. If there are several, `stationary` depends on the start.
        period: The walk's period. Above 1, `distribution` may cycle for ever, and `stationary` is its mean over time.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "visit_probability": Column("distribution", float),
        "stationary": Column("stationary", float),
    }

    steps: int
    distance_from_stationary: float
    closed_class_count: int
    period: int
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

    The walker follows arcs and self-loops, with probabilities in proportion to their weights.

    Args:
        steps: The number of steps.
        start: The node to start from, or a weight for each node. By default all nodes are equally likely.
        lazy: At each step, stay at the same node with probability 1/2.
        restart: The probability, at each step, of returning to the start, as in personalised PageRank.
        dead_ends: What happens at a node with incoming arcs but no outgoing ones: the call fails (refuse), the walker
            stays there, or it restarts.
        seed: Has no effect: the distributions are computed, not sampled.

    >>> import numpy as np
    >>> walk = random_walk(np.array([[0.4, 0.6], [0.2, 0.8]]), 2, start=0)
    >>> walk.distribution.round(6).tolist(), walk.stationary.round(6).tolist()
    ([0.28, 0.72], [0.25, 0.75])
    """
    graph = directed_graph(graph)
    if not graph.node_count:
        raise InvalidInput("A walk needs a node; the graph has 0.")
    first = repeated(1 / graph.node_count, graph.node_count) if start is None else distribution(graph, start, "start")
    transitions = Transitions(graph)
    _check_dead_ends(graph, transitions.is_dead_end, dead_ends, restart)
    walker = Walker(transitions, first, float(restart), lazy, stays=dead_ends != "restart")
    if restart:
        stationary = _stationary_with_restarts(graph, walker)
        after = walker.after(steps, lambda _now, _left: stationary.copy())
        closed_class_count = count_closed_classes(transitions)
        period = 1
    else:
        classes = ClosedClasses(transitions, lazy)
        if transitions.is_symmetric:
            stationary = long_run.by_degrees(transitions.degrees, classes, first)
        else:
            stationary = long_run.without_restarts(rows_of(graph), classes, first)
        after = walker.after(steps, lambda now, left: classes.limit_cycle(now, stationary, left))
        closed_class_count = classes.count
        period = classes.period
    if checks.ENABLED:
        checks.require(abs(after.sum() - 1) < 1e-6 and after.min() >= 0, "the walker's chances sum to 1")
        checks.require(abs(stationary.sum() - 1) < 1e-6 and stationary.min() >= 0, "the stationary chances sum to 1")
    return RandomWalk(
        source=graph,
        steps=steps,
        distance_from_stationary=total_variation(after, stationary),
        closed_class_count=closed_class_count,
        period=period,
        distribution=after,
        stationary=stationary,
    )


def _stationary_with_restarts(graph: Graph, walker: Walker) -> Floats:
    # A lazy walker moves half as often, which doubles the odds of a restart.
    restart = 2 * walker.restart / (1 + walker.restart) if walker.lazy else walker.restart
    stationary = pagerank(walker.transitions, walker.start, restart, walker.stays)
    if stationary is None:
        return long_run.with_restarts(rows_of(graph), walker.start, restart, from_dead_ends=not walker.stays)
    return stationary


def _check_dead_ends(graph: Graph, is_dead_end: Flags, dead_ends: str, restart: float) -> None:
    if dead_ends == "restart" and not restart:
        raise InvalidOption("dead_ends='restart' needs a restart chance above zero.")
    if dead_ends != "refuse" or not graph.directed or not is_dead_end.any():
        return
    is_trap = is_dead_end & (group_sizes(graph.indices, graph.node_count) > 0)
    if is_trap.any():
        raise InvalidInput(
            f"Node {graph.ids[int(is_trap.argmax())]!r} has no way out ({is_trap.sum():,} in all). "
            "Say what a walker does there with dead_ends: stay or restart."
        )
