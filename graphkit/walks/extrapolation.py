"""Reduced rank extrapolation: the mix of successive iterates whose differences cancel best is nearer to their limit."""

import numpy as np

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import reordering_step, unsigned
from graphkit.runtime.parallel import Chunk, chunks, parallel

NEGLIGIBLE = 1e-100  # A residual this small counts as none, since its share of a tiny inflow may underflow.


def cancelling_weights(products: Floats) -> Floats:
    """Return the weights, of sum 1, under which vectors with these inner products cancel best."""
    norms = np.sqrt(products.diagonal()).clip(min=NEGLIGIBLE)
    weights = np.linalg.solve(products / np.outer(norms, norms) + 1e-13 * np.eye(len(norms)), 1 / norms) / norms
    return np.asarray(weights / weights.sum())


def extrapolate(iterates: tuple[Floats, ...], scales: Floats) -> Floats:
    """Overwrite the first iterate with a mix of the others, and return their weights. `scales` weigh the entries."""
    pieces = chunks(len(scales))
    products = np.empty((len(pieces.spans), len(iterates) - 1, len(iterates) - 1))
    _multiply_differences(pieces, iterates, scales, products)
    weights = cancelling_weights(products.sum(axis=0))
    _mix_into_first(pieces, iterates, weights)
    return weights


@reordering_step
def _product(chunk: Chunk, iterates: tuple[Floats, ...], scales: Floats, one: int, other: int) -> float:
    before_one, after_one = iterates[one], iterates[one + 1]
    before_other, after_other = iterates[other], iterates[other + 1]
    total = 0.0
    for place in range(unsigned(chunk.first), unsigned(chunk.stop)):
        change = (after_one[place] - before_one[place]) * scales[place]
        total += change * (after_other[place] - before_other[place]) * scales[place]
    return total


@parallel
def _multiply_differences(chunk: Chunk, iterates: tuple[Floats, ...], scales: Floats, products: Floats) -> None:
    for one in range(len(iterates) - 1):
        for other in range(one + 1):
            product = _product(chunk, iterates, scales, one, other)
            products[chunk.number, one, other] = products[chunk.number, other, one] = product


@parallel
def _mix_into_first(chunk: Chunk, iterates: tuple[Floats, ...], weights: Floats) -> None:
    first = iterates[0]
    for place in range(unsigned(chunk.first), unsigned(chunk.stop)):
        first[place] = 0
    for number in range(len(weights)):
        iterate = iterates[number + 1]
        for place in range(unsigned(chunk.first), unsigned(chunk.stop)):
            first[place] += weights[number] * iterate[place]
