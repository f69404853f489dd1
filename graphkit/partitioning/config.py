"""The partitioner's tunables. The values are empirical: none is derived."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple


class FmConfig(NamedTuple):
    """These stop a localised FM search. Losses count in weighted degrees of the search's seed node."""

    fruitless_moves: int = 30  # A search makes this many moves past its best cut.
    largest_loss: float = 0.5  # It stops before it falls this far behind its best cut.
    retries: int = 1  # A node whose move was rolled back may move again this often.
    largest_first_loss: float = 0.5  # It does not start with a move that loses more.


class MultiplierConfig(NamedTuple):
    """This anneals under several constraints. Costs count in mean edge weights, and loads in typical nodes."""

    sweeps: int = 50
    temperature: float = 0.35  # It falls from this to zero.
    penalties: tuple[float, float] = (0.1, 2)  # The penalty on squared violations rises from the first to the second.
    margin: float = 0.4  # The search aims this far inside the bounds.
    far_share: float = 0.02  # This share of the offers go to any part.
    flips: bool = False  # In a bisection, nodes away from the boundary may change sides too.
    settling_sweeps: int = 0  # Up to this many more sweeps follow while a bound is broken.
    connectivity_search_nodes: int = 0  # If positive, a search this long must show that a move splits no part.


class MigrationConfig(NamedTuple):
    """These steer repartitioning. Cuts are multiples of a fresh partition's."""

    cost: float = 2.0  # By default, moving 1% of the nodes must save this many percent of the cut.
    cut_aim: float = 1.08  # That cost is halved while the cut is above this,
    overshoot_cost: float = 8.0  # the cut above it counts this many times more in the choice among candidates,
    cut_allowance: float = 1.12  # and no result is above this.
    least_cycles: int = 1  # The best candidate gets this many more V-cycles,
    most_cycles: int = 4  # or up to this many while it is unbalanced, in pieces or above the aim.
    tolerance: float = 0.3  # Parts that miss their share by more than this are partitioned afresh.
    contraction_limit: int = 60  # Diffusion starts on a level with this many nodes per part.
    flows: int = 8  # It balances that level by at most this many flows, and each finer level by one.


class DiffusionConfig(NamedTuple):
    slack: float = 0.8  # A flow uses this share of the allowed imbalance, and leaves the rest to refinement.
    easy_flow: float = 0.5  # This share of a part, spread over its borders by length, flows at the plain cost.
    steep_cost: float = 2.5  # More costs this many times as much, since it deforms the parts.
    hub_degree: int = 8  # A node with this many times the mean degree is a hub, and stays in its part.
    blocked_cost: float = 8.0  # A border that did not carry half its flow costs this many times as much from then on.
    patience: int = 4  # Diffusion goes on after this many flows in a row that did not help.


DIFFUSION = DiffusionConfig()
_DEFAULT_MIGRATION = MigrationConfig()
_DEFAULT_FM = FmConfig()
_IRREGULAR_FM = FmConfig(fruitless_moves=10, largest_loss=0.25, retries=0, largest_first_loss=0.0)
_K_WAY_MULTIPLIERS = MultiplierConfig()
_BISECTION_MULTIPLIERS = MultiplierConfig(temperature=2, far_share=0.0, flips=True)
_PROJECTION_MULTIPLIERS = MultiplierConfig(sweeps=30, far_share=0.0)
_CONTIGUOUS_MULTIPLIERS = MultiplierConfig(
    sweeps=200, temperature=0.6, penalties=(0.05, 2), far_share=0.0, settling_sweeps=100, connectivity_search_nodes=64
)


@dataclass(frozen=True)
class PartitionConfig:
    # Coarsening
    join_threshold: float = 0.6  # Higher values coarsen in fewer, rougher steps: see `matching.Matching`.
    rough_part_size: float = math.inf  # A level with more nodes per part than this takes the roughest steps.
    halved_arcs: int = 60_000  # From this many arcs, no cluster spans both halves of the numbering,
    halved_cut: float = 0.1  # if at most this share of the edges does.
    contraction_limit: int = 45  # Coarsening stops at this many nodes per part.
    v_cycle_contraction_limit: int = 4  # A V-cycle, which needs no initial partition, goes down to this many.
    bisection_contraction_limit: int = 25  # Initial partitioning bisects each block at this many nodes.
    # Initial partitioning
    growing_attempts: int = 4  # Each bisection tries greedy graph growing this often.
    max_spectral_nodes: int = 100  # The first bisection also tries the Fiedler vector, up to this size.
    min_parallel_arcs: int = 100_000  # The halves of a level with this many arcs are split further side by side.
    repetitions: int = 4  # At most this many runs compete on the coarse levels.
    repetition_share: float = 1 / 8  # Together they may be this share of the finest level's size,
    repetition_extra_arcs: int = 4_000  # plus this many arcs.
    # Refinement
    outlier_weight: float = 8  # If a node weighs more than this many times the mean,
    outlier_room: float = 4  # a coarse level's bounds leave room for only this many of its mean nodes.
    fm: FmConfig = _DEFAULT_FM
    unconstrained_overload: float = 0.06  # Unconstrained refinement lets a part exceed its limit by this share.
    unconstrained_share: float = 1  # It runs on levels of up to this share of the finest level's arcs,
    unconstrained_extra_arcs: int = 50_000  # plus this many.
    restarts_everywhere: bool = True  # FM then restarts from the whole boundary, not only where nodes were moved.
    thorough: bool = True  # FM follows label propagation, and several constraints get rounds for fewer neighbours.
    dense_arcs: int = 500_000  # A dense level, which a thorough run refines greedily, has more arcs than this,
    dense_degree: int = 30  # a mean degree above this, which coarse meshes stay below,
    dense_growth: float = 1.5  # and above this many times the finest level's.
    parts_per_group: int = 32  # Parallel FM gives each thread a group of about this many parts.
    min_parallel_seeds: int = 1_500  # With fewer seed nodes, FM stays on one thread.
    cyclic_exchange_part_size: int = 16  # Cyclic exchanges run where the mean part has at most this many nodes.
    cyclic_exchange_passes: int = 8  # They stop after this many passes.
    # Several constraints
    multipliers: MultiplierConfig = _K_WAY_MULTIPLIERS
    bisection_multipliers: MultiplierConfig = _BISECTION_MULTIPLIERS  # This is for a bisection's coarsest level,
    projection_multipliers: MultiplierConfig = _PROJECTION_MULTIPLIERS  # and this for its finer ones.
    settling_sweeps: int = 300  # The finest level gets up to this many more sweeps to meet its bounds.
    scattered_neighbour_rounds: int = 3  # Parts lie in pieces here, so this many rounds lower their neighbours unasked.
    # Label propagation
    irregular: bool = False  # Label propagation coarsens and refines. `evolution` turns this on
    irregular_degree_variation: float = 0.6  # where the degrees' coefficient of variation reaches this.
    small_cut_share: float = 0.03  # Matching gets a run too if less than this share of the edge weight is cut.
    irregular_fm: FmConfig = _IRREGULAR_FM  # Long searches gain next to nothing after label propagation,
    irregular_repetitions: int = 2  # and neither do more competing runs than this.
    cluster_growth: float = 16  # A cluster may weigh this many times its level's mean node.
    cluster_rounds: int = 2  # Clustering visits each node this often.
    propagation_rounds: int = 20  # Refinement makes this many rounds on each level.
    propagation_overload: float = 0.25  # Within a round, a part may exceed its limit by this share.
    propagation_temperature: float = 0.4  # At first, a move may lose up to this share of a node's inner edges.
    price_memory: float = 0.5  # The price of entering a full part falls by this factor in each round.
    # Simulated annealing, whose temperatures count in mean edge weights times the root of the mean degree
    tiny_nodes: int = 100  # A graph with fewer nodes gets one plain run, which is then annealed
    tiny_sweeps: int = 800  # in this many sweeps,
    tiny_temperatures: tuple[float, float] = (1.0, 0.1)  # which cool geometrically between these temperatures.
    tiny_bisection_coolings: int = 8  # A bisection freezes sooner, so it shares the sweeps among this many coolings,
    tiny_bisection_temperatures: tuple[float, float] = (0.6, 0.1)  # each between these temperatures.
    tiny_arc_visits: int = 300_000  # A dense one gets only as many sweeps as fit in this many arcs.
    bisection_sweeps: int = 0  # The best bisection is annealed in this many sweeps,
    bisection_arc_visits: int = 200_000_000  # or as many as fit in this many arcs,
    bisection_temperatures: tuple[float, ...] = (0.25, 0.35)  # once from each of these temperatures
    final_temperature: float = 0.05  # down to this one.
    # Evolution
    population: int = 1  # At least this many independent runs are made.
    generations: int = 0  # The best are combined with the others this often.
    small_graph_work: int = 10_000  # A small graph gets as many runs as fit in this many arcs × parts,
    small_graph_runs: int = 8  # up to this many.
    hub_degree_variation: float = 0.75  # A graph has hubs if its degrees' coefficient of variation reaches this.
    hub_shares: tuple[float, ...] = (1 / 128, 1 / 48, 1 / 32)  # Extra runs pin hubs that fill these shares of a part.
    # Contiguity, repartitioning, few neighbours and bin packing
    contiguous_attempts: int = 4  # This many partitions are tried for contiguous, balanced parts.
    contiguous_flows: int = 30  # Diffusion balances them by at most this many flows, and ejection chains do the rest.
    contiguous_multipliers: MultiplierConfig = _CONTIGUOUS_MULTIPLIERS  # This is for several constraints,
    contiguous_contraction_limit: int = 60  # from a level with about this many nodes in each part.
    corridor_rounds: int = 12  # There, parts that lack a weight are led to it at most this often,
    corridor_fill: float = 0.85  # while one has less than this much of its share.
    hubless_excess: float = 0.1  # If it leaves more excess than this share of a part, hubs' edges are set aside,
    hubless_cut: float = 1.15  # at up to this many times the cut.
    connectivity_search_nodes: int = 2_000  # The test whether a move splits a part visits at most this many nodes.
    chain_visits: int = 20  # Ejection chains stop after this many visits for each node,
    chain_extra_visits: int = 500_000  # plus this many.
    branch_rounds: int = 2_000  # Whole branches then move in at most this many rounds.
    branch_patience: int = 60  # That search ends after this many visits for each arc without progress,
    branch_extra_patience: int = 2_000_000  # plus this many.
    migration: MigrationConfig = _DEFAULT_MIGRATION
    neighbour_cut_allowance: float = 1.03  # The cut may grow by this factor to give parts fewer neighbours.
    filling_goals: int = 8  # Where the floors are out of reach, at most this many lower ones are tried.
    filling_rounds: int = 4  # Moves and swaps take turns this often to reach each.
    filling_pairs: int = 5_000  # A part that is short tries about this many swaps in a turn.
    outer_slack: float = 0.75  # A hierarchy's outer level, whose cut is dearest, uses this share of the imbalance left.
    outer_runs: int = 2  # The split among the machines is the best of this many.
    packing_swaps: int = 2_000  # Bin packing swaps at most this many pairs of nodes.
    packing_candidates: int = 32  # Each swap tries at most this many distinct node weights.
    packing_search_nodes: int = 400  # Backtracking packs at most this many heavy nodes,
    packing_search_steps: int = 100_000  # in at most this many steps.


ROUGH_JOIN_THRESHOLD = 1.05
LEAST_PROGRESS = 0.02  # Balancing makes progress only if it removes this share of what is out of bounds.
GREEDY_FM = FmConfig(fruitless_moves=0, largest_loss=0.0, retries=0, largest_first_loss=0.0)
_FAST_FM = FmConfig(fruitless_moves=15, retries=0, largest_first_loss=0.0)
_FAST = PartitionConfig(
    join_threshold=ROUGH_JOIN_THRESHOLD,
    max_spectral_nodes=0,
    repetitions=1,
    fm=_FAST_FM,
    unconstrained_share=0,
    restarts_everywhere=False,
    thorough=False,
    propagation_rounds=8,
    cyclic_exchange_part_size=4,
)
_STRONG = PartitionConfig(repetitions=2, fm=FmConfig(fruitless_moves=50), population=8, generations=6)
PRESETS = {"fast": _FAST, "default": PartitionConfig(), "strong": _STRONG}
_UNCONSTRAINED_ARCS_A_PART = 1_000  # Small parts are full sooner, so they gain most from unconstrained refinement.
_CYCLIC_EXCHANGE_ARCS = 500_000  # A pass is slow, so a large graph gets only as many as fit in about this many arcs.
_MIN_ARCS_FOR_FAST = 100_000  # Below this, the default takes only some hundredths of a second.
_LARGE_MESH_ARCS = 300_000
_LARGE_PART_NODES = 1_000


def config_for(name: str, arcs: int, parts: int) -> PartitionConfig:
    if name == "strong" and parts == 2:  # A bisection is cheap, and depends most on luck.
        return replace(_STRONG, population=12, generations=9, bisection_sweeps=10_000)
    config = PRESETS["default" if name == "fast" and arcs < _MIN_ARCS_FOR_FAST else name]
    if name == "strong":
        return config
    return replace(
        config,
        unconstrained_extra_arcs=max(config.unconstrained_extra_arcs, _UNCONSTRAINED_ARCS_A_PART * parts),
        cyclic_exchange_passes=min(_CYCLIC_EXCHANGE_ARCS // (arcs + 1) + 1, config.cyclic_exchange_passes),
    )


def for_mesh(config: PartitionConfig, nodes: int, arcs: int, parts: int) -> PartitionConfig:
    """A large mesh has so many levels to mend its cut on that a smaller coarsest level does as well.

    Large parts also gain next to nothing from more than two competing runs, from a second search of each level, or
    from gentle steps between the finest levels.
    """
    if arcs < _LARGE_MESH_ARCS or config.generations:
        return config
    config = replace(config, contraction_limit=min(max(16, 128 // parts), config.contraction_limit))
    if nodes < _LARGE_PART_NODES * parts:
        return config
    return replace(config, repetitions=min(config.repetitions, 2), restarts_everywhere=False, rough_part_size=300)


class Schedule(NamedTuple):
    """The temperature falls evenly from `hottest` to `coldest`, in units of the mean cost of a net or a cut edge."""

    sweeps: int
    hottest: float
    coldest: float


class NeighbourConfig(NamedTuple):
    """These steer the search for fewer neighbours."""

    schedule: Schedule = Schedule(20, 0.45, 0.2)
    penalty: float = 6  # An edge across a barred contact costs this many others.
    rounds: int = 16
    failures: int = 4  # The search ends after this many rounds in a row that gain nothing.
    first_step: float = 0.1  # A round tries to lower the maximum by this share, until one fails.
    sides: int = 8  # At most this many parts around a barred contact may make new contacts.
    stubbornness: int = 4  # A contact that survives a round counts as this many times its size from then on.


NEIGHBOURS = NeighbourConfig()
VOLUME_SCHEDULES = {
    "fast": Schedule(30, 0.5, 0.2),
    "default": Schedule(120, 0.6, 0.2),
    "strong": Schedule(800, 0.7, 0.2),
}
