"""Which days a report covers, and which day and group a cell falls in."""

import datetime as dt
from collections.abc import Iterable
from functools import lru_cache
from math import gcd
from typing import Final

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.ledger.totals import Cell, Grain, Share
from normalizer.money.rates import STANDARD, Rates
from normalizer.reading.spellings import read_moment
from normalizer.record import Kind

KEYS: Final = ("day", "month", "provider", "model", "tier", "region", "dialect")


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
            selection.inside.append(DayCell(cell.kind, start, cell.requests, cell.shares, end=end))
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


def read_day(text: str) -> dt.date | None:
    return read_moment(text).date() if text.strip() else None


def read_zone(name: str) -> dt.tzinfo:
    """A zone by its IANA name in any letter case, or a fixed offset such as +05:30."""
    wanted = name.strip().lower()
    if wanted in ("", "utc", "z"):
        return dt.UTC
    try:
        return dt.datetime.strptime(wanted.removeprefix("utc"), "%z").tzinfo or dt.UTC
    except ValueError:
        from zoneinfo import ZoneInfo, available_timezones

    for known in available_timezones():
        if known.lower() == wanted:
            return ZoneInfo(known)
    raise InputError(f"{name!r} is not a time zone. Give one such as Europe/Berlin or +05:30.")


def group_key(cell: Cell, share: Share, key: str, period: Period) -> str | None:
    """The value of one of `KEYS`, or of a tag."""
    kind = cell.kind
    match key:
        case "model":
            return share.model
        case "day" | "month":
            day = period.day(cell)
            return None if day is None else day.isoformat()[: 10 if key == "day" else 7]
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
