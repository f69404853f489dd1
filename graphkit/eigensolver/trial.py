"""A trial that shows whether the incomplete factor suits a network.

LOBPCG can overlook a low eigenvector that its preconditioner all but ignores, such as that of a loosely attached
clique. Conjugate gradients on Lx = 0 would leave such a vector standing, and wipe out all the rest of a random start.
"""

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.operator import LocalOperator
from graphkit.eigensolver.search_space import SearchSpace
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed


@timed("trial of the preconditioner")
def suits_incomplete_factor(laplacian: LocalOperator, seed: int) -> bool:
    """Return whether conjugate gradients with the incomplete factor quickly take two random vectors to zero."""
    factor = laplacian.incomplete_factor(0.0, laplacian.degrees)
    space = SearchSpace(laplacian, laplacian.degrees, 2)
    # With this variance, every eigenvector of D⁻¹L begins with a squared coefficient of about `unit`.
    unit = float(laplacian.degrees.max())
    for row, own_seed in enumerate(np.random.default_rng([seed, 1]).integers(2**62, size=2).tolist()):
        space.draw_noise(row, own_seed, unit)
        space.multiply_correction(row)
    space.take_corrections()
    # A vector that the steps ignore keeps less than this in both starts with about the chance `trial_risk`.
    goal = 2 * CONFIG.trial_risk * unit
    squares = sum(space.norms)
    for steps_left in reversed(range(CONFIG.trial_steps)):
        stop_if_abandoned()
        space.correct_in_pairs(factor, [0, 1])
        space.lower_energy()
        kept = sum(space.norms) / squares
        squares *= kept
        # The steps seldom speed up, so the trial ends as soon as this rate would not do.
        if not goal < squares or not squares * kept**steps_left <= goal:
            break
    return squares <= goal
