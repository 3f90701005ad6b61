"""Objects that a log keeps as text inside a string."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from normalizer.errors import InputError
from normalizer.reading.paste import MAX_CHARACTERS, is_too_deep, read_text

_HOLDS_USAGE = re.compile(
    r"""(?:usage\w{0,9}|_tokens|Tokens|TokenCount|eval_count|billed_units)["']?\s?[:=]\s?[{\d]|usage=\w{1,60}\("""
)
_STREAM = ("data:", "event:")


def decoded(text: str, is_usage: bool = False) -> list[Any]:
    """The objects in a string that holds usage as JSON, a repr or a stream. Prose is left alone."""
    if not re.search("[{(]", text) or not (is_usage or _HOLDS_USAGE.search(text)):
        return []
    if text.startswith("{") and len(text) < MAX_CHARACTERS and not is_too_deep(text):
        with suppress(ValueError):
            return [msgspec.json.decode(str(text))]
    values = read_text(text).values
    if text.startswith(_STREAM) and len(values) > 1 and values[-1].cut:
        values.pop()  # the stream itself shows whether its closing usage is missing
    if any(value.fault for value in values):
        # The reader's own message would quote the text, which may be a prompt.
        raise InputError("Usage that is kept as text in a string is cut or broken.")
    return [value.data for value in values]
