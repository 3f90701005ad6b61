"""A workbook's sheets as CSV, with a line for each row, so that one reader serves both."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from functools import cache, lru_cache
from itertools import islice
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.utils.datetime import from_excel

from normalizer.reading.archives import Member, refusing_damage
from normalizer.reading.spellings import currency_mark

_NOT_CODES = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')  # in a number format
_OF_DATES = re.compile(r"(\w+[ _])?(date|at)|day|month|timestamp|datetime|from|until", re.I)
_SERIAL = re.compile(r"[3-6]\d{4}(\.\d+)?")
_ROWS = 200


def sheets_in(file: IO[bytes]) -> Iterator[Member]:
    with ExitStack() as stack:

        @cache
        def book(results: bool) -> Any:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions
                opened = load_workbook(file, read_only=True, data_only=results, keep_links=False)
            return stack.enter_context(closing(opened))

        for sheet in book(False).worksheets:
            yield sheet.title, _as_csv(_texts(book, sheet.title))


def _texts(book: Callable[[bool], Any], title: str) -> Iterator[list[str]]:
    def rows(results: bool) -> Iterator[tuple[int, Any]]:
        sheet = book(results)[title]
        sheet.reset_dimensions()  # many programs state them wrongly
        yield from enumerate(sheet.iter_rows())

    # The library gives formulas or their results, and a result that was never saved looks empty.
    results = rows(True)
    dated: set[int] = set()
    for number, row in rows(False):
        saved = row
        if any(cell.data_type == "f" for cell in row):
            saved = next(cells for at, cells in results if at == number)
        texts = list(map(_text, saved))
        for index, (cell, result) in enumerate(zip(row, saved, strict=True)):
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                texts[index] = "#UNCALCULATED"
            elif cell.data_type == "s" and _OF_DATES.fullmatch(texts[index]):
                dated.add(index)
            elif index in dated and _SERIAL.fullmatch(texts[index]):  # a date without its format
                moment = from_excel(float(texts[index]), book(False).epoch)
                texts[index] = str(moment).removesuffix(" 00:00:00")
        yield texts


def _as_csv(rows: Iterator[list[str]]) -> Iterator[bytes]:
    while True:
        with refusing_damage("workbook"), warnings.catch_warnings(action="ignore"):
            block = list(islice(rows, _ROWS))
        if not block:
            return
        text = io.StringIO()
        # With a cell to spare, no row looks cut.
        width = max(map(len, block)) + 1
        csv.writer(text, lineterminator="\n").writerows(r + [""] * (width - len(r)) for r in block)
        yield text.getvalue().encode(errors="replace")


def _text(cell: Any) -> str:
    """The value in full, with what its format says of it: a currency, a percentage, a month."""
    value = cell.value
    if value is None or isinstance(value, str):
        return re.sub(r"[\r\n]+", " ", value or "")
    codes, mark = _format(cell.number_format)
    if isinstance(value, datetime):
        if value.time() != time() or "h" in codes:
            return value.isoformat()
        return f"{value:%Y-%m}" if value.day == 1 and "d" not in codes else f"{value:%Y-%m-%d}"
    if type(value) not in (int, float):
        return str(value).lower()
    if "%" in codes:
        return f"{value * 100:.15g}%"
    is_in_cents = re.search(r"\.00(?![0#])", codes) and round(value, 2) == value
    number = (
        f"{value:.2f}" if is_in_cents else str(int(value)) if value % 1 == 0 else f"{value:.15g}"
    )
    return mark + number


@lru_cache(maxsize=256)
def _format(written: str) -> tuple[str, str]:
    """Its codes, and its currency: [$€-407] is euros in a German layout."""
    mark = currency_mark(re.sub(r"\[\$|-[0-9A-Fa-f]+\]|[_*].|\\", "", written))
    return _NOT_CODES.sub("", written).lower(), mark
