"""A log's entries as JSON texts with their line numbers, whatever form the file has."""

import codecs
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TypeVar

import msgspec
from msgspec import Struct

from normalizer.errors import InputError, NotALogError
from normalizer.findings import Finding
from normalizer.reading.archives import CHUNK, PARQUET, SQLITE
from normalizer.reading.databases import objects_in
from normalizer.reading.files import PAGE, Chunks, Span, is_array, is_json_lines, is_page
from normalizer.reading.lines import COUNT, NOT_JSON, shows_a_log, without_prefix
from normalizer.reading.paste import is_too_deep
from normalizer.reading.values import TOO_DEEP

T = TypeVar("T")
LONGEST_ENTRY = 256 << 20
TOO_LONG = f"An entry is over the limit of {LONGEST_ENTRY >> 20} MB, so the rest is not read."
_BETWEEN = re.compile(r"[\s,\[\]]*")
_PAGING = re.compile(
    r"object|data|items|results|records|rows|logs|meta|errors?|success|status|ok|total|count|limit"
    r"|offset|(total|has|first|last|next|prev|previous|per)_?(count|pages?|more|id|cursor|token)"
    r"|next|previous|cursor|links|pag(e|ing|ination)(_?size)?|result_info",
    re.IGNORECASE,
)


class MaybeALogError(NotALogError):
    """It names counts of tokens, but in no form that shows it to be a log."""


class Batch(Struct):
    texts: list[bytes]
    lines: Sequence[int]  # where each text starts
    faults: list[tuple[int, str]] = []  # the lines at which an entry could not be made out, and why
    notes: list[tuple[int, Finding]] = []  # what else to say of a line


# Reads a table, or returns None if the text is not one.
TableReader = Callable[[Span, bytes], Iterator[Batch] | None]


def read_batches(source: Chunks, read_table: TableReader) -> Iterator[Batch]:
    batches = _batches(source, read_table)
    return map(_without_deep_nesting, batches) if sys.platform == "emscripten" else batches


def _without_deep_nesting(batch: Batch) -> Batch:
    """In a browser, a thousand levels overflow the stack before Python can raise an error."""
    for index, text in enumerate(batch.texts):
        is_suspect = len(text) > 1_200 and text.count(b"[") + text.count(b"{") > 500
        if is_suspect and is_too_deep(text.decode(errors="replace")):
            batch.faults.append((batch.lines[index], f"{TOO_DEEP}."))
            batch.texts[index] = b"\n"
    return batch


def peeked(
    items: Iterator[T], size: Callable[[T], int], enough: int
) -> tuple[list[T], Iterator[T]]:
    """The first few items, and all of them. A fault waits for its turn."""
    taken: list[T] = []
    faults = []
    try:
        while enough > 0 and (item := next(items, None)) is not None:
            taken.append(item)
            enough -= size(item)
    except InputError as fault:
        if not taken:
            raise
        faults.append(fault)

    def again() -> Iterator[T]:
        yield from taken
        if faults:
            raise faults[0]
        yield from items

    return taken, again()


def _batches(source: Chunks, read_table: TableReader) -> Iterator[Batch]:
    first, chunks = peeked(iter(source), len, CHUNK)
    head = b"".join(first)
    span = source.span

    def raise_any_cut() -> None:
        """It is the better reason for a start that makes no sense."""
        list(islice(chunks, len(first) + 1))

    if not span.whole:
        return line_batches(chunks)
    if head.startswith(SQLITE):
        return _row_batches(map(msgspec.json.encode, objects_in(str(span.stored))))
    if head.startswith(PARQUET) and b"\0" in head:
        from normalizer.reading.parquet import rows_in

        return _row_batches(rows_in(str(span.stored), span.name))
    if is_page(head) and (opening := _bare_opening(span, head)):
        start = b"\n" * opening[0].count(b"\n") + head[opening.end() :]
        rest = chain([start], islice(chunks, len(first), None))
        return _document_batches(rest, True, opening[1].decode(errors="replace"))
    if is_json_lines(head) and b"\0" not in head[:64]:
        return line_batches(chunks)
    if b"\0" in head and re.search(rb"[\x01-\x08\x0e-\x1a]", head):
        raise_any_cut()
        raise NotALogError(
            "It is a binary file. Logs are JSON Lines, JSON, HAR, CSV, xlsx, Parquet or SQLite, "
            "also compressed or in a zip or tar file."
        )
    if is_array(head) or re.match(rb'\s*\{\s*"', head):
        return _document_batches(chunks, is_array(head))
    if table := read_table(span, head.replace(b"\0", b"")):
        return table
    is_meant = span.expected and re.search(rb'\{\\?["\']|=\d|data:', head)
    if head.strip() and not (is_meant or shows_a_log(head)):
        raise_any_cut()
        if COUNT.search(head):
            raise MaybeALogError("It names counts of tokens. If it is a log, give it by name.")
        raise NotALogError("It holds no JSON, and no table with usage columns.")
    return map(_without_prefixes, line_batches(chunks))


def _bare_opening(span: Span, head: bytes) -> re.Match[bytes] | None:
    """A page's start, unless the fields around its list may say something of the calls in it."""
    opening, tail = PAGE.match(head), b""
    assert opening
    with suppress(InputError):
        for chunk in Chunks(span):
            tail = (tail + chunk)[-4_096:]
    # A cut page has no end of its own.
    for end in (*(tail[at.start() :] for at in re.finditer(rb"\]", tail)), b"]}"):
        with suppress(ValueError):
            around = msgspec.json.decode(whole := opening[1] + end)
            is_bare = all(map(_PAGING.fullmatch, around)) and not COUNT.search(whole)
            return opening if is_bare else None
    return None


def _row_batches(rows: Iterator[bytes]) -> Iterator[Batch]:
    line = 1
    while texts := list(islice(rows, 200)):
        yield Batch(texts, range(line, line := line + len(texts)))


def _without_prefixes(batch: Batch) -> Batch:
    """Done here for a whole file of a logger's lines, so that plans can read them."""
    batch.texts = list(map(without_prefix, batch.texts))
    return batch


def line_batches(chunks: Iterable[bytes]) -> Iterator[Batch]:
    line = 1
    partial: list[bytes] = []
    for chunk in chunks:
        texts = io.BytesIO(chunk).readlines()
        rest = texts.pop() if texts and not chunk.endswith(b"\n") else b""
        if texts:
            texts[0] = b"".join([*partial, texts[0]])
            partial.clear()
            is_blank = chunk.isspace() and texts[0].isspace()
            yield Batch([] if is_blank else texts, range(line, line + len(texts)))
            line += len(texts)
        partial.append(rest)
        if len(partial) % 64 == 0 and sum(map(len, partial)) > LONGEST_ENTRY:
            raise InputError(TOO_LONG)
    if last := b"".join(partial):
        yield Batch([last], [line])


def _document_batches(chunks: Iterable[bytes], in_array: bool, page: str = "") -> Iterator[Batch]:
    """The objects of an array, or of indented JSON one after another, without holding them all.

    If the array is a page's, `page` is what came before it. The page follows, with an empty list.
    """
    texts = codecs.iterdecode(chunks, "utf-8", "replace")
    window, line, ended = "", 1, False
    while not ended:
        # Growing fourfold keeps one huge object from being parsed over and over.
        parts, wanted = [window], max(CHUNK, 3 * len(window))
        while wanted > 0 and not (ended := (text := next(texts, None)) is None):
            parts.append(text or "")
            wanted -= len(parts[-1])
        window = "".join(parts)
        del parts
        batch, used, line = _documents_in(window, line, ended, bool(page))
        window = window[used:]
        if page and window.lstrip().startswith("]"):
            yield batch
            window, page, in_array = page.replace("\n", " ") + window, "", False
            batch, used, line = _documents_in(window, line, ended, False)
            window = window[used:]
        if ended and in_array and not batch.faults and "]" not in window:
            batch.faults.append((line, "The array never closes, so the file may be cut."))
        yield batch
        if len(window) > LONGEST_ENTRY:
            raise InputError(TOO_LONG)


def _documents_in(window: str, line: int, ended: bool, in_page: bool) -> tuple[Batch, int, int]:
    """The whole objects in `window`, how much of it they take, and the line after them."""
    lines: list[int] = []
    batch = Batch([], lines)
    decode = json.JSONDecoder(parse_int=str).raw_decode
    done = 0
    while (start := _skip(window, done)) < len(window):
        if in_page and window[done:start].lstrip().startswith("]"):
            break
        first = line + window.count("\n", done, start)
        try:
            end = decode(window, start)[1]
            batch.texts.append(window[start:end].encode())
            lines.append(first)
        except (ValueError, RecursionError):
            end = _next_sibling(window, start) or (len(window) if ended else 0)
            if not end:
                break
            rest = " Nothing after it can be told apart." * (
                end == len(window) and "}," in window[start:]
            )
            batch.faults.append((first, NOT_JSON + rest))
        line, done = first + window.count("\n", start, end), end
    return batch, done, line


def _skip(window: str, position: int) -> int:
    gap = _BETWEEN.match(window, position)
    return gap.end() if gap else position


def _next_sibling(window: str, start: int) -> int:
    """Where the next object that is indented as deeply begins, or 0."""
    margin = window[window.rfind("\n", 0, start) + 1 : start]
    indent = margin[: len(margin) - len(margin.lstrip())]
    return window.find(f"\n{indent}{{", start) + 1
