"""A log kept as CSV: each row becomes the object that its columns spell out."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import msgspec

from normalizer.calls.shapes import shape_of
from normalizer.counting.gather import is_token_field
from normalizer.errors import InputError
from normalizer.findings import Finding
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.wrappers import ENCODED_KEYS, fold
from normalizer.reading.batches import Batch, NotALogError, line_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.sheets import NoHeaderError, Row, Sheet, decode, read_sheet
from normalizer.reading.spellings import read_moment, read_moments, read_numbers
from normalizer.reading.sums import Summand, Sums, find_sums, wording
from normalizer.stored import MARK

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.]")
_FIGURE = re.compile(r"[\d\s.,$€£%]*")
_TOTAL = Finding("total-row", "note", "It is the sum of other rows, and is left out.")
_NO_TOTAL = Finding(
    "not-a-total", "warning", "It says total, but is not the sum of other rows, so it is counted."
)
_WORDS_FOR_COUNTS = ("input", "output", "total", "cached", "thoughts", "tool", "eval_count")


def read_table(span: Span, head: bytes) -> Iterator[Batch] | None:
    text = head.decode(errors="replace")
    has_json = bool(re.search(r'[,;\t|"]\s?\{\s*"', text)) and "token" in text.lower()

    def is_header(columns: list[str]) -> bool:
        keys = tuple(_key(column, column) for column in columns)
        if len(columns) < 2 or any("{" in column for column in columns):
            return False
        shape = shape_of(keys)
        holds_json = any(ENCODED_KEYS.search(fold(key)) for key in keys)
        counts = any(not pending for _, pending in shape.dialects) or shape.prefixes
        return bool(MARK in keys or counts or ((shape.facts or holds_json) and has_json))

    try:
        sheet = read_sheet(io.StringIO(text, newline=""), span.name, is_header)
    except NoHeaderError:
        return None
    if "num_model_requests" in sheet.columns:
        raise NotALogError("It is a vendor's usage export. Give it as a statement.")
    return _batches(lambda: read_sheet(_lines(span), span.name, is_header))


def _lines(span: Span) -> Iterator[str]:
    for batch in line_batches(Chunks(span)):
        text = decode(b"".join(batch.texts)) if batch.texts else "\n" * len(batch.lines)
        yield from io.StringIO(text, newline="")


@cache
def _camel_case() -> dict[str, str]:
    paths = (field.path for dialect in DIALECTS.values() for field in dialect.fields)
    return {path.lower(): path for path in paths if not path.islower()}


def _key(column: str, heading: str) -> str:
    """Columns are matched in any letter case, but a dialect is told by its own spelling."""
    is_camel = re.fullmatch(r"[a-z][\w.]*", heading) and "_" not in heading
    return _camel_case().get(column) or (heading if is_camel else column)


def _batches(open_sheet: Callable[[], Sheet]) -> Iterator[Batch]:
    sheet = open_sheet()
    keys = {
        column: _key(column, heading)
        for column, heading in zip(sheet.columns, sheet.headings, strict=True)
    }
    stated = shape_of(tuple(sheet.columns)).facts
    times = {str(path[0]) for path in stated.get("time", ())}
    counts = {
        c
        for c in keys
        if c == MARK
        or is_token_field(c)
        or c in _WORDS_FOR_COUNTS
        or c.startswith(("input_", "output_"))
    }
    facts = {str(path[0]) for paths in stated.values() for path in paths if len(path) == 1}
    is_total = _total_test(open_sheet, sorted(counts), facts)
    witness: list[tuple[int, str]] | None = None
    while rows := list(islice(sheet.rows, 1_000)):
        lines: list[int] = []
        batch = Batch([], lines)
        for row in rows:
            if row.fault:
                batch.faults.append((row.line, f"In the table, {row.fault}."))
            elif is_total(row, batch):
                batch.texts.append(b"{}")
                lines.append(row.line)
            else:
                for column in times:
                    if _DAY_AND_MONTH.match(text := row.cells[column]):
                        witness = _witness(open_sheet(), column) if witness is None else witness
                        row.cells[column] = _time(text, witness)
                batch.texts.append(msgspec.json.encode(_node(row, keys, counts)))
                lines.append(row.line)
        yield batch


def _total_test(
    open_sheet: Callable[[], Sheet], counts: list[str], facts: set[str]
) -> Callable[[Row, Batch], bool]:
    """Tells a spreadsheet's own sums. The file is read again only if some row may be one."""
    others = [column for column in open_sheet().columns if column not in counts]
    has_labels = False

    def labels(row: Row) -> list[str]:
        cells = row.cells  # a total may add up a cost or a duration too
        return [cells[c] for c in others if c in facts or not _FIGURE.fullmatch(cells[c])]

    def summand(row: Row) -> Summand:
        figures = (_count(row.cells[column]) if row.cells[column] else None for column in counts)
        return Summand(row.line, labels(row), [n if isinstance(n, int) else None for n in figures])

    @cache
    def sums() -> Sums:
        return find_sums(
            lambda: (summand(row) for row in open_sheet() if not row.fault), [0] * len(counts)
        )

    def is_total(row: Row, batch: Batch) -> bool:
        nonlocal has_labels
        own = labels(row)
        has_labels = has_labels or any(own)
        if not counts or not has_labels or wording(own) is None:
            return False
        for lines, note in ((sums().totals, _TOTAL), (sums().doubtful, _NO_TOTAL)):
            batch.notes += [(row.line, note)] * (row.line in lines)
        return row.line in sums().totals

    return is_total


def _witness(sheet: Sheet, column: str) -> list[tuple[int, str]]:
    """The first date that shows whether this file writes the day or the month first."""
    for row in sheet:
        text = row.cells[column]
        if (parts := _DAY_AND_MONTH.match(text)) and max(map(int, parts.groups())) > 12:
            with suppress(InputError):
                read_moment(text)
                return [(row.line, text)]
    return []


def _time(text: str, witness: list[tuple[int, str]]) -> str:
    """In ISO form. What stays ambiguous is left for the record's finding to name."""
    with suppress(InputError):
        moment = read_moments([*witness, (0, text)], "")[text]
        return (moment.start if moment.unit == "time" else moment.start.date()).isoformat()
    return text


def _node(row: Row, keys: dict[str, str], counts: set[str]) -> dict[str, Any]:
    node: dict[str, Any] = {}
    for column, text in row.cells.items():
        if text and (MARK in keys or text.lower() not in ("null", "none", "nan", "n/a", "-")):
            node[keys[column]] = (
                _count(text) if column in counts and text[0] != "{" else _value(text)
            )
        elif column in counts and MARK not in keys:
            node[keys[column]] = None
    return node


def _count(text: str) -> int | str:
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    with suppress(InputError):
        return int(read_numbers([(0, text)], "", whole=True)[text])
    return text


def _value(text: str) -> Any:
    if text[0] in "{[":
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text)
    return text
