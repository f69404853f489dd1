"""Options, read off a function's typed signature and the `Args:` section of its docstring."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, EnumType
from functools import cache
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from graphkit.model.errors import InvalidOption, listing, suggestion

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Declaration = TypeVar("_Declaration")

_ACCEPTED: dict[type, Any] = {
    int: Integral,
    float: Real,
    bool: bool | np.bool_,
    Sequence: Sequence | set | np.ndarray,
    Path: str | PathLike,
}
_KIND_NAMES: dict[Any, str] = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    Mapping: "a mapping",
    Callable: "a function",
    Path: "a path",
}


class Default(Enum):
    WEIGHT = "weight"
    """This stands for the attribute `weight`. Unlike a name given on purpose, it may be absent."""

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Range:
    """Bounds on a number, as in `Annotated[float, Range(above=1)]`."""

    at_least: float = -math.inf
    above: float = -math.inf
    at_most: float = math.inf

    def __contains__(self, value: float) -> bool:
        return self.at_least <= value <= self.at_most and self.above < value < math.inf

    def __str__(self) -> str:
        bounds = {"at least": self.at_least, "above": self.above, "at most": self.at_most}
        return " and ".join(f"{word} {bound}" for word, bound in bounds.items() if math.isfinite(bound))


Seed = Annotated[int, Range(at_least=0)]
Features = Sequence[str]
Threads = Annotated[int, Range(at_least=1)] | None

if TYPE_CHECKING:
    Node = object
    NodeValues = object
else:

    class Node:
        """Marks an option that names a node by its id."""

    class NodeValues:
        """Marks an option with a value for each node: a node attribute's name, a mapping from ids, a sequence in
        the nodes' order, a result with labels, or the path of a file of them."""


NODE_VALUES_HELP = (
    "Give a node attribute's name, a file's path, a mapping from node ids, a sequence in node order, or a result."
)
_SHARED_HELP = {
    "seed": "The random seed. The same seed gives the same result.",
    "threads": "How many threads to use; all usable cores if not given. The result does not depend on it.",
}


@dataclass(frozen=True)
class Option:
    name: str
    kind: Any
    help: str
    default: Any
    required: bool
    nullable: bool
    choices: tuple[str, ...]
    """The only values of a text option, or the words that a numeric one takes besides."""
    range: Range | None
    item: type
    """The type of a list's items."""
    is_checked: bool = True
    """False where the annotation is missing or beyond these kinds. Any value is then passed on as it is."""
    takes_list: bool = False
    """Whether a numeric option also takes a list of such numbers."""

    def check(self, value: object, label: str | None = None) -> Any:
        """Return `value` as a plain Python value, or raise. `label` is the name the user typed."""
        if (
            not self.is_checked
            or (value is None and self.nullable)
            or (isinstance(value, Default) and value is self.default)
            or (isinstance(value, str) and value in self.choices)
        ):
            return value
        if self.kind is Sequence and self.item is str and isinstance(value, str):
            return [value]
        if self.takes_list and (isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)):
            return [replace(self, takes_list=False).check(item, label) for item in value]
        if not self._allows(value):
            raise InvalidOption(f"{label or self.name} must be {self.expectation}, not {value!r:.200}.")
        if self.kind is Sequence:
            return [item if self.item is object else self.item(item) for item in value]  # type: ignore[attr-defined]
        return value if self.kind in (Mapping, Callable, object, Node, NodeValues) else self.kind(value)

    @property
    def shown_default(self) -> Any:
        """Return the default as a user would type it."""
        return self.default.value if isinstance(self.default, Enum) else self.default

    @property
    def expectation(self) -> str:
        if self.choices and self.kind is str:
            return f"one of {listing(self.choices)}"
        if self.kind is Sequence:
            lists: dict[type, str] = {str: "a list of names", int: "a list of whole numbers", object: "a list"}
            return lists.get(self.item, "a list of numbers")
        return (
            _KIND_NAMES.get(self.kind, f"a {self.kind.__name__}")
            + (f", {self.range}" if self.range else "")
            + "".join(f", or {word!r}" for word in self.choices)
        )

    def _allows(self, value: Any) -> bool:
        if self.kind in (object, Node, NodeValues):
            return True
        if not isinstance(value, _ACCEPTED.get(self.kind, self.kind)):
            return False
        if self.kind is Sequence:
            return all(isinstance(item, _ACCEPTED.get(self.item, self.item)) for item in value)
        if self.choices and self.kind is str:
            return False
        if isinstance(value, bool) and self.kind is not bool:
            return False
        return self.range is None or value in self.range


@cache
def options_of(function: Callable[..., Any], skip: int = 1) -> dict[str, Option]:
    """Return the parameters of `function` after its first `skip`."""
    function = getattr(function, "declared", function)  # A public function's own signature is made for help().
    helps = _SHARED_HELP | entries_of(function, "Args")
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    namespace = getattr(inspect.unwrap(function), "__globals__", {})
    return {
        parameter.name: _option(parameter, _hint(parameter, namespace), helps.get(parameter.name, ""))
        for parameter in parameters
    }


@cache
def named_options(function: Callable[..., Any], skip: int) -> dict[str, Option]:
    """Return the options of an adapter's function, which may also have `*args` and `**kwargs`."""
    parameters = inspect.signature(function).parameters
    starred = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return {name: option for name, option in options_of(function, skip).items() if parameters[name].kind not in starred}


def check_options(known: Mapping[str, Option], given: Mapping[str, object], owner: str) -> dict[str, Any]:
    """Validate `given`. `known` is keyed by the names that the user types."""
    for name in given:
        if name not in known:
            raise InvalidOption(f"{owner} has no option {name!r}. {suggestion(name, known)}")
    for name, option in known.items():
        if option.required and name not in given:
            raise InvalidOption(f"{owner} needs the option {name!r}.")
    return {known[name].name: known[name].check(value, name) for name, value in given.items()}


def split_options(
    declaration: Callable[..., _Declaration], given: Mapping[str, object]
) -> tuple[_Declaration, dict[str, object]]:
    """Return the dataclass `declaration`, filled with its checked options from `given`, and the remaining options."""
    known = options_of(declaration, skip=0)
    own = {name: known[name].check(value) for name, value in given.items() if name in known}
    return declaration(**own), {name: value for name, value in given.items() if name not in known}


def with_options_of(*declarations: type) -> Callable[[_Function], _Function]:
    """Show the fields of dataclasses in the signature and docstring of a function that takes them as `**options`."""

    def extend(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        added = [parameter for each in declarations for parameter in inspect.signature(each).parameters.values()]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *added, rest])
        sections = "\n".join(_section(each, "Args") for each in declarations)
        last_entry = f"    {rest.name}: "
        function.__doc__ = (inspect.getdoc(function) or "").replace(last_entry, f"{sections}\n{last_entry}")
        return function

    return extend


def named_attributes(known: Mapping[str, Option], given: Mapping[str, object]) -> list[str]:
    """Return the node attributes that a call's options name, since they must be read with the graph."""
    return [value for name, value in given.items() if known[name].kind is NodeValues and isinstance(value, str)]


def _hint(parameter: inspect.Parameter, namespace: dict[str, Any]) -> Any:
    """Return the annotation, evaluated if it is text. It is `Any` if it names an import for type checkers only."""
    try:
        holder = SimpleNamespace(__annotations__={parameter.name: parameter.annotation})
        return get_type_hints(holder, namespace, include_extras=True)[parameter.name]
    except Exception:  # The text may be any expression.
        return Any if isinstance(parameter.annotation, str) else parameter.annotation


def _members(hint: Any) -> list[Any]:
    return list(get_args(hint)) if get_origin(hint) in (Union, UnionType) else [hint]


def _option(parameter: inspect.Parameter, hint: Any, help_text: str) -> Option:
    members, bounds = [], None
    for member in _members(hint):
        bare, *extras = get_args(member) if get_origin(member) is Annotated else [member]
        bounds = next((extra for extra in extras if isinstance(extra, Range)), bounds)
        members += _members(bare)
    words = [word for member in members if get_origin(member) is Literal for word in get_args(member)]
    hints = [member for member in members if member not in (NoneType, Default) and get_origin(member) is not Literal]
    hints += dict.fromkeys(type(word) for word in words if not isinstance(word, str | None))
    kind, item = _kind(hints[0]) if hints else (str, object)
    takes_list = hints == [float, Sequence[float]]
    is_checked = kind is not None and (len(hints) <= 1 or takes_list)
    if not is_checked:  # The kind then only tells a front end how to parse text.
        guess = str if str in hints else kind or type(parameter.default)
        kind = guess if guess in (bool, int, float, Sequence, Mapping) else str
    required = parameter.default is inspect.Parameter.empty
    return Option(
        name=parameter.name,
        kind=kind,
        help=help_text,
        default=None if required else parameter.default,
        required=required,
        nullable=NoneType in members or None in words or parameter.default is None,
        choices=tuple(word for word in words if isinstance(word, str)),
        range=bounds,
        item=item,
        is_checked=is_checked,
        takes_list=takes_list,
    )


def _kind(hint: Any) -> tuple[Any, type]:
    """Return the kind, which is None for a type that graphkit cannot check, and what a list of that kind holds."""
    kind = get_origin(hint) or hint
    if kind in (Sequence, list, tuple, set, Collection, Iterable):
        items = set(get_args(hint)) - {...}
        return Sequence, items.pop() if items in ({str}, {int}, {float}) else object
    if kind is dict:
        return Mapping, object
    is_known = kind in _KIND_NAMES or kind in (object, Node, NodeValues) or isinstance(kind, EnumType)
    return kind if is_known else None, object


def _section(documented: object, heading: str) -> str:
    return (inspect.getdoc(documented) or "").partition(f"{heading}:\n")[2].partition("\n\n")[0]


def entries_of(documented: object, heading: str) -> dict[str, str]:
    """Return the text of each name in a section of a docstring, such as `Args:`."""
    entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", _section(documented, heading), re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in entries}
