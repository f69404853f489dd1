"""What the results about lost edges and about new edges share."""

from typing import Annotated, Any

from graphkit.model.node_sets import NodeSets, plain
from graphkit.model.options import Range
from graphkit.model.result import Result, result_class
from graphkit.runtime.arrays import Flags, Floats

EdgeCount = Annotated[int, Range(at_least=1)]


@result_class
class EdgeImpact(Result):
    component_size: int
    """The nodes of the largest component."""
    algebraic_connectivity: float
    """λ2 of the largest component."""
    edges: NodeSets
    """The most telling first."""
    values: Floats
    """λ2 of each edge's component after the change."""
    is_end: Flags

    def _edge_rows(self) -> list[dict[str, Any]]:
        """Return the edge table in a form fit for JSON, which has no NaN."""
        table = {name: values.tolist() for name, values in self.table("edges").items()}
        rows = (zip(table, row, strict=True) for row in zip(*table.values(), strict=True))
        return [{name: None if cell is None or cell != cell else plain(cell) for name, cell in row} for row in rows]
