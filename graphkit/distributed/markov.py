"""MCL on blocks of columns.

A block's next flow needs other blocks' columns, but of most only the first few entries: the kernel skips faint terms.
Just those are sent, so the kernel sees what it would on one machine, and the clusters are the same.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from distributed import Future

from graphkit.communities.mcl.budget import BYTES_AN_ENTRY, Budget
from graphkit.communities.mcl.kernels import expansion
from graphkit.communities.mcl.kernels.expansion import Flow, Measures, Schedule
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.process import Loops, MarkovProcess, Settings, first_flow
from graphkit.communities.mcl.rounds import Multiplier, Product, batch_bounds, empty_flow, first_schedule, joined
from graphkit.distributed.blocks import BlockedGraph, RowBlock, even_bounds
from graphkit.distributed.cluster import Job, await_spilling
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs, Singles
from graphkit.sparse.label_propagation import Ordering

_BLOCKS_IN_A_BUDGET = 12
_HEADS_SHARE = 0.24  # of the budget: a task copies them, and Dask does not foresee that
_NARROWEST = 256  # columns; the tasks grow with the square of the blocks


class _Facts(NamedTuple):
    """What the client knows of a block of columns."""

    entries: int
    products: float
    """About how many entries its columns would have after expansion, unpruned."""
    reaches: Flags
    """By block of the graph: whether any flow goes there."""
    peaks: Singles


class _Columns(NamedTuple):
    flow: Future
    first: int
    last: int
    facts: _Facts


class _FlowBlocks(NamedTuple):
    blocks: list[_Columns]
    peaks: Future


class _Heads(NamedTuple):
    """The beginnings of some columns."""

    columns: Ints
    lengths: Ints
    rows: Indices
    values: Singles


class DistributedProcess(MarkovProcess[_FlowBlocks]):
    def __init__(self, job: Job, arcs: BlockedGraph, ordering: Ordering, settings: Settings) -> None:
        self._batches = first_schedule(ordering.component_bounds)
        self._job, self._bounds = job, arcs.bounds
        self._wave_size = 2 * max(sum(job.client.nthreads().values()), 1)
        flows = job.map(_first_flow, arcs.blocks, loops=settings.loops)
        facts = job.gather(job.map(_facts, flows, bounds=arcs.bounds), "Markov clustering")
        spans = pairwise(arcs.bounds.tolist())
        blocks = [_Columns(flow, *span, own) for flow, span, own in zip(flows, spans, facts, strict=True)]
        super().__init__(ordering, self._joined(blocks), settings)

    def _multiply(
        self, onward: _FlowBlocks, flow: _FlowBlocks, schedule: "Schedule", rules: "Pruning", stage: str
    ) -> Product:
        """In waves of a few blocks, or their inputs would pile up on the workers."""
        job, count = self._job, int(self._bounds[-1])
        outputs, reports, heard = list[_Columns](), list[Future](), list[tuple[_Facts, "Measures"]]()
        for wave in self._waves(onward, self._recut(flow.blocks, rules), rules):
            progress.report(stage, sum(each.last - each.first for each in outputs) / count)
            earlier = reports[len(heard) :]
            for columns, heads in wave:
                part = _part_of(schedule, columns.first, columns.last)
                outcome = job.submit(_product, heads, onward.peaks, columns.flow, part, rules, self._settings.budget)
                outputs.append(columns._replace(flow=job.pick([outcome], 0)[0]))
                reports.append(job.submit(_report, outcome, self._bounds))
            wave.clear()
            heard += job.gather(earlier)
        heard += job.gather(reports[len(heard) :])
        blocks, measures = [], np.empty((2, count), np.float32)
        for columns, (facts, own) in zip(outputs, heard, strict=True):
            blocks.append(columns._replace(facts=facts))
            measures[:, columns.first : columns.last] = own
        return Product(sorted(blocks, key=lambda each: each.first), expansion.Measures(*measures))

    def _joined(self, pieces: list[_Columns]) -> _FlowBlocks:
        return _FlowBlocks(pieces, self._job.share(np.concatenate([piece.facts.peaks for piece in pieces])))

    def _over_pieces(self, flow: _FlowBlocks, task: Callable[..., Any], *arguments: object) -> list[Any]:
        shared = ([self._job.share(each)] * len(flow.blocks) for each in arguments)
        flows, firsts = [each.flow for each in flow.blocks], [each.first for each in flow.blocks]
        return self._job.gather(self._job.map(task, flows, firsts, *shared), "Reading off the clusters")

    def _waves(
        self, onward: _FlowBlocks, blocks: list[_Columns], rules: "Pruning"
    ) -> Iterator[list[tuple[_Columns, list[Future]]]]:
        """Blocks with the heads that they read. Where those would not fit a worker, the blocks are cut finer."""
        room, widest = _HEADS_SHARE * self._settings.budget / BYTES_AN_ENTRY, int(self._bounds[-1])
        entries, waiting = sum(each.facts.entries for each in onward.blocks), deque(blocks)
        while waiting:
            wave: list[_Columns] = []
            # Each wave reads the whole flow, perhaps from disk. Once blocks are cut to fit, take as much in heads.
            length = max(self._wave_size, entries // room * (widest < self._bounds[-1]))
            while waiting and len(wave) < length:
                first, *rest = self._cut(
                    [columns := waiting.popleft()], math.ceil((columns.last - columns.first) / widest)
                )
                wave.append(first)
                waiting.extendleft(reversed(rest))
            heads, sizes = self._heads_for(wave, onward, rules.faint, entries > room)
            fitting = []
            for columns, own, size in zip(wave, heads, sizes.tolist(), strict=True):
                if size <= room or (width := columns.last - columns.first) <= _NARROWEST:
                    fitting.append((columns, own))
                else:  # neighbours share heads, so those shrink more slowly than the block
                    widest = min(widest, max(int(0.9 * width * (room / size) ** 1.5), _NARROWEST))
                    waiting.appendleft(columns)
            del heads, own
            yield fitting

    def _heads_for(
        self, wave: list[_Columns], onward: _FlowBlocks, faint: float, measures: bool
    ) -> tuple[list[list[Future]], Longs]:
        """Each onward block serves the whole wave at once, since it may have to come from disk."""
        job, heads, counts = self._job, [list[Future]() for _ in wave], []
        pulls = job.map(_pulls, [columns.flow for columns in wave], peaks=onward.peaks)
        for source in onward.blocks:
            if readers := [place for place, each in enumerate(wave) if each.facts.reaches[self._home(source)]]:
                served = job.submit(
                    _serve, source.flow, source.first, {place: pulls[place] for place in readers}, faint
                )
                for place, own in zip(readers, job.map(_share_of, [served] * len(readers), readers), strict=True):
                    heads[place].append(own)
                counts += [job.submit(_entries, served, len(wave))] if measures else []
        return heads, sum(job.gather(counts), np.zeros(len(wave), np.int64))

    def _recut(self, blocks: list[_Columns], rules: "Pruning") -> list[_Columns]:
        """Cut each block of the graph into as many as its next flow may need to fit a worker."""
        recut, room = [], self._settings.budget / _BLOCKS_IN_A_BUDGET / BYTES_AN_ENTRY
        for home, (first, last) in enumerate(pairwise(self._bounds.tolist())):
            own = [each for each in blocks if self._home(each) == home]
            entries, products = sum(each.facts.entries for each in own), sum(each.facts.products for each in own)
            most = min(products, rules.recover * (last - first))
            # After the first round, pruning keeps far less than it may.
            count = math.ceil((math.sqrt(entries * most) if rules.faint else most) / room)
            recut += own if len(own) / 2 < count <= len(own) else self._cut(own, count)
        return recut

    def _cut(self, blocks: list[_Columns], count: int) -> list[_Columns]:
        """Consecutive blocks as `count` equal ones. Those inherit the facts of the first, but what any may reach."""
        first, last = blocks[0].first, blocks[-1].last
        if (count := min(count, math.ceil((last - first) / _NARROWEST))) == 1 == len(blocks):
            return blocks
        facts = blocks[0].facts._replace(reaches=np.any([each.facts.reaches for each in blocks], axis=0))
        pieces = []
        bounds = batch_bounds(even_bounds(np.arange(last - first + 1), count), _part_of(self._batches, first, last))
        for start, stop in pairwise((first + bounds).tolist()):
            sources = [each for each in blocks if each.first < stop and start < each.last]
            flow = self._job.submit(
                _span, [each.flow for each in sources], start - sources[0].first, stop - sources[0].first
            )
            pieces.append(_Columns(flow, start, stop, facts))
        return pieces

    def _home(self, columns: _Columns) -> int:
        return int(np.searchsorted(self._bounds, columns.first, "right")) - 1


def _part_of(schedule: "Schedule", first: int, last: int) -> "Schedule":
    return expansion.Schedule(*(flags[first:last] for flags in schedule))


def _first_flow(block: RowBlock, loops: Loops) -> "Flow":
    return first_flow(block.rows(), block.first, loops)


def _facts(flow: "Flow", bounds: Longs) -> _Facts:
    is_reached = np.zeros(bounds[-1], bool)
    is_reached[flow.rows.view(np.int32)] = True
    return _Facts(
        len(flow.rows),
        float(np.square(np.diff(flow.indptr), dtype=float).sum()),
        np.logical_or.reduceat(is_reached, bounds[:-1]),
        flow.peaks.copy(),
    )


def _report(product: tuple["Flow", "Measures"], bounds: Longs) -> tuple[_Facts, "Measures"]:
    return _facts(product[0], bounds), product[1]


def _span(flows: "list[Flow]", first: int, last: int) -> "Flow":
    """Columns `first` to `last` of the flows side by side."""
    pieces = []
    for flow in flows:
        start, stop = np.clip([first, last], 0, len(flow.peaks))
        entries, indptr = slice(flow.indptr[start], flow.indptr[stop]), flow.indptr[start : stop + 1]
        pieces.append(
            expansion.Flow(indptr - indptr[0], flow.rows[entries], flow.values[entries], flow.peaks[start:stop])
        )
        first, last = first - len(flow.peaks), last - len(flow.peaks)
    return joined(pieces)


def _pulls(flow: "Flow", peaks: Singles) -> tuple[Ints, Singles]:
    """The columns that this flow leads to, and how strongly."""
    pulls = np.zeros(len(peaks), np.float32)
    expansion.add_pulls(peaks, flow, pulls)
    columns = pulls.nonzero()[0].astype(np.int32)
    return columns, pulls[columns]


def _serve(onward: "Flow", first: int, pulls: dict[int, tuple[Ints, Singles]], faint: float) -> dict[int, _Heads]:
    return {reader: _heads(onward, first, own, faint) for reader, own in pulls.items()}


def _share_of(served: dict[int, _Heads], reader: int) -> _Heads:
    """A copy: after a trip to disk or to another worker, a view would keep all that was served in memory."""
    return deepcopy(served[reader])


def _entries(served: dict[int, _Heads], readers: int) -> Longs:
    return np.array([len(served[reader].rows) if reader in served else 0 for reader in range(readers)])


def _heads(onward: "Flow", first: int, pulls: tuple[Ints, Singles], faint: float) -> _Heads:
    own = slice(*np.searchsorted(pulls[0], [first, first + len(onward.peaks)]))
    columns, strengths = pulls[0][own], pulls[1][own]
    lengths = np.empty(len(columns), np.int32)
    expansion.measure_heads(onward, columns - np.int32(first), strengths, faint, lengths)
    heads = empty_flow(0, int(lengths.sum()))
    expansion.copy_heads(onward, columns - np.int32(first), lengths, heads)
    return _Heads(columns.copy(), lengths, heads.rows, heads.values)


def _product(
    heads: list[_Heads], peaks: Singles, flow: "Flow", schedule: "Schedule", rules: "Pruning", budget: float
) -> tuple["Flow", "Measures"]:
    await_spilling()
    indptr = np.zeros(len(peaks) + 1, np.int64)
    for own in heads:
        indptr[1:][own.columns] = own.lengths
    rows, values = np.concatenate([own.rows for own in heads]), np.concatenate([own.values for own in heads])
    onward = expansion.Flow(indptr.cumsum(out=indptr), rows, values, peaks)
    # The heads are held twice: as they came, and joined.
    left = Budget(budget, held=len(rows) * BYTES_AN_ENTRY + indptr.nbytes + peaks.nbytes)
    pieces, measures = Multiplier(len(peaks), left, 1).multiply(onward, flow, schedule, rules, "")
    del onward, rows, values
    return joined(pieces), measures
