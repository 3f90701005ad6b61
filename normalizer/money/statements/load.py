"""From files to one statement."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import partial
from typing import TypeVar
from unicodedata import normalize

from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.formats.statements.clouds import cloud_of
from normalizer.formats.statements.vendors import (
    is_anthropic,
    is_openai,
    read_anthropic,
    read_openai,
)
from normalizer.money.statements.cloud import read_cloud, unmapped_skus
from normalizer.money.statements.dates import NeedsLogError
from normalizer.money.statements.lines import MONEY, Export, Statement
from normalizer.money.statements.names import squash
from normalizer.money.statements.overlaps import drop_repeats
from normalizer.money.statements.pages import json_tables
from normalizer.money.statements.plain import is_plain, read_plain
from normalizer.money.statements.precision import set_units
from normalizer.money.statements.skus import Skus, is_skus, read_skus, to_fill_in
from normalizer.money.statements.table import StatementTable
from normalizer.reading.documents import read_one
from normalizer.reading.sheets import HEADER_WITHIN, read_sheet
from normalizer.reading.spellings import currency_mark

LARGEST = 100_000_000  # bytes in one file
LONGEST = 20 * 366 * 86_400  # seconds that one file covers
_NEEDED = (
    f"Columns needed: date, with amount or token counts ({', '.join(BUCKETS)}), and optionally "
    "provider and model. OpenAI's and Anthropic's usage and cost reports, and the cost exports "
    "of AWS, Azure, Google Cloud and FOCUS, are read as they are."
)
_STATED_CURRENCY = re.compile(r"\W*currency\W+([A-Z]{3})\W*", re.I)
_plain = partial(normalize, "NFKC")  # full-width letters, and accents as a Mac saves them

T = TypeVar("T")
File = tuple[str, bytes | str]  # its name and contents


def load_statement(
    files: Sequence[File], skus: File | None = None, logged: Collection[date] | None = None
) -> Statement:
    """Read named files: several API pages, or the exports of several vendors.

    `logged` are the log's days. Dates that need them are left for `Statement.given_days`.
    """
    mapping, names = _mapping(skus), [name for name, _ in (*files, *filter(None, [skus]))]
    tables = (page for file in files for page in _tables(file))
    try:
        pages = [(_report(table, mapping, logged), more) for table, more in tables]
    except NeedsLogError:
        return Statement([], None, [], names, partial(load_statement, files, skus))
    reports = [report for report, _ in pages]
    if not any(report.lines for report in reports):
        given = ", ".join(name for name, _ in files) or "no file"
        raise InputError(f"The statement ({given}) has no amounts and no token counts.")
    currencies = {report.currency: report.name for report in reports if report.currency}
    if len(currencies) > 1:
        found = " and ".join(f"{currency} in {name}" for currency, name in currencies.items())
        raise InputError(f"The statement mixes currencies: {found}. Reconcile them one at a time.")
    warnings = [warning for report in reports for warning in report.warnings]
    warnings += _missing_pages(pages)
    warnings += drop_repeats(reports)
    return Statement(reports, next(iter(currencies), None), warnings, names)


def sku_sheet(files: Sequence[File], skus: File | None = None) -> list[dict[str, str]]:
    """The mapping so far, and a row to fill in for each SKU that it lacks, if there is one."""
    mapping = _mapping(skus)
    lacking = [
        sku for file in files for table, _ in _tables(file) for sku in unmapped_skus(table, mapping)
    ]
    return to_fill_in(mapping, lacking) if lacking else []


def _mapping(file: File | None) -> Skus:
    if not file:
        return Skus()
    needed = "Columns needed: sku and model, and optionally provider."
    return read_skus(_read(file, lambda name, text: _sheet(text, name, is_skus, needed)))


def _read(file: File, read: Callable[[str, str], T]) -> T:
    name, data = file
    if isinstance(data, bytes) and data.startswith((b"%PDF", b"\xd0\xcf\x11\xe0")):
        raise InputError(
            f"{name} is a PDF, or an old or encrypted workbook. Save it as xlsx or CSV."
        )
    return read_one(name, data, LARGEST, read)


def _tables(file: File) -> list[tuple[StatementTable, bool]]:
    return _read(file, lambda name, text: list(_tables_in(name, text)))


def _tables_in(name: str, text: str) -> Iterator[tuple[StatementTable, bool]]:
    if not text.lstrip().startswith(("{", "[")):
        yield _sheet(text, name, is_statement, _NEEDED), False
        return
    try:
        yield from json_tables(text, name)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a statement.") from None


def is_statement(columns: Collection[str]) -> bool:
    return any(fits(columns) for fits in (cloud_of, is_anthropic, is_openai, is_plain))


def _sheet(
    text: str, name: str, fits: Callable[[Collection[str]], bool], needed: str
) -> StatementTable:
    try:
        lines = io.StringIO(text, newline="")
        sheet = read_sheet(lines, name, lambda columns: fits([*map(squash, columns)]))
    except InputError as error:
        raise type(error)(f"{error} {needed}") from None
    keys = [*map(squash, sheet.columns)]
    rows = {}
    for row in sheet:
        if row.fault:
            raise InputError(f"{name}, line {row.line}: {row.fault}.")
        rows[row.line] = dict(zip(keys, map(_plain, row.cells.values()), strict=True))
    headings = dict(zip(keys, sheet.headings, strict=True))
    twice = {key for key in headings if keys.count(key) > 1}
    headings.pop("", None)  # a heading such as # or %
    # Google writes $ for every dollar, and says which in a line above the header.
    above = text.split("\n", HEADER_WITHIN)[: min(rows, default=1) - 1]
    stated = enumerate(map(_STATED_CURRENCY.fullmatch, above), 1)
    marks = [(line, currency_mark(found[1])) for line, found in stated if found]
    return StatementTable(name, headings, rows, sheet.delimiter, marks, twice)


def _report(table: StatementTable, skus: Skus, logged: Collection[date] | None) -> Export:
    table.logged = logged
    if cloud := cloud_of(table.headings):
        report = read_cloud(table, cloud, skus)
    elif is_anthropic(table.headings):
        report = read_anthropic(table)
    elif is_openai(table.headings):
        report = read_openai(table)
    elif is_plain(table.headings):
        report = read_plain(table)
    else:
        found = ", ".join(heading[:40] for heading in list(table.headings.values())[:30])
        raise InputError(
            f"{table.name} is not a statement. Columns found: {found or 'none'}. {_NEEDED}"
        )
    spans = [report.span, *(line.span for line in report.lines)]
    if max(span.end for span in spans) - min(span.start for span in spans) > LONGEST:
        raise InputError(f"{table.name} covers more than 20 years. Check its first and last dates.")
    set_units(report.lines)
    report.notes, report.warnings = table.notes, table.warnings
    return report


def _missing_pages(pages: list[tuple[Export, bool]]) -> Iterator[str]:
    """A page that promises more, or that stops short of the next, with no page to follow it."""
    series: dict[object, list[tuple[Export, bool]]] = defaultdict(list)
    for report, more in pages:
        if report.provider and report.lines:
            series[report.provider, report.product, report.lines[0].measure == MONEY].append(
                (report, more)
            )
    empty = [page for page in pages if not page[0].lines]
    for filled in series.values():
        run = filled + [page for page in empty if page[0].provider == filled[0][0].provider]
        for report, more in run:
            end = report.span.end
            later = [other.span for other, _ in run if other.span.end > end]
            if (more or later) and not any(span.start <= end for span in later):
                says = "says has_more" if more else "stops short of the next file"
                yield (
                    f"A page is missing: {report.name} {says}, and nothing continues from "
                    f"{datetime.fromtimestamp(end, UTC):%Y-%m-%d %H:%M} UTC. The missing time is "
                    "not compared."
                )
