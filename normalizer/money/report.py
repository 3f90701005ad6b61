"""A log's figures: tokens and cost by group, and all that they leave out."""

from collections.abc import Sequence
from decimal import Decimal, localcontext

from msgspec import Struct, field

from normalizer.counts import Counts
from normalizer.ledger.tally import by_tags
from normalizer.ledger.totals import ZERO, Cell, Totals
from normalizer.merging.entries import unpack_tags
from normalizer.money.layers import Rates
from normalizer.money.period import KEYS, Period, group_key, select
from normalizer.money.pricing import Price, price, share_prices, unit_costs
from normalizer.money.rates import EXACT
from normalizer.money.what_ifs import cache_saving, pooled

Keys = tuple[str | None, ...]


class Group(Struct):
    keys: Keys = ()  # one for each key grouped by; None where the records have no value
    requests: int = 0
    counts: Counts = field(default_factory=Counts)
    cost: Decimal | None = None  # of what could be priced; None if nothing could
    cost_by_bucket: dict[str, Decimal] = {}  # every key of COSTS, if asked for and `cost` is known
    unpriced_requests: int = 0  # requests of which any part is unpriced
    complete: bool = True  # `cost` covers all of `counts`

    def add(self, counts: Counts, priced: Price, by_bucket: bool) -> None:
        self.counts.add(counts)
        if priced.unpriced:
            self.complete = False
        if priced.amount is None:
            return
        self.cost = priced.amount if self.cost is None else EXACT.add(self.cost, priced.amount)
        for name, amount in priced.by_bucket.items() if by_bucket else ():
            self.cost_by_bucket[name] = EXACT.add(self.cost_by_bucket.get(name, ZERO), amount)


class Omission(Struct):
    """One reason why some of a model's usage is unpriced. A request can be in several."""

    model: str | None
    reason: str
    requests: int = 0
    tokens: int = 0


class LeftOut(Struct):
    requests: int
    tokens: int


class Report(Struct):
    by: tuple[str, ...]
    rows: list[Group]
    total: Group
    currency: str | None
    unpriced: list[Omission]  # the most tokens first
    notes: list[str]
    outside: LeftOut  # before or after the range
    undated: LeftOut  # without a time, so that the range cannot place them
    cache_hit_rate: Decimal | None  # cache reads as a fraction of all input
    cache_saving: Decimal | None  # negative where the writes cost more than the reads saved
    cache_saving_omits: int  # requests that used the cache, and whose saving is unknown
    pool: list[Cell]  # the range's cells, summed as far as their rates allow


def report(
    totals: Totals, by: Sequence[str], rates: Rates | None, period: Period, by_bucket: bool = True
) -> Report:
    """Group and price a log. Its cells must be at least as fine as `period.grain` asks."""
    selection = select(totals.cells, period)
    pool = pooled(selection.inside, rates)
    (total,) = _group(pool, (), rates, period, by_bucket) or [Group()]
    unpriced, notes = _omissions(pool, rates)
    counts = total.counts
    return Report(
        tuple(by),
        _group(selection.inside, by, rates, period, by_bucket),
        total,
        rates.currency if rates else None,
        unpriced,
        notes,
        _left_out(selection.outside),
        _left_out(selection.undated),
        Decimal(counts.input_cache_read) / counts.total_input if counts.total_input else None,
        *cache_saving(pool, rates),
        pool,
    )


def group_keys(totals: Totals) -> list[str]:
    """Everything that this log can be grouped by."""
    tags = {name for cell in totals.cells for name, _ in cell.kind.tags}
    return [*KEYS, *sorted(tags.difference(KEYS))]


def in_order(keys: Keys) -> list[str]:
    """A missing value sorts last."""
    return ["1" if key is None else "0" + key for key in keys]


def _group(
    cells: list[Cell], by: Sequence[str], rates: Rates | None, period: Period, by_bucket: bool
) -> list[Group]:
    rows: dict[Keys, Group] = {}
    tags = [key for key in by if key not in KEYS or key == "region"]
    for whole in cells:
        if tags and not by_bucket and _add_slices(whole, by, rates, period, rows):
            continue
        for cell in by_tags([whole], tags) if tags else [whole]:
            prices = share_prices(rates, cell)
            for share, priced in zip(cell.shares, prices, strict=True):
                keys = tuple([group_key(cell, share, key, period) for key in by])
                if (row := rows.get(keys)) is None:
                    row = rows[keys] = Group(keys)
                row.add(share.counts, priced, by_bucket)
                if priced is prices[0]:
                    row.requests += cell.requests
                    if any(part.unpriced for part in prices):
                        row.unpriced_requests += cell.requests
    return [rows[keys] for keys in sorted(rows, key=in_order)]


def _add_slices(
    cell: Cell, by: Sequence[str], rates: Rates | None, period: Period, rows: dict[Keys, Group]
) -> bool:
    """The quick way with many groups."""
    if cell.shares[1:] or sum(map(len, cell.slices)) < 20:
        return False
    priced = price(rates, cell)
    if priced.unpriced and priced.amount is not None:
        return False
    units = unit_costs(rates, cell)
    fixed = [(group_key(cell, cell.shares[0], key, period), key) for key in by]
    dear = [(place, unit) for place, unit in enumerate(units) if unit]
    with localcontext(EXACT):
        for packed, numbers in (pair for slices in cell.slices for pair in slices.items()):
            tags = dict(unpack_tags(packed))
            keys = tuple([value or tags.get(key) for value, key in fixed])
            if (row := rows.get(keys)) is None:
                row = rows[keys] = Group(keys)
            row.requests += numbers[0]
            row.counts.add(Counts(*numbers[2:7]))  # type: ignore[arg-type]
            if priced.amount is not None:
                row.cost = sum(
                    [unit * numbers[n] for n, unit in dear if numbers[n]], row.cost or ZERO
                )
            elif any(numbers[2:]):
                row.unpriced_requests += numbers[0]
                row.complete = False
    return True


def _omissions(cells: list[Cell], rates: Rates | None) -> tuple[list[Omission], list[str]]:
    omissions: dict[tuple[str | None, str], Omission] = {}
    notes = set(rates.notes if rates else ())
    for cell in cells:
        whole = price(rates, cell)
        notes.update(whole.notes)
        for item in whole.unpriced:
            key = item.model, item.reason
            omissions.setdefault(key, Omission(*key)).tokens += item.tokens
        for key in {(item.model, item.reason) for item in whole.unpriced}:
            omissions[key].requests += cell.requests
    ranked = sorted(omissions.values(), key=lambda o: (-o.tokens, o.model or "", o.reason))
    return ranked, sorted(notes)


def _left_out(cells: list[Cell]) -> LeftOut:
    tokens = sum(share.counts.total for cell in cells for share in cell.shares)
    return LeftOut(sum(cell.requests for cell in cells), tokens)
