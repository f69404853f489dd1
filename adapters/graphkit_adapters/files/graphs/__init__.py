"""Formats that describe a graph."""
