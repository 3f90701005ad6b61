"""What every statement comes to, whatever its format."""

from collections.abc import Callable, Collection
from datetime import date
from decimal import Decimal
from typing import Final

from msgspec import Struct

from normalizer.counts import BUCKETS, INPUT_BUCKETS, OUTPUT_BUCKETS

MONEY: Final = "amount"
# The token counts that a statement can give, each with the buckets that it holds.
MEASURES: Final[dict[str, tuple[str, ...]]] = {
    **{bucket: (bucket,) for bucket in BUCKETS},
    "input": INPUT_BUCKETS,
    "output": OUTPUT_BUCKETS,
}
CALLS: Final = "search calls"  # stands for the model on a line that bills them apart from tokens


class Interval(Struct, frozen=True, order=True):
    start: int  # Unix seconds
    end: int  # exclusive
    zoned: bool = True  # False: calendar days, written as if in UTC, that are in the user's zone


class Figure(Struct):
    """One figure of a statement."""

    span: Interval
    provider: str | None
    model: str | None
    measure: str  # MONEY, or a key of MEASURES
    value: Decimal
    charge: str | None = None  # what the line is for, when it is not for a model's usage
    unmapped: bool = False  # the charge is a SKU that the user's mapping does not mention
    unit: Decimal = Decimal(0)  # the last place that the value was rounded to
    # Its provider and model, in case the charge is only a team's name.
    usage: tuple[str | None, str | None] | None = None


class Export(Struct):
    """One file, or one page of an API's answer."""

    name: str
    lines: list[Figure]
    span: Interval  # empty days at either end included
    provider: str | None = None  # the vendor who issued it
    currency: str | None = None
    product: str = ""  # OpenAI reports embeddings and others apart from completions
    warnings: list[str] = []
    notes: list[str] = []  # how it was read
    is_own: bool = False  # the biller's own figures, not a dashboard's
    months: tuple[int, ...] = ()  # a date may stand for its own month (0) or the one before (-1)
    hint: str = ""  # what to check if its rows differ from the log


class Statement(Struct):
    reports: list[Export]  # no figure is in two of them
    currency: str | None
    warnings: list[str]
    names: list[str] = []  # of its files
    # Set, in place of the reports, when the dates can be read only beside the log's days.
    given_days: "Callable[[Collection[date]], Statement] | None" = None
