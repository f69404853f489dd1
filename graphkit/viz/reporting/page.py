"""Gathers a report's sections, and fills in the template."""

import base64
import hashlib
import io
import warnings
from importlib.metadata import version
from importlib.resources import files
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from graphkit.analysis import Analysis
from graphkit.embedding.similarity_graph import SimilarityGraph
from graphkit.model.formatting import counted, readable
from graphkit.model.result import Result
from graphkit.runtime import progress
from graphkit.viz.pictures import View, figure_of, flow, views_of
from graphkit.viz.pictures.subject import graph_of, groups_of
from graphkit.viz.reporting import findings, recipe, tables

MAX_BYTES = 4_800_000

_CHART_INCHES = (9, 4.2)


class Picture(NamedTuple):
    title: str
    address: str


def filled_page(result: Result, title: str | None) -> bytes:
    graph, groups = graph_of(result), groups_of(result)
    has_own_edges = graph is not None and graph.edge_count > 0 and not isinstance(graph, SimilarityGraph)
    template, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.js"))
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.globals.update(counted=counted, readable=readable)
    sections = {
        "title": title or result.origin.call.name or "Graph report",
        "size": counted(result.origin.node_count, "node")
        + (f", {counted(result.origin.edge_count, 'edge')}" if result.origin.edge_count else ""),
        "version": version("graphkit-analytics"),
        "findings": findings.findings_of(result),
        "reading": findings.reading_of(result.origin),
        "pictures": [_picture(each, view) for each, view in _views(result, has_own_edges)],
        "groups": groups and tables.group_table(graph, groups),
        "bottleneck": graph and has_own_edges and tables.bottleneck_of(graph, result),
        "command": recipe.command_of(result),
        "program": recipe.program_of(result),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    progress.report("Writing the report")

    def filled(room: int) -> bytes:
        page = environment.from_string(template).render(**sections, nodes=tables.node_index(result, graph, room))
        return page.encode(errors="replace")

    return filled(MAX_BYTES - len(filled(0)))


def _views(result: Result, has_own_edges: bool) -> list[tuple[Result, View]]:
    is_small = has_own_edges and len(result.ids) <= flow.MAX_NODES
    possible = {"flow": is_small, "fiedler": has_own_edges}
    views = [(result, view) for view in views_of(result) if possible.get(view, True)]
    if isinstance(result, Analysis) and result.partition:
        views.insert(1, (result.partition, "network"))
    return sorted(views, key=lambda pair: pair[1] != "network")


def _picture(result: Result, view: View) -> Picture:
    figure = (
        figure_of(result, view) if view in ("network", "embedding", "flow") else figure_of(result, view, _CHART_INCHES)
    )
    return Picture(
        figure.axes[0].get_title("left"), f"data:image/svg+xml;base64,{base64.b64encode(_svg(figure)).decode()}"
    )


def _svg(figure: Figure) -> bytes:
    """Text stays text, so that the browser sets names in any script. Large sets of shapes are rasterised."""
    for ax in figure.axes:
        for collection in ax.collections:
            collection.set_rasterized(True)
    for name in figure.findobj(lambda artist: isinstance(artist, Text) and artist.get_gid() == "name"):
        name.set(path_effects=[], bbox={"boxstyle": "round,pad=0.12", "color": "white", "alpha": 0.8, "linewidth": 0})
    drawn = io.BytesIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "graphkit", "svg.image_inline": True}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
    return drawn.getvalue()
