"""GraphML, GEXF, GML and Pajek files, parsed by networkx and igraph.

Each loader mends what its library would misread or refuse. The XML parser, expat, fetches no outside entity.
"""

import io
import math
import re
from dataclasses import replace
from tempfile import TemporaryFile

import numpy as np

from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters import igraph as igraph_adapter
from graphkit_adapters import networkx as networkx_adapter
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.unpacking import check_claim

MAX_BYTES = 2**29

_GEXF_NAMESPACE = re.compile(rb"""(xmlns(?::\w+)?=["'])https?:/+(?:www\.)?gexf\.net/1\.\d(?:draft)?""")
_GML_TEXT = r'"[^"]*"|#.*'
_PAJEK_SECTION = re.compile(r"(?im)^[ \t]*(\*(?:arcs|edges|matrix)\w*).*")


def load_graphml(content: bytes) -> Network:
    import networkx as nx

    with parsing("GraphML"):
        return networkx_adapter.network_of(nx.read_graphml(io.BytesIO(content), force_multigraph=True))


def load_gexf(content: bytes) -> Network:
    """Gephi's releases spell the namespace in more ways than networkx knows."""
    import networkx as nx

    content = _GEXF_NAMESPACE.sub(rb"\1http://www.gexf.net/1.2draft", content, count=4)
    with parsing("GEXF"):
        return networkx_adapter.network_of(nx.read_gexf(io.BytesIO(content)))


def load_gml(content: bytes) -> Network:
    """networkx refuses repeated edges unless told of them, and reads 1e-05 as 1."""
    import networkx as nx

    text = content.decode("utf-8-sig")
    text = re.sub(
        rf"{_GML_TEXT}|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d)", lambda found: f"{found[0]}." if found[1] else found[0], text
    )
    opening = next((found for found in re.finditer(rf"{_GML_TEXT}|(\bgraph\s*\[)", text) if found[1]), None)
    if opening is None:
        raise InvalidInput("it cannot be read as GML: there is no 'graph ['.")
    text = f"{text[: opening.end()]} multigraph 1 {text[opening.end() :]}"
    with parsing("GML"):
        graph = nx.parse_gml(text, label=None)  # type: ignore[call-overload]
    return networkx_adapter.network_of(graph)


def load_pajek(content: bytes) -> Network:
    """igraph stops at an empty line, and gives all links the kind of the last section. So empty lines become
    comments, and arcs and edges are read apart."""
    text = "".join(f"{line.strip() or '%'}\n" for line in io.StringIO(content.decode("utf-8-sig"), newline=None))
    if claim := re.search(r"(?im)^\s*\*vertices\s+(\d{1,30})", text):
        check_claim(int(claim[1]), len(text))
    head, *sections = _PAJEK_SECTION.split(text)
    if not sections:
        raise InvalidInput(f"line {max(text.count(chr(10)), 1)}: no *Edges or *Arcs follow. Is the file cut short?")
    arcs, edges = (_pajek_links(head, sections, of_edges) for of_edges in (False, True))
    if not len(arcs.sources) or not len(edges.sources):
        return arcs if len(arcs.sources) else edges
    back = np.flatnonzero(edges.sources != edges.targets)
    columns = {}
    for name in {**arcs.edge_attributes, **edges.edge_attributes}:
        of_arcs, of_edges = (each.edge_attributes.get(name, [None] * len(each.sources)) for each in (arcs, edges))
        columns[name] = [*of_arcs, *of_edges, *(of_edges[edge] for edge in back.tolist())]
    return replace(
        arcs,
        sources=np.concatenate([arcs.sources, edges.sources, edges.targets[back]]),
        targets=np.concatenate([arcs.targets, edges.targets, edges.sources[back]]),
        edge_attributes=columns,
    )


def _pajek_links(head: str, sections: list[str], of_edges: bool) -> Network:
    """The other kind's lines become comments, so that an error's line number holds."""
    import igraph

    body = (
        keyword + lines if keyword.lower().startswith("*edges") == of_edges else "%\n" * lines.count("\n")
        for keyword, lines in zip(sections[::2], sections[1::2], strict=True)
    )
    with TemporaryFile() as file:
        file.write((head + "".join(body)).encode())
        file.seek(0)
        with parsing("Pajek"):
            network = igraph_adapter.network_of(igraph.Graph.Read_Pajek(file))
    nodes, links = (
        {name: [_or_none(value) for value in values] for name, values in attributes.items()}
        for attributes in (network.node_attributes, network.edge_attributes)
    )
    nodes = {"label" if name in ("name", "id") else name: values for name, values in nodes.items()}
    return replace(network, ids=range(1, len(network.ids) + 1), node_attributes=nodes, edge_attributes=links)


def _or_none(value: object) -> object:
    """igraph fills the gaps in an attribute with NaN or empty text."""
    return None if value == "" or (isinstance(value, float) and math.isnan(value)) else value
