"""Graphs, points, results, options and errors: the values that every layer shares."""
