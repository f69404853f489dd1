"""Tunables. Where no reason is given, a value is a rule of thumb with no recorded derivation."""

from typing import NamedTuple


class SyncConfig(NamedTuple):
    landmarks: int = 2_000  # No more points are synchronised, since a step is quadratic in them.
    few_landmarks: int = 40  # A cluster with fewer landmarks may be missed.
    neighbours: int = 10  # The distance to the last of these measures a point's density.
    voters: int = 5  # A point takes the commonest label of this many nearest landmarks.
    widening: float = 1.05  # The coupling's range grows by this factor in each step.
    min_coverage: float = 0.8  # A grouping counts only if its clusters hold this share of the points.
    mixed_share: float = 0.25  # Two groups with this share of their neighbours in each other are one.
    min_margin: float = 1.15  # The space around a small cluster is empty to this multiple of its radius.
    missing_points: int = 30  # At the cluster's density, that space would hold this many points.
    max_steps: int = 100_000  # Global coupling gives up after these.
    accurate_step: float = 0.05  # Up to this Kδ, Runge-Kutta's error is below 1e-6.
    max_step: int = 50  # Above this Kδ, all points meet within one step.
    max_dense_cells: int = 2**25  # Moving points fill in, so sparse ones are made dense, up to this many numbers.


SYNC = SyncConfig()


class NeighbourConfig(NamedTuple):
    tree_dimensions: int = 10  # A k-d tree serves up to this many dimensions.
    tree_work: float = 1e6  # It also serves up to this many multiplications, fewer than it takes to set up the others.
    exact_work: float = 1e11  # Brute force serves up to this many multiplications, which take a few seconds.
    probes: int = 12  # Beyond that, a query looks in this many lists of an inverted file.
    rough_tree_dimensions: int = 4  # This and the next two replace those three in a rough search.
    rough_exact_work: float = 1e9
    rough_probes: int = 3
    training_rounds: int = 8  # These rounds of Lloyd's method place the lists' centres.
    training_points: int = 64  # They use this many points for each list.
    sparse_cells: int = 2**20  # A step of a search among sparse points holds about this many numbers.


SEARCH = NeighbourConfig()


class KMeansConfig(NamedTuple):
    fitted_rows: int = 4_000  # The centres are fitted to a sample of this size, or of 50 rows for each.
    starts: int = 6  # The best of this many runs wins.
    tolerance: float = 1e-4  # A run ends when its centres move by this share of the rows' variance,
    max_iterations: int = 300  # or after this many iterations.


K_MEANS = KMeansConfig()


class DiffusionConfig(NamedTuple):
    dense_nodes: int = 600  # Up to this size, the retained share comes from all the eigenvalues.
    probes: int = 6  # Above it, this many random vectors estimate the trace.
    lanczos_steps: int = 25  # Each vector's quadrature takes this many steps.
    min_gain: float = 0.02  # Extending an axis divides by 2λ − 1, which must be this far from 0.


DIFFUSION = DiffusionConfig()
