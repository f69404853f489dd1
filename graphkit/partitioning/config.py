"""How hard each phase tries."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class PartitionConfig:
    growths: int
    """Greedy candidates for each bisection."""
    spectral: bool
    """Whether the first bisection also tries the Fiedler vector."""
    patience: tuple[int, float, int, float]
    """The local search's steps, depth, retries and appetite: see `kernels.refine.Patience`."""
    width: int
    """How many runs may compete on the coarse levels, where that is cheap."""
    swing_share: float
    """Levels up to this share of the graph's size swing: they are refined under looser limits, then balanced."""
    thorough: bool
    """Whether to search the whole boundary after a swing, and not only where balancing moved nodes."""
    join_threshold: float = 0.6
    """Higher values coarsen in fewer, rougher steps: see `kernels.coarsen.Rules`."""
    population: int = 1
    generations: int = 0


_FAST = PartitionConfig(
    growths=4, spectral=False, patience=(15, 0.5, 0, 0.0), width=1, swing_share=0, thorough=False, join_threshold=1.05
)
_DEFAULT = PartitionConfig(growths=4, spectral=True, patience=(30, 0.5, 1, 0.5), width=4, swing_share=1, thorough=True)
_STRONG = replace(_DEFAULT, patience=(50, 0.5, 1, 0.5), width=2, population=8, generations=6)
PRESETS = {"fast": _FAST, "default": _DEFAULT, "strong": _STRONG}

_NOTHING_TO_SAVE = 100_000  # arcs; the default takes some hundredths of a second


def config_for(name: str, arcs: int, parts: int) -> PartitionConfig:
    if name == "strong" and parts == 2:  # a bisection is cheap, and hangs most on luck
        return replace(_STRONG, population=12, generations=9)
    return PRESETS["default" if name == "fast" and arcs < _NOTHING_TO_SAVE else name]
