"""One description of a result, which the terminal, Markdown and HTML each lay out."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from msgspec import Struct

from normalizer.counts import Counts
from normalizer.findings import Level

SheetValue = str | int | Decimal | None


class Table(Struct):
    title: str
    columns: list[str]
    rows: list[list[str]]
    numeric: range = range(0)  # the columns that align right
    footer: list[str] = []
    caption: str = ""
    folded: bool = False  # detail: closed at first in HTML


class Notice(Struct):
    level: Level
    title: str
    lines: list[str] = []  # arithmetic
    advice: str = ""
    places: list[tuple[str, int]] = []
    topic: str = ""  # those of one topic can be told in one line


class Notices(Struct):
    title: str
    notices: list[Notice]


class Bar(Struct):
    """A rectangle, in percent of its chart."""

    x: float
    width: float
    y: float = 0
    height: float = 100
    colour: str = ""
    label: str = ""


class Stack(Struct):
    """One column of a chart."""

    key: str  # its day, week or month
    total: str
    parts: list[tuple[str, Bar]]  # each amount, from the bottom up
    tick: str = ""
    is_partial: bool = False  # some of its usage has no cost


class Columns(Struct):
    """Groups or buckets, stacked over time."""

    title: str
    step: str  # "day", "week" or "month"
    stacks: list[Stack]
    levels: list[str]  # of the axis, from the top down
    legend: dict[str, str]  # each name's colour


class Waterfall(Struct):
    steps: list[tuple[str, str, Bar]]  # label, amount


Block = Table | Notices | Columns | Waterfall | Counts


class Document(Struct):
    title: str
    headline: str
    lines: list[str]
    blocks: list[Block]
    sound: bool = True  # no error, unreadable line or gap beyond rounding


class Result(Struct):
    """A result in each of its forms. A form is made only when it is asked for."""

    document: Callable[[], Document]
    data: Callable[[], dict[str, Any]]
    sheet: Callable[[], Iterable[dict[str, SheetValue]]]
    sound: bool
    alerts: list[Notice] = []  # what a reader of the bare sheet must still be told
    is_priced: bool = True  # no usage is left without a cost
    focus: Callable[[], Iterable[dict[str, SheetValue]]] | None = None  # if it is a chargeback
