"""The errors that graphkit raises on purpose. Each message names the cause."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any


class GraphkitError(Exception):
    """Base of every error that is the input's, an option's or a store's fault."""


class InvalidInput(GraphkitError, ValueError):
    """The graph breaks an input rule, or has no answer to the question asked."""


class InvalidOption(GraphkitError, ValueError):
    """An option is unknown, of the wrong type or out of range."""


class NotConverged(GraphkitError):
    """A tolerance or a balance bound was missed. `best` is the best result found."""

    def __init__(self, message: str, best: Any = None) -> None:
        super().__init__(message)
        self.best = best


class StoreError(GraphkitError):
    """A store could not be read or written."""


class PartialWrite(StoreError):
    """A batched write stopped part-way. It stored the ids in `written`, and may have stored those in `unsure`."""

    def __init__(self, message: str, written: Sequence[object] = (), unsure: Sequence[object] = ()) -> None:
        super().__init__(message)
        self.written, self.unsure = written, unsure


def listing(names: Iterable[object], limit: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest if quoted else "none"


def suggestion(name: object, known: Iterable[str]) -> str:
    """Point from a mistyped name to the nearest known one, or to all of them."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    typed = str(name).casefold()
    containing = [each for each in by_folded if len(typed) > 3 and typed in each]
    nearest = get_close_matches(typed, containing or by_folded, n=1) or containing
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Known: {listing(by_folded.values(), limit=20)}."
