"""Put the library's messages into Cypher's spelling: `min_share=None` becomes `minShare: null`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from graphkit.model.errors import GraphkitError

_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_PROSE = {"weight", "threads"}
"""These options are also everyday words, so they count as options only before an equals sign."""
_TOKEN = re.compile(
    r"""(?<!\w) (['"]) (?: \\. | (?!\1) . )* (?: \1 | $ )  # Quoted text, which a long value leaves unclosed.
      | (?P<word> \w+ ) (?P<equals> = (?=\S) )?""",
    re.VERBOSE | re.DOTALL,
)


@contextmanager
def errors_in_cypher(keys: Mapping[str, str], config: object) -> Iterator[None]:
    try:
        yield
    except GraphkitError as error:
        error.args = (in_cypher(str(error), keys, config),)
        raise


def in_cypher(message: str, keys: Mapping[str, str], config: object = None) -> str:
    """Respell the options in `keys`, which maps Python's names to Cypher's.

    Users' own text is left alone. Messages quote whatever comes from the data, and all other text of a user's comes
    from `config`, so neither quoted text nor a word of the configuration's values is touched.
    """
    users_words = set(_words(config))

    def respelled(token: re.Match[str]) -> str:
        word = token["word"]
        if word is None or word in users_words:
            return token[0]
        if token["equals"]:
            return f"{keys[word]}: " if word in keys else token[0]
        return word if word in _PROSE else keys.get(word) or _CONSTANTS.get(word, word)

    return _TOKEN.sub(respelled, message)


def _words(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from re.findall(r"\w+", value)
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _words(item)
