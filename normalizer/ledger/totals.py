"""What a log comes to: the ledger's result, and all that pricing needs to know."""

from msgspec import Struct, field

from normalizer.counts import Counts
from normalizer.findings import Level
from normalizer.record import Kind

DAY = 86_400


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


class Cell(Struct):
    """Requests of one kind, time slot and size band, summed. One rate prices each whole share."""

    kind: Kind
    time: int | None  # the slot's start in Unix seconds; None when the records carry no time
    requests: int
    shares: list[Share]
    date_only: bool = False  # `time` is the UTC midnight of a date that was logged without a time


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
