"""A statement's rows, from CSV or JSON, read a column at a time."""

import json
import re
from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.ledger.totals import DAY
from normalizer.money.amounts import trim
from normalizer.money.statements.lines import Interval
from normalizer.money.statements.names import squash
from normalizer.reading.spellings import (
    Moment,
    currency_mark,
    read_currency,
    read_moments,
    read_numbers,
)

_BLANK = ("-", "--", "–", "—")
_SUM = re.compile(r"(grand |sub[- ]?)?(totals?|sum)\b.*|.* (sub)?total:?", re.I)


class StatementTable(Struct):
    """Each reader takes the names that a column goes by, and gives one value for each row."""

    name: str
    headings: dict[str, str]  # squashed, and as written
    rows: dict[int, dict[str, str]]  # by line
    delimiter: str = ","

    def find(self, *names: str) -> str | None:
        return next((key for key in map(squash, names) if key in self.headings), None)

    def texts(self, *names: str) -> list[str]:
        column = self.find(*names)
        texts = (row.get(column, "") if column else "" for row in self.rows.values())
        return ["" if text in _BLANK else text for text in texts]

    def amounts(self, *names: str) -> list[Decimal | None]:
        written = self._written(names)
        numbers = read_numbers(written, self.name, delimiter=self.delimiter)
        trimmed = {text: trim(number) if number else Decimal(0) for text, number in numbers.items()}
        return [trimmed.get(text) for _, text in written]

    def counts(self, *names: str) -> list[Decimal | None]:
        written = self._written(names)
        numbers = read_numbers(written, self.name, delimiter=self.delimiter, whole=True)
        for line, text in written:
            if numbers.get(text, 0) < 0:
                raise InputError(f"{self.name}, line {line}: {text} is a negative count of tokens.")
        return [Decimal(int(numbers[text])) if text else None for _, text in written]

    def moments(self, *names: str) -> list[Moment]:
        written = self._written(names)
        moments = read_moments(written, self.name)
        for line, text in written:
            if not text:
                raise InputError(f"{self.name}, line {line}: the row has no date.")
        return [moments[text] for _, text in written]

    def spans(self, start: Iterable[str], end: Iterable[str] = ()) -> list[Interval]:
        """From the start to the end in UTC, or the start's whole day where no end is given."""
        starts = self.moments(*start)
        if not self.find(*end):
            return [calendar_span(moment, zoned=True) for moment in starts]
        spans = []
        for line, first, last in zip(self.rows, starts, self.moments(*end), strict=True):
            since, until = int(first.start.timestamp()), int(last.start.timestamp())
            if until < since:
                raise InputError(f"{self.name}, line {line}: the period ends before it starts.")
            # Some exports write the last second of a period, or an instant for a one-off charge.
            until += until % 60 == 59
            spans.append(
                Interval(since, until) if until > since else calendar_span(first, zoned=True)
            )
        return spans

    def currency(self, amount: str, *names: str) -> str | None:
        """From a column of its own, the signs on the amounts, or the amount's heading."""
        marks = self._written(names)
        marks += [(line, currency_mark(text)) for line, text in self._written([amount])]
        marks.append((1, currency_mark(self.headings.get(squash(amount), ""))))
        return read_currency(marks, self.name)

    def keep(self, wanted: Iterable[bool]) -> None:
        rows = zip(self.rows.items(), wanted, strict=True)
        self.rows = dict(row for row, keep in rows if keep)

    def drop_sums(self, *columns: tuple[str, ...]) -> None:
        """Leave out the rows that a spreadsheet adds up from the others."""
        first = next(iter(self.headings))
        texts = zip(self.texts(first), *(self.texts(*names) for names in columns), strict=True)
        self.keep([not any(map(_SUM.fullmatch, row)) for row in texts])

    def _written(self, names: Iterable[str]) -> list[tuple[int, str]]:
        return list(zip(self.rows, self.texts(*names), strict=True))


def calendar_span(moment: Moment, *, zoned: bool = False, month: bool = False) -> Interval:
    """The whole day or month that a moment names."""
    start = moment.start.replace(hour=0, minute=0, second=0, microsecond=0)
    days = 1
    if month or moment.unit == "month":
        start = start.replace(day=1)
        days = ((start + timedelta(32)).replace(day=1) - start).days
    seconds = int(start.timestamp())
    return Interval(seconds, seconds + days * DAY, zoned or moment.zoned)


def whole_span(spans: list[Interval]) -> Interval:
    return Interval(min(s.start for s in spans), max(s.end for s in spans), spans[0].zoned)


def json_table(name: str, objects: Iterable[dict[str, Any]]) -> StatementTable:
    """Nested fields become the columns that the same export has as CSV."""
    rows = [dict(_fields(item)) for item in objects]
    headings = {squash(path): path for row in rows for path in row}
    squashed = ({squash(path): text for path, text in row.items()} for row in rows)
    return StatementTable(name, headings, dict(enumerate(squashed, 1)))


def _fields(item: dict[str, Any], prefix: str = "") -> Iterable[tuple[str, str]]:
    for key, value in item.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, json.dumps(value)
        else:
            yield prefix + key, "" if value is None else str(value)
