"""Log files that are read in short steps, so that the page can show progress and cancel."""

import time
from collections import defaultdict
from collections.abc import Iterator

from normalizer import jobs
from normalizer.calls.tables import read_table
from normalizer.calls.tags import EVERY_TAG, TagChoice
from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.formats.sources.registry import SOURCES
from normalizer.ledger.log import Log
from normalizer.ledger.runners import Runner
from normalizer.merging.entries import unpack_tags
from normalizer.money.amounts import listed
from normalizer.reading.batches import read_batches
from normalizer.reading.files import Chunks, Span
from normalizer.reading.paste import MAX_CHARACTERS
from normalizer.views.page.dropped import require_unchanged

# A tag such as a trace id would keep every request apart, and fill the browser's memory.
MOST_TAG_VALUES = 20_000
_STEP_SECONDS = 0.04


class OpenLog:
    """One dropped file or folder. Its files are numbered from `first`."""

    def __init__(self, files: list[Span], first: int) -> None:
        self.files, self._first = files, first
        self.part = Log(Runner(), EVERY_TAG)  # never summed, so that it can be joined to others
        self.alone: Log | None = None
        self.read_as = ""
        self._reading = self._read()

    def read_on(self) -> int | None:
        """Read for a moment. Returns the bytes that are done, or None at the end."""
        pause = time.monotonic() + _STEP_SECONDS
        for position in self._reading:
            if time.monotonic() > pause:
                return position
        self.alone = Log.joined([self.part])
        requests = jobs.totals_of(self.alone, jobs.Options(), split=False).lines.requests
        names = sorted({form.source for form in self.part.summary.forms.values()})
        titles = (SOURCES[name].title if name in SOURCES else "Your own format" for name in names)
        self.read_as = f"{listed(titles, 2).replace('`', '')} · {counted(requests, 'request')}"
        if self.dropped_tags:
            tags = listed(sorted(self.dropped_tags), 8)
            self.read_as += f" · too many values to group by here, though the command can: {tags}"
        return None

    def _read(self) -> Iterator[int]:
        seen, most = set[bytes](), MOST_TAG_VALUES
        for position in self.part.read(self.files, first=self._first):
            yield position
            seen |= self.part.scanner.tag_sets if self.part.scanner else set()
            if len(seen) > most:
                if varied := _too_varied(seen):
                    self.part = Log(Runner(), TagChoice(self.dropped_tags | varied, all_but=True))
                    yield from self._read()
                    return
                most *= 2

    @property
    def dropped_tags(self) -> frozenset[str]:
        return self.part.tags.names


def text_at(file: Span, line: int) -> str:
    """Every entry that starts on a line: an array on one line has many."""
    require_unchanged([file])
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


def _too_varied(tag_sets: set[bytes]) -> set[str]:
    values: dict[str, set[str]] = defaultdict(set)
    for tags in tag_sets:
        for name, value in unpack_tags(tags):
            values[name].add(value)
    return {name for name, distinct in values.items() if 2 * len(distinct) > MOST_TAG_VALUES}
