"""What a log would come to if it were miscounted, or had used no cache."""

from collections.abc import Iterable
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from normalizer.counts import Counts
from normalizer.ledger.totals import ZERO, Cell, Totals
from normalizer.money.layers import Rates
from normalizer.money.miscounts import MISCOUNTS
from normalizer.money.period import DayCell, Period, select
from normalizer.money.pricing import Price, price, unstated
from normalizer.money.rates import EXACT


class WhatIf(Struct):
    """The miscounted total less the right one."""

    code: str
    name: str
    fix: str
    tokens: int = 0
    cost: Decimal | None = None  # None if no request that it touches can be priced both ways
    unpriced_requests: int = 0  # requests that it touches and `cost` leaves out

    def add(self, requests: int, tokens: int, cost: Decimal | None) -> None:
        self.tokens += tokens
        if cost is None:
            self.unpriced_requests += requests
        else:
            self.cost = EXACT.add(self.cost or ZERO, cost)


def what_ifs(totals: Totals, rates: Rates | None, period: Period) -> list[WhatIf]:
    """Each mistake that this log invites and that changes its total, the costliest first."""
    cells = pooled([*map(unstated, select(totals.cells, period).inside)], rates)
    prices = [price(rates, cell) for cell in cells]
    found = []
    for miscount in MISCOUNTS:
        effect = WhatIf(miscount.code, miscount.name, miscount.fix)
        for cell, right in zip(cells, prices, strict=True):
            if not miscount.invited(cell.kind) or (changed := miscount.apply(cell)) == cell:
                continue
            tokens, wrong = _tokens(changed) - _tokens(cell), price(rates, changed)
            if tokens or wrong != right or right.amount is None:
                effect.add(cell.requests, tokens, _difference(wrong, right))
        found.append(effect)
    copies = WhatIf(
        "duplicates-counted",
        "Duplicates counted",
        "Count each request id once, at its final value.",
    )
    for cell in pooled(select(totals.duplicates, period).inside, rates):
        extra = price(rates, cell)
        copies.add(cell.requests, _tokens(cell), None if extra.unpriced else extra.amount or ZERO)
    changes = [effect for effect in (*found, copies) if effect.tokens or effect.cost]
    return sorted(changes, key=lambda effect: (-abs(effect.cost or ZERO), -abs(effect.tokens)))


def cache_saving(cells: Iterable[Cell], rates: Rates | None) -> tuple[Decimal | None, int]:
    """The cost with all input fresh less the true cost, and the requests that this leaves out."""
    saving = WhatIf("", "", "")
    for cell in map(unstated, cells):
        shares = [replace(share, counts=_uncached(share.counts)) for share in cell.shares]
        if shares != cell.shares:
            fresh = price(rates, replace(cell, shares=shares))
            saving.add(cell.requests, 0, _difference(fresh, price(rates, cell)))
    unknown = rates is None or saving.unpriced_requests
    return saving.cost if unknown else saving.cost or ZERO, saving.unpriced_requests


def pooled(cells: list[Cell], rates: Rates | None) -> list[Cell]:
    """The cells summed across their tags and times, as far as those change no price."""
    era = rates.eras(cell.kind for cell in cells) if rates else bool
    pools: dict[object, Cell] = {}
    for cell in cells:
        kind = replace(cell.kind, tags=()) if cell.kind.tags else cell.kind
        # Cells that need different rates stay apart, so that unpriced requests are counted exactly.
        needs = [(s.size, *map(bool, s.counts.buckets), *s.counts.details) for s in cell.shares]
        when = cell.time if cell.time is None or isinstance(cell, DayCell) else era(cell.time)
        key = (
            type(cell),
            kind,
            when,
            cell.shares[0].is_charge,
            cell.shares[0].stated is None,
            *needs,
        )
        if (pool := pools.get(key)) is None:
            shares = [replace(s, counts=Counts(), stated=s.stated and ZERO) for s in cell.shares]
            pool = pools[key] = replace(cell, kind=kind, requests=0, shares=shares, slices=[])
        pool.requests += cell.requests
        for summed, share in zip(pool.shares, cell.shares, strict=True):
            summed.counts.add(share.counts)
            if share.stated:
                summed.stated = share.stated + (summed.stated or ZERO)
    return list(pools.values())


def _difference(one: Price, other: Price) -> Decimal | None:
    """Known only if both prices leave out the same things."""
    if one.amount is None or other.amount is None or one.unpriced != other.unpriced:
        return None
    return EXACT.subtract(one.amount, other.amount)


def _tokens(cell: Cell) -> int:
    return sum(share.counts.total for share in cell.shares)


def _uncached(counts: Counts) -> Counts:
    fresh = Counts(counts.total_input, 0, 0, counts.output_visible, counts.output_reasoning)
    for name, count in counts.details.items():
        if not name.startswith("cache_write"):
            fresh.add(Counts(details={name.replace("cache_read", "input"): count}))
    return fresh
