"""A paste's cost, at flat rates or from a rate table."""

from collections.abc import Mapping
from decimal import Decimal

from msgspec import Struct

from normalizer.counting.wrong_sums import FIGURES
from normalizer.counts import LABELS, summed
from normalizer.errors import InputError
from normalizer.money.amounts import exact_money, listed
from normalizer.money.flat import LONG_LIVED, Charge, FlatRates, charges, cost, read_flat_rates
from normalizer.money.layers import Rates
from normalizer.money.pricing import cell_of, no_price, price
from normalizer.money.wrong_costs import AnyRates, wrong_costs
from normalizer.pastes.paste import Paste
from normalizer.views.document import Table
from normalizer.views.text import decimal_text


class Costing(Struct):
    rates: AnyRates | None = None
    right: Decimal | None = None  # None unless all of it has a rate
    sentence: str = ""
    problem: str = ""  # a bad rate
    doubt: str = ""  # why `right` may not be what is billed
    tables: list[Table] = []
    wrong: dict[tuple[str, str], str] = {}  # what each wrong sum would cost, by code and figure

    @property
    def currency(self) -> str | None:
        return self.rates.currency if isinstance(self.rates, Rates) else None

    def spelt(self, amount: Decimal) -> str:
        return exact_money(amount, self.currency)


def costing(paste: Paste, typed: Mapping[str, str], table: Rates | None) -> Costing:
    """Flat rates that are typed beat the table."""
    if summed(paste.records).details.keys().isdisjoint(LONG_LIVED):
        typed = {**typed, "long_write": ""}  # its field is hidden
    try:
        rates = read_flat_rates(typed)
    except InputError as error:
        return Costing(problem=str(error))
    found = _flat(paste, rates) if rates else _listed(paste, table) if table else Costing()
    if found.rates and (right := found.right) is not None:
        rows = []
        for wrong_cost in wrong_costs(paste.records, found.rates, right, likely_only=True):
            [wrong], amount = wrong_cost.made, wrong_cost.amount
            found.wrong[wrong.code, wrong.figure] = found.spelt(amount)
            title = f"{wrong.title} ({FIGURES[wrong.figure]})"
            rows.append([title, found.spelt(amount), _change(amount, right)])
        found.tables += [Table("", ["Wrong sum", "Would cost", "Error"], rows, range(1, 3))] * bool(
            rows
        )
    return found


def _flat(paste: Paste, rates: FlatRates) -> Costing:
    counts = summed(paste.records)
    found = Costing(rates, right := cost(counts, rates))
    charged = charges(counts, rates)
    rows = [[c.label, _working(c), found.spelt(c.amount)] for c in charged]
    if blank := [c.label.lower() for c in charged if c.is_cache and c.multiplier is None]:
        found.doubt = f"With no multiplier, the {listed(blank)} is priced as plain input."
    columns, footer = (
        ["Bucket", "Tokens × rate per million", "Cost"],
        ["Total", "", found.spelt(right)],
    )
    found.tables = [Table("", columns, rows, range(2, 3), footer, _caveat(paste))]
    found.sentence = (
        f"It costs {found.spelt(right)} at the rates that you typed. {found.doubt}".strip()
    )
    return found


def _listed(paste: Paste, rates: Rates) -> Costing:
    total, found = no_price(), Costing(rates)
    for record in paste.records:
        total.add(price(rates, cell_of(record)))
    gaps = "; ".join(
        dict.fromkeys(f"{gap.model or 'no model'}: {gap.reason}" for gap in total.unpriced)
    )
    if total.amount is None:
        found.sentence = f"Unpriced by {rates.name} ({gaps:.300})."
        return found
    found.right = None if gaps else total.amount
    rest = f", plus what is unpriced ({gaps:.300})" if gaps else ""
    found.sentence = f"It costs {found.spelt(total.amount)} by {rates.name}{rest}."
    rows = [[LABELS.get(key, "Fees"), found.spelt(n)] for key, n in total.by_bucket.items() if n]
    footer, notes = ["Total", found.spelt(total.amount)], " ".join(dict.fromkeys(total.notes))
    found.tables = [Table("", ["Bucket", "Cost"], rows, range(1, 2), footer, notes)]
    return found


def _working(charge: Charge) -> str:
    working = f"{charge.tokens:,} × {decimal_text(charge.rate)}"
    if charge.multiplier is not None:
        return f"{working} × {decimal_text(charge.multiplier)}"
    return f"{working} (no multiplier, so at the input rate)" if charge.is_cache else working


def _change(amount: Decimal, right: Decimal) -> str:
    return f"{amount / right - 1:+,.1%}".replace("-", "−") if right else ""


def _caveat(paste: Paste) -> str:
    names = summed(paste.records).details.keys() - {*LONG_LIVED, "tool_use_prompt"}
    special = sorted(name.replace("_", " ") for name in names)
    models = {part.model for record in paste.records for part in record.parts or [record]}
    special += ["several models"] if len(models) > 1 else []
    if not special:
        return ""
    return (
        f"This usage has {', '.join(special)}, which may have rates or fees of their own. "
        "Two flat rates cannot price those; a rate table can."
    )
