"""What a paste is read into, and how its tokens and loose pairs become values."""

import math
import re
from enum import Enum
from typing import Any, Final

from msgspec import Struct

from normalizer.errors import InputError

MAX_CHARACTERS = 10_000_000
MAX_DEPTH = 100
TOO_DEEP = f"The input is nested more than {MAX_DEPTH} levels deep"

NUMBER = r"(?a)[-+]?(?:0|[1-9]\d{0,2}(?:[,_]\d{3})++|[1-9]\d*+)(\.\d++)?([eE][-+]?\d++)?"
ESCAPE = r"(?s)\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U000[0-9a-fA-F]{5}|.)"
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
CONSTANTS = {"true": True, "True": True, "false": False, "False": False} | dict.fromkeys(
    ["null", "None", "undefined", "nil", "NaN", "nan", "Optional.empty"]
)


class Elided(Enum):
    """Stands for anything the printer hid, such as `[Object]` or `{...}`."""

    ELIDED = "..."


ELIDED: Final = Elided.ELIDED


class Value(Struct):
    """One top-level object or list."""

    data: Any
    line: int
    cut: bool = False  # it broke off before it closed, so its last number may be cut too
    fault: str | None = None  # why and where `data` is incomplete or doubtful


class Parsed(Struct):
    values: list[Value]
    forms: list[str]  # what was recognised, for people
    unread: dict[str, Any] = {}  # counts in the prose around the values, and any table there


class KeyValue(Struct):
    """A key and its value, found outside any brackets."""

    key: str
    value: Value
    indent: int
    lines_apart: int  # from the pair before: 0, 1, or 2 for anything more
    repeats: bool = False  # a protobuf message, whose name may come again
    caption: bool = False  # a plain word before an object, which may be prose


def scalar(token: str) -> Any:
    """A number only when the whole token is one; else a constant, or the token as it stands."""
    if re.fullmatch(r"[1-9]\d{0,2}\.000", token):  # 12, or 12,000 as half the world writes it
        return token
    if len(token) <= 100 and (found := re.fullmatch(NUMBER, token)):
        digits = token.replace(",", "")
        number = float(digits) if found.lastindex else int(digits)
        return number if math.isfinite(number) else token
    return CONSTANTS.get(token, token)


def unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        letter, code = escape[1][0], escape[1][1:]
        return chr(int(code, 16)) if code else ESCAPES.get(letter, letter)

    if "\\" not in text:
        return text
    # The trip through UTF-16 joins surrogate pairs and replaces lone ones.
    halves = re.sub(ESCAPE, character, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def constructed(name: str, arguments: list[Any]) -> Any:
    """What `name(arguments)` stands for, when no argument has a keyword."""
    if name.endswith("Decimal") and len(arguments) == 1 and isinstance(arguments[0], str):
        return scalar(arguments[0])
    return arguments[0] if len(arguments) == 1 else arguments or {}


def is_an_entry(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and isinstance(item[0], str)


def moment(arguments: list[Any], zone: Any) -> str | Elided:
    """A printed `datetime` as ISO text. Only a naive or a UTC one can be known from its repr."""
    from datetime import UTC, datetime

    if zone not in (None, 0, "UTC", "datetime.timezone.utc", "datetime.UTC"):
        return ELIDED
    try:
        naive = datetime(*arguments)  # noqa: DTZ001 (the zone is set below)
    except (TypeError, ValueError, OverflowError):
        return ELIDED
    return naive.replace(tzinfo=None if zone is None else UTC).isoformat()


def gather(pairs: list[KeyValue]) -> list[Value]:
    """Join pairs into objects, starting another wherever a key comes again."""
    found = []
    for group in _split(pairs):
        for part in [[pair] for pair in group] if _are_captions(group) else [group]:
            values = [pair.value for pair in part]
            faults = (value.fault for value in values if value.fault)
            data = {pair.key: pair.value.data for pair in part}
            cut = any(value.cut for value in values)
            found.append(Value(data, values[0].line, cut, next(faults, None)))
    return found


def _split(pairs: list[KeyValue]) -> list[list[KeyValue]]:
    groups = []
    start = 0
    seen: dict[str, int] = {}
    for index, pair in enumerate(pairs):
        earlier = seen.get(pair.key, -1)
        if earlier >= start and pair.key != "...":
            # The new object may open with keys that the last one lacked: part at the widest gap.
            end = max(range(index, earlier, -1), key=lambda at: pairs[at].lines_apart)
            groups.append(pairs[start:end])
            start = end
        seen[pair.key] = index
    return [*groups, pairs[start:]] if pairs else []


def _are_captions(group: list[KeyValue]) -> bool:
    """Whether these are like objects under captions, as in `before: {…}` and `after: {…}`."""
    if not all(pair.caption for pair in group):
        return False
    objects = [pair.value.data for pair in group]
    return bool(set(objects[0]).intersection(*objects[1:]))


def nest(pairs: list[KeyValue]) -> list[KeyValue]:
    """Move indented pairs under the empty key above them, and repeated messages into a list."""
    levels: list[list[KeyValue]] = [[]]

    def close() -> None:
        children = gather(levels.pop())
        parent = levels[-1][-1].value
        if children:
            parent.data = [child.data for child in children] if children[1:] else children[0].data
            parent.cut = any(child.cut for child in children)
            parent.fault = next((child.fault for child in children if child.fault), None)

    for pair in pairs:
        while levels[1:] and pair.indent <= levels[-2][-1].indent:
            close()
        last = levels[-1][-1] if levels[-1] else None
        if last and last.repeats and pair.repeats and last.key == pair.key:
            last.value.data = repeated(last.value.data, pair.value.data)
            last.value.cut |= pair.value.cut
            last.value.fault = last.value.fault or pair.value.fault
        elif last and last.value.data == "" and pair.indent > last.indent:
            if len(levels) >= MAX_DEPTH:
                raise InputError(f"{TOO_DEEP} (line {pair.value.line}).")
            levels.append([pair])
        else:
            levels[-1].append(pair)
    while levels[1:]:
        close()
    return levels[0]


def repeated(earlier: Any, item: Any) -> list[Any]:
    items = earlier if isinstance(earlier, list) else [earlier]
    items.append(item)
    return items
