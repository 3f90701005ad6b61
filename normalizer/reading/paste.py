"""Anything pasted, read into plain values. Knows nothing of providers and evaluates nothing."""

import json
import re
from itertools import accumulate
from typing import Any

import msgspec

from normalizer.errors import InputError
from normalizer.reading.values import ELIDED, MAX_CHARACTERS, MAX_DEPTH, Elided, Parsed, Value

__all__ = ["ELIDED", "MAX_CHARACTERS", "MAX_DEPTH", "Elided", "Parsed", "Value", "read_text"]

# Left as text, so that strict JSON never pays for compiling them.
_INVISIBLE = r"\x1b\[[0-9;]*+[A-Za-z]|[\ufeff\u200b]"
_LOG_PREFIX = r"""(?mx)^(?:[ ]?(?:
      (?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d++)?(?:Z|[+-]\d\d:?\d\d)?
    | (?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)(?::[\w.]++:|:)?
      (?:(?=\s)|(?<=:))
    | \[(?![A-Z][a-z]++\]\s*+[]}])\w(?:[^][{}"'=:\n]|:(?![ ])){0,80}+\](?=[ ])
    | [\w.-]{1,80}[-_]\d++[ ]++\|
    | >(?=\s)
))++"""
_CLOSING_LINE = r"""(?m)^(?![ \t]*+(?:\#|//))
    ((?:[^][(){}"'\n]|\[[^][\n]{0,80}+\](?=.)|\([^()\n]{0,80}+\)(?=.)){1,200}+)[])}],?$"""
_SIDES = (
    r"(?i)input|prompt|request_?tok|(?<![a-z])(?:tokens)?in\b",
    r"(?i)output|completion|candidates|response|generat|predicted|eval_count|out\b",
)


def read_text(text: str) -> Parsed:
    """Every object and list in `text`, in order. Strings inside them are left unopened."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text is longer than the limit of {MAX_CHARACTERS:,} characters.")
    if not text.strip():
        raise InputError("The text is empty.")
    text = text.encode(errors="replace").decode()  # drops lone surrogates
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    reading = _read_strict(text) or _read_tolerant(text)
    if not reading.values:
        raise InputError("The text holds no JSON, printed object or `key: value` line.")
    return reading


def _read_strict(text: str) -> Parsed | None:
    """JSON, JSON Lines or events of JSON. Whatever is in doubt is left to the tolerant reader."""
    if (data := _decode(text)) is not None:
        blank = len(text) - len(text.lstrip())
        return Parsed([Value(data, text.count("\n", 0, blank) + 1)], ["JSON"])
    values = []
    events = text.startswith("data:") or "\ndata:" in text
    for number, line in enumerate(text.split("\n"), 1):
        if events and line.startswith(("event:", "id:", "retry:", ":")):
            continue
        payload = line.removeprefix("data:").strip()
        if payload not in ("", "[DONE]"):
            if (data := _decode(payload)) is None:
                return None
            values.append(Value(data, number))
    return Parsed(values, ["server-sent events" if events else "JSON Lines"])


def _decode(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")) or is_too_deep(text):
        return None
    try:
        data = msgspec.json.decode(text)
        json.loads(text, object_pairs_hook=_refuse_repeats)  # msgspec lets the last key win
    except (ValueError, msgspec.DecodeError):
        return None
    return data


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key repeats")


def is_too_deep(text: str) -> bool:
    """Measured before decoding, because in a browser a stack overflow ends the interpreter."""
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return False
    brackets = re.sub(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]++', "", text)
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
    return any(depth > MAX_DEPTH for depth in depths)


def _read_tolerant(text: str) -> Parsed:
    """Printed objects, or else tables, or else sentences. One never adds to another."""
    from normalizer.reading.grids import objects_of, tables_in
    from normalizer.reading.php import without_php
    from normalizer.reading.sentences import counts_in, sentences
    from normalizer.reading.tolerant import TolerantReader

    text = re.sub("[\u00a0\u2007\u2009\u202f]", " ", re.sub(_INVISIBLE, "", text))
    plain = without_php(text)
    tables, rest = tables_in(plain) if "\n" in plain.strip() else ([], plain)
    bare = _without_shared_prefix(re.sub(_LOG_PREFIX, _blank, rest))
    reader = TolerantReader(bare)
    reading = reader.read()
    if plain != text:
        reading.forms = ["a PHP dump"]
    if _states_a_call(reading):
        lines = reader.prose()[:100_000].split("\n")
        said = (
            count for line in lines if re.search(r"\d", line) for count in counts_in(line[:400])
        )
        reading.unread = {count.field: count.number for count in said if count.field}
        reading.unread |= {"a table": None} if tables else {}
    elif rows := "\n".join(row for table in tables for row in objects_of(table)):
        reading = Parsed(TolerantReader(rows).read().values, ["a table"])
    elif calls := sentences(bare):
        reading = Parsed(TolerantReader(calls).read().values, ["a sentence"])
    elif tables and not reading.values:
        raise InputError("The table holds prices, limits or averages, and no call's counts.")
    if bare != rest:
        reading.forms.append("log prefix")
    return reading


def _states_a_call(reading: Parsed) -> bool:
    """Whether some key that names an input, and one that names an output, hold numbers."""
    text = msgspec.json.encode([value.data for value in reading.values], enc_hook=str).decode()
    keys = " ".join(re.findall(r'"([^"]{1,200}+)":(?:\d++[]},]|"\d++")', text))
    return all(re.search(side, keys) for side in _SIDES)


def _without_shared_prefix(text: str) -> str:
    """What stands before a lone closing bracket, and on the two lines above it, is a prefix."""
    closers = [found for found in re.finditer(_CLOSING_LINE, text, re.X) if found[1].strip()]
    if not closers:
        return text
    literal = re.escape(" ".join(closers[-1][1].split()))
    prefix = r"[ \t]*+" + re.sub(r"\d+", r"\\d++", literal).replace(r"\ ", r"[ \t]++")
    above = text[: closers[-1].start()].rsplit("\n", 3)[-3:-1]
    if len(above) == 2 and all(re.match(prefix, line) for line in above):
        return re.sub(f"(?m)^{prefix}", _blank, text)
    return text


def _blank(found: re.Match[str]) -> str:
    """Spaces in its place, so that a message's column is still the user's."""
    return " " * len(found[0])
