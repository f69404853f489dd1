"""KONECT's out.* files: a line for the kind of network, one for its size, and rows of ends, weight and time."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.adapter import Default, Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.record import InputFile

SIGNATURE = rb"%[ \t]*(sym|asym|bip)[ \t]+[a-z]+[ \t]*[\r\n]"


def read_konect(path: Path, request: Request, **options: Any) -> Edges:
    from graphkit_adapters.files.tables.edge_list import read_edge_list
    from graphkit_adapters.files.tables.table import TableOptions, open_table

    top = [*InputFile(path).head, "", ""]
    if not (kind := re.fullmatch(r"\s*%\s*(sym|asym|bip)\s+(\w+)\s*", top[0])):
        raise InvalidInput("a KONECT file starts with a line such as '% sym unweighted'.")
    if kind[2] == "dynamic" and request.weight is not None:
        raise InvalidInput(
            "this KONECT network is dynamic: its rows add and remove edges. "
            "Give weight=None (--unweighted) to read every row as an edge."
        )
    table = open_table(path, TableOptions(header=False, comment="%", **options), "edges")
    if isinstance(request.weight, Default) and table.layout.width > 2 and kind[2] != "unweighted":
        request = replace(request, weight="3")
    edges = read_edge_list(table, request, ends=None)
    sides = np.unique(edges.sources), np.unique(edges.targets)
    if size := re.fullmatch(r"\s*%\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*", top[1]):
        found = list(map(len, sides)) if kind[1] == "bip" else [len(edges.ids)]
        edges = _checked(edges, int(size[1]), [int(size[2]), int(size[3])], found)
    if kind[1] == "bip":  # Each side numbers its nodes from 1.
        ids = [
            f"{name}:{edges.ids[node]}" for name, side in zip(("left", "right"), sides, strict=True) for node in side
        ]
        sources, targets = np.searchsorted(sides[0], edges.sources), np.searchsorted(sides[1], edges.targets)
        edges = replace(edges, ids=tuple(ids), sources=sources, targets=targets + len(sides[0]), original=None)
    return replace(edges, oriented=kind[1] == "asym")


def _checked(edges: Edges, edge_count: int, stated: list[int], found: list[int]) -> Edges:
    """One row may stand for several parallel edges, with their number as its weight."""
    total = edges.weights.sum() if isinstance(edges.weights, np.ndarray) else None
    spare = [limit - count for limit, count in zip(stated, found, strict=False)]
    if edge_count not in (len(edges.sources), total) or min(spare) < 0:
        raise InvalidInput(
            f"the KONECT header states {edge_count:,} edges and {sum(stated[: len(found)]):,} nodes, but the file has "
            f"{len(edges.sources):,} and {sum(found):,}. Is it cut short? The format edges ignores the header."
        )
    return replace(edges, notes={**edges.notes, "stated_nodes_without_edges": sum(spare)})
