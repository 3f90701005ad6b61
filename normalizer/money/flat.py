"""What counts cost at one flat pair of rates."""

import re
from collections.abc import Mapping
from decimal import Decimal

from msgspec import Struct

from normalizer.counts import LABELS, Counts
from normalizer.errors import InputError
from normalizer.reading.spellings import read_number

LONG_LIVED = ("cache_write_1h", "cache_write_12h")
FIELDS = {
    "input": "The input rate",
    "output": "The output rate",
    "read": "The read multiplier",
    "write": "The write multiplier",
    "long_write": "The long-lived write multiplier",
}


class FlatRates(Struct):
    """Rates per million tokens, and multipliers on the input rate. None bills at the input rate."""

    input: Decimal
    output: Decimal
    read: Decimal | None = None
    write: Decimal | None = None
    long_write: Decimal | None = None


class Charge(Struct):
    bucket: str
    label: str
    tokens: int
    rate: Decimal
    multiplier: Decimal | None
    is_cache: bool = False

    @property
    def amount(self) -> Decimal:
        factor = 1 if self.multiplier is None else self.multiplier
        return (self.tokens * self.rate * factor).scaleb(-6)


def read_small_amount(text: str) -> Decimal:
    """1.250 is a decimal here: nobody groups thousands in a rate, or in one request's cost."""
    spelt = re.sub(r"(?<=\d\.\d{3})(?!\d)", "0", text)
    return read_number(spelt).quantize(Decimal("0.001")) if spelt != text else read_number(text)


def read_flat_rates(typed: Mapping[str, str]) -> FlatRates | None:
    """None until both rates are there."""
    numbers = {}
    for field, name in FIELDS.items():
        if text := typed.get(field, "").strip():
            try:
                numbers[field] = read_small_amount(text)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            if numbers[field] < 0:
                raise InputError(f"{name} cannot be negative.")
    return FlatRates(**numbers) if {"input", "output"} <= numbers.keys() else None


def charges(counts: Counts, rates: FlatRates) -> list[Charge]:
    fresh, read, write, visible, reasoning = LABELS.items()
    long_lived = sum(counts.details.get(name, 0) for name in LONG_LIVED)
    found = [
        Charge(*fresh, counts.input_fresh, rates.input, None),
        Charge(*read, counts.input_cache_read, rates.input, rates.read, True),
        Charge(*write, counts.input_cache_write - long_lived, rates.input, rates.write, True),
        Charge(write[0], "Long-lived cache write", long_lived, rates.input, rates.long_write, True),
        Charge(*visible, counts.output_visible, rates.output, None),
        Charge(*reasoning, counts.output_reasoning, rates.output, None),
    ]
    return [charge for charge in found if charge.tokens]


def cost(counts: Counts, rates: FlatRates) -> Decimal:
    return sum((charge.amount for charge in charges(counts, rates)), Decimal(0))
