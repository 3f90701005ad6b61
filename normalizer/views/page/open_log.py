"""A log that is read in short steps, so that the page can show progress and cancel."""

import time
from collections import defaultdict
from collections.abc import Iterator

from normalizer.containers.tables import read_table
from normalizer.errors import InputError
from normalizer.ledger.log import Log, plan
from normalizer.ledger.rows import Kinds, Tags
from normalizer.ledger.runners import Runner
from normalizer.ledger.scan import Scanner
from normalizer.ledger.totals import Grain, Totals
from normalizer.money.period import Period, grain
from normalizer.money.rates import Rates
from normalizer.reading.batches import read_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.paste import MAX_CHARACTERS
from normalizer.views.report import require_requests

# A tag such as a trace id would keep every request apart, and fill the browser's memory.
MOST_KINDS = 20_000
_STEP_SECONDS = 0.04


class OpenLog:
    def __init__(self, files: list[Span]) -> None:
        self.files = files
        self.log = Log(Runner())
        self.dropped_tags: frozenset[str] = frozenset()
        self._reading = self._read()

    def read_on(self) -> float | None:
        """Read for a moment. Returns the fraction that is done, or None at the end."""
        pause = time.monotonic() + _STEP_SECONDS
        size = sum(file.size for file in self.files) or 1
        for position in self._reading:
            if time.monotonic() > pause:
                return min(position / size, 1)
        require_requests(self.log.totals(Grain(), ()))
        return None

    def _read(self) -> Iterator[int]:
        tasks = plan(self.files)
        while tasks:
            done, position, kinds, most = [], 0, Kinds(), MOST_KINDS
            for task in tasks:
                scanner = Scanner(Tags(self.dropped_tags, all_but=True))
                for read in scanner.read(task):
                    yield position + read
                    kinds |= scanner.summary.kinds
                    if len(kinds) > most:
                        if varied := _most_varied(kinds):
                            self.log, self.dropped_tags = Log(Runner()), self.dropped_tags | varied
                            yield from self._read()
                            return
                        most *= 2
                done.append((task, scanner.piece, scanner.summary))
                position += sum(span.size for span in task)
            tasks = self.log.keep(done, self.files)

    def totals(self, rates: Rates | None, period: Period, tags: list[str]) -> Totals:
        return self.log.totals(grain(rates, period, self.log.kinds.values()), tags)

    @property
    def tags(self) -> list[str]:
        return sorted({name for kind in self.log.kinds.values() for name, _ in kind.tags})


def text_at(file: Span, line: int) -> str:
    """Every entry that starts on a line: an array on one line has many."""
    texts: list[bytes] = []
    for block in read_batches(Chunks(file), read_table):
        if block.lines and block.lines[0] > line:
            break
        if line in block.lines:
            texts += (t for t, at in zip(block.texts, block.lines, strict=False) if at == line)
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise InputError(f"Line {line} of {file.name} is too long to open here.")
    if not texts:
        raise InputError(f"Line {line} of {file.name} cannot be opened. Look at it in the file.")
    return b"\n".join(texts).decode(errors="replace").strip()


def _most_varied(kinds: Kinds) -> set[str]:
    values: dict[str, set[str]] = defaultdict(set)
    for kind in kinds.values():
        for name, value in kind.tags:
            values[name].add(value)
    most = max(map(len, values.values()), default=0)
    return {name for name, distinct in values.items() if 2 * len(distinct) > most > 20}
