"""The chances of a walker's next step."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import directed_graph, rows_of
from graphkit.model.graph import Graph
from graphkit.runtime.arrays import Flags, Floats
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.sparse.csr import Csr, as_csr, as_matrix
from graphkit.sparse.transpose import are_equal, transpose
from graphkit.walks.config import WALK
from graphkit.walks.rates import tails_of
from graphkit.walks.scaled import Scaled
from graphkit.walks.strong_components import StrongComponents, search_components

_DEGREE_RANGE = 1e40  # A chance can be divided by a degree between this and its inverse, and keep nearly all its range.


@checked
def transition_matrix(graph: object, lazy: bool = False) -> "csr_array[np.float64]":
    """Return a random walk's transition matrix, whose rows sum to 1. A node with no outgoing arc gets a self-loop.

    Args:
        lazy: At each step, stay at the same node with probability 1/2.

    >>> transition_matrix(np.array([[2, 3], [1, 4]])).toarray().tolist()
    [[0.4, 0.6], [0.2, 0.8]]
    """
    transitions = Transitions(directed_graph(graph))
    steps = transitions.matrix()
    if transitions.is_dead_end.any():
        steps = csr_array(steps + diags_array(1.0 * transitions.is_dead_end))
    return csr_array(steps + eye_array(steps.shape[0])) * 0.5 if lazy else steps


class Transitions:
    """A graph as a Markov chain, in which an arc's chance is its weight divided by its tail's degree.

    What not every walk needs is computed when it is first asked for.

    Attributes:
        rows: The arcs out of each state. Where degrees are extreme, the weights are the chances themselves.
        degrees: The sum of each row's weights, or 1 for a dead end.
        is_dead_end: For each state, whether no arc leaves it.
    """

    def __init__(self, graph: Graph) -> None:
        self.size = graph.node_count
        self.rows = rows_of(graph)
        self.degrees = np.empty(self.size)
        self.is_dead_end = np.empty(self.size, bool)
        self._is_rescaled = _add_degrees(row_chunks(self.rows.indptr), self.rows, self.degrees, self.is_dead_end).any()
        self._is_undirected = not graph.directed and not self._is_rescaled
        if self._is_rescaled:
            self.rows = as_csr(graph.indptr, graph.indices, Scaled.of(graph.weights).shares(tails_of(graph.indptr)))
            self.degrees.fill(1)

    def matrix(self) -> "csr_array[np.float64]":
        """Return the chance of each arc, in a matrix that shares no array with the graph."""
        indptr, indices, weights = self.rows
        chances = np.repeat(self.degrees, np.diff(indptr))
        np.divide(weights, chances, out=chances)
        return as_matrix(Csr(indptr.copy(), indices.copy(), chances))

    @cached_property
    def arrivals(self) -> Csr:
        """The arcs into each state."""
        return self.rows if self._is_undirected else transpose(self.rows)

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether each arc has a reverse of the same weight. Rescaled rows, which may underflow, never count."""
        return self._is_undirected or (not self._is_rescaled and are_equal(self.rows, self.arrivals))

    @property
    def suits_parallel_iteration(self) -> bool:
        """Whether the chain is large and full of cycles, so that little is gained by taking its states in order."""
        if self._is_undirected:
            return len(self.rows.indices) >= WALK.many_undirected_arcs
        return self.giant_state is not None

    @property
    def giant_state(self) -> int | None:
        """A state in a giant strong component, if the search for components meets one early and has reason to stop."""
        return self._first_search if isinstance(self._first_search, int) else None

    @cached_property
    def strong_components(self) -> StrongComponents:
        """All strong components. One thread searches for them."""
        if self._is_undirected or isinstance(self._first_search, int):
            return StrongComponents.of(self.rows)
        return self._first_search

    @cached_property
    def _first_search(self) -> StrongComponents | int:
        arcs = len(self.rows.indices)
        return search_components(self.rows, stops_at_giant=arcs >= max(WALK.many_arcs, WALK.chain_degree * self.size))


@parallel
def _add_degrees(chunk: Chunk, graph: Csr, degrees: Floats, is_dead_end: Flags) -> float:
    """Fill in the degrees and the dead ends, and return whether a degree is extreme."""
    is_extreme = False
    for state in range(index(chunk.first), index(chunk.stop)):
        is_dead_end[state] = graph.indptr[state] == graph.indptr[state + 1]
        degree = 1.0 * is_dead_end[state]
        if graph.weights.strides[0] == 0 and len(graph.weights):
            degree += graph.weights[0] * (graph.indptr[state + 1] - graph.indptr[state])
        else:
            for arc in range(graph.indptr[state], graph.indptr[state + 1]):
                degree += graph.weights[arc]
        degrees[state] = degree
        is_extreme |= (degree > _DEGREE_RANGE) | (degree < 1 / _DEGREE_RANGE)
    return is_extreme
