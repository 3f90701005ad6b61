"""The small language in which declarations point into an object, and say what must hold of it.

A path is keys joined by `/`, and a number in it is an index. It also leads into JSON in a string.
In a condition, a space means "and". `a` holds if there is a value, `!a` if there is none, and
`a=x|y` if it is one of those, in any letter case; `a=null` asks for a key whose value is null.
A `/` in a key, or a space in a value, is escaped as in a URL.
"""

from contextlib import suppress
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from normalizer.reading.events import STREAM, usage_events
from normalizer.reading.paste import is_too_deep

Node = dict[str, Any]
KeyPath = tuple[str | int, ...]


@cache
def path_of(text: str) -> KeyPath:
    steps = filter(None, text.split("/"))
    return tuple(int(step) if step.isdecimal() else unquote(step) for step in steps)


@lru_cache(maxsize=8)
def _json_in(text: str) -> Any:
    with suppress(ValueError):
        held = usage_events(text) if text.startswith(STREAM) else text
        return None if not held or is_too_deep(held) else msgspec.json.decode(held)
    return None


def opened(value: Any) -> Any:
    """A string that holds JSON or a stream, as that. Anything else as it is."""
    if (
        type(value) is str
        and value.startswith(("{", "[", *STREAM))
        and (held := _json_in(value)) is not None
    ):
        return held
    return value


def at(value: Any, path: KeyPath) -> Any:
    """What lies at a path, or None."""
    for step in path:
        if type(value) is not dict:
            value = opened(value)
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def unquoted(value: Any) -> Any:
    """Some tracers write each value as JSON, and so each word in quotes."""
    return value[1:-1] if type(value) is str and value[:1] == '"' == value[-1] else value


class Test(Struct, frozen=True):
    path: KeyPath
    values: frozenset[str]  # empty: any value
    wanted: bool

    def holds(self, node: Node) -> bool:
        value = at(node, self.path)
        if not self.values:
            return (value is not None) == self.wanted
        if value is None:
            holder = at(node, self.path[:-1]) if "null" in self.values else None
            return (isinstance(holder, dict) and self.path[-1] in holder) == self.wanted
        is_one = isinstance(value, (str, int)) and str(unquoted(value)).lower() in self.values
        is_one = is_one or (value == 1 and "true" in self.values)  # as a database keeps it
        return is_one == self.wanted


@cache
def tests_of(condition: str) -> tuple[Test, ...]:
    terms = (term.partition("=") for term in condition.split())
    return tuple(
        Test(
            path_of(path.lstrip("!")),
            frozenset(unquote(values).lower().split("|")) - {""},
            path[0] != "!",
        )
        for path, _, values in terms
    )


def holds(condition: str, node: Node) -> bool:
    return all(test.holds(node) for test in tests_of(condition))
