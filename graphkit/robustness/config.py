"""The tunables of the search for edges that matter to λ2."""

from typing import NamedTuple


class ShortlistConfig(NamedTuple):
    """The values trade time for the chance of missing an edge. No derivation of them is recorded."""

    solve_budget: int = 600_000  # This counts arcs over the solves for each edge asked for.
    max_length: int = 1_500  # The budget buys no more candidates than this.
    max_end_nodes: int = 400  # New edges are sought among this many nodes at each end of the Fiedler vector.
    max_edges_for_pair_values: int = 100_000  # Beyond this, λ2 is not solved for an edge listed only for its pair.
    tied_within: float = 1e-6  # Values of λ2 this close, relatively, are equal as far as the solver can tell.


CONFIG = ShortlistConfig()
