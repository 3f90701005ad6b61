"""Hold a log to a statement."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from math import gcd

from normalizer.errors import InputError
from normalizer.ledger.totals import Cell, Grain, Totals
from normalizer.money.period import Period, grain, select
from normalizer.money.pricing import ZERO, price
from normalizer.money.rates import Rates
from normalizer.money.reconcile.balance import Books, Compared, compare_unit
from normalizer.money.reconcile.result import Outside, Reconciliation
from normalizer.money.reconcile.routing import Routed
from normalizer.money.reconcile.sections import charges, days, sections
from normalizer.money.reconcile.shifts import STEP
from normalizer.money.reconcile.verdict import verdict
from normalizer.money.statements.lines import Statement
from normalizer.record import Kind


def reconcile(
    tally: Callable[[Grain], Totals],
    kinds: Iterable[Kind],
    statement: Statement,
    rates: Rates | None,
    period: Period,
) -> Reconciliation:
    """`tally` sums the log at a grain. It is called once, or twice to test a day boundary."""
    counted, billed = (sections(statement, money, period) for money in (False, True))
    if not counted and not billed:
        within = " in the date range" if period.since or period.until else ""
        raise InputError(f"The statement has no line for usage{within}.")
    currency = _currency(statement, rates)
    needed = grain(rates, period, kinds)
    edges = (edge for section in counted + billed for slot in section.slots for edge in slot)
    seconds = gcd(needed.seconds, *edges)

    @cache
    def totals(seconds: int, by_cache_use: bool = True) -> Totals:
        found = tally(Grain(seconds, needed.sizes, by_cache_use))
        return Totals(_dated(found.cells, period), _dated(found.duplicates, period))

    books = Books(
        totals(seconds),
        lambda: totals(gcd(seconds, STEP), by_cache_use=False).cells,
        rates,
        currency,
        period,
    )
    compared: list[Compared] = []
    warnings = list(statement.warnings)
    if counted:
        compared.append(compare_unit(books, "tokens", counted, [], ()))
    if billed:
        favoured = [cause.code for tokens in compared for cause in tokens.balance.causes]
        extras = [line for line in charges(statement, period) if line.value]
        money = compare_unit(books, "money", billed, extras, favoured)
        if counted and money.balance.ours is None:
            warnings.append("The amounts are not compared, because nothing in the log has a price.")
            warnings += money.warnings
        else:
            compared.append(money)
    total, tokens = compared[-1].balance, compared[0].balance if len(compared) > 1 else None
    agrees = all(one.balance.agrees for one in compared)
    spans = [days((s.slots[0][0], s.slots[-1][1]), s.zone) for s in counted + billed]
    first, last = min(spans)[0], max(last for _, last in spans)
    if first == last and first.day == 1 and not agrees:
        warnings.append(f"{first} is read as one day. For the whole month, write {first:%Y-%m}.")
    if total.unit == "money" and rates is None:
        warnings.append("The statement has only amounts. Give rates to price the log.")
    warnings += (warning for one in compared for warning in one.warnings)
    return Reconciliation(
        verdict(total, tokens, currency),
        agrees,
        total,
        tokens,
        [row for one in compared for row in one.rows],
        currency,
        first,
        last,
        _outside(compared[-1].outside, rates, " in money" if tokens else ""),
        list(dict.fromkeys(warnings)),
    )


def _currency(statement: Statement, rates: Rates | None) -> str | None:
    ours = rates.currency if rates else None
    if ours and statement.currency and ours != statement.currency:
        raise InputError(
            f"The statement is in {statement.currency} and the rates are in {ours}. "
            f"Give rates in {statement.currency}."
        )
    return statement.currency or ours


def _dated(cells: list[Cell], period: Period) -> list[Cell]:
    """With the user's date on those that have no time. The statement decides the range."""
    return select(cells, Period(period.zone, date=period.date)).inside


def _outside(parts: list[Routed], rates: Rates | None, unit: str) -> list[Outside]:
    groups: dict[tuple[str, str | None], list[Cell]] = defaultdict(list)
    for part in parts:
        provider = part.cell.kind.provider
        if part.lane is None and provider:
            reason = f"the statement does not cover this provider{unit}"
        elif part.lane is None:
            reason = "the log does not say which provider billed them"
        elif part.cell.time is None:
            reason = "they have no time; give the date of such records"
        else:
            reason = f"outside the period compared{unit}"
        groups[reason, provider].append(part.cell)
    outside = []
    for (reason, provider), cells in sorted(groups.items(), key=lambda group: str(group[0])):
        prices = [price(rates, cell) for cell in cells]
        priced = rates is not None and not any(cost.unpriced for cost in prices)
        outside.append(
            Outside(
                reason,
                provider,
                sum(cell.requests for cell in cells),
                sum(cell.shares[0].counts.total for cell in cells),
                sum((cost.amount or ZERO for cost in prices), ZERO) if priced else None,
            )
        )
    return outside
