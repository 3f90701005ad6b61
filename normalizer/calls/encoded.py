"""Objects that a log keeps as text inside a string, and telling cheaply that bytes hold none."""

import re
from collections.abc import Iterator
from typing import Any

from normalizer.errors import InputError
from normalizer.formats.paths import opened
from normalizer.formats.sources.registry import SOURCES
from normalizer.reading.paste import read_text

_HOLDS_USAGE = re.compile(
    r"""(?:usage\w{0,9}|_tokens|Tokens|TokenCount|eval_count|billed_units)["']?\s?[:=]\s?[{\d]"""
    r"|usage=\w{1,60}\("
)
_STREAM = ("data:", "event:")
_AS_A_KEY = rb"""[\w.-]{0,60}+(?<!_ms)(?:\\*["'])?\s?(?:[:=]|,\s*\\*"value)"""
# Each starts with a word, which makes it far quicker to search for than their union.
_COUNTS = [
    re.compile(pattern).search
    for pattern in (
        rb"token(?<!max_token)(?<!maxtoken)(?<!max_output_token)(?<!max_completion_token)"
        + _AS_A_KEY,
        rb"usage(?<!include_usage)" + _AS_A_KEY,
        *(rb"eval_count", rb"input_fresh", rb"chat\.completion", rb"starteddatetime"),
        rb'"(?:output|completion|candidates|total)\\*"\s*:\s*\d',
    )
]


def _context_words() -> Iterator[str]:
    """One for each kind of line that has no counts, but bears on other lines."""
    for source in SOURCES.values():
        if "parent" in source.facts:
            yield from re.findall(r"parent\w+", source.facts["parent"])
        else:
            lines = (line for line in source.lines if line.meaning == "context")
            yield from (max(re.findall(r"[\w.]+", line.when)[::-1], key=len) for line in lines)


_CONTEXT = "|".join(re.escape(word.lower()) for word in sorted({*_context_words()}))
_COUNTS_OR_CONTEXT = [*_COUNTS, re.compile(rf'"(?:{_CONTEXT})[\\"]'.encode()).search]


def may_hold_counts(data: bytes, or_context: bool = True) -> bool:
    """False only where no search of this JSON could find a call, or what a later call needs."""
    if 123 not in data and 40 not in data:  # { and (
        return False
    lower = data.lower()
    for search in _COUNTS_OR_CONTEXT if or_context else _COUNTS:  # noqa: SIM110 (any() is slower)
        if search(lower):
            return True
    return False


def decoded(text: str, is_a_body: bool) -> tuple[Any, bool]:
    """What a string holds, and whether it is plain JSON. A body may be a repr or a stream too."""
    if (value := opened(text)) is not text:
        return value, True
    if not (is_a_body or text.startswith(_STREAM)) or not re.search("[{(]", text):
        return None, False
    if not _HOLDS_USAGE.search(text):
        return None, False
    values = read_text(text).values
    if text.startswith(_STREAM) and len(values) > 1 and values[-1].cut:
        values.pop()  # the stream itself shows whether its closing usage is missing
    if any(value.fault for value in values):
        # The reader's own message would quote the text, which may be a prompt.
        raise InputError("Usage that is kept as text in a string is cut or broken.")
    return [value.data for value in values], False
