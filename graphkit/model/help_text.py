"""What `help()` shows for a public function: a signature without type hints, each option's values, and the result."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from graphkit.model.options import NODE_VALUES_HELP, NodeValues, Option, entries_of, options_of

_WIDTH = 100


def plain_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature without the parameters' hints, whose bounds would bury the names and defaults."""
    signature = inspect.signature(function)
    parameters = signature.parameters.values()
    return signature.replace(parameters=[each.replace(annotation=each.empty) for each in parameters])


def full_docstring(algorithm: Callable[..., Any]) -> str:
    """Return the docstring with every option under `Args:`, and with the fields of the result."""
    text, marker, examples = (inspect.getdoc(algorithm) or "").partition("\n\n>>>")
    input_name = next(iter(inspect.signature(algorithm).parameters))
    reader = "graphkit.read" if input_name == "graph" else "graphkit.read_points"
    arguments = {input_name: f"The result of `{reader}`, or any source that it accepts."}
    for name, option in options_of(algorithm).items():
        takes_values = option.kind is NodeValues and name != "candidates"
        arguments[name] = f"{described(option)} {NODE_VALUES_HELP}" if takes_values else described(option)
    sections = [text.partition("\n\nArgs:")[0], _section("Args:", arguments)]
    returned = algorithm.__annotations__["return"]
    if fields := entries_of(returned, "Attributes"):
        sections.append(_section(f"Returns a `{returned.__name__}`, with these fields:", fields))
    return "\n\n".join(sections) + marker + examples


def described(option: Option) -> str:
    """Return the option's help, followed by the values that it may take."""
    names = ", ".join(f"`{choice}`" for choice in option.choices)
    choices = f" One of {names}." if option.choices and option.kind is str else ""
    return option.help + choices + (f" Must be {option.range}." if option.range else "")


def _section(heading: str, entries: dict[str, str]) -> str:
    # textwrap would add a few milliseconds to the start of every command.
    wrapped = (re.findall(rf"(\S.{{0,{_WIDTH}}})(?: |$)", f"{name}: {text}") for name, text in entries.items())
    return "\n    ".join([heading, *("\n        ".join(lines) for lines in wrapped)])
