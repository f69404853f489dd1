"""Text that a spreadsheet would run as a formula."""

import re

_FORMULA = re.compile(r"'*(?![+-]?[\d.]*\Z)\s*[=+\-@]")


def protected(text: str) -> str:
    """An apostrophe keeps a formula text. Text that looks protected already gets another, so no two become one."""
    return f"'{text}" if _FORMULA.match(text) else text
