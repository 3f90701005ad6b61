"""Short ways to write rates and cells."""

from datetime import datetime
from decimal import Decimal

from normalizer.counts import Counts
from normalizer.ledger.totals import Cell, Share
from normalizer.money.layers import Rates
from normalizer.money.pricing import price
from normalizer.money.rate_files import read_layer
from normalizer.record import Kind

MILLION = 1_000_000


def rates_in(data, name):
    return Rates([read_layer(data, name)])


def table(*lines):
    return rates_in("\n".join(lines).encode(), "rates.csv")


def cell(model="m", counts=None, *, at="2026-09-21T12:00", size=0, requests=1, **kind):
    """By default a million fresh tokens on a Monday, so that the cost is the input rate."""
    time = at and int(datetime.fromisoformat(at + "Z").timestamp())
    share = Share(model, size, counts or Counts(MILLION))
    return Cell(Kind(models=(model,), **kind), time, requests, [share])


def outcome(rates, priced):
    """The amount in plain digits if all is priced, else the reasons."""
    result = price(rates, priced)
    reasons = "; ".join(item.reason for item in result.unpriced)
    return reasons or f"{Decimal.normalize(result.amount):f}"
