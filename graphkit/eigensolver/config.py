"""The eigensolver's tunables."""

from typing import NamedTuple


class EigensolverConfig(NamedTuple):
    """The first three are promises of the docs. The others are empirical, and no derivation of them is recorded."""

    value_tolerance: float = 1e-6  # This bounds an eigenvalue's relative error.
    residual_tolerance: float = 1e-4  # This bounds ‖Lx − θMx‖ / θ.
    repeated_within: float = 1e-3  # Eigenvalues this close, relatively, count as one repeated value.
    max_iterations: int = 10_000  # After these, an iteration reports that it did not converge.
    refresh_every: int = 50  # After this many iterations, LX and the Gram matrices are recomputed.
    soft_lock_margin: float = 2  # A vector is soft-locked once it beats the tolerances by this factor.
    patience: int = 15  # A stall is this many iterations without progress, or half as many as came before.
    max_block_range: float = 1e6  # One block resolves eigenvalues up to this multiple of its lowest.
    min_value_ratio: float = 1e-22  # Below this λ2 / λmax, the rounding of a vector's entries would show in xᵀLx.
    max_mass_spread: float = 1e16  # Masses further apart than this go to spectrum slicing, not to LAPACK or LOBPCG.
    light_mass: float = 1e-6  # A node is light if it has less than this share of the mean mass.
    drop_tolerance: float = 1e-11  # Rayleigh-Ritz drops directions whose Gram eigenvalue is lower.
    max_dense_nodes: int = 160  # LAPACK solves components up to this size, or twice it for λ2 alone.
    min_dense_ratio: float = 1e-7  # LAPACK errs by roundings of λmax, so LOBPCG redoes a lower λ2 / λmax.

    slice_range: float = 1e7  # A slice of the spectrum runs from its shift to this multiple of it.
    whole_space_nodes: int = 64  # Up to this size, a slice's search begins with a basis of all vectors.
    slice_crowding: int = 30  # After this many iterations, a slice looks whether hubs have lifted its values together.
    exact_steps_work: int = 2_000_000  # A grounded factor eliminates a node exactly if degree² × nodes is below this.

    cholesky_below_nodes: int = 4_000  # Smaller graphs get approximate Cholesky,
    small_network_degree: float = 8  # but are treated as networks where their mean degree is higher.
    max_weight_spread: float = 100  # Graphs whose heaviest edge over the lightest is more always get Cholesky.
    multigrid_iterations: int = 80  # Cholesky takes over from algebraic multigrid (AMG) after these.
    jacobi_iterations: int = 1_500  # Cholesky takes over from Jacobi, which serves on Dask, after these.
    jacobi_min_value: float = 0.005  # It does so at once where λ2 over the mean degree is lower.
    incomplete_iterations: int = 700  # It takes over from the incomplete factor after these.
    trial_steps: int = 20  # A network gets the incomplete factor if so many steps with it wipe out random noise,
    trial_risk: float = 1e-3  # so far that a slow eigenvector goes unseen with about this chance.
    network_multigrid_arcs: int = 3_000_000  # Other networks get AMG from this size on, and Cholesky below it.
    incomplete_sub_rounds: int = 6  # Threads share that factor's solves in this many steps, and one for each layer.
    shift_share: float = 0.85  # The incomplete factor is that of L − σM, with σ this share of the lowest Ritz value.
    least_pivot: float = 0.05  # Its pivots are at least this share of the degrees.
    expander_probe_nodes: int = 20_000  # The test for an expander grows a ball to this size.
    bottom_share: float = 0.007  # AMG factorises the first level with at most this share of the arcs,
    bottom_arcs: int = 8_000  # or at most this many.
    two_sweeps_share: float = 0.3  # A level with at most this share of the arcs is smoothed twice, and others once.
    smoothed_up_to: float = 1.7  # The smoother is made for eigenvalues of D⁻¹L up to this, and converges up to 2.
    overcorrection: float = 1.7  # AMG scales its coarse-grid correction by this on a mesh,
    network_overcorrection: float = 1.2  # and by this on a network.

    subdomain_nodes: int = 8_192  # This is a multiple of the windows in which nodes are sorted by degree.
    least_subdomains: int = 3  # Cholesky works in subdomains where there are this many,
    max_crossing_share: float = 0.2  # and at most this share of the edges joins two of them.

    filter_guard_vectors: int = 6  # Chebyshev filtering carries at least this many more vectors than are sought.
    filter_rounds: int = 12  # It alternates with Rayleigh-Ritz at most this often.
    filter_rounding: float = 0.01  # A relative residual below this that stops falling is put down to rounding.
    filter_max_degree: int = 40  # This caps the polynomial's degree.
    filter_max_gain: float = 1e3  # More amplification in a round would drown the weaker vectors in rounding.
    filter_diagonal_spread: float = 1.5  # Filtering is used where no entry of M⁻¹D exceeds this multiple of the mean.

    crowding_every: int = 10  # LOBPCG looks this often, in iterations, whether hubs have lifted its values together.
    crowded_within: float = 0.1  # They may have if all its Ritz values are this close, relatively,
    least_progress: float = 10  # and the largest error bound has fallen by less than this factor since it last looked.
    crowding_wait: float = (
        5  # With the incomplete factor it first waits for this many iterations times the mean degree.
    )
    long_crowding: int = 300  # After this many iterations, a few lower values may stand apart from the others.
    held_share: float = 1e-3  # The shift then holds still each node with this share of a lower value's vector,
    loose_ratio: float = 10  # and each part whose own lowest value lies this many times below the crowded ones.
    hub_degree_ratio: float = 10  # A hub has this multiple of the mean number of edges,
    hub_share: float = 0.1  # and this share of the largest number.
    shift_margin: float = 0.1  # The shift past hubs stays this share of the tolerance below the lowest value.
    noda_steps: int = 6  # It is raised at most this often,
    noda_iterations: int = 30  # each time by at most this many iterations of conjugate gradients.

    lanczos_below_degree: float = 2.9  # Below this mean degree, four or more vectors start from Lanczos,
    max_exact_fill: int = 8  # unless the exact factor needs more than this multiple of the graph's edges.
    lanczos_block: int = 4  # Lanczos adds this many vectors in a step.

    fringe_mass: float = 0.9  # λ2 describes a fringe if this share of its vector's squared mass lies
    fringe_share: float = 0.05  # on at most this share of the component's nodes,
    max_fringe_nodes: int = 100  # and on at most this many.
    max_fringe_copies: int = 8  # There is no fringe if λ2 has more copies than this.

    expander_crossing: float = 0.15  # On Dask, a graph is an expander if this share of its edges joins two blocks.
    schwarz_energy_margin: float = 100  # This allows for how far the blocks' factors may fall short of L⁺.
    max_coarse_share: float = 0.7  # Distributed AMG gives up where a level keeps more of the nodes.


CONFIG = EigensolverConfig()
