"""The damage of each loss, found by trying it in networkx."""

import itertools

import networkx as nx

from tests.reference.spectra import dense_connectivity


def value_after(graph, removed=(), added=()):
    changed = graph.copy()
    changed.remove_edges_from(removed)
    changed.add_edges_from(added)
    return dense_connectivity(changed)


def component_of(graph, node):
    return graph.subgraph(nx.node_connected_component(graph, node)).copy()


def cut_off(graph, nodes=(), edges=()):
    """Count the nodes that a loss separates from the largest remaining piece of its component."""
    rest = component_of(graph, nodes[0] if nodes else edges[0][0])
    rest.remove_nodes_from(nodes)
    rest.remove_edges_from(edges)
    return len(rest) - max(map(len, nx.connected_components(rest)), default=0)


def cut_classes(graph):
    """Return the edges that are no bridge as nodes, with each cut pair joined by an edge that has its `cut_off`."""
    pairs = nx.Graph()
    pairs.add_nodes_from(tuple(sorted(edge)) for edge in graph.edges if not cut_off(graph, edges=[edge]))
    for pair in itertools.combinations(list(pairs), 2):
        if size := cut_off(graph, edges=pair):
            pairs.add_edge(*pair, cut_off=size)
    return pairs


def worst_losses(graph):
    """Return the lowest λ2 that a loss from each cut class leaves, in rising order."""
    classes = nx.connected_components(cut_classes(graph))
    return sorted(min(value_after(graph, [edge]) for edge in edges) for edges in classes)
