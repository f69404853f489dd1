"""Tunables. Where no reason is given, a value is a rule of thumb with no recorded derivation."""

from typing import NamedTuple

TOLERANCE = 1e-9  # PageRank and the steps may be this far off, in total variation.
STAGE = "Iterating towards the stationary distribution"  # This is how every iteration reports its progress.


class WalkConfig(NamedTuple):
    few_states: int = 1_500  # A chain this small is solved by dense GTH at once.
    max_dense_states: int = 8_000  # Dense GTH takes no more; the matrix then fills 512 MB.
    markowitz_limits: tuple[int, int] = (9, 100)  # These admit paths with a hub, then bands, which stall iteration.
    min_entry_chance: float = 1e-100  # A state entered more rarely is eliminated, lest its flow underflow.
    max_arcs: int = 20_000_000  # Sparse elimination may always fill in this far.
    block_size: int = 128  # Dense GTH eliminates this many states between matrix products.
    paths_per_task: int = 4_000_000  # This bounds the buffers of one task of sparse elimination.
    coarsest_states: int = 250  # Aggregation stops at this size, and GTH takes over.
    sweeps: int = 4  # These Jacobi sweeps precede and follow each coarse correction.
    damping: float = 0.8  # Jacobi's weight is below 1, or a periodic chain would oscillate.
    anderson_depth: int = 20  # Anderson acceleration mixes this many earlier iterates.
    cycles_per_hierarchy: int = 40  # The aggregates are then chosen afresh.
    bound_sweeps: int = 30  # These sweeps take the rounding error out of the error bound.
    many_undirected_arcs: int = 4_000  # From this size on, conjugate gradients repay setting them up.
    many_arcs: int = 30_000  # From this size on, power iteration repays reversing the arcs.
    chain_degree: float = 2.2  # With fewer arcs a state, as on a chain, Gauss–Seidel does half the work or less.
    giant_share: float = 0.02  # A strong component with this share of the states is a giant.
    early_share: float = 0.3  # A search that has reached this share of the states goes on, even past a giant.
    most_power_steps: int = 500  # Gauss–Seidel takes over from a power iteration that would take more steps.
    small_component: int = 1_000  # Up to this many states, PageRank's plain sweeps cost less than calls from Python.
    most_plain_visits: int = 150_000  # A small component that takes more visits of a state is extrapolated too.
    sweeps_per_mix: int = 7  # PageRank extrapolates from this many sweeps at a time.
    steps_before_transposing: int = 8  # A longer walk repays a transposed matrix, which threads can share.
    states_per_call: int = 25_000  # One call of a kernel settles this many states.
    max_squared_states: int = 6_000  # The transition matrix of a larger chain is never squared.
    steps_per_check: int = 256  # A walk is compared with its limit cycle this often.


WALK = WalkConfig()
