"""The edges whose loss does most damage: bridges, edges of cut pairs, and those that carry λ2."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import triu

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import InvalidInput
from graphkit.model.node_sets import NodeSets
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, result_class
from graphkit.model.tables import Table, ids_at
from graphkit.robustness.bridges import clear_parallel_edges, multiplicity, ranked_bridges
from graphkit.robustness.config import CONFIG
from graphkit.robustness.cut_pairs import CutPairs, best_of_each_class, cut_pairs
from graphkit.robustness.depth_first import DepthFirst, depth_first
from graphkit.robustness.edge_changes import EdgeTrials
from graphkit.robustness.edge_impact import EdgeCount, EdgeImpact
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.csr import Csr, as_matrix
from graphkit.sparse.groups import Subgraphs, components, group_count


@result_class
class CriticalEdges(EdgeImpact):
    """The result of `critical_edges`. `to_pandas("edges")` gives the whole table of edges.

    Attributes:
        edges: The first `count` rows of the edge table, as pairs of node ids. Bridges come first.
        cut_off: For each of `edges`, the number of nodes that its removal disconnects.
        values: For each of `edges`, λ2 of its component after its removal.
        is_end: For each node, whether it is an end of a critical edge.
        bridge_count: The number of bridges in the graph.
        component_size: The number of nodes in the largest component.
        algebraic_connectivity: λ2 of the largest component.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"on_critical_edge": Column("is_end", bool)}
    EDGES: ClassVar[Mapping[str, type]] = {
        "cut_off": int,
        "chain_length": int,
        "value": float,
        "at_risk": int,
        "partner_source": object,
        "partner_target": object,
    }

    bridge_count: int
    cut_off: Ints
    _rows: Table
    """The edge table, with nodes as positions."""

    def edge_columns(self) -> Table:
        has_partner = self._rows["at_risk"] > 0
        names = ("partner_source", "partner_target")
        partners = {name: ids_at(self.ids, self._rows[name]) for name in names}
        for ids in partners.values():
            ids[~has_partner] = None
        return {name: values.copy() for name, values in self._rows.items()} | partners

    def figures(self) -> dict[str, Any]:
        rows = self._edge_rows()
        edges = [{name: row[name] for name in ("source", "target", "value", "cut_off")} for row in rows]
        others = [{name: row[name] for name in row if name not in ("cut_off", "chain_length")} for row in rows]
        non_bridges = [other for other, row in zip(others, rows, strict=True) if not row["cut_off"]]
        return super().figures() | {"edges": edges[: len(self.edges)], "non_bridges": non_bridges}


@checked
def critical_edges(graph: object, count: EdgeCount = 5, *, seed: Seed = 0, threads: Threads = None) -> CriticalEdges:
    """Find the edges whose removal would disconnect most nodes or weaken the graph most.

    The edge table lists up to `count` edges of each of three kinds. First come the bridges that disconnect most nodes,
    with one from each chain of successive bridges. Then come the edges whose removal lowers the largest component's λ2
    most. Last come the edges that disconnect most nodes when a second edge is removed too.

    Args:
        count: The maximum number of edges of each kind.

    >>> import networkx as nx
    >>> result = critical_edges(nx.lollipop_graph(5, 3), 1)
    >>> result.edges, result.cut_off.tolist()
    ([(4, 5)], [3])
    """
    graph = undirected_graph(graph, 2, "Ranking edges")
    if not graph.edge_count:
        raise InvalidInput(f"Ranking edges needs an edge; the graph has {graph.node_count:,} nodes and none.")
    rows = rows_of(graph)
    search = depth_first(rows)
    clear_parallel_edges(graph, search)
    bridges = ranked_bridges(search)
    heads = np.unique(bridges.chains, return_index=True)[1][:count]
    ends, weights = _non_bridges(rows, search)
    copies = multiplicity(graph, ends)
    weights = weights / copies  # Parallel edges are lost one at a time.
    pairs = cut_pairs(search, ends, copies)

    labels = components(rows)
    blocks, owners = Subgraphs.of(rows, labels, group_count(labels)), labels[ends[:, 0]]
    nodes = blocks.nodes(0).astype(np.int64)
    largest = EdgeTrials(blocks.subgraph(0), seed)
    spectra = largest.spectra
    inside = np.flatnonzero(owners == 0)
    local_ends = np.cumsum(labels == 0)[ends[inside]] - 1
    likely = inside[largest.likely_losses(local_ends, weights[inside], pairs.classes[inside], count)]
    riskiest = _riskiest(pairs, likely, count)
    solves_all = graph.edge_count <= CONFIG.max_edges_for_pair_values or len(heads) + len(likely) < count
    tried, values = np.union1d(likely, riskiest) if solves_all else likely, np.full(len(ends), np.nan)
    for component in np.unique(owners[tried]).tolist():
        own = tried[owners[tried] == component]
        local_ends = np.searchsorted(blocks.nodes(component), ends[own])
        trials = EdgeTrials(blocks.subgraph(component), seed) if component else largest
        values[own] = trials.values_after(local_ends, -weights[own])
    lowest = best_of_each_class(pairs.classes, likely[np.argsort(values[likely], kind="stable")])[:count]
    is_listed = np.isin(pairs.partners[riskiest], lowest) | np.isin(riskiest, lowest)
    others = np.concatenate([lowest, riskiest[~is_listed]])

    listed = np.vstack([bridges.ends[heads], ends[others]])
    partners = np.vstack([bridges.ends[heads], ends[pairs.partners[others]]])
    table: Table = {
        "source": listed[:, 0],
        "target": listed[:, 1],
        "cut_off": np.pad(bridges.cut_off[heads], (0, len(others))),
        "chain_length": np.pad(np.bincount(bridges.chains)[: len(heads)], (0, len(others))),
        "value": np.pad(values[others], (len(heads), 0)),
        "at_risk": np.pad(pairs.at_risk[others], (len(heads), 0)),
        "partner_source": partners[:, 0],
        "partner_target": partners[:, 1],
    }
    result = CriticalEdges(
        source=graph,
        component_size=len(nodes),
        algebraic_connectivity=spectra.algebraic_connectivity,
        edges=NodeSets.of_edges(graph.ids, listed[:count]),
        values=table["value"][:count],
        is_end=np.isin(np.arange(graph.node_count), listed[:count]),
        bridge_count=len(bridges.ends),
        cut_off=table["cut_off"][:count],
        _rows=table,
    )
    return require_converged(result, graph, spectra, nodes)


def _non_bridges(graph: Csr, search: DepthFirst) -> tuple[Longs, Floats]:
    edges = triu(as_matrix(graph), format="coo")
    across = search.by_node(np.where(search.is_bridge, search.nodes[search.parent], -1))
    kept = (across[edges.row] != edges.col) & (across[edges.col] != edges.row)
    return np.column_stack([edges.row[kept], edges.col[kept]]).astype(np.int64), edges.data[kept]


def _riskiest(pairs: CutPairs, preferred: Longs, count: int) -> Longs:
    """Return an edge of the worst pair of each of the `count` worst cut classes. A tie goes to a `preferred` edge."""
    paired = np.flatnonzero(pairs.at_risk)
    order = paired[np.argsort(-2 * pairs.at_risk[paired] - np.isin(paired, preferred), kind="stable")]
    return best_of_each_class(pairs.classes, order)[:count]
