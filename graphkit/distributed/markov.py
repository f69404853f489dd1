"""MCL on blocks of columns.

A block's next flow needs other blocks' columns, but of most only the first few entries: the kernel skips faint terms.
Just those are sent, so the kernel sees what it would on one machine, and the clusters are the same.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from distributed import Future

from graphkit import kernels, progress
from graphkit.distributed.blocks import Block, Rows, even_bounds
from graphkit.distributed.cluster import Job
from graphkit.kernels.arrays import Flags, Indices, Ints, Longs, Singles
from graphkit.numerics.markov.clustering import Loops, MarkovProcess, Settings, first_flow
from graphkit.numerics.markov.rounds import BYTES_AN_ENTRY, Multiplier, Product, empty_flow, joined
from graphkit.numerics.threads import Workers

if TYPE_CHECKING:
    from graphkit.kernels.flow import Flow
    from graphkit.kernels.pruning import Rules

_BLOCKS_IN_A_BUDGET = 12
_MOST_CUTS = 16  # of one block of the graph; the tasks grow with their square


class _Facts(NamedTuple):
    """What the client knows of a block of columns."""

    entries: int
    products: float
    """About how many entries its columns would have after expansion, unpruned."""
    reaches: Flags
    """By block of the graph: whether any flow goes there."""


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
    def __init__(self, job: Job, arcs: Rows, order: Indices, settings: Settings) -> None:
        self._job, self._bounds = job, arcs.bounds
        self._in_flight = 2 * max(sum(job.client.nthreads().values()), 1)
        flows = job.map(_first_flow, arcs.blocks, loops=settings.loops)
        facts = job.gather(job.map(_facts, flows, bounds=arcs.bounds), "Markov clustering")
        spans = pairwise(arcs.bounds.tolist())
        blocks = [_Columns(flow, *span, own) for flow, span, own in zip(flows, spans, facts, strict=True)]
        super().__init__(order, self._joined(blocks), settings)

    def _multiply(self, onward: _FlowBlocks, flow: _FlowBlocks, rules: "Rules", stage: str) -> Product:
        """Only a few blocks are under way at once, or their inputs would pile up on the workers."""
        job, inputs = self._job, self._recut(flow.blocks, rules.recover)
        outputs, reports, heard = list[Future](), list[Future](), list[tuple[_Facts, float, float]]()
        for place, columns in enumerate(inputs):
            outcome = self._submit_product(onward, columns, rules, priority=-place)
            outputs += job.pick([outcome], 0)
            reports.append(job.submit(_report, outcome, self._bounds))
            while len(reports) - len(heard) >= (self._in_flight if len(reports) < len(inputs) else 1):
                progress.report(stage, len(heard) / len(inputs))
                heard += job.gather([reports[len(heard)]])
        facts, chaos, pruned = zip(*heard, strict=True)
        blocks = [old._replace(flow=new, facts=own) for old, new, own in zip(inputs, outputs, facts, strict=True)]
        return Product(blocks, max(chaos), sum(pruned) / int(self._bounds[-1]))

    def _joined(self, pieces: list[_Columns]) -> _FlowBlocks:
        peaks = self._job.map(_peaks, [piece.flow for piece in pieces])
        return _FlowBlocks(pieces, self._job.submit(np.concatenate, peaks))

    def _over_pieces(self, flow: _FlowBlocks, task: Callable[..., Any], *arguments: object) -> list[Any]:
        shared = ([self._job.share(each)] * len(flow.blocks) for each in arguments)
        flows, firsts = [each.flow for each in flow.blocks], [each.first for each in flow.blocks]
        return self._job.gather(self._job.map(task, flows, firsts, *shared), "Reading off the clusters")

    def _submit_product(self, onward: _FlowBlocks, columns: _Columns, rules: "Rules", priority: int) -> Future:
        job = self._job
        pulls = job.submit(_pulls, columns.flow, onward.peaks, priority=priority)
        needed = [each for each in onward.blocks if columns.facts.reaches[self._home(each)]]
        flows, firsts = [each.flow for each in needed], [each.first for each in needed]
        heads = job.map(_heads, flows, firsts, pulls=pulls, faint=rules.faint, priority=priority)
        return job.submit(_product, heads, onward.peaks, columns.flow, rules, self._settings.budget, priority=priority)

    def _recut(self, blocks: list[_Columns], recover: int) -> list[_Columns]:
        """Cut each block of the graph into as many as its next flow may need to fit a worker."""
        recut, room = [], self._settings.budget / _BLOCKS_IN_A_BUDGET / BYTES_AN_ENTRY
        for home, (first, last) in enumerate(pairwise(self._bounds.tolist())):
            own = [each for each in blocks if self._home(each) == home]
            entries, products, reaches = (
                np.sum(values, axis=0) for values in zip(*(each.facts for each in own), strict=True)
            )
            # Pruning keeps far less than it may, so expect a size between this round's and the most.
            count = min(math.ceil(math.sqrt(entries * min(products, recover * (last - first))) / room), _MOST_CUTS)
            if len(own) / 2 < count <= len(own):
                recut += own
                continue
            facts = _Facts(int(entries), float(products), reaches > 0)
            for start, stop in pairwise(
                (first + even_bounds(np.arange(last - first + 1), count, kernels.lanes.LANES)).tolist()
            ):
                sources = [each for each in own if each.first < stop and start < each.last]
                flow = self._job.submit(
                    _span, [each.flow for each in sources], start - sources[0].first, stop - sources[0].first
                )
                recut.append(_Columns(flow, start, stop, facts))
        return recut

    def _home(self, columns: _Columns) -> int:
        return int(np.searchsorted(self._bounds, columns.first, "right")) - 1


def _first_flow(block: Block, loops: Loops) -> "Flow":
    return first_flow(block.rows(), block.first, loops)


def _facts(flow: "Flow", bounds: Longs) -> _Facts:
    is_reached = np.zeros(bounds[-1], bool)
    is_reached[flow.rows.view(np.int32)] = True
    return _Facts(
        len(flow.rows),
        float(np.square(np.diff(flow.indptr), dtype=float).sum()),
        np.logical_or.reduceat(is_reached, bounds[:-1]),
    )


def _report(product: tuple["Flow", float, float], bounds: Longs) -> tuple[_Facts, float, float]:
    return _facts(product[0], bounds), *product[1:]


def _peaks(flow: "Flow") -> Singles:
    return flow.peaks


def _span(flows: "list[Flow]", first: int, last: int) -> "Flow":
    """Columns `first` to `last` of the flows side by side."""
    pieces = []
    for flow in flows:
        start, stop = np.clip([first, last], 0, len(flow.peaks))
        entries, indptr = slice(flow.indptr[start], flow.indptr[stop]), flow.indptr[start : stop + 1]
        pieces.append(
            kernels.flow.Flow(indptr - indptr[0], flow.rows[entries], flow.values[entries], flow.peaks[start:stop])
        )
        first, last = first - len(flow.peaks), last - len(flow.peaks)
    return joined(pieces)


def _pulls(flow: "Flow", peaks: Singles) -> tuple[Ints, Singles]:
    """The columns that this flow leads to, and how strongly."""
    pulls = np.zeros(len(peaks), np.float32)
    kernels.flow.add_pulls(peaks, flow, pulls)
    columns = pulls.nonzero()[0].astype(np.int32)
    return columns, pulls[columns]


def _heads(onward: "Flow", first: int, pulls: tuple[Ints, Singles], faint: float) -> _Heads:
    own = slice(*np.searchsorted(pulls[0], [first, first + len(onward.peaks)]))
    columns, strengths = pulls[0][own], pulls[1][own]
    lengths = np.empty(len(columns), np.int32)
    kernels.flow.measure_heads(onward, columns - np.int32(first), strengths, faint, lengths)
    heads = empty_flow(0, int(lengths.sum()))
    kernels.flow.copy_heads(onward, columns - np.int32(first), lengths, heads)
    return _Heads(columns, lengths, heads.rows, heads.values)


def _product(
    heads: list[_Heads], peaks: Singles, flow: "Flow", rules: "Rules", budget: float
) -> tuple["Flow", float, float]:
    indptr = np.zeros(len(peaks) + 1, np.int64)
    for own in heads:
        indptr[1:][own.columns] = own.lengths
    rows, values = np.concatenate([own.rows for own in heads]), np.concatenate([own.values for own in heads])
    onward = kernels.flow.Flow(indptr.cumsum(out=indptr), rows, values, peaks)
    with Workers(1) as workers:
        pieces, chaos, pruned = Multiplier(len(peaks), budget, workers).multiply(onward, flow, rules, "")
    del onward, rows, values
    return joined(pieces), chaos, pruned * len(flow.peaks)
