"""The minimum cut of a connected graph."""
