"""The stationary vector of an irreducible chain, with a small relative error in every entry."""

import numpy as np

from graphkit.model.errors import NotConverged
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags
from graphkit.runtime.threads import Workers
from graphkit.walks.aggregation import iterate
from graphkit.walks.bounds import detailed_balance
from graphkit.walks.elimination import Round, dense_stationary, eliminate, independent_states, markowitz_counts
from graphkit.walks.rates import Chain
from graphkit.walks.scaled import Scaled

_FEW_STATES = 1_500
_DENSE_STATES = 8_000
# The first limit takes paths, even with arcs to and from a hub. The second takes narrow bands, which stall iteration.
_PATH_LIMITS = (9, 100)
_FAINT_CHANCE = 1e-100
_MOST_ARCS = 20_000_000


def stationary_vector(chain: Chain, workers: Workers) -> Scaled:
    """Eliminate the states that cost next to nothing, solve the core that is left, and substitute back."""
    rounds: list[Round] = []
    vector = None
    for limit in _PATH_LIMITS:
        chain = _without_cheap_states(chain, limit, rounds, workers)
        if chain.size <= _FEW_STATES or (vector := detailed_balance(chain) or _by_iteration(chain, 1, workers)):
            break
    vector = vector or _by_elimination(chain, workers) or _by_iteration(chain, 15, workers)
    if vector is None:
        raise NotConverged(
            f"The stationary distribution could not be brought within 1e-8: {chain.size:,} states mix too slowly to "
            "iterate and are too tightly linked to eliminate. A restart chance of 0.005 or more always converges."
        )
    return _substitute(rounds, vector)


def _without_cheap_states(chain: Chain, limit: int, rounds: list[Round], workers: Workers) -> Chain:
    """Eliminate states with at most `limit` paths through them, and add the rounds to `rounds`."""
    work_left, most_arcs = 100 * len(chain.heads), max(_MOST_ARCS, 2 * len(chain.heads))
    while chain.size > 1 and work_left > 0:
        progress.report("Eliminating states")
        counts = markowitz_counts(chain)
        is_gone = independent_states(chain, counts * ~_is_hardly_entered(chain), limit)
        if not is_gone.any() or len(chain.heads) + counts[is_gone].sum() > most_arcs:
            break
        work_left -= len(chain.heads)
        chain, way_back = eliminate(chain, is_gone, workers)
        rounds.append(way_back)
    return chain


def _is_hardly_entered(chain: Chain) -> Flags:
    """Find states whose flow might underflow in the core's solvers. They are worth eliminating at any count."""
    if chain.size <= _FEW_STATES or np.ptp(chain.rates.exponents) < -np.log2(_FAINT_CHANCE):
        return np.zeros(chain.size, bool)
    return np.asarray(chain.jumps().sum(axis=0) < _FAINT_CHANCE)


def _substitute(rounds: list[Round], vector: Scaled) -> Scaled:
    for way_back in reversed(rounds):
        vector = way_back.substitute(vector)
    return vector


def _by_iteration(chain: Chain, patience: int, workers: Workers) -> Scaled | None:
    flows = iterate(chain.jumps(), patience, workers)
    return None if flows is None else Scaled.of(flows) / chain.exit_rates


def _by_elimination(chain: Chain, workers: Workers) -> Scaled | None:
    """Return None if the chain fills in too much."""
    rounds: list[Round] = []
    dense_limit, most_arcs = _DENSE_STATES, max(_MOST_ARCS, 3 * len(chain.heads))
    while chain.size > 1:
        progress.report("Eliminating states")
        if chain.size <= dense_limit and (chain.size <= _FEW_STATES or 60 * len(chain.heads) > chain.size**2):
            with np.errstate(all="ignore"):
                flows, is_in_range = dense_stationary(chain.jumps().toarray(), workers)
            if is_in_range:
                return _substitute(rounds, Scaled.of(flows) / chain.exit_rates)
            dense_limit = chain.size // 2  # The sparse rounds are slower, but they cannot underflow.
        counts = markowitz_counts(chain)
        is_gone = independent_states(chain, counts, max(float(np.median(counts)), 2 * counts.min()))
        if min(len(chain.heads) + counts[is_gone].sum() // 4, chain.size**2) > most_arcs:
            return None
        chain, way_back = eliminate(chain, is_gone, workers)
        rounds.append(way_back)
    return _substitute(rounds, Scaled.of(np.ones(1)))
