"""Charts of vectors, eigenvalues and points."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter

from graphkit.arguments.graphs import largest_component
from graphkit.model.graph import Graph
from graphkit.model.palette import COLOURS, GREY
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.sorting import stable_order
from graphkit.spectral.cuts import sweep_conductances
from graphkit.viz.pictures import style

_MOST_POINTS = 20_000
_CURVE_POINTS = 2_000


def draw_fiedler(ax: Axes, graph: Graph, vector: Floats) -> None:
    rows, nodes = largest_component(graph, "A sweep curve")
    values = vector[nodes]
    order = stable_order(values).astype(np.int64)
    conductances = sweep_conductances(rows, order)
    best, ranks = int(conductances.argmin()), _evenly(len(order), _CURVE_POINTS)
    ax.plot(ranks + 1, values[order[ranks]], "." if len(order) < 300 else "-", color=COLOURS[0])
    style.as_chart(ax, "nodes, in the order of their values", "Fiedler value")
    ax.yaxis.label.set_color(COLOURS[0])
    if (sizes := np.abs(values)).max() > 50 * np.quantile(sizes, 0.9) > 0:  # a few nodes would flatten the rest
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(np.quantile(sizes, 0.9))))
    curve, cuts = _second_axis(ax, "conductance of a cut here"), np.union1d(ranks[:-1], [best])
    curve.semilogy(cuts + 1.5, conductances[cuts], color=COLOURS[1], linewidth=1.2)
    curve.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    curve.plot(best + 1.5, conductances[best], "v", color=COLOURS[5])
    scope = f" Of the largest component's {len(nodes):,} nodes." if len(nodes) < graph.node_count else ""
    note = f"A step in the values is a weak link. The least conductance (▼) is {conductances[best]:.3g}.{scope}"
    style.entitle(ax, "The Fiedler vector and its sweep", note)


def draw_eigengap(ax: Axes, values: Floats, count: int | None) -> None:
    """The gap after `count` values is marked; by default the widest."""
    count = count or int(np.diff(values, append=values[-1]).argmax()) + 1
    ranks = np.arange(1, len(values) + 1)
    ax.plot(ranks[:count], values[:count], "o", color=COLOURS[0])
    ax.plot(ranks[count:], values[count:], "s", color=COLOURS[1])
    if count < len(values):
        ax.axhspan(values[count - 1], values[count], color=GREY, alpha=0.35, linewidth=0, zorder=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.as_chart(ax, "k", "k-th lowest eigenvalue")
    style.entitle(ax, f"The eigengap at k = {count}", "A wide gap after k values means k well-separated clusters.")


def draw_sweep(ax: Axes, inflations: Floats, counts: Floats, modularities: Floats, chosen: float) -> None:
    ax.plot(inflations, counts, "o-", color=COLOURS[0])
    ax.axvline(chosen, color=GREY, linestyle="--", zorder=0)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    style.as_chart(ax, "inflation", "communities (dots)")
    ax.yaxis.label.set_color(COLOURS[0])
    _second_axis(ax, "modularity (squares)").plot(inflations, modularities, "s-", color=COLOURS[1])
    style.entitle(ax, "The inflation sweep", f"The dashed line is the inflation used, {chosen:g}.")


def draw_points(ax: Axes, places: Floats, colours: Floats, scale_name: str = "") -> str:
    """`colours` has a row or a value for each point. Returns what was left out."""
    shown = _evenly(len(places), _MOST_POINTS)
    area = float(np.clip(8000 / len(shown), 3, 40))
    dots = ax.scatter(places[shown, 0], places[shown, 1], s=area, c=colours[shown], linewidths=0, rasterized=True)
    if scale_name:
        dots.set_cmap(style.SCALE)
        ax.figure.colorbar(dots, ax=ax, shrink=0.6, label=scale_name)
    return f"{len(shown):,} of the {len(places):,} points are drawn." if len(shown) < len(places) else ""


def draw_ranked(ax: Axes, values: Floats, name: str) -> None:
    ranks = _evenly(len(values), _CURVE_POINTS)
    ax.plot(ranks + 1, np.sort(values)[ranks], color=COLOURS[0])
    style.as_chart(ax, "nodes, in the order of their values", name)


def _second_axis(ax: Axes, name: str) -> Axes:
    twin = ax.twinx()
    twin.set_ylabel(name, color=COLOURS[5])
    twin.spines["top"].set_visible(False)
    return twin


def _evenly(count: int, most: int) -> Longs:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
