"""MCL on blocks of columns.

A block's next flow needs other blocks' columns, but of most only the first few entries: the kernel drops small terms.
Just those prefixes are sent, so the kernel sees what it would on one machine, and the clusters are the same.
"""

import math
from collections import ChainMap, deque
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from distributed import Future, get_worker

from graphkit.communities.mcl.batches import BatchSchedule, batch_bounds, first_schedule
from graphkit.communities.mcl.budget import BYTES_AN_ENTRY, Budget
from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.kernels.expansion import Flow
from graphkit.communities.mcl.kernels.first_flow import first_flow
from graphkit.communities.mcl.kernels.prefixes import Prefixes, PrefixRequest, left_factor, prefix_request, prefixes_of
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.process import Loops, MarkovProcess, Settings
from graphkit.communities.mcl.rounds import Multiplier, Product
from graphkit.distributed.blocks import BlockedGraph, RowBlock, even_bounds
from graphkit.distributed.cluster import Job, await_spilling
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Longs, Singles
from graphkit.runtime.primitives import offsets
from graphkit.sparse.label_propagation import Ordering


class _BlockSummary(NamedTuple):
    """What the client knows of a block of columns."""

    entries: int
    products: float
    """About how many entries its columns would have after expansion, unpruned."""
    reaches: Flags
    """By block of the graph: whether any flow goes there."""
    peaks: Singles
    holder: str
    """The worker that made it. If it has moved since, that only costs time."""


class _ColumnBlock(NamedTuple):
    flow: Future
    first: int
    last: int
    summary: _BlockSummary


_PrefixesByBlock = dict[int, Prefixes]
"""The key is the first column of the block that they come from."""


class _FlowBlocks(NamedTuple):
    blocks: list[_ColumnBlock]
    peaks: Future


class DistributedProcess(MarkovProcess[_FlowBlocks]):
    def __init__(self, job: Job, arcs: BlockedGraph, ordering: Ordering, settings: Settings) -> None:
        self._batches = first_schedule(ordering.component_bounds)
        self._job, self._bounds = job, arcs.bounds
        self._wave_size = 2 * max(sum(job.client.nthreads().values()), 1)
        self._block_entries = settings.budget_bytes / CONFIG.blocks_per_budget / BYTES_AN_ENTRY
        flows = job.map(_first_flow, arcs.blocks, loops=settings.loops)
        summaries = job.gather(job.map(_summarise, flows, bounds=arcs.bounds), "Markov clustering")
        spans = pairwise(arcs.bounds.tolist())
        blocks = [_ColumnBlock(flow, *span, own) for flow, span, own in zip(flows, spans, summaries, strict=True)]
        super().__init__(ordering, self._joined(blocks), settings)

    def _multiply(
        self, left: _FlowBlocks, flow: _FlowBlocks, schedule: BatchSchedule, pruning: Pruning, stage: str
    ) -> Product:
        """Multiply in waves of a few blocks, or their inputs would pile up on the workers."""
        job, count = self._job, int(self._bounds[-1])
        outputs: list[_ColumnBlock] = []
        reports: list[Future] = []
        received: list[Product] = []
        for wave in self._waves(left, self._recut(flow.blocks, pruning), pruning):
            progress.report(stage, sum(each.last - each.first for each in outputs) / count)
            earlier = reports[len(received) :]
            for columns, prefixes in wave:
                part = _part_of(schedule, columns.first, columns.last)
                outcome = job.submit(
                    _product, prefixes, left.peaks, columns.flow, part, pruning, self._settings.budget_bytes
                )
                outputs.append(columns._replace(flow=job.pick([outcome], 0)[0]))
                reports.append(job.submit(_report, outcome, self._bounds))
            wave.clear()
            received += job.gather(earlier)
        received += job.gather(reports[len(received) :])
        blocks = []
        chaos = np.empty(count, np.float32)
        for columns, report in zip(outputs, received, strict=True):
            blocks.append(columns._replace(summary=report.pieces))
            chaos[columns.first : columns.last] = report.chaos
        pruned_units = sum(report.pruned_units for report in received)
        return Product(sorted(blocks, key=lambda each: each.first), chaos, pruned_units)

    def _joined(self, pieces: list[_ColumnBlock]) -> _FlowBlocks:
        return _FlowBlocks(pieces, self._job.share(np.concatenate([piece.summary.peaks for piece in pieces])))

    def _over_pieces(self, flow: _FlowBlocks, task: Callable[..., Any], *arguments: object) -> list[Any]:
        shared = ([self._job.share(each)] * len(flow.blocks) for each in arguments)
        flows, firsts = [each.flow for each in flow.blocks], [each.first for each in flow.blocks]
        return self._job.gather(self._job.map(task, flows, firsts, *shared), "Reading off the clusters")

    def _waves(
        self, left: _FlowBlocks, blocks: list[_ColumnBlock], pruning: Pruning
    ) -> Iterator[list[tuple[_ColumnBlock, list[Future]]]]:
        """Yield blocks with the prefixes that they read. Where those would not fit a worker, blocks are cut finer."""
        room, widest = CONFIG.prefix_share * self._settings.budget_bytes / BYTES_AN_ENTRY, int(self._bounds[-1])
        entries, waiting = sum(each.summary.entries for each in left.blocks), deque(blocks)
        while waiting:
            wave: list[_ColumnBlock] = []
            # Each wave reads the whole flow, perhaps from disk. Once blocks are cut to fit, take as much in prefixes.
            length = max(self._wave_size, entries // room) if widest < self._bounds[-1] else self._wave_size
            while waiting and len(wave) < length:
                columns = waiting.popleft()
                first, *rest = self._cut([columns], math.ceil((columns.last - columns.first) / widest))
                wave.append(first)
                waiting.extendleft(reversed(rest))
            prefixes, sizes = self._prefixes_for(wave, left, pruning.drop_tolerance, entries > room)
            fitting = []
            for columns, own, size in zip(wave, prefixes, sizes.tolist(), strict=True):
                if size <= room or (width := columns.last - columns.first) <= CONFIG.min_block_columns:
                    fitting.append((columns, own))
                else:  # Neighbours share prefixes, so those shrink more slowly than the block.
                    widest = min(widest, max(int(0.9 * width * (room / size) ** 1.5), CONFIG.min_block_columns))
                    waiting.appendleft(columns)
            del prefixes, own
            yield fitting

    def _prefixes_for(
        self, wave: list[_ColumnBlock], left: _FlowBlocks, drop_tolerance: float, counts_entries: bool
    ) -> tuple[list[list[Future]], Longs]:
        """Return each block's prefixes and their size. A left block serves a whole wave, as it may come from disk."""
        job, prefixes, counts = self._job, [list[Future]() for _ in wave], []
        requests = job.map(prefix_request, [columns.flow for columns in wave], left_peaks=left.peaks)
        is_reached = np.array([columns.summary.reaches for columns in wave])
        for sources in self._side_by_side(
            [each for each in left.blocks if is_reached[:, self._graph_block(each)].any()]
        ):
            reads = is_reached[:, [self._graph_block(each) for each in sources]]
            readers = np.flatnonzero(reads.any(axis=1)).tolist()
            flows, own_requests = (
                {each.first: each.flow for each in sources},
                {place: requests[place] for place in readers},
            )
            served = job.submit(_serve, flows, own_requests, drop_tolerance)
            for place, own in zip(
                readers, job.map(_prefixes_for_reader, [served] * len(readers), readers), strict=True
            ):
                prefixes[place].append(own)
            if counts_entries:
                counts.append(job.submit(_entries, served, len(wave)))
        return prefixes, sum(job.gather(counts), np.zeros(len(wave), np.int64))

    def _side_by_side(self, blocks: list[_ColumnBlock]) -> Iterator[list[_ColumnBlock]]:
        """Group the blocks that one worker holds, up to a full block's size, for one task to read.

        Otherwise there would be a task for each pair of blocks.
        """
        for _, held in groupby(sorted(blocks, key=_holder), _holder):
            group, entries = list[_ColumnBlock](), 0
            for block in held:
                if group and entries + block.summary.entries > self._block_entries:
                    yield group
                    group, entries = [], 0
                group.append(block)
                entries += block.summary.entries
            yield group

    def _recut(self, blocks: list[_ColumnBlock], pruning: Pruning) -> list[_ColumnBlock]:
        """Cut each block of the graph into as many as its next flow may need to fit a worker."""
        recut = []
        for graph_block, (first, last) in enumerate(pairwise(self._bounds.tolist())):
            own = [each for each in blocks if self._graph_block(each) == graph_block]
            entries, products = sum(each.summary.entries for each in own), sum(each.summary.products for each in own)
            most = min(products, pruning.longest_column * (last - first))
            # After the first round, pruning keeps far less than it may.
            count = math.ceil((math.sqrt(entries * most) if pruning.drop_tolerance else most) / self._block_entries)
            recut += own if len(own) / 2 < count <= len(own) else self._cut(own, count)
        return recut

    def _cut(self, blocks: list[_ColumnBlock], count: int) -> list[_ColumnBlock]:
        """Recut consecutive blocks into `count` equal ones. Each has the first's summary, and reaches what any did."""
        first, last = blocks[0].first, blocks[-1].last
        count = min(count, math.ceil((last - first) / CONFIG.min_block_columns))
        if count == 1 and len(blocks) == 1:
            return blocks
        summary = blocks[0].summary._replace(reaches=np.any([each.summary.reaches for each in blocks], axis=0))
        pieces = []
        bounds = batch_bounds(even_bounds(np.arange(last - first + 1), count), _part_of(self._batches, first, last))
        for start, stop in pairwise((first + bounds).tolist()):
            sources = [each for each in blocks if each.first < stop and start < each.last]
            flow = self._job.submit(
                _span, [each.flow for each in sources], start - sources[0].first, stop - sources[0].first
            )
            pieces.append(_ColumnBlock(flow, start, stop, summary))
        return pieces

    def _graph_block(self, columns: _ColumnBlock) -> int:
        return int(np.searchsorted(self._bounds, columns.first, "right")) - 1


def _holder(columns: _ColumnBlock) -> str:
    return columns.summary.holder


def _part_of(schedule: BatchSchedule, first: int, last: int) -> BatchSchedule:
    return BatchSchedule(*(flags[first:last] for flags in schedule))


def _first_flow(block: RowBlock, loops: Loops) -> Flow:
    return first_flow(block.rows(), block.first, loops)


def _summarise(flow: Flow, bounds: Longs) -> _BlockSummary:
    is_reached = np.zeros(bounds[-1], bool)
    is_reached[flow.rows.view(np.int32)] = True
    return _BlockSummary(
        len(flow.rows),
        float(np.square(np.diff(flow.indptr), dtype=float).sum()),
        np.logical_or.reduceat(is_reached, bounds[:-1]),
        flow.peaks.copy(),
        get_worker().address,
    )


def _report(product: Product, bounds: Longs) -> Product:
    """Return a block's product with a summary in place of its columns."""
    return product._replace(pieces=_summarise(product.pieces, bounds))


def _span(flows: list[Flow], first: int, last: int) -> Flow:
    """Return columns `first` to `last` of the flows laid side by side."""
    pieces = []
    for flow in flows:
        start, stop = np.clip([first, last], 0, len(flow.peaks))
        entries, indptr = slice(flow.indptr[start], flow.indptr[stop]), flow.indptr[start : stop + 1]
        pieces.append(Flow(indptr - indptr[0], flow.rows[entries], flow.values[entries], flow.peaks[start:stop]))
        first, last = first - len(flow.peaks), last - len(flow.peaks)
    starts = offsets(np.array([len(piece.rows) for piece in pieces]))
    indptrs, rows, values, peaks = zip(*pieces, strict=True)
    ends = [indptr[1:] + start for indptr, start in zip(indptrs, starts, strict=False)]
    return Flow(np.concatenate([[0], *ends]), np.concatenate(rows), np.concatenate(values), np.concatenate(peaks))


def _serve(
    lefts: dict[int, Flow], requests: dict[int, PrefixRequest], drop_tolerance: float
) -> dict[int, _PrefixesByBlock]:
    return {
        reader: {first: prefixes_of(left, first, own, drop_tolerance) for first, left in lefts.items()}
        for reader, own in requests.items()
    }


def _prefixes_for_reader(served: dict[int, _PrefixesByBlock], reader: int) -> _PrefixesByBlock:
    """Return a copy: after a trip to disk or another worker, a view would keep all that was served in memory."""
    return deepcopy(served[reader])


def _entries(served: dict[int, _PrefixesByBlock], readers: int) -> Longs:
    return np.array([sum(len(own.rows) for own in served.get(reader, {}).values()) for reader in range(readers)])


def _product(
    prefixes: list[_PrefixesByBlock],
    peaks: Singles,
    flow: Flow,
    schedule: BatchSchedule,
    pruning: Pruning,
    budget: float,
) -> Product:
    await_spilling()
    by_block = ChainMap(*prefixes)
    left = left_factor([by_block[first] for first in sorted(by_block)], peaks)
    # The prefixes are held twice: as they came, and joined.
    remaining = Budget(budget, held=len(left.rows) * BYTES_AN_ENTRY + left.indptr.nbytes + peaks.nbytes)
    product = Multiplier(len(peaks), remaining).multiply(left, flow, schedule, pruning, "")
    del left
    return product._replace(pieces=product.pieces.joined())
