"""Recursive bisection of a coarsest level. Each round halves all blocks of parts side by side."""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.kernels.bisection import Blocks, Workspace, bisect_blocks
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.parallel import row_chunks
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import Subgraphs, loads_by_group

_CHUNK_WORK = 1_024  # Bisecting blocks with so many arcs takes as long as a usual chunk of a loop.
_ARC_WORK = 8  # An attempt takes about so many steps for each arc.


class BlockSplit(NamedTuple):
    """A block is a range of parts not yet separated. This halves each block, but leaves one of a single part whole."""

    bounds: Longs
    """Half h holds the parts from bounds[h] up to bounds[h + 1]."""
    blocks: Ints
    """This gives each half's block."""
    first_halves: Ints
    """This gives each block's first half."""

    @classmethod
    def of(cls, bounds: Longs) -> "BlockSplit":
        is_split = bounds[1:] - bounds[:-1] > 1
        blocks = np.repeat(np.arange(len(is_split), dtype=np.int32), 1 + is_split)
        first_halves = blocks.searchsorted(np.arange(len(is_split))).astype(np.int32)
        halved = np.append(((bounds[:-1] + bounds[1:]) // 2)[blocks], bounds[-1])
        halved[first_halves] = bounds[:-1]
        return cls(halved, blocks, first_halves)

    def balance(self, level: Level, blocks: Ints, whole: BalanceConstraint) -> BalanceConstraint:
        """Return the halves' constraint, scaled to the weight that their block really holds."""
        shares, limits, floors = whole.of_blocks(self.bounds)
        held = loads_by_group(blocks, level.loads, len(self.first_halves))
        shares = shares * (held / np.maximum(np.add.reduceat(shares, self.first_halves), 1e-300))[self.blocks]
        return BalanceConstraint(shares, np.maximum(limits, np.ceil(shares)), np.minimum(floors, np.floor(shares)))


def pinned_to_blocks(level: Level, bounds: Longs) -> Level:
    """Return the level with each pin naming its part's block."""
    if level.pins.max() == FREE:
        return level
    return level._replace(pins=(bounds.searchsorted(level.pins, side="right") - 1).astype(np.int32))


def bisect(level: Level, blocks: Ints, split: BlockSplit, balance: BalanceConstraint, attempts: int, seed: int) -> Ints:
    """Return each node's half. The pins and `balance` are those of the halves. Several constraints are summed."""
    subgraphs = Subgraphs.of(level.graph, blocks, len(split.first_halves))
    members = subgraphs.members
    halves = split.first_halves.take(blocks)
    pins = np.where(level.pins == FREE, FREE, level.pins - halves).astype(np.int8)
    is_split = np.bincount(split.blocks) > 1
    problem = Blocks(
        starts=subgraphs.starts,
        rows=subgraphs.rows,
        loads=level.loads.sum(axis=1).take(members),
        pins=pins.take(members),
        bounds=_bounds_of_second(balance, split.first_halves, split.first_halves + is_split),
        attempts=(attempts * is_split).astype(np.int32),
    )
    pieces = row_chunks(subgraphs.rows.indptr.take(subgraphs.starts) + subgraphs.starts.astype(np.uint32), _CHUNK_WORK)
    sides = np.zeros(len(blocks), np.int8)
    bisect_blocks(
        pieces._replace(work=pieces.work * attempts * _ARC_WORK), problem, Workspace.of(problem.rows), seed, sides
    )
    halves[members] += sides
    return halves


def _bounds_of_second(balance: BalanceConstraint, firsts: Ints, seconds: Ints) -> Floats:
    """Return the least, the ideal and the greatest load of each second half that also suit the first."""
    shares, limits, floors = (each.sum(axis=1) for each in balance)
    held = shares[firsts] + shares[seconds]
    least = np.maximum(floors[seconds], held - limits[firsts])
    greatest = np.minimum(limits[seconds], held - floors[firsts])
    return np.column_stack([least, shares[seconds], greatest])
