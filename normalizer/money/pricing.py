"""What a cell costs, exactly, and what in it has no rate."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from normalizer.counts import BUCKETS, DETAILS, Counts
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.ledger.totals import DAY, ZERO, Cell, Share, shares_of
from normalizer.money.layers import Rates
from normalizer.money.period import DayCell
from normalizer.money.rates import EVER, EXACT, FEES, STANDARD, Match, Query
from normalizer.record import Usage

COSTS: Final = (*BUCKETS, "fees", "stated")  # the last is a biller's charge, which has no parts
CHARGED = (
    "Where the biller states its charge, that is the cost, unless your own table has the model."
)

_BUCKET_COLUMNS = ("input", "cache_read", "cache_write", "output", "reasoning")
_FEE_COLUMNS = {"web_searches": "web_search_per_1k", "file_searches": "file_search_per_1k"}
_NEVER_PRICED = {
    "unassigned": "tokens in the stated total that no field accounts for",
    "unmetered": "some of it has no token counts, as when it is billed by the second or the item",
}
# The rate to use where a column's own is not given.
_FALLBACKS = {"reasoning": "output"}
_TEXT_FALLBACKS = _FALLBACKS | {
    f"{side}_{medium}": side for side in ("input", "cache_read") for medium in ("image", "video")
}
_UNITS = {column: Decimal("1e-3") for column in FEES}
_PER_MILLION = Decimal("1e-6")
_NO_RATES = Match(problem="no rate table was given")


class Unpriced(Struct, frozen=True):
    """Something that a cost leaves out."""

    model: str | None
    reason: str
    tokens: int


class Price(Struct):
    amount: Decimal | None  # None: nothing could be priced
    by_bucket: dict[str, Decimal]  # every key of COSTS; adds up to `amount`
    unpriced: list[Unpriced]
    notes: list[str]

    def add(self, other: "Price") -> None:
        """Add `other` to this price, in place."""
        if other.amount is not None:
            self.amount = EXACT.add(self.amount or ZERO, other.amount)
            for name, amount in other.by_bucket.items():
                self.by_bucket[name] = EXACT.add(self.by_bucket[name], amount)
        self.unpriced += other.unpriced
        self.notes += other.notes


def no_price() -> Price:
    return Price(None, dict.fromkeys(COSTS, ZERO), [], [])


def price(rates: Rates | None, cell: Cell) -> Price:
    first, *others = share_prices(rates, cell) or [no_price()]
    for other in others:
        first.add(other)
    return first


def cell_of(record: Usage) -> Cell:
    """One request, as a cell of its own."""
    shares = [Share(part.model, part.total_input, part) for part in record.parts or (record,)]
    for share in shares if record.stated_cost is not None else ():
        share.stated = record.stated_cost if share is shares[0] else ZERO
        share.is_charge = record.is_charge
    time = int(record.timestamp.timestamp()) if record.timestamp else None
    if time and record.date_only:
        return DayCell(record.kind, time, record.requests, shares, True, end=time + DAY)
    return Cell(record.kind, time, record.requests, shares)


def unit_costs(rates: Rates | None, cell: Cell) -> list[Decimal]:
    """Within a cell of one share, a cost is linear in a slice's figures. These are the factors."""
    size = 7 + len(cell.shares[0].counts.details)
    ones = ([int(place == n) for place in range(size)] for n in range(size))
    cells = (replace(cell, requests=one[0], shares=shares_of(cell.shares, one)) for one in ones)
    return [price(rates, one).amount or ZERO for one in cells]


def share_prices(rates: Rates | None, cell: Cell) -> list[Price]:
    """The price of each share. The fee for the request itself goes to the first."""
    return [
        _price_share(rates, cell, share, 0 if index else cell.requests)
        for index, share in enumerate(cell.shares)
    ]


def charges(counts: Counts) -> Iterable[tuple[str, str, int]]:
    """Disjoint `(key of COSTS, rate column, count)`, without the zeros."""
    if not counts.details:
        return [c for c in zip(BUCKETS, _BUCKET_COLUMNS, counts.buckets, strict=True) if c[2]]
    plain = Counts(*counts.buckets)
    special = []
    for name, count in counts.details.items():
        if count and name != "tool_use_prompt":
            if bucket := DETAILS.get(name):
                setattr(plain, bucket, getattr(plain, bucket) - count)
            special.append((bucket or "fees", _FEE_COLUMNS.get(name, name), count))
    return [*charges(plain), *special]


def fallbacks(dialect: str = "") -> dict[str, str]:
    """The columns that may be left empty, each with the one that then stands in for it."""
    return _FALLBACKS if dialect in DIALECTS and DIALECTS[dialect].image_rates else _TEXT_FALLBACKS


def match_of(rates: Rates | None, cell: Cell, share: Share) -> Match:
    if rates is None:
        return _NO_RATES
    kind, time = cell.kind, cell.time
    if time is None:
        start, end = -EVER, EVER
    else:
        start, end = time, cell.end if isinstance(cell, DayCell) else time + 1
    tier, served = kind.tier or STANDARD, kind.served if share.model == kind.models[0] else None
    return rates.match(
        Query(
            share.model,
            served,
            kind.provider,
            tier,
            kind.region,
            start,
            end,
            share.size,
            kind.summed,
        )
    )


def _price_share(rates: Rates | None, cell: Cell, share: Share, requests: int) -> Price:
    match = match_of(rates, cell, share)
    result = no_price()
    if share.is_charge and rates and not match.is_own and rates.currency in (None, "USD"):
        result.amount = result.by_bucket["stated"] = share.stated or ZERO
        result.notes.append(CHARGED)
        return result
    due = list(charges(share.counts))
    if match.problem:
        if due:  # a request that used nothing leaves nothing out
            tokens = sum(_tokens(column, count) for _, column, count in due)
            result.unpriced.append(Unpriced(share.model, match.problem, tokens))
        return result
    prices = match.prices
    if requests and ("request_per_1k" in prices or "request_per_1k" in match.barred):
        due.append(("fees", "request_per_1k", requests))
    amount = None if due else ZERO
    for bucket, column, count in due:
        if column not in prices and column not in match.barred:
            column = fallbacks(cell.kind.dialect).get(column, column)
        if column not in prices and column in match.stand_ins:
            column = _stand_in(column, match, result.notes, share.model)
        if column in prices:
            cost = EXACT.multiply(
                EXACT.multiply(prices[column], count), _UNITS.get(column, _PER_MILLION)
            )
            result.by_bucket[bucket] = EXACT.add(result.by_bucket[bucket], cost)
            amount = cost if amount is None else EXACT.add(amount, cost)
            continue
        reason = _NEVER_PRICED.get(column) or match.barred.get(column, f"no {column} rate")
        result.unpriced.append(Unpriced(share.model, reason, _tokens(column, count)))
    result.amount = amount
    result.notes += match.notes
    return result


def _stand_in(column: str, match: Match, notes: list[str], model: str | None) -> str:
    wider = column
    while wider not in match.prices and wider not in match.barred and wider in match.stand_ins:
        wider = match.stand_ins[wider]
    if wider in match.prices:
        notes.append(
            f"{model} has no {column} rate in the list, so the {wider} rate is used, as in the "
            "list's own calculator."
        )
    return wider if wider in match.prices or wider in match.barred else column


def unstated(cell: Cell) -> Cell:
    """Without any stated cost, so that only rates price it."""
    if cell.shares[0].stated is None:
        return cell
    return replace(cell, shares=[replace(s, stated=None, is_charge=False) for s in cell.shares])


def _tokens(column: str, count: int) -> int:
    return 0 if column in FEES or column == "unmetered" else count
