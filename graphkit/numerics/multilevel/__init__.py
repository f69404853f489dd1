"""Multilevel partitioning: coarsen the graph, split the coarsest level, refine on the way back up."""
