"""The file of target weights that METIS's programs take as -tpwgts."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from graphkit.model.errors import InvalidOption
from graphkit.model.formatting import counted

_LINE = re.compile(r"(\d+)(?:-(\d+))?(?::(\d+)(?:-(\d+))?)?=((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


class _Rule(NamedTuple):
    parts: range
    constraints: range
    share: float


def read_shares(path: Path, parts: int, constraints: int) -> list[float]:
    """Return each part's share, which must be the same in every constraint.

    As in METIS, the parts that no line names for a constraint divide what is left of it equally.
    """
    rules = _read_rules(path, parts, constraints)
    first, *others = (_shares_in(constraint, rules, parts, path) for constraint in range(constraints))
    for constraint, shares in enumerate(others, start=1):
        for part in range(parts):
            if not math.isclose(first[part], shares[part]):
                raise InvalidOption(
                    f"{path}: a part must have the same share in every constraint, but part {part} has "
                    f"{first[part]:.6g} of constraint 0 and {shares[part]:.6g} of constraint {constraint}. "
                    "A line `part = share` sets all constraints."
                )
    return first


def _read_rules(path: Path, parts: int, constraints: int) -> list[_Rule]:
    """Read lines of `parts = share` or `parts : constraints = share`, where both may be ranges such as 0-3."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InvalidOption(f"Cannot read {path}: {error.strerror}.") from None
    rules = []
    for number, line in enumerate(lines, start=1):
        if not (text := "".join(line.split())):
            continue
        match = _LINE.fullmatch(text)
        if not match or not _lies_below(_span(match[1], match[2]), parts) or not 0 < float(match[5]) < math.inf:
            raise InvalidOption(
                f"{path}: line {number} must be `part = share` or `first-last = share`, for parts 0 to {parts - 1} "
                "and a share above zero."
            )
        named = _span(match[3], match[4]) if match[3] else range(constraints)
        if not _lies_below(named, constraints):
            raise InvalidOption(
                f"{path}: line {number} names a constraint that the graph lacks. "
                f"It has {counted(constraints, 'constraint')}, numbered from 0."
            )
        rules.append(_Rule(_span(match[1], match[2]), named, float(match[5])))
    return rules


def _shares_in(constraint: int, rules: list[_Rule], parts: int, path: Path) -> list[float]:
    given = {part: rule.share for rule in rules if constraint in rule.constraints for part in rule.parts}
    total = sum(given.values())
    if len(given) == parts:
        return [given[part] / total for part in range(parts)]
    if total >= 1:
        raise InvalidOption(f"{path}: the shares sum to {total:.6g}, which leaves none for the other parts.")
    rest = (1 - total) / (parts - len(given))
    return [given.get(part, rest) for part in range(parts)]


def _span(first: str, last: str | None) -> range:
    return range(int(first), int(last or first) + 1)


def _lies_below(span: range, count: int) -> bool:
    return span.start < span.stop <= count
