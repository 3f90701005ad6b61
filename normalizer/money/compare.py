"""Why the bill moved, between two periods or two logs."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from msgspec import Struct

from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.ledger.totals import ZERO, Cell, Totals
from normalizer.money.amounts import format_money, listed, signed
from normalizer.money.effects import EFFECTS, VOLUME, Segment, cost, split_change
from normalizer.money.layers import Rates
from normalizer.money.period import KEYS, Period, days_of, group_key, select
from normalizer.money.pricing import share_prices
from normalizer.money.rates import STANDARD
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
_A_CENT = Decimal("0.01")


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


class _Story(Struct):
    """The overall effects, and each named group's part of them."""

    effects: list[Effect]
    currency: str | None
    groups: dict[str, dict[str, Decimal]] = {}
    is_a_move: bool = False  # the groups' volumes changed by more than the whole's

    @property
    def ranked(self) -> list[Effect]:
        return sorted((e for e in self.effects if e.amount), key=lambda effect: -abs(effect.amount))

    @property
    def reason(self) -> str:
        """The largest effect that goes the way of the whole change."""
        change = sum(effect.amount for effect in self.effects)
        driver = next((e for e in self.ranked if e.amount * change >= 0), None)
        return self.phrase(driver) if driver else "none"

    def phrase(self, effect: Effect) -> str:
        words, amount = (
            _PHRASES[effect.name][effect.amount < 0],
            signed(effect.amount, self.currency),
        )
        if self.is_a_move and effect.name == VOLUME:
            words = "a move of requests between groups"
        if not self.groups:
            return f"{words} ({amount})"
        lead = max(self.groups, key=lambda name: self.groups[name][effect.name] * effect.amount)
        part = signed(self.groups[lead][effect.name], self.currency)
        if part == amount:
            return f"{words} in {lead} ({amount})"
        return f"{words} ({amount}), led by {lead} ({part})"

    def differs_from(self, other: "_Story") -> bool:
        """Whether some effect moves by more than a fifth of the largest."""
        both = list(zip(self.effects, other.effects, strict=True))
        moved = max(abs(one.amount - two.amount) for one, two in both)
        return 5 * moved > max(_A_CENT, *(abs(effect.amount) for pair in both for effect in pair))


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
            span = days_of(sides[0] + sides[1], period)
            runs = f" The requests run from {span[0]} to {span[1]}." if span else ""
            raise InputError(f"There is no request {words} {day}, so nothing to compare.{runs}")
    return sides


def compare(
    before: Sequence[Cell],
    after: Sequence[Cell],
    rates: Rates | None,
    by: Sequence[str],
    period: Period,
    by_tag: Mapping[str, Sequence[Sequence[Cell]]] | None = None,
) -> Comparison:
    """`by_tag` has both sides again, kept apart by each tag that may tell another story."""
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
    spans = [days_of(selection.inside, period) for selection in selections]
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
    total = _change((), old, new)
    story = _Story(total.effects, rates.currency)
    if by:
        pooled, story = story, _story(by, old_rows, new_rows, rates.currency)
        total.effects = story.effects
        if any(key in KEYS for key in by) and story.differs_from(pooled):
            overall, summed = (one.effects[EFFECTS.index(VOLUME)].amount for one in (pooled, story))
            story.is_a_move = abs(summed - overall) > abs(overall)
            warnings.append(
                f"By {listed(by)}, traffic that moves between groups counts as request volume. "
                f"Without groups, the main reason is {pooled.reason}."
            )
    headline = _headline(total, story, uneven)
    if others := _other_stories(by_tag or {}, story, rates, period):
        tag, other = others[0]
        headline += f" By {tag}, the main reason is {other.reason}."
        warnings += (
            f"Averages over the whole log hide a change in the mix of groups. Group by {tag} to "
            f"see it: the main reason is then {other.reason}."
            for tag, other in others
        )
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


def _story(
    by: Sequence[str], old: dict[Keys, _Side], new: dict[Keys, _Side], currency: str | None
) -> _Story:
    """With groups, each overall effect is the sum of theirs."""

    def name(keys: Keys) -> str:
        named = zip(by, keys, strict=True)
        return ", ".join(
            f"{key} {value}" if value else f"requests with no {key}" for key, value in named
        )

    every = sorted(old.keys() | new.keys(), key=str)
    split = {keys: split_change(old[keys].segments, new[keys].segments) for keys in every}
    effects = [Effect(e, sum((group[e] for group in split.values()), ZERO)) for e in EFFECTS]
    return _Story(effects, currency, {name(keys): group for keys, group in split.items()})


def _other_stories(
    by_tag: Mapping[str, Sequence[Sequence[Cell]]], pooled: _Story, rates: Rates, period: Period
) -> list[tuple[str, _Story]]:
    found = []
    for tag, sides in by_tag.items():
        old, new = (
            _groups(select(cells, period).inside, [tag], rates, period)[1] for cells in sides
        )
        # A tag whose values do not last, such as a session, would make every change one of volume.
        lasting = old.keys() & new.keys()
        if any(2 * _cost(side[k] for k in lasting) >= _cost(side.values()) for side in (old, new)):
            story = _story([tag], old, new, rates.currency)
            found += [(tag, story)] * story.differs_from(pooled)
    return found


def _cost(groups: Iterable[_Side]) -> Decimal:
    return sum((cost(group.segments) for group in groups), ZERO)


def _change(keys: Keys, old: _Side, new: _Side) -> Change:
    before, after = (
        None if g.unpriced and not g.segments else cost(g.segments) for g in (old, new)
    )
    effects = {} if before is None or after is None else split_change(old.segments, new.segments)
    requests = [int(sum(segment.requests for segment in g.segments.values())) for g in (old, new)]
    named = [Effect(name, amount) for name, amount in effects.items()]
    return Change(keys, before, after, named, requests[0], requests[1], old.unpriced + new.unpriced)


def _headline(total: Change, story: _Story, days: list[int] | None) -> str:
    before, after, currency = total.before or ZERO, total.after or ZERO, story.currency
    change = after - before
    old, new = (format_money(amount, currency) for amount in (before, after))
    if days:
        old, new = f"{old} in {counted(days[0], 'day')}", f"{new} in {counted(days[1], 'day')}"
    ranked, phrase = story.ranked, story.phrase
    if change:
        percent = f" ({abs(change) / before:,.1%})" if before else ""
        sentence = (
            f"Cost {'rose' if change > 0 else 'fell'} by {format_money(abs(change), currency)}"
        )
        sentence += f"{percent}, from {old} to {new}, mainly because of {story.reason}"
        against = [effect for effect in ranked if effect.amount * change < 0]
        if against and abs(against[0].amount) * 10 >= abs(change):
            sentence += f", partly offset by {phrase(against[0])}"
    else:
        sentence = f"Cost did not change, at {new}"
        sentence += f": {listed(map(phrase, ranked), 5)} cancel out" if ranked else ""
    if total.unpriced_requests:
        sentence += f"; this leaves out {counted(total.unpriced_requests, 'unpriced request')}"
    return sentence + "."
