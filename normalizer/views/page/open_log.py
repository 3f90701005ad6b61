"""A log that is read in short steps, so that the page can show progress and cancel."""

import time
from collections import defaultdict
from collections.abc import Iterator

from normalizer import jobs
from normalizer.calls.tables import read_table
from normalizer.calls.tags import EVERY_TAG, TagChoice
from normalizer.errors import InputError
from normalizer.ledger.log import Log
from normalizer.ledger.runners import Runner
from normalizer.merging.entries import unpack_tags
from normalizer.reading.batches import read_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.paste import MAX_CHARACTERS

# A tag such as a trace id would keep every request apart, and fill the browser's memory.
MOST_TAG_SETS = 20_000
_STEP_SECONDS = 0.04


class OpenLog:
    def __init__(self, files: list[Span]) -> None:
        self.files = files
        self.log = Log(Runner(), EVERY_TAG)
        self._reading = self._read()

    def read_on(self) -> float | None:
        """Read for a moment. Returns the fraction that is done, or None at the end."""
        pause = time.monotonic() + _STEP_SECONDS
        size = sum(file.size for file in self.files) or 1
        for position in self._reading:
            if time.monotonic() > pause:
                return min(position / size, 1)
        jobs.totals_of(self.log, jobs.Options())
        return None

    def _read(self) -> Iterator[int]:
        seen, most = set[bytes](), MOST_TAG_SETS
        for position in self.log.read(self.files):
            yield position
            seen |= self.log.scanner.tag_sets if self.log.scanner else set()
            if len(seen) > most:
                if varied := _most_varied(seen):
                    self.log = Log(Runner(), TagChoice(self.dropped_tags | varied, all_but=True))
                    yield from self._read()
                    return
                most *= 2

    @property
    def dropped_tags(self) -> frozenset[str]:
        return self.log.tags.names

    @property
    def tags(self) -> list[str]:
        return sorted(self.log.summary.tag_names)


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


def _most_varied(tag_sets: set[bytes]) -> set[str]:
    values: dict[str, set[str]] = defaultdict(set)
    for tags in tag_sets:
        for name, value in unpack_tags(tags):
            values[name].add(value)
    most = max(map(len, values.values()), default=0)
    return {name for name, distinct in values.items() if 2 * len(distinct) > most > 20}
