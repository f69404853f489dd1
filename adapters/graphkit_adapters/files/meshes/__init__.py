"""Meshes, and the label files of their solvers."""
