"""The tunables of the Leiden algorithm that are not options of `leiden`."""

from typing import NamedTuple


class LeidenConfig(NamedTuple):
    """Unless its comment gives another reason, a value was set by experiment. All of them change the result."""

    sweep_tolerance: float = 2e-3  # Local moving ends when a sweep adds less than this share of the modularity.
    iteration_tolerance: float = 1e-2  # Another iteration needs this share to be gained on the way down.
    max_sweeps: int = 30  # Concurrent moves can undo one another, so sweeps need a limit.
    max_iterations: int = 2  # A large graph gets at most this many iterations.
    small_arcs: int = 40_000  # A level with fewer arcs is moved to a local optimum, node by node.
    small_iterations: int = 4  # A graph with so few arcs gets this many iterations.
    bound_share: float = 0.5  # A move counts this much against the lead of a neighbour in a third community.
    least_gain: float = 1e-12  # A move must gain this share of the node's volume, which is more than rounding does.

    sub_rounds: int = 8  # The chunks of a sweep exchange their moves this many times.
    chunks: int = 1_024  # A level is cut into about this many chunks.
    chunk_arcs: tuple[int, int] = (2_048, 8_192)  # These are the least and the most arcs of a chunk.
    visit_steps: int = 2  # Visiting an arc takes this many of the steps by which threads are woken.

    kept_level_bytes: int = 2**29  # A larger coarse level is freed, and contracted again on the way down,
    kept_level_share: float = 0.5  # unless it takes no more than this share of the graph's memory.

    inertia: tuple[float, ...] = (0.05, 0.01, 0.0, 0.0)  # From earlier labels, moves must gain these shares of volume.
    tolerated_loss: float = 0.01  # Earlier labels may cost this share of the modularity that a fresh start reaches.
    negligible_loss: float = 0.003  # They may always cost this much, as seeds differ by that where structure is weak.
    steady_distance: float = 0.08  # Where it would move more than this share of the nodes to regain the rest,
    steady_loss: float = 0.05  # they may cost this share.


CONFIG = LeidenConfig()
