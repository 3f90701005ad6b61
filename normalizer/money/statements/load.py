"""From files to one statement."""

import io
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime

from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.formats.statements.clouds import Skus, is_cloud, is_skus, read_cloud, read_skus
from normalizer.formats.statements.vendors import (
    is_anthropic,
    is_openai,
    read_anthropic,
    read_openai,
)
from normalizer.money.statements.lines import MONEY, Export, Statement
from normalizer.money.statements.names import squash
from normalizer.money.statements.overlaps import drop_repeats
from normalizer.money.statements.pages import json_tables
from normalizer.money.statements.plain import is_plain, read_plain
from normalizer.money.statements.precision import set_units
from normalizer.money.statements.table import StatementTable
from normalizer.reading.sheets import decode, read_sheet

LARGEST = 100_000_000  # bytes in one file
LONGEST = 20 * 366 * 86_400  # seconds that one file covers
_NEEDED = (
    f"Columns needed: date, with amount or token counts ({', '.join(BUCKETS)}), and optionally "
    "provider and model. OpenAI's and Anthropic's usage and cost reports, FOCUS exports "
    "(ChargePeriodStart, BilledCost) and Google Cloud exports (usage_start_time, cost) are read "
    "as they are."
)


def load_statement(
    files: Sequence[tuple[str, bytes | str]], skus: tuple[str, bytes] | None = None
) -> Statement:
    """Read named files: several API pages, or the exports of several vendors."""
    mapping: Skus = {}
    if skus:
        needed = "Columns needed: sku and model, and optionally provider."
        mapping = read_skus(_sheet(_text(*skus), skus[0], is_skus, needed))
    pages = [(_report(table, mapping), more) for file in files for table, more in _tables(*file)]
    reports = [report for report, _ in pages]
    if not any(report.lines for report in reports):
        names = ", ".join(name for name, _ in files)
        raise InputError(
            f"The statement ({names or 'no file'}) has no amounts and no token counts."
        )
    currencies = {report.currency: report.name for report in reports if report.currency}
    if len(currencies) > 1:
        found = " and ".join(f"{currency} in {name}" for currency, name in currencies.items())
        raise InputError(f"The statement mixes currencies: {found}. Reconcile them one at a time.")
    warnings = [warning for report in reports for warning in report.warnings]
    warnings += _missing_pages(pages)
    warnings += drop_repeats(reports)
    return Statement(reports, next(iter(currencies), None), warnings)


def _text(name: str, data: bytes | str) -> str:
    if isinstance(data, str):
        return data
    if len(data) > LARGEST:
        raise InputError(f"{name} is over {LARGEST // 10**6} MB. Export fewer services or days.")
    if data.startswith((b"PK\x03\x04", b"%PDF", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{name} is a workbook, a PDF or an archive. Save the statement as CSV.")
    try:
        return decode(data).lstrip("\ufeff")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _tables(name: str, data: bytes | str) -> Iterator[tuple[StatementTable, bool]]:
    text = _text(name, data)
    if not text.lstrip().startswith(("{", "[")):
        yield _sheet(text, name, is_statement, _NEEDED), False
        return
    try:
        yield from json_tables(text, name)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a statement.") from None


def is_statement(columns: Collection[str]) -> bool:
    return any(fits(columns) for fits in (is_cloud, is_anthropic, is_openai, is_plain))


def _sheet(
    text: str, name: str, fits: Callable[[Collection[str]], bool], needed: str
) -> StatementTable:
    try:
        lines = io.StringIO(text, newline="")
        sheet = read_sheet(lines, name, lambda columns: fits([*map(squash, columns)]))
    except InputError as error:
        raise InputError(f"{error} {needed}") from None
    keys = [*map(squash, sheet.columns)]
    rows = {}
    for row in sheet:
        if row.fault:
            raise InputError(f"{name}, line {row.line}: {row.fault}.")
        rows[row.line] = dict(zip(keys, row.cells.values(), strict=True))
    headings = dict(zip(keys, sheet.headings, strict=True))
    if twice := [key for key in headings if key and keys.count(key) > 1]:
        raise InputError(f"{name}: two columns are named like {headings[twice[0]]}. Remove one.")
    headings.pop("", None)  # a heading such as # or %
    return StatementTable(name, headings, rows, sheet.delimiter)


def _report(table: StatementTable, skus: Skus) -> Export:
    if is_cloud(table.headings):
        report = read_cloud(table, skus)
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
