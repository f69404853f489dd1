"""Tables of edges, nodes and points."""
