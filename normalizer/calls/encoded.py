"""Objects that a log keeps as text inside a string."""

import re
from typing import Any

from normalizer.errors import InputError
from normalizer.formats.paths import opened
from normalizer.reading.events import STREAM
from normalizer.reading.paste import read_text

_HOLDS_USAGE = re.compile(
    r"""(?:usage\w{0,9}|_tokens|Tokens|TokenCount|eval_count|billed_units)["']?\s?[:=]\s?[{\d]"""
    r"|usage=\w{1,60}\("
)


def decoded(text: str, is_a_body: bool) -> tuple[Any, bool]:
    """What a string holds, and whether it is plain JSON. A body may be a repr or a stream too."""
    if not text.startswith(STREAM) and (value := opened(text)) is not text:
        return value, True
    if not (is_a_body or text.startswith(STREAM)) or not re.search("[{(]", text):
        return None, False
    if not _HOLDS_USAGE.search(text):
        return None, False
    values = read_text(text).values
    if text.startswith(STREAM) and len(values) > 1 and values[-1].cut:
        values.pop()  # the stream itself shows whether its closing usage is missing
    if any(value.fault for value in values):
        # The reader's own message would quote the text, which may be a prompt.
        raise InputError("Usage that is kept as text in a string is cut or broken.")
    return [value.data for value in values], False
