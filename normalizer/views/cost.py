"""A paste's cost at the user's own flat rates."""

from collections.abc import Mapping
from decimal import Decimal

from msgspec import Struct

from normalizer.counts import summed
from normalizer.errors import InputError
from normalizer.money.flat import (
    LONG_LIVED,
    Charge,
    FlatRates,
    charges,
    cost,
    read_flat_rates,
    wrong_costs,
)
from normalizer.pastes.paste import Paste
from normalizer.views.document import Table
from normalizer.views.text import decimal_text


class Costing(Struct):
    rates: FlatRates | None = None
    problem: str = ""  # a bad rate
    tables: list[Table] = []
    right: str = ""
    wrong: dict[str, str] = {}  # what each mistake would have cost, by its code


def costing(paste: Paste, typed: Mapping[str, str]) -> Costing:
    try:
        rates = read_flat_rates(typed)
    except InputError as error:
        return Costing(problem=str(error))
    if rates is None:
        return Costing()
    counts = summed(paste.records)
    right = cost(counts, rates)
    rows = [
        [charge.label, _working(charge), decimal_text(charge.amount)]
        for charge in charges(counts, rates)
    ]
    footer = ["Total", "", decimal_text(right)]
    tables = [
        Table(
            "",
            ["Bucket", "Tokens × rate per million", "Cost"],
            rows,
            range(2, 3),
            footer,
            _caveat(paste),
        )
    ]
    wrongs = wrong_costs(paste, rates, likely_only=True)
    if wrongs:
        rows = [
            [wrong.title, decimal_text(amount), _change(amount, right)] for wrong, amount in wrongs
        ]
        tables.append(Table("", ["Wrong sum", "Would cost", "Error"], rows, range(1, 3)))
    amounts = {wrong.code: decimal_text(amount) for wrong, amount in wrongs}
    return Costing(rates, "", tables, decimal_text(right), amounts)


def _working(charge: Charge) -> str:
    working = f"{charge.tokens:,} × {decimal_text(charge.rate)}"
    if charge.multiplier is not None:
        return f"{working} × {decimal_text(charge.multiplier)}"
    return f"{working} (no multiplier, so at the input rate)" if charge.is_cache else working


def _change(amount: Decimal, right: Decimal) -> str:
    return f"{amount / right - 1:+,.1%}".replace("-", "−") if right else ""


def _caveat(paste: Paste) -> str:
    names = summed(paste.records).details.keys() - {*LONG_LIVED, "tool_use_prompt"}
    special = sorted(name.replace("_", " ") for name in names)
    models = {part.model for record in paste.records for part in record.parts or [record]}
    special += ["several models"] if len(models) > 1 else []
    if not special:
        return ""
    return (
        f"This usage has {', '.join(special)}, which may have rates or fees of their own. "
        "Two flat rates cannot price those; a rate table can."
    )
