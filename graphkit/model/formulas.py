"""Text that a spreadsheet would run as a formula."""

import re

_FORMULA = re.compile(r"'*(?![+-]?[\d.]*\Z)\s*[=+\-@]")


def protected(text: str) -> str:
    """Put an apostrophe before a formula. Text that looks protected gets another, so that it stays distinct."""
    return f"'{text}" if _FORMULA.match(text) else text
