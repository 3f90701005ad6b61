"""FOCUS and Google Cloud billing exports, which name SKUs where other statements name models."""

from collections.abc import Collection
from decimal import Decimal
from functools import cache

import msgspec
from msgspec import Struct

from normalizer.errors import InputError
from normalizer.money.amounts import listed
from normalizer.money.rates import fits
from normalizer.money.statements.lines import CALLS, MONEY, Export, Figure
from normalizer.money.statements.names import is_charge, is_search, model_name, provider_name
from normalizer.money.statements.table import StatementTable, whole_span

_SKU = ("sku", "sku_id", "sku_description", "description", "charge_description")
_START = ("ChargePeriodStart", "usage_start_time")
_END = ("ChargePeriodEnd", "usage_end_time")
_PROVIDER = ("ServiceProviderName", "ProviderName", "Provider")

Skus = dict[str, tuple[str | None, str | None]]  # a SKU in lower case: its provider and its model


class _Credit(Struct):
    amount: Decimal


def is_cloud(columns: Collection[str]) -> bool:
    needed = ({"chargeperiodstart", "billedcost"}, {"usagestarttime", "cost"})
    return any(names <= set(columns) for names in needed)


def is_skus(columns: Collection[str]) -> bool:
    return "model" in columns and any(name.replace("_", "") in columns for name in _SKU)


def read_skus(table: StatementTable) -> Skus:
    skus: Skus = {}
    rows = zip(table.rows, *(table.texts(*c) for c in (_SKU, ["provider"], ["model"])), strict=True)
    for line, sku, provider, model in rows:
        meaning = provider_name(provider), CALLS if is_search(model) else model_name(model)
        if sku and skus.setdefault(sku.lower(), meaning) != meaning:
            raise InputError(f"{table.name}, line {line}: {sku} is mapped twice, differently.")
    return skus


def read_cloud(table: StatementTable, skus: Skus) -> Export:
    table.drop_sums(_START)
    cost = table.find("BilledCost", "cost") or ""
    vendor = "google" if cost == "cost" else ""

    @cache
    def meaning(sku: str, description: str) -> tuple[str | None, str | None] | None:
        names = (sku.lower(), description.lower())
        exact = [skus[name] for name in names if name in skus]
        fitting = {
            skus[pattern]
            for pattern in skus
            if "*" in pattern and any(fits(pattern, name) for name in names)
        }
        if not exact and len(fitting) > 1:
            raise InputError(f"The SKU {description or sku} fits several patterns. Give it a row.")
        return next(iter(exact or fitting), None)

    lines = []
    for span, amount, credit, issuer, kind, sku, description in zip(
        table.spans(_START, _END),
        table.amounts(cost),
        _credits(table),
        table.texts(*_PROVIDER),
        table.texts("ChargeCategory", "cost_type"),
        table.texts("SkuId", "sku"),
        table.texts("ChargeDescription", "sku.description"),
        strict=True,
    ):
        line = Figure(span, provider_name(vendor or issuer), None, MONEY, amount or Decimal(0))
        if kind.lower() not in ("", "usage", "regular"):
            line.charge = kind.lower()
        elif (mapped := meaning(sku, description)) and mapped[1] and not is_charge(mapped[1]):
            line.provider, line.model = mapped[0] or line.provider, mapped[1]
        else:
            line.charge = description or sku or "no SKU"
            line.unmapped = not mapped and not is_charge(line.charge)
        lines.append(line)
        if credit:
            lines.append(Figure(span, line.provider, None, MONEY, credit, "credit"))
    usage = [line.span for line in lines if not line.charge]
    unmapped = listed((line.charge or "" for line in lines if line.unmapped), 12)
    if not usage:
        raise InputError(
            f"{table.name} names SKUs, and none is mapped to a model. Give a CSV with the columns "
            f"sku and model. SKUs found: {unmapped or 'none'}."
        )
    warnings = [f"{table.name}: these SKUs are not in the mapping: {unmapped}."] if unmapped else []
    currency = table.currency(cost, "BillingCurrency", "currency")
    return Export(table.name, lines, whole_span(usage), None, currency, "", warnings)


def _credits(table: StatementTable) -> list[Decimal | None]:
    """Google lists credits beside the cost: as a JSON array, or summed by the user's query."""
    texts = table.texts("credits")
    if not any(text.startswith("[") for text in texts):
        return table.amounts("credits.amount", "credits", "credit", "total_credits")
    credits: list[Decimal | None] = []
    for line, text in zip(table.rows, texts, strict=True):
        try:
            parts = msgspec.json.decode(text or "[]", type=list[_Credit])
        except msgspec.DecodeError as error:
            raise InputError(f"{table.name}, line {line}: unreadable credits: {error}.") from None
        if not all(part.amount.is_finite() for part in parts):
            raise InputError(f"{table.name}, line {line}: a credit is not a number.")
        credits.append(sum((part.amount for part in parts), Decimal(0)))
    return credits
