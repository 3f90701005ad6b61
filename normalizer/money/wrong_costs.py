"""What a paste costs, and what each wrong sum would make of that."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from normalizer.counting.wrong_sums import WrongSum, miscounts
from normalizer.counts import Counts
from normalizer.money import flat
from normalizer.money.layers import Rates
from normalizer.money.pricing import cell_of, price
from normalizer.record import Usage

AnyRates = flat.FlatRates | Rates


class WrongCost(Struct):
    made: tuple[WrongSum, ...]  # one mistake, or one on each side
    amount: Decimal


def cost_of(record: Usage, rates: AnyRates, counts: Counts | None = None) -> Decimal | None:
    """With other counts, if they are given. None unless all of it has a rate."""
    if isinstance(rates, flat.FlatRates):
        return flat.cost(counts or record, rates)
    cell = cell_of(record)
    if counts and record.parts:
        return None  # nothing says whose share would be miscounted
    if counts:
        cell.shares = [replace(cell.shares[0], counts=counts)]
    found = price(rates, cell)
    return None if found.unpriced else found.amount


def wrong_costs(
    records: list[Usage], rates: AnyRates, right: Decimal, likely_only: bool
) -> list[WrongCost]:
    """Each mistake that changes the cost, made on every request."""
    found: dict[object, WrongCost] = {}
    unknown = set()
    for record in records:
        own = cost_of(record, rates)
        for wrong in miscounts(record, likely_only=likely_only):
            key = wrong.code, wrong.figure, wrong.floored
            cost = found.setdefault(key, WrongCost((wrong,), right))
            if own is None or (amount := cost_of(record, rates, wrong.counts)) is None:
                unknown.add(key)
            else:
                cost.amount += amount - own
    return [cost for key, cost in found.items() if key not in unknown and cost.amount != right]


def in_pairs(costs: list[WrongCost], right: Decimal) -> Iterator[WrongCost]:
    """One mistake on the input, together with one on the output."""
    inputs = [cost for cost in costs if cost.made[0].figure.startswith("input")]
    outputs = [cost for cost in costs if cost.made[0].figure.startswith("output")]
    for one, other in product(inputs, outputs):
        yield WrongCost(one.made + other.made, one.amount + other.amount - right)
