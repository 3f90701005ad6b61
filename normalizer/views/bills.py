"""A reconciliation, a comparison and an allocation, for people and for programs."""

from datetime import date
from decimal import Decimal
from typing import Any

from msgspec.structs import asdict

from normalizer.counts import LABELS
from normalizer.findings import counted
from normalizer.ledger.totals import Totals
from normalizer.money.allocate import Basis, allocate
from normalizer.money.amounts import format_money, signed
from normalizer.money.compare import Change, compare, split
from normalizer.money.effects import EFFECTS
from normalizer.money.period import Period
from normalizer.money.rates import Rates
from normalizer.money.reconcile.result import Balance, Cause, CheckedRow, Reconciliation
from normalizer.money.reconcile.verdict import show
from normalizer.reading.spellings import read_number
from normalizer.views.charts import waterfall
from normalizer.views.document import Block, Document, Notice, Notices, Result, SheetValue, Table
from normalizer.views.report import is_sound, key_cells, log_notices, scope

_SIDES = {
    "statement": "On the statement's side",
    "log": "On the log's side",
    "neither": "No one's mistake",
}


def _alerts(warnings: list[str], logs: list[Totals]) -> list[Notice]:
    own = [Notice("warning", warning) for warning in warnings]
    return [notice for totals in logs for notice in log_notices(totals)] + own


def _findings(logs: list[Totals]) -> dict[str, Any]:
    return {"findings": [flag for totals in logs for flag in totals.flags]}


def reconcile_result(
    found: Reconciliation, logs: list[Totals], rates: Rates | None, period: Period
) -> Result:
    alerts = _alerts(found.warnings, logs)
    total, currency = found.total, found.currency

    def document() -> Document:
        blocks: list[Block] = [Notices("", alerts)]
        if total.unit == "money" and total.causes and total.ours is not None:
            steps = [(f"{cause.name}: {cause.scope}", cause.amount) for cause in total.causes]
            rest = "Unexplained" if total.unexplained_rows else "Rounding"
            steps.append((rest, total.unexplained or Decimal(0)))
            blocks.append(waterfall(("The log", total.ours), steps, "The statement", currency))
        balances = [balance for balance in (found.tokens, total) if balance]
        causes = [
            _cause(cause, balance, currency) for balance in balances for cause in balance.causes
        ]
        outside = [
            Notice(
                "note",
                f"{counted(part.requests, 'request')} ({part.provider or 'provider unknown'}, "
                f"{counted(part.tokens, 'token')}"
                f"{'' if part.cost is None else ', ' + format_money(part.cost, currency)}): "
                f"{part.reason}.",
            )
            for part in found.outside
        ]
        blocks += [Notices("Causes", causes), Notices("In the log, but not compared", outside)]
        blocks += [] if total.ours is None else _differing(found)
        span = f"Compared from {found.first_day} to {found.last_day}."
        return Document(
            "The log against the statement",
            found.verdict,
            [span, *scope(period)],
            blocks,
            found.agrees,
        )

    def sheet() -> list[dict[str, SheetValue]]:
        return [asdict(row) for row in found.rows]

    sound = found.agrees and all(map(is_sound, logs))
    verdict = Notice("note" if found.agrees else "warning", found.verdict)
    return Result(
        document, lambda: asdict(found) | _findings(logs), sheet, sound, [*alerts, verdict]
    )


def _cause(cause: Cause, balance: Balance, currency: str | None) -> Notice:
    amount = show(balance.unit, currency, cause.amount)
    equally = f" These fit equally well: {', '.join(cause.also_fits)}." if cause.also_fits else ""
    return Notice(
        "note",
        f"{cause.name}, for {cause.scope}: {amount}. {_SIDES[cause.side]}.",
        [cause.arithmetic],
        cause.fix + equally,
    )


def _differing(found: Reconciliation) -> list[Table]:
    def figure(row: CheckedRow, amount: Decimal | None, missing: str) -> str:
        if amount is None:
            return missing
        return format_money(amount, found.currency) if row.measure == "amount" else f"{amount:,}"

    rows = [
        [
            row.date,
            " ".join(filter(None, (row.provider, row.model))) or "all",
            LABELS.get(row.measure, row.measure.title()),
            figure(row, row.ours, "unknown"),
            figure(row, row.theirs, "no line"),
            figure(row, row.gap, "unknown"),
            row.cause or "unexplained",
        ]
        for row in found.rows
        if not row.agrees
    ]
    columns = ["Date", "For", "Measure", "Log", "Statement", "Gap", "Cause"]
    title = f"The rows that differ: {len(rows):,} of {len(found.rows):,}"
    return [Table(title, columns, rows, range(3, 6), folded=True)] if rows else []


def compare_result(
    logs: list[Totals], day: date | None, by: list[str], rates: Rates | None, period: Period
) -> Result:
    """One log across `day`, or else two logs."""
    before, after = split(logs[0].cells, day, period) if day else (log.cells for log in logs)
    found = compare(before, after, rates, by, period)
    alerts = _alerts(found.warnings, logs)
    total, currency = found.total, found.currency
    names = {name: name.capitalize() for name in EFFECTS}

    def cells(change: Change) -> list[str]:
        before, after = (
            "no rate" if cost is None else format_money(cost, currency)
            for cost in (change.before, change.after)
        )
        effects = [signed(effect.amount, currency) for effect in change.effects]
        unpriced = " + unpriced" if change.unpriced_requests and change.effects else ""
        return [before, *(effects or ["unknown"] * len(names)), after + unpriced]

    def document() -> Document:
        steps = [(names[effect.name], effect.amount) for effect in total.effects]
        blocks: list[Block] = [
            Notices("", alerts),
            waterfall(("Before", total.before or Decimal(0)), steps, "After", currency),
        ]
        if found.by:
            columns = [*found.by, "Before", *names.values(), "After"]
            rows = [key_cells(row.keys) + cells(row) for row in found.rows]
            caption = (
                "Each row is split by itself, so a column need not add up to the overall effect."
            )
            blocks.append(
                Table("", columns, rows, range(len(found.by), len(columns)), caption=caption)
            )
        return Document(
            "Why the bill moved",
            found.headline,
            [*([f"The later period starts on {day}."] if day else []), *scope(period)],
            blocks,
        )

    def fields(change: Change) -> dict[str, Any]:
        keys = dict(zip(found.by, change.keys, strict=False))
        return keys | {name: value for name, value in asdict(change).items() if name != "keys"}

    def data() -> dict[str, Any]:
        rows = {"rows": [*map(fields, found.rows)], "total": fields(total)}
        return asdict(found) | rows | _findings(logs)

    def sheet() -> list[dict[str, SheetValue]]:
        rows = []
        for change in found.rows or [total]:
            row = fields(change)
            effects = {effect.name: effect.amount for effect in row.pop("effects")}
            rows.append(row | {name: effects.get(name) for name in EFFECTS})
        return rows

    return Result(document, data, sheet, all(map(is_sound, logs)), alerts)


def allocate_result(
    totals: Totals, amount: str, by: list[str], basis: Basis, rates: Rates | None, period: Period
) -> Result:
    logs = [totals]
    found = allocate(totals.cells, read_number(amount), by, basis, rates, period)
    alerts = _alerts(found.warnings, logs)

    def money(amount: Decimal) -> str:
        return format_money(amount, found.currency)

    def weight(amount: Decimal) -> str:
        return money(amount) if found.basis == "cost" else f"{amount:,}"

    def document() -> Document:
        columns = [*found.by, found.basis.title(), "Share", "Amount"]
        rows = [
            [*key_cells(row.keys), weight(row.weight), f"{row.share:.2%}", money(row.amount)]
            for row in found.rows
        ]
        keys = len(found.by)
        footer = ["Total", *[""] * (keys - 1), weight(found.weight), "100.00%", money(found.amount)]
        table = Table("", columns, rows, range(keys, len(columns)), footer)
        headline = f"{money(found.amount)}, shared among {counted(len(rows), 'group')}."
        return Document(
            "A fixed cost, shared out",
            headline,
            [found.policy, *scope(period)],
            [Notices("", alerts), table],
        )

    def rows() -> list[dict[str, SheetValue]]:
        return [
            dict(zip(found.by, row.keys, strict=True))
            | {"weight": row.weight, "share": row.share, "amount": row.amount}
            for row in found.rows
        ]

    def data() -> dict[str, Any]:
        total = {"weight": found.weight, "amount": found.amount}
        return asdict(found) | {"rows": rows(), "total": total} | _findings(logs)

    def sheet() -> list[dict[str, SheetValue]]:
        return [row | {"policy": found.policy} for row in rows()]

    return Result(document, data, sheet, all(map(is_sound, logs)), alerts)
