"""Damaged copies of a sample file, the same in every run."""

import random
import re

_INSERTS = [b"", b"0", b"1", b"-1", b"7", b"ffffff", b"99999999999", b"9" * 25, b"nan", b"1e999", b"\xff", b"\0", b"\n"]
_INSERTS += [bytes([mark]) for mark in b'(){}";:$#%/ ']


def mutations(sample, count):
    """Yield copies that are cut short, or have a byte, a span or a number replaced."""
    chance, numbers = random.Random(0), [match.span() for match in re.finditer(rb"\d+", sample)]
    for _ in range(count):
        place = chance.randrange(len(sample))
        spans = [(place, place), (place, place + 1), (place, place + 9), (place, len(sample))]
        start, stop = chance.choice(spans + chance.choices(numbers, k=3))
        yield sample[:start] + chance.choice(_INSERTS) + sample[stop:]
