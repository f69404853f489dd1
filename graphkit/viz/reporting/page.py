"""Gathers a report's sections, and fills in the template."""

import base64
import hashlib
import io
import warnings
from collections.abc import Callable
from importlib.metadata import version
from importlib.resources import files
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from graphkit.analysis import Analysis
from graphkit.communities.mcl.mcl import MarkovClustering
from graphkit.embedding.similarity_graph import SimilarityGraph
from graphkit.model.formatting import counted, readable
from graphkit.model.result import Result
from graphkit.runtime import progress
from graphkit.runtime.steps import run_steps
from graphkit.runtime.threads import Workers
from graphkit.spectral.bottleneck import Bottleneck
from graphkit.viz.pictures import View, figure_of, flow, views_of
from graphkit.viz.pictures.scene import scene_of
from graphkit.viz.pictures.subject import communities_of, graph_of
from graphkit.viz.pictures.views import is_drawn_by_node
from graphkit.viz.reporting import findings, recipe, tables
from graphkit.viz.reporting.payload import Payload, payload_of
from graphkit.viz.reporting.reading import reading_of
from graphkit.viz.reporting.structure import structure_of

MAX_BYTES = 4_800_000

_FILES = "page.html", "network.js", "page.js"
_PICTURE_INCHES = (9, 6)
_CHART_INCHES = (9, 4.2)
_MOST_NODES_DRAWN_TWICE = 10_000


class Picture(NamedTuple):
    title: str
    address: str


def filled_page(result: Result, title: str | None, pos: object, color: str | None) -> bytes:
    """Return the result's page, computed on as many threads as its call had."""
    with Workers(result.call.options.get("threads") if result.call else None):
        return _filled_page(result, title, pos, color)


def _filled_page(result: Result, title: str | None, pos: object, color: str | None) -> bytes:
    graph = graph_of(result)
    has_own_edges = graph is not None and graph.edge_count > 0 and not isinstance(graph, SimilarityGraph)

    def find_weak_spot() -> tables.WeakSpot | None:
        if graph and has_own_edges and isinstance(result, Analysis | Bottleneck):
            return tables.bottleneck_of(graph, result)
        return None

    # The pictures are not among these steps, since matplotlib's settings are shared by all threads.
    steps: dict[str, Callable[[], object]] = {
        "comparison with chance": lambda: structure_of(result),
        "thinnest place": find_weak_spot,
        "tables": lambda: tables.heads_of(result, color),
    }
    structure, weak_spot, heads = run_steps(steps, graph.node_count + len(graph.indices) if graph else 0)
    views = _views(result, has_own_edges)
    if pos is not None or color is not None:
        views = list(dict.fromkeys([(result, "network"), *views]))
    scene = None
    if graph and (result, "network") in views and is_drawn_by_node(result, pos):
        # Drawing chance groups together would show a structure that is not there.
        scene = scene_of(result, graph, pos, color, by_group=not (structure and structure.is_absent))
        views.remove((result, "network"))
    template, *scripts = (files(__package__).joinpath(name).read_text("utf-8") for name in _FILES)
    script = "\n".join(scripts)
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.globals.update(counted=counted, readable=readable)
    looks = {(result, "network"): (pos, color)}
    sections = {
        "title": title or result.origin.call.name or "Graph report",
        "size": counted(result.origin.node_count, "node")
        + (f", {counted(result.origin.edge_count, 'edge')}" if result.origin.edge_count else ""),
        "version": version("graphkit-analytics"),
        "findings": findings.findings_of(result, structure),
        "reading": reading_of(result.origin),
        "colouring": scene and scene.colouring,
        "pictures": [_picture(*pair, *looks.get(pair, (None, None))) for pair in views],
        "heads": heads,
        "bottleneck": weak_spot,
        "command": recipe.command_of(result),
        "program": recipe.program_of(result),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    progress.report("Writing the report")

    def filled(nodes: Payload) -> bytes:
        return environment.from_string(template).render(**sections, nodes=nodes).encode(errors="replace")

    room = MAX_BYTES - len(filled(Payload({}, [], "", "")))
    return filled(payload_of(result, graph, scene, color, room))


def _views(result: Result, has_own_edges: bool) -> list[tuple[Result, View]]:
    is_small = has_own_edges and len(result.ids) <= flow.MAX_NODES
    possible = {"flow": is_small and isinstance(communities_of(result), MarkovClustering), "fiedler": has_own_edges}
    views = [(result, view) for view in views_of(result) if possible.get(view, True)]
    if isinstance(result, Analysis) and result.partition and len(result.ids) <= _MOST_NODES_DRAWN_TWICE:
        views.insert(1, (result.partition, "network"))
    return sorted(views, key=lambda pair: pair[1] != "network")


def _picture(result: Result, view: View, pos: object, color: str | None) -> Picture:
    inches = _PICTURE_INCHES if view in ("network", "embedding", "flow") else _CHART_INCHES
    figure = figure_of(result, view, inches, pos=pos, color=color)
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
