"""A log against its own stated costs, for people and for programs."""

from decimal import Decimal
from typing import Any

from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.ledger.totals import ZERO, Totals
from normalizer.money.amounts import format_money, listed, signed
from normalizer.money.layers import Rates
from normalizer.money.period import Period, days_of, select
from normalizer.money.stated import Checked, check_stated
from normalizer.views.document import Block, Document, Notice, Notices, Result, SheetValue, Table
from normalizer.views.notices import is_sound, log_notices, scope
from normalizer.views.saved import About, Inputs, stamped


def _sums(rows: list[Checked]) -> dict[str, Any]:
    ours, theirs = sum((r.ours or ZERO for r in rows), ZERO), sum((r.theirs for r in rows), ZERO)
    requests = sum(row.cell.requests for row in rows)
    return {"requests": requests, "ours": ours, "theirs": theirs, "gap": theirs - ours}


def _models(rows: list[Checked]) -> str:
    return listed(row.cell.kind.models[0] or "no model" for row in rows)


def stated_result(totals: Totals, rates: Rates, period: Period, inputs: Inputs) -> Result:
    cells = select(totals.cells, period).inside
    if not (every := check_stated(cells, rates)):
        raise InputError("No request in this log states its own cost. Give --statement.")
    if not (rows := [row for row in every if row.ours is not None]):
        raise InputError(
            f"No request that states its cost has a full price in US dollars ({_models(every)})."
        )

    def money(amount: Decimal) -> str:
        return format_money(amount, "USD")

    causes: list[dict[str, Any]] = []
    for code, name, fix in dict.fromkeys(row.cause for row in rows if row.cause):
        sums = _sums(own := [row for row in rows if row.cause and row.cause[0] == code])
        arithmetic = (
            f"{money(sums['theirs'])} stated − {money(sums['ours'])} by the rates = "
            f"{signed(sums['gap'], 'USD')}."
        )
        causes.append(
            {"code": code, "name": name, "scope": _models(own), "requests": sums["requests"]}
            | {"amount": sums["gap"], "arithmetic": arithmetic, "fix": fix}
        )
    causes.sort(key=lambda cause: -abs(cause["amount"]))
    total, rest = _sums(rows), _sums([row for row in rows if row.differs and not row.cause])
    agrees = not any(row.differs for row in rows)
    told = [f"{c['name'].lower()} in {counted(c['requests'], 'request')}" for c in causes]
    told += [f"no known cause in {counted(rest['requests'], 'request')}"] * bool(rest["requests"])
    verdict = (
        f"The log states {money(total['theirs'])} for {counted(total['requests'], 'request')}, and "
        + ("the rates agree." if agrees else f"the rates give {money(total['ours'])}: ")
        + f"{listed(told)}." * (not agrees)
    )
    warnings = []
    if unpriced := [row for row in every if row.ours is None]:
        sums = _sums(unpriced)
        warnings.append(
            f"Not checked, for lack of a rate: {counted(sums['requests'], 'request')} that state "
            f"{money(sums['theirs'])} ({_models(unpriced)})."
        )
    if silent := sum(cell.requests for cell in cells if cell.shares[0].stated is None):
        warnings.append(f"Not checked, since they state no cost: {counted(silent, 'request')}.")
    alerts = log_notices(totals) + [Notice("warning", warning) for warning in warnings]
    if any(row.differs and row.cell.shares[0].is_charge for row in rows):
        alerts.append(Notice("note", "A biller's own charge is right, so mend the rates for it."))

    def sheet() -> list[dict[str, SheetValue]]:
        names = "date", "provider", "model", "is_charge", "agrees", "cause"
        alike: dict[tuple[SheetValue, ...], list[Checked]] = {}
        for row in rows:
            cell, day = row.cell, str(period.day(row.cell) or "") or None
            key = day, cell.kind.provider, cell.kind.models[0], cell.shares[0].is_charge
            alike.setdefault((*key, not row.differs, row.cause and row.cause[0]), []).append(row)
        return [dict(zip(names, key, strict=True)) | _sums(same) for key, same in alike.items()]

    def document() -> Document:
        named = [
            Notice(
                "note",
                f"{c['name']}, in {counted(c['requests'], 'request')} of {c['scope']}.",
                [c["arithmetic"]],
                c["fix"],
            )
            for c in causes
        ]
        by_model: dict[tuple[str, str], list[Checked]] = {}
        for row in rows:
            cause = row.cause[0] if row.cause else "unexplained" if row.differs else "agrees"
            by_model.setdefault((_models([row]), cause), []).append(row)
        table = [
            [model, f"{n['requests']:,}", *(money(n[k]) for k in ("theirs", "ours", "gap")), cause]
            for (model, cause), same in sorted(by_model.items())
            for n in [_sums(same)]
        ]
        columns = ["Model", "Requests", "Stated", "By the rates", "Gap", "Cause"]
        blocks: list[Block] = [Table("", columns, table, range(1, 5)), Notices("Causes", named)]
        title = "The log against its own costs"
        return Document(title, verdict, scope(period), [*blocks, Notices("", alerts)], agrees)

    def data() -> dict[str, Any]:
        balance = {"unit": "money", **total, "causes": causes, "unexplained": rest["gap"]}
        found = {"verdict": verdict, "agrees": agrees, "total": balance | {"agrees": agrees}}
        return found | {"rows": sheet(), "warnings": warnings, "findings": totals.flags}

    result = Result(document, data, sheet, agrees and is_sound(totals), alerts)
    return stamped(result, About(verdict, total, days_of(cells, period), period, "USD", inputs))


def stated_findings(checked: list[Checked]) -> list[dict[str, Any]]:
    """For a report: where the log's own figures and the rates part by more than a hundredth."""
    found: list[dict[str, Any]] = []
    for is_charge, what in (
        (False, "The log's own estimates, which are not used,"),
        (True, "The biller's own charges"),
    ):
        rows = [r for r in checked if r.differs and r.cell.shares[0].is_charge == is_charge]
        rows = [row for row in rows if 100 * abs(row.gap) > (row.ours or ZERO)]
        if sums := rows and _sums(rows):
            message = (
                f"{what} come to {format_money(sums['theirs'], 'USD')} for "
                f"{counted(sums['requests'], 'request')} that the rates put at "
                f"{format_money(sums['ours'], 'USD')}. `llm-usage reconcile` looks for the cause."
            )
            level = "note" if all(row.is_used for row in rows) else "warning"
            found.append({"code": "stated-cost-differs", "level": level, "message": message})
            found[-1] |= {"count": sums["requests"], "tokens": 0}
    return found
