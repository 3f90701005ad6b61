"""Hold a log to a statement."""

from collections.abc import Callable, Iterable
from functools import cache
from math import gcd

from normalizer.errors import InputError
from normalizer.ledger.totals import Cell, Grain, Totals
from normalizer.money.layers import Rates
from normalizer.money.period import Period, grain, select
from normalizer.money.reconcile.balance import Books, Compared, compare_unit
from normalizer.money.reconcile.blame import probably_wrong
from normalizer.money.reconcile.outside import outside
from normalizer.money.reconcile.pairs import Pair, pair_up
from normalizer.money.reconcile.readings import settled
from normalizer.money.reconcile.result import Outside, Reconciliation
from normalizer.money.reconcile.routing import parts, route
from normalizer.money.reconcile.sections import Section, charges, days, sections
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
    needed = grain(rates, period, kinds)

    @cache
    def totals(seconds: int, by_cache_use: bool = True) -> Totals:
        found = tally(Grain(seconds, needed.sizes, by_cache_use))
        return Totals(_dated(found.cells, period), _dated(found.duplicates, period))

    def step(cut: list[Section]) -> int:
        return gcd(needed.seconds, *(edge for one in cut for slot in one.slots for edge in slot))

    def pairs_of(reading: Statement) -> list[Pair]:
        """In money if the log has a price, and else in tokens."""
        for money in (True, False):
            try:
                cut = sections(reading, money, period)
            except InputError:  # the user's range cuts through this reading's months
                break
            cells = totals(step(cut)).cells
            pairs = pair_up(cut, list(parts(cells, route(cells, cut)[0])), [], rates)
            if any(pair.two_sided for pair in pairs):
                return pairs
        return []

    if statement.given_days:
        logged = map(period.day, totals(needed.seconds).cells)
        statement = statement.given_days(set(filter(None, logged)))
    statement = settled(statement, pairs_of)
    counted, billed = (sections(statement, money, period) for money in (False, True))
    if not counted and not billed:
        within = " in the date range" if period.since or period.until else ""
        raise InputError(f"The statement has no line for usage{within}.")
    currency, seconds = _currency(statement, rates), step(counted + billed)
    books = Books(
        totals(seconds),
        lambda: totals(gcd(seconds, STEP), by_cache_use=False).cells,
        rates,
        currency,
        period,
    )
    return _held(books, statement, counted, billed)


def _held(
    books: Books, statement: Statement, counted: list[Section], billed: list[Section]
) -> Reconciliation:
    compared: list[Compared] = []
    warnings = list(statement.warnings)
    if counted:
        compared.append(compare_unit(books, "tokens", counted, [], ()))
    if billed:
        favoured = [cause.code for tokens in compared for cause in tokens.balance.causes]
        extras = [line for line in charges(statement, books.period) if line.value]
        money = compare_unit(books, "money", billed, extras, favoured)
        if counted and money.balance.ours is None:
            warnings.append("The amounts are not compared, because nothing in the log has a price.")
            warnings += money.warnings
        else:
            compared.append(money)
    total, tokens = compared[-1].balance, compared[0].balance if len(compared) > 1 else None
    rest = _rest(compared, books)
    agrees = all(one.balance.agrees for one in compared)
    spans = [days((s.slots[0][0], s.slots[-1][1]), s.zone) for s in counted + billed]
    first, last = min(spans)[0], max(last for _, last in spans)
    if first == last and first.day == 1 and not agrees:
        warnings.append(f"{first} is read as one day. For the whole month, write {first:%Y-%m}.")
    if total.unit == "money" and books.rates is None:
        warnings.append("The statement has only amounts. Give rates to price the log.")
    if total.ours is not None and any(part.left_over for part in rest):
        warnings.append(
            "The statement lacks days that the log has in the same months. Export it again for "
            "the whole of them, or give the date range that it is meant to cover."
        )
    if total.unexplained_rows:
        warnings += filter(None, (report.hint for report in statement.reports))
    warnings += (warning for one in compared for warning in one.warnings)
    is_own = all(section.is_own for section in counted + billed)
    suspects = (probably_wrong(one.balance, is_own) for one in reversed(compared))
    return Reconciliation(
        verdict(total, tokens, books.currency, rest),
        agrees,
        total,
        tokens,
        [row for one in compared for row in one.rows],
        books.currency,
        first,
        last,
        rest,
        list(dict.fromkeys(warnings)),
        list(dict.fromkeys(note for report in statement.reports for note in report.notes)),
        *next((found for found in suspects if found[1]), (None, "")),
    )


def _rest(compared: list[Compared], books: Books) -> list[Outside]:
    """What is not compared. A balance that leaves some of its months over does not agree."""
    rest: list[Outside] = []
    for one in reversed(compared):
        unit = f" in {one.balance.unit}" * (len(compared) > 1)
        found = outside(one.outside, books.rates, books.period, unit)
        left_over = [part for part in found if part.left_over]
        one.balance.agrees &= not left_over
        if one is compared[-1]:
            rest = found
        elif not any(part.left_over for part in rest):  # else they would be listed twice
            rest += left_over
    return rest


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
