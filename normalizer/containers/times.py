"""The time of a request, in whatever way a log writes it."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_EARLIEST, _LATEST = 946_684_800, 4_102_444_800  # the years 2000 and 2100
_EPOCH = datetime.fromtimestamp(0, UTC)
_from_iso = datetime.fromisoformat


def seconds(time: Any) -> int:
    """Unix seconds, taking a time without an offset as UTC. Raises ValueError for anything else.

    A date without a time is that day in every zone, not a moment. It comes back negated.
    """
    if isinstance(time, str):
        try:
            since = _from_iso(time) - _EPOCH
            time = since.days * 86_400 + since.seconds  # quicker than timestamp()
        except (ValueError, TypeError):  # not ISO, or without an offset
            return _spelt_otherwise(time)
    if _EARLIEST <= time < _LATEST:
        return int(time)
    for per_second in (1_000, 1_000_000, 1_000_000_000):
        if _EARLIEST * per_second <= time < _LATEST * per_second:
            return int(time // per_second)
    raise ValueError("A time is not between the years 2000 and 2100.")


def _spelt_otherwise(text: str) -> int:
    if text.isdecimal() and 9 < len(text) < 20:
        return seconds(int(text))
    with suppress(ValueError):
        if text[4:5] == "-" and text[5:6].isdigit():
            start = seconds(_from_iso(text).replace(tzinfo=UTC).timestamp())
            return -start if len(text) == 10 else start
    if len(text) > 40 or not any(map(str.isdigit, text)):
        raise ValueError("A time field holds text that is not a date.")
    from normalizer.reading.spellings import read_moments

    moment = read_moments([(0, text)], "")[text]
    start = seconds(moment.start.timestamp())
    return start if moment.unit == "time" else -start


def moment_of(time: Any) -> tuple[datetime, bool]:
    """When, and whether that stands for a whole day."""
    signed = seconds(time)
    return datetime.fromtimestamp(abs(signed), UTC), signed < 0
