"""Damaged copies of a sample file, the same in every run, and what a reader must make of them."""

import random
import re

import numpy as np

import graphkit as gk

_INSERTS = [b"", b"0", b"1", b"-1", b"7", b"ffffff", b"99999999999", b"9" * 30, b"nan", b"1e999", b"\xff", b"\0", b"\n"]
_INSERTS += [mark.encode() for mark in '(){}[]";:$#%*/ \t\r,-.eé']


def mutations(sample, count):
    """Yield copies that are cut short, or have bytes, spans or numbers replaced. Most have one such edit."""
    chance = random.Random(0)
    for _ in range(count):
        damaged = sample
        for _ in range(chance.choice([1, 1, 1, 2, 4])):
            damaged = _edit(damaged, chance)
        yield damaged


def _edit(sample, chance):
    place = chance.randrange(len(sample) or 1)
    spans = [(place, place), (place, place + 1), (place, place + 9), (place, len(sample))]
    numbers = [match.span() for match in re.finditer(rb"\d+", sample)]
    start, stop = chance.choice(spans + chance.choices(numbers or spans, k=3))
    return sample[:start] + chance.choice(_INSERTS) + sample[stop:]


def assert_survives_damage(read, sample, count):
    """Check that `read` gives a sound graph or graphkit's own error for each of `count` damaged copies of `sample`.

    A reader that refused every file, or none, would pass that. So the sample must be read, before the damaged copies
    and after them, and some of those must be read and some refused.
    """
    sample = sample.encode() if isinstance(sample, str) else sample
    whole = read(sample)
    assert whole.edge_count
    refusals = 0
    for damaged in mutations(sample, count):
        try:
            graph = read(damaged)
        except gk.GraphkitError:
            refusals += 1
        else:
            _assert_sound(graph)
    assert 0 < refusals < count
    assert (read(sample).adjacency != whole.adjacency).nnz == 0


def _assert_sound(graph):
    assert len(set(graph.ids)) == graph.node_count
    assert graph.directed or (graph.adjacency != graph.adjacency.T).nnz == 0
    assert (np.isfinite(graph.weights) & (graph.weights > 0)).all()
