"""Modularity communities by the Leiden algorithm."""
