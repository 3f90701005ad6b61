"""The plain statement: a date, perhaps a provider and a model, and an amount or token counts."""

import re
from collections.abc import Collection
from datetime import timedelta
from decimal import Decimal

from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.money.statements.lines import CALLS, MONEY, Export, Figure, Interval
from normalizer.money.statements.names import (
    is_charge,
    is_search,
    model_name,
    names_charge,
    provider_name,
    squash,
)
from normalizer.money.statements.table import (
    StatementTable,
    calendar_span,
    filled_in,
    money_column,
    whole_span,
)
from normalizer.reading.spellings import currency_mark

_MONTHS = ("month", "billing_month", "invoice_month")
_INVOICED = ("invoice_date", "billing_date", "bill_date", "issue_date", "date_of_issue")
_DATE = ("date", "day", "usage_date", "date_utc", *_MONTHS, "period", "billing_period", *_INVOICED)
_PROVIDER = ("provider", "vendor", "supplier")
_MODEL = ("model", "model_name", "model_id")
_LABELS = ("description", "line_item", "item", "type", "kind", "category", "charge")
_AMOUNTS = ("amount", "cost", "total_cost", "spend", "billed", "total_spend")
# An invoice's last column. It holds the tax, if that has a column too.
_TOTALS = ("total_amount", "invoice_total", "invoice_amount", "total_due", "amount_due", "total")
_TAXES = ("tax", "vat", "gst", "tax_amount", "sales_tax")
_COUNTED = re.compile("token|input|output|prompt|completion|request")
_TOKENS = {bucket: (bucket, f"{bucket}_tokens") for bucket in BUCKETS} | {
    "input": ("input_tokens", "prompt_tokens"),
    "output": ("output_tokens", "completion_tokens"),
}
# A column like these, beside a headline count, leaves open whether the headline holds it.
_PARTS = {"input": ("cache", "fresh"), "output": ("reasoning", "thinking", "visible")}


def is_plain(columns: Collection[str]) -> bool:
    counts = any(squash(name) in columns for names in _TOKENS.values() for name in names)
    dated = any(squash(name) in columns for name in _DATE)
    return dated and (counts or bool(money_column(columns, _AMOUNTS + _TOTALS)))


def read_plain(table: StatementTable) -> Export:
    amount = _amount_column(table)
    counted = _token_columns(table, table.warnings)
    if not amount and not counted:
        unclear = f"{table.name}: its total may be money or a count. If money, name it amount."
        raise InputError(next(iter(table.warnings), unclear))
    if amount:
        dates = table.texts(*_DATE)
        table.warn_of_blanks(amount, (text[:1].isdigit() or text[-1:].isdigit() for text in dates))
    figures = zip(table.texts(amount), *map(table.texts, counted.values()), strict=True)
    table.keep([any(row) for row in figures])
    table.drop_sums(_DATE, amount, counted.values())
    amounts = table.amounts(amount)
    has_tax = amount and not money_column([amount], _AMOUNTS)
    taxes = table.amounts((has_tax and money_column(table.headings, _TAXES)) or "")
    counts = {measure: table.counts(column) for measure, column in counted.items()}
    rows = [{key: column[index] for key, column in counts.items()} for index in range(len(amounts))]
    names = _names(table, amounts, [any(row.values()) for row in rows])
    spans, months = _spans(table, [bool(charge) for *_, charge in names])
    lines = []
    for span, (provider, model, charge), date, value, tax, row in zip(
        spans, names, table.texts(*_DATE), amounts, taxes, rows, strict=True
    ):
        if value is not None:
            line = Figure(span, provider, model, MONEY, value - (tax or 0))
            if charge:
                may_be_usage = date and value > 0
                line.model, line.charge = None, charge
                line.usage = (provider, model) if may_be_usage else None
            lines.append(line)
            lines += [Figure(span, provider, None, MONEY, tax, "tax")] if tax else []
        if not charge and model != CALLS and any(count is not None for count in row.values()):
            lines += [Figure(span, provider, model, key, row[key] or Decimal(0)) for key in row]
    usage = [line.span for line in lines if not line.charge]
    currency = table.currency(amount, "currency") if amount else None
    is_own = any(column.startswith("invoice") for column in table.headings)
    span = whole_span(usage or spans)
    return Export(table.name, lines, span, None, currency, is_own=is_own, months=months)


def _amount_column(table: StatementTable) -> str:
    """Beside counts, a total is money only if it shows a currency."""
    if amount := money_column(table.headings, _AMOUNTS):
        return amount
    total = money_column(table.headings, _TOTALS) or ""
    if total == "total" and any(map(_COUNTED.search, table.headings)):
        texts = (table.headings[total], *table.texts(total))
        return total if any(map(currency_mark, texts)) else ""
    return total


def _token_columns(table: StatementTable, warnings: list[str]) -> dict[str, str]:
    found = {measure: key for measure, names in _TOKENS.items() if (key := table.find(*names))}
    for measure, words in _PARTS.items():
        parts = [key for key in table.headings if any(word in key for word in words)]
        if measure in found and parts:
            warnings.append(
                f"{table.name}: {table.headings[found.pop(measure)]} cannot be compared, because "
                f"it may or may not hold {table.headings[parts[0]]}. Name the columns like the "
                f"buckets: {', '.join(BUCKETS)}."
            )
    if "output_visible" in found and "output_reasoning" not in found:
        found["output"] = found.pop("output_visible")
    return found


def _names(
    table: StatementTable, amounts: list[Decimal | None], has_counts: list[bool]
) -> list[tuple[str | None, str | None, str | None]]:
    """Each row's provider, model, and charge if it is not for usage."""
    names: list[tuple[str | None, str | None, str | None]] = []
    columns = (_DATE, _PROVIDER, _MODEL, *((label,) for label in _LABELS))
    for amount, is_counted, date, provider, model, *labels in zip(
        amounts, has_counts, *(table.texts(*c) for c in columns), strict=True
    ):
        # No team's usage is negative or undated, so there the word alone is enough.
        test = is_charge if not date or (amount or 0) < 0 else names_charge
        charges = [*filter(test, (model, provider))]
        charges += (label for label in labels if test(label, bool(model_name(model))))
        charge = next((c for c in charges if not is_counted or "storage" in c.lower()), None)
        billed_by = None if provider == charge else provider_name(provider)
        if any(map(is_search, (model, *labels))):
            model = CALLS
        names.append((billed_by, model_name(model), charge))
    return names


def _spans(table: StatementTable, charges: list[bool]) -> tuple[list[Interval], tuple[int, ...]]:
    """Each row's day or month, and `Export.months`."""
    dated = [
        bool(text) or not charge for text, charge in zip(table.texts(*_DATE), charges, strict=True)
    ]
    [moments] = table.only(dated).moments(_DATE)
    if not moments:
        raise InputError(f"{table.name} has no dated row with a figure, other than totals.")
    column = table.find(*_DATE)
    days = {moment.start.date() for moment in moments if moment.unit != "month"}
    # A spreadsheet turns 2026-09 into the first of September, and a bookkeeper into the last.
    ends = {"first": {day.day for day in days}, "last": {(day + timedelta(1)).day for day in days}}
    end = next((end for end, numbers in ends.items() if numbers == {1}), None)
    monthly = bool(end) and (column == table.find(*_MONTHS) or len(days) > 1)
    if monthly:
        table.notes.append(
            f"{table.name}: every date is a month's {end} day, and is read as that month."
        )
    months: tuple[int, ...] = (0,) if end and not monthly else ()
    if days and column == table.find(*_INVOICED):
        months = (0,) if end == "last" else (0, -1)
    spans = [calendar_span(moment, month=monthly) for moment in moments]
    return filled_in(spans, dated), months
