"""graphkit as a back end of networkx. Every `import networkx` runs this module, so it imports nothing."""

_FUNCTIONS_BY_MODULE = {
    "communities": ("leiden_communities", "leiden_partitions"),
    "components": (
        "connected_components",
        "is_connected",
        "is_strongly_connected",
        "is_weakly_connected",
        "node_connected_component",
        "number_connected_components",
        "number_strongly_connected_components",
        "number_weakly_connected_components",
        "strongly_connected_components",
        "weakly_connected_components",
    ),
    "measures": (
        "conductance",
        "cut_size",
        "edge_expansion",
        "mixing_expansion",
        "modularity",
        "normalized_cut_size",
        "volume",
    ),
    "pagerank": ("pagerank",),
    "spectral": ("algebraic_connectivity", "fiedler_vector", "spectral_bisection", "spectral_ordering"),
    "weak_links": ("articulation_points", "bridges", "has_bridges"),
}
MODULE_OF = {name: module for module, names in _FUNCTIONS_BY_MODULE.items() for name in names}

_NOTES_BY_MODULE = {
    "communities": "It maximises the modularity of an undirected graph. `theta` has no effect.",
    "spectral": "`method` and `seed` have no effect.",
}


def backend_info() -> dict[str, object]:
    """Return what networkx adds to the docstrings of its functions."""
    return {
        "backend_name": "graphkit",
        "project": "graphkit-analytics",
        "package": "graphkit_networkx",
        "short_summary": "Compiled spectral methods, connectivity and communities.",
        "functions": {name: {"additional_docs": _NOTES_BY_MODULE.get(module)} for name, module in MODULE_OF.items()},
    }
