"""Markov clustering (MCL).

M starts as the column-stochastic matrix of the graph with loops added. Each round applies expansion, M ← M^e, then
pruning, then inflation, M ← Γ_r M, which raises each entry to the power r and rescales each column to sum to 1. The
limit is doubly idempotent, and each of its attractor systems, with the nodes that flow to it, is a cluster.

process.py runs the rounds, rounds.py finds a product's memory, kernels/ computes it, and attractors.py interprets the
limit. graphkit departs from the exact process in these ways, whose constants are in config.py:

1. Columns are pruned as by the program `mcl`, with its cutoff (1/P), selection (S) and recovery (R, pct). A column
   always keeps its largest entries.
2. After inflation, a column loses its smallest entries while they hold at most `tail` of its mass. Those that could
   only end in that tail are dropped before inflation. Below inflation 2, the default tail grows by the round.
3. From the second round on, expansion may skip terms below a drop tolerance, relative to the column's largest term.
4. In the first round, expansion reads only the largest entries of a hub's column, no fewer than pruning keeps
   (hubs.py).
5. Values have single precision. Those below 1e-18, or after inflation below 1e-15 of the column's largest, count as 0.
   Powers other than the square come from short series, which are right to about six digits.
6. Values are rounded before inflation, so that the order of a sum does not break a tie.
7. Each component stops once the chaos of all its columns is small, which is short of the limit, or once its flow
   repeats itself. A few late rounds have a slightly stronger inflation (convergence.py).
8. Only entries of at least half their column's largest count as arcs of the limit, and overlap is cut: a node that
   flows to several attractor systems joins the largest.

`tail=0` turns off 2, 3 and 4.

References:
    S. van Dongen, Graph Clustering by Flow Simulation, PhD thesis, University of Utrecht, 2000.
    S. van Dongen, Graph clustering via a discrete uncoupling process, SIAM J. Matrix Anal. Appl. 30(1), 2008.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import graph_with_previous, rows_of
from graphkit.communities.matching import Communities, Earlier, earlier_labels, matched
from graphkit.communities.mcl.budget import Budget, bytes_beside_rounds, require_room_to_order
from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.process import LocalProcess, Loops, MclRun, Settings, Watcher
from graphkit.model.edges import undirected
from graphkit.model.errors import InvalidOption, NotConverged
from graphkit.model.graph import Ids, Nodes
from graphkit.model.options import NodeValues, Range, Seed, Threads
from graphkit.model.result import result_class
from graphkit.runtime.arrays import Ints
from graphkit.runtime.memory import usable_bytes
from graphkit.sparse.agreement import split_join_distance
from graphkit.sparse.groups import group_sizes
from graphkit.sparse.label_propagation import similar_nodes_together
from graphkit.sparse.metrics import modularity

_INFLATIONS = Range(above=1, at_most=30)

Inflation = Annotated[float, _INFLATIONS]
Share = Annotated[float, Range(at_least=0, at_most=1)]
Entries = Annotated[int, Range(at_least=0)]


class Trial(NamedTuple):
    """One inflation of a sweep."""

    inflation: float
    clusters: int
    largest_size: int
    median_size: float
    singletons: int
    modularity: float
    distance: float | None
    """From the trial before: the share of nodes that must move (van Dongen's split/join distance)."""


@result_class
class MarkovClustering(Communities):
    """The result of `mcl`.

    Attributes:
        labels: Each node's community. With `previous`, the numbers may have gaps.
        count: The number of communities.
        largest_size: The number of nodes in the largest community.
        modularity: The modularity of the communities.
        inflation: The inflation that was used.
        rounds: The number of iterations of expansion and inflation.
        converged: Whether the process reached its limit.
        pruned_mass: The largest fraction of the flow that pruning removed in one iteration.
        attractors: For each community, the node that attracts most of its flow. With `previous` it is a mapping from
            labels.
        sweep: The outcome for each inflation that a sweep tried.
        reason: Why the sweep chose this inflation, or None if the inflation was given.
        history: What became of the communities in `previous`. It is None without that option.
    """

    count: int
    largest_size: int
    modularity: float
    inflation: float
    rounds: int
    converged: bool
    pruned_mass: float
    reason: str | None
    attractors: tuple[Hashable, ...] | Mapping[int, Hashable]
    sweep: tuple[Trial, ...]

    def figures(self) -> dict[str, Any]:
        return super().figures() | ({"sweep": [trial._asdict() for trial in self.sweep]} if self.sweep else {})

    def _headline(self) -> Mapping[str, object]:
        return {"count": self.count, "modularity": self.modularity, "inflation": self.inflation}


@checked
def mcl(
    graph: object,
    inflation: Inflation | Literal["auto"] = 2.0,
    *,
    sweep: Sequence[float] | None = None,
    expansion: Annotated[int, Range(at_least=2, at_most=10)] = 2,
    loops: Loops = "heaviest",
    cutoff: Share = 1e-4,
    select: Entries = 1100,
    recover: Entries = 1400,
    least_mass: Share = 0.9,
    tail: Annotated[float, Range(at_least=0, at_most=0.5)] | None = None,
    memory_budget: Annotated[float, Range(above=0)] | None = None,
    on_round: Watcher | None = None,
    previous: NodeValues | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> MarkovClustering:
    """Find communities by Markov clustering (MCL).

    Random-walk flow is squared, then raised entry by entry to the inflation, until it settles on attractors
    (van Dongen 2000). Each node ends in exactly one community. Flow follows the arcs of a graph read with
    `directed=True`.

    Args:
        inflation: Higher values give more, smaller communities; 1.2 to 6 is usual. With auto, several values are tried
            and one is chosen.
        sweep: Other inflations to run for comparison, or the values that auto chooses from.
        expansion: The power that the flow matrix is raised to.
        loops: The weight of the self-loop added to each node: that of its heaviest edge, 1, or no loop.
        cutoff: Prune the entries of the flow matrix that are below this value (mcl's 1/P).
        select: Keep at most this many entries in a column (mcl's S). 0 turns selection off.
        recover: If pruning leaves a column less than `least_mass`, keep up to this many entries instead (mcl's R).
            0 turns recovery off.
        least_mass: The fraction of a column's mass that should survive pruning (mcl's pct).
        tail: The fraction of a column's mass that may be dropped after inflation, smallest entries first. The default
            is 0.001 at inflation 2, and depends on the inflation.
        memory_budget: The memory that the call may use in addition to the graph, in gigabytes. The default is most of
            the free memory.
        on_round: Called with each round's number and flow matrix, which has a column for each source.
        previous: The labels of an earlier run, whose nodes may differ. Each community keeps the number of the earlier
            one that it overlaps most, and a new community gets an unused number.
        seed: Has no effect: MCL makes no random choice.

    >>> import networkx as nx
    >>> mcl(nx.ring_of_cliques(3, 4)).labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]
    """
    inflations, graph = inflations_of(inflation, sweep), graph_with_previous(graph, previous)
    earlier = earlier_labels(graph, previous, "mcl_community")
    budget = Budget(_default_bytes(graph.node_count) if memory_budget is None else memory_budget * 1e9)
    settings = Settings(expansion, loops, cutoff, select, recover, least_mass, tail, budget.limit)
    nodes = graph.node_count
    require_room_to_order(budget, nodes, len(graph.indices), graph.directed)
    ordering = similar_nodes_together(rows_of(undirected(graph)))
    budget = budget.holding(bytes_beside_rounds(nodes, len(inflations)))
    process = LocalProcess(rows_of(graph), ordering, settings, budget, on_round)
    runs = [process.run(value) for value in inflations]
    scores = [modularity(rows_of(graph), run.labels, graph.directed) for run in runs]
    with_loops = None
    if graph.loops is not None:
        with_loops = [modularity(rows_of(graph), run.labels, graph.directed, graph.loops) for run in runs]
    return describe_clustering(graph, inflation, inflations, runs, scores, earlier, with_loops)


def _default_bytes(node_count: int) -> float:
    return usable_bytes() if node_count > CONFIG.unbudgeted_nodes else math.inf


def inflations_of(inflation: float | Literal["auto"], sweep: Sequence[float] | None) -> list[float]:
    for value in sweep or ():
        if value not in _INFLATIONS:
            raise InvalidOption(f"Each inflation of sweep must be {_INFLATIONS}, not {value}.")
    return sorted({*(sweep or CONFIG.swept_inflations)} if inflation == "auto" else {inflation, *(sweep or ())})


def describe_clustering(
    graph: Nodes,
    inflation: float | Literal["auto"],
    inflations: list[float],
    runs: list[MclRun],
    scores: list[float],
    earlier: Earlier | None = None,
    scores_with_loops: list[float] | None = None,
) -> MarkovClustering:
    """Choose one of the runs, and return its result.

    `scores` are the runs' modularities without an undirected graph's self-loops. They decide, as MCL ignores those
    loops, which would make even single nodes score well. The result reports `scores_with_loops` if there are any.
    """
    trials = _trials(inflations, runs, scores_with_loops or scores)
    chosen, reason = _steadiest(trials, scores) if inflation == "auto" else (inflations.index(inflation), None)
    run, trial = runs[chosen], trials[chosen]
    labels, history = matched(run.labels, earlier)
    attractors: Any = _ids_at(graph.ids, run.attractors)
    if history:
        numbers = np.empty(trial.clusters, labels.dtype)
        numbers[run.labels] = labels
        attractors = dict(zip(numbers.tolist(), attractors, strict=True))
    result = MarkovClustering(
        source=graph,
        count=trial.clusters,
        largest_size=trial.largest_size,
        modularity=trial.modularity,
        inflation=trial.inflation,
        rounds=run.rounds,
        converged=run.converged,
        pruned_mass=run.pruned,
        reason=reason,
        labels=labels,
        history=history,
        attractors=attractors,
        sweep=trials if len(trials) > 1 else (),
    )
    if not run.converged:
        raise NotConverged(
            f"The flow had not settled after {run.rounds:,} rounds, and at its rate would not within "
            f"{CONFIG.max_rounds:,}. Raise the inflation, or prune less.",
            best=result,
        )
    return result


def _ids_at(ids: Ids, nodes: Ints) -> tuple[Hashable, ...]:
    """Return the nodes' ids. A mesh has nearly as many attractors as nodes, and a `range` is slow to index."""
    if isinstance(ids, range):
        return tuple((ids.start + ids.step * nodes.astype(np.int64)).tolist())
    return tuple(map(ids.__getitem__, nodes.tolist()))


def _trials(inflations: list[float], runs: list[MclRun], scores: list[float]) -> tuple[Trial, ...]:
    distances = [None, *(split_join_distance(one.labels, other.labels) for one, other in pairwise(runs))]
    trials = []
    for inflation, run, score, distance in zip(inflations, runs, scores, distances, strict=True):
        sizes = group_sizes(run.labels, len(run.attractors))  # They are in falling order.
        middle = sizes[(len(sizes) - 1) // 2 : len(sizes) // 2 + 1]
        largest, median = (int(sizes[0]), float(middle.mean())) if len(sizes) else (0, 0.0)
        trials.append(Trial(inflation, len(sizes), largest, median, int(np.count_nonzero(sizes == 1)), score, distance))
    return tuple(trials)


def _steadiest(trials: tuple[Trial, ...], scores: list[float]) -> tuple[int, str]:
    """Return the trial that differs least from its neighbours, among those of high modularity, and the reason."""
    best = max(scores)
    share = CONFIG.modularity_share
    candidates = [place for place, score in enumerate(scores) if score >= min(share * best, best)]
    measure = "modularity" if scores == [trial.modularity for trial in trials] else "modularity without self-loops"

    def mean_distance(place: int) -> float:
        distances = [trial.distance for trial in trials[place : place + 2] if trial.distance is not None]
        return sum(distances) / max(len(distances), 1)

    chosen = min(candidates, key=lambda place: (mean_distance(place), -scores[place]))
    return chosen, (
        f"Of the {len(candidates)} inflations whose {measure} is within {1 - share:.0%} of the best ({best:.3f}), "
        f"{trials[chosen].inflation:g} is the steadiest: "
        f"{mean_distance(chosen):.1%} of the nodes move at the settings beside it."
    )
