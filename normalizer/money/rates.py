"""Dated rates, and the choice among one model's rows of the one that applies to a request."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fnmatch import fnmatchcase
from typing import Final

from msgspec import Struct

from normalizer.money.hours import Hours, in_hours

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
    stand_ins: dict[str, str] = {}  # likewise
    note: str = ""


class Match(Struct, frozen=True):
    """The prices that apply, or else why none do."""

    prices: dict[str, Decimal] = {}
    problem: str | None = None
    notes: tuple[str, ...] = ()
    barred: dict[str, str] = {}  # missing columns that no other may stand in for, and why
    stand_ins: dict[str, str] = {}  # what a public list means where it has no rate for a column
    is_own: bool = False  # the user's own table has the model


class Query(Struct, frozen=True):
    """What decides a rate."""

    model: str | None
    served: str | None
    provider: str | None
    tier: str
    region: str | None
    start: int  # the request was made at or after this second
    end: int  # and before this one
    size: int
    summed: bool


def fits(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern, in which only * is special."""
    return fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def some(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    more = f" and {len(distinct) - 4} more" if len(distinct) > 4 else ""
    return ", ".join(distinct[:4]) + more


def agreed(rows: list[Rate], query: Query, notes: tuple[str, ...]) -> Match:
    """The prices on which all the model's listings agree."""
    listings: dict[str, list[Rate]] = {}
    for row in rows:
        listings.setdefault(row.listing or row.provider or "", []).append(row)
    matches = [_choose(listed, query) for listed in listings.values()]
    if all(match.problem for match in matches):
        return matches[0]
    prices = {column: price for match in matches for column, price in match.prices.items()}
    if any(m.prices.get(key) != prices.get(key) for m in matches for key in ("input", "output")):
        return Match(problem=f"listed at different prices ({some(listings)})")
    barred = {key: why for m in matches for key, why in m.barred.items() if key not in prices}
    for key in {key for m in matches for key, price in m.prices.items() if price != prices[key]}:
        barred[key] = f"listed at different {key} rates ({some(listings)})"
    if query.provider is None and rows[0].provider:
        listed = some(row.provider or "" for row in rows)
        notes += (f"{query.model} has no known provider, and is priced as listed by {listed}.",)
    kept = {column: price for column, price in prices.items() if column not in barred}
    return Match(kept, None, notes + matches[0].notes, barred, matches[0].stand_ins)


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
    return Match(row.prices, None, _threshold_notes(listed, row, query), row.barred, row.stand_ins)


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
