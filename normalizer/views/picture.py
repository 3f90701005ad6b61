"""Each provider's fields, laid over the same five buckets."""

from itertools import groupby

from msgspec import Struct

from normalizer.counting.gather import gather
from normalizer.counting.writing import by_role
from normalizer.counting.wrong_sums import field_names
from normalizer.counts import BUCKETS, Counts
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.record import Usage
from normalizer.views.document import Bar

_REFERENCES = {"openai-chat": "OpenAI", "anthropic": "Anthropic", "gemini": "Gemini"}
_COLUMN = {"read": 1, "write": 2, "reasoning": 4}


class Bracket(Struct):
    name: str
    value: int
    columns: list[int]  # neighbouring buckets, by their index
    counted: int | None = None  # what those buckets hold, where the pasted field says otherwise


class Band(Struct):
    title: str
    is_own: bool
    lines: list[list[Bracket]]


def proportions(counts: Counts) -> list[Bar]:
    """To scale, however small a bucket is. The labels stand apart from it."""
    bars, start = [], 0.0
    for bucket, tokens in zip(BUCKETS, counts.buckets, strict=True):
        if tokens:
            bars.append(Bar(start, width := 100 * tokens / counts.total, colour=bucket))
            start += width
    return bars


def layers(record: Usage, reported: set[str]) -> list[Band]:
    """The pasted format, with the `reported` buckets' fields; then how the others would say it."""
    own = DIALECTS.get(record.dialect)
    found = []
    if own:
        roles = {role for role, column in _COLUMN.items() if BUCKETS[column] in reported}
        names = field_names(record)
        lines = _lines(by_role(record, record.beside), names, record.beside, roles)
        stated = gather(record.raw, own, [])
        for role, name in names.items():
            for bracket in (bracket for line in lines for bracket in line):
                if bracket.name == name and stated.get(role, bracket.value) != bracket.value:
                    bracket.value, bracket.counted = stated[role], bracket.value
        found.append(Band(own.title, True, lines))
    for name, title in _REFERENCES.items():
        if name != record.dialect:
            dialect = DIALECTS[name]
            names = {
                role: path
                for role in ("input", "output", *_COLUMN)
                if (path := dialect.name_of(role))
            }
            lines = _lines(by_role(record, dialect.beside), names, dialect.beside, set(names))
            found.append(Band(title, False, lines[-1:]))
    return found


def _lines(
    said: dict[str, int], names: dict[str, str], beside: tuple[str, ...], roles: set[str]
) -> list[list[Bracket]]:
    """A line for the counts that are inside a headline, and one for those that add up."""
    inner: list[Bracket] = []
    outer: list[Bracket] = []
    if said["tool_use"] and "tool_use" in beside and "tool_use" in names:
        inner.append(Bracket(f"+ {names['tool_use']}", said["tool_use"], [0]))
    for role, column in _COLUMN.items():
        if role in roles:
            line = outer if role in beside else inner
            line.append(Bracket(names[role], said[role], [column]))
    for headline, first, parts in (("input", 0, ("read", "write")), ("output", 3, ("reasoning",))):
        columns = [first, *(_COLUMN[role] for role in parts if role not in beside)]
        for _, run in groupby(enumerate(columns), key=lambda pair: pair[1] - pair[0]):
            outer.append(Bracket(names[headline], said[headline], [column for _, column in run]))
    return [sorted(line, key=lambda bracket: bracket.columns) for line in (inner, outer) if line]
