"""Flow along a graph's edges."""
