"""The register of distributed forms. A form's options, their defaults and their checks are the local algorithm's."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import NamedTuple

from graphkit.distributed.cluster import Job, job_on
from graphkit.distributed.graph import DistributedGraph
from graphkit.distributed.reading import read
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.options import options_of
from graphkit.model.result import Result

_Implementation = Callable[[Job, DistributedGraph, SimpleNamespace], Result]

_GATHER = "To run it on one machine, gather the edges on purpose: graph.gather()."


class _Form(NamedTuple):
    local: Callable[..., Result]
    implementation: _Implementation
    defaults: Mapping[str, object]
    supported: tuple[str, ...]


_FORMS: dict[str, _Form] = {}


def form_of(algorithm: Callable[..., Result], *supported: str) -> Callable[[_Implementation], _Implementation]:
    """Register a distributed form, which honours `seed`, `threads` and the options named in `supported`.

    Any other option must keep its default, so one that is added to the algorithm is never silently ignored.
    """

    def register(implementation: _Implementation) -> _Implementation:
        defaults = {name: option.default for name, option in options_of(algorithm).items()}
        _FORMS[algorithm.__name__] = _Form(algorithm, implementation, defaults, (*supported, "seed", "threads"))
        return implementation

    return register


def require_form(name: str, advice: str = _GATHER) -> None:
    if name not in _FORMS:
        raise InvalidOption(f"{name} has no distributed form, unlike {listing(_FORMS)}. {advice}")


def run(name: str, source: object, given: Mapping[str, object]) -> Result:
    """Run the form of the algorithm `name` with options that are already checked."""
    require_form(name)
    form = _FORMS[name]
    for option, value in given.items():
        if option not in form.supported and not _is_default(value, form.defaults[option]):
            raise InvalidOption(f"The option {option} of {name} has no distributed form. {_GATHER}")
    options = SimpleNamespace(**{option: given.get(option, form.defaults[option]) for option in form.supported})
    graph = read(source, None, {})
    if not graph.node_count:
        return form.local(graph.gather(), **given)
    with job_on(graph.client) as job:
        if graph is not source:
            job.own(graph.futures)
        return form.implementation(job, graph, options)


def _is_default(value: object, default: object) -> bool:
    """Only plain values are compared, since an array would be compared entry by entry."""
    return value is default or (isinstance(value, str | int | float) and value == default)
