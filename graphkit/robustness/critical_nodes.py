"""The nodes whose loss cuts off most others."""

from collections.abc import Hashable, Mapping
from typing import Annotated, Any, ClassVar

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.model.graph import Nodes
from graphkit.model.node_sets import plain
from graphkit.model.options import Range, Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.robustness.depth_first import depth_first
from graphkit.robustness.weak_links import worst_nodes
from graphkit.runtime.arrays import Ints


@result_class
class CriticalNodes(Result):
    """The result of `critical_nodes`.

    Attributes:
        nodes: The ids of the most critical nodes, worst first. Only articulation points are listed.
        cut_off: For each of `nodes`, how many nodes its removal separates from the largest remaining piece of its
            component.
        node_cut_off: The same count for every node of the graph.
        articulation_point_count: The number of articulation points in the graph.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"cut_off": Column("node_cut_off", int)}

    articulation_point_count: int
    nodes: tuple[Hashable, ...]
    cut_off: Ints
    node_cut_off: Ints

    def figures(self) -> dict[str, Any]:
        pairs = zip(self.nodes, self.cut_off.tolist(), strict=True)
        return super().figures() | {"nodes": [{"id": plain(node), "cut_off": cut_off} for node, cut_off in pairs]}


@checked
def critical_nodes(
    graph: object, count: Annotated[int, Range(at_least=1)] = 5, *, seed: Seed = 0, threads: Threads = None
) -> CriticalNodes:
    """Find the articulation points whose removal would disconnect most nodes.

    Args:
        count: The maximum number of nodes to list.
        seed: Has no effect: there is no random choice.

    >>> import networkx as nx
    >>> result = critical_nodes(nx.karate_club_graph())
    >>> result.nodes, result.cut_off.tolist()
    ((0,), [6])
    """
    graph = undirected_graph(graph)
    search = depth_first(rows_of(graph))
    return describe_critical_nodes(graph, search.by_node(search.cut_off), count)


def describe_critical_nodes(graph: Nodes, cut_off: Ints, count: int) -> CriticalNodes:
    ranked = worst_nodes(cut_off)
    return CriticalNodes(
        source=graph,
        articulation_point_count=len(ranked),
        nodes=tuple(graph.ids[node] for node in ranked[:count].tolist()),
        cut_off=cut_off[ranked[:count]],
        node_cut_off=cut_off,
    )
