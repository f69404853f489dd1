"""From pieces of an edge table, or a METIS file, to a graph on the cluster, by the local adapters and input rules."""

import math
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from dask.delayed import delayed
from distributed import Client, Future, default_client

from graphkit.adapter import Request
from graphkit.distributed.blocks import BlockedGraph, RowBlock, even_bounds
from graphkit.distributed.cluster import Job, job_on
from graphkit.distributed.graph import DistributedGraph
from graphkit.distributed.layout import in_order, lay_out
from graphkit.distributed.shuffle import Records, block_of, shuffled
from graphkit.io import stores
from graphkit.io.datasets import dataset_pieces, is_parquet_file, with_partition_columns
from graphkit.io.patterns import matching_files
from graphkit.model.arrow import from_arrow
from graphkit.model.edges import (
    Edges,
    assemble,
    check_total,
    edge_weights,
    refuse_emptied,
    undirected,
    with_format_defaults,
    with_missing_weights,
)
from graphkit.model.errors import InvalidInput, InvalidOption, StoreError
from graphkit.model.graph import Graph, Ids, Origin
from graphkit.model.options import check_options, options_of, split_options
from graphkit.model.parallel_edges import ParallelEdges
from graphkit.model.provenance import Call, source_name
from graphkit.model.read_options import ClusterOptions, InputRules, Merge, Transform
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.timers import timed

_RECORDS_A_BLOCK = 2_000_000
_NO_ENDS = np.empty(0, np.int32)
_MIXED_IDS = "On a cluster, ids must be all text, or all numbers of up to 64 bits."
_READABLE = "tables of edges, METIS graphs and Matrix Market files"


class _Piece(NamedTuple):
    ids: pa.Array
    sources: Ints
    targets: Ints
    weights: Floats
    notes: Mapping[str, Any]
    checksum: int
    parallel: Merge
    oriented: bool
    counts_loops: bool
    transform: Transform | None
    """The user's, or else the format's."""
    numbered: Edges | None
    """The nodes alone, if the file numbers them itself, as METIS's does."""


class _Description(NamedTuple):
    """This is what the client learns of a piece."""

    record_count: int
    notes: Mapping[str, Any]
    checksum: int
    parallel: Merge
    oriented: bool
    numbered: Edges | None
    are_loops: bool
    """Whether every record is a self-loop."""
    counts_loops: bool
    transform: Transform | None


class _Partition(NamedTuple):
    """A Parquet file, and the columns that the names of its folders give."""

    path: Path
    columns: dict[str, Any]


class _EdgeTotals(NamedTuple):
    """These describe the edges whose lower end is in one block."""

    origin: Origin
    """It lacks the parallel edges, which stay on the workers."""
    lightest: float
    heaviest: float
    weight: float
    loops: Floats
    """The weight of each of the block's nodes' self-loops, unless the graph is directed."""
    has_parallel_edges: bool


class _Assembled(NamedTuple):
    arcs: RowBlock
    undirected: RowBlock | None
    """This is None unless the graph is directed."""
    totals: tuple[_EdgeTotals, _EdgeTotals]
    """They are of the graph as read, and of its undirected form."""
    parallel_edges: ParallelEdges | None
    """Those whose lower end is in the block. Their ids are the nodes' positions."""


def read(source: object, client: object, options: Mapping[str, object]) -> DistributedGraph:
    """Read a graph onto a cluster. Without a `client`, Dask's default one is used."""
    rules, outside, other_options = stores.split_read_options(options)
    given = rules.changed() | outside | other_options
    if isinstance(source, Graph | DistributedGraph):
        stores.refuse_rereading(source.directed, given | ({} if client is None else {"client": client}))
    if isinstance(source, DistributedGraph):
        return source
    cluster_options, table_options = split_options(ClusterOptions, other_options)
    given |= {"nodes": Path(rules.nodes)} if isinstance(rules.nodes, str) else {}
    call = Call.of(source_name(source), given | {"client": ...})
    with timed("read"), job_on(_client(client)) as job:
        records = _Source(job, _parts(source), rules, table_options)
        nodes, table = stores.with_node_data(records.load, rules, outside)
        edgeless = assemble(nodes, InputRules(node_weight=rules.node_weight))
        edgeless = replace(edgeless, origin=replace(edgeless.origin, node_table=table, call=call))
        if not edgeless.node_count:
            return DistributedGraph.without_nodes(
                job.client, edgeless, bool(rules.directed), cluster_options.gather_edges
            )
        graph = _distribute(job, records, edgeless, cluster_options)
        refuse_emptied(graph, records.transform, records.are_loops)
        job.keep(graph.futures)
        return graph


class _Source:
    """A source's edge records, which stay on the workers."""

    def __init__(self, job: Job, parts: list[Any], rules: InputRules, options: Mapping[str, object]) -> None:
        self._job, self._parts, self._options = job, parts, options
        self.rules = replace(rules, nodes=None, node_id=None, node_weight=None)

    def load(self, request: Request) -> Edges:
        """Have the workers read the records, and return the nodes alone."""
        job, first = self._job, self._parts[0]
        tasks = [delayed(_load)(part, self.rules, request, self._options) for part in self._parts]
        pieces = job.own(job.client.compute(tasks))
        counts, notes, checksums, merges, orientations, numbered, are_loops, counts_loops, transforms = zip(
            *job.gather(job.map(_described, pieces), "Reading"), strict=True
        )
        if any(numbered) and len(pieces) > 1:
            raise InvalidInput("One of the files holds a whole graph, with its own node numbers. Read it alone.")
        if not self.rules.parallel and len(set(merges)) > 1:
            raise InvalidInput("The files' formats merge repeated edges differently. Say how with the option parallel.")
        if len(set(orientations)) > 1:
            raise InvalidInput("Some of the files hold arcs, and some hold edges without a direction.")
        self.rules = replace(self.rules, parallel=self.rules.parallel or merges[0])
        self.count, self._oriented, self._pieces = sum(counts), orientations[0], job.map(_unchanged, pieces, checksums)
        self.transform: Transform | None = transforms[0]
        self.are_loops = all(are_loops)
        self._counts_loops = all(counts_loops)
        are_text_files = isinstance(first, Path) and not is_parquet_file(first)
        self._ids = job.submit(_sorted, job.fold(_union, job.pick(self._pieces, 0), are_text_files=are_text_files))
        nodes: Edges | None = numbered[0]
        if nodes is None:
            ids = tuple(job.gather([self._ids])[0].to_pandas().tolist())
            if are_text_files and len(pieces) > 1:
                _refuse_two_spellings(ids)
            filled = [own for own, count in zip(notes, counts, strict=True) if count] or [notes[0]]
            nodes = Edges(ids=ids, sources=_NO_ENDS, targets=_NO_ENDS, notes=_common_notes(filled))
        self._node_count = len(nodes.ids)
        return replace(nodes, counts_loops=self._counts_loops)

    def merged(self, ids: Ids, bounds: Longs) -> list[Future]:
        """Shuffle the records into blocks of rows, merge them there, and let go of them."""
        job = self._job
        all_ids = self._ids if len(ids) == self._node_count else job.share(_id_array(ids))  # A node table adds some.
        parts = job.map(_records, self._pieces, all_ids=all_ids, bounds=bounds)
        del self._pieces, self._ids
        merging = replace(self.rules, transform=None, ceiling=None)
        return shuffled(job, parts, bounds, _assembled, len(ids), merging, self._oriented, self._counts_loops)


def _distribute(job: Job, records: _Source, edgeless: Graph, options: ClusterOptions) -> DistributedGraph:
    """Merge the records in blocks of rows, and reorder the nodes."""
    rules, ids = records.rules, edgeless.ids
    block_count = options.blocks or 2 * math.ceil(max(records.count, 1) / _RECORDS_A_BLOCK / 2)
    bounds = even_bounds(np.arange(len(ids) + 1), block_count)
    assembled = records.merged(ids, bounds)
    arcs, undirected_rows, totals = (job.pick(assembled, place) for place in (0, 1 if rules.directed else 0, 2))
    parallel_edges = job.pick(assembled, 3)
    del assembled
    as_read, as_undirected = zip(*job.gather(totals, "Merging edges"), strict=True)
    parallel_edges = [future for future, own in zip(parallel_edges, as_read, strict=True) if own.has_parallel_edges]
    check_total(np.array([each.weight for each in as_read]))
    layout = lay_out(job, BlockedGraph.of(job, undirected_rows, bounds, "Merging edges"), options.gather_edges)
    rows = layout.rows
    if rules.directed:
        rows = in_order(job, BlockedGraph.of(job, arcs, bounds, "Merging edges"), layout.ranks, rows.bounds)
    return DistributedGraph(
        ids=ids,
        origin=_total(as_read, edgeless.origin),
        weight_range=(min(each.lightest for each in as_undirected), max(each.heaviest for each in as_undirected)),
        client=job.client,
        directed=bool(rules.directed),
        arcs=rows,
        layout=layout,
        undirected_origin=_total(as_undirected, edgeless.origin),
        edgeless=edgeless,
        loops=_loops(as_read),
        parallel_edges=parallel_edges,
    )


def _client(given: object) -> Client:
    if isinstance(given, Client):
        return given
    if given is not None:
        raise InvalidOption(f"client must be a distributed.Client, not a {type(given).__name__}.")
    try:
        return default_client()
    except ValueError:
        raise InvalidOption(
            "A Dask data frame is read on a cluster: give read a distributed.Client as client."
        ) from None


def _parts(source: object) -> list[Any]:
    """Return a data frame's partitions, or the paths of files that every worker can see."""
    if isinstance(source := from_arrow(source), pd.DataFrame):
        # A Dask frame would turn every column of Python objects into text, whole numbers included.
        return [source.iloc[first : first + _RECORDS_A_BLOCK] for first in range(0, len(source) or 1, _RECORDS_A_BLOCK)]
    if isinstance(source, dd.DataFrame):
        return list(source.to_delayed())
    if not isinstance(source, str | os.PathLike) or "://" in os.fspath(source):
        raise InvalidInput(f"A cluster reads {_READABLE}: files, a folder of Parquet files, or a data frame.")
    path = Path(source).expanduser().absolute()
    if not (paths := [each for each in matching_files(path) if each.exists()]):
        raise StoreError(f"Cannot read {source}: No such file.")
    if not is_parquet_file(paths[0]):
        return paths
    if not (pieces := dataset_pieces(path, paths)):
        raise StoreError(f"Cannot read {source}: it has no Parquet file outside hidden and temporary folders.")
    return [_Partition(file, columns) if columns else file for file, columns in pieces.items()]


def _frame(partition: _Partition) -> pd.DataFrame:
    try:
        with pq.ParquetFile(partition.path) as file:
            frame: pd.DataFrame = with_partition_columns(file.read(), partition.columns).to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InvalidInput(f"{partition.path}: it cannot be read as Parquet: {error}") from None
    # Arrow's column of nulls would turn into None, which is a missing attribute and not an empty cell.
    return frame.assign(**{name: np.nan for name, value in partition.columns.items() if value is None})


def _load(part: object, rules: InputRules, request: Request, options: Mapping[str, object]) -> _Piece:
    part = _frame(part) if isinstance(part, _Partition) else part
    adapter = stores.adapter_for(part)
    # A mistyped name may be meant as an option of any kind.
    known = options_of(InputRules, skip=0) | options_of(ClusterOptions, skip=0) | stores.read_options(adapter)
    own = check_options(known, options, "Reading this source")
    edges = with_missing_weights(adapter.read(part, request, **own), rules)
    numbered = None
    if "ends" not in edges.notes:
        # A mesh's cells, or a file's further attributes, would be lost to the results that are written back.
        if not isinstance(edges.ids, range) or edges.evidence is not None or edges.original is not None:
            name = part if isinstance(part, Path) else "The data frame"
            raise InvalidInput(f"{name}: a cluster reads {_READABLE}. Read other formats without a client.")
        numbered = replace(edges, sources=_NO_ENDS, targets=_NO_ENDS, weights=None, place=None)
    ids = _id_array(edges.ids)
    sources, targets = (np.asarray(ends, np.int32) for ends in (edges.sources, edges.targets))
    weights = edge_weights(edges, rules)
    return _Piece(
        ids,
        sources,
        targets,
        weights,
        edges.notes,
        _checksum(ids, sources, targets, weights),
        edges.parallel,
        edges.oriented,
        edges.counts_loops,
        with_format_defaults(rules, edges).transform,
        numbered,
    )


def _id_array(ids: Ids) -> pa.Array:
    """Return the ids in Arrow's form, in which the workers sort them. Raise if no one type holds them exactly."""
    with _refusing_mixed_ids():
        try:
            array = pa.array(ids)
        except OverflowError:
            array = pa.array(ids, pa.uint64())
    if pa.types.is_nested(array.type):
        raise InvalidInput(_MIXED_IDS)
    # Arrow by itself would round times to microseconds.
    return pa.array(pd.Index(list(ids))) if pa.types.is_timestamp(array.type) else array


@contextmanager
def _refusing_mixed_ids() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OverflowError, TypeError):
        raise InvalidInput(_MIXED_IDS) from None


def _checksum(ids: pa.Array, sources: Ints, targets: Ints, weights: Floats) -> int:
    """Return a hash that ignores the records' order, which a shuffled Dask frame does not keep."""
    names = pd.util.hash_array(ids.to_numpy(zero_copy_only=False), categorize=False)
    ends = pd.util.hash_array(names.take(sources)) + names.take(targets)
    return int(pd.util.hash_array(pd.util.hash_array(ends) ^ weights.view(np.uint64)).sum())


def _unchanged(piece: _Piece, checksum: int) -> _Piece:
    """Check a piece against its first reading, since Dask reads it again to replace what a lost worker held."""
    if piece.checksum != checksum:
        raise StoreError("A worker was lost, and the source has changed since it was read. Read the graph again.")
    return piece


def _described(piece: _Piece) -> _Description:
    return _Description(
        record_count=len(piece.weights),
        notes=piece.notes,
        checksum=piece.checksum,
        parallel=piece.parallel,
        oriented=piece.oriented,
        numbered=piece.numbered,
        are_loops=np.array_equal(piece.sources, piece.targets),
        counts_loops=piece.counts_loops,
        transform=piece.transform,
    )


def _common_notes(notes: list[Mapping[str, Any]]) -> Mapping[str, Any]:
    """Return the pieces' notes with their counts added. All must have weights or none, or some would weigh 1."""
    if len({own["weight"] is None for own in notes}) > 1:
        raise InvalidInput("Some of the files have a column of weights, and some have none.")
    if len({str(own["weight"]).casefold() for own in notes} - {"3"}) > 1:  # A file without a header calls it 3.
        raise InvalidInput("The files' weights come from columns of different names. Name one with the option weight.")
    merged = {name: value for own in reversed(notes) for name, value in own.items()}
    return merged | {name: sum(own.get(name, 0) for own in notes) for name in merged if type(merged[name]) is int}


def _union(ids: list[pa.Array], are_text_files: bool) -> pa.Array:
    """Return the distinct ids. Those of a text file are integers only if those of all files are."""
    filled = [each for each in ids if len(each)] or ids[:1]
    kind = _common_type({each.type for each in filled}, are_text_files)
    with _refusing_mixed_ids():
        joined = pa.chunked_array([each.cast(kind) for each in filled])
    if not pa.types.is_integer(kind):
        return joined.unique()
    numbers = np.sort(joined.to_numpy())  # Sorting integers is several times as fast as hashing them.
    return pa.array(np.append(numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]))


def _common_type(kinds: set[pa.DataType], are_text_files: bool) -> pa.DataType:
    """Return the type that holds the ids of all pieces. Only a text file's numbers may turn back into text."""
    if len(kinds) == 1:
        return next(iter(kinds))
    if kinds == {pa.int64(), pa.uint64()}:
        return pa.uint64()
    if kinds == {pa.int64(), pa.float64()}:
        return pa.float64()
    if not are_text_files:
        raise InvalidInput(_MIXED_IDS)
    return pa.large_string()


def _refuse_two_spellings(ids: tuple[Any, ...]) -> None:
    """Within a text file, the Unicode forms of a name become one node. Each worker sees only its own files."""
    names = [node for node in ids if isinstance(node, str) and not node.isascii()]
    forms = Counter(unicodedata.normalize("NFC", name) for name in names)
    if twice := [name for name, count in forms.items() if count > 1]:
        raise InvalidInput(f"The files spell {twice[0]!r} in two Unicode forms. Save them in one form.")


def _sorted(ids: pa.Array) -> pa.Array:
    """Sort a union of ids. One of integers is sorted already."""
    return ids if pa.types.is_integer(ids.type) or not len(ids) else ids.sort()


def _positions(ids: pa.Array, all_ids: pa.Array) -> Ints:
    """Return where the ids stand among all. A binary search spares each piece a hash table of all ids."""
    if pa.types.is_integer(all_ids.type) and ((known := all_ids.to_numpy())[:-1] < known[1:]).all():
        return np.asarray(known.searchsorted(ids.to_numpy()), np.int32)
    positions: Ints = pc.index_in(ids, all_ids).to_numpy()
    return positions


def _records(piece: _Piece, all_ids: pa.Array, bounds: Longs) -> Records:
    """Return the piece's records, each addressed to the blocks of both its ends."""
    positions = _positions(piece.ids.cast(all_ids.type), all_ids)
    sources, targets = positions.take(piece.sources), positions.take(piece.targets)
    ones, others = block_of(sources, bounds), block_of(targets, bounds)
    twice = np.flatnonzero(ones != others)
    columns: list[Any] = [np.concatenate([column, column[twice]]) for column in (sources, targets, piece.weights)]
    return Records.of(np.concatenate([ones, others[twice]]), *columns)


def _assembled(
    sources: Ints,
    targets: Ints,
    weights: Floats,
    first: int,
    last: int,
    node_count: int,
    rules: InputRules,
    oriented: bool,
    counts_loops: bool,
) -> _Assembled:
    """Merge the records of the block of nodes from `first` to `last`."""
    is_counted_here = np.minimum(sources, targets) >= first
    halves = [
        assemble(
            Edges(
                ids=range(node_count),
                sources=sources[half],
                targets=targets[half],
                weights=weights[half],
                oriented=oriented,
                counts_loops=counts_loops,
            ),
            rules,
        )
        for half in (is_counted_here, ~is_counted_here)
    ]
    plain = [undirected(half) for half in halves]

    def block(counted: Graph, rest: Graph) -> RowBlock:
        return RowBlock.of(counted.adjacency[first:last] + rest.adjacency[first:last], first)

    def totals_of(graph: Graph) -> _EdgeTotals:
        loops = np.zeros(last - first) if graph.loops is None else graph.loops[first:last].copy()
        return _EdgeTotals(
            origin=replace(graph.origin, parallel_edges=None),
            lightest=graph.weights.min(initial=np.inf),
            heaviest=graph.weights.max(initial=0),
            weight=float(graph.weights.sum() + 2 * loops.sum()),
            loops=loops,
            has_parallel_edges=graph.origin.parallel_edges is not None,
        )

    return _Assembled(
        arcs=block(*halves),
        undirected=block(*plain) if rules.directed else None,
        totals=(totals_of(halves[0]), totals_of(plain[0])),
        parallel_edges=halves[0].origin.parallel_edges,
    )


def _loops(totals: tuple[_EdgeTotals, ...]) -> Floats | None:
    loops = np.concatenate([each.loops for each in totals])
    return loops if loops.any() else None


def _total(totals: tuple[_EdgeTotals, ...], of_nodes: Origin) -> Origin:
    origins = [each.origin for each in totals]
    changes = {name: sum(origin.notes[name] for origin in origins) for name in origins[0].notes}
    edge_count, lost_arcs = sum(each.edge_count for each in origins), any(each.lost_arcs for each in origins)
    notes, reciprocal = {**of_nodes.notes, **changes}, origins[0].reciprocal
    return replace(of_nodes, edge_count=edge_count, notes=notes, lost_arcs=lost_arcs, reciprocal=reciprocal)
