"""CSV as spreadsheets save it, read one row at a time."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from msgspec import Struct

from normalizer.errors import InputError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 100  # lines
LONGEST_FIELD = 2**31 - 1  # a JSON column can hold a whole reply; the most a 32-bit build takes
_GUARDS = ("'=", "'+", "'-", "'@", "'\t", "'\r")


class NoHeaderError(InputError):
    """The text is not the table that was looked for."""


class Row(Struct):
    line: int  # where the row starts
    cells: dict[str, str]  # every column, trimmed
    fault: str | None = None  # why the cells cannot be trusted


class Sheet(Struct):
    """A table's named columns. Its rows can be gone through once."""

    name: str
    columns: list[str]
    headings: list[str]  # the columns as written
    delimiter: str
    rows: Iterator[Row]

    def __iter__(self) -> Iterator[Row]:
        return self.rows


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # A short table is too little evidence for the library's own ranking, which can prefer
    # Windows-1252 to valid UTF-8, so its test for odd-looking text is off.
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    best = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if best is None:
        raise InputError("The file is not text in a known encoding. Save it as CSV UTF-8.")
    return str(best)


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def read_sheet(lines: Iterable[str], name: str, is_header: Callable[[list[str]], bool]) -> Sheet:
    """Find the first row whose normalised cells satisfy `is_header`, and read on from there.

    Pass `io.StringIO(text, newline="")` for a text: `splitlines` also splits inside JSON strings.
    """
    csv.field_size_limit(LONGEST_FIELD)
    source = iter(lines)
    head = list(islice(source, HEADER_WITHIN))
    if head:
        head[0] = head[0].lstrip("\ufeff")
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t|]*\s*', head[0], re.I) if head else None
    widest: list[str] = []
    for start in range(1 if declared else 0, len(head)):
        splits = [
            (next(_records(head[start:], delimiter))[1], delimiter)
            for delimiter in (declared[1] if declared else DELIMITERS)
        ]
        for cells, delimiter in sorted(splits, key=lambda split: -len(split[0])):
            headings = [cell for cell in cells if cell]
            columns = [column_name(heading) for heading in headings]
            if columns and is_header(columns):
                _refuse_duplicates(columns, f"{name}, line {start + 1}")
                records = _records(chain(head[start:], source), delimiter, start + 1)
                return Sheet(name, columns, headings, delimiter, _rows(records))
            widest = max(widest, headings, key=len)
    if not widest:
        raise NoHeaderError(f"{name} is empty.")
    found = ", ".join(heading[:40] for heading in widest[:30])
    raise NoHeaderError(f"{name}: no header row has the columns needed. Columns found: {found}.")


def _refuse_duplicates(columns: list[str], place: str) -> None:
    seen = set()
    for column in columns:
        if column in seen:
            raise InputError(f"{place}: the column {column!r} appears twice. Remove or rename one.")
        seen.add(column)


def _records(
    lines: Iterable[str], delimiter: str, line: int = 1
) -> Iterator[tuple[int, list[str], str | None]]:
    """Each record's first line, cells and fault. A quote left open spoils only its own line."""
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (text := again.popleft() if again else next(source, None)) is not None:
            taken.append(text)
            yield text

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, skipinitialspace=True, strict=True
            ):
                yield line, _trimmed(cells), None
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            text = taken[0].replace("\r", "").replace("\n", "")
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            yield line, _trimmed(cells), "a quote is never closed" if text.count('"') % 2 else None
            line += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _trimmed(cells: list[str]) -> list[str]:
    return [(cell[1:] if cell.startswith(_GUARDS) else cell).strip() for cell in cells]


def _rows(records: Iterator[tuple[int, list[str], str | None]]) -> Iterator[Row]:
    header = next(records)[1]
    named = [(index, column_name(heading)) for index, heading in enumerate(header) if heading]
    first, width = named[0][0], named[-1][0] + 1
    for line, cells, fault in records:
        if not any(cells):
            continue
        cells += [""] * (width - len(cells))
        if cells[first].lstrip("\ufeff") == header[first] and (
            cells[first + 1 : width] == header[first + 1 : width]
        ):
            continue
        if fault is None and any(cells[width:]):
            fault = "the row has more cells than the header; quote values that hold the separator"
        yield Row(line, {column: cells[index] for index, column in named}, fault)
