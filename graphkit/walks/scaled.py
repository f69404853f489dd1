"""Numbers with an exponent of their own, since probabilities along a chain soon leave the range of a float."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphkit.runtime.arrays import Floats, Longs
from graphkit.sparse.groups import totals

_EXPONENT_OF_ZERO = -(2**60)


@dataclass(frozen=True)
class Scaled:
    """An array of the non-negative numbers mantissa · 2^exponent."""

    mantissas: Floats
    exponents: Longs

    @classmethod
    def of(cls, values: Floats, exponents: Longs | int = 0) -> "Scaled":
        mantissas, shifts = np.frexp(values)
        return cls(mantissas, np.where(mantissas > 0, shifts.astype(np.int64) + exponents, _EXPONENT_OF_ZERO))

    @classmethod
    def joined(cls, *pieces: "Scaled") -> "Scaled":
        mantissas = np.concatenate([piece.mantissas for piece in pieces])
        return cls(mantissas, np.concatenate([piece.exponents for piece in pieces]))

    def __getitem__(self, where: Any) -> "Scaled":
        return Scaled(self.mantissas[where], self.exponents[where])

    def __setitem__(self, where: Any, other: "Scaled") -> None:
        self.mantissas[where], self.exponents[where] = other.mantissas, other.exponents

    def __mul__(self, other: "Scaled") -> "Scaled":
        return Scaled.of(self.mantissas * other.mantissas, self.exponents + other.exponents)

    def __truediv__(self, other: "Scaled") -> "Scaled":
        return Scaled.of(self.mantissas / other.mantissas, self.exponents - other.exponents)

    def floats(self, shifts: Longs | int = 0) -> Floats:
        """Return the numbers divided by 2^shifts. Those out of range become zero or infinite."""
        with np.errstate(over="ignore", under="ignore"):
            return np.asarray(np.ldexp(self.mantissas, (self.exponents - shifts).clip(-2000, 2000).astype(np.int32)))

    def totals(self, labels: Any, count: int) -> "Scaled":
        largest = np.full(count, _EXPONENT_OF_ZERO)
        np.maximum.at(largest, labels, self.exponents)
        return Scaled.of(totals(labels, self.floats(largest[labels]), count), largest)

    def shares(self, labels: Any = None) -> Floats:
        """Return each number's share of the total, or of its label's total."""
        if labels is None:
            labels = np.zeros(len(self.mantissas), np.int32)
        return (self / self.totals(labels, int(labels.max()) + 1)[labels]).floats()
