"""Pasted tables: Markdown, drawn boxes, a spreadsheet's cells, or values between commas."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from normalizer.errors import InputError
from normalizer.reading.labels import COMPARED, NOT_USED, field_for, may_count_tokens
from normalizer.reading.values import scalar

Grid = list[list[str]]

_LONGEST = 100_000  # characters of a row
_BARS = str.maketrans("│┃║", "|||")
_RULE = re.compile(r"[|:+ \t]*+[-=\u2500-\u257f][-|:+= \t\u2500-\u257f]++")
_OF_A_COUNT = re.compile(r"(?i)token|input|output|prompt|completion|cache|reason|total")
_A_SUM = re.compile(r"(?i)(?:grand |sub)?totals?\b|sum$|all$|overall$")
_A_CALL = re.compile(
    r"(?i)(?:(?:call|request|turn|run|step) ?)?#?\d[\d:/ -]*+|(?:first|second|third|last)\b.*"
)


def tables_in(text: str) -> tuple[list[Grid], str]:
    """The tables that name counts, and the text without them."""
    lines = text.split("\n")
    found = []
    for rows in _blocks(lines):
        start = next((n for n, row in rows.items() if _count_names(row) > 1), 0)
        grid = [row for n, row in rows.items() if n >= start]
        names = max(_count_names(grid[0]), _count_names([row[0] for row in grid]))
        if names > 1 and any(re.match(r"[$€£~]?\d", cell) for row in grid[1:] for cell in row):
            found.append(grid)
            for n in rows:
                lines[n] *= n < start
    return found, "\n".join(lines)


def _blocks(lines: list[str]) -> Iterator[dict[int, list[str]]]:
    """The cells of each run of lines that share a separator, by line."""
    rows: dict[int, list[str]] = {}
    separator = ""
    for n, drawn in enumerate([*lines, ""]):
        if _RULE.fullmatch(line := drawn.translate(_BARS)):
            continue
        marks = [mark for mark in "|\t;," if mark in line and len(line) < _LONGEST]
        if separator not in marks and not line.strip().isdecimal():
            yield from [rows] * (len(rows) > 1)
            rows, separator = {}, "".join(marks[:1])
        if separator and (separator == "|" or "{" not in line):
            rows[n] = _cells(line, separator)


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip(" ").removeprefix("|").removesuffix("|")
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) or [""]
    return [cell.strip(" *`") for cell in cells]


def _count_names(cells: list[str]) -> int:
    return sum(map(_names_a_count, cells))


def _names_a_count(cell: str) -> bool:
    if len(cell) > 80 or not (_OF_A_COUNT.search(cell) or field_for(cell)):
        return False
    return not (
        re.search(r"""\b\d++\b|[][:={}"']""", cell) or NOT_USED.search(cell.replace("_", " "))
    )


def objects_of(grid: Grid) -> Iterator[str]:
    """One for each row, or for each column if the counts' names run down the side."""
    if any(any(row[len(grid[0]) :]) for row in grid):
        raise InputError(
            "A row of the table has more cells than its first. Quote a number that holds a comma."
        )
    if _count_names([row[0] for row in grid]) > _count_names(grid[0]):
        grid = _turned(grid)
    names, *rows = grid
    kept = [row for row in rows if not NOT_USED.match(row[0])]
    calls = [row for row in kept if not _A_SUM.match(row[0])]
    # Only below the last call is Max surely no person.
    if (calls != rows[: len(calls)] and kept != rows) or (
        rows[1:] and any(COMPARED.fullmatch(row[0]) for row in rows)
    ):
        raise InputError(
            f"Not all of the table's rows may be calls: {', '.join(row[0] for row in rows):.200}. "
            "Keep only those that are."
        )
    for row in kept:
        about, usage = _fields(names, row)
        if usage:
            key = "total_usage" if calls and _A_SUM.match(row[0]) else "usage"
            yield json.dumps(about | {key: usage})


def _turned(grid: Grid) -> Grid:
    """The columns that hold counts, as rows. Several are added only if they are headed as calls."""
    if any(_names_a_count(grid[0][0]) and type(scalar(cell)) is int for cell in grid[0]):
        grid = [[""], *grid]  # it has no headings
    names, *columns = map(list, zip_longest(*grid, fillvalue=""))
    names[0] = ""
    columns = [column for column in columns if any(cell[:1].isdigit() for cell in column[1:])]
    counted = [column for column in columns if not NOT_USED.search(column[0])]
    is_compared = columns[1:] and any(COMPARED.fullmatch(column[0]) for column in columns)
    if is_compared or (
        counted[1:] and not all(_A_CALL.fullmatch(c[0]) or _A_SUM.match(c[0]) for c in counted)
    ):
        headings = ", ".join(column[0][:40] or "one without a heading" for column in columns[:5])
        raise InputError(
            f"The table has several columns of numbers ({headings}), and nothing says that they "
            "are different calls. Keep one, or head them Call 1, Call 2 and so on."
        )
    return [names, *counted]


def _fields(names: list[str], row: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a row says about its call, and its counts."""
    about: dict[str, Any] = {}
    usage: dict[str, Any] = {}
    for index, (name, cell) in enumerate(zip(names, row, strict=False)):
        if not (name and cell.strip("-–—")):
            continue
        value, is_a_count = scalar(cell), _names_a_count(name)
        is_a_number = bool(re.match(r"~?\d", cell))
        if is_a_count and is_a_number and isinstance(value, str):
            raise InputError(f"{name:.60} is {cell[:40]!r}, which is not a whole number of tokens.")
        if is_a_number if is_a_count else index and type(value) is int and may_count_tokens(name):
            # A field's own name, such as cache_read_input_tokens, says more than its words.
            field = name if "_" in name else field_for(name) or name
            if usage.setdefault(field, value) != value:
                raise InputError(f"The table gives {name:.60} twice, with different values.")
        else:
            about[name] = value
    return about, usage
