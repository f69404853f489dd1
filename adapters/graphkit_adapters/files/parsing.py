"""Libraries' parsers raise whatever they meet; the user gets one kind of error."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from graphkit.model.errors import GraphkitError, InvalidInput


@contextmanager
def parsing(format_name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error"):  # A parser warns when it skips something.
            for harmless in (DeprecationWarning, FutureWarning, ResourceWarning):
                warnings.simplefilter("ignore", harmless)
            # These warnings concern styles and other parts of a workbook that hold no cells.
            warnings.filterwarnings("ignore", module=r"openpyxl\.(?!worksheet\._reader)")
            warnings.filterwarnings("ignore", message=".* extension is not supported")
            yield
    except (GraphkitError, MemoryError, UnicodeDecodeError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        cause = f"unknown or missing {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise InvalidInput(f"it cannot be read as {format_name}: {_tidied(cause):.300}") from None


def _tidied(cause: str) -> str:
    """igraph names its own source."""
    return re.sub(r"^Error at \S+ | -- .*", "", " ".join(cause.split()))
