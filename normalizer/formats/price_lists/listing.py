"""What the readers of the public price files have in common."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from msgspec import Struct

from normalizer.money.rates import EXACT, Rate
from normalizer.reading.spellings import read_moment

Listed = dict[str, Any]


class Listing(Struct):
    """One model as one provider lists it. Its rows are built only if a request asks for it."""

    label: str
    provider: str | None  # as the file names it
    names: list[str]  # the exact model strings that it prices
    entry: Listed
    rows: Callable[[Listed], Iterable[Rate]]  # standard rates first; may raise on a strange entry


def amount(value: object, scale: int = 0) -> Decimal:
    """A price from the file, times ten to the power of `scale`."""
    if type(value) not in (int, Decimal):
        raise ValueError(value)
    number = EXACT.normalize(Decimal(str(value)))
    if number < 0 or not -40 < number.adjusted() < 12:
        raise ValueError(value)
    return Decimal(f"{EXACT.scaleb(number, scale):f}")


def prices_of(entry: Listed, columns: Mapping[str, str]) -> dict[str, Decimal]:
    return {ours: amount(entry[key]) for key, ours in columns.items() if entry.get(key) is not None}


def seconds(date: str) -> int:
    return int(read_moment(date).timestamp())
