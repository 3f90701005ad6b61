"""A log's own stated costs, held to what the rates give."""

from collections.abc import Iterable
from decimal import Decimal

from msgspec import Struct

from normalizer.ledger.totals import ZERO, Cell
from normalizer.money.layers import Rates
from normalizer.money.miscounts import MISCOUNTS, Miscount
from normalizer.money.pricing import CHARGED, price, unstated

_ROUNDING = Decimal("5e-7")  # of each request's cost, which few logs give to fewer than six places
_FREE = "stated-as-free", "Stated as free", "Whatever wrote the log has no rate for this model."
_OTHER_RATES = (
    "other-rates",
    "Priced at other rates",
    "Every gap is the same share of the cost. Look for a discount, a margin or an older price.",
)


class Checked(Struct):
    """Like requests that state their cost."""

    cell: Cell
    theirs: Decimal
    ours: Decimal | None  # None unless all of it has a rate
    is_used: bool  # it is a charge, and no row of the user's own beats it
    cause: tuple[str, str, str] | None = None  # its code, name and fix

    @property
    def gap(self) -> Decimal:
        return ZERO if self.ours is None else self.theirs - self.ours

    @property
    def tolerance(self) -> Decimal:
        return _ROUNDING * max(self.cell.requests, 1)

    @property
    def differs(self) -> bool:
        return abs(self.gap) > self.tolerance


def check_stated(cells: Iterable[Cell], rates: Rates) -> list[Checked]:
    """Stated costs are in US dollars, so rates in another currency can check none."""
    checked = []
    for cell in (cell for cell in cells if cell.shares[0].stated is not None):
        ours = _cost(unstated(cell), rates) if rates.currency in (None, "USD") else None
        checked.append(
            row := Checked(
                cell, cell.shares[0].stated or ZERO, ours, CHARGED in price(rates, cell).notes
            )
        )
        if row.differs:
            row.cause = _mistake(row, rates) if row.theirs else _FREE
    unexplained: dict[object, list[Checked]] = {}
    for row in checked:
        if row.differs and not row.cause and row.ours:
            unexplained.setdefault((row.cell.kind.provider, row.cell.kind.models), []).append(row)
    for rows in (rows for rows in unexplained.values() if rows[1:]):
        share = sum(row.gap for row in rows) / sum((row.ours or ZERO for row in rows), ZERO)
        if all(abs(row.gap - share * (row.ours or ZERO)) <= row.tolerance for row in rows):
            for row in rows:
                row.cause = _OTHER_RATES
    return checked


def _cost(cell: Cell, rates: Rates) -> Decimal | None:
    priced = price(rates, cell)
    return None if priced.unpriced else priced.amount or ZERO


def _mistake(row: Checked, rates: Rates) -> tuple[str, str, str] | None:
    def closes(miscount: Miscount) -> bool:
        wrong = _cost(miscount.apply(unstated(row.cell)), rates)
        return wrong is not None and abs(wrong - row.theirs) <= row.tolerance

    if abs(row.gap) < 5 * row.tolerance:  # so small a gap could close by chance
        return None
    likeliest = sorted(MISCOUNTS, key=lambda miscount: not miscount.invited(row.cell.kind))
    return next(((m.code, m.name, m.fix) for m in likeliest if closes(m)), None)
