"""Which column of a node table holds the ids, going by its name and by the nodes that it names."""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any

from graphkit.model.errors import InvalidInput, InvalidOption, listing
from graphkit.model.graph import Ids
from graphkit.model.node_ids import NodeFinder, plain_spelling
from graphkit.model.node_rows import ID_WORDS, INDEX, NAME_WORDS, NodeRows, word_of

_USUAL_WORDS = (*ID_WORDS, "key", "name", *NAME_WORDS)
_WAY_OUT = "Name the column of ids with the option node_id."


def column_named(names: Sequence[str], wanted: str) -> str | None:
    """Return the column of that name, or the only one that differs from it in letter case alone."""
    alike = [name for name in names if name.casefold() == wanted.casefold()]
    return wanted if wanted in names else alike[0] if len(alike) == 1 else None


def lacks_header(table: NodeRows, finder: NodeFinder) -> bool:
    """Return whether what was read as a text table's header is a node's row."""
    names = list(table.columns)
    if table.texts is None or names[0] == INDEX or any(word_of(name) in _USUAL_WORDS for name in names):
        return False
    return finder.position(names[0]) is not None or bool(re.fullmatch(r"-?\d+(\.\d+)?", names[0]))


def id_column(table: NodeRows, ids: Ids, finder: NodeFinder, wanted: str | None) -> str:
    columns: Mapping[str, Sequence[Any]] = table.texts or table.columns

    @cache
    def matches(name: str) -> int:
        kinds = {kind for kind in set(map(type, columns[name])) if issubclass(kind, Hashable)}
        keys = {key for key in columns[name] if key is not None and type(key) in kinds}
        return len(set(finder.positions(list(keys))) - {None})

    def unmatched(name: str) -> InvalidInput:
        return InvalidInput(
            f"The node table's column {name!r} ({listing(columns[name][:3])}) names none of the graph's nodes "
            f"({listing(ids[:3])}). {_WAY_OUT}"
        )

    if wanted is not None:
        if (chosen := column_named(list(columns), wanted)) is None:
            raise InvalidOption(f"The node table has no column {wanted!r}. Present: {listing(columns)}.")
        if len(ids) and not matches(chosen):
            raise unmatched(chosen)
        return chosen

    # Row numbers, and numbers such as ages, name nodes by accident. So they count only where nothing else does.
    row_numbers = INDEX in columns and _are_row_numbers(columns[INDEX])
    names = [name for name in columns if name != INDEX or not row_numbers] or [INDEX]
    usual = [name for word in dict.fromkeys(_USUAL_WORDS) for name in names if word_of(name) == word]
    most = min(len(ids), len(columns[names[0]]))
    if usual and matches(usual[0]) == most:
        return usual[0]
    others = [
        name
        for name in names
        if name not in usual and (name == names[0] or word_of(name).endswith("id") or _has_text(table.columns[name]))
    ]
    best = max(map(matches, [*usual, *others]))
    if chosen := next((name for name in usual if 2 * matches(name) > best), None):
        return chosen
    numbers_fit = row_numbers and matches(INDEX) == len(ids) and not any(word_of(name) in ID_WORDS for name in names)
    if not best:
        if numbers_fit:
            return INDEX
        if len(ids):
            raise unmatched([*usual, *others][0])
    first, *rivals = [name for name in [*others, *usual] if matches(name) == best]
    rivals = [name for name in rivals if list(columns[name]) != list(columns[first])]
    if numbers_fit and best < len(ids):
        raise InvalidInput(
            f"The node table's ids may be its column {first!r} or its row numbers. {_WAY_OUT} For row numbers it is ''."
        )
    if rivals:
        raise InvalidInput(f"The node table's ids may be any of the columns {listing([first, *rivals])}. {_WAY_OUT}")
    return first


def _are_row_numbers(cells: Sequence[Any]) -> bool:
    """A frame that was filtered or sorted keeps its numbers, so they need be neither consecutive nor in order."""
    return all(plain_spelling(cell).isdecimal() for cell in cells)


def _has_text(values: Sequence[Any]) -> bool:
    return any(isinstance(value, str) for value in values)
