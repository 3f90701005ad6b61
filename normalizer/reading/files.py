"""Log files and folders as streams of bytes, cut into spans that can be read apart."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import chain, dropwhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.reading.archives import BLOCK, CHUNK, PARQUET, SQLITE, compression_of, expanded
from normalizer.reading.databases import is_sidecar
from normalizer.reading.texts import encoding_of
from normalizer.reading.unpacking import Unpacked, unpack

_LOG_SUFFIXES = frozenset(
    [".jsonl", ".ndjson", ".json", ".har", ".csv", ".tsv", ".log", ".sse", ".xls", ".ods", ".xlsb"]
)
PAGE = re.compile(
    rb'\s*(\{[^\[]{0,2000}?"(?:data|items|results|records|rows|logs)"\s*:\s*\[)(?=\s*\{)'
)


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
    member: Unpacked | None = None  # which of the files in `path` it is, if that is an archive
    zone: tzinfo | None = None  # of its times without an offset

    @property
    def stored(self) -> Path:
        """Where its bytes are."""
        return self.member.path if self.member else Path(self.path)

    @property
    def inner(self) -> str:
        """What follows its archive's path in its own."""
        return f"/{self.member.name}" if self.member and self.member.name else ""

    @property
    def expected(self) -> bool:
        """Whether it is meant to be a log, by its name alone."""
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
    return [span for file in found.values() for span in _members(file) or [file]]


def _members(archive: Span) -> list[Span]:
    if not (archive.size and archive.stored.is_file()):
        return []
    with archive.stored.open("rb") as file:
        members = [one for one in unpack(file) or () if not is_sidecar(one.path)]
    spans = (replace(archive, member=one, size=one.path.stat().st_size) for one in members)
    # To name an archive is to name a folder.
    return [replace(s, name=s.name + s.inner, named=s.named and not s.inner) for s in spans]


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
    if span.size < 1.5 * size or (span.member and span.member.fault):
        return [span]
    with span.stored.open("rb") as file:
        head = file.read(CHUNK)
        if compression_of(head) or b"\0" in head or not is_json_lines(head) or is_page(head):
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


def is_page(head: bytes) -> bool:
    """Whether it starts with a long list of objects under one key, as an API's page does."""
    return bool(PAGE.match(head.removeprefix(codecs.BOM_UTF8))) and not (
        len(head) < CHUNK or re.match(rb"[^\n]*\}\s*\n", head)
    )


class Chunks:
    """A span's text as UTF-8, a chunk at a time. `position` is how much of the span is read."""

    def __init__(self, span: Span) -> None:
        self.span = span
        self.position = 0

    def __iter__(self) -> Iterator[bytes]:
        chunks = self._stored()
        if not self.span.whole:
            return chunks
        head = next(chunks, b"")
        if head.startswith(bytes(4)):  # as rotation by truncation leaves them
            rest = dropwhile(lambda chunk: not chunk.strip(b"\0"), chain([head], chunks))
            head = next(rest, b"").lstrip(b"\0")
        start = head[:BLOCK]
        # Only the wide encodings have NULs. The others are cut into lines as they are.
        if b"\0" in start and not start.startswith((SQLITE, PARQUET)):
            encoding = encoding_of(start) or ""
            if encoding.lower().startswith(("utf-16", "utf-32")):
                texts = codecs.iterdecode(chain([head], chunks), encoding, "replace")
                return (text.encode() for text in texts)
        return chain([head.removeprefix(codecs.BOM_UTF8)], chunks)

    def _stored(self) -> Iterator[bytes]:
        span = self.span
        try:
            with span.stored.open("rb") as file:
                file.seek(span.start)
                if span.whole and compression_of(file.peek(BLOCK)):
                    for chunk in expanded(file):
                        self.position = file.tell()
                        yield chunk
                else:
                    while chunk := file.read(min(CHUNK, span.size - self.position)):
                        self.position += len(chunk)
                        yield chunk
        except OSError as error:
            raise InputError(f"The file cannot be read: {error.strerror}.") from None
        if span.member and (fault := span.member.fault):
            raise type(fault)(*fault.args)
