"""Telling cheaply that some JSON holds no call."""

import re
from collections.abc import Iterator
from functools import lru_cache

from normalizer.formats.sources.registry import SOURCES

_AS_A_KEY = rb"""[\w.-]{0,60}+(?<!_ms)(?:\\*["'])?\s?(?:[:=]|,\s*\\*"value)"""
# Each starts with a word, which makes it far quicker to search for than their union.
_COUNTS = [
    re.compile(pattern).search
    for pattern in (
        rb"token(?<!max_token)(?<!maxtoken)(?<!max_output_token)(?<!max_completion_token)"
        + _AS_A_KEY,
        rb"usage(?<!include_usage)" + _AS_A_KEY,
        *(rb"eval_count", rb"input_fresh", rb"chat\.completion", rb"starteddatetime"),
        rb'"(?:output|completion|candidates|total)\\*"\s*:\s*[\d,}.]',
    )
]


def _context_words() -> Iterator[str]:
    """A pattern for each kind of line that has no counts, but bears on other lines."""
    for source in SOURCES.values():
        if "parent" in source.facts:
            yield from re.findall(r"parent\w+", source.facts["parent"])
        else:
            for line in (x for x in source.lines if x.meaning == "context" and x.facts):
                word = max(re.findall(r"[\w.]+", line.when)[::-1], key=len)
                # As a key, a word such as `session` is in any log.
                yield re.escape(word) + r'(?!\\*"\s*:)' * (f"={word}" in line.when)


_CONTEXT = "|".join(sorted({*_context_words()})).lower()
_COUNTS_OR_CONTEXT = [*_COUNTS, re.compile(rf'"(?:{_CONTEXT})[\\"]'.encode()).search]


def may_hold_counts(data: bytes, or_context: bool = True) -> bool:
    """False only where no search of this JSON could find a call, or what a later call needs."""
    start = data.find(b"{")
    if 40 in data:  # a repr, in round brackets
        start = 0
    elif start < 0:
        return False
    data = data[start:]
    if len(data) < 600:  # without its digits, a short text has often been seen before
        return _remembered(data.translate(None, b"0123456789"), or_context)
    return _has_a_word(data, or_context)


def _has_a_word(data: bytes, or_context: bool) -> bool:
    lower = data.lower()
    for search in _COUNTS_OR_CONTEXT if or_context else _COUNTS:  # noqa: SIM110 (any() is slower)
        if search(lower):
            return True
    return False


_remembered = lru_cache(maxsize=4096)(_has_a_word)


def may_hold_a_reply(data: bytes) -> bool:
    """The same for a prompt, where only a usage object beside a model's name would count."""
    return b'"model' in data and may_hold_counts(data)
