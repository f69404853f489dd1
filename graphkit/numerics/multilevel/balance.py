"""What a part may weigh, and weights that add up exactly."""

import math

import numpy as np

from graphkit.kernels.arrays import Floats

_ROUNDING = 1e-12  # 1.03 × 100 allows 103, whatever the float says


def even_share(node_weights: Floats, parts: int) -> float:
    share = float(node_weights.sum()) / parts
    return math.ceil(share) if _are_whole(node_weights) else share


def weight_limit(node_weights: Floats, parts: int, imbalance: float) -> float:
    limit = (1 + imbalance) * even_share(node_weights, parts) * (1 + _ROUNDING)
    return math.floor(limit) if _are_whole(node_weights) else limit


def on_grid(weights: Floats) -> tuple[Floats, float]:
    """Whole weights whose total a float holds exactly, rounded up; and the unit that they count.

    Running sums of these never drift, so a gain of zero is zero and a limit is a limit.
    """
    total = float(weights.sum())
    if total < 2**52 and _are_whole(weights):
        return weights, 1.0
    exponent = max(math.frexp(total)[1] - 51, -1074)
    return np.where(weights > 0, np.maximum(np.ceil(np.ldexp(weights, -exponent)), 1), 0), 2.0**exponent


def _are_whole(weights: Floats) -> bool:
    return bool((weights == np.floor(weights)).all())
