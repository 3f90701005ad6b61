"""Results to standard output or a file; messages and progress to standard error."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import click
from msgspec import Struct

from normalizer.errors import InputError
from normalizer.views.document import Document, Notice, Notices, Result
from normalizer.views.notices import in_brief
from normalizer.views.text import csv_lines, json_parts, notice_lines, text_lines

_COLOURS = {"error": "red", "warning": "yellow"}


def _plain(text: str, role: str) -> str:
    return text


def _styled(text: str, role: str) -> str:
    return click.style(text, fg=_COLOURS.get(role), bold=role != "note")


def _style_for(is_terminal: bool) -> Callable[[str, str], str]:
    return _styled if is_terminal and not os.environ.get("NO_COLOR") else _plain


def tell(notices: Iterable[Notice]) -> None:
    for notice in notices:
        for line in notice_lines(notice, _style_for(sys.stderr.isatty())):
            click.echo(line, err=True)


def abandon_standard_output() -> None:
    """Else Python would try to flush what is left of it again, as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write(texts: Iterable[str], output: Path | None) -> None:
    if output:
        with replacing(output) as file:
            file.writelines(text.encode(errors="backslashreplace") for text in texts)
        return
    try:
        sys.stdout.writelines(texts)
        sys.stdout.flush()
    except BrokenPipeError:
        abandon_standard_output()
        sys.exit(141)  # as a shell reports it


@contextmanager
def replacing(output: Path) -> Iterator[BinaryIO]:
    """A file appears whole or not at all, and an older one stays until then."""
    target = output.resolve()
    if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
        with target.open("wb") as file:
            yield file
        return
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        old = target.stat() if target.exists() else None
        draft.touch(0o600 if old else 0o666)
        with draft.open("wb") as file:
            yield file
        if old:
            _share_like(old, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from None
    finally:
        draft.unlink(missing_ok=True)


def _share_like(old: os.stat_result, file: Path) -> None:
    """Nobody may read it who could not read the file that it replaces."""
    for owner in (-1, old.st_uid) if sys.platform != "win32" else ():
        with suppress(OSError):  # only root can give a file away
            os.chown(file, owner, old.st_gid)
    file.chmod(old.st_mode & (0o777 if file.stat().st_gid == old.st_gid else 0o707))


def as_text(document: Document, output: Path | None) -> Iterator[str]:
    style = _style_for(output is None and sys.stdout.isatty())
    # A pipe or a file has no width, unless COLUMNS gives one.
    width = shutil.get_terminal_size((1_000, 0)).columns if output is None else 1_000
    return (f"{line}\n" for line in text_lines(document, style, width))


class Delivery(Struct):
    form: str
    output: Path | None
    details: bool = False  # every warning and note, not a few lines on them
    strict: bool = False  # unpriced usage is a failure
    notes: list[Notice] = []  # what only a user of the command needs


def deliver(result: Result, how: Delivery) -> int:
    """Write a result, and return the exit code."""
    told: Callable[[list[Notice]], list[Notice]] = list if how.details else in_brief
    output, alerts = how.output, told(result.alerts) + how.notes
    if how.form == "table":
        document = result.document()
        document.blocks = [
            Notices("", alerts) if block == Notices("", result.alerts) else block
            for block in document.blocks
        ]
        write(as_text(document, output), output)
    elif how.form == "html":
        from normalizer.views.html import standalone

        write([standalone(result.document())], output)
    else:
        rows = result.focus if how.form == "focus" else result.sheet
        if rows is None:
            raise InputError("Only `report` and `allocate` can be saved as FOCUS.")
        write(json_parts(result.data()) if how.form == "json" else csv_lines(rows()), output)
        tell(alerts)
    if how.strict and not result.is_priced:
        tell([Notice("error", "Some usage is unpriced, and --strict is set.")])
        return 1
    return 0 if result.sound else 1


@contextmanager
def progress(size: int) -> Iterator[Callable[[int], object]]:
    hidden = not sys.stderr.isatty() or size < 20_000_000
    with click.progressbar(length=size, label="Reading", file=sys.stderr, hidden=hidden) as bar:
        yield bar.update
