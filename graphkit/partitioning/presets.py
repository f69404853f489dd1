"""What runs for each effort and kind of input. The values are empirical.

`Fm` and `LabelPropagation` balance the partition themselves, with `Balancer`. The refiners for the volume and for fewer
neighbours depend on the request, so `kway.py` adds them.
"""

from dataclasses import replace
from typing import Literal

from graphkit.partitioning.annealing import Schedule
from graphkit.partitioning.kernels.fm import StoppingRule
from graphkit.partitioning.pipeline import Coarsener, InitialPartitioner, Pipeline, Search
from graphkit.partitioning.refiners.bodies import WholeBodies
from graphkit.partitioning.refiners.contiguity import Reconnection
from graphkit.partitioning.refiners.cyclic_exchange import CyclicExchange
from graphkit.partitioning.refiners.filling import Filling
from graphkit.partitioning.refiners.flows import Flows
from graphkit.partitioning.refiners.fm import Fm
from graphkit.partitioning.refiners.label_propagation import LabelPropagation
from graphkit.partitioning.refiners.multipliers import Multipliers
from graphkit.partitioning.refiners.packing import BinPacking
from graphkit.partitioning.refiners.stretching import Stretching
from graphkit.sparse.csr import Level
from graphkit.sparse.degrees import is_irregular

Effort = Literal["fast", "default", "strong"]

_TINY_NODES = 100
_SPARSE_DEGREE = 5  # FM is cheap enough for a network too below this mean degree,
_SPARSE_ARCS = 500_000  # or below this many arcs.
_DENSE_DEGREE = 20  # Above this mean degree, FM's gain cache costs more than it is worth.
_HALVED_PARTS = 8  # Fewer parts may have no use for the plane between the halves, which would still attract them.
_SMALL_ARCS = 100_000  # Below this, the default takes only some hundredths of a second.
_SMALL_WORK = 10_000  # A small graph gets as many runs as fit in this many arcs × parts,
_MOST_SMALL_RUNS = 8  # up to this many.
_ANNEALING_ARCS = 100_000_000  # A network's strong bisection is annealed in as many sweeps as fit in this many arcs,
_MOST_SWEEPS = 6_000  # up to this many.

_UNCONSTRAINED_FM = Fm(overload=0.06)
_SHORT = StoppingRule(fruitless_moves=15, largest_loss=0.5, largest_first_loss=0.0, retries=0)
_GREEDY = StoppingRule(fruitless_moves=0, largest_loss=0.0, largest_first_loss=0.0, retries=0)
_BALANCING = (BinPacking(), Filling())
_FINAL = (*_BALANCING, CyclicExchange(part_size=16), WholeBodies((Fm(), *_BALANCING)))

MESH = Pipeline(
    coarsener=Coarsener(nodes_per_part=25),
    initial=InitialPartitioner(attempts=6),
    refiners=(_UNCONSTRAINED_FM,),
    final_refiners=_FINAL,
    search=Search(coarse_runs=4),
)
FAST_MESH = replace(
    MESH,
    coarsener=Coarsener(nodes_per_part=25, join_threshold=1.05),
    refiners=(Fm(_SHORT, overload=0.1),),
    search=Search(),
)
DENSE_MESH = replace(MESH, refiners=(LabelPropagation(sweeps=16, temperature=0.75),))
FAST_DENSE_MESH = replace(FAST_MESH, refiners=(LabelPropagation(sweeps=6, temperature=0.75),))

NETWORK = replace(
    MESH,
    coarsener=Coarsener(nodes_per_part=45, cluster_growth=16),
    refiners=(LabelPropagation(sweeps=14, temperature=0.4, overload=0.25),),
    search=Search(),
)
FAST_NETWORK = replace(NETWORK, refiners=(LabelPropagation(sweeps=7, temperature=0.4, overload=0.25),))
SPARSE_NETWORK = replace(NETWORK, refiners=(*NETWORK.refiners, Fm(_SHORT)), search=Search(coarse_runs=2))
SMALL_NETWORK = replace(SPARSE_NETWORK, refiners=(*NETWORK.refiners, Fm()))

SEVERAL_CONSTRAINTS = Pipeline(
    coarsener=Coarsener(nodes_per_part=45, slack=0),
    initial=InitialPartitioner(attempts=2, rounds=1, annealing=Multipliers(temperature=0.8, visits_interior=True)),
    refiners=(Multipliers(far_share=0.02),),
    final_refiners=(Multipliers(far_share=0.02, settling_sweeps=300), Fm(), *_FINAL),
    search=Search(coarse_runs=4),
)

_COOLING = Multipliers(sweeps=300, temperature=1.5, far_share=0.15, visits_interior=True, settling_sweeps=20)
TINY = Pipeline(
    coarsener=Coarsener(nodes_per_part=_TINY_NODES),
    initial=InitialPartitioner(attempts=8, rounds=_TINY_NODES.bit_length()),
    refiners=(Fm(), replace(_COOLING, temperature=5, penalties=(0.3, 4)), _COOLING, Fm()),
    final_refiners=_FINAL,
    search=Search(),
)

SPECTRAL = replace(MESH, final_refiners=_BALANCING)

STRONG_SEARCH = Search(coarse_runs=2, population=8, generations=6)

VOLUME_SCHEDULES = {
    "fast": Schedule(30, 0.5, 0.2),
    "default": Schedule(120, 0.6, 0.2),
    "strong": Schedule(800, 0.7, 0.2),
}


def pipeline_for(effort: Effort, level: Level, parts: int) -> Pipeline:
    """Return the preset that suits the effort and the graph."""
    nodes, constraints = level.loads.shape
    arcs = len(level.graph.indices)
    is_fast = effort == "fast" and arcs >= _SMALL_ARCS
    if constraints > 1:
        pipeline = replace(SEVERAL_CONSTRAINTS, search=Search()) if is_fast else SEVERAL_CONSTRAINTS
    elif nodes < _TINY_NODES:
        return replace(TINY, search=STRONG_SEARCH) if effort == "strong" else TINY
    elif is_irregular(level.graph):
        pipeline = FAST_NETWORK if is_fast else _for_network(nodes, arcs)
    elif arcs > _DENSE_DEGREE * nodes:
        pipeline = FAST_DENSE_MESH if is_fast else DENSE_MESH
    else:
        pipeline = FAST_MESH if is_fast else MESH
    if parts >= _HALVED_PARTS and not pipeline.coarsener.propagates_labels:
        pipeline = replace(pipeline, coarsener=replace(pipeline.coarsener, keeps_halves_apart=True))
    if effort == "strong":
        return _strong(pipeline, arcs, parts) if constraints == 1 else replace(pipeline, search=STRONG_SEARCH)
    runs = min(max(_SMALL_WORK // (arcs * parts + 1), 1), _MOST_SMALL_RUNS)
    return replace(pipeline, search=replace(pipeline.search, population=runs))


def _for_network(nodes: int, arcs: int) -> Pipeline:
    """Return the preset with as much FM as a network of this size can afford."""
    if arcs < _SMALL_ARCS:
        return SMALL_NETWORK
    return SPARSE_NETWORK if arcs < max(_SPARSE_ARCS, _SPARSE_DEGREE * nodes) else NETWORK


def _strong(pipeline: Pipeline, arcs: int, parts: int) -> Pipeline:
    """Return the pipeline with more runs, each of which ends every level with FM.

    A bisection depends most on luck, so it gets many runs from varied starts. Flows then shift long stretches of its
    boundary, and in a network annealing moves groups of hubs, neither of which a search of a few dozen moves does.
    """
    is_network = pipeline.coarsener.propagates_labels
    refiners = (*NETWORK.refiners, _UNCONSTRAINED_FM) if is_network else (_UNCONSTRAINED_FM,)
    if parts > 2:
        refiners = (*DENSE_MESH.refiners, *refiners) if pipeline.refiners == DENSE_MESH.refiners else refiners
        return replace(pipeline, refiners=refiners, search=STRONG_SEARCH)
    sweeps = min(_ANNEALING_ARCS // (arcs + 1) + 1, _MOST_SWEEPS)
    annealing = Multipliers(sweeps, temperature=2.5, penalties=(0.1, 1), visits_interior=True, settling_sweeps=50)
    flows = Flows(widths=(0.3, 0.1, 0.03), refiners=(Fm(),))
    coarseners = tuple(Coarsener(nodes, threshold) for nodes in (25, 200) for threshold in (0.6, 1.05))
    return Pipeline(
        coarsener=pipeline.coarsener,
        initial=InitialPartitioner(attempts=1),
        refiners=refiners,
        final_refiners=(annealing, annealing, _UNCONSTRAINED_FM, *_FINAL) if is_network else (flows, *_FINAL),
        search=Search(population=50, generations=6, other_coarseners=coarseners, finalist_refiners=(flows,)),
    )


def contiguous(pipeline: Pipeline, constraints: int) -> Pipeline:
    """Return the pipeline that makes every part connected. It has final refiners of its own, which split no part.

    A mesh with one constraint is also made contiguous on each level. The coarse levels get little slack, since a
    branching domain may have no good cut near one that is unbalanced.
    """
    is_network = pipeline.coarsener.propagates_labels
    fm = Fm(_GREEDY if is_network else StoppingRule(), keeps_connected=True)
    final_refiners = (Reconnection(), Filling(keeps_connected=True), fm)
    if constraints > 1:
        return replace(pipeline, final_refiners=(Stretching(), *final_refiners))
    return replace(
        pipeline,
        coarsener=replace(pipeline.coarsener, slack=1),
        refiners=pipeline.refiners if is_network else (*pipeline.refiners, Reconnection(), fm),
        final_refiners=final_refiners,
        search=replace(pipeline.search, coarse_runs=4, other_coarseners=(), finalist_refiners=()),
    )
