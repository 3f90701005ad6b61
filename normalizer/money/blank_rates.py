"""A rate table for just the models of a log: blank, or filled in from other rates."""

from normalizer.formats.model_names import name_to_price
from normalizer.ledger.totals import Cell
from normalizer.money.hours import write_hours
from normalizer.money.layers import Rates, namings
from normalizer.money.pricing import charges, fallbacks, share_prices
from normalizer.money.rate_sheet import COLUMNS, REQUIRED
from normalizer.money.rates import EVER, STANDARD, Rate, write_time

RateRow = dict[str, str]


def table_for(
    cells: list[Cell], rates: Rates | None = None, only_unpriced: bool = False
) -> list[RateRow]:
    """Rows for each model, tier and region in a log, with the columns that the log needs."""
    needed = {*REQUIRED, "from", "until", "tier", "above_tokens", "currency"}
    providers: dict[str, set[str]] = {}
    columns: dict[str, set[str]] = {}
    lacking: set[str] = set()
    wanted: dict[tuple[str, str, str, str], tuple[str, list[Rate], set[str]]] = {}
    for cell in cells:
        kind, prices = cell.kind, share_prices(rates, cell)
        for share, naming, priced in zip(cell.shares, namings(kind), prices, strict=True):
            due = {column for _, column, _ in charges(share.counts)}
            if (name := name_to_price(*naming[:2])) and due:
                model, provider = name.lower(), kind.provider or ""
                needs = {fallbacks(kind.dialect).get(column, column) for column in due}
                columns.setdefault(model, set()).update(needs)
                lacking |= {model} if priced.unpriced else set()
                providers.setdefault(model, set()).add(provider)
                key = model, provider, kind.tier or STANDARD, kind.region or ""
                listed = rates.rows(naming) if rates else []
                wanted.setdefault(key, (name, listed, set()))[2].update(due)
    table: list[RateRow] = []
    for (model, provider, tier, region), (name, listed, due) in sorted(wanted.items()):
        # As a first layer, the table takes over the whole model, so it needs all of its rows.
        if only_unpriced and model not in lacking:
            continue
        needed |= columns[model]
        provider = provider if len(providers[model]) > 1 else ""
        blank = {"model": name, "provider": provider, "tier": tier, "region": region}
        same = [r for r in listed if r.tier == tier and r.region in (region or None, "*")]
        if rates and same and all(row.prices == same[0].prices for row in _rivals(same)):
            blank["currency"] = rates.currency or ""
            own = [row for row in same if row.listing == same[0].listing]
            table += (blank | cells for row in own for cells in _cells(row, due))
        else:
            table.append(blank)
    needed |= {column for row in table for column, value in row.items() if value}
    return [{name: row.get(name, "") for name in COLUMNS if name in needed} for row in table]


def _rivals(rows: list[Rate]) -> list[Rate]:
    """Each listing's first row. Where those differ, none can be chosen."""
    return list({row.listing: row for row in reversed(rows)}.values())


def _cells(row: Rate, due: set[str]) -> list[RateRow]:
    """What a public list only implies is written out, since an empty cell would be unpriced."""
    prices = dict(row.prices)
    for column in due - row.barred.keys():
        stand_in = column
        while stand_in not in prices and stand_in in row.stand_ins:
            stand_in = row.stand_ins[stand_in]
        prices |= {column: prices[stand_in]} if stand_in in prices else {}
    cells = {column: f"{price.normalize():f}" for column, price in prices.items()}
    ends = ("from", row.start), ("until", row.end)
    cells |= {column: write_time(edge) for column, edge in ends if abs(edge) < EVER}
    cells["above_tokens"] = str(row.above or "")
    return [
        cells | {"hours_utc": clock, "weekdays": days} for clock, days in write_hours(row.hours)
    ]
