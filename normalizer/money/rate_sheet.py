"""The rate table that a person keeps in a spreadsheet."""

import io
import re
from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches

from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.formats.providers import provider_named
from normalizer.money.hours import read_hours, read_weekdays
from normalizer.money.layers import Layer
from normalizer.money.rate_units import MILLION, is_unit, tokens_per_rate, without_unit
from normalizer.money.rates import EVER, EXACT, FEES, RATE_COLUMNS, STANDARD, Rate, write_time
from normalizer.reading.sheets import Row, Sheet, read_sheet
from normalizer.reading.spellings import (
    currency_mark,
    read_currency,
    read_moment,
    read_moments,
    read_numbers,
)

REQUIRED = ("model", "input", "output")
COLUMNS = (
    *("model", "provider", "from", "until", "tier", "region", "above_tokens"),
    *("hours_utc", "weekdays", *RATE_COLUMNS, "currency"),
)
# Words that mark an unknown column as meant to change a price, or when it applies.
_PRICE_WORDS = re.compile(
    r"input|output|cach|token|prompt|completion|reason|think|search|audio|image|video|batch|tier"
    r"|pric|cost|discount|multipl|uplift|thresh|context|effective|valid|expir|hour|curr"
    r"|(?<![a-z])(rates?|fees?|per|units?|date|start|end|from|since|to|until|read|write)(?![a-z])"
)
_REMARKS = re.compile(r"notes?|comments?|source|url|link|description")


def read_rate_sheet(text: str, name: str) -> Layer:
    def is_header(columns: list[str]) -> bool:
        return set(REQUIRED).issubset(map(without_unit, columns))

    try:
        sheet = read_sheet(io.StringIO(text, newline=""), name, is_header)
    except InputError as error:
        raise type(error)(f"{error} A rate table needs model, input and output.") from None
    return _read_table(sheet, text)


def _read_table(sheet: Sheet, text: str) -> Layer:
    columns = [*map(without_unit, sheet.columns)]
    if len(set(columns)) < len(columns):
        raise InputError(f"{sheet.name} has two columns for one rate. Remove one.")
    rows = [Row(r.line, dict(zip(columns, r.cells.values(), strict=True)), r.fault) for r in sheet]
    sheet.columns = columns
    # A line with nothing but a statement of the unit, as below the table, is no model.
    rows = [row for row in rows if not is_unit(row.cells["model"])]
    per = tokens_per_rate(text, sheet, rows)
    for row in rows:
        if row.fault:
            raise InputError(f"{sheet.name}, line {row.line}: {row.fault}.")
    notes = list(_ignored_columns(sheet, rows))
    rows = [row for row in rows if any(row.cells.get(column) for column in COLUMNS)]
    if per != MILLION:
        notes.append(
            f"The token rates in {sheet.name} are per {counted(per, 'token')}, as it says."
        )
    currency = _currency(rows, sheet.name)
    table = _plain_cells(sheet, rows, currency, MILLION // per)
    numbered = [
        (row.line, _rate(cells, f"{sheet.name}, line {row.line}"))
        for row, cells in zip(rows, table, strict=True)
    ]
    _refuse_overlaps(numbered, sheet.name)
    by_model: dict[str, list[Rate]] = {}
    for _, rate in numbered:
        by_model.setdefault(rate.model, []).append(rate)
    patterns = [model for model in by_model if "*" in model]
    return Layer(
        sheet.name, currency, lambda name, _: by_model.get(name, []), patterns, table, notes
    )


def _ignored_columns(sheet: Sheet, rows: list[Row]) -> Iterator[str]:
    for column, heading in zip(sheet.columns, sheet.headings, strict=True):
        if column in COLUMNS or _REMARKS.fullmatch(column):
            continue
        if not any(row.cells[column] for row in rows):
            continue
        close = get_close_matches(column, COLUMNS, 1, 0.7)
        if close or _PRICE_WORDS.search(column):
            hint = f"Is it {close[0]}?" if close else f"The columns are {', '.join(COLUMNS)}."
            raise InputError(
                f"{sheet.name}: the column {heading!r} is unknown, and may be meant to change a "
                f"price. {hint} Rename or remove it."
            )
        yield f"The column {heading!r} of {sheet.name} is not used."


def _written(rows: list[Row], *columns: str) -> list[tuple[int, str]]:
    return [(row.line, text) for row in rows for c in columns if (text := row.cells.get(c))]


def _currency(rows: list[Row], name: str) -> str | None:
    named = _written(rows, "currency")
    for line, text in named:
        if not re.fullmatch("[A-Za-z]{3}", text) and currency_mark(text) != text.upper():
            raise InputError(f"{name}, line {line}: {text!r} is not a currency such as USD.")
    signs = [(line, currency_mark(text)) for line, text in _written(rows, *RATE_COLUMNS)]
    return read_currency(named + signs, name)


def _plain_cells(
    sheet: Sheet, rows: list[Row], currency: str | None, factor: int
) -> list[dict[str, str]]:
    """The known columns, with numbers and dates in one spelling, and rates per million."""
    name = sheet.name
    prices = read_numbers(_written(rows, *RATE_COLUMNS), name, delimiter=sheet.delimiter)
    sizes = read_numbers(_written(rows, "above_tokens"), name, whole=True)
    moments = read_moments(_written(rows, "from", "until"), name)
    for line, text in _written(rows, "until"):
        if moments[text].unit == "month":
            raise InputError(
                f"{name}, line {line}: until is {text!r}, which could be the month's start or its "
                "end. Give the first day on which the rate no longer applies."
            )
    times = {text: write_time(int(moment.start.timestamp())) for text, moment in moments.items()}
    plain = {"from": times, "until": times}
    for column in RATE_COLUMNS:
        times_by = 1 if column in FEES else factor
        plain[column] = {
            t: f"{EXACT.multiply(n, times_by):f}" if n else "0" for t, n in prices.items()
        }
    plain["above_tokens"] = {text: str(int(size)) for text, size in sizes.items()}
    return [
        {c: plain.get(c, {}).get(text, text) for c, text in row.cells.items() if c in COLUMNS}
        | ({"currency": currency} if currency else {})
        for row in rows
    ]


def _rate(plain: dict[str, str], place: str) -> Rate:
    cells = dict.fromkeys(COLUMNS, "") | {column: text.lower() for column, text in plain.items()}
    if not cells["model"]:
        raise InputError(f"{place}: the row names no model. Write * to match every model.")
    for column in (*RATE_COLUMNS, "above_tokens"):
        if cells[column].startswith("-"):
            raise InputError(f"{place}: {column} is negative ({cells[column]}).")
    start, end = (
        int(read_moment(plain[column]).timestamp()) if cells[column] else open_end
        for column, open_end in (("from", -EVER), ("until", EVER))
    )
    if start >= end:
        raise InputError(f"{place}: until must be later than from, since until is exclusive.")
    try:
        timed = cells["hours_utc"] or cells["weekdays"]
        hours = (
            read_hours(cells["hours_utc"].upper(), read_weekdays(cells["weekdays"]))
            if timed
            else ()
        )
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
    return Rate(
        cells["model"],
        {column: Decimal(cells[column]) for column in RATE_COLUMNS if cells[column]},
        None if cells["provider"] in ("", "*") else provider_named(cells["provider"]),
        STANDARD if cells["tier"] in ("", "default") else cells["tier"],
        None if cells["region"] in ("", "global") else cells["region"],
        start,
        end,
        int(cells["above_tokens"] or 0),
        hours,
    )


def _refuse_overlaps(numbered: list[tuple[int, Rate]], name: str) -> None:
    rivals: dict[object, list[tuple[int, Rate]]] = {}
    for line, rate in sorted(numbered, key=lambda pair: pair[1].start):
        if not rate.prices:
            continue
        key = rate.model, rate.provider, rate.tier, rate.region, rate.above, bool(rate.hours)
        running = [pair for pair in rivals.get(key, ()) if pair[1].end > rate.start]
        for other_line, other in running:
            if not rate.hours or any(
                a < d and c < b for a, b in rate.hours for c, d in other.hours
            ):
                first, second = sorted((line, other_line))
                raise InputError(
                    f"{name}: lines {first} and {second} overlap: both price {rate.model} "
                    f"({rate.tier} tier) at the same time. End one with until, or remove it."
                )
        rivals[key] = [*running, (line, rate)]
