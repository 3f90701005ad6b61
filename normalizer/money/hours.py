"""Hours of the week, for off-peak rates."""

import re
from collections.abc import Iterable

from normalizer.ledger.totals import DAY

Hours = tuple[tuple[int, int], ...]  # spans of seconds from Monday 00:00 UTC; the end is exclusive

EVERY_DAY = range(1, 8)
_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CLOCK = r"(\d\d?)(?::([0-5]\d))?(?::([0-5]\d))?Z?"


def in_hours(hours: Hours, time: int) -> bool:
    second = (time + 3 * DAY) % (7 * DAY)  # the epoch fell on a Thursday
    return any(start <= second < end for start, end in hours)


def read_hours(clock: str, weekdays: Iterable[int] = EVERY_DAY, offset: int = 0) -> Hours:
    """Spans such as "16:30-00:30" on the given days (1 is Monday). Equal ends mean all day.

    The clock is UTC. The weekdays are those of a zone `offset` seconds ahead of it.
    """
    spans = []
    for text in _items(clock) or ["0-0"]:
        match = re.fullmatch(f"{_CLOCK}-{_CLOCK}", text)
        parts = [int(part) for part in match.groups("0")] if match else []
        ends = [parts[i] * 3600 + parts[i + 1] * 60 + parts[i + 2] for i in range(0, len(parts), 3)]
        if not ends or max(ends) > DAY:
            raise ValueError(f"{text!r} is not a span of hours such as 16:30-00:30")
        start, end = ends
        spans += [(start, end)] if start < end else [(0, end), (start, DAY)]
    midnights = [(day - 1 + week) * DAY - offset for day in weekdays for week in (-7, 0, 7)]
    shared = (
        (max(day * DAY + start, midnight), min(day * DAY + end, midnight + DAY))
        for day in range(7)
        for start, end in spans
        for midnight in midnights
    )
    return tuple((start, end) for start, end in shared if start < end)


def read_weekdays(text: str) -> list[int]:
    """Days such as "Mon-Fri", "sat sun" or "1-5". Nothing means every day."""
    days = []
    for item in _items(text.lower()) or ["1-7"]:
        first, _, last = item.partition("-")
        start, end = _weekday(first), _weekday(last or first)
        days += [(start + step) % 7 + 1 for step in range((end - start) % 7 + 1)]
    return days


def _weekday(text: str) -> int:
    for index, name in enumerate(_NAMES):
        if text == str(index + 1) or (len(text) >= 3 and name.startswith(text)):
            return index
    raise ValueError(f"{text!r} is not a weekday such as Mon, or 1 for Monday")


def _items(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", text))


def write_hours(hours: Hours) -> list[tuple[str, str]]:
    """Clock spans, each with the weekdays that have them. No hours give one empty pair."""
    clocks: dict[str, list[str]] = {}
    for day in range(7):
        spans = ((max(a - day * DAY, 0), min(b - day * DAY, DAY)) for a, b in sorted(hours))
        clock = " ".join(f"{_clock(start)}-{_clock(end)}" for start, end in spans if start < end)
        clocks.setdefault(clock, []).append(_NAMES[day][:3])
    rows = [(clock, " ".join(days) * (len(days) < 7)) for clock, days in clocks.items() if clock]
    return rows or [("", "")]


def _clock(second: int) -> str:
    return f"{second // 3600:02}:{second // 60 % 60:02}"
