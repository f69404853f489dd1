"""Which columns of a table hold the ends and the weight, going by their names."""

import re
from collections.abc import Collection, Sequence

from graphkit.adapter import Default, Request
from graphkit.model.errors import InvalidInput, InvalidOption, listing

_SOURCES = {"source", "from", "src", "start", "origin", "sender", "parent", "ego"}
_TARGETS = {"target", "to", "dst", "dest", "end", "destination", "receiver", "recipient", "child", "alter"}
_NODE_WORDS = r"(?:node|vertex|id|name|protein|gene|interactor|user|person|actor|author)"
_NO_FEATURES = {"", "id", "label", "class", "cluster", "community", "target"}
_WEIGHTS = ("weight", "combined_score")  # the second is STRING's
_STRENGTH = r"(?:score|similarity|strength|count|weight|freq|frequency)s?"
_INDEX = r"|Unnamed: \d+|\.\.\.1"  # These are what pandas and readr call a column without a name.


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of the two end columns, where their names leave no doubt."""
    words = [re.sub(r"[\W_]", "", name.casefold()) for name in names]
    roles = [re.sub(_NODE_WORDS, "", word) for word in words]
    for spelling in (words, roles):
        sources = [place for place, word in enumerate(spelling) if word in _SOURCES]
        targets = [place for place, word in enumerate(spelling) if word in _TARGETS]
        if len(sources) == len(targets) == 1:
            return sources[0], targets[0]
    return (words.index("subject"), words.index("object")) if {"subject", "object"} <= set(words) else None


def numbered_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the first pair such as protein1, protein2 or "Node A", "Node B". Ids can look like these too."""
    words = [re.sub(r"[\W_]", "", name.casefold()) for name in names]
    for place, word in enumerate(words):
        if match := re.fullmatch(f"({_NODE_WORDS}+)([1a])", word):
            twin = match[1] + {"1": "2", "a": "b"}[match[2]]
            if twin in words:
                return place, words.index(twin)
    return None


def names_weight(names: Sequence[str]) -> bool:
    return any(re.fullmatch(f"{_STRENGTH}|values?|combined_score", name.casefold()) for name in names)


def named_columns(names: Sequence[str]) -> list[int]:
    """Return the columns but those without a name, such as the index that pandas and R save."""
    return [place for place, name in enumerate(names) if not re.fullmatch(_INDEX, name)]


def are_default_names(names: Sequence[str]) -> bool:
    """Return whether these are the names that pandas, R, polars or DuckDB gives to a table without a header."""
    given = [names[place] for place in named_columns(names)]
    series = (("", 0), ("V", 1), ("X", 1), ("column_", 0), ("column_", 1), ("column", 0), ("col", 0))
    return len(given) > 1 and any(given == [f"{stem}{first + k}" for k in range(len(given))] for stem, first in series)


def end_columns(names: Sequence[str], numeric: Collection[int], ends: Sequence[str] | None) -> tuple[int, int]:
    """Return where the ends are: as asked, by name, or in the only two columns that they can be in."""
    if ends is not None:
        if len(ends) != 2:
            raise InvalidOption(f"ends names two columns, the source and the target, not {listing(ends)}.")
        return _column(names, ends[0]), _column(names, ends[1])
    if found := named_ends(names) or numbered_ends(names):
        return found
    named = named_columns(names)
    others = [place for place in named if not names_weight([names[place]])]
    texts = [place for place in others if place not in numeric]
    for candidates in (others, texts):
        if len(candidates) == 2:
            return candidates[0], candidates[1]
    raise InvalidInput(
        f"Cannot tell which two of the columns {listing(names)} hold an edge's ends. Name them with the option ends."
    )


def edge_columns(
    names: Sequence[str], numeric: Collection[int], request: Request, ends: Sequence[str] | None, by_position: bool
) -> tuple[int, int, int | None]:
    """Return the places of the source, the target and the weight. `by_position`, they are the first three."""
    request.pick_node_attributes([])
    named = named_columns(names)
    if by_position and ends is None and len(named) > 1:
        source, target = named[:2]
    else:
        source, target = end_columns(names, numeric, ends)
    if by_position and request.weight_name == "weight":
        third = [place for place in named[2:3] if place not in (source, target)]
        if third or isinstance(request.weight, Default):
            return source, target, next(iter(third), None)
    if not isinstance(request.weight, Default):
        return source, target, None if request.weight is None else _column(names, request.weight)
    if present := [name for name in _WEIGHTS if name in map(str.casefold, names)]:
        return source, target, _column(names, present[0])
    others = [place for place in named if place in numeric and place not in (source, target)]
    strengths = [place for place in others if names_weight([names[place]])]
    # A name such as follower_count may be about one end, so it counts only where no other number competes.
    if len(others) == 1 and re.search(rf"[\W_]{_STRENGTH}$", names[others[0]].casefold()):
        strengths = others
    return source, target, strengths[0] if len(strengths) == 1 else None


def column_notes(names: Sequence[str], numeric: Collection[int], used: Sequence[int | None]) -> dict[str, object]:
    """Return the summary's notes: the columns used, as source, target and weight, and the unused numeric ones."""
    source, target, weight = (None if place is None else names[place] for place in used)
    unused = [names[place] for place in named_columns(names) if place in numeric and place not in used]
    return {"ends": [source, target], "weight": weight, "unused_numeric_columns": unused}


def feature_columns(
    names: Sequence[str], numeric: Collection[int], features: Sequence[str] | None
) -> tuple[int | None, list[int], dict[str, object]]:
    """Return the place of a point table's ids, those of the features, and notes for the summary.

    By default the features are the numeric columns, but for ids, an unnamed index and labels.
    """
    folded = [name.casefold() for name in names]
    if features is None or list(features) == ["*"]:
        places = [place for place in sorted(numeric) if folded[place] not in _NO_FEATURES]
    else:
        places = [_column(names, name) for name in features]
    id_place = folded.index("id") if "id" in folded and folded.index("id") not in places else None
    unused = [name for place, name in enumerate(names) if name and place not in (*places, id_place)]
    if not places:
        raise InvalidInput(f"None of the columns {listing(names)} holds numbers to use as features.")
    return id_place, places, {"features": [names[place] for place in places], "unused_columns": unused}


def _column(names: Sequence[str], wanted: str) -> int:
    exact = [place for place, name in enumerate(names) if name == wanted]
    folded = [place for place, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(matches := exact or folded) != 1:
        problem = "is more than one" if matches else "is no"
        raise InvalidInput(f"There {problem} column {wanted!r}. Present: {listing(names)}.")
    return matches[0]
