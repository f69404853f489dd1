"""The numbers that name groups, and the rules that keep a write from destroying or confusing them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.edges import is_missing
from graphkit.model.errors import StoreError

LARGEST_LABEL = 2**63 - 1

_WHOLE_NUMBER = re.compile(r"\s*([+-]?\d{1,30})(\.0*)?\s*")


@dataclass(frozen=True, kw_only=True)
class Numbering:
    """Where the numbers in a column of labels come from."""

    first_new: int | None = 0
    """Groups from this number on continue no earlier group. It is None if the caller chose all the numbers."""
    is_index: bool = False
    """Whether the numbers count parts or sides from 0, which readers of the column rely on."""
    seed: str | None = None
    """The node attribute that the earlier labels were read from."""
    fault: str | None = None
    """Why the earlier labels that were asked for hand on no numbers, if that is so."""
    is_first_run: bool = False
    """Whether no node of the store had the seed."""

    def refusal(self, name: str) -> str:
        """Return the error's message for a write over the labels in the attribute `name`."""
        seed = "previous" if self.seed is None else f"previous={self.seed!r}"
        return (
            f"{seed} {self.fault}, so the labels that nodes hold in {name!r} would not be kept; nothing was written. "
            f"Check the spelling, or give previous={name!r}. To number the groups afresh, leave that option out."
        )

    def check_replacing(self, name: str, stored: Iterable[object], labels: Sequence[int]) -> None:
        """Raise if a faulty seed would have `labels` replace the labels that the same nodes hold in `name`."""
        for old, new in zip(stored, labels, strict=True):
            # The seed was read from here, so an equal value comes from an earlier attempt at this write.
            is_repeat = name == self.seed and whole_number(old) == new
            if is_label(old) and not is_repeat:
                raise StoreError(self.refusal(name))

    def releasing(self, labels: Sequence[int], unrelated: Collection[int]) -> list[int]:
        """Return the labels with each earlier number in `unrelated` replaced by that of a further new group."""
        first_new = self.first_new or 0
        released = sorted(label for label in set(labels) if label < first_new and label in unrelated)
        start = max(first_new, max(labels, default=-1) + 1)
        numbers = {label: start + rank for rank, label in enumerate(released)}
        return [numbers.get(label, label) for label in labels]

    def avoiding(self, labels: Sequence[int], held: Collection[int]) -> list[int]:
        """Return the labels with the new groups numbered in the same order, skipping the numbers in `held`."""
        numbers = np.array(labels, np.int64)
        if self.first_new is not None:
            taken = np.array(sorted(number for number in held if number >= self.first_new), np.int64)
            # A label moves up by one for each taken number that lies at or below its new place.
            numbers += np.searchsorted(taken - np.arange(len(taken)), numbers, side="right")
        renumbered: list[int] = numbers.tolist()
        return renumbered


def whole_number(label: object) -> int | None:
    """Return the whole number that a label stands for, or None.

    A file gives numbers as text, and a column with gaps gives them as floats.
    """
    if isinstance(label, Integral):
        return int(label)
    if isinstance(label, Real):
        return int(float(label)) if float(label).is_integer() else None
    whole = _WHOLE_NUMBER.fullmatch(str(label))
    return int(whole[1]) if whole else None


def group_numbers(values: Iterable[object]) -> set[int]:
    """Return the numbers of the groups that these stored values name."""
    distinct = {value for value in values if isinstance(value, int | float | str | np.number)}
    wholes = map(whole_number, distinct)
    return {whole for whole in wholes if whole is not None and 0 <= whole <= LARGEST_LABEL}


def as_labels(numbers: NDArray[np.int64]) -> NDArray[Any]:
    """Return the numbers as 32-bit integers, unless one of them needs 64 bits."""
    return numbers.astype(np.int32) if numbers.max(initial=0) <= np.iinfo(np.int32).max else numbers


def edgeless_error() -> StoreError:
    """Return the error for storing the result of a seeded run on a graph that has no edge."""
    return StoreError(
        "The graph has no edge, so each node would be a group of its own and the earlier groups would end; nothing "
        "was written. Check the relationship types or the query, and that the data has arrived."
    )


def is_label(value: object) -> bool:
    """Return whether a stored value names a group. A negative number stands for none."""
    return not is_missing(value) and (whole_number(value) or 0) >= 0
