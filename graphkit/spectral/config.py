"""The tunables of bisection."""

from typing import NamedTuple


class BisectionConfig(NamedTuple):
    """The docs name `fragment_share`, `max_enumerated_nodes` and `large_arcs`. All are empirical."""

    # Sweeps
    angles: int = 16  # Where λ2 repeats, this many directions in its eigenplane are swept.
    probe_turns: tuple[int, ...] = (0, 3, 7)  # These go first, and if their cuts tie the search ends.
    least_nodes_to_probe: int = 5_000  # A smaller component is swept in all directions even so.
    halvings: int = 6  # The step around the best direction is then halved this often.
    rough_error: float = 0.03  # A vector that only orders the nodes may have this residual.
    fragment_share: float = 0.1  # A component lighter than this share of the heaviest is a fragment.
    # Multilevel search
    max_enumerated_nodes: int = 16  # Up to this size, a refined sweep tries all cuts.
    large_arcs: int = 400_000  # A graph with more arcs is annealed, and partitioned only after coarsening.
    coarse_arcs: int = 60_000  # It is partitioned on the first level with at most this many. Those are not annealed.
    coarse_slack: float = 0.03  # On its coarse levels, a side may be this much lighter than half, whatever its share.
    v_cycles: int = 3  # Refinement runs at most this many V-cycles.
    worth_a_cycle: float = 0.01  # It stops after one that lowers the objective by less than this share.
    contraction_limit: int = 24  # A V-cycle coarsens to this many nodes.
    join_threshold: float = 1.05  # This gives rough steps of coarsening: see `matching.Matching`.
    # FM
    narrow_arcs: int = 100_000  # FM, which has one thread, refines a boundary whose nodes have at most this many arcs,
    narrow_share: float = 0.05  # or this share of the finest level's.
    fm_passes: int = 8  # A level gets at most this many passes.
    fruitless_moves: int = 100  # A pass makes this many moves past its best cut,
    fruitless_share: float = 0.002  # plus this share of the level's nodes.
    # Annealing
    hot_turns: int = 20  # On each level, the noise falls to zero in this many turns.
    final_turns: int = 200  # The last annealing of a wide boundary takes this many.
    cold_turns: int = 8  # This many turns without noise follow.
    noise: float = 2.1  # At first it is up to this share of a node's degree, over the root of the mean edge count.
    swing: float = 2.0  # At first the sides' sizes may differ freely by this many times the cut's share of the volume.
    least_slack: float = 1e-3  # A side may always be this much lighter than half. FM mends that.
    annealing_chunk_arcs: int = 4_096  # A chunk has at least this many arcs.
    # Dask
    greedy_rounds: int = 20  # Each side gives up nodes at most this often.


CONFIG = BisectionConfig()
