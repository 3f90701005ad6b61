"""Results as plain text, Markdown, CSV and JSON. Users' text stays text in each."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import msgspec

from normalizer.views.document import Document, Notice, Notices, Table, Waterfall

# Controls, and the marks that reorder or hide the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = ("=", "+", "-", "@")
_WIDTH = 100
_encode = msgspec.json.Encoder(enc_hook=str).encode

Style = Callable[[str, str], str]  # text, and one of "heading", "error", "warning" or "note"


def printable(text: str) -> str:
    return text if text.isprintable() else _UNSAFE.sub(lambda c: f"\\u{ord(c[0]):04x}", text)


def decimal_text(amount: Decimal) -> str:
    """Unrounded, with no exponent and no trailing zeros."""
    text = f"{amount:f}" if amount else "0"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def json_line(data: Any) -> str:
    """For data that holds no money."""
    text = _encode(data).decode()
    return text if text.isascii() and "\x7f" not in text else printable(text)


def to_json(data: Any, indent: int = 2) -> str:
    text = json_line(_with_decimal_texts(data))
    return msgspec.json.format(text, indent=indent) if indent else text


def json_parts(data: dict[str, Any]) -> Iterator[str]:
    """An object with one line for each row, so that a million rows are never held as text."""
    for index, (key, value) in enumerate(data.items()):
        yield f'{"," if index else "{"}\n  "{key}": '
        if isinstance(value, (list, Iterator)):
            yield "["
            yield from (f"{',' * bool(n)}\n    {to_json(row, 0)}" for n, row in enumerate(value))
            yield "]"
        else:
            yield to_json(value, 0)
    yield "\n}\n"


def _with_decimal_texts(data: Any) -> Any:
    if isinstance(data, msgspec.Struct):
        data = msgspec.structs.asdict(data)
    if isinstance(data, dict):
        return {k: v if type(v) in (int, str) else _with_decimal_texts(v) for k, v in data.items()}
    if isinstance(data, list):
        return [_with_decimal_texts(value) for value in data]
    return decimal_text(data) if isinstance(data, Decimal) else data


def csv_lines(rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """The first row's keys are the header. Unknown is an empty cell, never 0."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for row in chain([{name: name for name in first}, first], rows):
        writer.writerow(map(_cell, row.values()))
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def _cell(value: Any) -> Any:
    if value is None or type(value) is int:
        return value
    if isinstance(value, str):
        return _text_cell(value)
    if isinstance(value, Decimal):
        return decimal_text(value)
    if isinstance(value, (dict, list, tuple)):
        return json_line(value) if value else ""
    return str(value).lower() if isinstance(value, bool) else value


@lru_cache(maxsize=256)
def _text_cell(text: str) -> str:
    return f"'{printable(text)}" if text.lstrip().startswith(_FORMULA) else printable(text)


def text_lines(document: Document, style: Style, width: int = _WIDTH) -> Iterator[str]:
    """A table that opens a document stands right under its headline."""
    yield style(_wrapped(document.headline, width), "heading")
    lines = [_wrapped(line, width) for line in document.lines if line]
    opens = any(isinstance(block, Table) and not block.title for block in document.blocks[:1])
    yield from () if opens else lines
    for block in document.blocks:
        is_first = opens and block is document.blocks[0]
        if isinstance(block, Waterfall):
            rows = [[label, amount] for label, amount, _ in block.steps]
            block = Table("", rows[0], rows[1:-1], range(1, 2), rows[-1])
        if isinstance(block, Table):
            yield from ["", style(block.title, "heading")] if block.title else [""]
            yield from _aligned(block, style, width)
            yield from [_wrapped(block.caption, width)] if block.caption else []
            yield from ["", *lines] if is_first and lines else ()
        elif isinstance(block, Notices) and block.notices:
            yield from ["", style(block.title, "heading")] if block.title else [""]
            for notice in block.notices:
                yield from notice_lines(notice, style, width)


def notice_lines(notice: Notice, style: Style, width: int = _WIDTH) -> Iterator[str]:
    mark = "-" if notice.level == "note" else f"{notice.level}:"
    yield (
        style(mark, notice.level) + _wrapped(f"{mark} {notice.title}", width, "", "  ")[len(mark) :]
    )
    yield from (f"    {printable(line)}" for line in notice.lines)
    if notice.advice:
        yield _wrapped(notice.advice, width, "    ", "    ")
    yield from (f"    at {printable(file)}:{line}" for file, line in notice.places)


def _wrapped(text: str, width: int, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text),
        min(width, _WIDTH),
        break_long_words=False,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
    )


def _aligned(table: Table, style: Style, width: int) -> Iterator[str]:
    """Nothing is cut: a figure that is cut is a wrong figure.

    To fit, the headings wrap, then the columns close up, and then a name that is still too long
    gets a line of its own, above its figures.
    """
    rows = [[*map(printable, row)] for row in (*table.rows, table.footer) if row]
    headings = [[printable(heading)] for heading in table.columns]
    lead, gaps = table.numeric.start, len(headings) - 1

    def widths(of: list[list[str]]) -> list[int]:
        return [
            max(
                [*map(len, own), *(len(row[n]) if n < lead else min(len(row[n]), 60) for row in of)]
            )
            for n, own in enumerate(headings)
        ]

    if sum(widths(rows)) + 2 * gaps > width:
        wrap = partial(textwrap.wrap, break_long_words=False)
        filled = (max((len(row[n]) for row in rows), default=0) for n in range(gaps + 1))
        headings = [wrap(own[0], max(n, 1)) for n, own in zip(filled, headings, strict=True)]
    sizes = widths(rows)
    gap = " " if 0 <= width - sum(sizes) - gaps < gaps else "  "
    room = width - sum(size + len(gap) for size in sizes[lead:])
    sizes[:lead] = widths([row for row in rows if len(gap.join(row[:lead])) <= room])[:lead]
    room = max(min(room, sum(sizes[:lead]) + len(gap) * (lead - 1)), 0)

    def lines(row: Sequence[str]) -> list[str]:
        cells = [
            cell.rjust(size) if n in table.numeric else cell.ljust(size)
            for n, (cell, size) in enumerate(zip(row, sizes, strict=True))
        ]
        name = gap.join(cells[:lead]).rstrip()
        above = [name] * (len(name) > room)
        start = [("" if above else name).ljust(room)] * bool(room)
        return [*above, gap.join(start + cells[lead:]).rstrip()]

    depth = max(map(len, headings))
    padded = ([""] * (depth - len(own)) + own for own in headings)
    top = [lines(heading) for heading in zip(*padded, strict=True)]
    names = [name for *above, _ in top for name in above]
    yield from (style(line, "heading") for line in names + [one[-1] for one in top])
    for row in rows:
        is_footer = table.footer and row is rows[-1]
        yield from (style(line, "heading") for line in lines(row)) if is_footer else lines(row)


def to_markdown(document: Document) -> str:
    parts = [f"**{_marked(document.headline)}**", *map(_marked, document.lines)]
    for block in document.blocks:
        if isinstance(block, Table):
            rule = [
                "--:" if index in block.numeric else "---" for index in range(len(block.columns))
            ]
            rows = [
                [*map(_marked, row)] for row in (block.columns, *block.rows, block.footer) if row
            ]
            table = "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))
            parts += [f"### {block.title}" if block.title else "", table, _marked(block.caption)]
        elif isinstance(block, Notices) and block.notices:
            parts.append(f"### {block.title}" if block.title else "")
            parts.append("\n".join(map(_markdown_item, block.notices)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown_item(notice: Notice) -> str:
    level = "" if notice.level == "note" else f"**{notice.level.title()}:** "
    below = (f"\n  - {_marked(line)}" for line in (*notice.lines, notice.advice) if line)
    return f"- {level}{_marked(notice.title)}{''.join(below)}"


def _marked(text: str) -> str:
    return re.sub(r"[\\`*<>|&@$~]|!?\[|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))
