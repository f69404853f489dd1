"""The memory budget of Markov clustering, and what the stages around its rounds take of it."""

from typing import NamedTuple

from graphkit.model.errors import InvalidInput

BYTES_AN_ENTRY = 8


class OverBudget(InvalidInput):
    """A stage needs more memory than the budget has left."""


class Budget(NamedTuple):
    """This holds the most memory that a call may take, and how much it has taken, in bytes."""

    limit: float
    held: float = 0

    @property
    def free(self) -> float:
        return self.limit - self.held

    def holding(self, amount: float) -> "Budget":
        return self._replace(held=self.held + amount)

    def require(self, amount: float, advice: str = "Raise the inflation, lower select and recover, or raise") -> None:
        if amount > self.free:
            raise OverBudget(
                f"Markov clustering would take at least {(self.held + amount) / 1e9:.3g} GB, past the memory budget "
                f"of {self.limit / 1e9:.3g} GB. {advice} memory_budget."
            )


def require_room_to_order(budget: Budget, nodes: int, arcs: int, directed: bool) -> None:
    """Refuse a graph that cannot be ordered within the budget."""
    # Contraction holds a few copies of the arcs, and a directed graph is first copied with each arc both ways.
    needed = 96 * nodes + (128 if directed else 48) * arcs
    budget.require(needed, "The graph's size alone needs that: use a Dask cluster, or raise")


def bytes_beside_rounds(nodes: int, runs: int) -> int:
    """Count the order, the schedule, each flow's arrays by column, the measures old and new, and the clusters."""
    return (96 + 12 * runs) * nodes


def bytes_to_read_off(nodes: int, entries: int) -> int:
    """Count a flow, with the 64-bit copies of its entries that finding its clusters or showing it takes."""
    return 64 * nodes + 48 * entries
