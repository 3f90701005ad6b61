"""A log kept as CSV: each row becomes the object that its columns spell out."""

import io
import re
from ast import literal_eval
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import msgspec

from normalizer.calls.columns import Steps, nested, steps_of
from normalizer.calls.figures import Figures
from normalizer.calls.shapes import shape_of
from normalizer.counting.gather import is_token_field
from normalizer.errors import InputError, NotALogError
from normalizer.findings import Finding
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.sources.registry import has_declared_counts
from normalizer.formats.wrappers import ENCODED_KEYS, fold
from normalizer.reading.batches import Batch, line_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.sheets import Block, NoHeaderError, Row, Sheet, read_sheet
from normalizer.reading.spellings import read_moment, read_moments
from normalizer.reading.sums import Summand, Sums, find_sums, may_say_total, wording
from normalizer.reading.texts import decode
from normalizer.stored import MARK

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.]")
_VALUE = re.compile(r"\d[\d\s.,'’]*$|\{")
_FIGURE = re.compile(r"[\d\s.,$€£%]*")
_TOTAL = Finding("total-row", "note", "It is the sum of other rows, and is left out.")
_NO_TOTAL = Finding(
    "not-a-total", "warning", "It says total, but is not the sum of other rows, so it is counted."
)
_SUMMARY = Finding(
    "maybe-a-summary",
    "warning",
    "It is counted, but may only sum up a larger sheet with other columns. If so, delete it.",
)
_NOTHING = ("null", "none", "nan", "n/a", "-")
_encode = msgspec.json.Encoder().encode
_WORDS_FOR_COUNTS = ("input", "output", "total", "cached", "thoughts", "tool", "eval_count")


def read_table(span: Span, head: bytes) -> Iterator[Batch] | None:
    is_header = _header_test(head)
    if not (sheet := _start_of(head, span.name)):
        return None
    if "num_model_requests" in sheet.columns:
        raise NotALogError("It is a vendor's usage export. Give it as a statement.")
    # Prose and code can have a line that looks like a header, but no such rows below it.
    rows = [
        not row.fault and any(map(_VALUE.match, row.cells.values())) for row in islice(sheet, 20)
    ]
    if not span.expected and 2 * sum(rows) <= len(rows):
        return None
    batches = _batches(span, lambda: read_sheet(_lines(span), span.name, is_header))
    return (
        chain([Batch([], [], notes=[(1, _SUMMARY)])], batches)
        if _is_outdone(span, sheet)
        else batches
    )


def _header_test(head: bytes) -> Callable[[list[str]], bool]:
    has_json = bool(re.search(rb"""[,;\t|"]\s?\{\s*["']""", head)) and b"token" in head.lower()

    def holds_usage(keys: tuple[str, ...]) -> bool:
        shape = shape_of(keys)
        holds_json = any(ENCODED_KEYS.search(fold(key)) for key in keys)
        counts = any(not pending for _, pending in shape.dialects) or shape.prefixes
        is_known = MARK in keys or has_declared_counts(frozenset(keys))
        return bool(is_known or counts or ((shape.facts or holds_json) and has_json))

    def is_header(columns: list[str]) -> bool:
        if len(columns) < 2 or any("{" in column for column in columns):
            return False
        objects: dict[Steps, list[str]] = {}
        for *holder, key in steps_of([_key(column, column) for column in columns]):
            objects.setdefault(tuple(holder), []).append(key)
        return any(holds_usage(tuple(keys)) for keys in objects.values())

    return is_header


def _start_of(head: bytes, name: str) -> Sheet | None:
    lines = io.StringIO(head.decode(errors="replace"), newline="")
    try:
        return read_sheet(lines, name, _header_test(head))
    except NoHeaderError:
        return None


def _is_outdone(span: Span, sheet: Sheet) -> bool:
    """Whether its workbook has a larger sheet of usage, in another layout."""
    for path in span.member.sheets if span.member else ():
        with path.open("rb") as file, suppress(InputError):
            other = _start_of(file.read(1 << 16), "") if path.stat().st_size > span.size else None
            if other and other.columns != sheet.columns:
                return True
    return False


def _lines(span: Span) -> Iterator[str]:
    for batch in line_batches(Chunks(span)):
        data = b"".join(batch.texts).replace(b"\0", b"")  # as padding or a crash leaves them
        text = decode(data) if data else "\n" * len(batch.lines)
        yield from io.StringIO(text, newline="")


@cache
def _camel_case() -> dict[str, str]:
    paths = (field.path for dialect in DIALECTS.values() for field in dialect.fields)
    return {path.lower(): path for path in paths if not path.islower()}


def _key(column: str, heading: str) -> str:
    """Columns are matched in any letter case, but a dialect is told by its own spelling."""
    if column not in _camel_case() and column.count(".") == heading.count(".") > 0:
        return ".".join(map(_key, column.split("."), heading.split(".")))
    is_camel = re.fullmatch(r"[a-z][\w.]*", heading) and "_" not in heading
    return _camel_case().get(column) or (heading if is_camel else column)


def _batches(span: Span, open_sheet: Callable[[], Sheet]) -> Iterator[Batch]:
    sheet = open_sheet()
    keys = {
        column: _key(column, heading)
        for column, heading in zip(sheet.columns, sheet.headings, strict=True)
    }
    stated = shape_of(tuple(sheet.columns)).facts
    times = {str(path[0]) for path in stated.get("time", ())}
    steps = steps_of(list(keys.values()))
    is_flat = len(keys) == sum(map(len, steps))
    times |= {c for c, s in zip(keys, steps, strict=True) if "time" in shape_of(s[-1:]).facts}
    counts = {c for c, s in zip(keys, steps, strict=True) if c == MARK or _is_a_count(s)}
    figures = Figures(open_sheet, counts)
    facts = {str(path[0]) for paths in stated.values() for path in paths if len(path) == 1}
    totals_in = _total_finder(open_sheet, figures, sorted(counts), facts)
    witness = cache(lambda column: _witness(open_sheet(), column))
    is_saved = MARK in keys
    row_type = msgspec.defstruct(
        "Cells",
        [f"f{n}" for n in range(len(keys))],
        rename={f"f{n}": key for n, key in enumerate(keys.values())},
    )
    block = None
    for block in sheet.blocks:
        batch = Batch([], block.lines)
        totals = totals_in(block, batch)
        for column in times:
            if any(map(_DAY_AND_MONTH.match, texts := block.columns[column])):
                block.columns[column] = [_time(text, partial(witness, column)) for text in texts]
        values = [
            _values(texts, partial(figures.read, c) if c in counts else None, is_saved)
            for c, texts in block.columns.items()
        ]
        rows = (
            map(row_type, *values)
            if is_flat
            else (nested(steps, cells) for cells in zip(*values, strict=True))
        )
        batch.texts = list(map(_encode, rows))
        batch.notes += (note for note in figures.doubts(block) if note[0] not in totals)
        for index, line in enumerate(block.lines) if totals or block.faults else ():
            if line in block.faults:
                batch.faults.append((line, f"In the table, {block.faults[line]}."))
            if line in block.faults or line in totals:
                batch.texts[index] = b"{}" if line in totals else b"\n"
        yield batch
    if block and (notes := figures.doubts_at_the_end(block, Chunks(span))):
        yield Batch([], [], notes=notes)


def _is_a_count(steps: Steps) -> bool:
    name = steps[-1].lower()
    is_named = name in _WORDS_FOR_COUNTS or name.startswith(("input_", "output_"))
    return is_named or is_token_field(".".join(steps[-2:]).lower())


def _total_finder(
    open_sheet: Callable[[], Sheet], figures: Figures, counts: list[str], facts: set[str]
) -> Callable[[Block, Batch], list[int]]:
    """Tells a spreadsheet's own sums. The file is read again only if some row may be one."""
    others = [column for column in open_sheet().columns if column not in counts]

    def labels(row: Row) -> list[str]:
        cells = row.cells  # a total may add up a cost or a duration too
        return [cells[c] for c in others if c in facts or not _FIGURE.fullmatch(cells[c])]

    def summand(row: Row) -> Summand:
        found = (figures.read(column, row.cells[column]) for column in counts)
        return Summand(row.line, labels(row), [n if isinstance(n, int) else None for n in found])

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
            start = moment.start if moment.zoned else moment.start.replace(tzinfo=None)
            return (start if moment.unit == "time" else start.date()).isoformat()
    return text


def _values(
    texts: list[str], count: Callable[[str], int | str] | None, is_saved: bool
) -> Iterable[Any]:
    """What a column's cells stand for. An empty one is left out, but an empty count is null."""
    if count and all(texts) and "".join(texts).isdecimal() and max(map(len, texts)) < 19:
        return map(int, texts)
    others: dict[str, Any] = {}
    for text in set(texts):
        if len(text) < 5 and (not text or (not is_saved and text.lower() in _NOTHING)):
            others[text] = None if count and not is_saved else msgspec.UNSET
        elif count and text[0] != "{":
            others[text] = count(text)
        elif text.startswith("{'"):  # as pandas writes a dict
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                others[text] = msgspec.json.decode(_encode(literal_eval(text)))
        elif text[0] in "{[":
            with suppress(msgspec.DecodeError, RecursionError):
                others[text] = msgspec.json.decode(text)
    return map(others.get, texts, texts) if others else texts
