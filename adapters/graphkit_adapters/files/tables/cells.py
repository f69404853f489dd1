"""From columns of text to ids and weights."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, MutableMapping
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.model.edges import RawWeights
from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Ids
from graphkit_adapters.files.tables.layout import MISSING
from graphkit_adapters.files.tables.numbering import as_integers, numbered
from graphkit_adapters.files.text import flags
from graphkit_adapters.ordering import in_id_order, numbered_integers, positions_after

_PRINTS_BACK = r"^(0|-?[1-9][0-9]*)$"
_PRINTED_NUMBER = r"^-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][+-][0-9]{2})?$"
_PADDED = r"^[+-]?0[0-9]"
DECIMAL = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_THOUSANDS = r"^[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?$"


def parse_ids(
    *columns: list[pa.Array], notes: MutableMapping[str, int] | None = None
) -> tuple[Ids, list[NDArray[np.int32]]]:
    """Return the ids in order, and for each column its cells' positions among them. The columns' chunks are used up.

    Ids are integers if all would print back the same. `notes` gets the number of second spellings.
    """
    lengths, chunks = [sum(map(len, column)) for column in columns], list(chain.from_iterable(columns))
    for column in columns:
        column.clear()
    bounds = np.cumsum(lengths)[:-1]
    if (integers := as_integers(chunks)) is not None:
        pa.default_memory_pool().release_unused()
        return numbered_integers(np.split(integers, bounds))
    distinct, codes = numbered(chunks)
    pa.default_memory_pool().release_unused()
    if not (are_integers := _are_integers(distinct)):
        spelled = _in_normal_form(_as_whole_numbers(distinct, np.split(codes, bounds)))
        if spelled is not distinct:
            merged = spelled.dictionary_encode()
            distinct, codes = merged.dictionary, merged.indices.to_numpy().take(codes)
            are_integers = _are_integers(distinct)
            if notes is not None and len(distinct) < len(spelled):
                notes["id_spellings_merged"] = len(spelled) - len(distinct)
    if are_integers:
        ids, positions = in_id_order(list(map(int, distinct.to_pylist())))
    else:
        order = pc.sort_indices(distinct).to_numpy()
        ids, positions = tuple(distinct.take(order).to_numpy(zero_copy_only=False)), positions_after(order)
    return ids, np.split(positions.take(codes), bounds)


def _as_whole_numbers(distinct: pa.Array, columns: list[NDArray[np.int32]]) -> pa.Array:
    """In a column of numbers, pandas writes 2 as 2.0, R writes 100000 as 1e+05, and NumPy adds 18 decimals."""
    is_number = flags(pc.match_substring_regex(distinct, _PRINTED_NUMBER))
    is_respelled = np.zeros(len(distinct), bool)
    for codes in columns:
        if is_number[codes[:1]].all() and is_number[codes].all():
            is_respelled[codes] = True
    if is_respelled.any():
        is_respelled &= ~flags(pc.match_substring_regex(distinct, _PRINTS_BACK))
    texts = distinct.filter(is_respelled).to_pylist()
    whole = {text: str(int(number)) for text in texts if (number := Decimal(text)) == int(number)}
    if len(whole) < len(texts):  # Beside 1.1, the id 1.0 is a name, unless 1 is there too.
        present = set(distinct.to_pylist())
        whole = {text: plain for text, plain in whole.items() if plain in present}
    return _respelled(distinct, whole)


def _in_normal_form(distinct: pa.Array) -> pa.Array:
    """Compose the accents of the names that come in several Unicode forms. Any other id stays as it is saved."""
    texts = distinct.filter(pc.invert(pc.string_is_ascii(distinct))).to_pylist()
    normal = {text: unicodedata.normalize("NFC", text) for text in texts}
    spellings = Counter(normal.values())
    return _respelled(distinct, {text: form for text, form in normal.items() if spellings[form] > 1})


def _respelled(texts: pa.Array, spellings: dict[str, str]) -> pa.Array:
    return pa.array([spellings.get(text, text) for text in texts.to_pylist()], texts.type) if spellings else texts


def as_ids(texts: pa.Array) -> list[Hashable]:
    return list(map(int if _are_integers(texts) else str, texts.to_pylist()))


def typed_values(
    texts: pa.ChunkedArray, decimal: str | None, lines: NDArray[np.int64], may_be_numbers: bool = True
) -> list[Any]:
    """Return an attribute's values: numbers if all are, else text; None for an empty cell."""
    is_filled = flags(pc.not_equal(texts, ""))
    values = (filled := texts.filter(is_filled)).to_pylist()
    if may_be_numbers and _are_integers(filled):
        values = list(map(int, values))
    elif may_be_numbers and not pc.any(pc.match_substring_regex(filled, _PADDED)).as_py():
        with suppress(InvalidInput):  # commas that may mean two things stay text
            numbers = parse_weights(filled, decimal, lines[is_filled])
            values = numbers.tolist() if isinstance(numbers, np.ndarray) else values
    column = np.full(len(texts), None)
    column[is_filled] = values
    return list(column)


def with_nan(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the cells with "nan" for each that is empty, or says so as NA does."""
    return pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(MISSING)), "nan", texts)


def parse_weights(texts: pa.ChunkedArray, decimal: str | None, lines: NDArray[np.int64]) -> RawWeights | None:
    """Return numbers, with 1 for an empty cell. Text that is no number is kept, for the input rules to name."""
    if decimal != "comma" and len(texts):
        with suppress(pa.ArrowInvalid):  # nearly all files stop here
            return pc.cast(texts, pa.float64()).to_numpy()  # type: ignore[no-any-return]
    is_empty = pc.equal(texts, "")
    if pc.all(is_empty).as_py():
        return None
    numbers = _with_decimal_points(pc.if_else(is_empty, "1", texts), decimal, lines)
    try:
        return pc.cast(numbers, pa.float64()).to_numpy()  # type: ignore[no-any-return]
    except pa.ArrowInvalid:
        first = pc.index(pc.match_substring_regex(numbers, f"{DECIMAL}|^nan$"), False).as_py()
        return [*pc.cast(numbers[:first], pa.float64()).to_pylist(), texts[first].as_py()]


def _with_decimal_points(texts: pa.ChunkedArray, decimal: str | None, lines: NDArray[np.int64]) -> pa.ChunkedArray:
    has_comma = pc.match_substring(texts, ",")
    if decimal != "comma" and not pc.any(has_comma).as_py():
        return texts
    is_grouped = pc.match_substring_regex(texts, _THOUSANDS)
    if decimal is None and pc.any(pc.match_substring_regex(texts, r",[0-9]{3}\.")).as_py():
        decimal = "point"
    if decimal is None and pc.any(pc.match_substring_regex(texts, r"\.[0-9]{3},")).as_py():
        decimal = "comma"
    has_point = pc.any(pc.match_substring(texts, ".")).as_py()
    if decimal is None and (has_point or np.array_equal(flags(has_comma), flags(is_grouped))):
        first = pc.index(has_comma, True).as_py()
        raise InvalidInput(
            f"line {lines[first]}: the comma in the weight {texts[first].as_py()!r} may mark decimals or "
            "thousands. Say which mark is the decimal one with the option decimal: point or comma."
        )
    if decimal == "point":
        return pc.if_else(is_grouped, pc.replace_substring(texts, ",", ""), texts)
    swapped = pc.replace_substring(pc.replace_substring(pc.replace_substring(texts, ".", "\0"), ",", "."), "\0", ",")
    return _with_decimal_points(swapped, "point", lines)


def _are_integers(texts: pa.Array) -> bool:
    """Return whether all would print back the same. Python converts no more than 4,300 digits."""
    are_numerals = pc.all(pc.match_substring_regex(texts, _PRINTS_BACK)).as_py()
    return bool(are_numerals and pc.max(pc.binary_length(texts)).as_py() < 4000)
