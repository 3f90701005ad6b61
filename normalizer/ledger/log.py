"""A log that has been read: it can be summed again, at any grain, without its files."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from normalizer.calls.tags import TagChoice
from normalizer.ledger.flags import FIRST_PLACES, Flags, Starts, place_of
from normalizer.ledger.runners import Runner
from normalizer.ledger.scan import Piece, Scanner, Summary, scan
from normalizer.ledger.shelves import DROPPED, Packs, Shelves, unpacked
from normalizer.ledger.tally import Tally, by_tags, cells_of
from normalizer.ledger.totals import Grain, Lines, Place, Totals
from normalizer.merging.copies import Lineage, Merge
from normalizer.merging.entries import Entry, Forms, pack
from normalizer.merging.families import by_family
from normalizer.merging.lookalikes import by_size
from normalizer.merging.proofs import by_id
from normalizer.merging.rounds import FAMILY, ID, PARTITIONS, SIZE, shelf_of
from normalizer.merging.totals import by_totals, hold_back, lineage_of
from normalizer.reading.files import Span, split
from normalizer.record import Kind, Usage

TASK_BYTES = 16 << 20
Task = list[Span]
Watcher = Callable[[list[Entry]], object]


def tasks_for(files: list[Span], size: int = TASK_BYTES) -> list[Task]:
    """Large files in parts, and small ones together. That never depends on who runs them."""
    tasks: list[Task] = []
    room = 0
    for file in files:
        parts = split(file, size)
        if len(parts) > 1 or not parts[0].whole:
            tasks += [[part] for part in parts]
            room = 0
        elif room > 0:
            tasks[-1].append(file)
            room -= file.size
        else:
            tasks.append([file])
            room = size - file.size
    return tasks


class Log:
    """`keep` gets each whole record, if the runner is this process."""

    def __init__(
        self, runner: Runner, tags: TagChoice, keep: Callable[[Usage], int] | None = None
    ) -> None:
        self.runner, self.tags, self.keep = runner, tags, keep
        self.summary = Summary()
        self.scanner: Scanner | None = None  # while this process is reading
        self.places = FIRST_PLACES  # which of a flag's places to name
        self._pieces: list[Any] = []
        self._starts: Starts = {}
        self._lineage: Lineage | None = None
        self._tallies: dict[Grain, list[Tally]] = {}

    @property
    def kinds(self) -> list[Kind]:
        self._merge_early()
        return [form.kind for form in self.summary.forms.values() if form.kind.dialect]

    def read(self, files: list[Span], size: int = TASK_BYTES, first: int = 0) -> Iterator[int]:
        """Scan the files, numbered from `first`, pausing often to say how many bytes are done."""
        files = [replace(file, number=number) for number, file in enumerate(files, first)]
        runner, tasks, position = self.runner, tasks_for(files, size), 0
        while tasks:
            started = [runner.start(scan, task, self.tags) for task in tasks]
            done = []
            for task, handle in zip(tasks, started, strict=True):
                if runner.workers > 1:
                    piece = runner.finish(handle)
                else:
                    self.scanner = Scanner(self.tags, self.keep)
                    yield from (position + read for read in self.scanner.read(task))
                    piece = self.scanner.piece
                done.append((task, piece, self._summary_of(piece)))
                yield (position := position + sum(span.size for span in task))
            again = {task[0].number for task, _, summary in done if summary.needs_whole_file}
            before = 0
            for task, piece, summary in done:
                before = before if task[0].start else 0
                if task[0].number not in again:
                    self._starts |= {
                        (one.number, one.part): Place(one.name, before) for one in task
                    }
                    self._pieces.append(piece)
                    self.summary.add(summary)
                before += summary.last_line
            tasks = [[files[number - first]] for number in sorted(again)]
            position -= sum(file.size for [file] in tasks)
        self.scanner = None

    @classmethod
    def joined(cls, parts: list["Log"]) -> "Log":
        """As if read together. The parts' files differ in number, and no part has been summed."""
        whole = cls(parts[0].runner, parts[0].tags)
        for part in parts:
            whole._pieces += part._pieces
            whole._starts |= part._starts
            whole.summary.add(part.summary)
        return whole

    def place(self, file: int, line: int) -> Place:
        return place_of(self._starts, file, line)

    def revisit(self, grain: Grain, watch: Watcher) -> None:
        """Show `watch` each request that is kept."""
        self._merge_early()
        self._tallies[grain] = self._tally(grain, watch)

    def _summary_of(self, piece: Any) -> Summary:
        summary: Summary = self.runner.fetch(self.runner.pick(attrgetter("summary"), piece))
        return summary

    def _each_share(self, work: Callable[..., Any], firsts: list[int], *more: Any) -> list[Any]:
        """Run some work on every partition of the shelves that start at `firsts`."""
        runner = self.runner
        # Shares that are on their way to a worker are held twice, so they are small.
        count = min(8 * runner.workers, PARTITIONS) if runner.workers > 1 else 4
        started = [
            runner.start(
                work,
                [runner.pick(_shelves, piece, firsts, share, count) for piece in self._pieces],
                self.summary.forms,
                self._lineage,
                *more,
            )
            for share in range(count)
        ]
        return [runner.finish(handle) for handle in started]

    def _merge_early(self) -> None:
        """The rounds after which entries must be filed anew."""
        if self._lineage is None:
            self._lineage = lineage_of(self.summary.parents)
            for first, is_needed in (
                (FAMILY, self.summary.has_families),
                (ID, self.summary.forms.are_mixed),
            ):
                for piece in self._each_share(_refiled, [first], first) if is_needed else ():
                    self._pieces.append(piece)
                    self.summary.add(self._summary_of(piece))

    def totals(
        self,
        grain: Grain,
        tags: Iterable[str] | None = None,
        watch: Watcher | None = None,
        *,
        split: bool = True,
    ) -> Totals:
        """Split by `tags`, by every tag that was read, or not yet. `watch` sees what is kept."""
        self._merge_early()
        if grain not in self._tallies:
            self._tallies[grain] = self._tally(grain, watch)
        tallies, forms = self._tallies[grain], self.summary.forms
        wanted = None if tags is None else set(tags)
        cells = cells_of([tally.kept for tally in tallies], forms, grain)
        duplicates = cells_of([tally.dropped for tally in tallies], forms, grain)
        if split:
            cells, duplicates = [*by_tags(cells, wanted)], [*by_tags(duplicates, wanted)]
        lines = Lines(
            sum(cell.requests for cell in cells),
            sum(cell.requests for cell in duplicates),
            self.summary.lines.not_usage,
            self.summary.lines.unreadable,
        )
        flags = Flags()
        for found in (self.summary.flags, *(tally.flags for tally in tallies)):
            flags.add(found.items())
        for key in [key for key in flags if wanted is not None and key.startswith("tags-differ")]:
            if key.partition(" ")[2] not in (wanted or ()):
                del flags[key]
        return Totals(cells, duplicates, lines, flags.placed(self._starts, self.places))

    def _tally(self, grain: Grain, watch: Watcher | None) -> list[Tally]:
        forms = self.summary.forms
        firsts = [SIZE, DROPPED, *[ID] * (not forms.are_mixed)]
        tallies = [*map(self.runner.fetch, self._each_share(_tally, firsts, grain, watch))]
        last = Tally(grain, forms)
        for tally in tallies:
            forms |= tally.forms
            last.held.add(tally.held)
            tally.held.entries = []
        merge = Merge(forms, self._lineage or {})
        kept = by_totals(last.held, merge)
        if watch:
            watch(kept)
        last.add(kept, merge.dropped)
        return [*tallies, last]


def _shelves(piece: Piece, firsts: list[int], share: int, count: int) -> list[Packs]:
    return [piece.packs[first + share : first + PARTITIONS : count] for first in firsts]


def _partitions(pieces: list[list[Packs]]) -> Iterator[list[list[Entry]]]:
    """For each partition, the entries of each of its shelves."""
    for same in zip(*(zip(*shelves, strict=True) for shelves in pieces), strict=True):
        yield [unpacked(p for packs in shelf for p in packs) for shelf in zip(*same, strict=True)]


def _refiled(pieces: list[list[Packs]], forms: Forms, lineage: Lineage, first: int) -> Piece:
    shelves = Shelves(forms)
    for number, [entries] in enumerate(_partitions(pieces)):
        merge = Merge(forms, lineage)
        if first == FAMILY:
            for entry in by_family(entries, merge):
                shelves.file(entry)
        else:
            for entry in by_id(entries, merge):
                shelves.loose[shelf_of(None, None, "nobody", entry.prompt)].append(pack(entry))
        shelves.packs[DROPPED + number] = [pack(merge.dropped)]
        shelves.packed()
    return Piece(Summary(forms), shelves.packs)


def _tally(
    pieces: list[list[Packs]], forms: Forms, lineage: Lineage, grain: Grain, watch: Watcher | None
) -> Tally:
    tally = Tally(grain, forms)
    for sized, dropped, *named in _partitions(pieces):
        merge = Merge(forms, lineage)
        entries = by_size(sized, merge) + [e for entries in named for e in by_id(entries, merge)]
        kept = hold_back(entries, merge, tally.held)
        if watch:
            watch(kept)
        tally.add(kept, dropped + merge.dropped)
    tally.held.others = tally.counts
    return tally
