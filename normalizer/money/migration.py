"""The same traffic at another model's rates."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from normalizer.counts import Counts, summed
from normalizer.formats.model_names import forms_of
from normalizer.formats.providers import maker_of
from normalizer.ledger.totals import ZERO, Cell, Share
from normalizer.money.layers import Rates
from normalizer.money.period import Period, group_key
from normalizer.money.pricing import match_of, price
from normalizer.money.report import Keys, in_order
from normalizer.record import Kind


class Moved(Struct):
    """One group. Both costs are of just the requests that have a full price both ways."""

    keys: Keys = ()
    before: Decimal | None = None
    after: Decimal | None = None
    requests: int = 0
    unpriced_requests: int = 0


class Migration(Struct):
    model: str
    total: Moved
    rows: list[Moved]
    reasons: list[str]  # why some requests are left out
    notes: list[str]


def kind_as(kind: Kind, model: str) -> Kind:
    """The tier stays. The host is the one that the name shows, or else the model's maker."""
    *_, (host, name) = forms_of(model)
    provider = next((shown for shown, _ in forms_of(model) if shown), host) or maker_of(name)
    return replace(kind, provider=provider, models=(model,), served=None, region=None, dialect="")


def migration(
    cells: list[Cell], model: str, rates: Rates, by: Sequence[str], period: Period
) -> Migration:
    found, rows = Migration(model, Moved(), [], [], [*rates.notes]), dict[Keys, Moved]()
    for cell in cells:
        before, after = price(rates, cell), price(rates, _moved(cell, model, rates))
        missing = before.unpriced + after.unpriced
        found.reasons += (f"{item.model or 'no model'}: {item.reason}" for item in missing)
        found.notes += before.notes + after.notes
        keys = tuple([group_key(cell, cell.shares[0], key, period) for key in by])
        for row in (found.total, rows.setdefault(keys, Moved(keys))):
            if missing:
                row.unpriced_requests += cell.requests
            else:
                row.requests += cell.requests
                row.before = (row.before or ZERO) + (before.amount or ZERO)
                row.after = (row.after or ZERO) + (after.amount or ZERO)
    found.rows = [rows[keys] for keys in sorted(rows, key=in_order)] if by else []
    found.notes = list(dict.fromkeys(found.notes))
    return found


def _moved(cell: Cell, model: str, rates: Rates) -> Cell:
    counts = summed(share.counts for share in cell.shares)
    share = Share(model, max(share.size for share in cell.shares), counts)
    moved = replace(cell, kind=kind_as(cell.kind, model), shares=[share])
    share.counts = _as_written(counts, match_of(rates, moved, share).prices)
    return moved


def _as_written(counts: Counts, prices: dict[str, Decimal]) -> Counts:
    """A model that has no fee for writing to its cache bills those tokens as plain input."""
    details = {
        name: count
        for name, count in counts.details.items()
        if not name.startswith("cache_write") or name in prices
    }
    counts = replace(counts, details=details)
    if "cache_write" in prices:
        return counts
    return replace(
        counts, input_fresh=counts.total_input - counts.input_cache_read, input_cache_write=0
    )
