"""What compressed files, archives and workbooks hold. Each library loads on first use."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO, Any

from normalizer.errors import InputError, NotALogError

CHUNK = 1 << 18
# Real logs shrink 5 to 50 times. gzip can manage about 1,000, and the others far more.
MOST_EXPANSION = 500
BLOCK = 512  # of a tar file, and enough to tell every format by
ZIP, SQLITE, PARQUET = b"PK\x03\x04", b"SQLite format 3\0", b"PAR1"
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "lzma": rb"\xfd7zXZ\x00",
    _ZSTD: rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_DECOMPRESSORS = {"bz2": "BZ2Decompressor", "lzma": "LZMADecompressor"}
_DOCUMENTS = ("[Content_Types].xml", "mimetype")  # the marks of Office's and OpenDocument's zips

Member = tuple[str, Iterator[bytes]]  # its name, which may be empty, and its contents


def compression_of(head: bytes) -> str | None:
    return next((name for name, sign in _COMPRESSIONS.items() if re.match(sign, head)), None)


def check_expansion(expanded: int, stored: int) -> None:
    if expanded > MOST_EXPANSION * max(stored, 4_096):
        raise InputError(
            f"The file expands more than {MOST_EXPANSION} times, which no log does, so the "
            "rest is not read. If it is sound, unpack it first."
        )


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """The libraries raise errors of every class for a damaged file."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"The file cannot be read: {error.strerror}.") from None
        raise InputError(f"The {kind} is cut or damaged. The rest is missing.") from None


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(BLOCK)
    file.seek(0)
    return head


def _decompressed(file: IO[bytes]) -> Any:
    library = compression_of(_head(file))
    return import_module(library).open(file) if library else file


def _chunks(stream: Any, kind: str) -> Iterator[bytes]:
    with refusing_damage(kind):
        # `read` would lose what came before a cut.
        yield from iter(lambda: stream.read1(CHUNK), b"")


def _streams(file: IO[bytes], new: Callable[[], Any]) -> Iterator[bytes]:
    """The `open` of bz2 and lzma stops without a word where a later stream is damaged."""
    with refusing_damage("compressed file"):
        data = b""
        while data or (data := file.read(CHUNK)):
            if not (data := data.lstrip(b"\0")):  # padding between streams
                continue
            stream = new()
            yield stream.decompress(data, CHUNK)
            while not stream.eof:
                if (
                    not (data := file.read(CHUNK) if stream.needs_input else b"")
                    and stream.needs_input
                ):
                    raise EOFError
                yield stream.decompress(data, CHUNK)
            data = stream.unused_data


def expanded(file: IO[bytes]) -> Iterator[bytes]:
    size, library = 0, compression_of(_head(file))
    if library in _DECOMPRESSORS:
        chunks = _streams(file, getattr(import_module(library), _DECOMPRESSORS[library]))
    else:
        chunks = _chunks(_decompressed(file), "compressed file")
    for chunk in filter(None, chunks):
        check_expansion(size := size + len(chunk), file.tell())
        yield chunk


def members_of(file: IO[bytes]) -> Iterator[Member] | None:
    """None for a file that can be read as it is, or as it is decompressed."""
    if (head := _head(file)).startswith(ZIP):
        return _zipped(file)
    try:
        with refusing_damage(""):
            inner = _decompressed(file).read(BLOCK)
    except InputError:
        return None  # whoever reads it meets the fault in its turn
    if inner[257:263] in (b"ustar\0", b"ustar "):
        return _tarred(file)
    needs_a_file = compression_of(inner) or inner.startswith((ZIP, SQLITE, PARQUET))
    return iter([("", expanded(file))]) if needs_a_file and compression_of(head) else None


def is_workbook(file: IO[bytes]) -> bool:
    if not _head(file).startswith(ZIP):
        return False
    from zipfile import ZipFile

    with refusing_damage("zip file"), ZipFile(file) as archive:
        return "xl/workbook.xml" in archive.namelist()


def _zipped(file: IO[bytes]) -> Iterator[Member]:
    from zipfile import ZipFile, ZipInfo

    def contents(entry: ZipInfo) -> Iterator[bytes]:
        with refusing_damage("zip file"):
            try:
                member = archive.open(entry)
            except RuntimeError:
                raise InputError(
                    "It is encrypted, or zipped in an unusual way. Unpack it first."
                ) from None
        with member:
            yield from _chunks(member, "zip file")

    with refusing_damage("zip file"), ZipFile(file) as archive:
        entries = archive.infolist()
        if is_workbook(file):
            from normalizer.reading.workbooks import sheets_in

            check_expansion(sum(entry.file_size for entry in entries), file.seek(0, 2))
            yield from sheets_in(file)
        elif any(entry.filename in _DOCUMENTS for entry in entries):
            raise NotALogError("It is a document of another kind. Save a table as xlsx or CSV.")
        else:
            yield from ((one.filename, contents(one)) for one in entries if not one.is_dir())


def _tarred(file: IO[bytes]) -> Iterator[Member]:
    import tarfile

    stream, size = _decompressed(file), file.seek(0, 2)
    file.seek(0)
    with refusing_damage("tar file"), tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            check_expansion(entry.offset, size)
            if entry.isfile():
                yield entry.name, _chunks(archive.extractfile(entry), "tar file")
        # The library takes a cut or damaged header for the end, which is really a run of zeros.
        if stream.read(16 * CHUNK).strip(b"\0") or stream.tell() < archive.offset + BLOCK:
            raise EOFError


def is_clutter(name: str) -> bool:
    """What git and macOS put beside the files."""
    return bool(re.search(r"(^|/)(\.git/|\._[^/]*$)", name))
