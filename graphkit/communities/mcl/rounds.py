"""One product of flow matrices, in tasks and within a memory budget."""

from collections import deque
from itertools import pairwise
from threading import Lock
from traceback import clear_frames
from typing import Any, NamedTuple

import numpy as np

from graphkit.communities.mcl.budget import BYTES_AN_ENTRY, Budget, OverBudget
from graphkit.communities.mcl.kernels import expansion, pruning
from graphkit.communities.mcl.kernels.expansion import Bench, Flow, Measures, Schedule, Table
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.runtime import progress, simd
from graphkit.runtime.arrays import Longs
from graphkit.runtime.simd import lane_rows
from graphkit.runtime.threads import Workers

_WORK_A_TASK = (300_000, 60_000_000)  # enough to pay for a task; little enough for Ctrl-C
_TASKS_A_ROUND = 16
_COLUMNS_A_TASK = 8_192
_SAMPLED_BATCHES = 64
_FIRST_SLOTS = 2_048
_PIECE_ENTRIES = 2**18
_PIECES_IN_A_BUDGET = 64


class Product(NamedTuple):
    pieces: Any
    measures: "Measures"


class Multiplier:
    """Multiplies flows on as many threads as the budget has room for."""

    def __init__(self, node_count: int, budget: Budget, threads: int) -> None:
        self._budget, self._threads, self._slots = budget, threads, min(_FIRST_SLOTS, node_count + 1)

    def multiply(self, onward: "Flow", flow: "Flow", schedule: "Schedule", rules: "Pruning", stage: str) -> Product:
        """`flow` and `schedule` may cover only some of the columns."""
        work = _Multiplication(onward, flow, schedule, rules, self._budget, self._slots)
        work.refuse_early()
        spans, threads = _spans(onward, flow, schedule), self._threads
        finished: dict[tuple[int, int], list[Flow]] = {}

        def task(span: tuple[int, int]) -> None:
            progress.report(stage, span[0] / len(flow.peaks))
            finished[span] = work.columns(*span)

        while waiting := [span for span in spans if span not in finished]:
            threads = min(threads, len(waiting))
            try:
                with Workers(threads) as workers:
                    workers.map(task, waiting)
            except OverBudget as error:
                if threads == 1:
                    raise
                clear_frames(error.__traceback__)  # They hold the failed task's buffers.
                threads -= max(threads // 4, 1)
            work.start_over(sum(len(piece.rows) for pieces in finished.values() for piece in pieces))
        self._slots = work.slots
        return Product([piece for span in spans for piece in finished.pop(span)], work.measures)


class _Multiplication:
    """The state that the tasks of one product share. Memory is counted before it is taken."""

    def __init__(
        self, onward: "Flow", flow: "Flow", schedule: "Schedule", rules: "Pruning", budget: Budget, slots: int
    ) -> None:
        self._onward, self._flow, self._schedule, self._rules, self._budget = onward, flow, schedule, rules, budget
        self.slots = slots
        self.measures = expansion.Measures(*np.zeros((2, len(flow.peaks)), np.float32))
        self._longest = min(rules.recover, len(onward.peaks))
        self._room = simd.LANES * self._longest + int(
            min(_PIECE_ENTRIES, budget.limit / BYTES_AN_ENTRY / _PIECES_IN_A_BUDGET, len(flow.peaks) * self._longest)
        )
        self._idle: deque[tuple[Bench, Flow]] = deque()
        self._lock, self._written, self._buffer_bytes = Lock(), 0, 0

    def start_over(self, written: int) -> None:
        """Free the threads' buffers, and count only the entries of finished tasks."""
        self._idle.clear()
        self._written, self._buffer_bytes = written, 0

    def refuse_early(self) -> None:
        """Where the product might not fit, estimate its size from a sample before any time goes into it."""
        width = len(self._flow.peaks)
        if self._bytes(width * self._longest) > self._budget.free:
            bounds = np.append(self._schedule.opens_batch.nonzero()[0], width)
            stride = max(len(bounds) // _SAMPLED_BATCHES, 1)
            firsts, lasts = bounds[:-1:stride], bounds[1::stride]
            for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
                self.columns(first, last)
            estimate = self._written * width / int((lasts - firsts).sum())
            self.start_over(0)
            self._budget.require(self._bytes(estimate))

    def columns(self, first: int, last: int) -> "list[Flow]":
        """Return those columns of the product, in pieces."""
        try:
            bench, out = self._idle.pop()
        except IndexError:
            self._count(buffer_bytes=self._room * BYTES_AN_ENTRY)
            bench, out = self._new_bench(), empty_flow(0, self._room)
        pieces = []
        while first < last:
            out = empty_flow(last - first, 0)._replace(rows=out.rows, values=out.values)
            done, is_cramped = expansion.advance(
                self._onward, self._flow, first, self._schedule, self._rules, bench, out, self.measures
            )
            self._count(entries=(used := int(out.indptr[done])))
            parts = out.indptr[: done + 1].copy(), out.rows[:used].copy(), out.values[:used].copy()
            pieces.append(expansion.Flow(*parts, out.peaks[:done].copy()))
            first += done
            if is_cramped:
                slots = len(bench.pulls)
                del bench
                self._count(buffer_bytes=-_bench_bytes(len(self._onward.peaks), slots))
                bench = self._new_bench(2 * slots)
        self._idle.append((bench, out))
        return pieces

    def _new_bench(self, least_slots: int = 0) -> "Bench":
        node_count = len(self._onward.peaks)
        with self._lock:
            self.slots = slots = min(max(self.slots, least_slots), node_count + 1)
        self._count(buffer_bytes=_bench_bytes(node_count, slots))
        return _bench(node_count, slots)

    def _count(self, entries: int = 0, buffer_bytes: int = 0) -> None:
        with self._lock:
            self._written += entries
            self._buffer_bytes += buffer_bytes
            self._budget.require(self._bytes(self._written) + self._buffer_bytes)

    def _bytes(self, written: float) -> float:
        """The pieces lie beside the factors, and then beside their joined copy. Only a round's last product, which is
        the inflated one, frees its factors before that copy is made."""
        factors = len(self._onward.rows) + (0 if self._flow is self._onward else len(self._flow.rows))
        beside = max(written, factors) if self._rules.inflation > 1 else written + factors
        return (written + beside) * BYTES_AN_ENTRY


def first_schedule(component_bounds: Longs) -> "Schedule":
    schedule = expansion.Schedule(*np.zeros((2, component_bounds[-1]), bool))
    expansion.mark_batches(component_bounds, schedule.opens_batch)
    return schedule


def batch_bounds(bounds: Longs, schedule: "Schedule") -> Longs:
    """Move each bound back to the start of its batch. No sum's order then depends on where the columns are cut."""
    starts = np.append(schedule.opens_batch.nonzero()[0], len(schedule.opens_batch))
    return np.unique(starts[np.searchsorted(starts, bounds, "right") - 1])


def _spans(onward: "Flow", flow: "Flow", schedule: "Schedule") -> list[tuple[int, int]]:
    """Cut the columns into tasks of about equal work."""
    products = np.empty(len(flow.peaks), np.int64)
    expansion.count_products(onward, flow, products)
    products += 50
    done = products.cumsum(out=products)
    step = int(np.clip(done[-1] // _TASKS_A_ROUND, *_WORK_A_TASK))
    by_work = np.searchsorted(done, np.arange(step, done[-1], step))
    bounds = np.concatenate([by_work, np.arange(0, len(done), _COLUMNS_A_TASK), [len(done)]])
    return list(pairwise(batch_bounds(bounds, schedule).tolist()))


def empty_flow(columns: int, entries: int) -> "Flow":
    return expansion.Flow(
        indptr=np.zeros(columns + 1, np.int64),
        rows=np.empty(entries, np.uint32),
        values=np.empty(entries, np.float32),
        peaks=np.empty(columns, np.float32),
    )


def joined(pieces: "list[Flow]") -> "Flow":
    """Empties `pieces` as it goes, so that the flow is never held twice."""
    flow = empty_flow(sum(len(piece.peaks) for piece in pieces), sum(len(piece.rows) for piece in pieces))
    last, end = len(flow.peaks), len(flow.rows)
    while pieces:
        piece = pieces.pop()
        first, start = last - len(piece.peaks), end - len(piece.rows)
        flow.indptr[first : last + 1], flow.peaks[first:last] = piece.indptr + start, piece.peaks
        flow.rows[start:end], flow.values[start:end] = piece.rows, piece.values
        last, end = first, start
    return flow


def _bench_bytes(node_count: int, slots: int) -> int:
    """Count the four-byte numbers of `_bench`: two a node, two a bin, and by slot three and four more a lane."""
    return 4 * (2 * node_count + 2 * pruning.BIN_COUNT + (3 + 4 * simd.LANES) * slots)


def _bench(node_count: int, slots: int) -> "Bench":
    """Make one thread's buffers, for batches whose columns together have fewer than `slots` distinct rows."""
    lanes, bins = simd.LANES, pruning.BIN_COUNT
    values = np.empty((lanes, slots), np.float32)
    return expansion.Bench(
        shares=_table(node_count, slots),
        sums=_table(node_count, slots),
        pulls=np.zeros(slots, np.float32),
        tallies=lane_rows(4),
        counts=np.zeros(lanes, np.int64),
        rows=np.empty(values.shape, np.uint32),
        values=values,
        bits=values.view(np.uint32),
        bins=pruning.Bins(np.zeros(bins, np.int32), np.zeros(bins, np.float32)),
    )


def _table(node_count: int, slots: int) -> "Table":
    return expansion.Table(np.zeros(node_count, np.uint32), np.empty(slots, np.uint32), lane_rows(slots))
