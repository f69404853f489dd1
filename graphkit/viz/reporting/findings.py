"""A result's figures, and how its input was read, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from graphkit.analysis import Analysis
from graphkit.communities.mcl.mcl import MarkovClustering
from graphkit.model.formatting import counted, readable
from graphkit.model.graph import Origin
from graphkit.model.result import Result
from graphkit.partitioning.partition import Partition
from graphkit.robustness.connectivity import Connectivity
from graphkit.spectral.bisect import Bisection
from graphkit.spectral.fiedler import Fiedler

_LAMBDA_2 = "The nearer this is to 0, the easier the graph is to cut apart."
_CHANGES = {
    "parallel_edges_merged": ("repeated edge", "merged"),
    "reciprocal_edges_merged": ("pair", "of opposite edges, a → b and b → a, merged into one edge each"),
    "self_loops_dropped": ("self-loop", "dropped"),
    "zero_weights_dropped": ("edge", "of weight zero dropped; their nodes stay"),
    "dangling_relationships_dropped": ("relationship", "dropped, whose ends came or went during the read"),
    "boundary_cells_set_apart": ("boundary cell", "set apart"),
    "title_lines_skipped": ("line", "above the table skipped"),
}
_MEANINGS = {
    "count": "The number of groups found.",
    "largest_size": "Nodes in the largest group.",
    "set_aside": "Nodes in stray components, which are in no cluster.",
    "outliers": "Points in no cluster.",
    "gap_clarity": "How clearly the eigenvalues chose the count. Below 2 it is a toss-up.",
    "edge_cut": "The weight of the edges between groups.",
    "conductance": "The share of the smaller side's edge weight that crosses the cut.",
    "modularity": "How much more weight lies inside the groups than chance would put there.",
    "balance": "The heaviest group over the mean one.",
    "adjusted_rand": "Agreement with the true groups: 1 is perfect, and 0 is chance.",
    "algebraic_connectivity": _LAMBDA_2,
    "value_with_all": "The algebraic connectivity with all the suggested edges added.",
    "component_size": "Nodes in the largest component, which these figures are about.",
    "retained": "The share of the diffusion distance that the coordinates hold.",
    "steps": "How far the walker went.",
    "distance_from_stationary": "How far the walker is from its long-run spread, from 0 to 1.",
    "repeated": "Whether two eigenvalues coincide, so that their vectors are not unique.",
}


class Finding(NamedTuple):
    figure: str
    name: str
    meaning: str


def findings_of(result: Result) -> list[Finding]:
    match result:
        case Analysis():
            parts = result.mcl, result.connectivity, result.bisect, result.partition
            return [finding for part in parts if part for finding in findings_of(part)]
        case MarkovClustering():
            return list(_communities(result))
        case Connectivity():
            return list(_connectivity(result))
        case Fiedler():
            apart = "It is 0 because the graph is in pieces; each node has its own component's value."
            return [Finding(_short(result.value), "algebraic connectivity", _LAMBDA_2 if result.value else apart)]
        case Bisection():
            sides = f"{len(result.ids) - result.smaller_side_size:,} | {result.smaller_side_size:,}"
            crossing = f"{result.conductance:.1%} of what touches the lighter side"
            return [
                Finding(sides, "split in two", f"The split cuts edges of weight {_short(result.edge_cut)}: {crossing}.")
            ]
        case Partition():
            balance = f"The fullest is {result.imbalance:.1%} above its share."
            return [
                Finding(
                    f"{result.parts:,}",
                    "balanced parts",
                    f"They cut edges of weight {_short(result.edge_cut)}. {balance}",
                )
            ]
    known = ((name, value) for name, value in result.figures().items() if name in _MEANINGS)
    return [Finding(_short(value), name.replace("_", " "), _MEANINGS[name]) for name, value in known]


def reading_of(origin: Origin) -> list[str]:
    notes = dict(origin.notes)
    lines = []
    if ends := notes.pop("ends", None):
        lines.append(f"Edges join the columns {ends[0]!r} and {ends[1]!r}.")
    if "weight" in notes:
        weight = notes.pop("weight")
        lines.append(f"Weights come from {weight!r}." if weight else "No weights were read: every edge counts as 1.")
    changes = [
        f"{counted(count, one)} {fate}." for name, (one, fate) in _CHANGES.items() if (count := notes.pop(name, 0))
    ]
    others = [
        f"{name.replace('_', ' ').capitalize()}: {readable(value):.300}." for name, value in notes.items() if value
    ]
    return [*lines, *(changes or ["Nothing was merged or dropped."]), *others]


def _communities(result: MarkovClustering) -> Iterator[Finding]:
    share = result.largest_size / max(len(result.ids), 1)
    found = f"Found by Markov clustering at inflation {result.inflation:g}."
    largest = f"The largest has {counted(result.largest_size, 'node')}, {_percent(share)} of all."
    yield Finding(f"{result.count:,}", "community" if result.count == 1 else "communities", f"{found} {largest}")
    verdict = "clear" if result.modularity >= 0.5 else "moderate" if result.modularity >= 0.3 else "weak"
    yield Finding(
        f"{result.modularity:.2f}",
        "modularity",
        f"The communities are {verdict}: 0 is chance, and 1 is total separation.",
    )


def _connectivity(result: Connectivity) -> Iterator[Finding]:
    is_whole = result.component_count == 1
    share = _percent(result.largest_component_size / max(len(result.ids), 1))
    reach = (
        "Every node can reach every other."
        if is_whole
        else f"No path joins them. The largest has {share} of the nodes."
    )
    yield Finding(f"{result.component_count:,}", "component" if is_whole else "components", reach)
    scope = "" if is_whole else "Of the largest component. "
    yield Finding(_short(result.largest_component_connectivity), "algebraic connectivity", scope + _LAMBDA_2)
    nodes = counted(result.articulation_point_count, "node")
    weak = f"Edges whose loss alone would split a component. The same goes for {nodes}."
    yield Finding(f"{result.bridge_count:,}", "bridge" if result.bridge_count == 1 else "bridges", weak)


def _short(value: object) -> str:
    return (
        readable(value) if not isinstance(value, float) else f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"
    )


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.99 else "over 99%" if share < 1 else "100%"
