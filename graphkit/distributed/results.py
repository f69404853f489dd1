"""Results whose cut edges stay on the cluster, since a cut can hold a large share of all edges."""

from typing import ClassVar

from graphkit.model.errors import InvalidOption
from graphkit.model.result import Result, result_class
from graphkit.model.tables import TableName
from graphkit.partitioning.partition import Partition
from graphkit.spectral.bisect import Bisection


class _WithoutEdges(Result):
    EDGES: ClassVar = None
    _WHY: ClassVar[str]

    @classmethod
    def column_types(cls, name: TableName, by: object = None) -> dict[str, type]:
        if isinstance(name, str) and name == "edges":
            raise InvalidOption(f"There is no table 'edges': {cls._WHY}")
        return super().column_types(name, by)


@result_class
class DistributedBisection(_WithoutEdges, Bisection):  # type: ignore[misc]  # The first base withdraws EDGES.
    _WHY: ClassVar = "the cut has more edges than gather_edges. Read the graph with a higher one."

    cut_edges: None  # type: ignore[assignment]


@result_class
class DistributedPartition(_WithoutEdges, Partition):  # type: ignore[misc]  # The first base withdraws EDGES.
    _WHY: ClassVar = "a partition's cut edges stay on the cluster. Join the table 'nodes' to your table of edges."
