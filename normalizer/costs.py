"""The library's calls on money."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from msgspec import Struct, to_builtins

from normalizer import jobs
from normalizer.api import normalize, warn_of
from normalizer.errors import InputError
from normalizer.ledger.runners import Runner
from normalizer.ledger.totals import Cell
from normalizer.money import pricing
from normalizer.money.layers import Rates
from normalizer.money.period import Period, read_day, read_keys, read_log_zone, read_zone
from normalizer.money.pricing import Unpriced
from normalizer.money.rate_files import RateSource, default_sources, load_rates
from normalizer.money.where import read_conditions
from normalizer.record import Usage
from normalizer.views.report import SORTS, Layout


class Cost(Struct):
    amount: Decimal | None  # None unless all of the usage is priced
    by_bucket: dict[str, Decimal]  # only what is priced
    unpriced: list[Unpriced]
    currency: str | None
    notes: list[str]  # what was assumed


def price(usage: Any, rates: Rates, *, at: datetime | date | None = None) -> Cost:
    """What one request costs: at the time `at`, else at its own, else now."""
    if type(rates) is not Rates:
        raise InputError("The rates must come from load_rates().")
    cell = pricing.cell_of(usage if isinstance(usage, Usage) else normalize(usage))
    if at or cell.time is None:
        cell = Cell(cell.kind, _seconds(at), cell.requests, cell.shares)
    found = pricing.price(rates, cell)
    is_whole = not found.unpriced and not found.by_bucket["stated"]
    parts = {
        name: amount
        for name, amount in found.by_bucket.items()
        if amount or (is_whole and name != "stated")
    }
    amount = None if found.unpriced else found.amount or Decimal()
    return Cost(amount, parts, found.unpriced, rates.currency, found.notes)


def _seconds(at: datetime | date | None) -> int:
    if at is None:
        return int(time.time())
    if not isinstance(at, date):
        raise InputError(f"`at` must be a datetime or a date, not {at!r}.")
    moment = at if isinstance(at, datetime) else datetime.combine(at, datetime.min.time())
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


class LogReport(Struct):
    """Keyed as the command's JSON is."""

    rows: list[dict[str, Any]]
    total: dict[str, Any]
    findings: list[dict[str, Any]]
    currency: str | None
    notes: list[str]
    lines: dict[str, int]
    others: dict[str, Any] | None  # the sum of the rows after the `top` ones


def report(
    *paths: Any,
    by: str | Iterable[str] = (),
    rates: Rates | RateSource | Sequence[RateSource] | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    date: date | str | None = None,
    zone: str = "UTC",
    log_zone: str | None = None,
    where: Mapping[str, object] | Iterable[str] = (),
    sort: str | None = None,
    top: int | None = None,
) -> LogReport:
    """Tokens and cost by group, from files, folders, cursors, dataframes or lists of rows."""
    if not isinstance(rates, Rates):
        sources = rates if isinstance(rates, (list, tuple)) else [rates] * bool(rates)
        rates = load_rates(*sources) if sources or default_sources() else None
    if sort not in (None, *SORTS):
        raise InputError(f"Sort by any of: {', '.join(SORTS)}.")
    if any(
        isinstance(day, datetime) and day.time() != datetime.min.time() for day in (since, until)
    ):
        raise InputError("since and until are whole days. Give a date, without a time.")
    clock = read_zone(zone)
    period = Period(clock, *(read_day(str(day or ""), clock) for day in (since, until, date)))
    conditions = read_conditions(where)
    asked = jobs.Options(
        read_keys([by] if isinstance(by, str) else by), rates, period, (), conditions
    )
    with jobs.files_of(paths, read_log_zone(log_zone)) as files:
        log = jobs.read_log(files, asked.keys, Runner())
        options = jobs.settled(asked, [log], files)
    data = jobs.report(log, options, Layout(sort or "", top)).data()
    data["rows"] = list(data["rows"])
    warn_of(flag for flag in data["findings"] if not isinstance(flag, dict))
    return LogReport(
        *(to_builtins(data[name], builtin_types=(Decimal,)) for name in LogReport.__struct_fields__)
    )
