"""The layout's tunables. All are empirical."""

from typing import NamedTuple


class LayoutConfig(NamedTuple):
    crossing_pull: float = 0.02
    """Where more than this share of the edges join groups, those edges pull less."""
    opening: float = 1.1
    """Barnes and Hut's θ: a cell acts as one mass where its width plus its height is less than θ times its distance."""
    momentum: float = 0.85
    node_moves: int = 400_000
    """A level gets as many iterations as move this many nodes, within the next two bounds."""
    least_iterations: int = 14
    most_iterations: int = 200
    coarsest_nodes: int = 400
    aspect: float = 1.5
    """Components are packed into a picture that is about this much wider than high."""


CONFIG = LayoutConfig()
