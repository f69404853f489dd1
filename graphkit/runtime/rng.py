"""Random numbers as a pure function of a seed and a counter, so that no thread's timing matters."""

from graphkit.runtime.jit import signed, step, unsigned


@step
def uniform(seed: int, counter: int) -> float:
    """A number in [0, 1), by the SplitMix64 mixing function."""
    bits = unsigned(seed) + unsigned(counter) * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return float(signed(bits >> unsigned(11))) * 2.0**-53
