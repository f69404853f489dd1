"""The columns that every group table shares."""

from collections.abc import Collection
from itertools import pairwise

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
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import Workers, single_threaded
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import loads_by_group, split_degrees, totals
from graphkit.sparse.labels import distinct_labels, leading_members, with_own_groups
from graphkit.sparse.metrics import conductances

_LEADING_MEMBERS = 3


@timed("group table")
def group_table(result: Result, columns: Collection[str], by: object) -> Table:
    """Compute the wanted columns that the result does not know already. A measure that needs absent edges is NaN."""
    threads = result.call.options.get("threads") if result.call else None
    with Workers(threads), single_threaded("blas"):
        labels, sizes, rows = distinct_labels(result.group_labels())
        table = {"group": labels, "size": sizes, **result.group_columns()}
        if by is not None:
            table |= make_up(values_by(result, by), rows, len(labels))
        if lacking := set(columns) - table.keys():
            table |= _measures(result.source, rows, len(labels), lacking)
    return table


def _measures(nodes: Nodes, rows: Ints, count: int, wanted: set[str]) -> Table:
    """Return the wanted measures of the groups. `rows` holds each node's row in the table, or -1."""
    graph = rows_of(undirected(nodes)) if isinstance(nodes, Graph) else None
    # Kernels need a group for every node, and a node alone costs the eigensolver nothing.
    groups = with_own_groups(rows, count)
    weights = split_degrees(graph, groups) if graph else None
    table: Table = {}
    if "conductance" in wanted:
        values = conductances(*(totals(groups, each) for each in weights)) if weights else np.full(count, np.nan)
        table["conductance"] = values[:count]
    if "algebraic_connectivity" in wanted:
        values = _connectivities(graph, groups) if graph and count else np.full(count, np.nan)
        table["algebraic_connectivity"] = values[:count]
    if "leading_members" in wanted:
        scores = weights[0] if weights else _centralities(nodes, groups)
        table["leading_members"] = objects(_names(nodes, leading_members(rows, count, scores, _LEADING_MEMBERS)))
    return table


def _connectivities(graph: Csr, labels: Ints) -> Floats:
    """Return λ2 of each group's own subgraph, or NaN where the solver did not converge."""
    values, pieces = group_connectivity(graph, labels, 0)
    if not pieces.converged.all():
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


def _names(nodes: Nodes, members: Longs) -> list[str]:
    """Return the names in each row of `members` as one text. A row may be filled up with -1."""
    is_member = members >= 0
    names = names_at(nodes, members[is_member])
    return ["; ".join(names[start:stop]) for start, stop in pairwise([0, *is_member.sum(axis=1).cumsum().tolist()])]
