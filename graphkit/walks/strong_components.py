"""Strong components in topological order, by the path-based depth-first search (Gabow 2000)."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.walks.config import WALK

_DONE = 2**31 - 1  # This is the number of a state whose component is complete.
_STATE, _NEXT_ARC = range(2)


class StrongComponents(NamedTuple):
    labels: Ints
    """Components are numbered as the search completes them, so no arc leads to a higher one."""
    order: Indices
    """The states by falling label. Those of a component are in reverse postorder, which few arcs run against."""
    starts: Longs
    """Where each component starts in `order`, and last the number of states."""

    @classmethod
    def of(cls, graph: Csr) -> "StrongComponents":
        found = search_components(graph, stops_at_giant=False)
        assert not isinstance(found, int)
        return found

    @property
    def component_count(self) -> int:
        return len(self.starts) - 1


class _Search(NamedTuple):
    numbers: Ints
    """A state's place among the open ones, which are reached and not in a complete component. It starts as 0."""
    path: Indices
    """A row for each state on the search's path, with that state and its next arc."""
    boundaries: Ints
    """The open states from one of these numbers up to the next are known to be in one component."""


@timed("strong components")
def search_components(graph: Csr, stops_at_giant: bool) -> StrongComponents | int:
    """Return the components. If asked to, return instead a state of a giant component that shows early on."""
    size = graph.node_count
    search = _Search(np.zeros(size, np.int32), np.empty((size, 2), np.uint32), np.empty(size, np.int32))
    found = StrongComponents(np.empty(size, np.int32), np.empty(size, np.uint32), np.empty(size + 1, np.int64))
    giant_size = int(WALK.giant_share * size) + 2
    patience = int(WALK.early_share * size) if stops_at_giant else 0
    outcome = int(_search_paths(graph, giant_size, patience, search, found))
    return ~outcome if outcome < 0 else found._replace(starts=found.starts[size - outcome :])


@kernel
def _search_paths(graph: Csr, giant_size: int, patience: int, search: _Search, found: StrongComponents) -> int:
    """Return the number of components, whose `order` and `starts` fill those arrays from the end.

    If `giant_size` states prove to be in one component before `patience` states are reached, return ~state for one.
    States that were left by the search, and whose component is not complete, wait at the start of `order`.
    """
    numbers, path, boundaries = search
    size = len(numbers)
    found.starts[size] = size
    count = 0
    for root in range(size):
        if numbers[root]:
            continue
        depth = top = -1
        open_count = waiting = 0
        head = root
        while head >= 0 or depth >= 0:
            if head >= 0:
                depth += 1
                top += 1
                open_count += 1
                patience -= 1
                path[depth, _STATE] = head
                path[depth, _NEXT_ARC] = graph.indptr[head]
                numbers[head] = boundaries[top] = open_count
            state = path[depth, _STATE]
            head, lowest = _next_new_head(graph, search, depth)
            while boundaries[top] > lowest:
                top -= 1
            members = open_count - boundaries[top] + 1
            if members >= giant_size and patience > 0:
                return ~signed(state)
            if head < 0:
                found.order[waiting] = state
                waiting += 1
                depth -= 1
                if boundaries[top] == numbers[state]:
                    top -= 1
                    open_count -= members
                    waiting -= members
                    _complete(search, found, count, waiting, members)
                    count += 1
    return count


@step
def _next_new_head(graph: Csr, search: _Search, depth: int) -> tuple[int, int]:
    """Return the next state not yet reached from the path's end, or -1, and the lowest number among those passed."""
    lowest = _DONE
    for arc in range(search.path[depth, _NEXT_ARC], graph.indptr[search.path[depth, _STATE] + 1]):
        number = search.numbers[graph.indices[arc]]
        if not number:
            search.path[depth, _NEXT_ARC] = arc + 1
            return signed(graph.indices[arc]), lowest
        lowest = min(lowest, number)
    return -1, lowest


@step
def _complete(search: _Search, found: StrongComponents, label: int, first: int, members: int) -> None:
    """Move a component's states, which wait in `order` from `first` on, in reverse before those placed so far."""
    order = found.order
    for offset in range(members // 2):
        one = index(first + offset)
        other = index(first + members - 1 - offset)
        order[one], order[other] = order[other], order[one]
    start = found.starts[len(order) - label] - members
    found.starts[len(order) - label - 1] = start
    for offset in range(members - 1, -1, -1):
        state = order[first + offset]
        order[start + offset] = state
        found.labels[state] = label
        search.numbers[state] = _DONE
