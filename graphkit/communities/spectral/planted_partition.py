"""Improve a network's labels by fitting a degree-corrected planted partition (Newman 2016), by mean-field EM."""

import math

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.sparse.csr import Csr, as_matrix
from graphkit.sparse.groups import components, group_weights
from graphkit.sparse.metrics import ratios

_ROUNDS = 12
_STEP = 0.7  # neighbours that all took whole steps would trade places
_HALVINGS = 12
_DISTINCT = 1 / 3  # a conductance

_Singles = NDArray[np.float32]


def refined(graph: Csr, labels: Ints, count: int) -> Ints:
    """Labels that hold no more edges than chance would stay as they are.

    No cluster is emptied or reaches into another component, and a distinct one keeps most of its edges inside.
    """
    was_distinct = _conductances(graph, labels, count) < _DISTINCT
    for _ in range(2):  # where moves had to be undone, a second fit lets the other nodes settle around that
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


def _beliefs(graph: Csr, labels: Ints, count: int) -> _Singles:
    """A row for each cluster, with each node's chance of being in it."""
    links = (as_matrix(graph) / graph.weights.mean()).astype(np.float32)  # the model counts edges
    degrees = links.sum(axis=1)
    total, beliefs = float(degrees.sum(dtype=float)), np.zeros((count, len(labels)), np.float32)
    beliefs[labels, np.arange(len(labels))] = 1
    pieces, homes = components(graph), np.zeros(count, np.int32)
    homes[labels] = pieces
    is_foreign = homes[:, None] != pieces
    pulls, entropy = (links @ beliefs.T).T.copy(), 0.0
    for number in range(_ROUNDS):
        progress.report("Refining clusters", number / _ROUNDS)
        shares = beliefs @ degrees / total
        inside, by_chance = _dot(pulls, beliefs) / total, float(shares @ shares)
        if not by_chance < inside < 1 - 1e-6:
            break
        within, between = inside / by_chance, (1 - inside) / (1 - by_chance)
        reward, penalty = math.log(within / between), within - between
        fits = pulls * reward - np.outer(penalty * shares, degrees)
        fits[is_foreign] = -np.inf
        chances = np.exp(np.maximum(fits - fits.max(axis=0), -30))  # less would be slow, subnormal numbers
        change = chances / chances.sum(axis=0) - beliefs
        pull_change, share_change = (links @ change.T).T, change @ degrees / total
        # Each node moves as if the others stood still, so all the hubs may rush into one small cluster at once. The
        # step is therefore halved until the likelihood's lower bound rises: a quadratic in the step, plus the entropy.
        slope = reward * _dot(pulls, change) - penalty * total * float(shares @ share_change)
        curvature = reward * _dot(pull_change, change) - penalty * total * float(share_change @ share_change)
        for step in (_STEP / 2**halving for halving in range(_HALVINGS)):
            moved = beliefs + step * change
            moved_entropy = -_dot(moved, np.log(np.maximum(moved, 1e-30)))
            if step * slope + step**2 * curvature / 2 + moved_entropy > entropy:
                break
        else:
            break
        beliefs, pulls, entropy = moved, pulls + step * pull_change, moved_entropy
    return beliefs


def _dot(one: _Singles, other: _Singles) -> float:
    return float((one * other).sum(dtype=float))
