"""The time of a request, in whatever way a log writes it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

_EARLIEST, _LATEST = 946_684_800, 4_102_444_800  # the years 2000 and 2100
_FIRST, _LAST = float(_EARLIEST), float(_LATEST)  # a float compares with a float far sooner
_EPOCH = datetime.fromtimestamp(0, UTC)
_NOT_A_DATE = "A time field holds text that is not a date."
_OFFSET = re.compile(r":\d\d(\.\d+)? ?([AP]M )?(Z|UTC|GMT|[-+]\d)", re.IGNORECASE)
_from_iso = datetime.fromisoformat


class Local(float):
    """A time that was given without an offset."""

    def in_zone(self, zone: tzinfo) -> float:
        return datetime.fromtimestamp(self, UTC).replace(tzinfo=zone).timestamp()


def seconds(time: Any) -> float:
    """Unix seconds, taking a time without an offset as UTC. Raises ValueError for anything else.

    A date without a time is that day in every zone, not a moment. It comes back negated.
    """
    if isinstance(time, str):
        if time.isdecimal() and 9 < len(time) < 20:
            return seconds(int(time))
        try:
            since = (_from_iso(time) - _EPOCH).total_seconds()  # quicker than timestamp()
        except (ValueError, TypeError):  # not ISO, or without an offset
            return _spelt_otherwise(time)
        if _FIRST <= since < _LAST:
            return since
        time = since
    if _EARLIEST <= time < _LATEST:
        return float(time)
    for per_second in (1_000, 1_000_000, 1_000_000_000):
        if _EARLIEST * per_second <= time < _LATEST * per_second:
            return float(time / per_second)
    raise ValueError("A time is not between the years 2000 and 2100.")


def _spelt_otherwise(text: str) -> float:
    with suppress(ValueError):
        if text[4:5] == "-" and text[5:6].isdigit():
            start = seconds(_from_iso(text).replace(tzinfo=UTC).timestamp())
            return -start if len(text) == 10 else Local(start)
    if len(text) > 40 or not any(map(str.isdigit, text)):
        raise ValueError(_NOT_A_DATE)
    from normalizer.reading.spellings import read_moments

    try:
        moment = read_moments([(0, text)], "")[text]
    except ValueError:
        if re.search(r"[^\W\d]{3}", text):  # the reason would quote those words
            raise ValueError(_NOT_A_DATE) from None
        raise
    start = seconds(moment.start.timestamp())
    if moment.unit != "time":
        return -start
    return start if _OFFSET.search(text) else Local(start)


def moment_of(signed: float) -> tuple[datetime, bool]:
    """When, and whether that stands for a whole day."""
    return datetime.fromtimestamp(abs(int(signed)), UTC), signed < 0
