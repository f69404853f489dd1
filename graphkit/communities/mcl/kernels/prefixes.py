"""The prefixes of the left factor's columns that expansion reads. On Dask, only these travel between workers."""

from typing import NamedTuple

import numpy as np

from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.kernels.expansion import STRIDE, Flow, least_value_read
from graphkit.runtime.arrays import Indices, Ints, Singles
from graphkit.runtime.jit import kernel, single, unsigned


class PrefixRequest(NamedTuple):
    """The columns of the left factor that a block needs, in rising order, and each one's largest multiplier."""

    columns: Ints
    max_multipliers: Singles


class Prefixes(NamedTuple):
    columns: Ints
    lengths: Ints
    rows: Indices
    values: Singles


def prefix_request(flow: Flow, left_peaks: Singles) -> PrefixRequest:
    max_multipliers = np.zeros(len(left_peaks), np.float32)
    _find_max_multipliers(left_peaks, flow, max_multipliers)
    columns = max_multipliers.nonzero()[0].astype(np.int32)
    return PrefixRequest(columns, max_multipliers[columns])


def prefixes_of(left: Flow, first: int, request: PrefixRequest, drop_tolerance: float) -> Prefixes:
    """Return the requested prefixes that lie in `left`, a block that begins at column `first`."""
    own = slice(*np.searchsorted(request.columns, [first, first + len(left.peaks)]))
    columns = request.columns[own] - np.int32(first)
    lengths = np.empty(len(columns), np.int32)
    _measure_prefixes(left, columns, request.max_multipliers[own], drop_tolerance, lengths)
    out = Flow.empty(0, int(lengths.sum()))
    _copy_prefixes(left, columns, lengths, out.rows, out.values)
    return Prefixes(request.columns[own].copy(), lengths, out.rows, out.values)


def left_factor(prefixes: list[Prefixes], peaks: Singles) -> Flow:
    """Join prefixes, given in the order of their columns, into a matrix whose other columns are empty."""
    indptr = np.zeros(len(peaks) + 1, np.int64)
    for own in prefixes:
        indptr[1:][own.columns] = own.lengths
    rows, values = np.concatenate([own.rows for own in prefixes]), np.concatenate([own.values for own in prefixes])
    return Flow(indptr.cumsum(out=indptr), rows, values, peaks)


@kernel
def _find_max_multipliers(left_peaks: Singles, flow: Flow, out: Singles) -> None:
    """out[k] = max over j of M[k, j] / (the largest term of column j). It is positive wherever row k has an entry."""
    for column in range(len(flow.peaks)):
        largest = single(0)
        for entry in range(flow.indptr[column], flow.indptr[column + 1]):
            largest = max(largest, flow.values[entry] * left_peaks[flow.rows[entry]])
        for entry in range(flow.indptr[column], flow.indptr[column + 1]):
            out[flow.rows[entry]] = max(out[flow.rows[entry]], flow.values[entry] / largest, single(1e-30))


@kernel
def _measure_prefixes(left: Flow, columns: Ints, multipliers: Singles, drop_tolerance: float, lengths: Ints) -> None:
    """Count the entries that expansion reads. A long column stays long, since a short one would be read whole."""
    for place in range(len(columns)):
        first, last = left.indptr[columns[place]], left.indptr[columns[place] + 1]
        least = least_value_read(drop_tolerance, multipliers[place])
        end = first + (CONFIG.short_column // STRIDE + 1) * STRIDE
        while end < last and left.values[end] >= least:
            end += STRIDE
        lengths[place] = min(end, last) - first


@kernel
def _copy_prefixes(left: Flow, columns: Ints, lengths: Ints, rows: Indices, values: Singles) -> None:
    used = unsigned(0)
    for place in range(len(columns)):
        first = unsigned(left.indptr[columns[place]])
        for offset in range(unsigned(lengths[place])):
            rows[used + offset], values[used + offset] = left.rows[first + offset], left.values[first + offset]
        used += unsigned(lengths[place])
