"""Compare one unit, tokens or money: pair the rows, then find the causes of their gaps."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from decimal import Decimal
from functools import partial

from msgspec import Struct

from normalizer.ledger.totals import ZERO, Cell, Totals
from normalizer.money.amounts import listed
from normalizer.money.layers import Rates
from normalizer.money.period import Period
from normalizer.money.reconcile import causes
from normalizer.money.reconcile.fits import Fit
from normalizer.money.reconcile.pairs import Pair, pair_up, slot_of
from normalizer.money.reconcile.result import Balance, Cause, CheckedRow, Unit
from normalizer.money.reconcile.routing import Routed, parts, route
from normalizer.money.reconcile.search import search
from normalizer.money.reconcile.sections import Section, label, zone_of
from normalizer.money.reconcile.shifts import shift_theories
from normalizer.money.reconcile.theories import FITTED, theories
from normalizer.money.reconcile.verdict import show
from normalizer.money.statements.lines import MONEY, Figure


class Books(Struct):
    """The log's side of a reconciliation."""

    totals: Totals
    finer: Callable[[], list[Cell]]  # the same cells by half hours; costly
    rates: Rates | None
    currency: str | None
    period: Period


class Compared(Struct):
    balance: Balance
    rows: list[CheckedRow]
    outside: list[Routed]
    warnings: list[str]


def compare_unit(
    books: Books,
    unit: Unit,
    sections: list[Section],
    charges: list[Figure],
    favoured: Collection[str],
) -> Compared:
    lanes, warnings = route(books.totals.cells, sections)
    logged = list(parts(books.totals.cells, lanes))
    pairs = pair_up(sections, logged, list(parts(books.totals.duplicates, lanes)), books.rates)
    written = partial(show, unit, books.currency)
    known = any(pair.parts and pair.ours is not None for pair in pairs)
    found: list[Cause] = []
    if known:
        findings = list(search(pairs, catalogue := theories(books.rates), favoured))
        if _may_be_shifted(pairs):
            shifts = shift_theories(parts(books.finer(), lanes), books.rates)
            findings += search(pairs, shifts + catalogue, favoured)
        for fits in findings:
            found += causes.from_fits(fits, written) if fits[0].doubt <= 1 else ()
        found += causes.from_one_side(pairs, written)
        found += causes.from_charges(charges, written)
        warnings += _near_misses(fits[0] for fits in findings)
        warnings += _round_percentages(pairs) if unit == "money" else ()
    if any(pair.unpriced for pair in pairs) and books.rates:
        warnings.append(f"The log has {causes.unpriced_reasons(pairs)}. Add their rates.")
    rows = [_row(pair, known) for pair in pairs] + _charge_rows(charges, books.period)
    ours = sum((pair.ours or ZERO for pair in pairs), ZERO)
    theirs = sum((row.theirs or ZERO for row in rows), ZERO)
    balance = Balance(
        unit,
        ours if known else None,
        theirs,
        theirs - ours if known else None,
        sorted(found, key=lambda cause: -abs(cause.amount)),
        theirs - ours - sum(cause.amount for cause in found) if known else None,
        sum((row.tolerance for row in rows), ZERO),
        known and all(row.agrees for row in rows),
        sum(not row.agrees and not row.cause for row in rows),
        causes.unpriced_requests(pairs),
    )
    return Compared(balance, rows, [part for part in logged if not slot_of(part)], warnings)


def _may_be_shifted(pairs: list[Pair]) -> bool:
    """A shift moves usage between rows, so it leaves a gap in more than one."""
    left = [pair for pair in pairs if pair.is_open]
    return len(left) > 1 and any(pair.two_sided for pair in left)


def _near_misses(fits: Iterable[Fit]) -> list[str]:
    names = listed(
        causes.title(fit.terms[0], fit.is_own)
        for fit in fits
        if len(fit.terms) == 1
        and fit.terms[0].theory.remote < FITTED
        and not fit.terms[0].theory.shift
        and any(pair.is_open for pair in fit.pairs)
    )
    if not names:
        return []
    return [
        f"{names} would close a gap, but on so few rows and so small a sum that it could be "
        "chance. A statement by day, or with more decimals, would settle it."
    ]


def _round_percentages(pairs: list[Pair]) -> Iterator[str]:
    """A hint where a provider has too few rows for a factor to be fitted."""
    sections: dict[Section, list[Pair]] = defaultdict(list)
    for pair in pairs:
        sections[pair.lane.section] += [pair] * pair.two_sided
    for section, rows in sections.items():
        sizes = [pair.ours or ZERO for pair in rows]
        is_open = all(pair.is_open for pair in rows)
        if not (0 < len(rows) <= causes.FEW_ROWS and is_open and all(sizes)):
            continue
        percent = round(100 * sum(pair.gap for pair in rows) / sum(sizes))
        # On a small amount, any gap is within rounding of some percentage.
        spacing = Decimal(1 if percent % 5 else 5) / 100
        if abs(percent) < 100 and all(
            abs(pair.gap - size * percent / 100) <= pair.tolerance <= size * spacing / 40
            for pair, size in zip(rows, sizes, strict=True)
        ):
            way, why = ("more", "tax or a margin") if percent > 0 else ("less", "a discount")
            yield (
                f"The statement{f' for {section.provider}' * bool(section.provider)} is "
                f"{abs(percent)}% {way} than the log, to within rounding. That fits {why}. A "
                "statement by day would settle it."
            )


def _row(pair: Pair, known: bool) -> CheckedRow:
    ours = pair.ours if known else None
    return CheckedRow(
        label(pair.slot, pair.lane.section.zone),
        pair.lane.section.provider,
        pair.lane.model,
        pair.measure,
        ours,
        pair.theirs,
        None if ours is None else pair.gap,
        pair.tolerance,
        known and pair.agrees,
        pair.cause,
        causes.unpriced_requests([pair]),
    )


def _charge_rows(charges: list[Figure], period: Period) -> list[CheckedRow]:
    sums: dict[tuple[str, str | None, str | None, str], Decimal] = defaultdict(Decimal)
    for line in charges:
        date = label((line.span.start, line.span.end), zone_of(line.span, period))
        sums[date, line.provider, line.charge, causes.charge_code(line)] += line.value
    return [
        CheckedRow(date, provider, charge, MONEY, ZERO, amount, amount, ZERO, not amount, code, 0)
        for (date, provider, charge, code), amount in sums.items()
    ]
