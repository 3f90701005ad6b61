"""Our figure beside theirs, for every row at the shared grain."""

from collections import defaultdict
from decimal import Decimal

from msgspec import Struct

from normalizer.ledger.totals import ZERO, Cell
from normalizer.money.amounts import trim
from normalizer.money.layers import Rates
from normalizer.money.pricing import Unpriced, price
from normalizer.money.reconcile.routing import Lane, Origin, Routed
from normalizer.money.reconcile.sections import Section, Slot
from normalizer.money.statements.lines import MEASURES, MONEY


class Pair(Struct, eq=False):
    lane: Lane
    slot: Slot
    measure: str
    theirs: Decimal | None  # None: no line
    tolerance: Decimal
    parts: list[Routed]
    copies: list[Routed]  # the duplicates that the log dropped
    sources: set[Origin]  # all that the log has in this lane, on any day
    values: list[Decimal] = []  # one for each part
    unpriced: list[tuple[Routed, list[Unpriced]]] = []
    ours: Decimal | None = None  # None: it has requests, and none could be priced
    gap: Decimal = ZERO
    cause: str | None = None

    @property
    def agrees(self) -> bool:
        return self.ours is not None and abs(self.gap) <= self.tolerance

    @property
    def is_open(self) -> bool:
        return not self.agrees and not self.cause

    @property
    def two_sided(self) -> bool:
        return bool(self.parts) and None not in (self.ours, self.theirs)


def value(cell: Cell, measure: str, rates: Rates | None) -> tuple[Decimal | None, list[Unpriced]]:
    """A one-share cell's amount or token count, and what the amount leaves out."""
    if measure != MONEY:
        return Decimal(sum(getattr(cell.shares[0].counts, b) for b in MEASURES[measure])), []
    cost = price(rates, cell)
    if cost.amount is None:
        return None if cost.unpriced else ZERO, cost.unpriced
    return trim(cost.amount), cost.unpriced


def pair_up(
    sections: list[Section], parts: list[Routed], copies: list[Routed], rates: Rates | None
) -> list[Pair]:
    sources: dict[Lane | None, set[Origin]] = defaultdict(set)
    for part in parts:
        sources[part.lane].add(part.source)
    ours, dropped = _place(parts), _place(copies)
    places = dict.fromkeys(
        (Lane(section, model), slot) for section in sections for slot, model, _ in section.lines
    )
    # A row that rounds to nothing may well be left out.
    least = {s: max((x[0].unit for x in s.lines.values()), default=ZERO) for s in sections}
    pairs = []
    for lane, slot in places | ours:
        for measure in lane.section.measures:
            lines = lane.section.lines.get((slot, lane.model, measure), [])
            pair = Pair(
                lane,
                slot,
                measure,
                sum((line.value for line in lines), ZERO) if lines else None,
                (sum((line.unit for line in lines), ZERO) or least[lane.section]) / 2,
                ours.get((lane, slot), []),
                dropped.get((lane, slot), []),
                sources[lane],
            )
            _add_ours(pair, rates)
            pairs.append(pair)
    return sorted(pairs, key=lambda p: (p.slot, p.lane.section.provider or "", p.lane.model or ""))


def slot_of(part: Routed) -> Slot | None:
    if part.lane is None or part.cell.time is None:
        return None
    return part.lane.section.slot(part.cell.time)


def _place(parts: list[Routed]) -> dict[tuple[Lane, Slot], list[Routed]]:
    placed: dict[tuple[Lane, Slot], list[Routed]] = {}
    for part in parts:
        if part.lane and (slot := slot_of(part)):
            placed.setdefault((part.lane, slot), []).append(part)
    return placed


def _add_ours(pair: Pair, rates: Rates | None) -> None:
    for part in pair.parts:
        amount, unpriced = value(part.cell, pair.measure, rates)
        pair.values.append(amount or ZERO)
        if unpriced:
            pair.unpriced.append((part, unpriced))
    known = sum(pair.values, ZERO)
    pair.ours = None if pair.unpriced and not known else known
    pair.gap = (pair.theirs or ZERO) - known
