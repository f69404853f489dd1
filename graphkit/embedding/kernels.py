"""The pass over the rows in an iteration of k-means."""

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import kernel


@kernel
def assign_rows(rows: Floats, products: Floats, lengths: Floats, sums: Floats, sizes: Floats, costs: Floats) -> None:
    """Add each row to its nearest centre's sum, given its `products` with the centres and their squared `lengths`.

    A row's cost is its squared distance to that centre, less its own squared length.
    """
    for row in range(len(rows)):
        nearest, least = 0, lengths[0] - 2 * products[row, 0]
        for centre in range(1, len(lengths)):
            cost = lengths[centre] - 2 * products[row, centre]
            nearest, least = (centre, cost) if cost < least else (nearest, least)
        costs[row] = least
        sizes[nearest] += 1
        for column in range(rows.shape[1]):
            sums[nearest, column] += rows[row, column]
