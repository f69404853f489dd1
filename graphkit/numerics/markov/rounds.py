"""One product of flow matrices, in tasks and within a memory budget."""

import threading
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphkit import kernels, progress
from graphkit.errors import InvalidInput
from graphkit.numerics.memory import lane_rows
from graphkit.numerics.threads import Workers

if TYPE_CHECKING:
    from graphkit.kernels.flow import Bench, Flow, Table
    from graphkit.kernels.pruning import Rules

_WORK_A_TASK = (300_000, 400_000_000)  # enough to pay for a task; little enough for Ctrl-C
_TASKS_A_ROUND = 16
_COLUMNS_A_TASK = 8_192
BYTES_AN_ENTRY = 8
_SAMPLED_BLOCKS = 64


class Product(NamedTuple):
    pieces: Any
    chaos: float
    pruned: float
    """The mean over columns."""


class Multiplier:
    def __init__(self, node_count: int, budget: float, workers: Workers) -> None:
        self._node_count, self._budget, self._workers = node_count, budget, workers
        self._local = threading.local()

    def multiply(self, onward: "Flow", flow: "Flow", rules: "Rules", stage: str) -> Product:
        """`flow` may be only some of the columns."""
        width, held = len(flow.peaks), len(onward.rows) + (0 if flow is onward else len(flow.rows))
        if (held + width * min(rules.recover, self._node_count)) * BYTES_AN_ENTRY > self._budget:
            self._refuse_above(held + self._estimated_entries(onward, flow, rules))
        sizes = [held]

        def task(span: tuple[int, int]) -> tuple["Flow", float, float]:
            progress.report(stage, span[0] / width)
            outcome = self._columns(onward, flow, rules, *span)
            sizes.append(len(outcome[0].rows))
            self._refuse_above(sum(sizes))
            return outcome

        pieces, chaos, pruned = zip(*self._workers.map(task, self._spans(onward, flow)), strict=True)
        return Product(list(pieces), max(chaos), sum(pruned) / width)

    def _columns(
        self, onward: "Flow", flow: "Flow", rules: "Rules", first: int, last: int
    ) -> tuple["Flow", float, float]:
        """The kernel writes into a slab: large enough to get huge pages, and to go back to the system when freed."""
        local, room = self._local, (last - first) * min(rules.recover, self._node_count)
        if not hasattr(local, "bench"):
            local.bench, local.slab = _bench(self._node_count), empty_flow(0, 0)
        slab = local.slab if len(local.slab.rows) >= room else empty_flow(0, 2 * room)
        out = empty_flow(last - first, 0)._replace(rows=slab.rows, values=slab.values)
        chaos, pruned = kernels.flow.advance(onward, flow, first, last, rules, local.bench, out)
        used = out.indptr[-1]
        local.slab = slab._replace(rows=slab.rows[used:], values=slab.values[used:])
        return out._replace(rows=out.rows[:used], values=out.values[:used]), chaos, pruned

    def _spans(self, onward: "Flow", flow: "Flow") -> list[tuple[int, int]]:
        """Of about equal work, and whole blocks of lanes, so that no sum's order depends on them."""
        products, lanes = np.empty(len(flow.peaks), np.int64), kernels.lanes.LANES
        kernels.flow.count_products(onward, flow, products)
        done = np.cumsum(products + 50)
        step = int(np.clip(done[-1] // _TASKS_A_ROUND, *_WORK_A_TASK))
        by_work = np.searchsorted(done, np.arange(step, done[-1], step)) // lanes * lanes
        return list(pairwise(np.unique([*by_work, *range(0, len(done), _COLUMNS_A_TASK), len(done)]).tolist()))

    def _estimated_entries(self, onward: "Flow", flow: "Flow", rules: "Rules") -> float:
        count, lanes = len(flow.peaks), kernels.lanes.LANES
        firsts = range(0, count, max(count // _SAMPLED_BLOCKS, lanes))
        samples = [self._columns(onward, flow, rules, first, min(first + lanes, count))[0] for first in firsts]
        return count * sum(len(each.rows) for each in samples) / sum(len(each.peaks) for each in samples)

    def _refuse_above(self, entries: float) -> None:
        if entries * BYTES_AN_ENTRY > self._budget:
            raise InvalidInput(
                f"The flow would take about {entries * BYTES_AN_ENTRY / 1e9:.3g} GB, past the memory budget of "
                f"{self._budget / 1e9:.3g} GB. Raise the inflation, lower select and recover, or raise memory_budget."
            )


def empty_flow(columns: int, entries: int) -> "Flow":
    return kernels.flow.Flow(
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


def _bench(node_count: int) -> "Bench":
    """Sized for the worst case; the pages that are never touched cost nothing."""
    lanes, bins = kernels.lanes.LANES, kernels.pruning.BIN_COUNT
    values = np.empty((lanes, node_count + 1), np.float32)
    return kernels.flow.Bench(
        shares=_table(node_count),
        sums=_table(node_count),
        pulls=np.zeros(node_count + 1, np.float32),
        tallies=lane_rows(4),
        counts=np.zeros(lanes, np.int64),
        rows=np.empty(values.shape, np.uint32),
        values=values,
        bits=values.view(np.uint32),
        bins=kernels.pruning.Bins(np.zeros(bins, np.int32), np.zeros(bins, np.float32)),
    )


def _table(node_count: int) -> "Table":
    return kernels.flow.Table(
        np.zeros(node_count, np.uint32), np.empty(node_count + 1, np.uint32), lane_rows(node_count + 1)
    )
