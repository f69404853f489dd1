"""The columns that every group table shares."""

from collections.abc import Collection

import numpy as np
from scipy.sparse import csr_array

from graphkit.arguments.graphs import rows_of
from graphkit.communities.make_up import make_up, values_by
from graphkit.eigensolver.components import group_connectivity
from graphkit.model.attributes import names_at
from graphkit.model.edges import undirected
from graphkit.model.graph import Graph, Nodes
from graphkit.model.points import Points
from graphkit.model.result import Result
from graphkit.model.tables import Table, objects
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers, single_threaded
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.groups import group_count, group_weights, loads_by_group, without_crossing_edges
from graphkit.sparse.metrics import conductances

_LEADING_MEMBERS = 3


@timed("group table")
def group_table(result: Result, columns: Collection[str], by: object) -> Table:
    """Compute the wanted columns that the result does not know already. A measure that needs absent edges is NaN."""
    labels = result.group_labels()
    is_member = labels >= 0
    rows = np.full(len(labels), -1, np.int32)
    groups, rows[is_member], sizes = np.unique(labels[is_member], return_inverse=True, return_counts=True)
    count, nodes = len(groups), result.source
    table = {"group": groups, "size": sizes, **result.group_columns()}
    if by is not None:
        table |= make_up(values_by(result, by), rows, count)
    lacking = set(columns) - table.keys()
    graph = rows_of(undirected(nodes)) if lacking and isinstance(nodes, Graph) else None
    # Kernels need a group for every node, and a node alone costs the eigensolver nothing.
    filled = np.where(is_member, rows, count + np.cumsum(~is_member) - 1).astype(np.int32)
    if "conductance" in lacking:
        values = conductances(*group_weights(graph, filled, group_count(filled))) if graph else np.full(count, np.nan)
        table["conductance"] = values[:count]
    if "algebraic_connectivity" in lacking:
        threads = result.call.options.get("threads") if result.call else None
        values = _connectivities(graph, filled, threads)[:count] if graph and count else np.full(count, np.nan)
        table["algebraic_connectivity"] = values
    if "leading_members" in lacking:
        scores = degrees(without_crossing_edges(graph, filled)) if graph else _centralities(nodes, filled)
        table["leading_members"] = objects(_leading_members(nodes, scores, rows, count))
    return table


def _connectivities(graph: Csr, labels: Ints, threads: int | None) -> Floats:
    """Return λ2 of each group's own subgraph, or NaN where the solver did not converge."""
    with Workers(threads) as workers, single_threaded("blas"):
        values, pieces = group_connectivity(graph, labels, 0, workers)
    doubtful = labels[~pieces.converged[pieces.labels]]
    values[doubtful[values[doubtful] > 0]] = np.nan
    return values


def _centralities(nodes: Nodes, labels: Ints) -> Floats:
    """Points rank by nearness to their group's mean. Nodes whose edges are on a cluster all rank alike."""
    if not isinstance(nodes, Points):
        return np.zeros(len(labels))
    sizes = np.bincount(labels)
    if isinstance(rows := nodes.features, csr_array):
        from graphkit.embedding.sparse_points import squared_lengths  # A command on a graph starts without it.

        shares = csr_array((1 / sizes[labels], (labels, np.arange(len(labels)))), (len(sizes), len(labels)))
        centres, owners = shares @ rows, labels.repeat(np.diff(rows.indptr))
        products = csr_array((rows.data * centres[owners, rows.indices], rows.indices, rows.indptr), rows.shape)
        return np.asarray(2 * products.sum(axis=1) - squared_lengths(rows) - squared_lengths(centres)[labels])
    means = loads_by_group(labels, rows, len(sizes)) / sizes[:, None]
    return np.asarray(-np.linalg.norm(rows - means[labels], axis=1))


def _leading_members(nodes: Nodes, scores: Floats, rows: Ints, count: int) -> list[str]:
    """Name each group's members with the highest scores. A pass for each rank is faster than sorting all nodes."""
    left, names = np.flatnonzero(rows >= 0), [list[str]() for _ in range(count)]
    for _ in range(_LEADING_MEMBERS):
        own_rows, own_scores, best = rows[left], scores[left], np.full(count, -np.inf)
        np.maximum.at(best, own_rows, own_scores)
        tied, firsts = np.flatnonzero(own_scores == best[own_rows]), np.full(count, len(left))
        np.minimum.at(firsts, own_rows[tied], tied)
        firsts = firsts[firsts < len(left)]
        for row, name in zip(own_rows[firsts].tolist(), names_at(nodes, left[firsts]), strict=True):
            names[row].append(name)
        left = np.delete(left, firsts)
    return ["; ".join(own) for own in names]
