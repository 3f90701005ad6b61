"""The plain statement: a date, perhaps a provider and a model, and an amount or token counts."""

from collections.abc import Collection
from decimal import Decimal

from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.money.statements.lines import CALLS, MONEY, Export, Figure, Interval
from normalizer.money.statements.names import (
    is_charge,
    is_search,
    model_name,
    provider_name,
    squash,
)
from normalizer.money.statements.table import StatementTable, calendar_span, whole_span
from normalizer.reading.spellings import currency_mark

_DATE = ("date", "day", "usage_date", "date_utc", "month", "period", "billing_period")
_PROVIDER = ("provider", "vendor")
_MODEL = ("model", "model_name", "model_id")
_LABELS = ("description", "line_item", "item", "type", "kind", "category", "charge")
_AMOUNTS = ("amount", "cost", "totalcost", "spend", "billed")
_TOKENS = {bucket: (bucket, f"{bucket}_tokens") for bucket in BUCKETS} | {
    "input": ("input_tokens", "prompt_tokens"),
    "output": ("output_tokens", "completion_tokens"),
}
# A column like these, beside a headline count, leaves open whether the headline holds it.
_PARTS = {"input": ("cache", "fresh"), "output": ("reasoning", "thinking", "visible")}


def is_plain(columns: Collection[str]) -> bool:
    counts = any(squash(name) in columns for names in _TOKENS.values() for name in names)
    dated = any(squash(name) in columns for name in _DATE)
    return dated and (counts or _amount_column(columns) is not None)


def read_plain(table: StatementTable) -> Export:
    amount = _amount_column(table.headings) or ""
    warnings: list[str] = []
    counted = _token_columns(table, warnings)
    if not amount and not counted:
        raise InputError(warnings[0])
    table.drop_sums(_DATE, _PROVIDER, _MODEL, _LABELS)
    figures = zip(table.texts(amount), *map(table.texts, counted.values()), strict=True)
    table.keep([any(row) for row in figures])
    _drop_bare_sum(table, amount or next(iter(counted.values())))
    names = _names(table)
    spans = _spans(table, [bool(charge) for *_, charge in names], warnings)
    amounts = table.amounts(amount)
    counts = {measure: table.counts(column) for measure, column in counted.items()}
    lines = []
    for index, (span, (provider, model, charge)) in enumerate(zip(spans, names, strict=True)):
        if (value := amounts[index]) is not None:
            lines.append(Figure(span, provider, model, MONEY, value, charge))
        row = {measure: column[index] for measure, column in counts.items()}
        if not charge and model != CALLS and any(count is not None for count in row.values()):
            lines += [Figure(span, provider, model, key, row[key] or Decimal(0)) for key in row]
    usage = [line.span for line in lines if not line.charge]
    currency = table.currency(amount, "currency") if amount else None
    return Export(table.name, lines, whole_span(usage or spans), None, currency, "", warnings)


def _amount_column(columns: Collection[str]) -> str | None:
    for name in _AMOUNTS:
        for column in columns:
            rest = column.removeprefix(name)
            if column == name or (rest != column and currency_mark(rest) == rest.upper()):
                return column
    return None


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


def _drop_bare_sum(table: StatementTable, column: str) -> None:
    """Leave out a last row that has no words and holds the sum of the others."""
    words = (table.texts(*names)[-1:] for names in (_DATE, _PROVIDER, _MODEL, _LABELS))
    if len(table.rows) > 1 and all(last == [""] for last in words):
        *others, last = (amount or Decimal(0) for amount in table.amounts(column))
        if abs(sum(others) - last) <= Decimal("0.005") * len(table.rows):
            table.rows.popitem()


def _names(table: StatementTable) -> list[tuple[str | None, str | None, str | None]]:
    """Each row's provider, model, and charge if it is not for usage."""
    names: list[tuple[str | None, str | None, str | None]] = []
    columns = (_PROVIDER, _MODEL, *((label,) for label in _LABELS))
    for provider, model, *labels in zip(*(table.texts(*c) for c in columns), strict=True):
        charges = [*filter(is_charge, (model, provider))]
        charges += (label for label in labels if is_charge(label, bool(model_name(model))))
        charge = charges[0] if charges else None
        billed_by = None if provider == charge else provider_name(provider)
        if any(map(is_search, (model, *labels))):
            model = CALLS
        names.append((billed_by, None if charge else model_name(model), charge))
    return names


def _spans(table: StatementTable, charges: list[bool], warnings: list[str]) -> list[Interval]:
    """Each row's day or month. A charge without a date, such as tax, is for the whole period."""
    dated = [
        bool(text) or not charge for text, charge in zip(table.texts(*_DATE), charges, strict=True)
    ]
    usage = StatementTable(table.name, table.headings, table.rows, table.delimiter)
    usage.keep(dated)
    moments = usage.moments(*_DATE)
    if not moments:
        raise InputError(f"{table.name} has no dated row with a figure, other than totals.")
    # A spreadsheet turns 2026-09 into the first of September.
    monthly = all(moment.start.day == 1 and moment.unit != "month" for moment in moments) and (
        table.find(*_DATE) == "month" or len({moment.start.date() for moment in moments}) > 1
    )
    if monthly:
        warnings.append(
            f"{table.name}: every date is a month's first day, and is read as that month."
        )
    spans = [calendar_span(moment, month=monthly) for moment in moments]
    whole, remaining = whole_span(spans), iter(spans)
    return [next(remaining) if has_date else whole for has_date in dated]
