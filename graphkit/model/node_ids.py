"""Which node an id names, when it comes from another file or program than the graph did."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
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

    def positions(self, keys: Sequence[Hashable]) -> list[int | None]:
        """Return the nodes of a whole column. If it is not spelt as the graph is, '=1 means =1 and not itself."""
        if not self._by_protected or all(key in self._positions or key in self._by_text for key in keys):
            return [self.position(key) for key in keys]
        return [self._by_protected[key] if key in self._by_protected else self.position(key) for key in keys]

    @cached_property
    def _by_protected(self) -> dict[Hashable, int]:
        """Our CSV files put an apostrophe before an id that looks like a formula."""
        texts = ((node, position) for position, node in enumerate(self._ids) if isinstance(node, str))
        return {protected(node): position for node, position in texts if protected(node) != node}

    @cached_property
    def _by_text(self) -> dict[Hashable, int | None]:
        return _unless_shared(map(str, self._ids))

    @cached_property
    def _by_spelling(self) -> dict[Hashable, int | None]:
        return _unless_shared(map(plain_spelling, self._ids))


def _unless_shared(texts: Iterable[str]) -> dict[Hashable, int | None]:
    """Return each text's position. One that two nodes share names neither."""
    found: dict[Hashable, int | None] = {}
    for position, text in enumerate(texts):
        found[text] = None if text in found else position
    return found


def plain_spelling(key: Hashable) -> str:
    """Return the id without blanks around it or the .0 of a whole number, in Unicode's form NFC."""
    text = unicodedata.normalize("NFC", str(key).strip())
    return whole[1] if "." in text and (whole := _WHOLE_FLOAT.fullmatch(text)) else text
