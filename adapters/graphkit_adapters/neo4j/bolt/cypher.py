"""Users' names in Cypher text. Whatever they hold, they stay names."""

from collections.abc import Sequence
from typing import Any

from graphkit.model.errors import InvalidOption


class Names:
    """Quotes names for one query, and gathers the parameters that this needs.

    A quoted name lets Neo4j use its indexes. But Cypher decodes \\uXXXX even between backticks, so a name with
    a backslash goes in a parameter.
    """

    def __init__(self) -> None:
        self.parameters: dict[str, Any] = {}

    def any_of(self, names: Sequence[str]) -> str:
        """Return a pattern's labels or types, with the colon; nothing for no names."""
        if all(map(_can_quote, names)):
            return ":" + "|".join(map(_quoted, names)) if names else ""
        return f":$any({self._parameter(list(names))})"

    def all_of(self, labels: Sequence[str]) -> str:
        """Return a pattern's labels, all of which a node must have. With none, it must have no label."""
        return "".join(self.any_of([label]) for label in labels) or ":!%"

    def property(self, owner: str, name: str | None) -> str:
        if name is None:
            return "null"
        return f"{owner}.{_quoted(name)}" if _can_quote(name) else f"{owner}[{self._parameter(name)}]"

    def _parameter(self, value: object) -> str:
        name = f"name{len(self.parameters)}"
        self.parameters[name] = value
        return f"${name}"


def _can_quote(name: str) -> bool:
    if not name or "\0" in name:
        raise InvalidOption(f"Neo4j does not allow the name {name!r}: it is empty or holds a null character.")
    return "\\" not in name


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
