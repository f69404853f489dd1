"""GML, parsed by networkx, which refuses what it cannot parse but passes over all that is outside the graph."""

import re
from collections import Counter

from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters import networkx as networkx_adapter
from graphkit_adapters.files.parsing import parsing

_TEXT = r'"[^"]*"|#.*'


def load(content: bytes, counts: Counter[str]) -> Network:
    """networkx refuses repeated edges unless told of them, and reads 1e-05 as 1."""
    import networkx as nx

    text = content.decode("utf-8-sig")
    text = re.sub(
        rf"{_TEXT}|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d)", lambda found: f"{found[0]}." if found[1] else found[0], text
    )
    lists = [found for found in re.finditer(rf"{_TEXT}|\b(graph|node|edge)\s*\[", text) if found[1]]
    opening = next((found for found in lists if found[1] == "graph"), None)
    if opening is None:
        raise InvalidInput("it cannot be read as GML: there is no 'graph ['.")
    text = f"{text[: opening.end()]} multigraph 1 {text[opening.end() :]}"
    with parsing("GML"):
        graph = nx.parse_gml(text, label=None)  # type: ignore[call-overload]
    listed = Counter(found[1] for found in lists)
    for kind, count in (("node", len(graph)), ("edge", graph.number_of_edges())):
        if listed[kind] > count:
            raise InvalidInput(
                f"only {count:,} of its {listed[kind]:,} {kind}s are directly inside 'graph [ ]'. Check the brackets."
            )
    return networkx_adapter.network_of(graph)
