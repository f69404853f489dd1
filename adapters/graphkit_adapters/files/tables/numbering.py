"""Number the distinct texts of a long column.

One hash table of a million texts misses the processor's cache at every look-up. So the texts are first bucketed into
buckets, whose tables fit, and which threads can share out.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.runtime.threads import side_by_side

_TEXTS_A_BUCKET = 2**18
_MOST_BUCKETS = 64


class _Bucketed(NamedTuple):
    """A chunk's texts, bucket by bucket."""

    texts: pa.Array
    order: NDArray[np.int32]
    bounds: list[int]


def numbered(chunks: list[pa.Array]) -> tuple[pa.Array, NDArray[np.int32]]:
    """Return the distinct texts, and each text's position among them. Empties `chunks`, to free their memory."""
    starts = [0, *accumulate(map(len, chunks))]
    bucket_count = min(1 << (starts[-1] // _TEXTS_A_BUCKET).bit_length(), _MOST_BUCKETS)
    codes = np.empty(starts[-1], np.int32)

    def split_by_bucket(chunk: int) -> _Bucketed:
        texts, chunks[chunk] = chunks[chunk], None
        buckets = _checksums(texts) & np.uint8(bucket_count - 1)
        order = np.argsort(buckets, kind="stable").astype(np.int32)
        return _Bucketed(
            texts.take(order), order, [0, *np.cumsum(np.bincount(buckets, minlength=bucket_count)).tolist()]
        )

    def encode(bucket: int) -> tuple[pa.Array, list[NDArray[np.int32]]]:
        pieces = [each.texts[each.bounds[bucket] : each.bounds[bucket + 1]] for each in bucketed]
        encoded = pa.chunked_array(pieces).cast(pa.large_string()).combine_chunks().dictionary_encode()
        return encoded.dictionary, np.split(encoded.indices.to_numpy(), list(accumulate(map(len, pieces)))[:-1])

    def collect(chunk: int) -> None:
        own = [pieces[chunk] + np.int32(first) for pieces, first in zip(bucket_codes, firsts, strict=False)]
        codes[starts[chunk] : starts[chunk + 1]][bucketed[chunk].order] = np.concatenate(own)

    bucketed = side_by_side(split_by_bucket, range(len(chunks)), len(codes))
    distinct, bucket_codes = zip(*side_by_side(encode, range(bucket_count), len(codes)), strict=True)
    firsts = [0, *accumulate(map(len, distinct))]
    side_by_side(collect, range(len(chunks)), len(codes))
    return pa.concat_arrays(distinct), codes


def as_integers(chunks: list[pa.Array]) -> NDArray[np.int32] | None:
    """Return the texts' values and empty `chunks`, or return None unless all are plain numerals of 32 bits."""
    starts = [0, *accumulate(map(len, chunks))]
    values = np.empty(starts[-1], np.int32)

    def convert(chunk: int) -> bool:
        texts = chunks[chunk]
        try:
            numbers = pc.cast(texts, pa.int32()).to_numpy()
        except pa.ArrowInvalid:
            return False
        values[starts[chunk] : starts[chunk + 1]] = numbers
        if not len(texts):
            return True
        offsets = np.frombuffer(texts.buffers()[1], np.int32)[texts.offset :][: len(texts) + 1]
        # Arrow also takes -1, 007 and 0x7, which all start with a byte below that of 1.
        is_odd = np.frombuffer(texts.buffers()[2], np.uint8).take(offsets[:-1]) < ord("1")
        return bool((np.diff(offsets)[is_odd] == 1).all())

    # A failing cast is slow, so a few texts of each chunk are tried first.
    if not len(values) or not all(text.isdigit() for chunk in chunks for text in chunk[:8].to_pylist()):
        return None
    if not all(side_by_side(convert, range(len(chunks)), len(values))):
        return None
    chunks.clear()
    return values


def _checksums(texts: pa.Array) -> NDArray[np.uint8]:
    """Return the sum of each text's bytes."""
    if not len(texts):
        return np.empty(0, np.uint8)
    offsets = np.frombuffer(texts.buffers()[1], np.int32)[texts.offset :][: len(texts) + 1]
    data = np.append(np.frombuffer(texts.buffers()[2], np.uint8)[: offsets[-1]], np.uint8(0))
    return np.add.reduceat(data, offsets[:-1], dtype=np.uint8) * (np.diff(offsets) > 0)
