"""The records of the dialects. Their readers need Arrow, so they are imported when a file is read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit_adapters.files.dialects import blast, recognition
from graphkit_adapters.files.record import Format
from graphkit_adapters.files.tables.formats import TABLE_FORMATS, TABLE_OPTIONS

_EDGE_LIST = next(each for each in TABLE_FORMATS if each.name == "table")
_EXPORT = "Export the graph as GraphML or as a CSV file of edges"
_IF_EDGES = "If it is a plain list of edges, set format to edges."


def _read_biogrid(path: Path, request: Request, **options: Any) -> Edges:
    from graphkit_adapters.files.dialects.interactions import read_biogrid

    return read_biogrid(path, request, **options)


def _read_mitab(path: Path, request: Request) -> Edges:
    from graphkit_adapters.files.dialects.interactions import read_mitab

    return read_mitab(path, request)


def _read_sif(path: Path, request: Request) -> Edges:
    from graphkit_adapters.files.dialects.sif import read_sif

    return read_sif(path, request)


def _read_attribute_list(path: Path, request: Request) -> Edges:
    from graphkit_adapters.files.dialects.networkx_lists import read_edge_list

    return read_edge_list(path, request)


def _read_adjacency_list(path: Path, request: Request) -> Edges:
    from graphkit_adapters.files.dialects.networkx_lists import read_adjacency_list

    return read_adjacency_list(path, request)


def _read_node_link(path: Path, request: Request, key: str | None = None) -> Edges:
    from graphkit_adapters.files.dialects.node_link import read_node_link

    return read_node_link(path, request, key)


def _read_apoc(path: Path, request: Request, **options: Any) -> Edges:
    from graphkit_adapters.files.dialects.apoc import read_apoc

    return read_apoc(path, request, **options)


def _read_lgl(path: Path, request: Request) -> Edges:
    from graphkit_adapters.files.dialects.lgl import read_lgl

    return read_lgl(path, request)


def _or_as_table(read: Callable[[Path, Request], Edges]) -> Callable[..., Edges]:
    """A user who describes the file's columns, with `ends` for one, gets it read as a table."""

    def chosen(path: Path, request: Request, **options: Any) -> Edges:
        if options and _EDGE_LIST.read:
            return _EDGE_LIST.read(path, request, **options)
        return read(path, request)

    return chosen


_DESCRIBING = ("ends", "header")

DIALECT_FORMATS = (
    Format(
        "blast",
        suffixes=(".blast", ".blast6", ".blastn", ".blastp", ".m8", ".m9", ".outfmt6", ".outfmt7"),
        recognises=blast.is_blast,
        read=blast.read_blast,
        options=TABLE_OPTIONS,
        read_points=_EDGE_LIST.read_points,
    ),
    Format(
        "biogrid", suffixes=(".tab2", ".tab3"), recognises=recognition.is_biogrid, read=_read_biogrid, options=("ends",)
    ),
    Format(
        "mitab",
        suffixes=(".mitab",),
        recognises=recognition.is_mitab,
        read=_or_as_table(_read_mitab),
        options=_DESCRIBING,
    ),
    Format("sif", suffixes=(".sif",), recognises=recognition.is_sif, read=_or_as_table(_read_sif), options=_DESCRIBING),
    Format(
        "networkx-edges",
        recognises=recognition.is_attribute_list,
        read=_or_as_table(_read_attribute_list),
        options=_DESCRIBING,
    ),
    Format(
        "adjacency-list",
        suffixes=(".adjlist",),
        recognises=recognition.is_adjacency_list,
        read=_read_adjacency_list,
    ),
    Format("node-link", signature=rb'\{\s*"', suffixes=(".cyjs",), read=_read_node_link, options=("key",)),
    Format("apoc", recognises=recognition.is_apoc, read=_read_apoc, options=("key", "separator", "decimal")),
    Format(
        "dot",
        signature=rb"(?is)(?:(?:(?://|#)[^\n]*+|/\*.*?\*/)\s*+)*+(?:strict\s+)?(?:di)?graph"
        rb'(?:\s*"[^"]*"|\s+[\w.\x80-\xff]+)?\s*\{',
        suffixes=(".dot", ".gv"),
        advice="Convert Graphviz's DOT to GML with its program gv2gml.",
    ),
    Format("gdf", signature=rb"(?i)(?:node|edge)def>", suffixes=(".gdf",), advice=f"Open GDF in Gephi. {_EXPORT}."),
    Format(
        "dl",
        signature=rb"(?i)dl[\s,]+(?:(?:n|nr|nc|nm|format)\s*=|n\s+\d+[\s,]+(?:format|labels|data)\b)",
        suffixes=(".dl",),
        advice=f"Open UCINET's DL in UCINET or Gephi. {_EXPORT}.",
    ),
    Format("lgl", suffixes=(".lgl",), recognises=recognition.is_lgl, read=_read_lgl),
    Format(
        "dimacs",
        signature=rb"(?:c.*+\s++)*+p[ \t]+(?:edges?|col|clq|sp|max|min|asn|mat|tw|td|cep|ds)[ \t]+\d+[ \t]+\d+",
        suffixes=(".clq", ".col", ".dimacs", ".gr"),
        recognises=recognition.is_dimacs,
        advice=f"Keep only the DIMACS lines that start with e or a, and remove that letter. {_IF_EDGES}",
    ),
)
