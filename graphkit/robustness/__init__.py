"""Components, and the nodes and edges that hold them together."""
