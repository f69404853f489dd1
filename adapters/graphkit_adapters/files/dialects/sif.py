"""Cytoscape's simple interaction format: a source, a type and any number of targets, or a lone node."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters.files.dialects.lines import (
    SAMPLE,
    Cells,
    filled_cells,
    load_lines,
    matches,
    refuse_first,
    without_comments,
)
from graphkit_adapters.files.dialects.recognition import cells_of, has_sif_header, sif_separator
from graphkit_adapters.files.record import Convention
from graphkit_adapters.files.tables.cells import DECIMAL, parse_ids
from graphkit_adapters.files.tables.formats import read_table
from graphkit_adapters.files.tables.networks import edges_of
from graphkit_adapters.files.text import flags


def read_sif(path: Path, request: Request) -> Edges:
    every_line = load_lines(path)
    lines = without_comments(every_line)
    sample = lines.items[:SAMPLE].to_pylist()
    separator = sif_separator(sample)
    if has_sif_header(rows := [cells_of(line, separator) for line in sample]):
        header = next(row for row in rows if len(row) > 2)  # Further columns are then attributes, not targets.
        weight = next((name for name in header if name.casefold() == "weight"), None)
        return read_table(path, request, Convention((header[0], header[2]), weight))
    cells = filled_cells(lines, separator)
    _check(cells)
    rows_of_targets, positions = cells.tails(2)
    ids, (heads, targets) = parse_ids([cells.column(0)], [cells.texts.take(positions)])
    sources, kinds = heads[rows_of_targets], cells.texts.take(cells.starts[rows_of_targets] + 1).dictionary_encode()
    kept = _first_mentions(sources, targets, kinds.indices.to_numpy())
    network = Network(
        ids=ids,
        sources=sources[kept],
        targets=targets[kept],
        directed=None,
        node_attributes={},
        edge_attributes={"interaction": kinds.dictionary.to_numpy(False)[kinds.indices.to_numpy()[kept]].tolist()},
    )
    return edges_of(
        network,
        request,
        comment_lines_skipped=len(every_line.numbers) - len(lines.numbers),
        repeated_interactions_dropped=len(sources) - len(kept),
    )


def _first_mentions(*columns: NDArray[np.int32]) -> NDArray[np.intp]:
    """Cytoscape ignores a repeat of the same source, type and target."""
    order = np.lexsort(columns)
    is_new = np.any([np.diff(column[order], prepend=-1) != 0 for column in columns], axis=0)
    return np.sort(order[is_new])


def _check(cells: Cells) -> None:
    advice = "If it is a table of edges, name its columns with the option ends."
    refuse_first(cells.widths == 2, cells.lines, f"a SIF line needs a source, a type and a target. {advice}")
    if not (cells.widths > 2).any():
        raise InvalidInput("no line has a source, a type and a target.")
    is_lone = cells.widths == 1
    words = pc.extract_regex(cells.texts.take(cells.starts[is_lone]), r"^\S+ +(?P<kind>\S+) +\S").flatten()[0]
    is_uncut = flags(pc.is_in(words, pc.unique(cells.column(1))))
    refuse_first(is_uncut, cells.lines[is_lone], "its cells are parted by blanks, but those of other lines by tabs.")
    last: pa.Array = cells.texts.take((cells.starts + cells.widths - 1)[~is_lone])
    are_weights = matches(last, r"^-?\d*\.\d").any() or (cells.widths[~is_lone] > 3).all()
    if are_weights and matches(last, DECIMAL).all() and not matches(cells.column(0), DECIMAL).any():
        raise InvalidInput(f"its lines end in numbers, but SIF has no weights. {advice}")
