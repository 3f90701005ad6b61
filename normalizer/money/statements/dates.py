"""A statement's dates. Where they can be read in two ways, the log's days choose."""

import re
from collections.abc import Collection
from datetime import date

from normalizer.errors import InputError
from normalizer.reading.spellings import DAY_ORDERS, AmbiguousError, Moment, read_moments

Dates = dict[str, Moment]

# A spreadsheet shows September 2026 as Sep-26, and 26 September in that way or as 26-Sep.
_SHORT = re.compile(r"([A-Za-z]{3,9})[-/.'’ ]+(\d\d?)|(\d\d?)[-/. ]+([A-Za-z]{3,9})\.?")
_AS_MONTHS, _AS_DAYS = "as months", "as days"


class NeedsLogError(Exception):
    """The dates cannot be read until the log's days are known."""


def read_dates(
    written: list[tuple[int, str]], name: str, logged: Collection[date] | None, usual: str | None
) -> tuple[Dates, str]:
    """What each text means, and a note if that took a choice. `usual` decides a tie."""
    try:
        return read_moments(written, name), ""
    except AmbiguousError as error:
        doubt: InputError = error
        readings = {order: read_moments(written, name, order) for order in DAY_ORDERS}
    except InputError as error:
        doubt = error
        if not (readings := _short_readings(written, name, logged or ())):
            raise
        if all(text[:1].isalpha() for _, text in written if _SHORT.fullmatch(text)):
            usual = _AS_MONTHS
    if logged is None:
        raise NeedsLogError
    fits = {way: _fit(dates, logged) for way, dates in readings.items()}
    best = (max(months for months, _ in fits.values()), max(days for _, days in fits.values()))
    chosen = [way for way, fit in fits.items() if fit == best and any(best)]
    way = chosen[0] if len(chosen) == 1 else usual
    if way not in readings:
        raise doubt
    text = next(t for _, t in written if _SHORT.fullmatch(t) or _differs(t, readings))
    moment = readings[way][text]
    meaning = f"{moment.start:%B %Y}" if moment.unit == "month" else moment.start.date()
    why = "as the log shows" if len(chosen) == 1 else "as is usual"
    return readings[way], f"{name}: {text} is read as {meaning}, {why}."


def _short_readings(
    written: list[tuple[int, str]], name: str, logged: Collection[date]
) -> dict[str, Dates]:
    short = {text: parts for _, text in written if (parts := _SHORT.fullmatch(text))}
    years = {f"{day:%b}".lower(): day.year for day in sorted(logged)}
    spelt: dict[str, dict[str, str]] = {_AS_MONTHS: {}, _AS_DAYS: {}}
    for text, parts in short.items():
        month, number = parts[1] or parts[4], parts[2] or parts[3]
        year = years.get(month[:3].lower(), max(years.values(), default=2000))
        spelt[_AS_MONTHS][text] = f"{month} 20{number:0>2}"
        spelt[_AS_DAYS][text] = f"{number} {month} {year}"
    readings = {}
    for way, full in spelt.items() if short else ():
        try:
            dates = read_moments([(line, full.get(text, text)) for line, text in written], name)
        except InputError:
            continue
        readings[way] = {text: dates[full.get(text, text)] for _, text in written if text}
    return readings


def _differs(text: str, readings: dict[str, Dates]) -> bool:
    return len({dates.get(text) for dates in readings.values()}) > 1


def _fit(dates: Dates, logged: Collection[date]) -> tuple[int, int]:
    """How many of the dates are in a month that the log has, and how many on a day."""
    months = {day.replace(day=1) for day in logged}
    days = [(moment.start.date(), moment.unit == "month") for moment in dates.values()]
    return (
        sum(day.replace(day=1) in months for day, _ in days),
        sum(day in (months if is_month else logged) for day, is_month in days),
    )
