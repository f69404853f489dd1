"""What several methods do to a sparse graph: group, order, coarsen and score it."""
