"""What every result on a log says besides its figures, in full or in brief."""

from collections.abc import Iterable
from datetime import UTC

from msgspec.structs import replace

from normalizer.findings import LEVELS, counted
from normalizer.ledger.totals import Flag, Totals
from normalizer.money.period import NO_VALUE, Period
from normalizer.views.document import Notice

_NOUNS = {"skipped-file": "file", "unknown-line": "line", "calls-missing": "total"}
_NOUNS |= {"total-row": "row", "not-a-total": "row", "maybe-a-summary": "sheet"}
_MOST = {"error": 4, "warning": 5, "note": 3}


def is_sound(totals: Totals) -> bool:
    return not any(flag.level == "error" for flag in totals.flags)


def accounting(totals: Totals) -> str:
    lines = totals.lines
    return (
        f"Read {counted(lines.requests, 'request')} and dropped "
        f"{counted(lines.duplicates, 'duplicate')}. Other lines: {lines.not_usage:,} not usage, "
        f"{lines.unreadable:,} unreadable."
    )


def scope(period: Period) -> list[str]:
    """The user's own settings, which a reader of a saved report cannot see."""
    ends = [
        f"{word} {day}" for word, day in (("from", period.since), ("before", period.until)) if day
    ]
    return [
        *([f"Only days {' and '.join(ends)} count."] if ends else []),
        *([f"Days are in {period.zone}."] if period.zone is not UTC else []),
        *([f"Records without a time are put on {period.date}."] if period.date else []),
    ]


def log_notices(totals: Totals) -> list[Notice]:
    return [
        Notice(
            flag.level,
            _flagged(flag),
            places=[(at.file, at.line) for at in flag.places],
            topic=flag.code,
        )
        for flag in totals.flags
    ]


def rate_notes(notes: Iterable[str]) -> list[Notice]:
    """Those that differ only in the model, which is their first word, share a topic."""
    return [Notice("note", note, topic=note.partition(" ")[2]) for note in notes]


def _flagged(flag: Flag) -> str:
    if flag.code == "unreadable":
        return f"{flag.count:,} unreadable, and missing from the totals: {flag.message}"
    noun = _NOUNS.get(flag.code, "request")
    tokens = f", {counted(flag.tokens, 'token')}" if flag.tokens else ""
    return f"{counted(flag.count, noun)}{tokens}: {flag.message}"


def key_cells(keys: tuple[str | None, ...]) -> list[str]:
    return [NO_VALUE if key is None else key for key in keys]


def in_brief(notices: list[Notice]) -> list[Notice]:
    """The first of each topic, with one place, and only a few of each level."""
    topics: dict[object, list[Notice]] = {}
    for notice in sorted(notices, key=lambda notice: LEVELS.index(notice.level)):
        topics.setdefault((notice.level, notice.topic or notice.title), []).append(notice)
    brief: list[Notice] = []
    hidden: dict[str, int] = {}
    for first, *more in topics.values():
        if sum(shown.level == first.level for shown in brief) < _MOST[first.level]:
            title = first.title + f" ({len(more):,} more like this.)" * bool(more)
            brief.append(replace(first, title=title, places=first.places[:1]))
        else:
            hidden[first.level] = hidden.get(first.level, 0) + 1 + len(more)
    if len(brief) < len(notices):
        others = " and ".join(counted(n, f"more {level}") for level, n in hidden.items())
        title = f"--details shows all{f', with {others}' * bool(others)}."
        brief.append(Notice("note", title))
    return brief
