"""The records of the formats that describe a graph."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from graphkit.adapter import NodeTable, Request
from graphkit.model.edges import Edges
from graphkit.model.graph import Graph
from graphkit.model.network import Network
from graphkit_adapters.files.graphs import abc, gml, graph_export, images, matrix_market, mcl, metis, pajek
from graphkit_adapters.files.record import Format
from graphkit_adapters.files.unpacking import whole_file

_MAX_BYTES = 2**29


def _read_network(
    load: Callable[[bytes, Counter[str]], Network],
    path: Path,
    request: Request,
    key: str | None = None,
    own_weight: str = "weight",
    prefers_labels: bool = False,
) -> Edges:
    """`prefers_labels` is for formats in which an id is a mere row number, and the label is the node's name."""
    from graphkit_adapters.files.tables.networks import edges_of, keyed

    counts = Counter[str]()
    network, key = keyed(load(whole_file(path, _MAX_BYTES), counts), key, prefers_labels)
    return edges_of(network, request, own_weight, ids=key, **+counts)


def _load_graphml(content: bytes, counts: Counter[str]) -> Network:
    from graphkit_adapters.files.graphs import graphml

    return graphml.load(content, counts)


def _load_gexf(content: bytes, counts: Counter[str]) -> Network:
    from graphkit_adapters.files.graphs import gexf

    return gexf.load(content, counts)


def _without_results(write_table: Callable[[Path, NodeTable], None]) -> Callable[[Path, Graph], None]:
    return lambda path, graph: write_table(path, NodeTable({}, overwrite=False, source=graph))


GRAPH_FORMATS = (
    Format(
        "graphml",
        signature=rb"(?=<)(?s:.*)<(?:\w+:)?graphml\b",
        suffixes=(".graphml",),
        read=partial(_read_network, _load_graphml),
        options=("key",),
        output_name=r"\.graphml",
        write_table=graph_export.save_graphml,
        write_graph=_without_results(graph_export.save_graphml),
    ),
    Format(
        "gexf",
        signature=rb"(?=<)(?s:.*)<(?:\w+:)?gexf\b",
        suffixes=(".gexf",),
        read=partial(_read_network, _load_gexf),
        options=("key",),
        output_name=r"\.gexf",
        write_table=graph_export.save_gexf,
        write_graph=_without_results(graph_export.save_gexf),
    ),
    Format(
        "gml",
        signature=rb"(?:(?:#|Creator\b|Version\b).*\s++)*+graph\s*\[",
        suffixes=(".gml",),
        read=partial(_read_network, gml.load, own_weight="value", prefers_labels=True),
        options=("key",),
    ),
    Format(
        "pajek",
        signature=rb"(?i)(?:[%#].*\s++)*+\*(?:vertices|network)\s",
        suffixes=(".net", ".paj", ".pajek"),
        read=partial(_read_network, pajek.load, prefers_labels=True),
        options=("key",),
    ),
    Format(
        "matrix-market",
        signature=matrix_market.SIGNATURE,
        suffixes=(".mm", ".mtx"),
        read=matrix_market.read_matrix_market,
    ),
    Format(
        "mci",
        signature=mcl.SIGNATURE,
        suffixes=(".mci",),
        read=mcl.read_native_graph,
        options=("tab",),
        holds_values=lambda file: any(line.lstrip().startswith("(mclheader") for line in file.lines),
        read_values=mcl.read_native_clusters,
        output_name=r"\.mci",
        write_table=mcl.save_native_clusters,
        write_graph=mcl.save_native_graph,
    ),
    Format(
        "clusters",
        holds_values=lambda file: bool(re.fullmatch(r"\.(clusters|i\d+)", file.suffix)),
        read_values=mcl.read_clusters,
        output_name=r"\.(clusters|I\d+)",
        write_table=mcl.save_clusters,
    ),
    Format("abc", read=abc.read_abc, output_name=r"\.abc", write_graph=mcl.save_abc),
    Format("tab", output_name=r"\.tab", write_graph=mcl.save_tab),
    Format(
        "metis",
        suffixes=(".graph", ".info", ".metis", ".mgraph"),  # MPAS calls its file graph.info.
        read=metis.read_metis_graph,
        output_name=r"\.(graph|metis)",
        write_graph=metis.save_metis_graph,
    ),
    Format(
        "image", suffixes=(".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"), read=images.read_image
    ),
    Format("png", output_name=r"\.png", write_table=images.save_label_picture),
    Format(
        "markup", suffixes=(".htm", ".html", ".xgmml"), advice="Export the graph as GraphML or as a CSV file of edges."
    ),
)
