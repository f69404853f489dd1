"""How hard each phase tries."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    nodes_a_part: int = 30
    """Coarsening stops near this many nodes for each part."""
    growths: int = 6
    """Greedy candidates for each bisection, beside the spectral one."""
    steps: int = 30
    depth: float = 1.0
    retries: int = 1
    appetite: float = 0.5
    """The last four are the local search's `Patience`."""
