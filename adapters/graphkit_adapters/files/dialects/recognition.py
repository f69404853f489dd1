"""What the first lines of each dialect look like. Every text file is shown to these, so they load no library."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from graphkit_adapters.files.record import InputFile

BIOGRID_IDS = ("BioGRID ID", "Entrez Gene", "Systematic Name", "Official Symbol")
"""The columns that can identify an interactor. The first is always filled, and is never shared between organisms."""
MITAB_HEADER = r'(?i)^[#"\s]*(ids?(\(s\))?|uid|unique.?id(entifier)?)[ _]?((for.)?interactor[ _]?)?A"?[\t,;]'
MITAB_WIDTH = 15
ATTRIBUTE_LINE = r"^(?P<ends>[^{]*?)[\s,;|](?P<attributes>\{(?:\s*['\"0-9].*:.*)?\})$"
NETWORKX_STAMP = r"^# GMT \w{3} \w{3} "

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_SIF_TYPES = re.compile(
    r"pp|pd|pr|rc|cr|gl|pm|mp|ppi|interacts([-_ ]with)?|in-complex-with|controls-[a-z-]+|activates|inhibits|binds"
)
_SIF_HEADER = re.compile(r"(?i)(interaction|relation(ship)?|edge|predicate|type|sign|effect)([-_ ]?type)?")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def content_of(lines: Sequence[str]) -> list[str]:
    """Return the lines that are neither comments nor empty rows."""
    return [line.strip(" ") for line in lines if line.strip(" \t,;") and not line.lstrip().startswith("#")]


def cells_of(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if separator == "\t" or '"' not in line:
        return [cell.strip(' "') for cell in line.split(separator)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
    except csv.Error:
        return [line]


def commonest_separator(line: str) -> str:
    return "\t" if "\t" in line else max(",;", key=line.count) if re.search("[,;].*[,;]", line) else " "


def is_biogrid_header(line: str) -> bool:
    folded = line.casefold()
    return any(all(f"{kind} interactor {end}".casefold() in folded for end in "AB") for kind in BIOGRID_IDS)


def is_biogrid(file: InputFile) -> bool:
    return any(map(is_biogrid_header, file.head[:20]))


def is_mitab(file: InputFile) -> bool:
    """A file without a header has a taxon or a term of the PSI-MI vocabulary in the columns for them."""
    for line in file.head[:20]:
        cells = cells_of(line, commonest_separator(line))
        if len(cells) >= MITAB_WIDTH and (
            re.match(MITAB_HEADER, line) or cells[9].startswith("taxid:") or re.search(r"MI:\d{4}", cells[6])
        ):
            return True
    return False


def is_apoc(file: InputFile) -> bool:
    return any({"_id", "_labels", "_start", "_end"} <= set(re.findall(r"\w+", line.lower())) for line in file.head[:20])


def is_attribute_list(file: InputFile) -> bool:
    lines = content_of(file.head) or file.head
    return (
        any(line.rstrip().endswith("}") for line in lines)
        and 2 * sum(bool(re.match(ATTRIBUTE_LINE, line.strip())) for line in lines) > len(lines)
        and not (_has_networkx_stamp(file) or is_multiline_adjacency_list(lines))
    )


def _has_networkx_stamp(file: InputFile) -> bool:
    return any(re.match(NETWORKX_STAMP, line) for line in file.head[:2])


def is_multiline_adjacency_list(lines: Sequence[str]) -> bool:
    """A node and its degree are followed by a line for each neighbour, with the edge's attributes."""
    return bool(lines and re.fullmatch(r"[^{]+\s\d+", lines[0])) and any(
        re.match(r"\S+\s\{.*\}$", line) for line in lines
    )


def sif_separator(lines: Sequence[str]) -> str:
    """Cytoscape cuts at tabs if there are any, and else at blanks. A spreadsheet may have saved commas."""
    if any("\t" in line.strip() for line in lines):
        return "\t"
    return next((mark for mark in ",;" if 2 * sum(line.count(mark) >= 2 for line in lines) > len(lines)), " ")


def has_sif_header(rows: Sequence[Sequence[str]]) -> bool:
    kinds = [row[1] for row in rows if len(row) > 2]
    return len(kinds) > 1 and bool(_SIF_HEADER.fullmatch(kinds[0])) and kinds[0] not in kinds[1:]


def is_sif(file: InputFile) -> bool:
    """The second cell is a type: it is never a node, whereas the first and the third cells share their nodes."""
    lines = content_of(file.head)
    separator = sif_separator(lines)
    if not lines or len([*filter(None, cells_of(lines[0], separator))]) == 2:
        return False
    rows = [[*filter(None, cells_of(line, separator))] for line in lines]
    linked, widths = [row for row in rows if len(row) > 2], {len(row) for row in rows}
    if 2 in widths or not linked or (len(widths) == 1 and 3 not in widths) or has_sif_header(rows):
        return False
    sources, kinds, targets = ({row[place] for row in linked} for place in range(3))
    if not kinds.isdisjoint(sources | targets):
        return False
    has_known_types = 2 * sum(bool(_SIF_TYPES.fullmatch(row[1].casefold())) for row in linked) > len(linked)
    if all(map(is_number, targets)):  # These may be weights, unless the sources are numbered as they are.
        return has_known_types and all(cell.isdigit() for cell in sources | targets)
    return has_known_types or (
        3 in widths
        and 2 * len(kinds) <= len(linked)
        and not sources.isdisjoint(targets)
        and not is_number(linked[-1][2])
    )


def adjacency_separator(lines: Sequence[str]) -> str:
    """Return the separator under which the largest share of the neighbours have lines of their own."""

    def listed_share(separator: str) -> tuple[float, int]:
        rows = _adjacency_rows(lines, separator)
        heads, neighbours = {row[0] for row in rows}, [cell for row in rows for cell in row[1:]]
        return sum(cell in heads for cell in neighbours) / max(len(neighbours), 1), len(neighbours)

    return max([mark for mark in "\t,; " if any(mark in line for line in lines)] or [" "], key=listed_share)


def is_adjacency_list(file: InputFile) -> bool:
    """Each node has one line, the lines differ in length, and their later cells are nodes too."""
    lines = content_of(file.head)
    if _has_networkx_stamp(file) or is_multiline_adjacency_list(lines):
        return True
    if len({len(re.findall(r"[^\s,;]+", line)) for line in lines}) < 3:
        return False
    rows = _adjacency_rows(lines, adjacency_separator(lines))
    heads, further = [row[0] for row in rows], [cell for row in rows for cell in row[2:]]
    widths = Counter(map(len, rows))
    if len(widths) < 3 or max(widths) < 4 or len(set(heads)) < len(heads):
        return False
    if any(len(set(row[1:])) < len(row) - 1 for row in rows) or is_sif(file):
        return False
    if 3 * sum(map(set(heads).__contains__, further)) > 2 * len(further):
        return not _starts_like_metis(rows)
    # The top of a long file names few of the neighbours, but it counts through the nodes.
    is_counting = all(head.isdecimal() and len(head) < 19 for head in heads) and heads == sorted(heads, key=int)
    return len(rows) > 300 and is_counting and all(map(str.isdecimal, further)) and 2 * widths[2] < len(rows)


def _adjacency_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    rows = ([*filter(None, cells_of(line, separator))] for line in lines)
    return [[row[0].removesuffix(":"), *row[1:]] for row in rows if row]


def _starts_like_metis(rows: list[list[str]]) -> bool:
    return rows[0][0] == str(len(rows) - 1) and len(rows[0]) > 1 and rows[0][1] == str(sum(map(len, rows[1:])) // 2)


def is_lgl(file: InputFile) -> bool:
    """A line such as "# a" names a node, which other lines list as a neighbour."""
    if not file.head or not re.fullmatch(r"# \S+\s*", file.head[0]):
        return False
    rows = [line.split() for line in file.head]
    heads, neighbours = {row[-1] for row in rows if row[:1] == ["#"]}, [row for row in rows if row[:1] != ["#"]]
    if not neighbours or not all(0 < len(row) <= 2 for row in rows):
        return False
    has_bare_names = all(len(row) == 1 and not re.search("[,;|]", row[0]) for row in neighbours)
    return has_bare_names or (len(heads) > 1 and any(row[0] in heads for row in neighbours))


def is_dimacs(file: InputFile) -> bool:
    """Some files have lost their problem line, but nearly all their lines still start with e for edge or a for arc."""
    records = [line for line in file.head if re.fullmatch(r"(e|a\s+\d+)\s+\d+\s+\d+\s*", line)]
    return len(records) > max(10, 0.8 * len(file.head))
