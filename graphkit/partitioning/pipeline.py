"""What a run of the partitioner consists of. `presets.py` has the values, and `multilevel.py` runs them."""

from dataclasses import dataclass

from graphkit.partitioning.refiners.interface import Refiner
from graphkit.partitioning.refiners.multipliers import Multipliers
from graphkit.runtime.arrays import Ints
from graphkit.sparse.coarsening import coarsen, coarsen_by_propagation
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import Level
from graphkit.sparse.orderings import crossing_share

_HALVED_ARCS = 60_000  # The halves of the numbering are kept apart on levels with this many arcs,
_HALVED_CUT = 0.1  # if at most this share of the edges runs between them.


@dataclass(frozen=True)
class Coarsener:
    """Merges neighbours by heavy-edge matching, or by size-constrained label propagation."""

    nodes_per_part: int
    """Coarsening stops at this many."""
    join_threshold: float = 0.6
    """Higher values match in fewer, rougher steps: see `matching.Matching`."""
    cluster_growth: float | None = None
    """With this, label propagation makes clusters of up to so many times a level's mean node."""
    slack: float = 2.0
    """The bounds of a coarse level leave room for so many of its mean nodes."""
    keeps_halves_apart: bool = False
    """A structured mesh is numbered layer by layer, so a plane lies between the halves. No cluster then blurs it."""

    @property
    def propagates_labels(self) -> bool:
        return self.cluster_growth is not None

    def zones_of(self, level: Level) -> Ints:
        """Return equal numbers for the nodes that may merge where no partition is given."""
        graph = level.graph
        if not self.keeps_halves_apart or len(graph.indices) < _HALVED_ARCS or crossing_share(graph, 2) > _HALVED_CUT:
            return level.pins
        zones = 2 * level.pins
        zones[len(zones) // 2 :] += 1
        return zones

    def coarsen(self, level: Level, zones: Ints, limit: int, seed: int) -> Coarsening | None:
        """Return the next level, or None at `limit` nodes or when stuck. Only nodes of equal `zones` merge."""
        if self.cluster_growth is None:
            return coarsen(level, zones, limit, self.join_threshold, seed)
        return coarsen_by_propagation(level, zones, limit, self.cluster_growth, rounds=1, seed=seed)


@dataclass(frozen=True)
class InitialPartitioner:
    """Splits the coarsest level into blocks by a multilevel run of its own, and each block by recursive bisection."""

    attempts: int
    """Each bisection is the best of this many."""
    rounds: int = 3
    """So many rounds of bisections turn the blocks into parts."""
    annealing: Multipliers | None = None
    """A bisection balances the sum of the constraints. This follows each round, to balance them one by one."""


@dataclass(frozen=True)
class Search:
    """How many runs compete."""

    coarse_runs: int = 1
    """At most this many start from a level that is small beside the finest, and the best goes on."""
    population: int = 1
    """This many are whole runs."""
    generations: int = 0
    """The best of those are combined with the others this often."""
    other_coarseners: tuple[Coarsener, ...] = ()
    """The runs take turns with these and the pipeline's own, which leads them to different optima."""
    finalist_refiners: tuple[Refiner, ...] = ()
    """These are too slow for every run. The best few get them before they are combined."""


@dataclass(frozen=True)
class Pipeline:
    coarsener: Coarsener
    initial: InitialPartitioner
    refiners: tuple[Refiner, ...]
    """These run in turn on each level."""
    final_refiners: tuple[Refiner, ...]
    """These run in turn, once, on the best partition of the finest level."""
    search: Search
