"""Which part of a database is the graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from graphkit.model.errors import InvalidOption


@dataclass(frozen=True)
class Selection:
    labels: tuple[str, ...] = ()
    """Empty for all, as is `types`."""
    types: tuple[str, ...] = ()
    query: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        labels: Sequence[str] | None,
        types: Sequence[str] | None = None,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> "Selection":
        return cls(_names(labels, "node_labels"), _names(types, "relationship_types"), query, dict(parameters or {}))


def _names(names: Sequence[str] | None, option: str) -> tuple[str, ...]:
    if names is not None and not names:
        raise InvalidOption(f"{option} is empty, which selects nothing. Leave it out to select all.")
    return () if names is None or "*" in names else tuple(dict.fromkeys(names))
