"""Components, and how well each holds together."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.eigensolver.components import Spectra, piece_values
from graphkit.eigensolver.convergence import require_converged
from graphkit.eigensolver.fringe import Fringe
from graphkit.model.graph import Nodes
from graphkit.model.node_sets import IN_A_SUMMARY, NodeSets, plain
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.model.tables import Table, TableName
from graphkit.robustness.weak_links import WeakLinks, weak_links
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.steps import run_steps
from graphkit.sparse.groups import components


@result_class
class Connectivity(Result):
    """The result of `connectivity`: components, bridges, articulation points and biconnected blocks.

    Attributes:
        algebraic_connectivity: λ2 of the whole graph. It is 0 if the graph is disconnected.
        component_count: The number of connected components.
        largest_component_size: The number of nodes in the largest component.
        largest_component_connectivity: λ2 of the largest component.
        bridge_count: The number of bridges, which are edges whose removal disconnects a component.
        articulation_point_count: The number of articulation points, which are nodes whose removal disconnects a
            component.
        block_count: The number of biconnected blocks.
        labels: Each node's component.
        node_values: For each node, λ2 of its component. It is 0 for an isolated node.
        is_articulation: For each node, whether it is an articulation point.
        node_cut_off: For each node, how many nodes its removal separates from the largest remaining piece of its
            component.
        bridges: The bridges, as pairs of node ids.
        bridge_ends: The positions in `ids` of each bridge's two nodes. The bridge that disconnects most nodes comes
            first.
        bridge_cut_off: The number of nodes on each bridge's smaller side.
        bridge_chains: Each bridge's chain. A chain is a run of successive bridges that disconnect much the same nodes.
        blocks: The nodes of each biconnected block. A bridge is a block of two nodes.
        articulation_points: The ids of the articulation points. The one that disconnects most nodes comes first.
        fringe: If the Fiedler vector is localised on a few nodes, `fringe.nodes` lists them. `fringe.core_connectivity`
            is λ2 of the largest component's 2-core.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "component": Column("labels", int),
        "algebraic_connectivity": Column("node_values", float),
        "articulation": Column("is_articulation", bool),
        "cut_off": Column("node_cut_off", int),
    }
    EDGES: ClassVar[Mapping[str, type]] = {"cut_off": int, "chain": int}
    GROUPS: ClassVar[Groups] = Groups("labels", {})
    MAIN_TABLE: ClassVar[TableName] = "edges"

    algebraic_connectivity: float
    component_count: int
    largest_component_size: int
    largest_component_connectivity: float
    bridge_count: int
    articulation_point_count: int
    block_count: int
    labels: Ints
    node_values: Floats
    is_articulation: Flags
    node_cut_off: Ints
    bridge_ends: Longs
    bridge_cut_off: Ints
    bridge_chains: Ints
    bridges: NodeSets
    blocks: NodeSets
    articulation_points: tuple[Hashable, ...]
    fringe: Fringe

    def figures(self) -> dict[str, Any]:
        return super().figures() | self.fringe.figures()

    def _headline(self) -> Mapping[str, object]:
        return super().figures() | self.fringe.headline()

    def edge_columns(self) -> Table:
        sources, targets = self.bridge_ends.T
        return {"source": sources, "target": targets, "cut_off": self.bridge_cut_off, "chain": self.bridge_chains}

    def group_columns(self) -> Table:
        values = np.zeros(self.component_count)
        values[self.labels] = self.node_values
        return {"conductance": np.zeros(self.component_count), "algebraic_connectivity": values}

    def summary(self) -> dict[str, Any]:
        """With the worst bridges and articulation points, and for each list whether it leaves some out."""
        *figures, reading = super().summary().items()
        named = {"bridges": self.bridges, "articulation_points": self.articulation_points}
        lists: dict[str, Any] = {}
        for name, found in named.items():
            lists |= {name: plain(found[:IN_A_SUMMARY]), f"{name}_partial": len(found) > IN_A_SUMMARY}
        return dict([*figures, *lists.items(), reading])


@checked
def connectivity(graph: object, *, seed: Seed = 0, threads: Threads = None) -> Connectivity:
    """Find the components, their algebraic connectivity, and the bridges and articulation points.

    The algebraic connectivity is λ2, the second smallest eigenvalue of the Laplacian D − W (Fiedler 1973).

    >>> import networkx as nx
    >>> result = connectivity(nx.disjoint_union(nx.complete_graph(5), nx.path_graph(2)))
    >>> result.component_count, result.node_values.round(6).tolist(), result.bridges
    (2, [5.0, 5.0, 5.0, 5.0, 5.0, 2.0, 2.0], [(5, 6)])
    """
    graph = undirected_graph(graph)
    rows = rows_of(graph)
    # The search for weak links runs on one thread, and ends long before the eigensolver.
    steps: dict[str, Callable[[], object]] = {
        "spectra": lambda: piece_values(rows, components(rows), seed),
        "weak links": lambda: weak_links(rows, graph),
    }
    spectra, links = run_steps(steps, graph.node_count + len(graph.indices))
    return require_converged(describe_connectivity(graph, spectra, links), graph, spectra)


def describe_connectivity(graph: Nodes, spectra: Spectra, links: WeakLinks) -> Connectivity:
    bridges, node_cut_off, articulation_points, block_starts, block_nodes = links
    return Connectivity(
        source=graph,
        algebraic_connectivity=spectra.algebraic_connectivity,
        component_count=spectra.count,
        largest_component_size=int(np.count_nonzero(spectra.labels == 0)),
        largest_component_connectivity=float(spectra.values[0, 0]) if spectra.count else 0.0,
        bridge_count=len(bridges.ends),
        articulation_point_count=len(articulation_points),
        labels=spectra.labels,
        node_values=spectra.node_values,
        fringe=Fringe(graph, spectra),
        is_articulation=node_cut_off > 0,
        node_cut_off=node_cut_off,
        bridge_ends=bridges.ends,
        bridge_cut_off=bridges.cut_off,
        bridge_chains=bridges.chains,
        bridges=NodeSets.of_edges(graph.ids, bridges.ends),
        block_count=len(block_starts) - 1,
        blocks=NodeSets(graph.ids, block_starts, block_nodes),
        articulation_points=tuple(map(graph.ids.__getitem__, articulation_points.tolist())),
    )
