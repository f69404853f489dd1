"""What the partitioner is asked for, as arrays in node order, and its form in fixed point."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.presets import Effort
from graphkit.runtime.arrays import Floats, Indices, Ints
from graphkit.sparse.csr import FREE, Csr, Level, as_csr


@dataclass(frozen=True)
class PartitionRequest:
    node_weights: Floats
    """It has a row for each node, and a column for each balance constraint."""
    fractions: Floats
    imbalance: float | Sequence[float]
    pins: Ints
    min_fill: float | None = None
    effort: Effort = "default"
    spectral: bool = False
    contiguous: bool = False
    initial: Ints | None = None
    migration_cost: float | None = None
    few_neighbours: bool = False
    by_volume: bool = False
    """The objective is the communication volume, and not the cut."""
    node_sizes: Floats | None = None
    hierarchy: tuple[int, ...] = ()
    together: Ints | None = None
    """Each node's group, which is never split."""

    def in_order(self, order: Indices) -> "PartitionRequest":
        """Return the request for the graph whose nodes are renumbered in this order."""
        return replace(
            self,
            node_weights=self.node_weights.take(order, axis=0),
            pins=self.pins.take(order),
            initial=None if self.initial is None else self.initial.take(order),
            node_sizes=None if self.node_sizes is None else self.node_sizes.take(order),
            together=None if self.together is None else self.together.take(order),
        )


def in_fixed_point(graph: Csr, request: PartitionRequest) -> tuple[Level, BalanceConstraint]:
    """Return the level and its bounds in whole units, whose sums are exact."""
    weights, pins = request.node_weights, request.pins
    _, limits, floors = BalanceConstraint.of(weights, request.fractions, request.imbalance, request.min_fill)
    fractions, heavy = request.fractions, np.flatnonzero((weights > limits.max(axis=0)).any(axis=1))
    if 0 < len(heavy) < len(fractions) and (pins == FREE).all():
        # The bound is out of reach. The best result gives each such node a part, and balances the others.
        weights, pins, fractions = weights.copy(), pins.copy(), fractions.copy()
        pins[heavy] = own_parts = np.argsort(-fractions, kind="stable")[: len(heavy)]
        weights[heavy], fractions[own_parts] = 0, 1e-18
        fractions /= fractions.sum()
        _, limits, floors = BalanceConstraint.of(weights, fractions, request.imbalance, request.min_fill)
        limits[own_parts] = floors[own_parts] = 0
    columns, units = zip(*(to_fixed_point(column, rescale=weights.shape[1] > 1) for column in weights.T), strict=True)
    loads = np.column_stack(columns)
    total = loads.sum(axis=0)
    balance = BalanceConstraint(
        fractions[:, None] * total, np.minimum(np.floor(limits / units), total), np.ceil(floors / units)
    )
    return Level(as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0]), loads, pins), balance
