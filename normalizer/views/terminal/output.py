"""Results to standard output or a file; messages and progress to standard error."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from normalizer.views.document import Document, Notice, Result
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
    """A file appears whole or not at all, and an older one stays until then."""
    if output is None:
        try:
            sys.stdout.writelines(texts)
            sys.stdout.flush()
        except BrokenPipeError:
            abandon_standard_output()
            sys.exit(141)  # as a shell reports it
        return
    target = output.resolve()
    if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
        with target.open("w", encoding="utf-8", newline="") as file:
            file.writelines(texts)
        return
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(texts)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from None
    finally:
        draft.unlink(missing_ok=True)


def as_text(document: Document, output: Path | None) -> Iterator[str]:
    style = _style_for(output is None and sys.stdout.isatty())
    return (f"{line}\n" for line in text_lines(document, style))


def deliver(result: Result, form: str, output: Path | None) -> int:
    """Write a result, and return the exit code."""
    if form == "table":
        write(as_text(result.document(), output), output)
    elif form == "html":
        from normalizer.views.html import standalone

        write([standalone(result.document())], output)
    else:
        write(csv_lines(result.sheet()) if form == "csv" else json_parts(result.data()), output)
        tell(result.alerts)
    return 0 if result.sound else 1


@contextmanager
def progress(size: int) -> Iterator[Callable[[int], object]]:
    hidden = not sys.stderr.isatty() or size < 20_000_000
    with click.progressbar(length=size, label="Reading", file=sys.stderr, hidden=hidden) as bar:
        yield bar.update
