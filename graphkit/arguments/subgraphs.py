"""Subgraphs that keep their ids and their way back to the store."""

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.adapter import Excerpt, is_instance, whole_of
from graphkit.arguments.graphs import rows_of
from graphkit.io.node_lists import condition_of, listed_nodes
from graphkit.model.arrow import from_arrow
from graphkit.model.attributes import attribute
from graphkit.model.edges import is_missing, undirected
from graphkit.model.errors import InvalidInput, InvalidOption, listing
from graphkit.model.graph import Graph, Ids
from graphkit.model.network import Network
from graphkit.model.node_ids import NodeFinder, plain_spelling
from graphkit.model.options import check_options, options_of
from graphkit.model.provenance import Call
from graphkit.model.read_options import DRILL_DOWN, InputRules
from graphkit.model.snapshots import Snapshot
from graphkit.runtime.arrays import Flags, Longs
from graphkit.sparse.cores import core_numbers
from graphkit.sparse.groups import components, induced


def drill_down(graph: Graph, **choice: Any) -> Graph:
    """Take the chosen nodes, then their k-core, then its largest component. Directions are ignored in choosing."""
    choice = check_options(options_of(InputRules, skip=0), choice, "A subgraph")
    if "subgraph" in choice:
        given = choice["subgraph"]
        typed = given if isinstance(given, os.PathLike) or condition_of(given) else ...
        graph = _induced(graph, _chosen(graph, given), "subgraph", Path(given) if _is_path(given) else typed)
    if (k := choice.get("core")) is not None:
        cores = core_numbers(rows_of(undirected(graph)))
        if k > (deepest := int(cores.max(initial=0))):
            raise InvalidInput(f"The {k}-core is empty; the deepest core is the {deepest}-core.")
        graph = _induced(graph, cores >= k, "core", k)
    if choice.get("largest_component"):
        graph = _induced(graph, components(rows_of(undirected(graph))) == 0, "largest_component", True)
    return graph


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and not condition_of(given)


def _chosen(graph: Graph, given: Any) -> Flags:
    if is_instance(given := from_arrow(given), "pandas", "DataFrame") and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if condition := condition_of(given):
        return _having(graph, *condition)
    if _is_path(given):
        keys = listed_nodes(Path(given), whole_of(graph).ids)
    elif isinstance(given, Iterable) and getattr(given, "ndim", 1) == 1:
        keys = given.tolist() if hasattr(given, "tolist") else list(given)
    else:
        raise InvalidOption(
            f"A subgraph is chosen by ids, a mask, a file of ids or 'attribute=value', not a {type(given).__name__}."
        )
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != graph.node_count:
            raise InvalidOption(f"A mask needs a value for each of the {graph.node_count:,} nodes, not {len(keys):,}.")
        # A series that was sorted or is indexed by id no longer follows the nodes' order.
        index = list(given.keys()) if hasattr(given, "keys") else range(len(keys))
        if list(index) == list(range(len(keys))):
            keys = [node for node, is_kept in zip(graph.ids, keys, strict=True) if is_kept]
        elif set(index) == set(graph.ids):
            keys = [node for node, is_kept in zip(index, keys, strict=True) if is_kept]
        else:
            raise InvalidOption("This mask is neither in the nodes' order nor indexed by their ids. Give the ids.")
    if unfit := [key for key in keys if not isinstance(key, Hashable)]:
        raise InvalidOption(f"A node's id cannot be a {type(unfit[0]).__name__}.")
    positions = NodeFinder(graph.ids).positions(keys)
    if unknown := [key for key, position in zip(keys, positions, strict=True) if position is None]:
        raise InvalidOption(f"The subgraph names nodes that the graph does not have: {listing(unknown, 3)}.")
    if not keys:
        raise InvalidOption("No node was chosen for the subgraph.")
    is_kept = np.zeros(graph.node_count, bool)
    is_kept[np.array(positions, np.int64)] = True
    return is_kept


def _having(graph: Graph, name: str, value: str) -> Flags:
    """Commas separate several values, unless the whole text is some node's value."""
    texts = [None if is_missing(cell) else _spelling(cell) for cell in attribute(graph, name)]
    present = {text for text in texts if text is not None}
    wanted = {_spelling(value)} if _spelling(value) in present else set(map(_spelling, value.split(",")))
    if absent := wanted - present:
        raise InvalidOption(f"No node has {name} = {min(absent)!r}. Its values are {listing(sorted(present))}.")
    return np.array([text in wanted for text in texts], bool)


def _spelling(value: Hashable) -> str:
    """Python, spreadsheets and Cypher each write truth values in their own letter case."""
    text = plain_spelling(value)
    return text.lower() if text.lower() in ("true", "false") else text


def _induced(graph: Graph, is_kept: Flags, option: str, value: object) -> Graph:
    nodes, origin = np.flatnonzero(is_kept), graph.origin
    rows = induced(rows_of(graph), is_kept)
    places = nodes.tolist()
    ids, whole, table = tuple(graph.ids[node] for node in places), whole_of(graph), origin.node_table
    in_whole: Longs = origin.evidence.positions[nodes] if isinstance(origin.evidence, Excerpt) else nodes
    edge_count = len(rows.indices) if graph.directed else len(rows.indices) // 2
    left_out = {
        "nodes_outside_subgraph": whole.node_count - len(ids),
        "edges_outside_subgraph": origin.notes.get("edges_outside_subgraph", 0) + graph.edge_count - edge_count,
    }
    original = origin.original and partial(_network_on, origin.original, ids)
    return Graph(
        ids=ids,
        indptr=rows.indptr.view(np.int32),
        indices=rows.indices.view(np.int32),
        weights=rows.weights,
        node_weights=None if graph.node_weights is None else graph.node_weights[nodes],
        node_attributes=_taken(graph.node_attributes, places),
        directed=graph.directed,
        loops=graph.loops[nodes] if graph.loops is not None and graph.loops[nodes].any() else None,
        origin=replace(
            origin,
            node_count=len(ids),
            edge_count=edge_count,
            notes={**origin.notes, **left_out},
            evidence=Excerpt(whole, in_whole),
            original=replace(origin.original, network=original)
            if original and isinstance(origin.original, Snapshot)
            else original,
            call=_with_option(origin.call, option, value),
            node_table=table and replace(table, attributes=_taken(table.attributes, places)),
        ),
    )


def _with_option(call: Call, option: str, value: object) -> Call:
    """Steps in another order than `read`'s cannot be typed as its options."""
    if call.options.keys() & DRILL_DOWN[DRILL_DOWN.index(option) :]:
        others = {name: each for name, each in call.options.items() if name not in DRILL_DOWN}
        return Call(call.name, {**others, "subgraph": ...})
    return Call(call.name, {**call.options, **Call.of("", {option: value}).options})


def _taken(columns: Mapping[str, Sequence[Any]], places: Collection[int]) -> dict[str, tuple[Any, ...]]:
    return {name: tuple(values[place] for place in places) for name, values in columns.items()}


def _network_on(original: Callable[[], Network], ids: Ids) -> Network:
    network, kept = original(), set(ids)
    is_kept = np.array([node in kept for node in network.ids], bool)
    nodes, numbers = np.flatnonzero(is_kept).tolist(), np.cumsum(is_kept) - 1
    edges = np.flatnonzero(is_kept[network.sources] & is_kept[network.targets])
    return Network(
        ids=[network.ids[node] for node in nodes],
        sources=numbers[network.sources[edges]],
        targets=numbers[network.targets[edges]],
        directed=network.directed,
        node_attributes=_taken(network.node_attributes, nodes),
        edge_attributes=_taken(network.edge_attributes, edges.tolist()),
    )
