"""Lists of labelled edges, read by the rules of `mcl --abc`: there are no quotes, no header and no other separator."""

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.graphs import mcl
from graphkit_adapters.files.graphs.words import NoNumber, numbers, pieces, refuse_zero_bytes, whole_lines, word_borders

if TYPE_CHECKING:
    import pyarrow as pa

_LARGEST_WEIGHT = float(np.finfo(np.float32).max)
# This is what C's scanf takes from the start of a word.
_NUMBER = re.compile(
    rb"(?i)[-+]?(?:(?P<hex>0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[-+]?\d+)?)"
    rb"|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)"
)


class _Block(NamedTuple):
    labels: "pa.Array"
    """The two ends of each edge in turn."""
    weights: NDArray[np.float64]
    lines: NDArray[np.int64]


def read_abc(path: Path, request: Request) -> Edges:
    """Labels are text, whatever they look like, and nodes come in the order of their first mention.

    Only a byte order mark and carriage returns are treated otherwise: `mcl` makes them part of a label.
    """
    import pyarrow as pa

    counts: Counter[str] = Counter()
    blocks, first_line = [], 1
    for content in whole_lines(path):
        _refuse_other_formats(content)
        blocks.append(_parse(content, first_line, counts))
        first_line += content.count(b"\n")
    if not any(len(block.lines) for block in blocks):
        raise InvalidInput("no line holds two labels. In abc, tabs or blanks stand between them, never commas.")
    encoded = pa.chunked_array([block.labels for block in blocks]).dictionary_encode()
    ends = np.concatenate([numbers(chunk.indices, np.int32) for chunk in encoded.chunks])
    lines = np.concatenate([block.lines for block in blocks])
    request.pick_node_attributes([])
    weight = request.pick_weight(["weight"])
    return Edges(
        # A label in another encoding is written back as the same bytes.
        ids=tuple(label.decode(errors="surrogateescape") for label in encoded.chunks[-1].dictionary.to_pylist()),
        sources=ends[::2],
        targets=ends[1::2],
        weights=np.concatenate([block.weights for block in blocks]) if weight else None,
        parallel="max",
        place=lambda record: f"line {lines[record]}",
        notes={"weight": weight, **+counts},
    )


def _refuse_other_formats(content: bytes) -> None:
    mcl.refuse_binary(content)
    if re.match(mcl.SIGNATURE, content[:8192].lstrip()):
        raise InvalidInput("this is a native mcl matrix, not abc. Leave out --abc, or give the format 'mci'.")
    refuse_zero_bytes(content)


def _parse(content: bytes, first_line: int, counts: Counter[str]) -> _Block:
    """`mcl` scans a line that has a tab with "%[^\\t]\\t%[^\\t]%lf", and any other with "%s%s%lf"."""
    text, size = np.frombuffer(content, np.uint8), len(content)
    if block := _plain_block(content, borders := word_borders(content), first_line, counts):
        return block
    borders = np.append(borders, [size] * 6)
    word_starts, word_stops = np.ascontiguousarray(borders.reshape(-1, 2).T)
    tabs, stops = np.append(np.flatnonzero(text == ord("\t")), [size] * 2), np.flatnonzero(text == ord("\n"))
    starts = np.append(0, stops[:-1] + 1)

    first_word, first_tab = word_starts.searchsorted(starts), tabs[tabs.searchsorted(starts)]
    has_tab, is_filled = first_tab < stops, word_starts[first_word] < stops
    is_comment = is_filled & (text.take(word_starts[first_word], mode="clip") == ord("#"))
    source = np.where(has_tab, starts, word_starts[first_word]), np.where(has_tab, first_tab, word_stops[first_word])
    second_word = word_starts.searchsorted(source[1])
    target_starts = word_starts[second_word]
    next_tab = np.minimum(tabs[tabs.searchsorted(target_starts)], stops)
    target = target_starts, np.where(has_tab, next_tab, word_stops[second_word])
    is_edge = ~is_comment & (source[0] < source[1]) & (target_starts < stops)
    counts["comment_lines_skipped"] += int(is_comment.sum())
    counts["lines_without_two_labels"] += int((is_filled & ~is_comment & ~is_edge).sum())

    third_word, stops = word_starts.searchsorted(target[1][is_edge]), stops[is_edge]
    has_weight = word_starts[third_word] < stops
    counts["lines_with_further_columns"] += int((word_starts[third_word + 1] < stops).sum())
    weights, words = np.ones(len(stops)), third_word[has_weight]
    weights[has_weight] = _weights(pieces(content, np.column_stack([word_starts[words], word_stops[words]])), counts)
    labels = pieces(content, np.column_stack([*source, *target])[is_edge])
    return _Block(labels, weights, np.flatnonzero(is_edge) + first_line)


def _plain_block(content: bytes, borders: NDArray[np.int64], first_line: int, counts: Counter[str]) -> _Block | None:
    """Return the edges at half the cost, if every line is two words or every line three, with one gap between them."""
    text = np.frombuffer(content, np.uint8)
    gaps = text[borders[:, 1]].tobytes()
    pattern = gaps[: gaps.find(b"\n") + 1]
    if pattern not in (b"\t\n", b"\t\t\n", b" \n", b"  \n") or gaps != pattern * (count := len(gaps) // len(pattern)):
        return None
    rows = borders.reshape(count, len(pattern), 2)
    if (borders[:, 1] - borders[:, 0]).sum() + len(gaps) != len(text) or (text[rows[:, 0, 0]] == ord("#")).any():
        return None
    weights = _weights(pieces(content, rows[:, 2]), counts) if len(pattern) == 3 else np.ones(count)
    return _Block(pieces(content, rows[:, :2]), weights, np.arange(first_line, first_line + count))


def _weights(words: "pa.Array", counts: Counter[str]) -> NDArray[np.float64]:
    """A weight is the number that its word starts with. It is 1 if there is none, or if no C float holds it."""
    try:
        weights = numbers(words, np.float64)
        is_odd = np.zeros(len(weights), bool)
    except NoNumber:
        matches = list(map(_NUMBER.match, words.to_pylist()))
        weights = np.array(list(map(_number, matches)))
        is_odd = np.array([not match or match.end() < match.endpos for match in matches])
    is_held = weights <= _LARGEST_WEIGHT
    counts["weights_that_are_no_numbers"] += int((is_odd | ~is_held).sum())
    return np.where(is_held, weights, 1)


def _number(match: re.Match[bytes] | None) -> float:
    try:
        return np.nan if not match else float.fromhex(match[0].decode()) if match["hex"] else float(match[0])
    except OverflowError:
        return np.inf
