"""The tunables of bisection."""

from typing import NamedTuple


class BisectionConfig(NamedTuple):
    """The docs name `fragment_share`. The others are empirical."""

    angles: int = 16  # Where λ2 repeats, this many directions in its eigenplane are swept.
    probe_turns: tuple[int, ...] = (0, 3, 7)  # These go first, and if their cuts tie the search ends,
    least_nodes_to_probe: int = 5_000  # in a component of at least this size.
    halvings: int = 6  # The step around the best direction is then halved this often.
    rough_error: float = 0.03  # The other Laplacian's vector only orders the nodes, so this residual will do.
    fragment_share: float = 0.1  # A component lighter than this share of the heaviest is a fragment.
    max_enumerated_nodes: int = 16  # Up to this size, a refined sweep tries all cuts. The docs name it.
    v_cycles: int = 3  # Refinement runs at most this many V-cycles,
    worth_a_cycle: float = 0.01  # and stops after one that lowers the objective by less than this share.
    contraction_limit: int = 24  # A V-cycle coarsens to this many nodes,
    join_threshold: float = 1.05  # in the rough steps of `matching.Matching`.
    fm_passes: int = 8  # A level gets at most this many passes of FM.
    fruitless_moves: int = 100  # A pass makes this many moves past its best cut,
    fruitless_share: float = 0.002  # plus this share of the level's nodes.
    greedy_rounds: int = 20  # On Dask, each side gives up nodes at most this often.


CONFIG = BisectionConfig()
