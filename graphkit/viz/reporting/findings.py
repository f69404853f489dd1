"""A result's figures in plain words."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from graphkit.analysis import Analysis
from graphkit.communities.leiden.leiden import LeidenClustering
from graphkit.communities.matching import Communities
from graphkit.communities.mcl.mcl import MarkovClustering
from graphkit.communities.roles import Roles
from graphkit.model.formatting import counted, readable
from graphkit.model.result import Result
from graphkit.partitioning.partition import Partition
from graphkit.robustness.components import Components
from graphkit.robustness.connectivity import Connectivity
from graphkit.robustness.critical_edges import CriticalEdges
from graphkit.robustness.critical_nodes import CriticalNodes
from graphkit.robustness.suggest_edges import SuggestedEdges
from graphkit.sparse.labels import distinct_labels
from graphkit.spectral.bisect import Bisection
from graphkit.spectral.fiedler import Fiedler
from graphkit.viz.pictures.subject import communities_of, ranked_nodes
from graphkit.viz.reporting.structure import Structure, modularity_of
from graphkit.viz.reporting.tables import short_name

_LAMBDA_2 = "The nearer this is to 0, the easier the graph is to cut apart."
_MEANINGS = {
    "count": "The number of groups found.",
    "largest_size": "Nodes in the largest group.",
    "set_aside": "Nodes in stray components, which are in no cluster.",
    "outliers": "Points in no cluster.",
    "gap_clarity": "How clearly the eigenvalues chose the count. Below 2, the choice is unreliable.",
    "edge_cut": "The weight of the edges between groups.",
    "conductance": "The share of the smaller side's edge weight that crosses the cut.",
    "modularity": "How much more weight lies inside the groups than chance would put there.",
    "balance": "The heaviest group over the mean one.",
    "adjusted_rand": "Agreement with the true groups: 1 is perfect, and 0 is chance.",
    "algebraic_connectivity": _LAMBDA_2,
    "component_size": "Nodes in the largest component.",
    "retained": "The share of the diffusion distance that the coordinates hold.",
    "steps": "How far the walker went.",
    "distance_from_stationary": "How far the walker is from its long-run spread, from 0 to 1.",
    "repeated": "Whether two eigenvalues coincide, so that their vectors are not unique.",
}


class Finding(NamedTuple):
    figure: str
    name: str
    meaning: str


def findings_of(result: Result, structure: Structure | None = None) -> list[Finding]:
    """Return the findings, with the result's own answer first."""
    match result:
        case Analysis():
            parts = communities_of(result), result.connectivity, result.bisect, result.partition
            return [finding for part in parts if part for finding in findings_of(part, structure)]
        case Communities():
            return list(_communities(result, structure))
        case Roles():
            return list(_brokers(result))
        case Components():
            return [_components(result.count, result.largest_size, len(result.ids))]
        case CriticalNodes():
            return [_worst_node(result)]
        case CriticalEdges():
            return [_worst_bridge(result), *_worst_pair(result), *_known(result, ["algebraic_connectivity"])]
        case SuggestedEdges():
            return list(_suggestions(result))
        case Connectivity():
            return list(_connectivity(result))
        case Fiedler():
            apart = "It is 0 because the graph is in pieces; each node has its own component's value."
            meaning = _fringe(result) or _LAMBDA_2 if result.value else f"{apart} {_fringe(result)}"
            return [Finding(_short(result.value), "algebraic connectivity", meaning)]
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
    return _known(result)


def _communities(result: Communities, structure: Structure | None) -> Iterator[Finding]:
    sizes = distinct_labels(result.labels).sizes
    if structure and structure.is_absent:
        yield Finding(structure.verdict, "", "A random graph splits as well as this one, so the groups mean little.")
    method = "spectral clustering"
    if isinstance(result, MarkovClustering):
        method = f"Markov clustering at inflation {result.inflation:g}"
    elif isinstance(result, LeidenClustering):
        method = f"the Leiden algorithm at resolution {result.resolution:g}"
    largest = int(sizes.max(initial=0))
    spread = f"The largest has {counted(largest, 'node')}, {_percent(largest / max(len(result.ids), 1))} of all."
    if lone := int(np.count_nonzero(sizes == 1)):
        spread += f" Lone nodes make up {lone:,} of them."
    yield Finding(f"{len(sizes):,}", "community" if len(sizes) == 1 else "communities", f"Found by {method}. {spread}")
    if history := result.history:
        events = ", ".join(f"{history.events.count(event):,} {event}" for event in dict.fromkeys(history.events))
        share = _percent(history.unchanged_nodes / max(history.shared_nodes, 1))
        ended = f"Of the earlier ones, {len(history.ended):,} ended."
        yield Finding(share, "of the shared nodes kept their label", f"Today's communities: {events}. {ended}")
    if structure or "modularity" in result.figures():
        verdict = f"{structure.verdict}. " if structure and structure.verdict and not structure.is_absent else ""
        meaning = verdict + structure.reason if structure else _MEANINGS["modularity"]
        yield Finding(f"{modularity_of(result):.2f}", "modularity", meaning)
    yield from _known(result, ("set_aside", "gap_clarity"))


def _components(count: int, largest: int, nodes: int) -> Finding:
    if count == 1:
        return Finding("1", "component", "Every node can reach every other.")
    share = _percent(largest / max(nodes, 1))
    return Finding(f"{count:,}", "components", f"No path joins them. The largest has {share} of the nodes.")


def _worst_bridge(result: Connectivity | CriticalEdges) -> Finding:
    columns, bridges = result.edge_columns(), counted(result.bridge_count, "bridge")
    if not result.bridge_count:
        return Finding("0", "bridges", "No one edge's loss would split a component.")
    ends = " — ".join(short_name(result.source, int(columns[end][0])) for end in ("source", "target"))
    meaning = f"That is {ends}. The graph has {bridges}: edges whose loss alone would split a component."
    return Finding(counted(int(columns["cut_off"][0]), "node"), "cut off by the worst edge", meaning)


def _worst_pair(result: CriticalEdges) -> Iterator[Finding]:
    columns = result.edge_columns()
    if columns["at_risk"].any():
        row = int(columns["at_risk"].argmax())
        first = [int(columns[end][row]) for end in ("source", "target")]
        second = [result.ids.index(columns[end][row]) for end in ("partner_source", "partner_target")]
        names = (" — ".join(short_name(result.source, end) for end in edge) for edge in (first, second))
        meaning = f"That is the loss of both {' and '.join(names)}."
        yield Finding(counted(int(columns["at_risk"][row]), "node"), "cut off by the worst pair of edges", meaning)


def _worst_node(result: Connectivity | CriticalNodes) -> Finding:
    if not len(ranked := ranked_nodes(result)):
        return Finding("0", "articulation points", "No one node's loss would split a component.")
    count = counted(result.articulation_point_count, "such articulation point")
    meaning = f"That is {short_name(result.source, int(ranked[0]))}. The graph has {count}."
    return Finding(counted(int(result.node_cut_off[ranked[0]]), "node"), "cut off by the worst node", meaning)


def _brokers(result: Roles) -> Iterator[Finding]:
    if len(ranked := ranked_nodes(result)):
        first, *others = (short_name(result.source, node) for node in ranked[:4].tolist())
        reach = f"Its edges reach {result.groups_reached[ranked[0]]:,} of the {result.count:,} groups."
        yield Finding(first, "is the leading broker", reach + (f" Next: {', '.join(others)}." if others else ""))
    else:
        yield Finding("0", "brokers", "No node has edges to several groups.")
    hubs = len(result.hubs)
    yield Finding(
        f"{hubs:,}", "hub" if hubs == 1 else "hubs", "Nodes far better connected than the rest of their group."
    )
    yield Finding(
        f"{result.max_core:,}",
        "is the deepest core",
        "The largest k for which some nodes all have k neighbours among themselves.",
    )


def _suggestions(result: SuggestedEdges) -> Iterator[Finding]:
    joining = int(np.count_nonzero(result.joined))
    meaning = f"Of these, {joining:,} join components." if joining else "They are red in the picture."
    yield Finding(counted(len(result.edges), "edge"), "to add", meaning)
    change = f"{_short(result.algebraic_connectivity)} → {_short(result.value_with_all)}"
    yield Finding(change, "algebraic connectivity", f"Of the largest component, before and after. {_LAMBDA_2}")


def _known(result: Result, names: Container[str] = _MEANINGS) -> list[Finding]:
    known = ((name, value) for name, value in result.figures().items() if name in names)
    return [Finding(_short(value), name.replace("_", " "), _MEANINGS[name]) for name, value in known]


def _connectivity(result: Connectivity) -> Iterator[Finding]:
    yield _components(result.component_count, result.largest_component_size, len(result.ids))
    scope = "" if result.component_count == 1 else "Of the largest component. "
    meaning = scope + (_fringe(result) or _LAMBDA_2)
    yield Finding(_short(result.largest_component_connectivity), "algebraic connectivity", meaning)
    yield _worst_bridge(result)
    yield _worst_node(result)


def _fringe(result: Result) -> str:
    figures = result.figures()
    if not (size := figures.get("fringe_size")):
        return ""
    value = figures.get("core_connectivity")  # A tree has no 2-core.
    core = "" if value is None else f" The 2-core's is {_short(value)}."
    return f"λ2 describes a fringe of {counted(size, 'node')} here, not the network as a whole.{core}"


def _short(value: object) -> str:
    return (
        readable(value) if not isinstance(value, float) else f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"
    )


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.99 else "over 99%" if share < 1 else "100%"
