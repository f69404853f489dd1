"""Number the distinct texts of a long column.

One hash table of a million texts misses the processor's cache at every look-up. So the texts are first bucketed into
buckets, whose tables fit, and which threads can share out.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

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

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        bucketed = list(pool.map(split_by_bucket, range(len(chunks))))
        distinct, bucket_codes = zip(*pool.map(encode, range(bucket_count)), strict=True)
        firsts = [0, *accumulate(map(len, distinct))]
        list(pool.map(collect, range(len(chunks))))
    return pa.concat_arrays(distinct), codes


def _checksums(texts: pa.Array) -> NDArray[np.uint8]:
    """Return the sum of each text's bytes."""
    if not len(texts):
        return np.empty(0, np.uint8)
    offsets = np.frombuffer(texts.buffers()[1], np.int32)[texts.offset :][: len(texts) + 1]
    data = np.append(np.frombuffer(texts.buffers()[2], np.uint8)[: offsets[-1]], np.uint8(0))
    return np.add.reduceat(data, offsets[:-1], dtype=np.uint8) * (np.diff(offsets) > 0)
