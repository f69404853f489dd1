"""The stationary vector of an irreducible chain, with a small relative error in every entry."""

import numpy as np

from graphkit.model.errors import NotConverged
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags
from graphkit.walks.aggregation import iterate
from graphkit.walks.bounds import detailed_balance
from graphkit.walks.config import WALK
from graphkit.walks.elimination import (
    EliminationRound,
    dense_stationary,
    eliminate,
    independent_states,
    markowitz_counts,
)
from graphkit.walks.rates import Chain
from graphkit.walks.scaled import Scaled


def stationary_vector(chain: Chain) -> Scaled:
    """Eliminate the states that cost next to nothing, solve the core that is left, and substitute back."""
    rounds: list[EliminationRound] = []
    vector = None
    for limit in WALK.markowitz_limits:
        chain = _without_cheap_states(chain, limit, rounds)
        if chain.size <= WALK.few_states or (vector := detailed_balance(chain) or _by_iteration(chain, 1)):
            break
    vector = vector or _by_elimination(chain) or _by_iteration(chain, 15)
    if vector is None:
        raise NotConverged(
            f"The stationary distribution could not be brought within 1e-8: {chain.size:,} states mix too slowly to "
            "iterate and are too tightly linked to eliminate. A restart chance of 0.005 or more always converges."
        )
    return _substitute(rounds, vector)


def _without_cheap_states(chain: Chain, limit: int, rounds: list[EliminationRound]) -> Chain:
    """Eliminate states with at most `limit` paths through them, and add the rounds to `rounds`."""
    work_left, most_arcs = 100 * len(chain.heads), max(WALK.max_arcs, 2 * len(chain.heads))
    while chain.size > 1 and work_left > 0:
        progress.report("Eliminating states")
        counts = markowitz_counts(chain)
        is_eliminated = independent_states(chain, counts * ~_is_rarely_entered(chain), limit)
        if not is_eliminated.any() or len(chain.heads) + counts[is_eliminated].sum() > most_arcs:
            break
        work_left -= len(chain.heads)
        chain, elimination = eliminate(chain, is_eliminated)
        rounds.append(elimination)
    return chain


def _is_rarely_entered(chain: Chain) -> Flags:
    """Find states whose flow might underflow in the core's solvers. They are worth eliminating at any count."""
    if chain.size <= WALK.few_states or np.ptp(chain.rates.exponents) < -np.log2(WALK.min_entry_chance):
        return np.zeros(chain.size, bool)
    return np.asarray(chain.jumps().sum(axis=0) < WALK.min_entry_chance)


def _substitute(rounds: list[EliminationRound], vector: Scaled) -> Scaled:
    for elimination in reversed(rounds):
        vector = elimination.substitute(vector)
    return vector


def _by_iteration(chain: Chain, max_stalls: int) -> Scaled | None:
    flows = iterate(chain.jumps(), max_stalls)
    return None if flows is None else Scaled.of(flows) / chain.exit_rates


def _by_elimination(chain: Chain) -> Scaled | None:
    """Return None if the chain fills in too much."""
    rounds: list[EliminationRound] = []
    dense_limit, most_arcs = WALK.max_dense_states, max(WALK.max_arcs, 3 * len(chain.heads))
    while chain.size > 1:
        progress.report("Eliminating states")
        if chain.size <= dense_limit and (chain.size <= WALK.few_states or 60 * len(chain.heads) > chain.size**2):
            with np.errstate(all="ignore"):
                flows, is_in_range = dense_stationary(chain.jumps().toarray())
            if is_in_range:
                return _substitute(rounds, Scaled.of(flows) / chain.exit_rates)
            dense_limit = chain.size // 2  # The sparse rounds are slower, but they cannot underflow.
        counts = markowitz_counts(chain)
        is_eliminated = independent_states(chain, counts, max(float(np.median(counts)), 2 * counts.min()))
        if min(len(chain.heads) + counts[is_eliminated].sum() // 4, chain.size**2) > most_arcs:
            return None
        chain, elimination = eliminate(chain, is_eliminated)
        rounds.append(elimination)
    return _substitute(rounds, Scaled.of(np.ones(1)))
