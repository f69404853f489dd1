"""The public form of each function, which chooses between this machine and a Dask cluster.

Dask is an optional extra, so `graphkit.distributed` is imported only once a user brings a cluster.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, overload

from graphkit.adapter import is_instance
from graphkit.arguments.checked import checked
from graphkit.arguments.paths import path_or_value, with_weights_file
from graphkit.arguments.subgraphs import drill_down
from graphkit.io import stores
from graphkit.io.node_lists import condition_of
from graphkit.model.arrow import from_arrow
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph, Remote
from graphkit.model.help_text import full_docstring, plain_signature
from graphkit.model.options import Threads, options_of, split_options, with_options_of
from graphkit.model.read_options import DRILL_DOWN, ClusterOptions, InputRules
from graphkit.runtime.notebook import showing_progress
from graphkit.runtime.threads import Workers

if TYPE_CHECKING:
    from graphkit.distributed import DistributedGraph

_Parameters = ParamSpec("_Parameters")
_Returned = TypeVar("_Returned")


class _DaskCollection(Protocol):
    def __dask_graph__(self) -> object: ...


@overload
def read(  # type: ignore[overload-overlap]  # A source is told by its type, and any type is also an `object`.
    source: Remote | _DaskCollection, *, client: object = None, threads: Threads = None, **options: object
) -> "DistributedGraph": ...
@overload
def read(source: object, *, client: None = None, threads: Threads = None, **options: object) -> Graph: ...
@overload
def read(source: object, *, client: object, threads: Threads = None, **options: object) -> "DistributedGraph": ...
@with_options_of(InputRules, ClusterOptions)
def read(
    source: object, *, client: object = None, threads: Threads = None, **options: object
) -> "Graph | DistributedGraph":
    """Read a graph from a file, a database or a Python object.

    Args:
        source: A networkx or igraph graph, a SciPy or NumPy matrix, a data frame or Arrow table of edges, a list of
            edges, an adjacency list, an AnnData object, a Neo4j driver or URI, or the path of a file. A `Graph` is
            returned as it is.
        client: A Dask client. Tables of edges and METIS graphs are then read into a `DistributedGraph` on its workers.
        threads: The most threads that reading may use on this machine. By default it uses every core.
        options: The store's own options, such as `node_labels` for Neo4j.

    >>> import networkx as nx
    >>> read(nx.karate_club_graph())
    Graph(34 nodes, 78 edges)
    """
    rules = split_options(InputRules, {name: options[name] for name in DRILL_DOWN if name in options})[0]
    choice = rules.changed()
    options = {name: value for name, value in options.items() if name not in DRILL_DOWN}
    workers = Workers(threads if threads is None else options_of(read)["threads"].check(threads))
    if client is None and not _is_on_cluster(source):
        if misplaced := sorted(options.keys() & options_of(ClusterOptions, skip=0)):
            raise InvalidOption(f"The option {misplaced[0]} goes with a Dask client.")
        if (condition := condition_of(rules.subgraph)) and not isinstance(source, Graph):
            names = options_of(InputRules, skip=0)["node_attributes"].check(options.get("node_attributes")) or []
            options["node_attributes"] = list(dict.fromkeys([*names, condition[0]]))
        source = from_arrow(source)
        with workers:
            return drill_down(stores.read(source, **with_weights_file(source, options)), **choice)
    if choice:
        raise InvalidOption(f"A graph on a cluster has no subgraphs, so it cannot be read with {min(choice)}.")
    with _requiring_dask():
        from graphkit import distributed
    with workers:
        return distributed.read(source, client, options)


def dispatching(algorithm: Callable[_Parameters, _Returned]) -> Callable[_Parameters, _Returned]:
    """Return the public form of a `checked` algorithm.

    It takes paths as text, and sends a graph on a cluster to the algorithm's distributed form.
    """
    names = list(inspect.signature(algorithm).parameters)

    @checked
    @wraps(algorithm)
    def on_cluster(source: object, **options: object) -> Any:
        with _requiring_dask():
            from graphkit import distributed
        return distributed.run(algorithm.__name__, source, options)

    @wraps(algorithm)
    def call(*args: object, **kwargs: object) -> _Returned:
        source, options = args[0] if args else kwargs.get(names[0]), options_of(algorithm)
        chosen: Callable[..., _Returned] = on_cluster if _is_on_cluster(source) else algorithm
        source = from_arrow(source)  # A stream can be read only once, and telling a path from a name may read it.

        def resolved(name: str, value: object) -> object:
            return source if name == names[0] else path_or_value(source, options.get(name), value)

        keywords = {name: resolved(name, value) for name, value in kwargs.items()}
        return chosen(*map(resolved, names, args), *args[len(names) :], **keywords)

    function = public(call)
    function.__doc__ = full_docstring(algorithm)
    vars(function)["declared"] = algorithm
    return function


def public(function: Callable[_Parameters, _Returned]) -> Callable[_Parameters, _Returned]:
    """Return the function as users get it: with a plain signature for `help()`, and with progress in a notebook."""

    @wraps(function)
    def call(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Returned:
        with showing_progress(function.__name__):
            return function(*args, **kwargs)

    vars(call).update(__signature__=plain_signature(function), declared=function)
    # Pickle looks a function up by its module and name, which must lead here and not to the local form.
    call.__module__ = "graphkit"
    return call


def connect(address: str, algorithm_name: str) -> Any:
    """Return a client of the scheduler at `address`. An algorithm that cannot run there is refused first."""
    with _requiring_dask():
        from graphkit import distributed
    distributed.require_form(algorithm_name, "Leave out --scheduler to run it on this machine.")
    return distributed.connect(address)


def _is_on_cluster(source: object) -> bool:
    return isinstance(source, Remote) or is_instance(source, "dask.dataframe", "DataFrame")


@contextmanager
def _requiring_dask() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InvalidOption(
            f"A cluster needs the module {error.name}: install graphkit with its extra 'dask'."
        ) from None
