"""The tables of interaction databases: BioGRID's tab2 and tab3, and PSI-MITAB 2.5 to 2.8.

Both mark an empty cell with a dash, and hold free text with stray quotes. Files run to gigabytes, so only the columns
in use are kept.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.adapter import Request
from graphkit.model.edges import Edges, RawWeights, check_size
from graphkit.model.errors import InvalidInput, InvalidOption, listing
from graphkit.runtime import progress
from graphkit_adapters.files.dialects import recognition
from graphkit_adapters.files.dialects.lines import matches, refuse_first, unquoted
from graphkit_adapters.files.tables.cells import DECIMAL, parse_ids
from graphkit_adapters.files.text import Lines, blocks_of_text, flags, split

_MITAB_CONFIDENCE, _MITAB_NEGATIVE = 14, 35
_MOST_TITLE_LINES = 20


class _Rows(NamedTuple):
    columns: list[pa.Array]
    """A dash has become an empty cell."""
    lines: NDArray[np.int64]
    skipped: int


def read_biogrid(path: Path, request: Request, ends: Sequence[str] | None = None) -> Edges:
    top, blocks = _opened(path)
    place = next((place for place, line in enumerate(top) if recognition.is_biogrid_header(line)), None)
    if place is None:
        raise InvalidInput("there is no BioGRID header, with columns such as 'BioGRID ID Interactor A'.")
    separator = recognition.commonest_separator(top[place])
    names = [name.lstrip("# ") for name in recognition.cells_of(top[place].rstrip(" \t,;"), separator)]
    folded = [name.casefold() for name in names]

    def pair_of(kind: str) -> list[str]:
        pair = [f"{kind} Interactor {end}" for end in "AB"]
        return pair if all(name.casefold() in folded for name in pair) else []

    ends = ends or next(filter(None, map(pair_of, recognition.BIOGRID_IDS)), [])
    if len(ends) != 2:
        raise InvalidOption(f"The option ends must name two of the columns {listing(names)}.")
    weight, symbols = request.weight if isinstance(request.weight, str) else None, pair_of("Official Symbol")
    wanted = [*ends, *symbols, *filter(None, [weight])]
    if absent := [name for name in wanted if name.casefold() not in folded]:
        raise InvalidInput(f"There is no column {absent[0]!r}. Present: {listing(names)}.")
    places = [folded.index(name.casefold()) for name in wanted]
    header = r"(?i)interactor A.*interactor B"
    rows = _rows(blocks, separator, places, len(names), place, header)
    for name, column in zip(ends, rows.columns, strict=False):
        if name.startswith(recognition.BIOGRID_IDS[:2]):
            refuse_first(~matches(column, r"^[0-9]*$"), rows.lines, f"the {name} is neither a number nor a dash.")
    weights = rows.columns[-1] if weight else None
    return _edges(path, request, rows, rows.columns[:2], rows.columns[2:4] if symbols else [], weights, list(ends))


def read_mitab(path: Path, request: Request) -> Edges:
    top, blocks = _opened(path)
    separators = [recognition.commonest_separator(line) for line in top]
    widths = [len([*filter(None, recognition.cells_of(*each))]) for each in zip(top, separators, strict=True)]
    place = next((place for place, width in enumerate(widths) if width > 10), None)
    if place is None:
        raise InvalidInput(f"a PSI-MITAB file has {recognition.MITAB_WIDTH} columns or more.")
    places = [0, 1, 2, 3, _MITAB_CONFIDENCE, _MITAB_NEGATIVE]
    rows = _rows(blocks, separators[place], places, recognition.MITAB_WIDTH, place, recognition.MITAB_HEADER)
    *identifiers, confidence, negative = rows.columns
    ends = [
        # A cell may list several identifiers of one molecule, and a bar inside quotes parts none.
        pc.extract_regex(pc.if_else(pc.equal(own, ""), other, own), r'^(?P<first>(?:"[^"]*"|[^|])*)').flatten()[0]
        for own, other in zip(identifiers[:2], identifiers[2:], strict=True)
    ]
    weights = None
    if isinstance(request.weight, str):
        score = rf'(?:^|\|)"?{re.escape(request.weight)}"?:"?(?P<score>[^|("]*)'
        weights = pc.extract_regex(confidence, score).flatten()[0].fill_null("")
        if not matches(weights, ".").any():
            present = sorted(set(re.findall(r"(?:^|\|)([^:|]+):", "|".join(confidence[:1000].to_pylist()))))
            raise InvalidInput(f"No interaction has the confidence {request.weight!r}. Present: {listing(present)}.")
    names = ["ID(s) interactor A", "ID(s) interactor B"]
    return _edges(path, request, rows, ends, [], weights, names, is_negative=matches(negative, "(?i)^true$"))


def _opened(path: Path) -> tuple[list[str], Iterator[Lines]]:
    """Return the first lines, and all of them. Empty lines are left out of both."""
    every = (block.lines() for block in blocks_of_text(path))
    blocks = (lines.where(matches(lines.items, r"[^\s,;]")) for lines in every)
    if (first := next(blocks, None)) is None:
        raise InvalidInput("there are no edges.")
    return first.items[:_MOST_TITLE_LINES].to_pylist(), chain([first], blocks)


def _rows(blocks: Iterator[Lines], separator: str, places: list[int], width: int, titles: int, header: str) -> _Rows:
    """Return the columns at `places`. Files that were joined end to end repeat the header."""
    parts, numbers, skipped, count = [], [], 0, 0
    for block in blocks:
        is_row = ~matches(block.items, "^#") & ~matches(pc.utf8_slice_codeunits(block.items, 0, 300), header)
        is_row[:titles], titles = False, 0
        lines = block.where(is_row)
        skipped += len(is_row) - len(lines.numbers)
        rows = Lines(pc.split_pattern(lines.items, "\t"), lines.numbers) if separator == "\t" else None
        cells, line_numbers = rows or split(lines, separator)
        starts = cells.offsets.to_numpy()
        widths = np.diff(starts)
        refuse_first(widths < width, line_numbers, f"the row has fewer than {width} cells. Is the file cut short?")
        taken = (cells.values.take(pa.array(starts[:-1] + place, mask=widths <= place)) for place in places)
        texts = (unquoted(column.fill_null("")) for column in taken)
        parts.append([pc.if_else(pc.equal(column, "-"), "", column) for column in texts])
        numbers.append(line_numbers)
        check_size(0, count := count + len(line_numbers))
        progress.report(f"Reading, {count:,} rows so far")
    if not count:
        raise InvalidInput("there are no edges.")
    return _Rows([pa.concat_arrays(chunks) for chunks in zip(*parts, strict=True)], np.concatenate(numbers), skipped)


def _edges(
    path: Path,
    request: Request,
    rows: _Rows,
    ends: list[pa.Array],
    symbols: list[pa.Array],
    weights: pa.Array | None,
    end_names: list[str],
    is_negative: NDArray[np.bool_] | None = None,
) -> Edges:
    """A row that lacks a partner, or that denies an interaction, gives its nodes but no edge."""
    has_id = [flags(pc.not_equal(column, "")) for column in ends]
    if not (is_pair := has_id[0] & has_id[1]).any():
        raise InvalidInput("no row names two interactors.")
    ids, nodes = parse_ids(*([column.filter(filled)] for column, filled in zip(ends, has_id, strict=True)))
    is_edge = is_pair if is_negative is None else is_pair & ~is_negative
    names = np.full(len(ids), None)
    for column, filled, positions in zip(symbols, has_id, nodes, strict=False):
        names[positions] = column.filter(filled).to_numpy(zero_copy_only=False)
    attributes = {"name": [name or None for name in names]} if symbols else {}
    request.pick_node_attributes(attributes)
    lines = rows.lines[is_edge]
    return Edges(
        ids=ids,
        sources=nodes[0][is_edge[has_id[0]]],
        targets=nodes[1][is_edge[has_id[1]]],
        weights=None if weights is None else _scores(weights.filter(is_edge), lines, request),
        node_attributes=attributes,
        place=lambda record: f"{path}: line {lines[record]}",
        notes={
            "ends": end_names,
            "weight": None if weights is None else request.weight,
            "header_lines_skipped": rows.skipped,
            "rows_without_partner_dropped": int((~is_pair).sum()),
            **({} if is_negative is None else {"negative_interactions_dropped": int((is_pair & is_negative).sum())}),
        },
    )


def _scores(texts: pa.Array, lines: NDArray[np.int64], request: Request) -> RawWeights:
    is_empty = flags(pc.equal(texts, ""))
    if request.missing_weight is None:
        refuse_first(is_empty, lines, "the interaction has no score. Give such ones a weight with missing_weight.")
    refuse_first(~is_empty & ~matches(texts, DECIMAL), lines, "the interaction's score is not a number.")
    return np.asarray(pc.cast(pc.if_else(is_empty, "nan", texts), pa.float64()))
