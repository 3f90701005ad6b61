"""The files in an archive and the sheets of a workbook, as temporary files."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from msgspec import Struct

from normalizer.errors import InputError, NotALogError
from normalizer.reading.archives import (
    BLOCK,
    check_expansion,
    is_clutter,
    is_workbook,
    members_of,
)
from normalizer.reading.databases import SIDECARS

DEEPEST = 4  # archives within archives


class Scratch:
    """A private folder, which lasts for as long as something in this process refers to it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="llm-usage-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Unpacked(Struct, frozen=True):
    name: str  # within the archive
    path: Path
    scratch: Scratch
    fault: InputError | None = None  # why there is no more of it
    sheets: tuple[Path, ...] = ()  # all those of its workbook


def unpack(file: IO[bytes]) -> list[Unpacked] | None:
    """None if it is no archive. What is wrong with one is kept, to be told in its place."""
    return _Unpacker(file.seek(0, 2)).unpack(file, "", 0)


class _Unpacker:
    def __init__(self, stored: int) -> None:
        self.stored, self.written = stored, 0

    def unpack(self, file: IO[bytes], within: str, depth: int) -> list[Unpacked] | None:
        if (members := members_of(file)) is None:
            return None
        scratch, found, numbers = Scratch(), list[Unpacked](), dict[str, int]()
        try:
            if depth == DEEPEST:
                raise InputError(f"Archives lie over {DEEPEST} deep here. Unpack it first.")
            for name, chunks in members:
                if is_clutter(name):
                    continue
                # No name of the archive's reaches the disk, but a database keeps its sidecars.
                ending = next(filter(name.endswith, SIDECARS), "")
                number = numbers.setdefault(name.removesuffix(ending), len(numbers))
                if (path := scratch.path / f"{number}{ending}").exists():
                    path = scratch.path / f"again{len(found)}"
                name = "/".join(filter(None, [within, name.removeprefix("./").strip("/")]))
                found.append(Unpacked(name, path, scratch, self._write(chunks, path)))
            if not found:
                raise NotALogError("The archive holds no file.")
            sheets = tuple(one.path for one in found) if is_workbook(file) else ()
        except InputError as fault:
            sheets = ()
            if not (found and str(found[-1].fault) == str(fault)):
                (path := scratch.path / "rest").touch()
                found.append(Unpacked(within, path, scratch, fault.with_traceback(None)))
        return [inner for one in found for inner in self._within(one, sheets, depth)]

    def _write(self, chunks: Iterator[bytes], path: Path) -> InputError | None:
        self._spend(BLOCK)
        with path.open("wb") as file:
            try:
                for chunk in chunks:
                    self._spend(len(chunk))
                    file.write(chunk)
            except InputError as fault:
                return fault.with_traceback(None)
        return None

    def _spend(self, size: int) -> None:
        self.written += size
        check_expansion(self.written, self.stored)

    def _within(self, one: Unpacked, sheets: tuple[Path, ...], depth: int) -> list[Unpacked]:
        with one.path.open("rb") as file:
            inner = None if one.fault else self.unpack(file, one.name, depth + 1)
        return inner or [Unpacked(one.name, one.path, one.scratch, one.fault, sheets)]
