"""From a file's nodes, edges and attributes to the records that the input rules take."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from graphkit.adapter import NAME_ATTRIBUTES, Default, Request
from graphkit.model.edges import Edges, RawWeights
from graphkit.model.errors import InvalidInput, listing
from graphkit.model.network import Attributes, Network
from graphkit_adapters.files.tables.cells import DECIMAL, as_ids

_OWN_IDS = "id"


def keyed(network: Network, key: str | None, prefers_labels: bool) -> tuple[Network, str]:
    """Return the network under the ids that the user wants, and the attribute that they come from."""
    attributes = network.node_attributes
    if key is None:
        key = "label" if prefers_labels and _is_key(attributes.get("label", [None])) else _OWN_IDS
    if key == _OWN_IDS:
        return replace(network, ids=_typed(network.ids)), key
    if key not in attributes:
        raise InvalidInput(f"no node has the attribute {key!r}. Present: {listing([_OWN_IDS, *attributes])}.")
    if not _is_key(attributes[key]):
        raise InvalidInput(f"{key!r} cannot be the key: some nodes lack it, or share a value.")
    return replace(network, ids=_typed(attributes[key])), key


def edges_of(network: Network, request: Request, own_weight: str = "weight", **notes: object) -> Edges:
    """`own_weight` is the format's name for a weight."""
    edge_attributes, node_attributes = _in_use(network.edge_attributes), _in_use(network.node_attributes)
    if isinstance(request.weight, Default):
        spellings = sorted(edge_attributes, key=lambda name: name != name.casefold())
        weight = next((name for want in ("weight", own_weight) for name in spellings if name.casefold() == want), None)
    else:
        weight = request.pick_weight(edge_attributes)
    names = [*request.pick_node_attributes(node_attributes), *node_attributes.keys() & NAME_ATTRIBUTES]
    unused = [name for name, values in edge_attributes.items() if name not in (weight, "id") and _is_numeric(values)]
    return Edges(
        ids=network.ids,
        sources=network.sources,
        targets=network.targets,
        weights=None if weight is None else _as_numbers(edge_attributes[weight]),
        node_attributes={name: node_attributes[name] for name in names},
        oriented=network.directed is not False,
        notes={**notes, "weight": weight, "unused_numeric_columns": unused},
        original=partial(replace, network),
    )


def _is_key(values: Sequence[Any]) -> bool:
    return None not in values and len(set(map(str, values))) == len(values)


def _typed(ids: Sequence[Any]) -> Sequence[Any]:
    if isinstance(ids, range):
        return ids
    if not _is_key(ids):
        raise InvalidInput("two nodes have the same id.")
    return tuple(as_ids(pa.array(map(str, ids), pa.string())))


def _in_use(attributes: Attributes) -> Attributes:
    return {name: values for name, values in attributes.items() if any(value is not None for value in values)}


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float | None) and not isinstance(value, bool) for value in values)


def _as_numbers(values: Sequence[Any]) -> RawWeights:
    return np.array(values) if set(map(type, values)) == {float} else [_as_number(value) for value in values]


def _as_number(value: object) -> object:
    """Exporters often declare every attribute as text."""
    if isinstance(value, str) and re.match(DECIMAL, value.strip()):
        return float(value)
    return None if value == "" else value
