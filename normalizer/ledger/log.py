"""A log that has been read: it can be summed again, at any grain, without its files."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from normalizer.counts import Counts
from normalizer.findings import CATALOGUE, LEVELS
from normalizer.ledger.rows import PARTITIONS, Tags
from normalizer.ledger.runners import Runner
from normalizer.ledger.scan import MOST_PLACES, Piece, Summary, scan
from normalizer.ledger.tally import Packs, Sums, Tally, add_to, settle_families, tally
from normalizer.ledger.totals import Cell, Flag, Grain, Kind, Lines, Place, Share, Totals
from normalizer.reading.files import Span, split

TASK_BYTES = 16 << 20
Task = list[Span]


def plan(files: list[Span], size: int = TASK_BYTES) -> list[Task]:
    """Large files in parts, and small ones together. The plan never depends on who runs it."""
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
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.kinds: dict[bytes, Kind] = {}
        self._pieces: list[Any] = []
        self._summaries: list[tuple[Task, Summary]] = []
        self._tallies: dict[Grain, list[Tally]] = {}
        self._families: list[Any] | None = None

    def read(self, files: list[Span], start: Callable[[Task], Any], size: int) -> Iterator[int]:
        """Scan the files with `start`, saying after each task how many bytes it took."""
        tasks = plan(files, size)
        while tasks:
            started = [(task, self._with_summary(start(task))) for task in tasks]
            done = []
            for task, finish in started:
                done.append((task, *finish()))
                yield sum(span.size for span in task)
            tasks = self.keep(done, files)

    def _with_summary(self, handle: Any) -> Callable[[], tuple[Any, Summary]]:
        def finish() -> tuple[Any, Summary]:
            piece = self.runner.finish(handle)
            return piece, self.runner.fetch(self.runner.pick(attrgetter("summary"), piece))

        return finish

    def keep(self, done: list[tuple[Task, Any, Summary]], files: list[Span]) -> list[Task]:
        """Take in scanned pieces. Returns the files that must be scanned again, whole."""
        again = {task[0].path for task, _, summary in done if summary.needs_whole_file}
        for task, piece, summary in done:
            if task[0].path not in again:
                self.kinds |= summary.kinds
                self._pieces.append(piece)
                self._summaries.append((task, summary))
        return [[file] for file in files if file.path in again]

    def totals(self, grain: Grain, tags: Iterable[str] | None = None) -> Totals:
        """Sums that are kept apart only by `tags`, or by every tag that was read."""
        if grain not in self._tallies:
            shares = self._shares(min(max(2 * self.runner.workers, 4), PARTITIONS))
            started = [self.runner.start(_tally, *share, grain) for share in shares]
            self._tallies[grain] = [self.runner.fetch(self.runner.finish(s)) for s in started]
        tallies = self._tallies[grain]
        kinds = self.kinds
        if tags is not None:
            wanted = set(tags)
            kinds = {
                mark: replace(kind, tags=tuple(tag for tag in kind.tags if tag[0] in wanted))
                for mark, kind in kinds.items()
            }
        cells = _cells([found.kept for found in tallies], kinds, grain)
        duplicates = _cells([found.dropped for found in tallies], kinds, grain)
        lines = Lines(
            sum(cell.requests for cell in cells),
            sum(cell.requests for cell in duplicates),
            sum(summary.lines.not_usage for _, summary in self._summaries),
            sum(summary.lines.unreadable for _, summary in self._summaries),
        )
        return Totals(cells, duplicates, lines, self._flags(tallies))

    def partitions(self) -> Packs:
        """Every row but the echoes, in this process."""
        [(rows, standing, _)] = self._shares(1)
        return _joined([*rows, *standing])

    def _shares(self, count: int) -> list[tuple[list[Any], list[Any], list[Any]]]:
        """For each of `count` workers, its partitions of the rows, the relatives and the echoes."""
        runner = self.runner
        parts = [slice(first, None, count) for first in range(count)]
        if self._families is None:
            related = zip(self._pieces, self._summaries, strict=True)
            pieces = [piece for piece, (_, summary) in related if summary.has_relatives]
            started = [
                runner.start(_settle, [runner.pick(_relatives, piece, part) for piece in pieces])
                for part in (parts if pieces else ())
            ]
            self._families = [runner.finish(handle) for handle in started]
        return [
            (
                [runner.pick(_rows, piece, part) for piece in self._pieces],
                [runner.pick(_settled, family, 0, part) for family in self._families],
                [runner.pick(_settled, family, 1, part) for family in self._families],
            )
            for part in parts
        ]

    def _flags(self, tallies: list[Tally]) -> list[Flag]:
        level, message = CATALOGUE["copies-differ"]
        flags = {"copies-differ": Flag("copies-differ", level, message, 0, 0, [])}
        lines_before = 0
        for task, summary in self._summaries:
            lines_before = lines_before if task[0].start else 0
            for key, found in summary.flags.items():
                flag = flags.setdefault(key, replace(found, count=0, places=[]))
                flag.count += found.count
                places = [Place(at.file, at.line + lines_before) for at in found.places]
                flag.places = (flag.places + places)[:MOST_PLACES]
            lines_before += summary.last_line
        for key, flag in flags.items():
            flag.count += sum(found.problems[key] for found in tallies)
            flag.tokens = sum(found.problem_tokens[key] for found in tallies)
        raised = [flag for flag in flags.values() if flag.count]
        return sorted(
            raised, key=lambda flag: (LEVELS.index(flag.level), -flag.count, flag.message)
        )


def read_log(
    files: list[Span],
    tags: Iterable[str],
    runner: Runner,
    progress: Callable[[int], object] = lambda size: None,
    size: int = TASK_BYTES,
) -> Log:
    """Read files, keeping only the named tags, so that memory does not grow with the others."""
    log, kept = Log(runner), Tags(frozenset(tags))
    for done in log.read(files, lambda task: runner.start(scan, task, kept), size):
        progress(done)
    return log


def _rows(piece: Piece, part: slice) -> Packs:
    return piece.rows[part]


def _relatives(piece: Piece, part: slice) -> Packs:
    return piece.relatives[part]


def _settled(family: tuple[Packs, Packs], which: int, part: slice) -> Packs:
    return family[which][part]


def _joined(pieces: list[Packs]) -> Packs:
    return [[packed for packs in same for packed in packs] for same in zip(*pieces, strict=True)]


def _settle(pieces: list[Packs]) -> tuple[Packs, Packs]:
    return settle_families(_joined(pieces))


def _tally(rows: list[Packs], standing: list[Packs], echoing: list[Packs], grain: Grain) -> Tally:
    return tally(_joined(rows + standing), _joined(echoing), grain)


def _cells(parts: list[Sums], kinds: dict[bytes, Kind], grain: Grain) -> list[Cell]:
    # Kinds that differ only in tags that are not wanted share a mark.
    first: dict[Kind, bytes] = {}
    alias = {mark: first.setdefault(kinds[mark], mark) for mark in sorted(kinds)}
    sums: Sums = {}
    for part in parts:
        for key, numbers in part.items():
            add_to(sums, (alias[key[0]], key[1] or 0, *key[2:]), numbers)
    cells = []
    for (mark, slot, *needs), (requests, *numbers) in (
        (key, sums.pop(key)) for key in sorted(sums)
    ):
        shares = []
        for index, model in enumerate(kinds[mark].models):
            band, _, _, names = needs[4 * index : 4 * index + 4]
            counts = Counts(*numbers[:5], dict(zip(names, numbers[5:], strict=False)))  # type: ignore[call-arg,arg-type]
            shares.append(Share(model, grain.sizes[band - 1] + 1 if band else 0, counts))
            del numbers[: 5 + len(names)]
        time = abs(slot) * grain.seconds or None
        cells.append(Cell(kinds[mark], time, requests, shares, date_only=slot < 0))
    return cells
