"""Read spans of a log into packed entries. The same code runs in every process and the page."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.entries import digest_of, digest_of_span, entry_of
from normalizer.calls.facts import record_of
from normalizer.calls.reader import OPENING, Reader
from normalizer.calls.tables import read_table
from normalizer.calls.tags import TagChoice
from normalizer.calls.times import Local
from normalizer.errors import InputError, NotALogError
from normalizer.findings import Level
from normalizer.formats.sources.registry import owner_of
from normalizer.formats.sources.source import Source
from normalizer.ledger.flags import PART, Flags
from normalizer.ledger.shelves import Packs, Shelves
from normalizer.ledger.totals import Lines
from normalizer.merging.entries import Entry, Forms, pack_tags, unpack_tags
from normalizer.merging.rounds import FAMILY, ID
from normalizer.merging.summaries import Summaries
from normalizer.plans.follower import Sink
from normalizer.plans.plan import Plan, encode
from normalizer.plans.planner import MISSES, Planner
from normalizer.reading.batches import Batch, MaybeALogError, peeked, read_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.lines import values_in
from normalizer.record import Usage

MOST_FLAGS = 200
MOST_UNREADABLE_IN_A_ROW = 100_000
_LINES_PER_PACK = 8_000

_learnt = threading.local()  # a thread's plans outlive each scan


class Summary(Struct):
    """All that a scan found, apart from the entries."""

    forms: Forms = field(default_factory=Forms)
    tag_names: set[str] = set()
    parents: set[tuple[str, str]] = set()
    lines: Lines = field(default_factory=Lines)
    flags: Flags = field(default_factory=Flags)
    last_line: int = 0
    planned: int = 0  # how many lines took the fast path
    has_families: bool = False
    needs_whole_file: bool = False  # a line of a split file depends on the ones before it

    def add(self, other: "Summary") -> None:
        self.forms |= other.forms
        self.tag_names |= other.tag_names
        self.parents |= other.parents
        self.lines.not_usage += other.lines.not_usage
        self.lines.unreadable += other.lines.unreadable
        self.flags.add(other.flags.items())
        self.planned += other.planned
        self.has_families |= other.has_families


class Piece(Struct):
    summary: Summary
    packs: Packs


def scan(spans: list[Span], tags: TagChoice) -> Piece:
    scanner = Scanner(tags)
    for _ in scanner.read(spans):
        pass
    return scanner.piece


class Scanner:
    """Turns spans into a piece. `keep`, if given, gets each whole record and numbers it."""

    def __init__(self, tags: TagChoice, keep: Callable[[Usage], int] | None = None) -> None:
        self.tags, self.keep = tags, keep
        self.summary = Summary()
        self.tag_sets: set[bytes] = set()
        self._shelves = Shelves(self.summary.forms)
        self.piece = Piece(self.summary, self._shelves.packs)
        self._unreadable_in_a_row = 0
        # They are taken while in use, since the page can have two scans under way.
        self._planners: dict[Source | None, Planner] = vars(_learnt).pop(repr(tags), {})
        self._sink = Sink(self.summary.forms, self._shelves.loose, self._note_tags, Reader())

    def read(self, spans: list[Span]) -> Iterator[int]:
        """Read the spans, pausing after each batch to say how many of their bytes are done."""
        done = unpacked = 0
        for span in spans:
            chunks, self._span, self._reader = Chunks(span), span, Reader()
            line, self._summaries = 0, Summaries()
            try:
                for batch in self._open(chunks):
                    self._read_batch(batch)
                    if self._reader.is_ordered and not span.whole:
                        self.summary.needs_whole_file = True
                        return
                    line = self.summary.last_line = batch.lines[-1] if batch.lines else line
                    if (unpacked := unpacked + len(batch.texts)) > _LINES_PER_PACK:
                        unpacked = 0
                        self._shelves.packed()
                    yield done + chunks.position
            except NotALogError as error:
                if span.named:
                    self._unreadable(1, str(error))
                else:
                    is_likely = span.expected or isinstance(error, MaybeALogError)
                    level: Level = "warning" if is_likely else "note"
                    self._flag(f"skipped-file {error}", level, f"Left out as not a log. {error}", 1)
            except InputError as error:
                self._unreadable(line + 1, str(error))
            self._count(unfinished := self._reader.streams.finish(), b"")
            self.summary.lines.not_usage -= len(unfinished)
            self.summary.parents |= self._reader.parents
            done += span.size
            self._span = replace(span, member=None)  # or the plans would keep it unpacked
        self.summary.has_families = any(self._shelves.packed()[FAMILY:ID])
        vars(_learnt).clear()
        vars(_learnt)[repr(self.tags)] = self._planners

    def _open(self, chunks: Chunks) -> Iterator[Batch]:
        """Its batches, once the start of the file has shown whose it is."""
        batches, span = read_batches(chunks, read_table), chunks.span
        if span.start:
            texts, _ = _opening(read_batches(Chunks(replace(span, start=0)), read_table))
        else:
            texts, batches = _opening(batches)
        owner = owner_of(_values(texts))
        if owner and owner.schema:
            batches, owner = map(partial(_unpacked, owner), batches), None
        self._reader = self._sink.reader = Reader(owner, span.name)
        self._sink.file, self._sink.zone = span.number, span.zone
        self._summaries.is_watching = not (span.start or owner)
        if owner not in self._planners:
            self._planners[owner] = Planner(owner, self.tags)
        self._planner = self._planners[owner]
        return batches

    def _read_batch(self, batch: Batch) -> None:
        for line, reason in batch.faults:
            self._unreadable(line, reason)
        for line, note in batch.notes:
            self._flag(note.key, note.level, note.message, line)
        planner, reader, sink = self._planner, self._reader, self._sink
        decode, key_of, followers = planner.followers(sink)
        sink.watch = self._watched if self.keep or self._summaries.is_watching else None
        planned, nothing, first = len(batch.texts), 0, self._span.part * PART
        for text, line in zip(batch.texts, batch.lines, strict=False):
            try:
                if followers[key_of(node := decode(text))](node, text, first + line):
                    reader.last = text
                else:
                    nothing += 1
            except MISSES:
                planned -= 1
                self._read_entry(text, line)
                decode, key_of, followers = planner.followers(sink)
        self.summary.lines.not_usage += nothing
        self.summary.planned += planned
        planner.hits += planned
        if planned:
            self._unreadable_in_a_row = 0
        if self._unreadable_in_a_row > MOST_UNREADABLE_IN_A_ROW:
            self._unreadable_in_a_row = 0
            raise InputError(
                f"After {MOST_UNREADABLE_IN_A_ROW:,} bad lines in a row, the rest is not read."
            )

    def _watched(self, entry: Entry, plan: Plan, node: Any) -> Entry:
        if self.keep:
            entry.serial = self.keep(plan.record(node, *plan.count(node), self._reader))
        if self._summaries.is_watching and not (plan.has_context or entry.family):
            self._summaries.see(entry)
        return entry

    def _read_entry(self, text: bytes, line: int) -> None:
        if text.isspace():
            return
        reader, has_usage = self._reader, False
        try:
            values = values_in(text)
            for value in values:
                done = reader.read(value, line)
                has_usage |= any(call.has_usage or call.fault for call in reader.found)
                # Until it completes a call, a stream's event is none.
                self.summary.lines.not_usage += len(reader.found) - len(done)
                for found in reader.aside:
                    self._flag(found.key, found.level, found.message, line, found.tokens)
                self._count(done, text)
                if len(values) == 1:
                    self._planner.study(text, value, reader, done)
        except InputError as error:
            self._unreadable(line, str(error))
            return
        self._unreadable_in_a_row = 0
        self.summary.lines.not_usage += not has_usage

    def _count(self, calls: list[Call], text: bytes) -> None:
        # The digest of a line with many calls is worked out once, not for each.
        digest = digest_of(text) if calls else 0
        for call in calls:
            if self._span.zone and isinstance(call.time, Local):
                call.time = call.time.in_zone(self._span.zone)
            try:
                if call.fault:
                    raise InputError(call.fault)
                record = record_of(call, named_tags=self.tags.named)
            except InputError as error:
                self._unreadable(call.number, str(error))
                continue
            entry = entry_of(call, record, self.summary.forms, self.tags)
            entry.file, entry.line = self._span.number, self._span.part * PART + call.number
            entry.digest = digest_of_span(entry.family[1]) if entry.family else digest
            entry.serial = self.keep(record) if self.keep and call.has_usage else 0
            self._note_tags(dict(unpack_tags(entry.tags)))
            if self._summaries.is_watching and not (call.source or entry.family):
                self._summaries.see(entry)
            if call.has_usage or entry.family:
                self._shelves.file(entry)

    def _note_tags(self, tags: dict[str, str]) -> None:
        self.summary.tag_names.update(tags)
        if self.tags.all_but and not self.keep:
            self.tag_sets.add(pack_tags(tags.items()))

    def _unreadable(self, line: int, reason: str) -> None:
        self.summary.lines.unreadable += 1
        self._unreadable_in_a_row += 1
        if len(self.summary.flags) > MOST_FLAGS:
            reason = "The line cannot be read."
        self._flag(f"unreadable {reason}", "error", reason, line)

    def _flag(self, key: str, level: Level, message: str, line: int, tokens: int = 0) -> None:
        spot = self._span.number, self._span.part * PART + line
        self.summary.flags.note(key, level, message, spot, tokens)


def _unpacked(source: Source, batch: Batch) -> Batch:
    """Each object that a line only carries as an entry of its own, so that plans can read it."""
    texts: list[bytes] = []
    lines: list[int] = []
    for text, line in zip(batch.texts, batch.lines, strict=False):
        inner = []
        with suppress(ValueError, RecursionError):
            carried = source.unpack and source.unpack(msgspec.json.decode(text, type=source.schema))
            inner = list(map(encode, carried or ()))
        texts += inner or [text]
        lines += [line] * (len(inner) or 1)
    return replace(batch, texts=texts, lines=lines)


def _opening(batches: Iterator[Batch]) -> tuple[list[bytes], Iterator[Batch]]:
    """A file's first entries, and all of its batches."""
    taken, batches = peeked(batches, lambda batch: len(batch.texts), OPENING)
    return [text for batch in taken for text in batch.texts[:OPENING]][:OPENING], batches


def _values(texts: list[bytes]) -> Iterator[Any]:
    for text in texts:
        with suppress(InputError):
            yield from values_in(text)
