"""MCL's flow, round by round, as it gathers on the attractors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.sparse import csc_array

from graphkit.arguments.graphs import rows_of
from graphkit.communities.mcl.mcl import MarkovClustering, mcl
from graphkit.model.edges import undirected
from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Graph
from graphkit.viz.layout import node_places
from graphkit.viz.pictures import style
from graphkit.viz.pictures.subject import Groups

MAX_NODES = 300

_ROWS, _COLUMNS = 2, 3
_FAINTEST = 0.02


def draw_flow(ax: Axes, graph: Graph, result: MarkovClustering, groups: Groups) -> None:
    """A result keeps no flow, so the clustering is run again."""
    if graph.node_count > MAX_NODES:
        raise InvalidInput(f"The flow is drawn for up to {MAX_NODES} nodes; the graph has {graph.node_count:,}.")
    flows: list[csc_array[np.float32]] = []
    options: dict[str, Any] = dict(result.call.options if result.call else {})
    options |= {"inflation": result.inflation, "sweep": None, "on_round": lambda _, flow: flows.append(flow)}
    options["previous"] = None
    mcl(graph, **options)
    plain = undirected(graph)
    places = node_places(rows_of(plain), groups.labels)
    colours = style.group_colours(plain, groups)[groups.labels]
    # The early rounds change most.
    rounds = np.unique(np.round(1 + (len(flows) - 1) * np.linspace(0, 1, _ROWS * _COLUMNS) ** 1.5).astype(int))
    rounds = rounds[: len(flows)]  # A graph without nodes takes no round.
    for place, number in enumerate(rounds.tolist()):
        row, column = divmod(place, _COLUMNS)
        panel = ax.inset_axes((column / _COLUMNS, 1 - (row + 1) / _ROWS, 0.97 / _COLUMNS, 0.88 / _ROWS))
        flow = flows[number - 1].tocoo()
        is_seen = flow.data >= _FAINTEST
        ends, shares = np.column_stack([flow.col, flow.row])[is_seen], flow.data[is_seen].clip(max=1)
        paints = np.column_stack([colours[ends[:, 1], :3], 0.8 * shares**0.7]).tolist()
        panel.add_collection(LineCollection(list(places[ends]), colors=paints, linewidths=0.8, rasterized=True))
        inflow = np.bincount(flow.row, flow.data, graph.node_count)
        panel.scatter(
            places[:, 0], places[:, 1], s=3 + 500 * inflow / graph.node_count, c=colours, linewidths=0, zorder=2
        )
        panel.set_title(f"round {number}", fontsize=9, pad=2)
        style.as_canvas(panel)
    ax.set_axis_off()
    style.entitle(
        ax, f"The flow settles on {groups}", "Lines show where each node's flow goes; a dot grows with what it gets."
    )
