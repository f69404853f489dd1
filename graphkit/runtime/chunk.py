"""What the body of a parallel loop is given. The loop and its compiler both need it."""

from typing import NamedTuple

ARGUMENT_BYTES = 4_096  # A loop's arguments are copied into a buffer of this size. An array takes about 64.


class Chunk(NamedTuple):
    """The items from `first` up to `stop`, which one call of a loop's body handles."""

    first: int
    stop: int
    number: int
    """Its place among the loop's chunks."""
    thread: int
    """A number below `Chunks.threads` that no other running chunk has. It picks a workspace, and never a result.
    A thread meets its chunks in no fixed order."""
