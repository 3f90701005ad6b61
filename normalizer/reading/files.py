"""Log files and folders as streams of bytes, cut into spans that can be read apart."""

import codecs
import gzip
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.reading.databases import is_sidecar

CHUNK = 1 << 18
# Real logs shrink 5 to 50 times, and gzip can manage about 1,000.
MOST_EXPANSION = 500
_GZIP = b"\x1f\x8b"
_LOG_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json", ".har", ".csv", ".tsv", ".log", ".sse"})


class Span(Struct, frozen=True):
    """Whole lines of one file."""

    path: str
    name: str  # what to call it
    start: int
    size: int
    whole: bool = True
    named: bool = True  # the user gave this very file, not just its folder
    number: int = 0  # of the file, among those of its log
    part: int = 0

    @property
    def expected(self) -> bool:
        """Whether it is meant to be a log, so that failing to read it is a fault."""
        return self.named or not _LOG_SUFFIXES.isdisjoint(Path(self.name.lower()).suffixes)


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[Span]:
    """Each file once, in a fixed order. A folder that cannot be listed stands for itself."""
    found: dict[str, Span] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        for file in _below(path, set()):
            size = file.stat().st_size if os.access(file, os.R_OK) else 0
            span = Span(os.path.realpath(file), str(file), 0, size, named=file == path)
            if not is_sidecar(file):
                found.setdefault(span.path, span)
    return list(found.values())


def _below(path: Path, seen: set[str]) -> Iterator[Path]:
    if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
        yield path
    elif (real := os.path.realpath(path)) not in seen:
        seen.add(real)
        for entry in sorted(path.iterdir()):
            if entry.name != ".git" and not (entry.is_fifo() or entry.is_socket()):
                yield from _below(entry, seen)


def split(span: Span, size: int) -> list[Span]:
    """A large file of plain JSON Lines, in parts of about `size` bytes. Any other stays whole."""
    if span.size < 1.5 * size:
        return [span]
    with Path(span.path).open("rb") as file:
        head = file.read(CHUNK)
        if head.startswith(_GZIP) or b"\0" in head or not is_json_lines(head):
            return [span]
        starts = [0]
        while starts[-1] + size < span.size:
            position = file.seek(starts[-1] + size)
            while (rest := file.readline(CHUNK)) and not rest.endswith(b"\n"):
                position += len(rest)
            starts.append(position + len(rest))
    edges = zip(starts, [*starts[1:], span.size], strict=True)
    parts = enumerate(edge for edge in edges if edge[0] < edge[1])
    return [replace(span, start=a, size=b - a, whole=False, part=n) for n, (a, b) in parts]


def is_json_lines(head: bytes) -> bool:
    return not is_array(head) and bool(re.search(rb"(?m)^[ \t]?\{[^\r\n]*\}[ \t\r]*$", head))


def is_array(head: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*\[\s*[\]\[{]", head))


class Chunks:
    """A span's text as UTF-8, a chunk at a time. `position` is how much of the span is read."""

    def __init__(self, span: Span) -> None:
        self.span = span
        self.position = 0

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._stored()
        head = next(chunks, b"")
        chunks = chain([head], chunks)
        encoding = json.detect_encoding(head) if self.span.whole else "utf-8"
        if encoding == "utf-8":
            return chunks
        if encoding == "utf-8-sig":
            return chain([next(chunks)[3:]], chunks)
        return (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))

    def _stored(self) -> Iterator[bytes]:
        span = self.span
        try:
            with Path(span.path).open("rb") as file:
                file.seek(span.start)
                if span.whole and file.peek(2).startswith(_GZIP):
                    expanded = 0
                    with gzip.GzipFile(fileobj=file) as unzipped:
                        while chunk := unzipped.read1(CHUNK):
                            expanded += len(chunk)
                            self.position = file.tell()
                            _check_expansion(expanded, self.position)
                            yield chunk
                else:
                    while chunk := file.read(min(CHUNK, span.size - self.position)):
                        self.position += len(chunk)
                        yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError("The gzip file is cut or damaged. The rest is missing.") from None
        except OSError as error:
            raise InputError(f"The file cannot be read: {error.strerror}.") from None


def _check_expansion(expanded: int, stored: int) -> None:
    if expanded > MOST_EXPANSION * max(stored, 4_096):
        raise InputError(
            f"The gzip file expands more than {MOST_EXPANSION} times, which no log does, so the "
            "rest is not read. If it is sound, unpack it first."
        )
