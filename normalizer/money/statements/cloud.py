"""Read any cloud's export, by its declaration and the user's SKU mapping."""

from collections import defaultdict
from decimal import Decimal
from functools import cache

import msgspec
from msgspec import Struct

from normalizer.errors import InputError
from normalizer.formats.statements.clouds import Cloud, cloud_of
from normalizer.money.amounts import listed
from normalizer.money.statements.lines import MONEY, Export, Figure, Interval
from normalizer.money.statements.names import is_charge, names_charge, provider_name, squash
from normalizer.money.statements.skus import TO_FILL_IN, Skus
from normalizer.money.statements.table import (
    StatementTable,
    calendar_span,
    filled_in,
    money_column,
    whole_span,
)

_HOW = (
    "Get a mapping to fill in with --write-skus FILE, or with the page's button. In it, replace "
    f"each {TO_FILL_IN} with the log's model, or with nothing if the SKU is not for tokens."
)


class _Credit(Struct):
    amount: Decimal


class _Use(Struct, frozen=True):
    """What a row is for."""

    provider: str | None = None
    model: str | None = None
    charge: str | None = None
    unmapped: bool = False


def read_cloud(table: StatementTable, cloud: Cloud, skus: Skus) -> Export:
    cost, uses = _uses(table, cloud, skus)
    unmapped = listed(_unmapped(table, cost, uses), 12)
    if not uses:
        raise InputError(f"{table.name} has no rows.")
    table.warn_of_blanks(cost, (bool(use.model) for use in uses))
    if not any(use.model for use in uses):
        raise InputError(
            f"{table.name} names SKUs, and none is mapped to a model. Give a CSV with the columns "
            f"sku and model. SKUs found: {unmapped or 'none'}. {_HOW}"
        )
    if unmapped:
        table.warnings.append(
            f"{table.name}: these SKUs are not in the mapping: {unmapped}. {_HOW}"
        )
    lines = []
    for span, use, issuer, amount, net, credit in zip(
        _spans(table, cloud, uses),
        uses,
        table.texts(*cloud.issuer),
        table.amounts(cost),
        table.amounts(*cloud.net_cost),
        _credits(table, cloud),
        strict=True,
    ):
        provider, amount = (
            use.provider or provider_name(cloud.provider or issuer),
            amount or Decimal(0),
        )
        lines.append(Figure(span, provider, use.model, MONEY, amount, use.charge, use.unmapped))
        beside = {"credit": credit, "discount": None if net is None else net - amount}
        lines += [Figure(span, provider, None, MONEY, v, name) for name, v in beside.items() if v]
    # An unmapped SKU may be a model, so its days are compared too.
    covered = whole_span([line.span for line in lines if not line.charge or line.unmapped])
    currency = table.currency(cost, *cloud.currency)
    return Export(table.name, lines, covered, None, currency, is_own=True, hint=cloud.hint)


def unmapped_skus(table: StatementTable, skus: Skus) -> list[str]:
    cloud = cloud_of(table.headings)
    return _unmapped(table, *_uses(table, cloud, skus)) if cloud else []


def _uses(table: StatementTable, cloud: Cloud, skus: Skus) -> tuple[str, list[_Use]]:
    """The column of costs, and what each row that is no total is for."""
    cost = money_column(table.headings, cloud.cost) or ""
    table.drop_sums(cloud.start, cost)

    @cache
    def use(kind: str, credit: str, *texts: str) -> _Use:
        if credit or squash(kind) not in ("", *cloud.usage):
            return _Use(charge="credit" if credit else kind.lower())
        whole = " ".join(filter(None, texts[: len(cloud.sku)]))
        names = [name for name in (whole, *reversed(texts[: len(cloud.sku)])) if name]
        names += filter(None, texts[len(cloud.sku) :])
        meaning = skus.meaning(names := names or ["no SKU"])
        if meaning and meaning[1] and not names_charge(meaning[1]):
            return _Use(*meaning)
        return _Use(charge=names[0], unmapped=not meaning and not is_charge(names[0]))

    columns = (cloud.kind, cloud.credit_type, *cloud.sku, *cloud.aliases)
    return cost, [use(*row) for row in zip(*(table.texts(*c) for c in columns), strict=True)]


def _unmapped(table: StatementTable, cost: str, uses: list[_Use]) -> list[str]:
    """The dearest first."""
    costs: dict[str, Decimal] = defaultdict(Decimal)
    for use, amount in zip(uses, table.amounts(cost), strict=True):
        if use.charge and use.unmapped:
            costs[use.charge] += amount or 0
    return sorted(costs, key=lambda sku: -costs[sku])


def _spans(table: StatementTable, cloud: Cloud, uses: list[_Use]) -> list[Interval]:
    starts = table.texts(*cloud.start)
    dated = [bool(text or use.model) for text, use in zip(starts, uses, strict=True)]
    rows = table.only(dated)
    if cloud.last_day:
        if not table.find(*cloud.last_day):
            raise InputError(f"{table.name} needs the column {cloud.last_day[0]} too.")
        ends = zip(*rows.moments(cloud.start, cloud.last_day), strict=True)
        spans = [whole_span([*map(calendar_span, both)]) for both in ends]
    else:
        spans = rows.spans(cloud.start, cloud.end, cloud.day_order)
    return filled_in(spans, dated)


def _credits(table: StatementTable, cloud: Cloud) -> list[Decimal | None]:
    """Credits beside the cost are a JSON array, or were summed by the user's query."""
    texts = table.texts(*cloud.credits)
    if not any(text.startswith("[") for text in texts):
        return table.amounts(*cloud.credits)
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
