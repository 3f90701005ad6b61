"""What the readers of the public price files have in common."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from msgspec import Struct

from normalizer.money.rates import EXACT, MODALITIES, Rate
from normalizer.reading.spellings import read_moment

Listed = dict[str, Any]
# Where a model has no rate for some kind of token, these lists' calculators take the wider kind's.
CACHE_AS_INPUT = {"cache_read": "input", "cache_write": "input"}
CACHE_AS_INPUT |= {"cache_write_1h": "cache_write", "cache_write_12h": "cache_write"}
CACHE_AS_INPUT |= {column: column.rpartition("_")[0] for column in MODALITIES}


class Listing(Struct):
    """One model as one provider lists it. Its rows are built only if a request asks for it."""

    label: str
    provider: str | None  # as the file names it
    names: list[str]  # the exact model strings that it prices
    entry: Listed
    rows: Callable[[Listed, str], Iterable[Rate]]  # for a name. It may raise on a strange entry


Lookup = Callable[[str, str | None], list[Listing]]  # by a name, and perhaps its provider


def indexed(listings: Iterable[Listing]) -> Lookup:
    index: dict[str, list[Listing]] = {}
    for listing in listings:
        for model in dict.fromkeys(map(str.lower, listing.names)):
            index.setdefault(model, []).append(listing)
    if not index:
        raise LookupError
    return lambda name, provider: index.get(name, [])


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
