"""Read spans of a log into packed entries. The same code runs in every process and the page."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.entries import digest_of, entry_of, family_of, form_of
from normalizer.calls.facts import record_of
from normalizer.calls.reader import OPENING, Reader
from normalizer.calls.tables import read_table
from normalizer.calls.tags import TagChoice
from normalizer.calls.times import Local, seconds
from normalizer.errors import InputError
from normalizer.findings import Level
from normalizer.formats.sources.registry import owner_of
from normalizer.formats.sources.source import Source
from normalizer.ledger.flags import PART, Flags
from normalizer.ledger.shelves import Packs, Shelves
from normalizer.ledger.totals import Lines
from normalizer.merging.entries import Entry, Forms, pack_tags, unpack_tags
from normalizer.merging.rounds import ID, SIZE, shelf_of
from normalizer.merging.summaries import Summaries
from normalizer.plans.plan import Plan
from normalizer.plans.planner import MISSES, Planner
from normalizer.reading.batches import Batch, NotALogError, peeked, read_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.lines import values_in
from normalizer.record import Usage

MOST_FLAGS = 200
MOST_UNREADABLE_IN_A_ROW = 100_000
_LINES_PER_PACK = 4_000  # few enough to be still in the processor's cache
_MOST_REMEMBERED = 50_000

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
        self._remembered: dict[tuple[Any, ...], Any] = {}
        self._unreadable_in_a_row = 0
        if getattr(_learnt, "tags", None) != tags:
            _learnt.tags, _learnt.planners = tags, {}
        self._planners: dict[Source | None, Planner] = _learnt.planners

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
                        self._pack()
                    yield done + chunks.position
            except NotALogError as error:
                if span.named:
                    self._unreadable(1, str(error))
                else:
                    level: Level = "warning" if span.expected else "note"
                    self._flag(f"skipped-file {error}", level, f"Left out as not a log. {error}", 1)
            except InputError as error:
                self._unreadable(line + 1, str(error))
            self._count(unfinished := self._reader.streams.finish(), b"")
            self.summary.lines.not_usage -= len(unfinished)
            self.summary.parents |= self._reader.parents
            done += span.size
        self._pack()

    def _open(self, chunks: Chunks) -> Iterator[Batch]:
        """Its batches, once the start of the file has shown whose it is."""
        batches, span = read_batches(chunks, read_table), chunks.span
        if span.start:
            texts, _ = _opening(read_batches(Chunks(replace(span, start=0)), read_table))
        else:
            texts, batches = _opening(batches)
        owner = owner_of(_values(texts))
        self._reader = Reader(owner, span.name)
        self._summaries.is_watching = not span.start
        self._planner = self._planners.setdefault(owner, Planner(owner, self.tags))
        if owner and owner.project_of:  # its tags follow from the file's name too
            self._remembered = {k: v for k, v in self._remembered.items() if len(k) > 2}
        return batches

    def _read_batch(self, batch: Batch) -> None:
        for line, reason in batch.faults:
            self._unreadable(line, reason)
        planner, reader = self._planner, self._reader
        decode, key_of, plans = planner.ready(reader)
        planned = nothing = 0
        for text, line in zip(batch.texts, batch.lines, strict=False):
            try:
                plan = plans[key_of(node := decode(text))]
                if type(plan) is Plan:
                    self._follow(plan, node, text, line)
                elif not plan(text):  # type: ignore[operator]
                    nothing += 1
                else:
                    raise LookupError
                planned += 1
            except MISSES:
                self._read_entry(text, line)
                decode, key_of, plans = planner.ready(reader)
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

    def _follow(self, plan: Plan, node: Any, text: bytes, line: int) -> None:
        """What `_count` does, by a plan. This runs once for nearly every request."""
        counted, usage = plan.count(node)
        fresh, read, write, visible, reasoning, details, problems, outcome = counted
        reader, span, remembered = self._reader, self._span, self._remembered
        id_ = plan.id and plan.id(node)
        time = plan.time and seconds(plan.time(node))
        session = plan.session_of(node, reader) if plan.has_context else None
        if (known := remembered.get(key := (plan, outcome, type(time)))) is None:
            like = plan.template(outcome)
            form = form_of(plan.call, like, type(time) is Local)
            known = remembered[key] = self.summary.forms.number(form), form.namer, like.requests
        if (tags := remembered.get(tag_key := (plan, plan.tag_key(node, session, reader)))) is None:
            tags = remembered[tag_key] = self._noted(
                pack_tags(plan.tags(tag_key[1], reader).items())
            )
        prompt = fresh + read + write - (details.get("tool_use_prompt", 0) if details else 0)
        trace = plan.trace and plan.span and plan.trace(node)
        shelf = shelf_of(trace, id_, known[1], prompt)
        entry = Entry(
            fresh, read, write, visible, reasoning, details,
            known[0], id_, time, span.number, span.part * PART + line, tags,
            plan.link and plan.link(node), session, 0 if ID <= shelf < SIZE else digest_of(text),
            problems if plan.problems is None else (problems or {}) | plan.problems,
        )  # fmt: skip
        entry.requests = known[2]
        if trace and plan.span:
            entry.family = family_of(trace, plan.span(node), plan.parent and plan.parent(node))
            self.summary.has_families = True
        elif self._summaries.is_watching and not plan.has_context:
            self._summaries.see(entry)
        if self.keep:
            entry.serial = self.keep(plan.record(node, counted, usage, reader))
        reader.last = text
        self._shelves.loose[shelf].append(entry)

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
            try:
                if call.fault:
                    raise InputError(call.fault)
                record = record_of(call)
            except InputError as error:
                self._unreadable(call.number, str(error))
                continue
            entry = entry_of(call, record, self.summary.forms, self.tags)
            entry.file, entry.line = self._span.number, self._span.part * PART + call.number
            entry.digest = 0 if call.earlier else digest
            entry.serial = self.keep(record) if self.keep else 0
            self.summary.has_families |= bool(entry.family)
            self._noted(entry.tags)
            if self._summaries.is_watching and not (call.source or entry.family):
                self._summaries.see(entry)
            if call.has_usage or entry.family:
                self._shelves.file(entry)

    def _noted(self, tags: bytes) -> bytes:
        if tags not in self.tag_sets:
            self.tag_sets.add(tags)
            self.summary.tag_names.update(name for name, _ in unpack_tags(tags))
        return tags

    def _unreadable(self, line: int, reason: str) -> None:
        self.summary.lines.unreadable += 1
        self._unreadable_in_a_row += 1
        if len(self.summary.flags) > MOST_FLAGS:
            reason = "The line cannot be read."
        self._flag(f"unreadable {reason}", "error", reason, line)

    def _flag(self, key: str, level: Level, message: str, line: int, tokens: int = 0) -> None:
        spot = self._span.number, self._span.part * PART + line
        self.summary.flags.note(key, level, message, spot, tokens)

    def _pack(self) -> None:
        self._shelves.packed()
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
            self.tag_sets.clear()


def _opening(batches: Iterator[Batch]) -> tuple[list[bytes], Iterator[Batch]]:
    """A file's first entries, and all of its batches."""
    taken, batches = peeked(batches, lambda batch: len(batch.texts), OPENING)
    return [text for batch in taken for text in batch.texts[:OPENING]][:OPENING], batches


def _values(texts: list[bytes]) -> Iterator[Any]:
    for text in texts:
        with suppress(InputError):
            yield from values_in(text)
