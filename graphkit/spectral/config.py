"""The tunables of bisection."""

from typing import NamedTuple


class BisectionConfig(NamedTuple):
    """The docs name `fragment_share`, `max_enumerated_nodes` and `large_arcs`. All are empirical."""

    # Sweeps
    angles: int = 16  # Where λ2 repeats, this many directions in its eigenplane are swept.
    probe_turns: tuple[int, ...] = (0, 3, 7)  # These go first, and if their cuts tie the search ends.
    least_nodes_to_probe: int = 5_000  # A smaller component is swept in all directions even so.
    most_nodes_side_by_side: int = 100_000  # A larger graph is swept in one direction at a time.
    halvings: int = 6  # The step around the best direction is then halved this often.
    rough_error: float = 0.03  # A vector that only orders the nodes may have this residual.
    report_error: float = 0.01  # So may that of a report's bottleneck, whose bound is shown to three digits.
    fragment_share: float = 0.1  # A component lighter than this share of the heaviest is a fragment.
    # V-cycles
    max_enumerated_nodes: int = 16  # Up to this size, a refined sweep tries all cuts.
    v_cycles: int = 3  # Refinement runs at most this many V-cycles, or searches of a band.
    worth_a_cycle: float = 0.01  # It stops after one that lowers the objective by less than this share.
    contraction_limit: int = 24  # A V-cycle coarsens to this many nodes.
    join_threshold: float = 1.05  # This gives rough steps of coarsening: see `matching.Matching`.
    # Large graphs
    large_arcs: int = 800_000  # A graph with more arcs is annealed, and partitioned only after coarsening.
    coarse_arcs: int = 60_000  # It is partitioned on the first level with at most this many. Those are not annealed.
    coarse_slack: float = 0.03  # On its coarse levels, a side may be this much lighter than half, whatever its share.
    cluster_growth: float = 200  # In a network, a cluster may weigh this many times its level's mean node.
    cluster_rounds: int = 2  # Clustering visits each node this often.
    halves_by_size: int = 3  # This many of the partitions have sides of equal size.
    margin: float = 0.1  # One whose objective exceeds the best by more than this share is dropped.
    combined: int = 2  # At most this many of them go on to the search of a band.
    band_share: float = 0.1  # The band has this share of the arcs.
    band_runs: int = 3  # This many V-cycles run on it side by side, and one more combines their cuts.
    # FM
    narrow_arcs: int = 100_000  # FM, which has one thread, refines a boundary whose nodes have at most this many arcs,
    narrow_share: float = 0.05  # or this share of the finest level's.
    heavy_tail_share: float = 0.1  # It refines any boundary where (Σw)²/Σw² is less than this share of the arcs.
    fm_passes: int = 8  # A level gets at most this many passes.
    fruitless_moves: int = 100  # A pass makes this many moves past its best cut,
    fruitless_share: float = 0.002  # plus this share of the level's nodes.
    # Annealing
    hot_turns: int = 20  # On each level, the noise falls to zero in this many turns.
    slow_turns: tuple[int, ...] = (45, 180)  # On the finest level, a wide boundary is annealed again in so many,
    worth_slower_turns: float = 0.002  # while that lowers the objective by this share.
    cold_turns: int = 8  # Each annealing ends with this many turns without noise.
    noise: float = 2.1  # At first it is up to this share of a node's degree, over the root of the mean edge count.
    hub_degree: float = 30  # A degree counts for that up to this many times the mean.
    swing: float = 2.0  # At first the sides' sizes may differ freely by this many times the cut's share of the volume.
    least_slack: float = 1e-3  # A side may always be this much lighter than half. FM mends that.
    annealing_chunk_arcs: int = 4_096  # A chunk has at least this many arcs.
    # Dask
    greedy_rounds: int = 20  # Each side gives up nodes at most this often.


CONFIG = BisectionConfig()
