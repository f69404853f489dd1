"""Parquet tables, through Arrow: a file, or the pieces that a folder or a pattern names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from graphkit.adapter import Request
from graphkit.io.datasets import (
    PARQUET_SUFFIXES,
    dataset_pieces,
    is_parquet_file,
    visible_files,
    with_partition_columns,
)
from graphkit.io.patterns import matching_files
from graphkit.model.edges import Edges, check_size
from graphkit.model.errors import InvalidInput
from graphkit.model.points import Vectors
from graphkit.runtime.threads import has_threads
from graphkit_adapters import frames
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.unpacking import check_ratio, plain_suffix

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

SUFFIXES = PARQUET_SUFFIXES


def is_parquet(path: Path) -> bool:
    return any(plain_suffix(first) in SUFFIXES or is_parquet_file(first) for first in matching_files(path)[:1])


def read_parquet(path: Path, request: Request, ends: Sequence[str] | None = None) -> Edges:
    import pyarrow as pa

    edges = frames.read(load_frame(path), request, ends=ends)
    pa.default_memory_pool().release_unused()  # Arrow would keep the table's memory for itself.
    others = [file for file in visible_files(path) if not is_parquet_file(file)]
    return replace(edges, notes={**edges.notes, "other_files_skipped": len(others)}) if others else edges


def read_points(path: Path, features: Sequence[str] | None, **_text_options: object) -> Vectors:
    return frames.read_points(load_frame(path), features)


def load_frame(path: Path) -> "pd.DataFrame":
    with parsing("Parquet"):
        frame: pd.DataFrame = load_table(path).to_pandas(split_blocks=True, self_destruct=True, use_threads=False)
        return frame


def load_table(path: Path) -> "pa.Table":
    import pyarrow as pa

    if not (pieces := dataset_pieces(path, matching_files(path))):
        raise InvalidInput("there is no Parquet file outside hidden and temporary folders.")
    with parsing("Parquet"):
        tables = [with_partition_columns(_load(file), columns) for file, columns in pieces.items()]
        return pa.concat_tables(tables, promote_options="permissive")


def _load(path: Path) -> "pa.Table":
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        parquet = pq.ParquetFile(file)
        groups = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
        check_size(0, rows := sum(group.num_rows for group in groups))
        check_ratio(max(4 * rows, sum(group.total_byte_size for group in groups)), path.stat().st_size)
        return parquet.read(use_threads=has_threads())
