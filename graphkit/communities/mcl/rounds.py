"""One product of flow matrices, in tasks and within a memory budget."""

from collections import deque
from itertools import pairwise
from threading import Lock
from traceback import clear_frames
from typing import Any, NamedTuple

import numpy as np

from graphkit.communities.mcl.budget import BYTES_AN_ENTRY, Budget, OverBudget
from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.hubs import with_short_columns
from graphkit.communities.mcl.kernels import expansion
from graphkit.communities.mcl.kernels.expansion import BatchSchedule, ColumnMeasures, Flow
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.kernels.workspace import ExpansionWorkspace, workspace_bytes
from graphkit.runtime import checks, lanes, progress
from graphkit.runtime.arrays import Longs
from graphkit.runtime.threads import Workers


class Product(NamedTuple):
    pieces: Any
    measures: ColumnMeasures


_Buffers = tuple[ExpansionWorkspace, Flow]


class Multiplier:
    """Multiplies flows on as many threads as the budget has room for. Their buffers last until `release`."""

    def __init__(self, node_count: int, budget: Budget, threads: int) -> None:
        self._budget, self._threads, self._slots = budget, threads, min(CONFIG.first_slots, node_count + 1)
        self._idle: deque[_Buffers] = deque()

    def release(self) -> None:
        self._idle.clear()

    def multiply(self, left: Flow, flow: Flow, schedule: BatchSchedule, pruning: Pruning, stage: str) -> Product:
        """Return left × flow, pruned and inflated. `flow` and `schedule` may cover only some of the columns."""
        if pruning.tail and not pruning.drop_tolerance:  # Later rounds have only pruned columns.
            left = with_short_columns(left, max(CONFIG.longest_read, pruning.longest_column))
        spans, threads = _spans(left, flow, schedule), self._threads
        while len(self._idle) > len(spans):
            self._idle.pop()
        work = _Multiplication(left, flow, schedule, pruning, self._budget, self._slots, self._idle)
        work.refuse_early()
        finished: dict[tuple[int, int], list[Flow]] = {}

        def task(span: tuple[int, int]) -> None:
            progress.report(stage, span[0] / len(flow.peaks))
            finished[span] = work.columns(*span)

        if len(spans) == 1:  # A pool would take longer to set up than a small round takes.
            task(spans[0])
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
        self,
        left: Flow,
        flow: Flow,
        schedule: BatchSchedule,
        pruning: Pruning,
        budget: Budget,
        slots: int,
        idle: deque[_Buffers],
    ) -> None:
        self._left, self._flow, self._schedule, self._pruning, self._budget = left, flow, schedule, pruning, budget
        self.slots, self._idle = slots, idle
        self.measures = ColumnMeasures(np.zeros(len(flow.peaks), np.float32), np.zeros(len(flow.peaks), np.float32))
        self._longest = min(pruning.longest_column, len(left.peaks))
        affordable = budget.limit / BYTES_AN_ENTRY / CONFIG.pieces_per_budget
        spare = int(min(CONFIG.piece_entries, affordable, len(flow.peaks) * self._longest))
        self._capacity = lanes.LANES * self._longest + spare
        self._lock, self._written = Lock(), 0
        self._buffer_bytes = sum(
            workspace_bytes(len(left.peaks), len(workspace.sums.lanes)) + len(out.rows) * BYTES_AN_ENTRY
            for workspace, out in idle
        )

    def start_over(self, written: int) -> None:
        """Free the threads' buffers, and count only the entries of finished tasks."""
        self._idle.clear()
        self._written, self._buffer_bytes = written, 0

    def refuse_early(self) -> None:
        """Where the product might not fit, estimate its size from a sample before any time goes into it."""
        width = len(self._flow.peaks)
        if self._bytes(width * self._longest) > self._budget.free:
            self.start_over(0)
            bounds = np.append(self._schedule.opens_batch.nonzero()[0], width)
            stride = max(len(bounds) // CONFIG.sampled_batches, 1)
            firsts, lasts = bounds[:-1:stride], bounds[1::stride]
            for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
                self.columns(first, last)
            estimate = self._written * width / int((lasts - firsts).sum())
            self.start_over(0)
            self._budget.require(self._bytes(estimate))

    def columns(self, first: int, last: int) -> list[Flow]:
        """Return those columns of the product, in pieces."""
        try:
            workspace, out = self._idle.pop()
        except IndexError:
            self._count(buffer_bytes=self._capacity * BYTES_AN_ENTRY)
            workspace, out = self._new_workspace(), Flow.empty(0, self._capacity)
        pieces = []
        while first < last:
            out = Flow(np.zeros(last - first + 1, np.int64), out.rows, out.values, np.empty(last - first, np.float32))
            done, has_overflowed = expansion.expand_and_inflate(
                self._left, self._flow, first, self._schedule, self._pruning, workspace, out, self.measures
            )
            self._count(entries=(used := int(out.indptr[done])))
            parts = out.indptr[: done + 1].copy(), out.rows[:used].copy(), out.values[:used].copy()
            pieces.append(Flow(*parts, out.peaks[:done].copy()))
            if checks.ENABLED:
                pieces[-1].require_stochastic()
            first += done
            if has_overflowed:
                slots = len(workspace.sums.lanes)
                del workspace
                self._count(buffer_bytes=-workspace_bytes(len(self._left.peaks), slots))
                workspace = self._new_workspace(2 * slots)
        self._idle.append((workspace, out))
        return pieces

    def _new_workspace(self, least_slots: int = 0) -> ExpansionWorkspace:
        node_count = len(self._left.peaks)
        with self._lock:
            self.slots = slots = min(max(self.slots, least_slots), node_count + 1)
        self._count(buffer_bytes=workspace_bytes(node_count, slots))
        return ExpansionWorkspace.empty(node_count, slots)

    def _count(self, entries: int = 0, buffer_bytes: int = 0) -> None:
        with self._lock:
            self._written += entries
            self._buffer_bytes += buffer_bytes
            self._budget.require(self._bytes(self._written) + self._buffer_bytes)

    def _bytes(self, written: float) -> float:
        """Return the peak memory of a product with `written` entries. Its pieces lie beside the factors, and then
        beside their joined copy. Only a round's last product, the inflated one, frees its factors before that copy."""
        factors = len(self._left.rows) + (0 if self._flow is self._left else len(self._flow.rows))
        beside = max(written, factors) if self._pruning.inflation > 1 else written + factors
        return (written + beside) * BYTES_AN_ENTRY


def first_schedule(component_bounds: Longs) -> BatchSchedule:
    schedule = BatchSchedule(*np.zeros((2, component_bounds[-1]), bool))
    expansion.mark_batches(component_bounds, schedule.opens_batch)
    return schedule


def batch_bounds(bounds: Longs, schedule: BatchSchedule) -> Longs:
    """Move each bound back to the start of its batch. No sum's order then depends on where the columns are cut."""
    count = len(schedule.opens_batch)
    candidates = np.maximum(bounds[:, None] - np.arange(lanes.LANES), 0)
    opens = schedule.opens_batch.take(candidates, mode="clip") | (candidates == count)
    return np.array(sorted({*(bounds - opens.argmax(axis=1)).tolist()}))


def _spans(left: Flow, flow: Flow, schedule: BatchSchedule) -> list[tuple[int, int]]:
    """Cut the columns into tasks of about equal work, judged by one column in each LANES."""
    width = len(flow.peaks)
    if len(flow.rows) * len(left.peaks) + width * CONFIG.column_overhead <= CONFIG.min_task_products:
        return [(0, width)]
    products = np.empty(-(-width // lanes.LANES), np.int64)
    expansion.count_products(left, flow, lanes.LANES, products)
    done = ((products + CONFIG.column_overhead) * lanes.LANES).cumsum()
    total = int(done[-1])
    count = max(min(total // CONFIG.min_task_products, CONFIG.tasks_per_round), total // CONFIG.max_task_products)
    if count < 2 and width <= CONFIG.max_task_columns:
        return [(0, width)]
    by_work = np.searchsorted(done, np.arange(1, count) * (total // max(count, 1))) * lanes.LANES
    bounds = np.concatenate([by_work, np.arange(0, width, CONFIG.max_task_columns), [width]])
    return list(pairwise(batch_bounds(bounds, schedule).tolist()))


def joined(pieces: list[Flow]) -> Flow:
    """Return the pieces side by side. The list is emptied on the way, so that the flow is never held twice."""
    flow = Flow.empty(sum(len(piece.peaks) for piece in pieces), sum(len(piece.rows) for piece in pieces))
    last, end = len(flow.peaks), len(flow.rows)
    while pieces:
        piece = pieces.pop()
        first, start = last - len(piece.peaks), end - len(piece.rows)
        flow.indptr[first : last + 1], flow.peaks[first:last] = piece.indptr + start, piece.peaks
        flow.rows[start:end], flow.values[start:end] = piece.rows, piece.values
        last, end = first, start
    return flow
