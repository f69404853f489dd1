"""Balanced k-way partitioning. `kway` drives it, and `multilevel` describes the method and gives its references."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, cast

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import node_weights_of, rows_of, undirected_graph
from graphkit.arguments.node_values import part_numbers
from graphkit.model.errors import InvalidOption, NotConverged
from graphkit.model.graph import Graph, Nodes
from graphkit.model.options import NodeValues, Range, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.model.tables import Table
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.hierarchy import checked_hierarchy, hierarchy_cuts
from graphkit.partitioning.interfaces import Interfaces
from graphkit.partitioning.kway import find_parts
from graphkit.partitioning.refiners.volume import node_sizes, volume_of
from graphkit.partitioning.request import PartitionRequest
from graphkit.partitioning.together import check_groups, groups_of
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.crossing import crossing_edges
from graphkit.sparse.csr import FREE
from graphkit.sparse.groups import loads_by_group

PartCount = Annotated[int, Range(at_least=1)]


@result_class
class Partition(Result):
    """The result of `partition`: each node's part, and the quality of the partition.

    Attributes:
        labels: Each node's part, from 0 to `parts` − 1.
        parts: The number of parts.
        edge_cut: The total weight of the edges between parts.
        imbalance: How far the fullest part exceeds its target weight, in the worst constraint: 0.03 means 3%.
        lightest: The lowest ratio of a part's weight to its target. It is below `min_fill` if that could not be met.
        communication_volume: The sum of the sizes of all halos, with each node counted by its `node_size`.
        hierarchy_cuts: The edge cut at each level of `hierarchy`, top level first. It is None without that option.
        max_halo: The size of the largest halo. A part's halo is the outside nodes that are adjacent to it.
        max_neighbors: The largest number of parts that are adjacent to one part.
        piece_count: The number of connected pieces in all parts. It equals `parts` if every part is connected.
        moved: The number of nodes that left their `initial` part. It is None without that option.
        moved_afresh: The number that would have moved after partitioning from scratch and renumbering the parts to
            match.
        part_weights: Each part's weight. With several balance constraints, there is a column for each.
        part_pieces: The number of connected pieces in each part.
        neighbors: For each part, the parts that are adjacent to it.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"part": Column("labels", int)}
    EDGES: ClassVar = {"weight": float, "source_part": int, "target_part": int}
    GROUPS: ClassVar = Groups("labels", {"weight": float, "pieces": int, "neighbors": int})

    parts: int
    edge_cut: float
    imbalance: float
    lightest: float
    communication_volume: int
    hierarchy_cuts: tuple[float, ...] | None
    max_halo: int
    max_neighbors: int
    piece_count: int
    moved: int | None
    moved_afresh: int | None
    labels: Ints
    part_weights: Floats
    part_pieces: Ints
    neighbors: tuple[tuple[int, ...], ...]

    def figures(self) -> dict[str, Any]:
        return super().figures() | ({"hierarchy_cuts": list(self.hierarchy_cuts)} if self.hierarchy_cuts else {})

    def edge_columns(self) -> Table:
        """Return the cut edges, the heaviest first."""
        cut = crossing_edges(cast(Graph, self.source), self.labels)
        return cut | {"source_part": self.labels[cut["source"]], "target_part": self.labels[cut["target"]]}

    def group_columns(self) -> Table:
        """`weight` is that of the first balance constraint, and `neighbors` counts the parts that touch."""
        in_use = np.flatnonzero(np.bincount(self.labels))
        return {
            "weight": self.part_weights.reshape(self.parts, -1)[in_use, 0],
            "pieces": self.part_pieces[in_use],
            "neighbors": np.array([len(self.neighbors[part]) for part in in_use], np.int64),
        }

    def _headline(self) -> Mapping[str, object]:
        return {"parts": self.parts, "edge_cut": self.edge_cut, "imbalance": self.imbalance, "lightest": self.lightest}


@checked
def partition(
    graph: object,
    parts: PartCount | None = None,
    *,
    imbalance: Annotated[float, Range(at_least=0)] | Sequence[float] = 0.03,
    min_fill: Annotated[float, Range(at_least=0, at_most=1)] | None = None,
    effort: Literal["fast", "default", "strong"] = "default",
    contiguous: bool = False,
    method: Literal["multilevel", "spectral"] = "multilevel",
    shares: Sequence[float] | None = None,
    pinned: NodeValues | None = None,
    initial: NodeValues | None = None,
    migration_cost: Annotated[float, Range(at_least=0)] | None = None,
    few_neighbors: bool = False,
    objective: Literal["cut", "volume"] = "cut",
    node_size: NodeValues | None = None,
    hierarchy: Sequence[int] | None = None,
    together: NodeValues | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> Partition:
    """Split the graph into balanced parts, cutting as little edge weight as possible.

    No part is empty, and none weighs more than (1 + imbalance)·⌈total/parts⌉. With fractional node weights,
    total/parts is not rounded up. If that bound or contiguity cannot be met, `NotConverged` is raised with the reason
    and the best result. No part weighs less than ⌊min_fill·total/parts⌋, as far as node weights, pinned nodes and
    contiguity allow.

    Args:
        parts: The number of parts. It may be left out if `hierarchy` is given.
        imbalance: How far a part may exceed its target weight: 0.03 means 3%. A list gives a value for each balance
            constraint.
        min_fill: The smallest weight of a part, as a fraction of its target. The default is 1 − imbalance, and 0 means
            no lower bound.
        effort: More effort takes longer and gives a smaller cut. Below 50,000 edges, fast does the same as default.
        contiguous: Make every part connected.
        method: Multilevel k-way partitioning, or recursive spectral bisection.
        shares: Each part's target, as a fraction of the total weight. They must sum to 1, and are equal by default.
        pinned: The part that each fixed node must be in. A node with -1 or no value is free.
        initial: An existing partition to rebalance, with any number of parts. Few nodes move, and parts keep their
            numbers.
        migration_cost: With `initial`, the percentage of the cut that moving 1% of the nodes must save. By default few
            nodes move, as long as the cut stays within 1.12 times that of a partition from scratch.
        few_neighbors: Reduce the largest number of neighbouring parts, at a cost of up to 3% in the objective.
        objective: Minimise the edge cut or the communication volume.
        node_size: How much each node counts in the communication volume. The default is 1.
        hierarchy: The number of blocks at each level of the hardware, such as 2,4 for two machines of four cores. Their
            product is the number of parts, and each machine's parts have consecutive numbers.
        together: Groups of nodes that must share a part: lists of ids, or a label for each node, where -1 means no
            group.

    >>> import networkx as nx
    >>> partition(nx.grid_2d_graph(8, 8), 4)
    Partition(64 nodes, parts=4, edge_cut=16, imbalance=0, lightest=1)
    """
    parts = part_count(parts, hierarchy)
    needs = (pinned, initial, node_size, together)
    graph = undirected_graph(graph, parts, f"A partition into {parts:,} parts", needs=needs)
    if initial is not None and hierarchy is not None:
        raise InvalidOption("A hierarchy is partitioned afresh: give initial or hierarchy, not both.")
    if initial is not None and method == "spectral":
        raise InvalidOption("Spectral bisection starts afresh: give initial or method='spectral', not both.")
    node_weights = node_weights_of(graph)
    check_imbalance(imbalance, node_weights.shape[1])
    if initial is None and migration_cost is not None:
        raise InvalidOption("migration_cost is the cost of leaving a part of initial: give initial too.")
    most_parts = max(parts, graph.node_count)
    request = PartitionRequest(
        node_weights=node_weights,
        fractions=fractions_of(shares, parts),
        imbalance=imbalance,
        min_fill=min_fill,
        pins=_pins(graph, pinned, parts),
        initial=None if initial is None else part_numbers(graph, initial, "initial", most_parts, may_lack=False),
        migration_cost=migration_cost,
        contiguous=contiguous,
        few_neighbours=few_neighbors,
        spectral=method == "spectral",
        effort=effort,
        by_volume=objective == "volume",
        node_sizes=None if node_size is None else node_sizes(graph, node_size),
        hierarchy=() if hierarchy is None else checked_hierarchy(hierarchy, parts),
        together=None if together is None else groups_of(graph, together),
    )
    balance = BalanceConstraint.of(request.node_weights, request.fractions, imbalance, min_fill)
    if request.together is not None:
        check_groups(graph, request.together, request.pins, request.node_weights, balance.limits, contiguous)
    labels, interfaces, obstacle, moved_afresh = find_parts(rows_of(graph), request, seed)
    moved = None if request.initial is None else int(np.count_nonzero(labels != request.initial))
    result = describe_partition(graph, labels, interfaces, request.node_weights, balance, request.fractions)
    result = replace(result, moved=moved, moved_afresh=moved_afresh)
    if request.node_sizes is not None:
        result = replace(result, communication_volume=volume_of(rows_of(graph), labels, request.node_sizes))
    if request.hierarchy:
        result = replace(result, hierarchy_cuts=hierarchy_cuts(rows_of(graph), labels, request.hierarchy))
    return require_feasible(result, request, balance, obstacle)


def part_count(parts: int | None, hierarchy: Sequence[int] | None = None) -> int:
    if parts is not None:
        return parts
    if hierarchy is None:
        raise InvalidOption("partition needs the option 'parts', or a hierarchy.")
    return math.prod(checked_hierarchy(hierarchy, math.prod(hierarchy)))


def require_feasible(
    result: Partition, request: PartitionRequest, balance: BalanceConstraint, obstacle: str | None
) -> Partition:
    is_overfull = (result.part_weights.reshape(balance.limits.shape) > balance.limits).any()
    if is_overfull or (request.contiguous and result.piece_count > result.parts):
        raise NotConverged(_why_not(result.source, request, balance, obstacle, result), best=result)
    return result


def describe_partition(
    graph: Nodes,
    labels: Ints,
    interfaces: Interfaces,
    node_weights: Floats,
    balance: BalanceConstraint,
    fractions: Floats,
) -> Partition:
    loads = loads_by_group(labels, node_weights, balance.parts)
    return Partition(
        source=graph,
        parts=balance.parts,
        edge_cut=interfaces.edge_cut,
        imbalance=max(float((loads / balance.shares).max()) - 1, 0.0),
        lightest=float((loads / (fractions[:, None] * loads.sum(axis=0))).min()),
        communication_volume=int(interfaces.halos.sum()),
        max_halo=int(interfaces.halos.max()),
        hierarchy_cuts=None,
        max_neighbors=max(map(len, interfaces.neighbours)),
        piece_count=int(interfaces.pieces.sum()),
        moved=None,
        moved_afresh=None,
        labels=labels,
        part_weights=loads[:, 0] if loads.shape[1] == 1 else loads,
        part_pieces=interfaces.pieces,
        neighbors=interfaces.neighbours,
    )


def check_imbalance(imbalance: float | Sequence[float], constraints: int) -> None:
    if isinstance(imbalance, Sequence) and len(imbalance) != constraints:
        raise InvalidOption(
            f"imbalance lists {len(imbalance)} values, but needs one for each balance constraint, "
            f"of which the graph has {constraints}."
        )


def fractions_of(shares: Sequence[float] | None, parts: int) -> Floats:
    if shares is None:
        return np.full(parts, 1 / parts)
    if len(shares) != parts:
        raise InvalidOption(f"shares has {len(shares)} entries for {parts} parts.")
    for part, share in enumerate(shares):
        if not share > 0:
            raise InvalidOption(f"Part {part} has the share {share}; each must be above zero.")
    if not math.isclose(total := sum(shares), 1, abs_tol=1e-4):
        raise InvalidOption(f"shares must sum to 1, not {total:.6g}.")
    return np.array([share / total for share in shares])


def _pins(graph: Graph, pinned: NodeValues | None, parts: int) -> Ints:
    if pinned is None:
        return np.full(graph.node_count, FREE, np.int32)
    pins = part_numbers(graph, pinned, "pinned", parts, may_lack=True)
    free, unclaimed = np.count_nonzero(pins == FREE), parts - len(np.unique(pins[pins != FREE]))
    if free < unclaimed:
        raise InvalidOption(f"pinned leaves {free} free nodes for {unclaimed} parts that have no pinned node.")
    return pins


def _why_not(
    graph: Nodes, request: PartitionRequest, balance: BalanceConstraint, obstacle: str | None, best: Partition
) -> str:
    weights, largest = request.node_weights, balance.limits.max(axis=0)
    is_pinned = request.pins != FREE
    pinned_loads = loads_by_group(request.pins[is_pinned], weights[is_pinned], best.parts)
    if (weights > largest).any():
        node, constraint = np.unravel_index((weights / largest).argmax(), weights.shape)
        cause = (
            f"Node {graph.ids[int(node)]!r} weighs {weights[node, constraint]:g}, "
            f"but a part may weigh only {largest[constraint]:g}."
        )
    elif (pinned_loads > balance.limits).any():
        cause = f"The nodes pinned to part {np.argwhere(pinned_loads > balance.limits)[0, 0]} weigh more than it may."
    elif obstacle:
        cause = f"The input rules out {best.parts} contiguous, balanced parts: {obstacle}."
    elif request.contiguous:
        cause = f"No split into {best.parts} contiguous, balanced parts was found, though one may exist."
    else:
        items = "node weights" if request.together is None else "groups of together"
        cause = f"No way was found to pack the {items} into {best.parts} balanced parts."
    return (
        f"{cause} The best result has an imbalance of {best.imbalance:.3g} and {best.piece_count} pieces: "
        "allow that, or ask for another number of parts."
    )
