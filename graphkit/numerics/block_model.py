"""Improve a network's labels by fitting a degree-corrected planted partition (Newman 2016), by mean-field EM."""

import math

import numpy as np

from graphkit import progress
from graphkit.kernels.arrays import Csr, Ints
from graphkit.numerics.groups import as_matrix

_ROUNDS = 12
_STEP = 0.7  # neighbours that all took whole steps would trade places


def refined(graph: Csr, labels: Ints, count: int) -> Ints:
    """No cluster is emptied. Labels that hold no more edges than chance would stay as they are."""
    links = (as_matrix(graph) / graph.weights.mean()).astype(np.float32)  # the model counts edges
    degrees = links.sum(axis=1)
    total, beliefs = float(degrees.sum(dtype=float)), np.zeros((count, len(labels)), np.float32)
    beliefs[labels, np.arange(len(labels))] = 1
    for number in range(_ROUNDS):
        progress.report("Refining clusters", number / _ROUNDS)
        pulls, shares = (links @ beliefs.T).T.copy(), beliefs @ degrees / total
        inside, by_chance = float(np.vdot(pulls, beliefs)) / total, float(shares @ shares)
        if not by_chance < inside < 1 - 1e-6:
            break
        within, between = inside / by_chance, (1 - inside) / (1 - by_chance)
        fits = pulls * math.log(within / between) - np.outer((within - between) * shares, degrees)
        chances = np.exp(np.maximum(fits - fits.max(axis=0), -30))  # less would be slow, subnormal numbers
        beliefs += _STEP * (chances / chances.sum(axis=0) - beliefs)
    found: Ints = beliefs.argmax(axis=0).astype(np.int32)
    while len(emptied := np.setdiff1d(labels, found)):
        found = np.where(np.isin(labels, emptied), labels, found)
    return found
