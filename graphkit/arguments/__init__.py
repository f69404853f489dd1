"""From what the user passed to what a method needs: checked options, a graph, and values by node."""
