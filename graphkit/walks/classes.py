"""The closed classes of a chain, which are the sets of states that a walker never leaves, and their periods."""

import math
from functools import cached_property

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.atomics import atomic_load, compare_and_swap
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.runtime.primitives import gather, zeros
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.frontier import Frontier, Queues, add_node, next_node, take_nodes
from graphkit.sparse.groups import first_members, inner_edges, totals
from graphkit.sparse.pieces import connected_components
from graphkit.walks.strong_components import StrongComponents
from graphkit.walks.transitions import Transitions


@timed("closed classes")
def count_closed_classes(transitions: Transitions) -> int:
    """Count the closed classes, where possible without one thread's search through a giant strong component."""
    if not transitions.suits_parallel_iteration:
        return _count_closed(transitions.rows, transitions.strong_components)
    if transitions.is_symmetric:
        return connected_components(transitions.rows)[1]
    # A state that leads to a closed class is in no other, so all such states are set aside. Each dead end is a class.
    dead_ends = np.flatnonzero(transitions.is_dead_end)
    is_set_aside = zeros(transitions.size, np.int32)
    count = len(dead_ends)
    left = transitions.size - _reach(transitions.arrivals, dead_ends, is_set_aside)
    if not is_set_aside[transitions.giant_state]:
        giant = np.array([transitions.giant_state])
        left -= _reach(transitions.arrivals, giant, is_set_aside)
        # The giant is closed if every state that it leads to leads back to it.
        is_reached = zeros(transitions.size, np.int32)
        _reach(transitions.rows, giant, is_reached)
        count += not left or not is_reached[is_set_aside == 0].any()
    if left:
        members = np.flatnonzero(is_set_aside == 0).astype(np.uint32)
        ranks = np.empty(transitions.size, np.uint32)
        ranks[members] = np.arange(left)
        rest = inner_edges(transitions.rows, is_set_aside, members, ranks)
        count += _count_closed(rest, StrongComponents.of(rest))
    return count


def _count_closed(graph: Csr, components: StrongComponents) -> int:
    return int(np.count_nonzero(_is_closed(graph, components)))


def _is_closed(graph: Csr, components: StrongComponents) -> Flags:
    """Return for each strong component whether no arc leaves it."""
    is_closed = np.ones(components.component_count, bool)
    _mark_open(row_chunks(graph.indptr), graph, components.labels, is_closed)
    return is_closed


def _reach(graph: Csr, sources: Longs, depths: Ints) -> int:
    """Mark the states that the sources lead to through unmarked ones, and return how many they are with the sources.

    `depths` is 0 for an unmarked state. It gets the number of states on some path from a source to each.
    """
    depths[sources] = 1
    frontier = Frontier(graph.node_count, sources)
    return int(sum(_follow_arcs(states, graph, depths, frontier.queues).sum() for states in frontier.rounds()))


class ClosedClasses:
    """The closed classes, state by state.

    Attributes:
        labels: Each state's class, or -1 for a transient state.
        count: The number of classes.
    """

    @timed("closed classes")
    def __init__(self, transitions: Transitions, lazy: bool) -> None:
        self._graph = transitions.rows
        self._lazy = lazy
        if transitions.is_symmetric:
            self.labels, self.count = connected_components(self._graph)
        else:
            is_closed = _is_closed(self._graph, transitions.strong_components)
            numbers = np.where(is_closed, np.cumsum(is_closed, dtype=np.int32) - 1, -1)
            self.labels = gather(numbers, transitions.strong_components.labels)
            self.count = int(np.count_nonzero(is_closed))

    @cached_property
    def members(self) -> Longs:
        """The states that are in some class."""
        return np.flatnonzero(self.labels >= 0)

    @cached_property
    def roots(self) -> Longs:
        """The first state of each class."""
        return first_members(self.labels + 1, self.count + 1)[1:]

    @property
    def period(self) -> int:
        """The least common multiple of the classes' periods."""
        return 1 if self._lazy else math.lcm(*np.unique(self._cycles[0]).tolist())

    def limit_cycle(self, now: Floats, stationary: Floats, steps: int) -> Floats:
        """Spread each cyclic class's mass in proportion to `stationary`, after moving it on by `steps`."""
        periods, depths = self._cycles
        depths = depths[self.members]
        labels = self.labels[self.members]
        lengths, inverse = np.unique(periods, return_inverse=True)
        shifts = np.array([steps % length for length in lengths.tolist()])[inverse][labels]
        firsts = (np.cumsum(periods) - periods)[labels]
        phases = firsts + depths % periods[labels]
        origins = firsts + (depths - shifts) % periods[labels]
        shares = stationary[self.members]
        shares /= totals(phases, shares)[phases].clip(min=np.finfo(float).tiny)
        limit = np.zeros(len(now))
        limit[self.members] = shares * totals(phases, now[self.members])[origins]
        return limit

    @cached_property
    def _cycles(self) -> tuple[Longs, Ints]:
        """Each class's period, and each state's depth below its root, which modulo the period is its cyclic class."""
        periods = np.zeros(self.count, np.int64)
        depths = zeros(len(self.labels), np.int32)
        if not self._lazy:
            _reach(self._graph, self.roots, depths)
            _find_periods(row_chunks(self._graph.indptr), self._graph, self.labels, depths, periods)
        return periods.clip(min=1), depths


@parallel
def _mark_open(chunk: Chunk, graph: Csr, components: Ints, is_closed: Flags) -> None:
    for state in range(index(chunk.first), index(chunk.stop)):
        for arc in range(graph.indptr[state], graph.indptr[state + 1]):
            if components[graph.indices[arc]] != components[state]:
                is_closed[index(components[state])] = False
                break


@parallel
def _follow_arcs(chunk: Chunk, graph: Csr, depths: Ints, queues: Queues) -> float:
    """Mark and queue the unmarked heads of the queued states' arcs. Return the number of states visited."""
    end = take_nodes(queues, chunk)
    place = 0
    while place < end:
        state = next_node(queues, chunk, graph, place, end)
        place += 1
        for arc in range(graph.indptr[state], graph.indptr[state + 1]):
            head = signed(graph.indices[arc])
            if not depths[index(head)] and compare_and_swap(depths, head, 0, depths[state] + 1):
                end = add_node(queues, chunk, end, head)
    return end


@parallel
def _find_periods(chunk: Chunk, graph: Csr, labels: Ints, depths: Ints, periods: Longs) -> None:
    """Make each period the greatest common divisor of depth(tail) + 1 − depth(head) over its class's arcs."""
    for state in range(index(chunk.first), index(chunk.stop)):
        label = signed(labels[state])
        if label < 0 or periods[label] == 1:
            continue
        for arc in range(graph.indptr[state], graph.indptr[state + 1]):
            gap = abs(depths[state] + 1 - depths[graph.indices[arc]])
            period = atomic_load(periods, label)
            while gap % period if period else gap:
                compare_and_swap(periods, label, period, math.gcd(period, gap))
                period = atomic_load(periods, label)
