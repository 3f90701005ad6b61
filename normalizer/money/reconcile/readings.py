"""What a plain statement leaves open, and the log's figures decide.

One date may stand for a month, and a label such as "Support" may be a fee or a team.
"""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial

from msgspec.structs import replace

from normalizer.ledger.totals import ZERO
from normalizer.money.amounts import listed
from normalizer.money.reconcile.pairs import Pair
from normalizer.money.statements.lines import Export, Interval, Statement
from normalizer.money.statements.names import is_service
from normalizer.money.statements.precision import set_units
from normalizer.money.statements.table import month_span, whole_span

_MOST_LABELS = 8

PairsOf = Callable[[Export], list[Pair]]


def settled(statement: Statement, pairs_of: Callable[[Statement], list[Pair]]) -> Statement:
    """`pairs_of` gives no pairs for a reading that cannot be compared."""
    reports = list(statement.reports)

    def pairs_with(index: int, report: Export) -> list[Pair]:
        return pairs_of(
            replace(statement, reports=[*reports[:index], report, *reports[index + 1 :]])
        )

    for index in range(len(reports)):
        for settle in (_dates, _labels):
            reports[index] = settle(reports[index], partial(pairs_with, index))
    return replace(statement, reports=reports)


def _dates(report: Export, pairs_of: PairsOf) -> Export:
    def distance(reading: Export) -> Decimal:
        pairs = pairs_of(reading)
        size = sum(abs(pair.theirs or ZERO) + abs(pair.ours or ZERO) for pair in pairs)
        return _gaps(pairs) / size if size else Decimal(1)

    others = [_as_months(report, offset) for offset in report.months]
    return min([report, *others], key=distance) if others else report


def _as_months(report: Export, offset: int) -> Export:
    def moved(span: Interval) -> Interval:
        last = replace(span, start=span.end - 1)
        return whole_span([month_span(span, offset), month_span(last, offset)])

    lines = [replace(line, span=moved(line.span)) for line in report.lines]
    day, month = (datetime.fromtimestamp(s.start, UTC) for s in (report.span, moved(report.span)))
    note = f"{report.name}: {day:%Y-%m-%d} is read as {month:%B %Y}, which is nearest to the log."
    return replace(report, lines=lines, span=moved(report.span), notes=[*report.notes, note])


def _labels(report: Export, pairs_of: PairsOf) -> Export:
    """A charge is usage after all if that closes rows or, for a service's name, narrows them."""
    labels = list(dict.fromkeys(x.charge for x in report.lines if x.charge and x.usage))
    alone = [[label] for label in labels[:_MOST_LABELS]]
    taken: list[str] = []
    # Two teams on one day close its row only together.
    for tried in [*alone, [*filter(is_service, labels)], labels]:
        if new := [label for label in tried if label not in taken]:
            reading = _as_usage(report, taken + new)
            before = pairs_of(replace(_as_usage(report, taken), span=reading.span))
            after = pairs_of(reading)
            is_nearer = len(after) >= len(before) and _gaps(after) < _gaps(before)
            if _closed(after) > _closed(before) or (is_nearer and all(map(is_service, new))):
                taken += new
    if not taken:
        return report
    note = f"{report.name}: {listed(taken)} is read as usage, since the log has that much more."
    return replace(_as_usage(report, taken), notes=[*report.notes, note])


def _as_usage(report: Export, labels: Collection[str]) -> Export:
    lines = [
        replace(x, charge=None, provider=x.usage[0], model=x.usage[1])
        if x.usage and x.charge in labels
        else replace(x)
        for x in report.lines
    ]
    set_units(lines)
    spans = [line.span for line in lines if not line.charge]
    return replace(report, lines=lines, span=whole_span([report.span, *spans]))


def _gaps(pairs: list[Pair]) -> Decimal:
    return sum((abs(pair.gap) for pair in pairs), ZERO)


def _closed(pairs: list[Pair]) -> int:
    return sum(pair.agrees and pair.two_sided for pair in pairs)
