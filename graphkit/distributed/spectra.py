"""λ2 and its vector of each component.

A component that lies in one block, or is within the budget, is solved by a worker as on one machine. For the others,
the local solver runs on the client, and the workers multiply and precondition.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphkit.distributed.blocks import RowBlock, subgraph
from graphkit.distributed.cluster import Job
from graphkit.distributed.layout import Layout
from graphkit.distributed.operator import BlockOperator
from graphkit.eigensolver import lobpcg
from graphkit.eigensolver.components import Spectra, component_spectra, fix_signs, piece_values
from graphkit.eigensolver.localisation import fiedler_shares
from graphkit.runtime.arrays import Flags, Floats
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.groups import by_falling_size, components, members_by_group


class _ByNode(NamedTuple):
    """A span's spectra, with each component's figures repeated for its nodes."""

    values: Floats
    vectors: Floats
    converged: Flags


@timed("eigenpairs")
def spectra_of(
    job: Job,
    layout: Layout,
    weight_range: tuple[float, float],
    masses: Floats | None,
    seed: int,
    error: float | None = None,
) -> Spectra:
    """Return the spectra in the order of the graph's ids. Without masses, λ2 alone is sought.

    With `error`, the components that fit no worker are solved only that roughly.
    """
    rows, count = layout.rows, layout.rows.node_count
    by_position = np.ones(count) if masses is None else masses[layout.order]
    found = _ByNode(np.zeros((count, 2)), np.zeros((2, count)), np.ones(count, bool))
    batches, large = _spans(layout)
    solved = []
    for first, last in batches:
        own_masses = None if masses is None else by_position[first:last]
        solved.append(job.submit(_solve_batch, rows.overlapping(first, last), first, last, count, own_masses, seed))
    for (first, last), own in zip(batches, job.gather(solved, "Solving small components"), strict=True):
        found.values[first:last], found.vectors[:, first:last], found.converged[first:last] = own

    def solve_component(first: int, last: int, wanted: int) -> lobpcg.Eigenpairs:
        own_masses = by_position[first:last]
        if (first, last) not in large:
            task = job.submit(_solve_component, rows.overlapping(first, last), first, last, count, own_masses, wanted)
            pairs: lobpcg.Eigenpairs = job.gather([task])[0]
            return pairs
        operator = BlockOperator(job, layout, first, last, weight_range)
        with Workers(2):  # Two vectors of LOBPCG's block are with the cluster at a time.
            pairs = lobpcg.pairs_of(operator, own_masses, operator.method(), wanted, seed, lobpcg.Accuracy(error))
        return pairs._replace(values=pairs.values * operator.unit)

    for first, last in large:
        pairs = solve_component(first, last, 1)
        found.values[first:last] = pairs.values
        found.vectors[:, first:last] = pairs.vectors
        found.converged[first:last] = pairs.converged

    sizes = np.diff(layout.component_bounds)
    labels = by_falling_size(np.repeat(np.arange(len(sizes)), sizes)[layout.ranks])
    starts, members, _ = members_by_group(labels, len(sizes))
    firsts, vectors = layout.ranks[members[starts[:-1]]], found.vectors.take(layout.ranks, axis=1)
    fix_signs(vectors[0], starts, members)
    spectra = Spectra(labels, by_position[layout.ranks], found.values[firsts], vectors, found.converged[firsts])
    if error or not count or not spectra.converged.all():
        return spectra
    # The result keeps no edges, so the shares that its fringe comes from are found here.
    positions = layout.ranks[labels == 0]
    first, last = int(positions.min()), int(positions.max()) + 1
    known = lobpcg.Eigenpairs(spectra.values[0], found.vectors[:, first:last], True)
    shares = fiedler_shares(by_position[first:last], known, lambda wanted: solve_component(first, last, wanted))
    return replace(spectra, fiedler_shares=shares[positions - first])


def _spans(layout: Layout) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Return for each block the components that start in it and fit one worker, and then those that fit none."""
    bounds, rows = layout.component_bounds, layout.rows
    batches, large = [], []
    for span in rows.spans:
        low, high = np.searchsorted(bounds, [span.start, span.stop]).tolist()
        if low == high:
            continue
        first, start_of_last, last = bounds[[low, high - 1, high]].tolist()
        if last > span.stop and rows.indptr[last] - rows.indptr[start_of_last] > 2 * layout.gather_edges:
            large.append((start_of_last, last))
            last = start_of_last
        if first < last:
            batches.append((first, last))
    return batches, large


def _solve_batch(
    blocks: list[RowBlock], first: int, last: int, node_count: int, masses: Floats | None, seed: int
) -> _ByNode:
    graph = subgraph(blocks, first, last, node_count)
    with Workers(1):
        if masses is None:
            spectra = piece_values(graph, components(graph), seed)
        else:
            spectra = component_spectra(graph, seed, masses)
    return _ByNode(spectra.values[spectra.labels], spectra.vectors, spectra.converged[spectra.labels])


def _solve_component(
    blocks: list[RowBlock], first: int, last: int, node_count: int, masses: Floats, count: int
) -> lobpcg.Eigenpairs:
    with Workers(1):
        return component_spectra(subgraph(blocks, first, last, node_count), 0, masses, count).pairs_in(0)
