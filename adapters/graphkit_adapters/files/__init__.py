"""Files: edge lists in, node tables out."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from graphkit.adapter import NodeTable, Request
from graphkit.edges import Edges
from graphkit.errors import InvalidInput, StoreError
from graphkit_adapters.files.node_table import save_node_table

# Read as an edge list, these would give another graph and no error.
_OTHER_FORMATS = {
    ".gexf", ".gml", ".graph", ".graphml", ".inp", ".json", ".mci", ".mesh", ".metis", ".msh", ".mtx",
    ".net", ".obj", ".parquet", ".vtk", ".vtu", ".xls", ".xlsx", ".xml",
}  # fmt: skip


def accepts(store: object) -> bool:
    return isinstance(store, os.PathLike) or (isinstance(store, str) and not re.match(r"[\w+.-]{2,}://", store))


def read(
    store: str | os.PathLike[str],
    request: Request,
    *,
    ends: Sequence[str] | None = None,
    header: bool | None = None,
    separator: Literal["comma", "semicolon", "tab", "blanks", "bar"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
) -> Edges:
    """Read an edge list.

    Args:
        ends: The columns of an edge's source and target, where their names do not tell.
        header: Whether the table's first row names its columns, where that cannot be told.
        separator: What stands between a row's cells, where that cannot be told.
        decimal: The decimal mark of the weights, where that cannot be told.
    """
    from graphkit_adapters.files.edge_list import read_edge_list

    path = Path(store).expanduser()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _OTHER_FORMATS:
        raise InvalidInput(
            f"{path}: graphkit reads edge lists, not {suffix} files. Load it with networkx or igraph, and pass that."
        )
    try:
        return read_edge_list(path, request, ends, header, separator, decimal)
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {os.strerror(error.errno) if error.errno else error}.") from None


def write(store: str | os.PathLike[str], table: NodeTable) -> None:
    save_node_table(Path(store).expanduser(), table)
