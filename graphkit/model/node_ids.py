"""Which node an id names, when it comes from another file or program than the graph did."""

import re
import unicodedata
from collections.abc import Hashable
from functools import cached_property

from graphkit.model.formulas import protected
from graphkit.model.graph import Ids

_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")


class NodeFinder:
    """An id names the node that equals it, or else the only one that is spelt like it."""

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._positions = {node: position for position, node in enumerate(ids)}

    def position(self, key: Hashable) -> int | None:
        if (position := self._positions.get(key)) is not None:
            return position
        text = str(key)
        return self._by_text[text] if text in self._by_text else self._by_spelling.get(plain_spelling(text))

    @cached_property
    def _by_text(self) -> dict[str, int | None]:
        """A text that two nodes share names neither."""
        found: dict[str, int | None] = {}
        for position, text in enumerate(map(str, self._ids)):
            found[text] = None if text in found else position
        return found

    @cached_property
    def _by_spelling(self) -> dict[str, int | None]:
        """Our CSV files put an apostrophe before an id that looks like a formula."""
        found: dict[str, int | None] = {}
        for position, node in enumerate(self._ids):
            for spelling in {plain_spelling(node), plain_spelling(protected(node) if isinstance(node, str) else node)}:
                found[spelling] = None if spelling in found else position
        return found


def plain_spelling(key: Hashable) -> str:
    """Return the id without blanks around it or the .0 of a whole number, in Unicode's form NFC."""
    text = unicodedata.normalize("NFC", str(key).strip())
    return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(text)) else text
