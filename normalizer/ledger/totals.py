"""What a log comes to: the ledger's result, and all that pricing needs to know."""

from decimal import Decimal
from itertools import islice

from msgspec import Struct, field
from msgspec.structs import replace

from normalizer.counts import Counts
from normalizer.findings import Level
from normalizer.merging.entries import STATED
from normalizer.record import Kind

DAY = 86_400
ZERO = Decimal(0)
# A cell's figures by its packed tags: the requests, the stated cost in units of `STATED`, and for
# each share its five buckets and its details.
Slices = dict[bytes, list[int]]


class Grain(Struct, frozen=True):
    """How finely to sum, so that no cell straddles a day's end, a change of rate or a threshold."""

    seconds: int = DAY  # cells start at multiples of this, counted from the Unix epoch
    sizes: tuple[int, ...] = ()  # ascending; requests above a size are apart from those up to it
    # Requests that read or wrote the cache stay apart, so that unpriced ones are counted exactly.
    by_cache_use: bool = True


class Share(Struct):
    """One model's part of a cell."""

    model: str | None
    size: int  # stands for each request's true input: on the same side of every `Grain.sizes`
    counts: Counts
    stated: Decimal | None = None  # the cost that the log itself gives, in US dollars
    is_charge: bool = False  # it is the biller's, and no middleman's estimate


def shares_of(like: list[Share], numbers: list[int]) -> list[Share]:
    """Shares like these, with the figures of a slice. The first has all of the stated cost."""
    shares, rest = list[Share](), iter(numbers[2:])
    for share in like:
        fresh, read, write, visible, reasoning = islice(rest, 5)
        details = dict(zip(share.counts.details, rest, strict=False))
        counts = Counts(fresh, read, write, visible, reasoning, details)
        stated = None if share.stated is None else ZERO if shares else numbers[1] * STATED
        shares.append(replace(share, counts=counts, stated=stated))
    return shares


class Cell(Struct):
    """Requests of one kind, time slot and size band, summed. One rate prices each whole share."""

    kind: Kind
    time: int | None  # the slot's start in Unix seconds; None when the records carry no time
    requests: int
    shares: list[Share]
    date_only: bool = False  # `time` is the UTC midnight of a date that was logged without a time
    slices: list[Slices] = []  # if it is not yet split by tags


class Place(Struct, frozen=True, order=True):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Flag(Struct):
    """One finding, or one reason for unreadable lines, summed over a log."""

    code: str
    level: Level
    message: str
    count: int
    tokens: int
    places: list[Place]


class Lines(Struct):
    """Every entry of a log is exactly one of these."""

    requests: int = 0
    duplicates: int = 0
    not_usage: int = 0
    unreadable: int = 0


class Totals(Struct):
    cells: list[Cell]
    duplicates: list[Cell] = []  # the dropped copies, summed in the same way
    lines: Lines = field(default_factory=Lines)
    flags: list[Flag] = []
