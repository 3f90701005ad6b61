"""A statement's rows, from CSV or JSON, read a column at a time."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.ledger.totals import DAY
from normalizer.money.amounts import listed, trim
from normalizer.money.statements.dates import read_dates
from normalizer.money.statements.lines import Interval
from normalizer.money.statements.names import squash
from normalizer.reading.spellings import Moment, currency_mark, read_currency, read_numbers
from normalizer.reading.sums import Summand, find_sums, wording

_BLANK = ("-", "--", "–", "—")
_HALF_A_CENT = Decimal("0.005")


class StatementTable(Struct):
    """Each reader takes the names that a column goes by, and gives one value for each row."""

    name: str
    headings: dict[str, str]  # squashed, and as written
    rows: dict[int, dict[str, str]]  # by line
    delimiter: str = ","
    marks: list[tuple[int, str]] = []  # a currency that is stated above the header
    twice: set[str] = set()  # headings that several columns have
    logged: Collection[date] | None = None  # the log's days, once they are known
    notes: list[str] = []
    warnings: list[str] = []

    def find(self, *names: str) -> str | None:
        key = next((key for key in map(squash, names) if key in self.headings), None)
        if key and key in self.twice:
            raise InputError(
                f"{self.name}: two columns are named like {self.headings[key]}. Remove one."
            )
        return key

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

    def moments(self, *columns: Sequence[str], usual: str | None = None) -> list[list[Moment]]:
        """Columns of dates, which are all written in one way. `usual` is the format's day order."""
        written = [self._written(names) for names in columns]
        every = [cell for column in written for cell in column]
        moments, note = read_dates(every, self.name, self.logged, usual)
        for line, text in every:
            if not text:
                raise InputError(f"{self.name}, line {line}: the row has no date.")
        self.notes += filter(None, [note])
        return [[moments[text] for _, text in column] for column in written]

    def spans(
        self, start: Sequence[str], end: Sequence[str] = (), usual: str | None = None
    ) -> list[Interval]:
        """From the start to the end in UTC, or the start's whole day where no end is given."""
        if not self.find(*end):
            return [calendar_span(m, zoned=True) for m in self.moments(start, usual=usual)[0]]
        spans = []
        for line, first, last in zip(self.rows, *self.moments(start, end), strict=True):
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
        marks = self.marks + self._written(names)
        marks += [(line, currency_mark(text)) for line, text in self._written([amount])]
        marks.append((1, currency_mark(self.headings.get(squash(amount), ""))))
        return read_currency(marks, self.name)

    def keep(self, wanted: Iterable[bool]) -> None:
        rows = zip(self.rows.items(), wanted, strict=True)
        self.rows = dict(row for row, keep in rows if keep)

    def only(self, wanted: Iterable[bool]) -> "StatementTable":
        """A view of some rows. What it notes is noted here."""
        part = replace(self)
        part.keep(wanted)
        return part

    def drop_sums(
        self, dates: Sequence[str], amount: str | None, counts: Iterable[str] = ()
    ) -> None:
        """Leave out the rows that add up others, and remarks with neither a date nor a figure."""
        figures = [self.amounts(amount)] if amount else []
        rounding = [_HALF_A_CENT] * len(figures)
        for column in counts:
            figures.append(self.counts(column))
            rounding.append(Decimal(0))
        date = self.find(*dates)
        rows = [
            Summand(
                line,
                [text for key, text in row.items() if key == date or _is_label(text)],
                [column[index] for column in figures],
            )
            for index, (line, row) in enumerate(self.rows.items())
        ]
        sums = find_sums(lambda: rows, rounding)
        wanted = []
        for row, text in zip(rows, self.texts(*dates), strict=True):
            is_dated = any(map(str.isdigit, text)) and wording([text]) is None
            if row.line in sums.doubtful and not is_dated:
                raise InputError(
                    f"{self.name}, line {row.line}: {sums.doubtful[row.line]!r} is not the sum of "
                    "other rows, so some may be missing. Export them all, or remove this one."
                )
            wanted.append(row.line not in sums.totals and (is_dated or any(row.figures)))
        self.keep(wanted)
        if sums.totals:
            self.notes.append(f"{self._at(sums.totals)}: left out as the sum of other rows.")
        if sums.doubtful:
            self.warnings.append(
                f"{self._at(sums.doubtful)}: counted, because it is not the sum of other rows."
            )

    def warn_of_blanks(self, amount: str, rows: Iterable[bool]) -> None:
        """Of these rows, each of which should have an amount."""
        cells = zip(self.rows.items(), rows, strict=True)
        lines = [str(line) for (line, row), wanted in cells if wanted and not row.get(amount)]
        if lines:
            self.warnings.append(
                f"{self.name}: no amount on line {listed(lines)}, so the total may be too low."
            )

    def _at(self, rows: dict[int, str]) -> str:
        places = (f"{line} ({label or 'no label'})" for line, label in rows.items())
        return f"{self.name}, line{'s' * (len(rows) > 1)} {listed(places)}"

    def _written(self, names: Iterable[str]) -> list[tuple[int, str]]:
        return list(zip(self.rows, self.texts(*names), strict=True))


def _is_label(text: str) -> bool:
    """A total row may add up other columns too, and repeat the currency."""
    return any(map(str.isalpha, text)) and text.upper() != currency_mark(text)


def money_column(columns: Collection[str], names: Iterable[str]) -> str | None:
    """The first column with one of these names, which a currency's code may follow."""
    for name in map(squash, names):
        for column in columns:
            rest = column.removeprefix(name)
            if column == name or (rest != column and currency_mark(rest) == rest.upper()):
                return column
    return None


def calendar_span(moment: Moment, *, zoned: bool = False, month: bool = False) -> Interval:
    """The whole day or month that a moment names."""
    start = moment.start.replace(hour=0, minute=0, second=0, microsecond=0)
    days = 1
    if month or moment.unit == "month":
        start = start.replace(day=1)
        days = ((start + timedelta(32)).replace(day=1) - start).days
    seconds = int(start.timestamp())
    return Interval(seconds, seconds + days * DAY, zoned or moment.zoned)


def month_span(span: Interval, offset: int = 0) -> Interval:
    """The month in which a span starts, or with an offset of -1 the month before."""
    first = datetime.fromtimestamp(span.start, UTC).replace(day=1) + timedelta(offset)
    return calendar_span(Moment(first, "month"), zoned=span.zoned)


def whole_span(spans: list[Interval]) -> Interval:
    return Interval(min(s.start for s in spans), max(s.end for s in spans), spans[0].zoned)


def filled_in(spans: list[Interval], dated: list[bool]) -> list[Interval]:
    """One for every row. A charge without a date, such as tax, is for the whole period."""
    whole, remaining = whole_span(spans), iter(spans)
    return [next(remaining) if has_date else whole for has_date in dated]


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
