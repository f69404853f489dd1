"""Refinement under several balance constraints, by simulated annealing and the method of multipliers.

With several constraints nearly every single move breaks a bound, so FM and the greedy balancer get stuck. Here each
part's loads have prices instead, which rise until the bounds hold, and the parts trade nodes at those prices.

Hestenes (1969), Multiplier and gradient methods.
"""

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.config import MultiplierConfig
from graphkit.partitioning.kernels import multipliers
from graphkit.partitioning.kernels.ejection_chains import Bfs
from graphkit.partitioning.kernels.moves import NONE
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import spans, stop_if_abandoned
from graphkit.runtime.timers import timed

_ARCS_A_CALL = 4_000_000  # The kernel returns after about this many arcs, so that Ctrl-C is seen.
_COLD_SHARE = 0.1  # About this share of the sweeps, the last, accept no loss.


@timed("method of multipliers")
def traded(
    start: PartitionedGraph, balance: BalanceConstraint, config: MultiplierConfig, seed: int
) -> PartitionedGraph:
    """Return a partition with a small cut that is within `balance`, or nearly so."""
    level, groups, weights = start.level, start.parts.groups, start.level.graph.weights
    typical = np.einsum("ij,ij->j", level.loads, level.loads) / np.maximum(start.parts.loads.sum(axis=0), 1)
    # Loads keep moving about a bound that has a price, so the search aims a little inside it.
    limits = balance.limits - np.clip((balance.limits - balance.shares) / 2, 0, config.margin * typical)
    floors = balance.floors + np.clip((balance.shares - balance.floors) / 2, 0, config.margin * typical)
    state = start.copy(limits, np.where(balance.floors > 0, floors, 0))
    partners = np.full(len(groups), NONE, np.int32)
    if config.flips:
        firsts = np.flatnonzero(groups[:-1] == groups[1:])
        partners[firsts], partners[firsts + 1] = firsts + 1, firsts
        state.maybe_boundary[:] = True
    scales, bfs = 1 / np.maximum(typical, 1), Bfs.of(len(level.pins), max(config.connectivity_search_nodes, 1))
    contiguous = config.connectivity_search_nodes > 0
    lagrangian = multipliers.Lagrangian(np.zeros(limits.shape), scales, partners, config.far_share, contiguous)

    def sweep(temperatures: Floats, penalties: Floats, number: int) -> None:
        stop_if_abandoned()
        multipliers.sweep(
            level, state.parts, lagrangian, bfs, state.maybe_boundary, temperatures, penalties, seed + number
        )

    edge = float(weights.mean()) if weights.any() else 1.0
    temperatures = edge * config.temperature * np.linspace(1, -_COLD_SHARE, config.sweeps).clip(0)
    penalties = edge * np.geomspace(*config.penalties, config.sweeps)
    for first, last in spans(config.sweeps, _ARCS_A_CALL // (len(weights) + 1) + 1):
        sweep(temperatures[first:last], penalties[first:last], first)
    for number in range(config.settling_sweeps):
        if ((balance.floors <= state.parts.loads) & (state.parts.loads <= balance.limits)).all():
            break
        sweep(temperatures[-1:], penalties[-1:], config.sweeps + number)
    return start.relabelled(state.labels, state.maybe_boundary)
