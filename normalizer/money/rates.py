"""Dated rates, and the choice of the one that applies to a request."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fnmatch import fnmatchcase
from functools import partial
from math import gcd
from typing import Final

from msgspec import Struct

from normalizer.ledger.totals import DAY, Grain
from normalizer.money.hours import Hours, in_hours
from normalizer.record import Kind

# Sums and products never round in this context. Do not divide in it.
EXACT: Final = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
STANDARD: Final = "standard"
EVER: Final = 2**62  # stands for an open end, in Unix seconds

MODALITIES: Final = tuple(
    f"{side}_{medium}"
    for side in ("input", "cache_read", "output")
    for medium in ("audio", "image", "video")
)
FEES: Final = ("web_search_per_1k", "file_search_per_1k", "request_per_1k")
# All but the fees are per million tokens.
RATE_COLUMNS: Final = (
    *("input", "cache_read", "cache_write", "cache_write_1h", "cache_write_12h"),
    *("output", "reasoning", *MODALITIES, "citation", *FEES),
)
_DATE_SUFFIX = re.compile(r"[-@]20\d\d(-?)(?:0[1-9]|1[0-2])\1[0-3]\d(?:-v\d+:\d+)?$")


class Rate(Struct, frozen=True):
    """One row of a rate table. Names are in lower case."""

    model: str
    prices: dict[str, Decimal]  # by column; a column without a rate is absent
    provider: str | None = None  # None: any
    tier: str = STANDARD
    region: str | None = None  # None: global; "*": any
    start: int = -EVER
    end: int = EVER
    above: int = 0
    hours: Hours = ()  # when set, the row replaces the all-day one during these hours
    listing: str = ""  # a public file can list one model several times, even for one provider
    problem: str | None = None  # why the row has no prices
    barred: dict[str, str] = {}  # as in Match


class Match(Struct, frozen=True):
    """The prices that apply, or else why none do."""

    prices: dict[str, Decimal] = {}
    problem: str | None = None
    notes: tuple[str, ...] = ()
    barred: dict[str, str] = {}  # missing columns that no other may stand in for, and why


class Query(Struct, frozen=True):
    """What decides a rate."""

    model: str | None
    provider: str | None
    tier: str
    region: str | None
    start: int  # the request was made at or after this second
    end: int  # and before this one
    size: int
    summed: bool


class Rates:
    """A rate table. `rows_of` gives the rows of one name or pattern, so they can be built late."""

    def __init__(
        self,
        name: str,
        currency: str | None,
        rows_of: Callable[[str], list[Rate]],
        patterns: Iterable[str] = (),
        table: list[dict[str, str]] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.currency = currency
        self.table = table  # a CSV's rows in plain spelling; None for a public price file
        self.notes = tuple(notes)
        self._rows_of = rows_of
        self._patterns = tuple(patterns)
        self._models: dict[tuple[str | None, str | None], tuple[list[Rate], Match]] = {}
        self._matches: dict[Query, Match] = {}

    def grain(self, kinds: Iterable[Kind]) -> Grain:
        """The coarsest sums that these kinds of request can be priced from."""
        rows = self._rows_for(kinds)
        edges = {
            edge for row in rows for span in ((row.start, row.end), *row.hours) for edge in span
        }
        sizes = sorted({row.above for row in rows} - {0})
        return Grain(gcd(DAY, *edges - {EVER, -EVER}), tuple(sizes))

    def eras(self, kinds: Iterable[Kind]) -> Callable[[int], int]:
        """Numbers each time, so that these kinds have the same rates at times of one number."""
        rows = self._rows_for(kinds)
        if any(row.hours for row in rows):
            return int
        return partial(
            bisect_right, sorted({edge for row in rows for edge in (row.start, row.end)})
        )

    def _rows_for(self, kinds: Iterable[Kind]) -> list[Rate]:
        asked = {(model, kind.provider) for kind in kinds for model in kind.models}
        return [row for model, provider in asked for row in self._model(model, provider)[0]]

    def match(self, query: Query) -> Match:
        if (found := self._matches.get(query)) is None:
            rows, naming = self._model(query.model, query.provider)
            found = self._matches[query] = _agree(rows, query, naming.notes) if rows else naming
        return found

    def _model(self, model: str | None, provider: str | None) -> tuple[list[Rate], Match]:
        if (model, provider) not in self._models:
            self._models[model, provider] = self._find(model, provider)
        return self._models[model, provider]

    def _find(self, model: str | None, provider: str | None) -> tuple[list[Rate], Match]:
        """The rows of the first name that fits. A gap in them is never filled from a later name."""
        if not model:
            return [], Match(problem="the record names no model")
        name = model.lower()
        if rows := self._rows(name, provider):
            return rows, Match()
        fitting = [p for p in self._patterns if fits(p, name) and self._rows(p, provider)]
        for pattern in fitting:
            if all(fits(wider, pattern) for wider in fitting):
                return self._rows(pattern, provider), Match()
        if fitting:
            return [], Match(problem=f"the patterns {' and '.join(fitting)} overlap; give it a row")
        undated = without_date(name)
        if rows := self._rows(undated, provider):
            return rows, Match(notes=(f"{model} is priced as {undated}, without its date suffix.",))
        if others := self._rows_of(name) or self._rows_of(undated):
            listed = _some(row.provider or "" for row in others)
            return [], Match(problem=f"no rate from {provider} for this model, only from {listed}")
        return [], Match(problem="no rate for this model")

    def _rows(self, name: str, provider: str | None) -> list[Rate]:
        rows = self._rows_of(name)
        own = [row for row in rows if row.provider == provider]
        return own or [row for row in rows if None in (row.provider, provider)]


def without_date(model: str) -> str:
    return _DATE_SUFFIX.sub("", model)


def fits(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern, in which only * is special."""
    return fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def _some(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    more = f" and {len(distinct) - 4} more" if len(distinct) > 4 else ""
    return ", ".join(distinct[:4]) + more


def _agree(rows: list[Rate], query: Query, notes: tuple[str, ...]) -> Match:
    """The prices on which all the model's listings agree."""
    listings: dict[str, list[Rate]] = {}
    for row in rows:
        listings.setdefault(row.listing or row.provider or "", []).append(row)
    matches = [_choose(listed, query) for listed in listings.values()]
    if all(match.problem for match in matches):
        return matches[0]
    prices = {column: price for match in matches for column, price in match.prices.items()}
    if any(m.prices.get(key) != prices.get(key) for m in matches for key in ("input", "output")):
        return Match(problem=f"listed at different prices ({_some(listings)})")
    barred = {key: why for m in matches for key, why in m.barred.items() if key not in prices}
    for key in {key for m in matches for key, price in m.prices.items() if price != prices[key]}:
        barred[key] = f"listed at different {key} rates ({_some(listings)})"
    if query.provider is None and rows[0].provider:
        listed = _some(row.provider or "" for row in rows)
        notes += (f"{query.model} has no known provider, and is priced as listed by {listed}.",)
    agreed = {column: price for column, price in prices.items() if column not in barred}
    return Match(agreed, None, notes + matches[0].notes, barred)


def _choose(listed: list[Rate], query: Query) -> Match:
    """The one row of a listing that is in force."""
    if listed[0].problem:
        return Match(problem=listed[0].problem)
    rows = [row for row in listed if row.tier == query.tier]
    if not rows:
        return Match(problem=f"no rate for the {query.tier} tier")
    region = query.region and query.region.lower()
    rows = [r for r in rows if r.region == region] or [r for r in rows if r.region == "*"]
    if not rows:
        return Match(problem=f"no rate for the region {region or 'global'} ({query.tier} tier)")
    current = [row for row in rows if row.start < query.end and query.start < row.end]
    if not current:
        return Match(problem=f"no rate in force {_gap(rows, query.start)}")
    rows = [row for row in current if not row.above or row.above < query.size]
    if not rows:
        return Match(problem=f"no rate for up to {min(r.above for r in current):,} input tokens")
    if query.end - query.start > 1:
        if any(row.hours for row in rows):
            return Match(problem="the rate depends on the hour, and the record has no time")
        if any(row.start > query.start or row.end < query.end for row in rows):
            fix = "; give --date" if query.end == EVER else ", and the rate changes within that day"
            return Match(problem=f"the rates are dated, and the record has no time{fix}")
    rows = [row for row in rows if not row.hours or in_hours(row.hours, query.start)]
    if not rows:
        return Match(problem="no rate for this hour of the week")
    row = max(rows, key=lambda row: (row.above, bool(row.hours), bool(row.prices)))
    if row.above and query.summed:
        return Match(problem=f"a sum of calls cannot be tested against {row.above:,} input tokens")
    if not row.prices:
        above = f" above {row.above:,} input tokens" if row.above else ""
        return Match(problem=f"the rates are blank for the {row.tier} tier{above}")
    return Match(row.prices, None, _threshold_notes(listed, row, query), row.barred)


def _threshold_notes(listed: list[Rate], row: Rate, query: Query) -> tuple[str, ...]:
    """Point out a threshold that the model has in one tier or region, but not in this one."""
    return tuple(
        f"{query.model} has other rates above {other.above:,} input tokens, but not for this "
        f"tier and region ({row.tier}, {row.region or 'global'}), so none were applied."
        for other in listed
        if row.above < other.above < query.size
        and other.start <= query.start < other.end
        and (other.tier, other.region) != (row.tier, row.region)
    )[:1]


def _gap(rows: list[Rate], time: int) -> str:
    """The whole stretch without a rate, so that all its requests share one reason."""
    ended = max((row.end for row in rows if row.end <= time), default=None)
    starts = min((row.start for row in rows if row.start > time), default=None)
    ends = (("from", ended), ("until", starts))
    return " ".join(f"{word} {write_time(edge)}" for word, edge in ends if edge is not None)


def write_time(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}".removesuffix("T00:00:00Z")
