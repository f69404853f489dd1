"""Markov clustering."""
