"""A log kept as CSV: each row becomes the object that its columns spell out."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

import msgspec

from normalizer.calls.shapes import shape_of
from normalizer.counting.gather import is_token_field
from normalizer.errors import InputError
from normalizer.findings import Finding
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.sources.registry import has_declared_counts
from normalizer.formats.wrappers import ENCODED_KEYS, fold
from normalizer.reading.batches import Batch, NotALogError, line_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.sheets import Block, NoHeaderError, Row, Sheet, decode, read_sheet
from normalizer.reading.spellings import read_moment, read_moments, read_numbers
from normalizer.reading.sums import Summand, Sums, find_sums, may_say_total, wording
from normalizer.stored import MARK

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.]")
_FIGURE = re.compile(r"[\d\s.,$€£%]*")
_TOTAL = Finding("total-row", "note", "It is the sum of other rows, and is left out.")
_NO_TOTAL = Finding(
    "not-a-total", "warning", "It says total, but is not the sum of other rows, so it is counted."
)
_NOTHING = ("null", "none", "nan", "n/a", "-")
_encode = msgspec.json.Encoder().encode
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
        is_known = MARK in keys or has_declared_counts(frozenset(keys))
        return bool(is_known or counts or ((shape.facts or holds_json) and has_json))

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
    totals_in = _total_finder(open_sheet, sorted(counts), facts)
    witness = cache(lambda column: _witness(open_sheet(), column))
    is_saved = MARK in keys
    row_type = msgspec.defstruct(
        "Cells",
        [f"f{n}" for n in range(len(keys))],
        rename={f"f{n}": key for n, key in enumerate(keys.values())},
    )
    for block in sheet.blocks:
        batch = Batch([], block.lines)
        totals = totals_in(block, batch)
        for column in times:
            if any(map(_DAY_AND_MONTH.match, texts := block.columns[column])):
                block.columns[column] = [_time(text, partial(witness, column)) for text in texts]
        values = (_values(texts, c in counts, is_saved) for c, texts in block.columns.items())
        batch.texts = list(map(_encode, map(row_type, *values)))
        for index, line in enumerate(block.lines) if totals or block.faults else ():
            if line in block.faults:
                batch.faults.append((line, f"In the table, {block.faults[line]}."))
            if line in block.faults or line in totals:
                batch.texts[index] = b"{}" if line in totals else b"\n"
        yield batch


def _total_finder(
    open_sheet: Callable[[], Sheet], counts: list[str], facts: set[str]
) -> Callable[[Block, Batch], list[int]]:
    """Tells a spreadsheet's own sums. The file is read again only if some row may be one."""
    others = [column for column in open_sheet().columns if column not in counts]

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

    def totals_in(block: Block, batch: Batch) -> list[int]:
        columns = block.columns
        are_labelled = any(all(columns[column]) for column in facts)
        if not counts or (are_labelled and not may_say_total(" ".join(columns[c]) for c in others)):
            return []
        lines = [row.line for row in block if wording(labels(row)) is not None]
        batch.notes += [(line, _TOTAL) for line in lines if line in sums().totals]
        batch.notes += [(line, _NO_TOTAL) for line in lines if line in sums().doubtful]
        return [line for line in lines if line in sums().totals]

    return totals_in


def _witness(sheet: Sheet, column: str) -> list[tuple[int, str]]:
    """The first date that shows whether this file writes the day or the month first."""
    for row in sheet:
        text = row.cells[column]
        if (parts := _DAY_AND_MONTH.match(text)) and max(map(int, parts.groups())) > 12:
            with suppress(InputError):
                read_moment(text)
                return [(row.line, text)]
    return []


def _time(text: str, witness: Callable[[], list[tuple[int, str]]]) -> str:
    """In ISO form. What stays ambiguous is left for the record's finding to name."""
    with suppress(InputError):
        if _DAY_AND_MONTH.match(text):
            moment = read_moments([*witness(), (0, text)], "")[text]
            return (moment.start if moment.unit == "time" else moment.start.date()).isoformat()
    return text


def _values(texts: list[str], are_counts: bool, is_saved: bool) -> Iterable[Any]:
    """What a column's cells stand for. An empty one is left out, but an empty count is null."""
    if are_counts and all(texts) and "".join(texts).isdecimal() and max(map(len, texts)) < 19:
        return map(int, texts)
    others: dict[str, Any] = {}
    for text in set(texts):
        if len(text) < 5 and (not text or (not is_saved and text.lower() in _NOTHING)):
            others[text] = None if are_counts and not is_saved else msgspec.UNSET
        elif are_counts and text[0] != "{":
            others[text] = _count(text)
        elif text[0] in "{[":
            with suppress(msgspec.DecodeError, RecursionError):
                others[text] = msgspec.json.decode(text)
    return map(others.get, texts, texts) if others else texts


def _count(text: str) -> int | str:
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    with suppress(InputError):
        return int(read_numbers([(0, text)], "", whole=True)[text])
    return text
