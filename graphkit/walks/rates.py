"""A chain in continuous time, to which every long-run question is reduced."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime.arrays import Floats, Ints
from graphkit.walks.scaled import Scaled


def tails_of(indptr: Any) -> Ints:
    return np.repeat(np.arange(len(indptr) - 1, dtype=np.int32), np.diff(indptr))


@dataclass(frozen=True)
class Chain:
    """Rows of distinct arcs and their rates. There are no loops, so nothing is ever computed as 1 − pᵢᵢ."""

    indptr: Ints
    heads: Ints
    rates: Scaled

    @classmethod
    def of(cls, size: int, *arc_lists: tuple[Any, Any, Scaled]) -> "Chain":
        """Build a chain from lists of tails, heads and rates. Loops are dropped, and parallel arcs are added."""
        keys = np.concatenate([tails.astype(np.int64) * size + heads for tails, heads, _ in arc_lists])
        order = np.argsort(keys, kind="stable")
        order = order[keys[order] % (size + 1) != 0]
        keys, rates = keys[order], Scaled.joined(*(rates for _, _, rates in arc_lists))[order]
        is_first = np.diff(keys, prepend=-1) > 0
        if not is_first.all():
            keys, rates = keys[is_first], rates.totals(np.cumsum(is_first) - 1, int(is_first.sum()))
        indptr = np.searchsorted(keys, np.arange(size + 1) * size)
        return cls(indptr.astype(np.int32), (keys % size).astype(np.int32), rates)

    @property
    def size(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def tails(self) -> Ints:
        return tails_of(self.indptr)

    @cached_property
    def exit_rates(self) -> Scaled:
        return self.rates.totals(self.tails, self.size)

    def matrix(self, values: Floats) -> "csr_array[np.float64]":
        return csr_array((values, self.heads.copy(), self.indptr), shape=(self.size, self.size))

    def jumps(self) -> "csr_array[np.float64]":
        """Return the chances of each state's next state. Its stationary vector is the flow through each state."""
        return self.matrix((self.rates / self.exit_rates[self.tails]).floats())
