"""The tables of BLAST (outfmt 6, 7 and 10), and of DIAMOND and MMseqs2, which write the same columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from graphkit.adapter import Default, Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, listing
from graphkit_adapters.files.dialects.recognition import cells_of, commonest_separator, content_of, is_number
from graphkit_adapters.files.record import Convention, InputFile
from graphkit_adapters.files.tables.formats import read_table

_STANDARD = (
    *("qseqid", "sseqid", "pident", "length", "mismatch", "gapopen"),
    *("qstart", "qend", "sstart", "send", "evalue", "bitscore"),
)
# The programs' spellings of the columns that matter, in lower case and with letters only.
_SPELLINGS = {
    "qseqid": r"q(seqid|acc(ver)?|gi)|query(seq)?(id|acc(ver)?|gi)?",
    "sseqid": r"s(seqid|acc(ver)?|gi)|(subject|target)(seq)?(id|acc(ver)?|gi)?",
    "pident": r"[pf]ident|(perc(ent)?)?identity|percentageofidenticalmatches",
    "evalue": r"e(xpect(ed)?)?val(ue)?",
    "bitscore": r"bitscore|bits",
}
_REAL = r"\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?"
_COUNT, _POSITIVE = r"\d+(?:\.0+)? ", r"[1-9]\d*(?:\.0+)? "
# The alignment's length and its four coordinates count from 1.
_STANDARD_NUMBERS = re.compile(
    rf"(?:100|\d\d?)(?:[.,]\d*)? {_POSITIVE}(?:{_COUNT}){{2}}(?:{_POSITIVE}){{4}}{_REAL} {_REAL}"
)
_SMALL = re.compile(r"\d(\.\d+)?e-\d+")
_PROGRAM = re.compile(r"# (T?BLAST[NPX]|(PSI|RPST?|DELTA)-?BLASTN?|DIAMOND) v?\d")
# DIAMOND's --unal gives a query without a hit this subject, and fills the rest of its row.
_NO_SUBJECT = "*"
_FILLERS = {"*", "-1", "0"}
_STATEMENT = re.compile(rb"\n# (?:Fields: *(.*)|(\d+) hits found)")


class _Comments(NamedTuple):
    fields: tuple[str, ...] | None
    hit_counts: list[int]


def is_blast(file: InputFile) -> bool:
    if any(_PROGRAM.match(line) for line in file.head[:3]) or _header(file.head):
        return True
    if any(line.startswith("# Fields:") and _names_hits(_fields(line[9:])) for line in file.head):
        return True
    rows = _first_rows(file.head)
    if unaligned := [row for row in _rows([line for line in file.head if _NO_SUBJECT in line]) if _is_unaligned(row)]:
        has_e_values = any(_SMALL.fullmatch(cell) for row in rows for cell in row[2:])
        if has_e_values or all(len(row) >= len(_STANDARD) for row in unaligned):
            return True
    return _are_standard(rows) or _are_custom(rows)


def read_blast(path: Path, request: Request, ends: Sequence[str] | None = None, **options: Any) -> Edges:
    head = InputFile(path).head
    comments = _comments(path) if any(line.startswith("#") for line in head) else _Comments(None, [])
    header, rows = _header(head), _first_rows(head)
    names = header or comments.fields or _unnamed_columns(rows, request)
    if not header and comments.fields and any(len(row) < len(names) for row in rows):
        raise InvalidInput(f"its comment names {len(names)} fields, but a row has fewer.")
    if not header:
        options.pop("header", None)
        request = replace(request, weight=_named(request.weight, names))
        ends = ends and [_named(end, names) for end in ends]
    by_role = {_role(name): name for name in reversed(names)}
    if not ends and not {"qseqid", "sseqid"} <= by_role.keys():
        raise InvalidInput(f"none of the fields {listing(names)} is a query's or a subject's id. Give the option ends.")
    convention = Convention(
        ends=(ends[0], ends[-1]) if ends else (by_role["qseqid"], by_role["sseqid"]),
        weight=by_role.get("evalue") or by_role.get("bitscore"),
        transform="neg-log10" if "evalue" in by_role else None,
        names=None if header else names,
        no_partner=_NO_SUBJECT,
        parallel="max",  # A pair has a row for each local alignment. Its best one counts, as in mcl.
    )
    edges = read_table(path, request, convention, ends, **options)
    if comments.hit_counts and sum(comments.hit_counts) != len(edges.sources):
        raise InvalidInput(
            f"its comments count {sum(comments.hit_counts):,} hits, but it has {len(edges.sources):,}. "
            "If it was filtered and not cut short, remove the lines that say 'hits found'."
        )
    notes = dict(edges.notes)
    unaligned = max(comments.hit_counts.count(0), notes.pop("rows_without_partner", 0))
    counted = {"queries_without_hits": unaligned} if comments.hit_counts or unaligned else {}
    return replace(edges, notes=notes | counted, counts_loops=False)


def _role(name: str) -> str:
    letters = re.sub("[^a-z]", "", name.casefold())
    return next((role for role, spelling in _SPELLINGS.items() if re.fullmatch(spelling, letters)), name)


def _names_hits(names: Sequence[str]) -> bool:
    """Query and target are everyday words, so a search's own score must stand beside them."""
    roles, folded = set(map(_role, names)), set(map(str.casefold, names))
    has_score = "evalue" in roles or "bitscore" in roles
    return {"qseqid", "sseqid"} <= roles and has_score and "weight" not in folded


def _header(head: Sequence[str]) -> tuple[str, ...] | None:
    for line in head[:5]:
        cells = cells_of(line.lstrip("# "), commonest_separator(line))
        if not line.startswith("# Fields:") and _names_hits(cells):
            return tuple(cells)
    return None


def _fields(comment: str) -> tuple[str, ...]:
    """Return the fields under their keywords, such as bitscore for "bit score", where no earlier field has it."""
    written = [name.strip() for name in (comment.split(",") if "," in comment else comment.split())]
    roles = [_role(name) for name in written]
    return tuple(role if role not in roles[:place] else written[place] for place, role in enumerate(roles) if role)


def _comments(path: Path) -> _Comments:
    from graphkit_adapters.files.text import blocks_of_text

    lists, hit_counts = set[bytes](), []
    for block in blocks_of_text(path):
        for fields, count in _STATEMENT.findall(b"\n" + block.content):
            if count:
                hit_counts.append(int(count[:20]))
            else:
                lists.add(fields)
    layouts = {_fields(each.decode()) for each in lists}
    if len(layouts) > 1:
        raise InvalidInput("it joins searches with different fields. Read each by itself.")
    return _Comments(layouts.pop() if layouts else None, hit_counts)


def _rows(lines: Sequence[str]) -> list[list[str]]:
    return [cells_of(line, commonest_separator(line)) for line in content_of(lines)]


def _is_unaligned(row: list[str]) -> bool:
    return len(row) > 2 and row[1] == _NO_SUBJECT and _FILLERS.issuperset(row[2:])


def _first_rows(head: Sequence[str]) -> list[list[str]]:
    """Return the first hits. A query without one says nothing of the columns."""
    hits = (row for line in head for row in _rows([line]) if not _is_unaligned(row))
    rows = list(islice(hits, 20))
    return rows[1:] if len(rows) > 1 and len([*filter(None, rows[0])]) == 1 else rows


def _are_standard(rows: list[list[str]]) -> bool:
    """A table of whole numbers fits the pattern too, but has no E-values."""
    hits = [row for row in rows if _STANDARD_NUMBERS.fullmatch(" ".join(row[2:12]))]
    return 2 * len(hits) > len(rows) and any(
        not any(map(is_number, row[:2]))
        or _SMALL.fullmatch(row[10].lower())
        or (row[3].isdigit() and not row[10].isdigit())
        for row in hits
    )


def _are_custom(rows: list[list[str]]) -> bool:
    """Two ids, a percentage and a length, and E-values further on, are a search with columns of the user's choice."""
    return any(_SMALL.fullmatch(cell) for row in rows for cell in row[4:]) and all(
        len(row) > 4 and re.fullmatch(r"(100|\d\d)(\.\d+)? \d+", " ".join(row[2:4])) for row in rows
    )


def _unnamed_columns(rows: list[list[str]], request: Request) -> tuple[str, ...]:
    if not rows or _are_standard(rows):
        return _STANDARD
    if all(len(row) == 3 for row in rows) and any(_SMALL.fullmatch(row[2]) for row in rows):
        return "qseqid", "sseqid", "evalue"
    if isinstance(request.weight, Default) and any(len(row) > 2 for row in rows):
        raise InvalidInput(
            "it looks like a BLAST table, but not with the twelve standard columns. Give the weight's column by its "
            "number with the option weight, and for E-values set transform to neg-log10."
        )
    return "qseqid", "sseqid"


def _named(column: Any, names: Sequence[str]) -> Any:
    """A column without a header also answers to its number."""
    return {str(number): name for number, name in enumerate(names, 1)}.get(column, column)
