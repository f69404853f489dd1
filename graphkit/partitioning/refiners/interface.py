"""What a refiner is."""

from typing import Protocol

from graphkit.partitioning.partitioned import PartitionedGraph


class Refiner(Protocol):
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Return an improved partition of the same level, under the same bounds. The given one may be used up."""


def refine_in_turn(refiners: tuple[Refiner, ...], partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
    """Return the partition after each of the refiners has had it."""
    for number, refiner in enumerate(refiners):
        partitioned = refiner.refine(partitioned, seed + number)
    return partitioned
