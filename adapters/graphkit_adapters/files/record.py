"""The record that describes one file format, and the view of a file that its recognisers are given."""

from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from graphkit.adapter import NodeTable, Rows, StoredValues
from graphkit.model.edges import Edges
from graphkit.model.graph import Graph
from graphkit.model.points import Vectors
from graphkit.model.read_options import Merge, Transform
from graphkit_adapters.files.unpacking import open_bytes, open_text, plain_suffix

_HEAD_BYTES = 2**18


@dataclass(frozen=True)
class InputFile:
    """A file whose format is being found. Each part is read at most once, however many formats look at it."""

    path: Path

    @property
    def suffix(self) -> str:
        return plain_suffix(self.path)

    @cached_property
    def start(self) -> bytes:
        """Return the first bytes after any blanks. They are empty for a pipe, which can be read only once."""
        if not self.path.is_file():
            return b""
        with open_bytes(self.path) as file:
            return file.read(8192).removeprefix(BOM_UTF8).lstrip()

    @cached_property
    def head(self) -> list[str]:
        """Return up to 400 whole lines from the top, with comments but without empty lines. A pipe has none."""
        if not self.path.is_file():
            return []
        with open_bytes(self.path) as file:
            top = file.read(_HEAD_BYTES)
        lines = top.removeprefix(BOM_UTF8).splitlines()[: -1 if len(top) == _HEAD_BYTES else None]
        return [line.decode(errors="replace") for line in islice(filter(bytes.strip, lines), 400)]

    @cached_property
    def lines(self) -> list[str]:
        """Return all lines, with their ends as saved, since a quoted id may hold any line break."""
        with open_text(self.path) as file:
            file.reconfigure(newline="")
            return list(file)


@dataclass(frozen=True)
class Convention:
    """What a format that is a table says of its columns. `tables.formats.read_table` takes it.

    The user's `ends`, `weight`, `transform` and `separator` outweigh it.
    """

    ends: tuple[str, str]
    """The header is the row that holds these names, even behind a #."""
    weight: str | None = None
    """If None, every edge is 1."""
    transform: Transform | None = None
    """It applies to this convention's `weight` alone."""
    parallel: Merge = "sum"
    names: tuple[str, ...] | None = None
    """The columns' names, for a file without a header. Further columns are named by their number."""
    separator: str | None = None
    """A value of the option `separator`."""
    no_partner: str | None = None
    """A row with this text for an end gives its other node, and no edge."""


@dataclass(frozen=True)
class Format:
    """All that graphkit knows of a format. To add one, list its record in the `formats.py` of its folder.

    Every record is imported at the first `read`, so its functions import slow libraries only when they are called.
    """

    name: str
    """The value of the options `format` and `output_format`."""

    claims_path: Callable[[Path], bool] | None = None
    """Recognises a folder, a pattern or a file without opening it. It is asked first."""
    signature: bytes | None = None
    """A regular expression for the file's start, which outweighs its suffix."""
    suffixes: tuple[str, ...] = ()
    """The suffixes of input files, in lower case."""
    recognises: Callable[[InputFile], bool] | None = None
    """Recognises a file that has no format's signature or suffix. It is asked before the edge list is tried.

    A file that two records recognise is refused.
    """
    advice: str | None = None
    """If set, a graph in a file that is recognised as this format is refused with this sentence."""

    read: Callable[..., Edges] | None = None
    """Takes the path, the `Request`, and those of `options` that the user gave."""
    options: tuple[str, ...] = ()
    """The keywords of `files.read` that apply. Any other is refused."""
    read_points: Callable[..., Vectors] | None = None
    """Takes the path, the features, and the keywords of `files.read_points` that the user gave."""
    holds_values: Callable[[InputFile], bool] | None = None
    """Recognises a file of node values for `read_values`. The first format that does so reads it."""
    read_values: Callable[[InputFile], StoredValues] | None = None

    output_name: str | None = None
    """A regular expression for the end of an output file's name, in any letter case."""
    write_table: Callable[[Path, NodeTable], None] | None = None
    write_rows: Callable[[Path, Rows], None] | None = None
    """Saves a table of edges or groups."""
    write_graph: Callable[[Path, Graph], None] | None = None
