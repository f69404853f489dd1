"""Improve a network's labels by fitting a degree-corrected planted partition (Newman 2016), by mean-field EM."""

import math

import numpy as np

from graphkit.communities.spectral.config import CLUSTERING
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Ints, Singles
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_matrix
from graphkit.sparse.groups import components, group_weights
from graphkit.sparse.metrics import ratios


@timed("planted partition")
def refined(graph: Csr, labels: Ints, count: int) -> Ints:
    """Return better labels, or the same ones if their clusters hold no more edges than chance would give.

    No cluster is emptied or reaches into another component, and a distinct one keeps most of its edges inside.
    """
    was_distinct = _conductances(graph, labels, count) < CLUSTERING.distinct_conductance
    for _ in range(2):  # Where moves had to be undone, a second fit lets the other nodes adapt.
        proposed: Ints = _beliefs(graph, labels, count).argmax(axis=0).astype(np.int32)
        labels = _without_harmful_moves(graph, labels, proposed, was_distinct)
        if np.array_equal(labels, proposed):
            break
    return labels


def _without_harmful_moves(graph: Csr, labels: Ints, found: Ints, was_distinct: Flags) -> Ints:
    count = len(was_distinct)
    while True:
        is_emptied = np.bincount(found, minlength=count) == 0
        is_spoiled = is_emptied | was_distinct & (_conductances(graph, found, count) >= 0.5)
        is_undone = (found != labels) & (is_spoiled[labels] | is_spoiled[found])
        if not is_undone.any():
            return found
        found = np.where(is_undone, labels, found)


def _conductances(graph: Csr, labels: Ints, count: int) -> Floats:
    inside, leaving = group_weights(graph, labels, count)
    return ratios(leaving, inside + leaving)


def _beliefs(graph: Csr, labels: Ints, count: int) -> Singles:
    """Return a row for each cluster, with each node's chance of being in it."""
    # The model counts edges. SciPy's own division would multiply by a reciprocal, which can overflow.
    counts = graph._replace(weights=graph.weights / graph.weights.mean())
    adjacency = as_matrix(counts).astype(np.float32)
    degrees: Singles = adjacency.sum(axis=1)
    total, beliefs = float(degrees.sum(dtype=float)), np.zeros((count, len(labels)), np.float32)
    beliefs[labels, np.arange(len(labels))] = 1
    pieces, cluster_components = components(graph), np.zeros(count, np.int32)
    cluster_components[labels] = pieces
    is_foreign = cluster_components[:, None] != pieces
    fields, entropy = (adjacency @ beliefs.T).T.copy(), 0.0
    for number in range(CLUSTERING.em_rounds):
        progress.report("Refining clusters", number / CLUSTERING.em_rounds)
        shares = beliefs @ degrees / total
        inside, by_chance = _dot(fields, beliefs) / total, float(shares @ shares)
        if not by_chance < inside < 1 - 1e-6:
            break
        within, between = inside / by_chance, (1 - inside) / (1 - by_chance)
        reward, penalty = math.log(within / between), within - between
        fits = fields * reward - np.outer(penalty * shares, degrees)
        fits[is_foreign] = -np.inf
        chances = np.exp(np.maximum(fits - fits.max(axis=0), -30))  # Subnormal numbers would be slow.
        change = chances / chances.sum(axis=0) - beliefs
        field_change, share_change = (adjacency @ change.T).T, change @ degrees / total
        # Each node moves as if the others stood still, so all the hubs may rush into one small cluster at once. The
        # step is therefore halved until the likelihood's lower bound rises: a quadratic in the step, plus the entropy.
        slope = reward * _dot(fields, change) - penalty * total * float(shares @ share_change)
        curvature = reward * _dot(field_change, change) - penalty * total * float(share_change @ share_change)
        for step in (CLUSTERING.em_step / 2**halving for halving in range(CLUSTERING.max_halvings)):
            moved = beliefs + step * change
            moved_entropy = -_dot(moved, np.log(np.maximum(moved, 1e-30)))
            if step * slope + step**2 * curvature / 2 + moved_entropy > entropy:
                break
        else:
            break
        beliefs, fields, entropy = moved, fields + step * field_change, moved_entropy
    return beliefs


def _dot(one: Singles, other: Singles) -> float:
    return float((one * other).sum(dtype=float))
