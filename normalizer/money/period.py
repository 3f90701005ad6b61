"""Which days a report covers, and which day and group a cell falls in."""

import datetime as dt
import re
import time
from collections.abc import Iterable
from functools import lru_cache
from math import gcd
from typing import Final

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.ledger.totals import Cell, Grain, Share
from normalizer.money.layers import Rates
from normalizer.money.rates import STANDARD
from normalizer.reading.spellings import read_moment
from normalizer.record import Kind

KEYS: Final = (
    "day",
    "week",
    "month",
    "provider",
    "model",
    "served_model",
    "tier",
    "region",
    "dialect",
)
NO_VALUE: Final = "(none)"
OTHERS: Final = "(others)"
DATE_KEYS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


class DayCell(Cell):
    """A cell of which only the day is known: from `time` until `end`."""

    end: int = 0


class Period(Struct, frozen=True):
    zone: dt.tzinfo = dt.UTC
    since: dt.date | None = None  # inclusive
    until: dt.date | None = None  # exclusive
    date: dt.date | None = None  # the day of records without a time

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise InputError(
                f"The range from {self.since} until {self.until} is empty: its end is exclusive."
            )

    def day(self, cell: Cell) -> dt.date | None:
        if cell.time is None:
            return self.date
        return _day(cell.time, dt.UTC if cell.date_only else self.zone)

    def midnight(self, day: dt.date) -> int:
        """The day's start in Unix seconds."""
        return int(dt.datetime.combine(day, dt.time(), self.zone).timestamp())


class Selection(Struct):
    inside: list[Cell]
    outside: list[Cell]
    undated: list[Cell]  # without a time or a given date, so a range cannot place them


@lru_cache(maxsize=65_536)
def _day(time: int, zone: dt.tzinfo) -> dt.date:
    return dt.datetime.fromtimestamp(time, zone).date()


def select(cells: Iterable[Cell], period: Period) -> Selection:
    selection = Selection([], [], [])
    since, until = period.since or dt.date.min, period.until or dt.date.max
    for cell in cells:
        day = period.day(cell)
        if day is None:
            (selection.undated if period.since or period.until else selection.inside).append(cell)
        elif not since <= day < until:
            selection.outside.append(cell)
        elif cell.time is None or cell.date_only:
            start, end = period.midnight(day), period.midnight(day + dt.timedelta(1))
            fields = cell.kind, start, cell.requests, cell.shares
            selection.inside.append(DayCell(*fields, slices=cell.slices, end=end))
        else:
            selection.inside.append(cell)
    return selection


def grain(rates: Rates | None, period: Period, kinds: Iterable[Kind]) -> Grain:
    """The coarsest sums in which no cell straddles a change of rate or a midnight in the zone."""
    needed = rates.grain(kinds) if rates else Grain()
    offsets = {
        dt.datetime(year, month, 1, tzinfo=period.zone).utcoffset() or dt.timedelta()
        for year in range(2018, 2040)
        for month in range(1, 13)
    }
    return Grain(gcd(needed.seconds, *(int(o.total_seconds()) for o in offsets)), needed.sizes)


def read_keys(texts: Iterable[str]) -> list[str]:
    """Each text may name several, with commas."""
    keys = (key.strip() for text in texts for key in text.split(","))
    return list(dict.fromkeys(key.lower() if key.lower() in KEYS else key for key in keys if key))


def read_day(text: str, zone: dt.tzinfo = dt.UTC) -> dt.date | None:
    """A date, or a day relative to today in the zone: 7d is the first of the last seven days."""
    today, word = dt.datetime.now(zone).date(), re.sub(r"[\s_]+", "-", text.strip().lower())
    monday, first = today - dt.timedelta(today.weekday()), today.replace(day=1)
    if ago := re.fullmatch(r"([1-9]\d{0,3})-?(d|w)(?:ays?|eeks?)?(-ago)?", word):
        return today - dt.timedelta(int(ago[1]) * (7 if ago[2] == "w" else 1) - (not ago[3]))
    named = {
        "today": today,
        "yesterday": today - dt.timedelta(1),
        "this-week": monday,
        "last-week": monday - dt.timedelta(7),
        "this-month": first,
        "last-month": (first - dt.timedelta(1)).replace(day=1),
    }
    return named.get(word) or (read_moment(text).date() if word else None)


def read_zone(name: str) -> dt.tzinfo:
    """An IANA name in any letter case, an offset such as UTC+2 or +05:30, or "local"."""
    wanted = name.strip().lower()
    if wanted in ("", "utc", "z"):
        return dt.UTC
    if wanted == "local":
        return _local_zone()
    offset = re.fullmatch(r"(?:utc|gmt)? ?([-+−]) ?([01]?\d)(?::?([0-5]\d))?", wanted)
    if offset:
        ahead = dt.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return dt.timezone(ahead if offset[1] == "+" else -ahead)
    from zoneinfo import ZoneInfo, available_timezones

    for known in available_timezones():
        if known.lower() == wanted:
            return ZoneInfo(known)
    raise InputError(f"{name!r} is not a time zone. Give one such as Europe/Berlin or +05:30.")


def read_log_zone(name: str | None) -> dt.tzinfo | None:
    return read_zone(name) if name else None


def _local_zone() -> dt.tzinfo:
    from dateutil.tz import tzlocal

    class Local(tzlocal):
        __hash__ = object.__hash__  # type: ignore[assignment]

        def __str__(self) -> str:
            return f"local time ({'/'.join(dict.fromkeys(time.tzname))})"

        def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
            return _local_zone, ()  # for the processes that read a log

    return Local()


def days_of(cells: Iterable[Cell], period: Period) -> tuple[dt.date, dt.date] | None:
    """The first and the last day with a request, within the range."""
    days = {day for cell in select(cells, period).inside if (day := period.day(cell))}
    return (min(days), max(days)) if days else None


def group_key(cell: Cell, share: Share, key: str, period: Period) -> str | None:
    """The value of one of `KEYS`, or of a tag."""
    kind = cell.kind
    match key:
        case "model":
            return share.model
        case "served_model":
            return kind.served if kind.served and share.model == kind.models[0] else share.model
        case "day" | "week" | "month":
            day = period.day(cell)
            return day.strftime(DATE_KEYS[key]) if day else None
        case "provider":
            return kind.provider
        case "tier":
            return kind.tier or STANDARD
        case "region" if kind.region:
            return kind.region
        case "dialect":
            return kind.dialect
    for name, value in kind.tags:
        if name == key:
            return value
    return None
