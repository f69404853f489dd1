"""The algorithms on a Dask cluster. Edges live on the workers in blocks; arrays with an entry a node, on the client.

Every task is a pure function of its arguments, and nothing is scattered, so Dask can redo whatever a lost worker held.
"""

from graphkit.distributed import algorithms  # noqa: F401  # Importing it registers the forms.
from graphkit.distributed.cluster import connect
from graphkit.distributed.forms import require_form, run
from graphkit.distributed.graph import DistributedGraph
from graphkit.distributed.reading import read

__all__ = ["DistributedGraph", "connect", "read", "require_form", "run"]
