"""Loops over the arcs of a Markov chain."""

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr
from graphkit.walks.config import WALK

NEGLIGIBLE = 1e-100  # A residual this small counts as none, since its share of a tiny inflow may underflow.

_SMALL_COMPONENT, _MOST_PLAIN_VISITS = WALK.small_component, WALK.most_plain_visits
_HALVINGS = 0.5 ** np.arange(100)


@kernel
def advance(arrivals: Csr, before: Floats, now: Floats, first: int, end: int) -> None:
    """Take one step into the states from `first` to `end`."""
    for state in range(first, end):  # x′ⱼ = Σᵢ xᵢpᵢⱼ
        total = 0.0
        for arc in range(arrivals.indptr[state], arrivals.indptr[state + 1]):
            total += arrivals.weights[arc] * before[arrivals.indices[arc]]
        now[state] = total


@kernel
def divide_rows(graph: Csr, chances: Floats) -> bool:
    """Divide each row by its sum, and return whether all sums were finite."""
    for state in range(len(graph.indptr) - 1):
        total = 0.0
        for arc in range(graph.indptr[state], graph.indptr[state + 1]):
            total += graph.weights[arc]
        if total == np.inf:
            return False
        for arc in range(graph.indptr[state], graph.indptr[state + 1]):
            chances[arc] = graph.weights[arc] / total
    return True


@kernel
def order_components(chain: Csr, lowest: Ints, path: Ints, order: Indices, components: Ints) -> int:
    """Number the strong components so that no arc leads to a higher one, and return their count (Pearce 2016).

    `order` gets the states by falling component, and within one in reverse postorder, which few arcs run against.
    `lowest` comes filled with zeros. Each row of `path` holds a state, its next arc and its number in preorder.
    """
    size = len(order)
    # States that wait for their component's root are stacked at the start of `order`, and the rest fill its end.
    count, numbered, waiting, placed = 0, 0, 0, size
    for root in range(size):
        if lowest[root]:
            continue
        numbered, depth = numbered + 1, 0
        path[0, 0], path[0, 1], path[0, 2], lowest[root] = root, chain.indptr[root], numbered, numbered
        while depth >= 0:
            state, arc = signed(path[depth, 0]), signed(path[depth, 1])
            low, end = lowest[state], signed(chain.indptr[state + 1])
            while arc < end and lowest[chain.indices[arc]]:
                low, arc = min(low, lowest[chain.indices[arc]]), arc + 1
            lowest[state] = low
            if arc < end:
                path[depth, 1], head = arc, signed(chain.indices[arc])
                numbered, depth = numbered + 1, depth + 1
                path[depth, 0], path[depth, 1], path[depth, 2] = head, chain.indptr[head], numbered
                lowest[head] = numbered
                continue
            order[waiting] = state
            waiting += 1
            if low == path[depth, 2]:
                last = waiting
                while waiting and lowest[order[waiting - 1]] >= low:
                    waiting -= 1
                    components[order[waiting]], lowest[order[waiting]] = count, size + 1
                for offset in range((last - waiting) // 2):
                    one, other = waiting + offset, last - 1 - offset
                    order[one], order[other] = order[other], order[one]
                for place in range(last - 1, waiting - 1, -1):
                    placed -= 1
                    order[placed] = order[place]
                count += 1
            depth -= 1
    return count


@step
def _visit(chances: Csr, state: int, amount: float, damping: float, visits: Floats, residuals: Floats) -> None:
    """Add to a state's visits, and keep the residuals s + αPᵀy − y up to date."""
    visits[state] += amount
    residuals[state] -= amount
    onward = damping * amount
    for arc in range(chances.indptr[state], chances.indptr[state + 1]):
        residuals[chances.indices[arc]] += onward * chances.weights[arc]


@kernel
def visit(chances: Csr, states: Indices, amounts: Floats, damping: float, visits: Floats, residuals: Floats) -> None:
    """Visit the states in turn. With all states, and the residuals as `amounts`, this is a Gauss–Seidel sweep."""
    for place in range(len(states)):
        _visit(chances, states[place], amounts[place], damping, visits, residuals)


@kernel
def settle(
    chances: Csr, members: Indices, starts: Longs, damping: float, tolerance: float, visits: Floats, residuals: Floats
) -> int:
    """Sweep one component after another until it converges. Return how many precede one that is too large or slow."""
    for component in range(len(starts) - 1):
        first, end = starts[component], starts[component + 1]
        total, left, work = 0.0, 1.0, 0
        while left > tolerance * abs(total) + NEGLIGIBLE:
            if end - first > _SMALL_COMPONENT or work > _MOST_PLAIN_VISITS:
                return component
            left, work = 0.0, work + end - first
            for place in range(first, end):
                state = members[place]
                total += residuals[state]
                _visit(chances, state, residuals[state], damping, visits, residuals)
            for place in range(first, end):
                left += abs(residuals[members[place]])
    return len(starts) - 1


@kernel
def mark_open(chain: Csr, components: Ints, is_open: Flags) -> None:
    """Mark the components that an arc leaves."""
    for state in range(len(components)):
        for arc in range(chain.indptr[state], chain.indptr[state + 1]):
            if components[chain.indices[arc]] != components[state]:
                is_open[components[state]] = True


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
