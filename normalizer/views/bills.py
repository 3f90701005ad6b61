"""A reconciliation, a comparison and an allocation, for people and for programs."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from msgspec.structs import asdict

from normalizer.counts import LABELS
from normalizer.findings import counted
from normalizer.ledger.totals import Cell, Totals
from normalizer.money.allocate import Basis, allocate
from normalizer.money.amounts import format_money, signed
from normalizer.money.compare import Change, compare, split
from normalizer.money.effects import EFFECTS
from normalizer.money.layers import Rates
from normalizer.money.period import Period, days_of
from normalizer.money.reconcile.blame import SUSPECTS
from normalizer.money.reconcile.result import Balance, Cause, CheckedRow, Reconciliation
from normalizer.money.reconcile.verdict import show
from normalizer.reading.spellings import read_amount
from normalizer.views.charts import waterfall
from normalizer.views.document import Block, Document, Notice, Notices, Result, SheetValue, Table
from normalizer.views.focus import Chargeback, focus_rows
from normalizer.views.notices import is_sound, key_cells, log_notices, scope
from normalizer.views.saved import About, Inputs, keyed, stamped


def _alerts(warnings: list[str], logs: list[Totals]) -> list[Notice]:
    own = [Notice("warning", warning) for warning in warnings]
    return [notice for totals in logs for notice in log_notices(totals)] + own


def _findings(logs: list[Totals]) -> dict[str, Any]:
    return {"findings": [flag for totals in logs for flag in totals.flags]}


def reconcile_result(
    found: Reconciliation, logs: list[Totals], period: Period, inputs: Inputs
) -> Result:
    alerts = _alerts(found.warnings, logs) + [Notice("note", note) for note in found.notes]
    total, currency = found.total, found.currency

    def document() -> Document:
        blocks: list[Block] = [Notices("", alerts)]
        if total.unit == "money" and total.causes and total.ours is not None:
            steps = [(f"{c.name.partition(':')[0]}: {c.scope}", c.amount) for c in total.causes]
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
        return Document(
            "The log against the statement",
            found.verdict,
            [*filter(None, [found.advice]), *scope(period)],
            blocks,
            found.agrees,
        )

    def sheet() -> list[dict[str, SheetValue]]:
        return [asdict(row) for row in found.rows]

    sound = found.agrees and all(map(is_sound, logs))
    verdict = Notice("note" if found.agrees else "warning", found.verdict)
    result = Result(
        document, lambda: asdict(found) | _findings(logs), sheet, sound, [*alerts, verdict]
    )
    sums = {key: getattr(total, key) for key in ("unit", "ours", "theirs", "gap", "unexplained")}
    days = found.first_day, found.last_day
    about = About(found.verdict, sums | {"agrees": found.agrees}, days, period, currency, inputs)
    return stamped(result, about)


def _cause(cause: Cause, balance: Balance, currency: str | None) -> Notice:
    amount = show(balance.unit, currency, cause.amount)
    equally = f" These fit equally well: {', '.join(cause.also_fits)}." if cause.also_fits else ""
    suspect = SUSPECTS[cause.probably_wrong]
    if cause.only_fits:
        suspect = f"This fits, but too few rows show it to be sure. If so, {suspect.lower()}"
    return Notice(
        "note",
        f"{cause.name}, for {cause.scope}: {amount}. {suspect}.",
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
    logs: list[Totals],
    by_tag: Mapping[str, list[Totals]],
    day: date | None,
    by: list[str],
    rates: Rates | None,
    period: Period,
    inputs: Inputs,
) -> Result:
    """One log across `day`, or else two logs. `by_tag` has the same logs, kept apart by a tag."""

    def sides(logs: list[Totals]) -> list[list[Cell]]:
        return [*split(logs[0].cells, day, period)] if day else [log.cells for log in logs]

    before, after = sides(logs)
    found = compare(before, after, rates, by, period, {t: sides(by_tag[t]) for t in by_tag})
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
            caption = "Each row is split by itself, and the overall effects are the rows' sums."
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
        return {name: value for name, value in asdict(change).items() if name != "keys"}

    def data() -> dict[str, Any]:
        rows = [keyed(found.by, row.keys, fields(row)) for row in found.rows]
        return asdict(found) | {"rows": rows, "total": fields(total)} | _findings(logs)

    def sheet() -> list[dict[str, SheetValue]]:
        rows = []
        for change in found.rows or [total]:
            row = fields(change)
            effects = {effect.name: effect.amount for effect in row.pop("effects")}
            row |= {name: effects.get(name) for name in EFFECTS}
            rows.append(keyed(found.by, change.keys, row))
        return rows

    later = days_of(after, period)
    sums: dict[str, SheetValue] = {"before": total.before, "after": total.after}
    about = About(
        found.headline,
        sums,
        days_of([*before, *after], period),
        period,
        currency,
        inputs,
        {"later_first_day": str(day or later[0]) if later else None},
    )
    return stamped(Result(document, data, sheet, all(map(is_sound, logs)), alerts), about)


def allocate_result(
    totals: Totals,
    amount: str,
    by: list[str],
    basis: Basis,
    rates: Rates | None,
    period: Period,
    inputs: Inputs,
) -> Result:
    logs, priced_in = [totals], rates.currency if rates else None
    number, currency = read_amount(amount, priced_in)
    found = allocate(totals.cells, number, by, basis, rates, period, currency)
    headline = (
        f"{format_money(number, currency)}, shared among {counted(len(found.rows), 'group')}."
    )
    alerts = _alerts(found.warnings, logs)

    def money(amount: Decimal) -> str:
        return format_money(amount, found.currency)

    def weight(amount: Decimal) -> str:
        return format_money(amount, priced_in) if found.basis == "cost" else f"{amount:,}"

    def document() -> Document:
        columns = [*found.by, found.basis.title(), "Share", "Amount"]
        rows = [
            [*key_cells(row.keys), weight(row.weight), f"{row.share:.2%}", money(row.amount)]
            for row in found.rows
        ]
        keys = len(found.by)
        footer = ["Total", *[""] * (keys - 1), weight(found.weight), "100.00%", money(found.amount)]
        table = Table("", columns, rows, range(keys, len(columns)), footer)
        return Document(
            "A fixed cost, shared out",
            headline,
            [found.policy, *scope(period)],
            [Notices("", alerts), table],
        )

    def rows(**more: str) -> list[dict[str, SheetValue]]:
        return [
            keyed(
                found.by,
                row.keys,
                {"weight": row.weight, "share": row.share, "amount": row.amount, **more},
            )
            for row in found.rows
        ]

    total = {"weight": found.weight, "amount": found.amount}

    def data() -> dict[str, Any]:
        return asdict(found) | {"rows": rows(), "total": total} | _findings(logs)

    result = Result(document, data, lambda: rows(policy=found.policy), is_sound(totals), alerts)
    days = days_of(totals.cells, period)
    unit = {"requests": "Requests", "tokens": "Tokens", "cost": "Units"}[basis]
    charges = [
        Chargeback(dict(zip(by, row.keys, strict=True)), row.amount, row.weight, unit)
        for row in found.rows
    ]
    result.focus = lambda: focus_rows(charges, totals.cells, period, found.currency)
    return stamped(result, About(headline, total, days, period, currency, inputs))
