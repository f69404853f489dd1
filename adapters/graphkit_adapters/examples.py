"""Graphs to try graphkit on, by the name `example:NAME`. networkx ships or generates them."""

from collections.abc import Callable
from typing import Any

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, suggestion
from graphkit_adapters import networkx as networkx_adapter

_PREFIX = "example:"


def accepts(store: object) -> bool:
    return isinstance(store, str) and store.startswith(_PREFIX)


def read(store: str, request: Request) -> Edges:
    import networkx as nx

    makers: dict[str, Callable[[], nx.Graph[Any]]] = {
        "karate": nx.karate_club_graph,
        "les-miserables": nx.les_miserables_graph,
        "florentine": nx.florentine_families_graph,
        "grid": lambda: nx.convert_node_labels_to_integers(nx.grid_2d_graph(60, 80)),
    }
    name = store.removeprefix(_PREFIX)
    if name not in makers:
        raise InvalidInput(f"There is no example {name!r}. {suggestion(name, makers)}")
    return networkx_adapter.read(makers[name](), request)
