"""One entry of a log as plain values: strict JSON, or else whatever a paste may be."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from normalizer.errors import InputError
from normalizer.reading.paste import read_text
from normalizer.reading.values import MAX_CHARACTERS, TOO_DEEP

NOT_JSON = "The line is not whole JSON. It may be cut."
_MENTIONS_USAGE = re.compile(rb"token|usage|eval_count|^data:", re.IGNORECASE)
COUNT = re.compile(rb"(?:tokens?|token_?count|eval_count)\W{1,5}\d", re.IGNORECASE)
_FRAMING = re.compile(rb"\s*(event:|id:|retry:|: [\w -]*$|data: ?\[DONE\]|# |// |```)")
_LOGGED_AT = re.compile(
    rb"[^{\"']{0,40}?(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?) ?(Z|[-+]\d\d:?\d\d)?"
)
_OBJECT = re.compile(rb"""\{\s?["']""")
_STRINGS = re.compile(r"""(?<!\w)(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')""")


def without_prefix(entry: bytes) -> bytes:
    """A logger's line as JSON: its time, and the object that follows it, if any."""
    if entry.lstrip().startswith(b"{") or not (time := _LOGGED_AT.match(entry)):
        return entry
    if found := _OBJECT.search(entry):
        whole = entry[found.start() : entry.rfind(b"}") + 1]
        # Text after the last brace is the logger's own, unless it is the rest of a cut object.
        if whole and not entry[found.start() + len(whole) :].lstrip().startswith((b",", b"]")):
            return b'{"logged_at":"%b%b","line":%b}' % (time[1], time[2] or b"", whole)
    return entry if found or _MENTIONS_USAGE.search(entry) else b"{}"


def shows_a_log(head: bytes) -> bool:
    """Whether lines that are not plain JSON are a logger's or a stream's, and not prose or code."""
    lines = [line for line in head.splitlines() if line.strip()]
    timed = (line for line in lines if _LOGGED_AT.match(line))
    objects = sum(bool(_OBJECT.search(line)) and line.rstrip().endswith(b"}") for line in lines)
    has_counts = any(map(COUNT.search, lines))
    return any(map(COUNT.search, timed)) or (has_counts and 3 * objects >= len(lines))


def values_in(entry: bytes) -> list[Any]:
    if entry.startswith(b"\0"):  # as a crash or a rotation leaves them
        return values_in(rest) if (rest := entry.lstrip(b"\0").strip()) else []
    try:
        with suppress(ValueError):
            if not isinstance(value := msgspec.json.decode(entry), str):
                return [value]
        if _FRAMING.match(entry):
            return []
        if (bare := without_prefix(entry)) is not entry:
            return values_in(bare)
        text = entry.decode(errors="replace")
        with suppress(ValueError):
            # NaN, a stray byte or half of an emoji in a reply's text takes nothing from its counts.
            value = json.loads(text, parse_constant=lambda _: None)
            if not isinstance(value, str):
                return [json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))]
    except RecursionError:
        raise InputError(f"{TOO_DEEP}.") from None
    could_be_read = _MENTIONS_USAGE.search(entry) or entry.rstrip().endswith(b"}")
    if could_be_read and len(text) < MAX_CHARACTERS and _is_whole(text):
        # The reader's own messages quote the text, which may be a prompt.
        with suppress(InputError):
            values = read_text(text).values
            if not any(value.fault for value in values):
                return [value.data for value in values]
    raise InputError(NOT_JSON)


def _is_whole(text: str) -> bool:
    """The tail of a cut line can look like a fragment that holds usage, but has lost its id."""
    for view in (text, _STRINGS.sub("", text)):
        braces = re.findall("[{}]", view)
        if braces[:1] != ["}"] and braces.count("}") <= braces.count("{"):
            return bool(braces) or view is text
    return False
