"""A chargeback in FOCUS 1.2, the FinOps Foundation's columns for cost and usage."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.ledger.totals import Cell
from normalizer.money.period import KEYS, NO_VALUE, OTHERS, Period, days_of
from normalizer.views.document import SheetValue
from normalizer.views.text import json_line

_SERVICE = "LLM usage"
_ISSUER = "Internal chargeback"


class Chargeback(Struct):
    group: dict[str, str | None]
    amount: Decimal | None  # None: some of it is unpriced
    quantity: Decimal | int
    unit: str


def focus_rows(
    charges: Iterable[Chargeback],
    cells: list[Cell],
    period: Period,
    currency: str | None,
) -> Iterator[dict[str, SheetValue]]:
    """FOCUS has no way to say that a cost, a currency or a period is unknown."""
    charges = list(charges)
    if any(charge.amount is None for charge in charges):
        raise InputError(
            "FOCUS needs every cost. Add the missing rates, or filter those requests out."
        )
    if not currency:
        raise InputError("FOCUS needs a currency. Give one in the rate table or with the amount.")
    if not (days := days_of(cells, period)) or not all(map(period.day, cells)):
        raise InputError("FOCUS needs a period. Give a day for records without a time.")

    def instant(day: date) -> str:
        return f"{datetime.fromtimestamp(period.midnight(day), UTC):%Y-%m-%dT%H:%M:%SZ}"

    whole = period.since or days[0], period.until or days[1] + timedelta(1)
    for charge in charges:
        group = charge.group
        start, end = _days(group) or whole
        start, end = max(start, whole[0]), min(end, whole[1])
        provider = group.get("provider") or _ISSUER
        names = (f"{key} {value or NO_VALUE}" for key, value in group.items())
        tags = {key: value for key, value in group.items() if value and key not in KEYS}
        yield {
            **dict.fromkeys(
                ("BilledCost", "EffectiveCost", "ContractedCost", "ListCost"), charge.amount
            ),
            "BillingAccountId": "chargeback",
            "BillingAccountName": _ISSUER,
            "BillingCurrency": currency,
            "BillingPeriodStart": instant(start.replace(day=1)),
            "BillingPeriodEnd": instant(_next_month(end - timedelta(1))),
            "ChargeCategory": "Usage",
            "ChargeClass": None,
            "ChargeDescription": ", ".join([_SERVICE, *names]),
            "ChargeFrequency": "Usage-Based",
            "ChargePeriodStart": instant(start),
            "ChargePeriodEnd": instant(end),
            **dict.fromkeys(("ConsumedQuantity", "PricingQuantity"), charge.quantity),
            **dict.fromkeys(("ConsumedUnit", "PricingUnit"), charge.unit),
            "InvoiceIssuerName": _ISSUER,
            **dict.fromkeys(("ProviderName", "PublisherName"), provider),
            "ServiceCategory": "AI and Machine Learning",
            "ServiceSubcategory": "Generative AI",
            "ServiceName": _SERVICE,
            "Tags": json_line(tags) if tags else None,
            **{f"x_{key.title().replace('_', '')}": group[key] for key in group if key in KEYS},
        }


def _days(group: dict[str, str | None]) -> tuple[date, date] | None:
    if OTHERS in group.values():
        return None
    if day := group.get("day"):
        return (start := date.fromisoformat(day)), start + timedelta(1)
    if week := group.get("week"):
        return (start := date.fromisoformat(week)), start + timedelta(7)
    if month := group.get("month"):
        return (start := date.fromisoformat(f"{month}-01")), _next_month(start)
    return None


def _next_month(day: date) -> date:
    return (day.replace(day=1) + timedelta(32)).replace(day=1)
