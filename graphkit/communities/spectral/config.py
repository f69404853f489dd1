"""Tunables. Where no reason is given, a value is a rule of thumb with no recorded derivation."""

from typing import NamedTuple


class SpectralClusteringConfig(NamedTuple):
    narrow_kernel: tuple[int, int] = (8, 3)  # These are a second kernel's `neighbors` and `scale_neighbor`.
    max_narrow_points: int = 20_000  # That kernel is tried on no more points, as it doubles the work.
    eigenvector_error: float = 2e-3  # More digits would not change what k-means finds.
    max_quotient: float = 0.8  # A larger Rayleigh quotient means a cut through a clique or its like.
    uneven_degrees: float = 0.4  # Degrees with a larger coefficient of variation are regularised.
    ground_mass: float = 1e4  # The ground node outweighs the graph by this factor.
    min_spread: float = 1e-4  # A regularisation that leaves the eigenvalues closer together is refused.
    dense_nodes: int = 100  # Up to this size, a regularised problem is solved densely.
    nodes_per_vector: int = 4  # With fewer, too, a dense solve is quicker and safer.
    em_rounds: int = 12  # The planted partition is fitted in at most this many rounds.
    em_step: float = 0.7  # Neighbours that all took whole steps would trade places.
    max_halvings: int = 12  # The line search gives up after these.
    distinct_conductance: float = 1 / 3  # A cluster below this must keep most of its edges inside.
    stray_share: float = 0.2  # A component below this share of an even cluster is a stray.
    sizeable_share: float = 0.02  # A stray with this share of an even cluster may be a cluster.
    sizeable_nodes: int = 5  # It also needs this many nodes.
    clear_gap: int = 2  # An eigengap of this ratio overrules the count of such strays.


CLUSTERING = SpectralClusteringConfig()
