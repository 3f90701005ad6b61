"""Read some spans of a log into packed rows. The same code runs in every process and the page."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct, field

from normalizer.containers.request import Request
from normalizer.containers.sequence import Sequence
from normalizer.containers.tables import read_table
from normalizer.counting.repeat_calls import habits_for
from normalizer.counting.requests import count
from normalizer.counting.snapshots import final, streams
from normalizer.errors import InputError
from normalizer.findings import CATALOGUE, Finding, Level
from normalizer.ledger.rows import (
    PARTITIONS,
    Kinds,
    Relative,
    Row,
    Tags,
    kind_of,
    pack,
    partition_of,
    row_of,
)
from normalizer.ledger.shortcuts import Shortcuts
from normalizer.ledger.totals import Flag, Lines, Place
from normalizer.reading.batches import Batch, NotALogError, read_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.lines import values_in
from normalizer.record import Usage

MOST_PLACES = 3
MOST_FLAGS = 200
MOST_UNREADABLE_IN_A_ROW = 100_000
_ROWS_PER_PACK = 2_000  # few enough to be still in the processor's cache
_STUDY_AT_ONCE = 24
_FIRST_CREDIT, _LINES_PER_CREDIT = 1_000, 50  # studying a line costs as much as reading ten

_learnt = threading.local()  # a thread's shortcuts outlive each scan


class Summary(Struct):
    """All that a scan found, apart from the rows. A split file's lines count from the span."""

    kinds: Kinds = field(default_factory=Kinds)
    lines: Lines = field(default_factory=Lines)
    flags: dict[str, Flag] = {}
    last_line: int = 0
    has_relatives: bool = False
    needs_whole_file: bool = False  # a line of a split file depends on the ones before it


class Piece(Struct):
    summary: Summary
    rows: list[list[bytes]]  # the packs of each partition
    relatives: list[list[bytes]]


def scan(spans: list[Span], tags: Tags) -> Piece:
    scanner = Scanner(tags)
    for _ in scanner.read(spans):
        pass
    return scanner.piece


class Scanner:
    """Turns spans into a piece. `keep`, if given, gets each whole record and numbers it."""

    def __init__(self, tags: Tags, keep: Callable[[Usage], int] | None = None) -> None:
        self.tags, self.keep = tags, keep
        self.summary = Summary()
        self.piece = Piece(self.summary, _lists(), _lists())
        self._rows: list[list[Row]] = _lists()
        self._relatives: list[list[Relative]] = _lists()
        self._credit = 0.0 if keep else _FIRST_CREDIT
        self._unreadable_in_a_row = 0
        if not hasattr(_learnt, "shortcuts") or _learnt.shortcuts.tags != tags:
            _learnt.shortcuts = Shortcuts(tags)
        self._shortcuts: Shortcuts = Shortcuts(tags) if keep else _learnt.shortcuts
        self._shortcuts.report_to(self.summary.kinds)

    def read(self, spans: list[Span]) -> Iterator[int]:
        """Read the spans, pausing after each block to say how many of their bytes are done."""
        done = 0
        for span in spans:
            source, self._name, self._sequence = Chunks(span), span.name, Sequence()
            line = 0
            try:
                for block in read_batches(source, read_table):
                    self._read_block(block)
                    if self._sequence.context_uses and not span.whole:
                        self.summary.needs_whole_file = True
                        return
                    line = self.summary.last_line = block.lines[-1] if block.lines else line
                    if sum(map(len, self._rows)) + sum(map(len, self._relatives)) > _ROWS_PER_PACK:
                        self._pack()
                    yield done + source.position
            except NotALogError as error:
                if span.named:
                    self._unreadable(1, str(error))
                else:
                    level: Level = "warning" if span.expected else "note"
                    self._flag(
                        f"skipped-file {error}", level, f"Left out as not a log. {error}", 1
                    ).count += 1
            except InputError as error:
                self._unreadable(line + 1, str(error))
            for request in self._sequence.finish():
                self.summary.lines.not_usage -= 1  # its first line is a request after all
                self._count([request])
            done += span.size
        self._pack()

    def _read_block(self, block: Batch) -> None:
        for line, reason in block.faults:
            self._unreadable(line, reason)
        texts, lines = block.texts, block.lines
        self._credit += 0 if self.keep else len(texts) / _LINES_PER_CREDIT
        while texts:
            missed, not_usage = self._shortcuts.run(texts, self._rows)
            self.summary.lines.not_usage += not_usage
            if len(missed) < len(texts):
                self._unreadable_in_a_row = 0
                texts, lines = [texts[i] for i in missed], [lines[i] for i in missed]
            examples = texts[:: max(1, len(texts) // _STUDY_AT_ONCE)][: int(self._credit)]
            self._credit -= len(examples)
            if not self._shortcuts.study(examples):
                break
        for text, line in zip(texts, lines, strict=False):
            self._read_entry(text, line)
        if self._unreadable_in_a_row > MOST_UNREADABLE_IN_A_ROW:
            self._unreadable_in_a_row = 0
            raise InputError(
                f"After {MOST_UNREADABLE_IN_A_ROW:,} bad lines in a row, the rest is not read."
            )

    def _read_entry(self, text: bytes, line: int) -> None:
        if text.isspace():
            return
        try:
            requests = [r for value in values_in(text) for r in self._requests_in(value, line)]
        except InputError as error:
            self._unreadable(line, str(error))
            return
        self._unreadable_in_a_row = 0
        if not any(request.is_call or request.fault for request in requests):
            self.summary.lines.not_usage += 1
        self._count(requests)

    def _requests_in(self, value: Any, line: int) -> list[Request]:
        # Whole records are beyond the shortcuts for rows, but not those of `normalize`.
        is_wanted_whole = self.keep and isinstance(value, dict)
        if is_wanted_whole and (record := habits_for(tuple(value), None, None).recall(value)):
            return [Request([], stored=record, line=line)]
        return self._sequence.read(value, line)

    def _count(self, requests: list[Request]) -> None:
        found = []
        for request in requests:
            try:
                if request.fault:
                    raise InputError(request.fault)
                if request.is_call:
                    found.append((request, count(request)))
                else:
                    self._file(request, None)
            except InputError as error:
                self._unreadable(request.line, str(error))
        for run in streams(found, streamed=False):
            self._file(*(final(run) if run[1:] else run[0]))

    def _file(self, request: Request, record: Usage | None) -> None:
        row = None
        if record:
            for problem in record.problems:
                flag = self._flag(problem.key, problem.level, _in_general(problem), request.line)
                if len(flag.places) == MOST_PLACES:
                    self._shortcuts.placed.add(problem.key)
            kind = self.summary.kinds.mark(kind_of(record, self.tags), bool(record.tags))
            row = row_of(record, request, kind, self.keep(record) if self.keep else None)
        if request.kin:
            self.summary.has_relatives = True
            self._relatives[partition_of(request.kin.family)].append((request.kin, row))
        elif row:
            self._rows[partition_of(row.id or str(request.line))].append(row)

    def _unreadable(self, line: int, reason: str) -> None:
        self.summary.lines.unreadable += 1
        self._unreadable_in_a_row += 1
        if len(self.summary.flags) > MOST_FLAGS:
            reason = "The line cannot be read."
        self._flag(f"unreadable {reason}", "error", reason, line).count += 1

    def _flag(self, key: str, level: Level, message: str, line: int) -> Flag:
        if key not in self.summary.flags:
            self.summary.flags[key] = Flag(key.split()[0], level, message, 0, 0, [])
        flag = self.summary.flags[key]
        if len(flag.places) < MOST_PLACES:
            flag.places.append(Place(self._name, line))
        return flag

    def _pack(self) -> None:
        _pack_into(self.piece.rows, self._rows)
        _pack_into(self.piece.relatives, self._relatives)


def _pack_into(packs: list[list[bytes]], waiting: list[list[Any]]) -> None:
    for partition, rows in zip(packs, waiting, strict=True):
        if rows:
            partition.append(pack(rows))
            rows.clear()


def _lists() -> list[list[Any]]:
    return [[] for _ in range(PARTITIONS)]


def _in_general(problem: Finding) -> str:
    names_a_field = problem.code in ("unknown-field", "unreadable-time")
    return problem.message if names_a_field else CATALOGUE[problem.code][1]
