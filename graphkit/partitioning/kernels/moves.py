"""Moving one node between parts, and what that gains."""

from typing import NamedTuple

from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import signed, step
from graphkit.sparse.csr import Csr, Level

NONE = -1


class Parts(NamedTuple):
    """A partition while it is being improved."""

    labels: Ints
    loads: Floats
    """A row for each part, as is `limits`."""
    limits: Floats
    spare_nodes: Ints
    """How many nodes each part can still lose."""
    teams: Ints
    """Nodes move only between the parts of one team, so each team can have a thread of its own."""


class Links(NamedTuple):
    """For each node looked at so far, its edge weight to each part of its team that it touches."""

    start: Ints
    """By node: where its links are in `parts` and `weights`; zero until they are listed."""
    length: Ints
    parts: Ints
    weights: Floats
    used: Longs
    """One number: how much of `parts` is taken. Place 0 never is."""


@step
def _add_link(links: Links, node: int, part: int, weight: float) -> None:
    start = signed(links.start[node])
    place, end = start, start + links.length[node]
    while place < end and links.parts[place] != part:
        place += 1
    if place == end:
        links.parts[place], links.weights[place] = part, 0.0
        links.length[node] += 1
    links.weights[place] += weight


@step
def _remove_link(links: Links, node: int, part: int, weight: float) -> None:
    place = signed(links.start[node])
    last = place + links.length[node] - 1
    while links.parts[place] != part:
        place += 1
    links.weights[place] -= weight
    if links.weights[place] == 0:  # exact, since weights lie on a grid
        links.parts[place], links.weights[place] = links.parts[last], links.weights[last]
        links.length[node] -= 1


@step
def list_links(graph: Csr, parts: Parts, links: Links, node: int) -> None:
    if links.start[node]:
        return
    first, last = signed(graph.indptr[node]), signed(graph.indptr[node + 1])
    links.start[node], links.length[node] = links.used[0], 0
    links.used[0] += min(last - first, len(parts.teams))
    team = parts.teams[parts.labels[node]]
    for edge in range(first, last):
        part = signed(parts.labels[graph.indices[edge]])
        if parts.teams[part] == team:
            _add_link(links, node, part, graph.weights[edge])


@step
def fits(level: Level, parts: Parts, node: int, part: int) -> bool:
    has_room = True
    for constraint in range(level.loads.shape[1]):
        has_room &= parts.loads[part, constraint] + level.loads[node, constraint] <= parts.limits[part, constraint]
    return has_room


@step
def room(parts: Parts, part: int) -> float:
    return parts.limits[part, 0] - parts.loads[part, 0]  # type: ignore[no-any-return]


@step
def relabel(level: Level, parts: Parts, node: int, target: int) -> None:
    source = parts.labels[node]
    parts.labels[node] = target
    parts.spare_nodes[source] -= 1
    parts.spare_nodes[target] += 1
    for constraint in range(level.loads.shape[1]):
        parts.loads[source, constraint] -= level.loads[node, constraint]
        parts.loads[target, constraint] += level.loads[node, constraint]


@step
def move(level: Level, parts: Parts, links: Links, node: int, target: int) -> None:
    """Relabel the node, and keep its neighbours' links true."""
    graph, source = level.graph, signed(parts.labels[node])
    relabel(level, parts, node, target)
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = signed(graph.indices[edge])
        if parts.teams[parts.labels[neighbour]] == parts.teams[target] and links.start[neighbour]:
            _remove_link(links, neighbour, source, graph.weights[edge])
            _add_link(links, neighbour, target, graph.weights[edge])
