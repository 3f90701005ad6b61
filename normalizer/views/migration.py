"""What a move to other models would cost, for people and for programs."""

from typing import Any

from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.ledger.totals import Totals
from normalizer.money.amounts import format_money, listed
from normalizer.money.layers import Rates
from normalizer.money.migration import Moved, migration
from normalizer.money.period import Period, days_of, select
from normalizer.views.document import Block, Document, Notice, Notices, Result, SheetValue, Table
from normalizer.views.notices import is_sound, key_cells, log_notices, rate_notes, scope
from normalizer.views.saved import About, Inputs, keyed, stamped

ASSUMPTIONS = (
    "The token counts stay equal, though another model splits text and reasons differently.",
    "The cache hits, the tier and the day's rates stay the same.",
    "Cache writes stay writes where the model has a rate for them, and else become fresh input.",
    "No write is added: a log from a provider that does not bill writes shows none.",
)


def migration_result(
    totals: Totals, models: list[str], by: list[str], rates: Rates, period: Period, inputs: Inputs
) -> Result:
    cells, currency = select(totals.cells, period).inside, rates.currency
    moves = [migration(cells, model, rates, by, period) for model in models]
    warnings = []
    for move in moves:
        why = listed(move.reasons) or "there is no request in the range"
        if move.total.before is None:
            raise InputError(f"No request has a price both as it is and as {move.model} ({why}).")
        if left := move.total.unpriced_requests:
            warnings.append(
                f"As {move.model}, both costs leave out {counted(left, 'request')} ({why})."
            )
    alerts = log_notices(totals) + [Notice("warning", warning) for warning in warnings]
    alerts += rate_notes(dict.fromkeys(note for move in moves for note in move.notes))

    def figures(row: Moved) -> list[str]:
        if row.before is None or row.after is None:
            return [f"{row.unpriced_requests:,}", "no rate", "no rate", ""]
        change = f"{row.after / row.before - 1:+.1%}".replace("-", "−") if row.before else ""
        more = f" + {row.unpriced_requests:,} unpriced" * bool(row.unpriced_requests)
        costs = (format_money(cost, currency) for cost in (row.before, row.after))
        return [f"{row.requests:,}{more}", *costs, change]

    headline = " ".join(
        "As {0}, {2} would be {3} ({4}).".format(move.model, *figures(move.total)) for move in moves
    ).replace(" ()", "")

    def document() -> Document:
        keys = by or [""]
        tables = [
            Table(
                f"As {move.model}" * bool(moves[1:]),
                [*keys, "Requests", "Before", "After", "Change"],
                [key_cells(row.keys) + figures(row) for row in move.rows],
                range(len(keys), len(keys) + 4),
                ["Total", *[""] * (len(keys) - 1), *figures(move.total)],
            )
            for move in moves
        ]
        assumed = Notices("This assumes", [Notice("note", text) for text in ASSUMPTIONS])
        blocks: list[Block] = [*tables, Notices("", alerts), assumed]
        return Document("The same traffic on another model", headline, scope(period), blocks)

    def fields(row: Moved, model: str) -> dict[str, SheetValue]:
        names = ("before", "after", "requests", "unpriced_requests")
        return {"as": model} | {name: getattr(row, name) for name in names}

    def sheet() -> list[dict[str, SheetValue]]:
        return [keyed(by, r.keys, fields(r, m.model)) for m in moves for r in m.rows or [m.total]]

    each = [fields(move.total, move.model) for move in moves]

    def data() -> dict[str, Any]:
        found = {"headline": headline, "by": by, "total": each[0], "models": each, "rows": sheet()}
        return found | {"assumptions": ASSUMPTIONS, "warnings": warnings, "findings": totals.flags}

    result = Result(document, data, sheet, is_sound(totals), alerts, not warnings)
    return stamped(result, About(headline, {}, days_of(cells, period), period, currency, inputs))
