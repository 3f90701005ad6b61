"""The part of a log that a statement is not compared with, and whether it should have been."""

import datetime as dt
from collections import defaultdict
from decimal import Decimal

from normalizer.ledger.totals import ZERO, Cell
from normalizer.money.layers import Rates
from normalizer.money.period import Period
from normalizer.money.pricing import price
from normalizer.money.reconcile.result import Outside
from normalizer.money.reconcile.routing import Routed
from normalizer.money.reconcile.sections import Section, days

_HALF_A_CENT = Decimal("0.005")  # less than this may well have no line


def outside(parts: list[Routed], rates: Rates | None, period: Period, unit: str) -> list[Outside]:
    """`unit` is words to add where tokens and money are both compared."""
    months = {s: _months(s) for s in {part.lane.section for part in parts if part.lane}}
    groups: dict[tuple[str, str | None, bool], list[Cell]] = defaultdict(list)
    for part in parts:
        provider, is_left_over = part.cell.kind.provider, False
        if part.lane is None and provider:
            reason = f"the statement does not cover this provider{unit}"
        elif part.lane is None:
            reason = "the log does not say which provider billed them"
        elif part.cell.time is None:
            reason, is_left_over = "they have no time; give the date of such records", True
        else:
            section = part.lane.section
            day = dt.datetime.fromtimestamp(part.cell.time, section.zone).date()
            is_asked = (period.since or day) <= day < (period.until or dt.date.max)
            is_left_over = is_asked and day.replace(day=1) in months[section]
            reason = f"outside the period compared{unit}"
            reason += ", but in the statement's months" * is_left_over
        groups[reason, provider, is_left_over].append(part.cell)
    return [_summed(*key, groups[key], rates) for key in sorted(groups, key=str)]


def _months(section: Section) -> set[dt.date]:
    return {day.replace(day=1) for slot in section.slots for day in days(slot, section.zone)}


def _summed(
    reason: str, provider: str | None, is_left_over: bool, cells: list[Cell], rates: Rates | None
) -> Outside:
    prices = [price(rates, cell) for cell in cells]
    priced = rates is not None and not any(cost.unpriced for cost in prices)
    cost = sum((one.amount or ZERO for one in prices), ZERO) if priced else None
    requests = sum(cell.requests for cell in cells)
    tokens = sum(cell.shares[0].counts.total for cell in cells)
    matters = tokens > 0 if cost is None else cost >= _HALF_A_CENT
    return Outside(reason, provider, requests, tokens, cost, is_left_over and matters)
