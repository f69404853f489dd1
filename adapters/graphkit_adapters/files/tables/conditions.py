"""The conditions under which a table is an edge list. Each refusal names the likely format and the way out."""

import re
from itertools import chain, islice

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.adapter import Default, Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.tables.layout import MISSING, NUMBER, TableLayout, is_marked_row, split_line
from graphkit_adapters.files.tables.table import HEAD_LINES, TextTable
from graphkit_adapters.files.text import flags
from graphkit_adapters.files.unpacking import open_text
from graphkit_adapters.headers import named_ends

# A Unix time from 1995 to 2033, in seconds or down to nanoseconds, or a date such as 20240131.
_TIME = re.compile(r"([89]\d{8}|1\d{9})(\d{3}){0,3}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d")
_YEAR = re.compile(r"(19|20)\d\d")
_EXCEL_ERRORS = frozenset(("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"))
_SYNTAX = re.compile(r"[\[({][^\])}]*|.*:|.*[\0-\x08].*")
_OTHERWISE = "If its rows are edges, name their columns with the option ends."


def check_rows(layout: TableLayout, places: list[int], request: Request) -> None:
    """Without a header, a row is two ids, perhaps a weight, and then no number that could be the weight as well."""
    rows = [row.cells[places[0] :] for row in layout.rows]
    numeric = [column for column, place in enumerate(places) if place in layout.numeric]
    widths = {len(row) for row in rows}
    has_more_numbers = any(NUMBER.fullmatch(cell) and not _TIME.fullmatch(cell) for row in rows for cell in row[3:])
    if max(widths) < 2:
        likely = "a row needs two nodes. If another mark stands between them, save it as CSV"
    elif 2 * sum(bool(_SYNTAX.fullmatch(row[0])) for row in rows if row) > len(rows):
        likely = "its rows start like those of JSON, Python or a binary file"
    elif len(widths) > 1 and max(widths) > 3 and (has_more_numbers or 2 not in numeric):
        likely = "its rows differ in length. It may be prose, or have the format adjacency-list or metis"
    elif has_more_numbers and isinstance(request.weight, Default) and (max(widths) > 4 or numeric[0] < 2):
        likely = "it is wide but not square. It may hold points for read_points, or have the format adjacency-list"
    elif len(rows) > 2 and numeric[:2] in ([0, 2], [1, 2]) and _has_one_keyword(rows, 1 - numeric[0]):
        likely = "every row has one word beside two numbers. It may have the format sif, or be a DIMACS file"
    else:
        return
    raise InvalidInput(f"this is not an edge list: {likely}. {_OTHERWISE}")


def check_weights(layout: TableLayout, place: int, name: str) -> None:
    """A third column without a name is the weight only if it looks like one."""
    cells = [cell for row in layout.rows for cell in row.cells[place : place + 1] if cell.casefold() not in MISSING]
    are_times = all(map(_TIME.fullmatch, cells)) or (len(cells) > 2 and all(map(_YEAR.fullmatch, cells)))
    if cells and (are_times or (len(cells) > 1 and not any(map(NUMBER.fullmatch, cells)))):
        raise InvalidInput(
            f"line {layout.rows[0].line}: the third column seems to hold {'times' if are_times else 'text'}, such as "
            f"{cells[0]!r:.50}. Give weight=None (--unweighted) to leave it out, weight={name!r} if it holds weights, "
            "or the format adjacency-list if it holds neighbours."
        )


def check_first_row(layout: TableLayout, edges: Edges, may_be_counts: bool) -> None:
    """The first row of a table without a header may still be the columns' names, or the graph's size."""
    (line, cells), sources, targets = layout.rows[0], edges.sources, edges.targets
    first, others = (edges.ids[sources[0]], edges.ids[targets[0]]), len(sources) - 1
    if may_be_counts and isinstance(first[0], int) and isinstance(first[1], int) and others > 2:
        highest = edges.ids[max(sources[1:].max(), targets[1:].max())]
        is_metis = first[0] == others and 2 * first[1] == others * len(layout.rows[-1].cells)
        is_size = cells[-1] == str(others) and highest in (first[0], first[0] - 1) and (others > 9 or others > first[0])
        if is_metis or is_size:
            raise InvalidInput(
                f"line {line} seems to count the nodes and edges. For a METIS graph, give the format metis. "
                "Otherwise delete that line, or give the format edges if it is an edge."
            )
    are_words = all(isinstance(node, str) and re.search(r"[^\W\d]{2}", node) for node in first)
    if not are_words and not (first == (0, 1) and layout.separator == "," and 2 not in edges.ids[:3]):
        return
    uses = np.bincount(np.concatenate([sources, targets]))
    stands_alone = (uses[sources] == 1) & (uses[targets] == 1)
    shapes = {_shape(node) for node in first}
    later = {_shape(edges.ids[node]) for node in chain(sources[1:HEAD_LINES], targets[1:HEAD_LINES])}
    is_like_others = are_words and any("0" in shape for shape in shapes) and shapes <= later
    if stands_alone[0] and stands_alone[1:].sum() < 0.25 * others and not is_like_others:
        raise InvalidInput(
            f"line {line}: cannot tell whether {first[0]!r} and {first[1]!r} are nodes or the columns' names. "
            "Say which with the option header."
        )


def check_ids(table: TextTable, edges: Edges) -> None:
    """Measurements and sentences hardly ever come twice, as the nodes of a graph do."""
    if len(edges.sources) < 2 or len(edges.ids) < 1.5 * len(edges.sources) or named_ends(table.names):
        return
    sample = [str(edges.ids[node]) for node in chain(edges.sources[:HEAD_LINES], edges.targets[:HEAD_LINES])]
    for pattern, what in (
        (r"-?\d*\.\d+(e.\d+)?", "points, which read_points reads"),
        (r"(\S+ +){2,}\S+|\D+[.!?]", "prose"),
    ):
        if 2 * sum(bool(re.fullmatch(pattern, node)) for node in sample) >= len(sample):
            raise InvalidInput(f"this is not an edge list: it seems to hold {what}. {_OTHERWISE}")


def check_ends(table: TextTable, edges: Edges, source: int, target: int) -> None:
    """A table of nodes has two columns too, and R writes NA for a node that is missing."""
    if {source, target} <= set(table.layout.numeric) and isinstance(edges.ids[0], str) and "NA" in edges.ids:
        node = edges.ids.index("NA")
        row = int(((edges.sources == node) | (edges.targets == node)).argmax())
        raise InvalidInput(f"{edges.describe(row)} lacks a node. If NA is an id, give the format edges.")
    if table.names[source].casefold() in ("id", "name", "node") and len(edges.sources) > 1:
        uses = np.bincount(np.concatenate([edges.sources, edges.targets]))
        if (uses[edges.sources] == 1).all() and table.names[target].casefold() not in ("parent", "target", "to"):
            raise InvalidInput(f"this seems to be a table of nodes, for the option nodes. {_OTHERWISE}")


def check_missing_ends(table: TextTable, edges: Edges, lines: NDArray[np.int64]) -> None:
    """A mark for a missing value would become a hub that joins unrelated nodes."""
    if not edges.ids or not isinstance(edges.ids[0], str):
        return
    for mark in sorted((_EXCEL_ERRORS | {"NA"}).intersection(map(str, edges.ids))):
        node = edges.ids.index(mark)
        row = int(((edges.sources == node) != (edges.targets == node)).argmax())
        other = edges.ids[edges.targets[row] if edges.sources[row] == node else edges.sources[row]]
        if mark != "NA" or _is_bare_na(table, int(lines[row]), str(other)):
            raise InvalidInput(f"{edges.describe(row)} lacks a node. If {mark} is an id, give the format edges.")


def _is_bare_na(table: TextTable, line: int, other: str) -> bool:
    """R quotes all text, even where nothing needs it, but not a missing value. Elsewhere NA may be Namibia."""
    if table.options.is_workbook or not table.path.is_file() or table.layout.separator in other:
        return False
    with open_text(table.path) as file:
        text = next(islice(file, line - 1, None), "")
    return f'"{other}"' in text and '"NA"' not in text


def check_stated_size(table: TextTable, edges: Edges) -> None:
    """SNAP's files state their size. Some list each edge twice, so only too few rows are a fault."""
    top = "\n".join(table.comments[0].items[:HEAD_LINES].to_pylist()) if table.comments else ""
    if (size := re.search(r"# Nodes: \d+ Edges: (\d{1,18})", top)) and int(size[1]) > len(edges.sources):
        raise InvalidInput(
            f"a comment states {int(size[1]):,} edges, but the file has {len(edges.sources):,}. Is it cut short? "
            "The format edges ignores the comment."
        )


def check_comments(table: TextTable, edges: Edges) -> None:
    """A line that was taken for a comment must not be an edge of an id such as #tag."""
    layout = table.layout
    if table.options.comment is not None:
        return
    known: set[str] = set()
    for comments in table.comments:
        tight = comments.where(flags(pc.match_substring_regex(comments.items, r"^\s*[#%]+[^\s#%]")))
        for line, text in zip(tight.numbers, tight.items.to_pylist(), strict=True):
            cells = split_line(text, layout.separator)
            if not is_marked_row(cells, layout.width, layout.numeric) or (layout.header and line < layout.first_line):
                continue
            known = known or set(map(str, edges.ids))
            # An edge that was commented out starts with a node, once its mark is gone.
            is_tabbed_row = layout.separator == "\t" and line > layout.first_line
            if cells[0] in known or (cells[0].lstrip("#%") not in known and (cells[1] in known or is_tabbed_row)):
                raise InvalidInput(
                    f"line {line}: {text!r:.100} may be a comment or an edge. "
                    f"Set the option comment to {cells[0][0]!r}, or to '' if no line is a comment."
                )


def _has_one_keyword(rows: list[list[str]], column: int) -> bool:
    """A keyword is any word between the ends, or a letter before them. A longer first word is the hub of a star."""
    words = {"".join(row[column : column + 1]) for row in rows}
    return len(words) == 1 and (column == 1 or len(words.pop()) == 1)


def _shape(node: object) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", str(node)))
