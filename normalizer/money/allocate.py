"""Share out a cost that has no price for each request."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.ledger.totals import Cell, Totals
from normalizer.money.amounts import format_money, listed
from normalizer.money.layers import Rates
from normalizer.money.period import Period
from normalizer.money.rates import EXACT
from normalizer.money.report import Group, Keys, Report, report

Basis = Literal["requests", "tokens", "cost"]
_WORDS = {"requests": "requests", "tokens": "tokens, input and output alike", "cost": "priced cost"}


class Portion(Struct):
    keys: Keys  # None where the records have no value
    weight: Decimal  # the group's requests, tokens or cost
    share: Decimal  # its fraction of all the weight
    amount: Decimal


class Allocation(Struct):
    by: tuple[str, ...]
    basis: Basis
    amount: Decimal
    weight: Decimal
    currency: str | None  # the amount's own, or else that of the rates
    rows: list[Portion]
    policy: str
    warnings: list[str]


def allocate(
    cells: Sequence[Cell],
    amount: Decimal,
    by: Sequence[str],
    basis: Basis,
    rates: Rates | None,
    period: Period,
    currency: str | None = None,
) -> Allocation:
    """Portions in whole cents that add up to `amount`. A negative amount is a credit."""
    cents = amount.scaleb(2, EXACT)
    if not amount.is_finite() or cents != cents.to_integral_value():
        raise InputError(f"The amount to share, {amount}, must be in whole cents.")
    usage = report(Totals(list(cells)), by, rates, period)
    if basis == "cost":
        _require_prices(usage, rates)
    weights = [_weight(row, basis) for row in usage.rows]
    whole = _weight(usage.total, basis)
    if not whole:
        raise InputError(f"The log has no {basis} to share the amount by{_in_range(period)}.")
    portions = _largest_remainders(int(cents), weights)
    rows = [
        Portion(row.keys, weight, weight / whole, Decimal(portion).scaleb(-2, EXACT))
        for row, weight, portion in zip(usage.rows, weights, portions, strict=True)
    ]
    currency = currency or usage.currency
    policy = (
        f"{format_money(amount, currency)} is shared by {listed(by) or 'the whole log'} in "
        f"proportion to {_WORDS[basis]}{_in_range(period)}; each share is cut to whole cents, and "
        "the cents left over go to the largest remainders, or in a tie to the group listed first."
    )
    warnings = _warnings(usage, basis)
    return Allocation(tuple(by), basis, amount, whole, currency, rows, policy, warnings)


def _weight(row: Group, basis: Basis) -> Decimal:
    return Decimal({"requests": row.requests, "tokens": row.counts.total}.get(basis, row.cost or 0))


def _largest_remainders(cents: int, weights: list[Decimal]) -> list[int]:
    whole = sum(map(Fraction, weights))
    exact = [abs(cents) * Fraction(weight) / whole for weight in weights]
    portions = [int(quota) for quota in exact]
    ranked = sorted(range(len(exact)), key=lambda index: portions[index] - exact[index])
    for index in ranked[: abs(cents) - sum(portions)]:
        portions[index] += 1
    return [-portion if cents < 0 else portion for portion in portions]


def _require_prices(usage: Report, rates: Rates | None) -> None:
    if rates is None:
        raise InputError("Sharing by cost needs rates. Give them, or share by requests or tokens.")
    if usage.unpriced:
        reasons = listed(f"{item.model or 'no model'}: {item.reason}" for item in usage.unpriced)
        unpriced = counted(usage.total.unpriced_requests, "unpriced request")
        raise InputError(
            f"Sharing by cost would let {unpriced} go free ({reasons}). Add the rates, or share "
            "by requests or tokens."
        )


def _warnings(usage: Report, basis: Basis) -> list[str]:
    warnings = list(usage.notes) if basis == "cost" else []
    if usage.undated.requests:
        undated = counted(usage.undated.requests, "request")
        warnings.append(
            f"The date range cannot place {undated} without a time: no share is theirs."
        )
    if basis == "tokens" and (unmetered := usage.total.counts.details.get("unmetered")):
        warnings.append(
            f"No share goes to what has no token counts, in {counted(unmetered, 'request')}."
        )
    return warnings


def _in_range(period: Period) -> str:
    ends = ((" from ", period.since), (" before ", period.until))
    return "".join(f"{word}{day}" for word, day in ends if day)
