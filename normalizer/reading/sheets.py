"""CSV as spreadsheets save it, read a block of rows at a time."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice, repeat
from unicodedata import normalize

from msgspec import Struct

from normalizer.errors import InputError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 100  # lines
LONGEST_FIELD = 2**31 - 1  # a JSON column can hold a whole reply; the most a 32-bit build takes
_TOO_WIDE = "the row has more cells than the header; quote values that hold the separator"
_BLOCK = 500  # rows
_GUARDS = ("'=", "'+", "'-", "'@", "'\t", "'\r")


Record = tuple[int, list[str], str | None]  # its first line, its cells and its fault


class NoHeaderError(InputError):
    """The text is not the table that was looked for."""


class Row(Struct):
    line: int  # where the row starts
    cells: dict[str, str]  # every column, trimmed
    fault: str | None = None  # why the cells cannot be trusted


class Block(Struct):
    """Some rows, column by column, which is the quick way to convert them."""

    lines: list[int]
    columns: dict[str, list[str]]
    faults: dict[int, str]  # by line
    short: dict[int, str]  # by line, the last column of each row that lacks later ones

    def __iter__(self) -> Iterator[Row]:
        for line, cells in zip(self.lines, zip(*self.columns.values(), strict=True), strict=True):
            yield Row(line, dict(zip(self.columns, cells, strict=True)), self.faults.get(line))


class Sheet(Struct):
    """A table's named columns. Its rows can be gone through once."""

    name: str
    columns: list[str]
    headings: list[str]  # the columns as written
    delimiter: str
    blocks: Iterator[Block]

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(self.blocks)


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", normalize("NFKC", heading).strip().lower())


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
            (_trimmed(next(_each_record(head[start:], delimiter, 1))[1]), delimiter)
            for delimiter in (declared[1] if declared else DELIMITERS)
        ]
        for cells, delimiter in sorted(splits, key=lambda split: -len(split[0])):
            headings = [cell for cell in cells if cell]
            columns = [column_name(heading) for heading in headings]
            if columns and is_header(columns):
                _refuse_duplicates(columns, f"{name}, line {start + 1}")
                records = _records(chain(head[start:], source), delimiter, start + 1)
                return Sheet(name, columns, headings, delimiter, _blocks(records))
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


def _records(lines: Iterator[str], delimiter: str, line: int) -> Iterator[Record]:
    """Many lines at once, for as long as each is one record."""
    while block := list(islice(lines, _BLOCK)):
        rows = []
        with suppress(csv.Error):
            rows = list(csv.reader(block, delimiter=delimiter, skipinitialspace=True, strict=True))
        if len(rows) != len(block):
            yield from _each_record(chain(block, lines), delimiter, line)
            return
        yield from zip(count(line), rows, repeat(None))
        line += len(block)


def _each_record(lines: Iterable[str], delimiter: str, line: int) -> Iterator[Record]:
    """A quote left open spoils only its own line."""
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
                yield line, cells, None
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            text = taken[0].replace("\r", "").replace("\n", "")
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            yield line, cells, "a quote is never closed" if text.count('"') % 2 else None
            line += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _trimmed(cells: Sequence[str]) -> list[str]:
    if "'" in "".join(cells):
        cells = [cell[1:] if cell.startswith(_GUARDS) else cell for cell in cells]
    return list(map(str.strip, cells))


def _blocks(records: Iterator[Record]) -> Iterator[Block]:
    header = _trimmed(next(records)[1])
    named = [(index, column_name(heading)) for index, heading in enumerate(header) if heading]
    first, width = named[0][0], named[-1][0] + 1
    headings, misplaced = {"", *header}, None
    while taken := list(islice(records, _BLOCK)):
        lines, rows, faults, short = [], [], {}, {}
        for line, cells, fault in taken:
            if len(cells) != width or cells[first].strip().lstrip("\ufeff") in headings:
                if len(cells) < width:
                    short[line] = column_name(header[len(cells) - 1])
                cells = cells + [""] * (width - len(cells))
                bare = [cell.lstrip("\ufeff") for cell in _trimmed(cells)]
                if (is_header := bare[first:width] == header[first:width]) or not any(bare):
                    misplaced = None if is_header else misplaced
                    continue
                if 2 * len(headings.intersection(filter(None, bare))) > max(len(named), 2):
                    misplaced = f"the header on line {line} has other columns, so split the file"
                fault = fault or (_TOO_WIDE if any(bare[width:]) else None)
            if fault := misplaced or fault:
                faults[line] = fault
            lines.append(line)
            rows.append(cells)
        if columns := list(zip(*rows, strict=False)):
            cut = {name: _trimmed(columns[index]) for index, name in named}
            yield Block(lines, cut, faults, short)
