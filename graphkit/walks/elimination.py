"""Elimination without subtraction (Grassmann, Taksar, Heyman 1985), which keeps every entry's relative accuracy."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import side_by_side, spans
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import as_csr
from graphkit.walks import kernels
from graphkit.walks.config import WALK
from graphkit.walks.rates import Chain
from graphkit.walks.scaled import Scaled

_LEAST_FLOW = 1e-270


class EliminationRound(NamedTuple):
    """The arcs into the states that one round eliminated, each rate divided by its head's exit rate."""

    is_kept: Flags
    tails: Ints
    heads: Ints
    multipliers: Scaled

    def substitute(self, kept: Scaled) -> Scaled:
        """Extend the stationary vector of the kept states to all."""
        vector = (kept[self.tails] * self.multipliers).totals(self.heads, len(self.is_kept))
        vector[self.is_kept] = kept
        return vector


def markowitz_counts(chain: Chain) -> Longs:
    """Return the number of paths through each state, which bounds the fill from eliminating it."""
    return np.asarray(np.bincount(chain.heads, minlength=chain.size) * np.diff(chain.indptr))


def independent_states(chain: Chain, counts: Longs, limit: float) -> Flags:
    """Choose states with low counts, none above `limit`, that no arc joins."""
    # Ties are broken at random, or a path would lose only its ends in each round.
    ranks = counts * chain.size + np.random.default_rng(chain.size).permutation(chain.size)
    is_free, is_chosen = counts <= limit, np.zeros(chain.size, bool)
    tails, heads = chain.tails, chain.heads
    for _ in range(3):
        is_contested = is_free[tails] & is_free[heads]
        tails, heads, wins = tails[is_contested], heads[is_contested], is_free.copy()
        wins[np.where(ranks[tails] > ranks[heads], tails, heads)] = False
        is_chosen |= wins
        is_free &= ~wins
        is_free[heads[wins[tails]]] = is_free[tails[wins[heads]]] = False
    return is_chosen


@timed("sparse elimination")
def eliminate(chain: Chain, is_eliminated: Flags) -> tuple[Chain, EliminationRound]:
    """Return the censored chain on the other states, and what back substitution needs."""
    numbers, size = np.where(is_eliminated, -1, np.cumsum(~is_eliminated) - 1), int((~is_eliminated).sum())
    if checks.ENABLED:
        checks.require(
            not (is_eliminated[chain.tails] & is_eliminated[chain.heads]).any(), "no arc joins eliminated states"
        )
    leaving, entering = np.flatnonzero(is_eliminated[chain.tails]), np.flatnonzero(is_eliminated[chain.heads])
    exit_rates = chain.rates[leaving].totals(chain.tails[leaving], chain.size)
    rates = Scaled.joined(chain.rates)
    rates[leaving] = rates[leaving] / exit_rates[chain.tails[leaving]]
    paths = np.where(is_eliminated, np.diff(chain.indptr), 1)[chain.heads]
    paths_before = np.concatenate([[0], np.cumsum(paths)])[chain.indptr]
    cuts = np.searchsorted(paths_before, np.arange(0, paths_before[-1], WALK.paths_per_task)).tolist()
    counts, arcs = np.zeros(size + 1, np.int64), as_csr(chain.indptr, chain.heads, rates.mantissas)

    def censor(span: tuple[int, int]) -> tuple[Ints, Scaled]:
        capacity = paths_before[span[1]] - paths_before[span[0]]  # Each path writes at most one arc.
        heads, mantissas, exponents = np.empty(capacity, np.int32), np.empty(capacity), np.empty(capacity, np.int64)
        used = kernels.censor(
            arcs, rates.exponents, numbers, *span, np.full(size, -1), counts[1:], heads, mantissas, exponents
        )
        return heads[:used].copy(), Scaled.of(mantissas[:used], exponents[:used])

    heads, new_rates = zip(*side_by_side(censor, pairwise([*cuts, chain.size])), strict=True)
    entered = chain.heads[entering]
    return (
        Chain(np.cumsum(counts).astype(np.int32), np.concatenate(heads), Scaled.joined(*new_rates)),
        EliminationRound(
            ~is_eliminated,
            numbers[chain.tails[entering]].astype(np.int32),
            entered,
            rates[entering] / exit_rates[entered],
        ),
    )


@timed("dense elimination")
def dense_stationary(rates: Floats) -> tuple[Floats, bool]:
    """Return a stationary vector by blocked GTH, and whether underflow left it unharmed. `rates` is overwritten."""
    from scipy.linalg import solve_triangular

    size = len(rates)
    pivots, vector = np.ones(size), np.ones(size)
    for first, end in spans(size - 1, WALK.block_size):
        block = rates[first:end, first:end].copy()
        kernels.eliminate_block(block, rates[first:end, end:].sum(axis=1), pivots[first:end])
        if not (pivots > 0).all():
            return vector, False
        rates[first:end, first:end] = block
        # Both triangles are negative off the diagonal, so these solves only ever add.
        factors = -block
        np.fill_diagonal(factors, pivots[first:end])
        rates[first:end, end:] = solve_triangular(factors, rates[first:end, end:], lower=True, check_finite=False)
        rates[end:, first:end] = solve_triangular(
            factors, rates[end:, first:end].T, trans="T", unit_diagonal=True, check_finite=False
        ).T

        def update(span: tuple[int, int], first: int = first, end: int = end) -> None:
            rest = rates[end + span[0] : end + span[1]]
            rest[:, end:] += rest[:, first:end] @ rates[first:end, end:]

        side_by_side(update, spans(size - end, 4 * WALK.block_size))
    for state in range(size - 2, -1, -1):
        vector[state] = vector[state + 1 :] @ rates[state + 1 :, state] / pivots[state]
        if vector[state] > 1:
            vector[state:] /= vector[state]
    # A flow that underflowed changes each entry by a share of at most that flow times Σ 1 / (vector · pivots).
    return vector, bool((vector * pivots).min() > _LEAST_FLOW)
