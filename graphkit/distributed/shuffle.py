"""Bring edge records to the blocks that they are addressed to.

This is Dask's staged shuffle by tasks, on plain arrays: its data frames would sort and copy each record several times.
The records keep their order, so their sums are rounded alike in every run.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from distributed import Future
from numpy.typing import NDArray

from graphkit.distributed.cluster import Job
from graphkit.runtime.arrays import Floats, Ints, Longs

_FAN_OUT = 32  # A stage has this many tasks for each part, so more blocks than this are reached in several stages.

Addresses = NDArray[np.unsignedinteger[Any]]


class Records(NamedTuple):
    blocks: Addresses
    sources: Ints
    targets: Ints
    weights: Floats | NDArray[np.uint8]
    """They travel as bytes where that is exact."""

    @classmethod
    def of(cls, blocks: Addresses, sources: Ints, targets: Ints, weights: Floats) -> "Records":
        with np.errstate(invalid="ignore"):
            narrow = weights.astype(np.uint8)
        return cls(blocks, sources, targets, narrow if np.array_equal(narrow, weights) else weights)


def block_of(nodes: Ints, bounds: Longs) -> Addresses:
    blocks = np.arange(len(bounds) - 1, dtype=np.min_scalar_type(len(bounds)))
    return np.repeat(blocks, np.diff(bounds)).take(nodes)


def shuffled(
    job: Job, parts: list[Future], bounds: Longs, finish: Callable[..., Any], *arguments: object
) -> list[Future]:
    """Call finish(sources, targets, weights, first, last, *arguments) on each block's share of the `Records`."""
    delivered = _delivered(job, [[part] for part in parts], 0, len(bounds) - 1)
    return [
        job.submit(_finished, pieces, finish, *span, *arguments)
        for pieces, span in zip(delivered, pairwise(bounds.tolist()), strict=True)
    ]


def _delivered(job: Job, groups: list[list[Future]], first: int, last: int) -> Iterator[list[Future]]:
    """Yield the pieces of each block from `first` to `last`. One task splits each group of parts."""
    cuts = np.linspace(first, last, min(last - first, _FAN_OUT) + 1).round().astype(np.int64)
    split = job.map(_split, groups, cuts=cuts)
    for place, (start, stop) in enumerate(pairwise(cuts.tolist())):
        pieces = job.pick(split, place)
        if stop - start == 1:
            yield pieces
        else:
            yield from _delivered(
                job, [pieces[at : at + _FAN_OUT] for at in range(0, len(pieces), _FAN_OUT)], start, stop
            )


def _split(parts: list[Records], cuts: Longs) -> list[Records]:
    """Return the records for the blocks between each two cuts. Each piece is a copy, so it can be freed alone."""
    records = parts[0] if len(parts) == 1 else Records(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(records.blocks, kind="stable")
    starts = np.searchsorted(records.blocks, cuts.astype(records.blocks.dtype), sorter=order)
    return [Records._make(column.take(order[start:stop]) for column in records) for start, stop in pairwise(starts)]


def _finished(pieces: list[Records], finish: Callable[..., Any], *arguments: object) -> Any:
    _, sources, targets, weights = zip(*pieces, strict=True)
    return finish(np.concatenate(sources), np.concatenate(targets), np.concatenate(weights, dtype=float), *arguments)
