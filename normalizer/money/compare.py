"""Why the bill moved, between two periods or two logs."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.ledger.totals import Cell, Totals
from normalizer.money.amounts import format_money, listed, signed
from normalizer.money.effects import EFFECTS, Segment, cost, split_change
from normalizer.money.period import Period, group_key, select
from normalizer.money.pricing import share_prices
from normalizer.money.rates import STANDARD, Rates
from normalizer.money.report import Keys, group_keys

# What it is called when each effect raises the cost, and when it lowers it.
_PHRASES = dict(
    zip(
        EFFECTS,
        (
            ("more requests", "fewer requests"),
            ("longer prompts", "shorter prompts"),
            ("less saving from the cache", "more saving from the cache"),
            ("longer replies", "shorter replies"),
            ("more reasoning", "less reasoning"),
            ("dearer models or prices", "cheaper models or prices"),
        ),
        strict=True,
    )
)


class Effect(Struct):
    name: str
    amount: Decimal


class Change(Struct):
    keys: Keys
    before: Decimal | None  # of the fully priced requests; None if it has requests and none is
    after: Decimal | None
    effects: list[Effect]  # add up to after minus before; none when either is unknown
    requests_before: int
    requests_after: int
    unpriced_requests: int  # on either side; left out of everything else here


class Comparison(Struct):
    headline: str
    by: tuple[str, ...]
    total: Change
    rows: list[Change]
    currency: str | None
    warnings: list[str]


class _Side(Struct):
    segments: dict[object, Segment] = {}
    unpriced: int = 0
    reasons: list[str] = []
    notes: set[str] = set()


def split(cells: Sequence[Cell], day: dt.date, period: Period) -> tuple[list[Cell], list[Cell]]:
    """The cells before the day, and those from it on."""
    if undated := sum(cell.requests for cell in cells if period.day(cell) is None):
        raise InputError(
            f"{counted(undated, 'request')} without a time cannot be put before or after {day}. "
            "Give a date for such records."
        )
    sides: tuple[list[Cell], list[Cell]] = ([], [])
    for cell in select(cells, period).inside:
        sides[(period.day(cell) or day) >= day].append(cell)
    for side, words in zip(sides, ("before", "on or after"), strict=True):
        if not side:
            span = _span(sides[0] + sides[1], period)
            runs = f" The requests run from {span[0]} to {span[1]}." if span else ""
            raise InputError(f"There is no request {words} {day}, so nothing to compare.{runs}")
    return sides


def compare(
    before: Sequence[Cell],
    after: Sequence[Cell],
    rates: Rates | None,
    by: Sequence[str],
    period: Period,
) -> Comparison:
    if rates is None:
        raise InputError("Comparing costs needs rates.")
    known = group_keys(Totals([*before, *after]))
    if unknown := [key for key in by if key not in known]:
        raise InputError(f"Neither side has {unknown[0]!r}. Group by any of: {', '.join(known)}.")
    selections = [select(cells, period) for cells in (before, after)]
    sides = [_groups(selection.inside, by, rates, period) for selection in selections]
    (old, old_rows), (new, new_rows) = sides
    warnings = []
    for whole, word in ((old, "before"), (new, "after")):
        unpriced = f"{counted(whole.unpriced, 'unpriced request')} ({listed(whole.reasons)})"
        if not whole.segments:
            what = f"only {unpriced}. Add their rates" if whole.unpriced else "no request"
            raise InputError(f"There is nothing to compare: the side {word} has {what}.")
        if whole.unpriced:
            warnings.append(f"The side {word} leaves out {unpriced}, which also skews the volume.")
    if undated := sum(cell.requests for s in selections for cell in s.undated):
        warnings.append(f"The date range leaves out {counted(undated, 'request')} without a time.")
    total = _change((), old, new)
    spans = [_span(selection.inside, period) for selection in selections]
    lengths = [(span[1] - span[0]).days + 1 for span in spans if span]
    uneven = lengths if len(set(lengths)) == 2 else None
    if uneven:
        daily = [cost(side.segments) / n for side, n in zip((old, new), uneven, strict=True)]
        warnings.append(
            f"The periods differ in length ({uneven[0]} and {uneven[1]} days), which is part of "
            f"the request volume. A day cost {format_money(daily[0], rates.currency)} before and "
            f"{format_money(daily[1], rates.currency)} after."
        )
    keys = sorted(
        old_rows.keys() | new_rows.keys(), key=lambda keys: [(k is None, k) for k in keys]
    )
    rows = [_change(key, old_rows[key], new_rows[key]) for key in keys]
    headline = _headline(total, cost(old.segments), cost(new.segments), uneven, rates.currency)
    warnings += sorted(old.notes | new.notes)
    return Comparison(headline, tuple(by), total, rows, rates.currency, warnings)


def _groups(
    cells: list[Cell], by: Sequence[str], rates: Rates, period: Period
) -> tuple[_Side, dict[Keys, _Side]]:
    """The whole side, and each group. A request that billed two models counts in each one's row."""
    whole = _Side()
    rows: dict[Keys, _Side] = defaultdict(_Side)
    for cell in cells:
        prices = share_prices(rates, cell)
        missing = [item for priced in prices for item in priced.unpriced]
        whole.reasons += (f"{item.model or 'no model'}: {item.reason}" for item in missing)
        kind = cell.kind
        segment = kind.provider, kind.models, kind.tier or STANDARD, kind.region
        counted_in: list[_Side] = []
        for share, priced in zip(cell.shares, prices, strict=True):
            whole.notes.update(priced.notes)
            tokens = dict(zip(BUCKETS, map(Decimal, share.counts.buckets), strict=True))
            row = [rows[tuple([group_key(cell, share, key, period) for key in by])]] if by else []
            for group in (whole, *row):
                requests = 0 if any(group is other for other in counted_in) else cell.requests
                counted_in.append(group)
                if missing:
                    group.unpriced += requests
                    continue
                if segment not in group.segments:
                    group.segments[segment] = Segment()
                group.segments[segment].add(Segment(Decimal(requests), tokens, priced.by_bucket))
    return whole, rows


def _change(keys: Keys, old: _Side, new: _Side) -> Change:
    before, after = (
        None if g.unpriced and not g.segments else cost(g.segments) for g in (old, new)
    )
    effects = {} if before is None or after is None else split_change(old.segments, new.segments)
    requests = [int(sum(segment.requests for segment in g.segments.values())) for g in (old, new)]
    named = [Effect(name, amount) for name, amount in effects.items()]
    return Change(keys, before, after, named, requests[0], requests[1], old.unpriced + new.unpriced)


def _span(cells: list[Cell], period: Period) -> tuple[dt.date, dt.date] | None:
    days = {day for cell in cells if (day := period.day(cell))}
    return (min(days), max(days)) if days else None


def _headline(
    total: Change, before: Decimal, after: Decimal, days: list[int] | None, currency: str | None
) -> str:
    def phrase(effect: Effect) -> str:
        return f"{_PHRASES[effect.name][effect.amount < 0]} ({signed(effect.amount, currency)})"

    change = after - before
    old, new = (format_money(amount, currency) for amount in (before, after))
    if days:
        old, new = f"{old} in {counted(days[0], 'day')}", f"{new} in {counted(days[1], 'day')}"
    ranked = sorted((e for e in total.effects if e.amount), key=lambda effect: -abs(effect.amount))
    if change:
        percent = f" ({abs(change) / before:,.1%})" if before else ""
        sentence = (
            f"Cost {'rose' if change > 0 else 'fell'} by {format_money(abs(change), currency)}"
        )
        driver = next(effect for effect in ranked if effect.amount * change > 0)
        sentence += f"{percent}, from {old} to {new}, mainly because of {phrase(driver)}"
        against = [effect for effect in ranked if effect.amount * change < 0]
        if against and abs(against[0].amount) * 10 >= abs(change):
            sentence += f", partly offset by {phrase(against[0])}"
    else:
        sentence = f"Cost did not change, at {new}"
        sentence += f": {listed(map(phrase, ranked), 5)} cancel out" if ranked else ""
    if total.unpriced_requests:
        sentence += f"; this leaves out {counted(total.unpriced_requests, 'unpriced request')}"
    return sentence + "."
