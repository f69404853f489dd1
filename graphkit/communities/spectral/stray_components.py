"""Which components spectral clustering takes for clusters. Every `sizes` here holds theirs, the largest first."""

import math

import numpy as np

from graphkit.communities.spectral.config import CLUSTERING
from graphkit.runtime.arrays import Floats, Longs


def main_count(sizes: Longs, clusters: int | None) -> int:
    """Count the components that are sure to hold a cluster. The rest are strays."""
    if not clusters:
        return int(np.count_nonzero(sizes >= max(sizes[0] / 20, min(3, (sizes[0] + 1) / 2))))
    # An even cluster is measured on the components that are kept, so a crowd of strays does not raise the bar.
    sizes = sizes[:clusters]
    return int(np.count_nonzero(sizes >= CLUSTERING.stray_share * np.cumsum(sizes) / clusters))


def admitted_within(sizes: Longs, main: int, clusters: int, values: Floats, quotients: Floats) -> int:
    """Count the `clusters` that go to strays, because the cuts that they replace are poor.

    `values` are the main components' eigenvalues, and `quotients` tell how much each eigenvector cuts.
    """
    room, even = clusters - main, sizes[:main].sum() / clusters
    if (
        room
        and np.count_nonzero(sizes[main:] >= max(CLUSTERING.sizeable_nodes, CLUSTERING.sizeable_share * even)) == room
    ):
        # The count is that of the sizeable components, so only a clear eigengap can mean something else.
        rises = values[clusters - 1 : clusters + 1] - values[0]
        if rises[-1] < CLUSTERING.clear_gap * rises[0]:
            return room
    admitted = 0
    for size, quotient in zip(sizes[main:clusters].tolist(), quotients[main:clusters][::-1], strict=False):
        # A lone node or a pair replaces only a cut through a clique or its like; a stray that is nearly large enough
        # replaces any but the cleanest.
        relative_size = math.log(size / 2) / math.log(max(CLUSTERING.stray_share * even, size) / 2) if size > 2 else 0
        if quotient <= min(1 - relative_size, CLUSTERING.max_quotient):
            break
        admitted += 1
    return admitted


def admitted_beside(sizes: Longs, main: int, clusters: int) -> int:
    """Count the strays that are clusters too, beside the `clusters` that the eigengap found in the main components."""
    least = CLUSTERING.stray_share * sizes[:main].sum() / clusters if clusters > main else 0
    return int(np.count_nonzero(sizes[main:] >= max(CLUSTERING.sizeable_nodes, least)))
