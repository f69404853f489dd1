"""Balanced k-way partitioning by the multilevel method."""
