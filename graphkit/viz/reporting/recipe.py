"""The command and the program that give a result again."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from graphkit.model.result import Result


def command_of(result: Result) -> str | None:
    """Return None where the input was only in memory."""
    source, reading = result.origin.call
    if not result.call or not source or ... in (options := {**reading, **result.call.options}).values():
        return None
    source = '"$NEO4J_URI"' if "://" in source else shlex.quote(f"./{source}" if source.startswith("-") else source)
    return " ".join(["graphkit", result.call.name.replace("_", "-"), source, *map(shlex.quote, _flags(options))])


def program_of(result: Result) -> str | None:
    if not result.call:
        return None
    source, reading = result.origin.call
    only_for_reading = reading.keys() - {"previous"}  # Earlier labels are named to both calls.
    options = {option: value for option, value in result.call.options.items() if option not in only_for_reading}
    given = "uri" if "://" in source else repr(source) if source else "source"
    if reading:
        given = f"gk.{'read_points' if 'dimensions' in result.origin.notes else 'read'}({given}{_keywords(reading)})"
    has_paths = any(isinstance(value, PurePath) for value in [*reading.values(), *options.values()])
    return (
        "import graphkit as gk\n"
        + ("from pathlib import Path\n" if has_paths else "")
        + f"\nresult = gk.{result.call.name}({given}{_keywords(options)})"
    )


def _flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        match value:
            case None:
                if name == "weight":
                    yield "--unweighted"
            case bool():
                yield flag if value else f"--no-{flag[2:]}"
            case [int() | float(), *_]:
                yield f"{flag}={','.join(map(str, value))}"
            case list():
                yield from (f"{flag}={item}" for item in value)
            case _:
                yield f"{flag}={value}"


def _keywords(options: Mapping[str, object]) -> str:
    return "".join(f", {name}={_literal(value)}" for name, value in options.items())


def _literal(value: object) -> str:
    return "..." if value is ... else f"Path({str(value)!r})" if isinstance(value, PurePath) else repr(value)
