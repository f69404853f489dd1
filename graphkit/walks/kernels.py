"""The loops of elimination and of the error bound."""

import numpy as np

from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr

_HALVINGS = 0.5 ** np.arange(100)


@step
def _add_scaled(mantissa: float, exponent: int, other: float, other_exponent: int) -> tuple[float, int]:
    if exponent < other_exponent:
        mantissa, exponent, other, other_exponent = other, other_exponent, mantissa, exponent
    gap = exponent - other_exponent
    return (mantissa + other * _HALVINGS[gap] if gap < len(_HALVINGS) else mantissa), exponent


@kernel
def censor(
    rates: Csr,
    exponents: Longs,
    numbers: Longs,
    first: int,
    end: int,
    slots: Longs,
    counts: Longs,
    heads: Ints,
    new_mantissas: Floats,
    new_exponents: Longs,
) -> int:
    """Write the rows from `first` to `end` with every path through an eliminated state as an arc; return their size.

    `numbers` renumbers the states, with -1 for the eliminated, whose rows sum to 1. `slots` comes filled with -1.
    """
    size = 0
    for state in range(first, end):
        if numbers[state] < 0:
            continue
        row_start = size
        for arc in range(signed(rates.indptr[state]), signed(rates.indptr[state + 1])):
            via = signed(rates.indices[arc])
            low, high, factor, shift = arc, arc + 1, 1.0, 0
            if numbers[via] < 0:
                low, high = signed(rates.indptr[via]), signed(rates.indptr[via + 1])
                factor, shift = rates.weights[arc], exponents[arc]
            for onward in range(low, high):  # q′ᵢⱼ = qᵢⱼ + Σₖ qᵢₖpₖⱼ, over the eliminated k
                head = numbers[rates.indices[onward]]
                if head == numbers[state]:
                    continue
                mantissa, exponent, slot = factor * rates.weights[onward], shift + exponents[onward], slots[head]
                if slot < row_start:
                    slot, slots[head], heads[size] = size, size, head
                    size += 1
                else:
                    mantissa, exponent = _add_scaled(mantissa, exponent, new_mantissas[slot], new_exponents[slot])
                new_mantissas[slot], new_exponents[slot] = mantissa, exponent
        counts[numbers[state]] = size - row_start
    return size


@kernel
def eliminate_block(block: Floats, beyond: Floats, pivots: Floats) -> None:
    """Run GTH on a diagonal block, whose states also leave it at the rates `beyond`.

    Rates into each pivot stay below the diagonal, and the chances of its next state go above.
    """
    size = len(pivots)
    for pivot in range(size):
        total = beyond[pivot]  # qₖ = Σⱼ qₖⱼ over j > k, which needs no subtraction
        for column in range(pivot + 1, size):
            total += block[pivot, column]
        pivots[pivot] = total
        for column in range(pivot + 1, size):
            block[pivot, column] /= total
        for row in range(pivot + 1, size):
            rate = block[row, pivot]
            beyond[row] += rate * (beyond[pivot] / total)
            for column in range(pivot + 1, size):
                block[row, column] += rate * block[pivot, column]  # qᵢⱼ += qᵢₖqₖⱼ / qₖ


@step
def _add_compensated(sums: Floats, state: int, amount: float) -> None:
    """Add by Knuth's two-sum, which keeps the rounding error in the second column."""
    total = sums[state, 0] + amount
    added = total - sums[state, 0]
    sums[state, 1] += (sums[state, 0] - (total - added)) + (amount - added)
    sums[state, 0] = total


@kernel
def add_net_inflows(flows: Csr, sums: Floats) -> None:
    """Add each state's inflow less its outflow, in twice the precision."""
    for state in range(len(sums)):
        for arc in range(flows.indptr[state], flows.indptr[state + 1]):
            _add_compensated(sums, signed(flows.indices[arc]), flows.weights[arc])
            _add_compensated(sums, state, -flows.weights[arc])


@kernel
def add_up_subtrees(order: Ints, parents: Ints, sums: Floats) -> None:
    """Turn each state's sum into its subtree's. Parents precede their children in `order`."""
    for position in range(len(order) - 1, 0, -1):
        state = signed(order[position])
        _add_compensated(sums, signed(parents[state]), sums[state, 0])
        _add_compensated(sums, signed(parents[state]), sums[state, 1])
