"""Bring the parts' loads within their bounds, by the moves that cost the least cut."""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.kernels import balancer
from graphkit.partitioning.kernels.balancer import FarMoves, Offers, Penalties
from graphkit.partitioning.kernels.boundary import halos_of, node_chunks
from graphkit.partitioning.kernels.connections import Connections
from graphkit.partitioning.kernels.connectivity import Bfs
from graphkit.partitioning.kernels.moves import NONE, Parts, heap_for
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats
from graphkit.runtime.sorting import stable_order
from graphkit.runtime.timers import timed

_EXCESS_PENALTY = 2.0  # A unit of excess costs this many units of shortfall,
_PROHIBITIVE = 2.0**80  # or more than any shortfall.
_NO_FAR_MOVES = FarMoves(np.empty(0, np.int64), np.empty(0, np.int64))


@dataclass(frozen=True)
class Balancer:
    """Hands load on between neighbouring parts. What is left then moves to any part, unless parts stay connected."""

    keeps_connected: bool = False
    rounds: int = 8
    """Load is handed on through at most so many parts."""

    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Lower the excess, and then the shortfall."""
        if partitioned.excess or partitioned.shortfall:
            with timed("balancing"):
                moves = _Moves(partitioned, self)
                moves.hand_on(_EXCESS_PENALTY)
                if partitioned.excess and not self.keeps_connected:
                    moves.unload()
                    moves.hand_on(_PROHIBITIVE)
                moves.fill_from_afar()
        return partitioned

    def fill(self, partitioned: PartitionedGraph) -> None:
        """Lower the shortfall, and raise no excess."""
        moves = _Moves(partitioned, self)
        moves.hand_on(_PROHIBITIVE)
        moves.fill_from_afar()


@dataclass(frozen=True)
class _Moves:
    """The kinds of move by which a partition is balanced in place."""

    partitioned: PartitionedGraph
    balancer: Balancer

    def hand_on(self, excess_penalty: float) -> None:
        """Move boundary nodes to neighbouring parts.

        After the first round, a penalty grows with the steps to a part that can relieve it, so that load passes
        through the parts in between.
        """
        partitioned = self.partitioned
        to_room = to_surplus = ones = np.ones_like(partitioned.parts.loads)
        least = np.inf
        stalls = 0
        for number in range(1 + self.balancer.rounds if len(ones) > 2 else 1):
            left = partitioned.excess + partitioned.shortfall
            stalls = 0 if left < least else stalls + 1
            least = min(least, left)
            if not left or stalls > self.balancer.rounds // 4:
                break
            if number:
                to_room, to_surplus = np.hsplit(_steps_to_relief(partitioned), 2)
            excess = excess_penalty * (ones if excess_penalty == _PROHIBITIVE else to_room)
            if not self._move(partitioned.parts, Penalties(excess, to_surplus.copy())) and number:
                break

    def unload(self) -> None:
        """Move nodes out of overloaded parts to any part with room, whatever the floors."""
        parts = self.partitioned.parts
        is_over = (parts.loads - parts.limits).max(axis=1) > 0
        ones = np.ones_like(parts.loads)
        far_moves = _NO_FAR_MOVES._replace(nodes=is_over[parts.labels].nonzero()[0])
        self._move(parts._replace(floors=np.zeros_like(ones)), Penalties(ones, ones), far_moves)

    def fill_from_afar(self) -> None:
        """Seed each short part with nodes that other parts can spare, those with the fewest edges first."""
        if self.balancer.keeps_connected or not self.partitioned.shortfall:
            return
        level = self.partitioned.level
        parts = self.partitioned.parts
        donors = np.flatnonzero(((parts.loads - parts.floors)[parts.labels] >= level.loads).all(axis=1))
        degrees = np.minimum(np.diff(level.graph.indptr)[donors], 255).astype(np.uint8)
        donors = donors[np.argsort(degrees, kind="stable")]
        ones = np.ones_like(parts.loads)
        while len(short := np.flatnonzero((parts.loads < parts.floors).any(axis=1))):
            if not self._move(parts, Penalties(_PROHIBITIVE * ones, ones), FarMoves(donors, short)):
                break

    def _move(self, parts: Parts, penalties: Penalties, far_moves: FarMoves = _NO_FAR_MOVES) -> int:
        """Make the moves that lower the penalties, the best first. Return how many there were."""
        partitioned = self.partitioned
        level = partitioned.level
        nodes = partitioned.maybe_boundary.nonzero()[0]
        pieces = node_chunks(level.graph, len(nodes)).limited_by(len(parts.limits))
        connections = Connections.of(pieces.threads, len(parts.limits))
        offers = Offers(nodes, np.empty(len(nodes)), np.empty(len(nodes), np.int32))
        has_short = bool((parts.loads < parts.floors).any())
        balancer.rate_nodes(pieces, level, parts, penalties, connections, has_short, offers)
        useful = (offers.targets != NONE).nonzero()[0]
        useful = useful.take(stable_order(-offers.ratings.take(useful)))
        offers = Offers(offers.nodes.take(useful), offers.ratings.take(useful), offers.targets.take(useful))
        bfs = Bfs.of(len(level.pins), self.balancer.keeps_connected)
        gain, moves = balancer.balance(
            level, parts, penalties, connections, offers, far_moves, heap_for(level), bfs, partitioned.maybe_boundary
        )
        partitioned.cut -= gain
        if checks.ENABLED:
            partitioned.validate()
        return moves


def _steps_to_relief(partitioned: PartitionedGraph) -> Floats:
    """Return 1 + each part's distance from room for a mean node, by constraint, and then from such a surplus."""
    parts = partitioned.parts
    count = len(parts.limits)
    pairs = halos_of(partitioned.level.graph, parts.labels, partitioned.maybe_boundary.nonzero()[0], count).pairs
    margins = np.hstack([parts.limits - parts.loads, parts.loads - parts.floors])
    enough = np.minimum(np.tile(parts.loads.sum(axis=0), 2) / len(parts.labels), margins.max(axis=0))
    steps = np.where(margins >= enough, 1.0, count)
    balancer.count_steps(*np.divmod(pairs, count), steps)
    return steps
