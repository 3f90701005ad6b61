"""Objects that a log keeps as text inside a string."""

from typing import Any

from normalizer.errors import InputError
from normalizer.reading.paste import read_text


def decoded(text: str, is_usage: bool = False) -> list[Any]:
    """The objects in a string that holds JSON or a stream. Prose is left alone."""
    looks_encoded = text.lstrip().startswith(("{", "[{", "[\n", "data:", "event:"))
    if not (looks_encoded or (is_usage and "(" in text)):
        return []
    matters = is_usage or "usage" in text
    try:
        values = read_text(text).values
    except InputError:
        if matters:
            raise
        return []
    for value in values:
        if value.fault and matters:
            raise InputError(f"In JSON that is kept as a string: {value.fault}")
    return [value.data for value in values]
