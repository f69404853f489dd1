"""Where a walker spends its time. Each question becomes an irreducible chain with one more state, the hub."""

import numpy as np

from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.sparse.csr import Csr, as_matrix
from graphkit.sparse.groups import totals
from graphkit.walks.classes import ClosedClasses
from graphkit.walks.irreducible import stationary_vector
from graphkit.walks.rates import Chain, tails_of
from graphkit.walks.scaled import Scaled


def by_degrees(degrees: Floats, classes: ClosedClasses, start: Floats) -> Floats:
    """Return the share of time spent in each state on symmetric weights, where each class keeps its start's share."""
    masses = totals(classes.labels, start) if classes.count > 1 else 1
    shares = np.empty(len(start))
    _scale_degrees(chunks(len(start)), degrees, classes.labels, masses / totals(classes.labels, degrees), shares)
    return shares


@parallel
def _scale_degrees(chunk: Chunk, degrees: Floats, labels: Ints, factors: Floats, shares: Floats) -> None:
    for state in range(index(chunk.first), index(chunk.stop)):
        shares[state] = degrees[state] * factors[index(labels[state])]


def without_restarts(graph: Csr, classes: ClosedClasses, start: Floats) -> Floats:
    """Return the share of time spent in each state, from `start`."""
    tails, heads, weights, degrees = _arcs(graph)
    members, labels, matrix = classes.members, classes.labels[classes.members], as_matrix(graph)
    vector = degrees[members]  # This is stationary on symmetric weights.
    if (matrix - matrix.T).count_nonzero():
        numbers, inside = np.cumsum(classes.labels >= 0) - 1, classes.labels[tails] >= 0
        arcs = [(numbers[tails[inside]], numbers[heads[inside]], weights[inside])]
        if classes.count > 1:  # A detour that returns to where it began changes no proportion within a class.
            roots, hubs, rates = numbers[classes.roots], np.full(classes.count, len(members)), degrees[classes.roots]
            arcs += [(roots, hubs, rates), (hubs, roots, rates)]
        chain = Chain.of(len(members) + (classes.count > 1), *arcs)
        vector = vector * stationary_vector(chain)[: len(members)]
    shares = np.zeros(len(start))
    shares[members] = vector.shares(labels) * _absorption(graph, classes, start)[labels]
    return np.asarray(shares / shares.sum())


def with_restarts(graph: Csr, start: Floats, restart: float, from_dead_ends: bool) -> Floats:
    """Return the stationary distribution of a walker who returns to `start` with a chance below 1."""
    tails, heads, weights, degrees = _arcs(graph)
    odds = restart / (1 - restart) + (from_dead_ends & (np.diff(graph.indptr) == 0))
    states = np.arange(len(start))
    vector = _time_between_returns((tails, heads, weights), (states, degrees * Scaled.of(odds)), start)
    return (vector * degrees).shares()


def _arcs(graph: Csr) -> tuple[Ints, Ints, Scaled, Scaled]:
    """Return tails, heads, weights and degrees. With weights as rates, visits are time multiplied by degree."""
    tails, weights = tails_of(graph.indptr.view(np.int32)), Scaled.of(graph.weights)
    degrees = weights.totals(tails, graph.node_count)
    degrees[degrees.mantissas == 0] = Scaled.of(np.ones(1))
    return tails, graph.indices.view(np.int32), weights, degrees


def _absorption(graph: Csr, classes: ClosedClasses, start: Floats) -> Floats:
    """Return the chance of ending in each closed class."""
    is_transient = classes.labels < 0
    if classes.count == 1:
        return np.ones(1)
    if not start[is_transient].any():
        return totals(classes.labels[classes.members], start[classes.members])
    tails, heads, weights, _ = _arcs(graph)
    merged = np.where(is_transient, np.arange(len(start)), classes.roots[classes.labels]).astype(np.int32)
    leaves = is_transient[tails]
    arcs, returns = (tails[leaves], merged[heads[leaves]], weights[leaves]), Scaled.of(np.ones(classes.count))
    vector = _time_between_returns(arcs, (classes.roots, returns), totals(merged, start, len(start)))
    return vector[classes.roots].shares()


def _time_between_returns(arcs: tuple[Ints, Ints, Scaled], returns: tuple[Longs, Scaled], start: Floats) -> Scaled:
    """Return the stationary vector when some states also lead back to `start`, at the rates in `returns`."""
    from scipy.sparse.csgraph import breadth_first_order

    hub, starts, (ends, rates) = len(start), np.flatnonzero(start), returns
    departures = np.full(len(starts), hub), starts, Scaled.of(start[starts])
    chain = Chain.of(hub + 1, arcs, (ends, np.full(len(ends), hub), rates), departures)
    is_reached = np.zeros(hub + 1, bool)
    is_reached[breadth_first_order(chain.matrix(chain.rates.mantissas), hub, return_predecessors=False)] = True
    if not is_reached.all():
        numbers, kept = np.cumsum(is_reached) - 1, is_reached[chain.tails]
        chain = Chain.of(numbers[-1] + 1, (numbers[chain.tails[kept]], numbers[chain.heads[kept]], chain.rates[kept]))
    vector = Scaled.of(np.zeros(hub + 1))
    vector[is_reached] = stationary_vector(chain)
    return vector[:hub]
