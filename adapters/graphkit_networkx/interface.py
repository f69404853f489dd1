"""What networkx's dispatcher calls. It is loaded for calls that are then declined, so it imports no algorithm."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from importlib import import_module
from inspect import Signature, signature
from math import inf
from numbers import Real
from typing import Any

import networkx as nx

from graphkit_networkx import MODULE_OF, config

_EIGENSOLVERS = ("tracemin", "tracemin_pcg", "tracemin_lu", "lanczos", "lobpcg")


def can_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
    """Return True, or why graphkit's answer would not be networkx's. Weights are checked later, as they are read."""
    given = _arguments(name, args, kwargs)
    graph, weight = given["G"], given.get("weight")
    if not isinstance(graph, nx.Graph):
        return "the graph is not a networkx graph"
    if callable(weight) or isinstance(weight, bool):
        return "the weight is not the name of an attribute"
    if "method" in given and given["method"] not in _EIGENSOLVERS:
        return "the eigensolver is unknown"
    if MODULE_OF[name] == "spectral" and not _is_positive(given["tol"]):
        return "the tolerance is not a positive number"
    if MODULE_OF[name] == "communities":
        if graph.is_directed() or given.get("metric", "modularity") != "modularity":
            return "graphkit's Leiden maximises only the modularity of an undirected graph"
        if not _is_positive(given["resolution"]):
            return "the resolution is not a positive number"
    if "S" in given:
        sides = [given["S"]] if given.get("T") is None else [given["S"], given["T"]]
        if any(not isinstance(side, Collection) or side in graph for side in sides):
            return "a side is an iterator or a single node"
        if name in ("cut_size", "mixing_expansion") and graph.is_directed() and len(sides) == 1:
            return "a cut of a directed graph needs both sides"
    return True


def should_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
    """Return True, or why networkx is as fast. networkx asks this only under the priority setting."""
    if name not in config.LEAST_EDGES:
        return "reading the graph takes about as long as networkx's answer"
    given = _arguments(name, args, kwargs)
    graph = given["G"]
    if given.get("root") is not None:
        return "networkx searches only the root's component, which may be small"
    # Counting stops at the threshold, since `number_of_edges` would visit every node.
    missing = config.LEAST_EDGES[name] * (1 if graph.is_directed() else 2)
    for _, neighbours in graph.adjacency():
        if (missing := missing - len(neighbours)) <= 0:
            return True
    return "the graph is small"


def convert_from_nx(graph: "nx.Graph[Any]", **_: object) -> "nx.Graph[Any]":
    """Leave it to each function to read the graph. A copy in networkx's cache would miss `G[u][v]["weight"] = 2`."""
    return graph


def convert_to_nx(result: object, **_: object) -> object:
    return result


def __getattr__(name: str) -> Callable[..., object]:
    if name not in MODULE_OF:
        raise AttributeError(f"graphkit does not implement {name!r}")

    def run(*args: object, **kwargs: object) -> object:
        given = _arguments(name, args, kwargs)
        graph = given.pop("G")
        # If the graph stayed in its own cache, networkx would warn at the next call that it may be out of date.
        (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {}).pop("graphkit", None)
        return getattr(import_module(f"graphkit_networkx.{MODULE_OF[name]}"), name)(graph, **given)

    return run


def _is_positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < inf


def _arguments(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Return a call's arguments by name, with the defaults of the networkx that is installed."""
    bound = _signature(name).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


@cache
def _signature(name: str) -> Signature:
    whole = signature(getattr(nx, name, None) or getattr(nx.community, name))
    return whole.replace(parameters=[each for each in whole.parameters.values() if not each.name.startswith("backend")])
