"""One product of flow matrices, on the parallel loop and within a memory budget."""

from typing import Any, NamedTuple

import numpy as np

from graphkit.communities.mcl.batches import BatchSchedule
from graphkit.communities.mcl.budget import BYTES_AN_ENTRY, Budget
from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.hubs import with_short_columns
from graphkit.communities.mcl.kernels.expansion import Flow
from graphkit.communities.mcl.kernels.pools import Piece, Places, Pool, ScatteredFlow
from graphkit.communities.mcl.kernels.product import (
    HAS_OVERFLOWED,
    IS_FULL,
    IS_PAUSED,
    PRUNED_UNITS,
    Launch,
    expand_and_inflate,
)
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.kernels.workspace import Workspaces, workspace_bytes
from graphkit.runtime import progress
from graphkit.runtime.arrays import Longs, Singles
from graphkit.runtime.lanes import LANES
from graphkit.runtime.parallel import Chunks
from graphkit.runtime.threads import current_workers


class Product(NamedTuple):
    pieces: Any
    """The columns, in a form that its process can join."""
    chaos: Singles
    """By column."""
    pruned_units: int
    """The mass that pruning took from all the columns."""


class _Factors(NamedTuple):
    """What is to be multiplied, and how."""

    left: Flow
    flow: Flow
    schedule: BatchSchedule
    pruning: Pruning

    @property
    def width(self) -> int:
        return len(self.flow.peaks)

    @property
    def longest_column(self) -> int:
        return min(self.pruning.longest_column, len(self.left.peaks))

    def peak_bytes(self, pooled: float, written: float) -> float:
        """Return the peak memory of a product with `written` entries, in pools that have room for `pooled`.

        The pools lie beside the factors, and then beside the joined flow. Only a round's last product, the inflated
        one, frees its factors before that is made.
        """
        factors = len(self.left.rows) + (0 if self.flow is self.left else len(self.flow.rows))
        beside = max(written, factors) if self.pruning.inflation > 1 else written + factors
        return (pooled + beside) * BYTES_AN_ENTRY


class Multiplier:
    """Multiplies flows on as many threads as the budget has room for. Memory is counted before it is taken.

    The threads' workspaces and one pool last until `release`, so a product must be joined before the next is made.
    """

    def __init__(self, node_count: int, budget: Budget) -> None:
        workers = current_workers()
        self._threads = workers.threads if workers else 1
        self._node_count = node_count
        self._budget = budget
        self._slots = min(CONFIG.first_slots, node_count + 1)
        self._spaces: Workspaces | None = None
        self._first_pool: Pool | None = None

    def release(self) -> None:
        self._spaces = self._first_pool = None

    def multiply(self, left: Flow, flow: Flow, schedule: BatchSchedule, pruning: Pruning, stage: str) -> Product:
        """Return left × flow, pruned and inflated. `flow` and `schedule` may cover only some of the columns."""
        if pruning.tail and not pruning.drop_tolerance:  # Later rounds have only pruned columns.
            left = with_short_columns(left, max(CONFIG.longest_read, pruning.longest_column))
        factors = _Factors(left, flow, schedule, pruning)
        chunks = _column_chunks(left, flow)
        if self._slots > CONFIG.lasting_slots:  # A hub's column needs such workspaces only until it is pruned.
            self._slots = CONFIG.lasting_slots
            self._spaces = None
        places = Places.empty(factors.width)
        chaos = np.empty(factors.width, np.float32)
        most_entries = factors.width * factors.longest_column
        if factors.peak_bytes(most_entries, most_entries) > self._budget.free:
            self._refuse_early(factors, chunks.work, places, chaos, stage)
        return self._compute(factors, chunks, places, chaos, stage)

    def _refuse_early(self, factors: _Factors, work: int, places: Places, chaos: Singles, stage: str) -> None:
        """Estimate the product's size from a sample of its batches, before any time goes into one that cannot fit."""
        stride = max(factors.width // CONFIG.sampled_batches, LANES)
        spans = np.minimum(np.arange(0, factors.width, stride)[:, None] + (0, LANES), factors.width)
        pieces = self._compute(factors, Chunks(spans, work), places, chaos, stage).pieces.pieces
        columns = sum(_column_count(piece.spans) for piece in pieces)
        estimate = sum(int(piece.entries.sum()) for piece in pieces) * factors.width / columns
        self._budget.require(factors.peak_bytes(estimate, estimate))

    def _compute(self, factors: _Factors, chunks: Chunks, places: Places, chaos: Singles, stage: str) -> Product:
        """Launch the loop until it has written all the chunks' batches."""
        product = ScatteredFlow(places)
        capacity = self._pool_entries(factors)
        block = min(CONFIG.block_entries, capacity // (8 * self._threads)) if len(chunks.spans) > 1 else 0
        pool = None
        pooled = written = pruned_units = 0
        progress.report(stage, 0.0)
        while True:
            pooled += capacity if pool is None else 0
            wanted = chunks.limited_by(self._slots * CONFIG.products_a_slot).threads
            spaces, threads = self._workspaces(wanted, factors.peak_bytes(pooled, written))
            pool = pool or self._new_pool(capacity, is_first=not product.pieces)
            launch = Launch.of(len(chunks.spans), threads, CONFIG.products_a_launch, block)
            limited = Chunks(chunks.spans, chunks.work, threads)
            entries = expand_and_inflate(limited, *factors, spaces, launch, pool, places, chaos).astype(np.int64)
            del spaces
            product.pieces.append(Piece(pool, launch.finished, entries))
            written += sum(entries.tolist())
            pruned_units += sum(launch.counters[:, PRUNED_UNITS].tolist())
            if not launch.signals[IS_PAUSED]:
                self._workspaces(1, factors.peak_bytes(pooled, written))  # They must leave room for joining.
                return Product(product, chaos, pruned_units)
            if launch.signals[HAS_OVERFLOWED]:
                self._spaces = None
                self._slots = min(2 * self._slots, self._node_count + 1)
            if launch.signals[IS_FULL]:
                pool = None
            rest = np.column_stack([launch.finished[:, 1], chunks.spans[:, 1]])
            chunks = Chunks(rest[rest[:, 0] < rest[:, 1]], chunks.work)
            progress.report(stage, 1 - _column_count(chunks.spans) / factors.width)

    def _pool_entries(self, factors: _Factors) -> int:
        """Return the size of a pool, which has room for the longest batch at least."""
        affordable = self._budget.limit / BYTES_AN_ENTRY / CONFIG.pools_per_budget
        spare = min(CONFIG.pool_entries * self._threads, affordable, factors.width * factors.longest_column)
        return LANES * factors.longest_column + int(spare)

    def _new_pool(self, entries: int, is_first: bool) -> Pool:
        """Return an empty pool. A product's first is the same each time, which spares the system clearing pages."""
        if not is_first:
            return Pool.empty(entries, self._threads)
        if self._first_pool is None or len(self._first_pool.rows) != entries:
            self._first_pool = None
            self._first_pool = Pool.empty(entries, self._threads)
        self._first_pool.cursors.fill(0)
        return self._first_pool

    def _workspaces(self, wanted: int, other_bytes: float) -> tuple[Workspaces, int]:
        """Return workspaces for as many of the wanted threads as fit beside the other memory, and that number."""
        each = workspace_bytes(self._node_count, self._slots)
        self._budget.require(other_bytes + each)
        affordable = (self._budget.free - other_bytes) / each
        threads = max(int(min(wanted, affordable)), 1)
        if self._spaces is None or not threads <= len(self._spaces.figures) <= affordable:
            self._spaces = None
            self._spaces = Workspaces.empty(threads, self._node_count, self._slots)
        return self._spaces, threads


def _column_chunks(left: Flow, flow: Flow) -> Chunks:
    """Cut the columns into chunks, none of which has a large share of the columns or of their entries."""
    width = len(flow.peaks)
    products = len(flow.rows) * len(left.rows) // len(left.peaks)
    most_moving = min(len(flow.rows) - width, width)  # A column that has settled has one entry.
    work = products + CONFIG.settled_column_products * width + CONFIG.moving_column_products * most_moving
    count = min(work // CONFIG.chunk_products, width // (2 * LANES), CONFIG.most_chunks) // 2
    if count < 1 or work < CONFIG.least_shared_products:
        return Chunks.one(width)
    shares = np.arange(count + 1)
    by_entries = flow.indptr.searchsorted(shares[1:-1] * len(flow.rows) // count)
    return Chunks.between(np.sort(np.concatenate([shares * width // count, by_entries])), work)


def _column_count(spans: Longs) -> int:
    return int((spans[:, 1] - spans[:, 0]).sum())
