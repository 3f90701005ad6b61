"""Keep a figure that is in two files from being counted twice."""

from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.ledger.totals import DAY
from normalizer.money.statements.lines import Export, Figure, Interval
from normalizer.money.statements.names import model_identity


class _Subject(Struct, frozen=True):
    """What a figure is about."""

    what: tuple[str, str, str | None]  # the product, the measure and the charge
    span: Interval
    provider: str | None
    model: tuple[str, str] | None

    def overlaps(self, other: "_Subject") -> bool:
        if self.span.start >= other.span.end or other.span.start >= self.span.end:
            return False
        if self.provider and other.provider and self.provider != other.provider:
            return False
        if not self.model or not other.model:
            return True
        dates = (self.model[1], other.model[1])
        return self.model[0] == other.model[0] and (dates[0] == dates[1] or "" in dates)


def drop_repeats(reports: list[Export]) -> list[str]:
    """Drop what an earlier report already says, and refuse what it says differently."""
    warnings = []
    known: dict[_Subject, tuple[Decimal, str]] = {}
    by_day: dict[tuple[object, int], list[_Subject]] = defaultdict(list)
    for report in reports if len(reports) > 1 else ():
        sums: dict[_Subject, Decimal] = defaultdict(Decimal)
        for line in report.lines:
            sums[_subject(report, line)] += line.value
        repeated = {s for s, value in sums.items() if s in known and known[s][0] == value}
        fresh = [subject for subject in sums if subject not in repeated]
        for subject in fresh:
            for other in (o for day in _days(subject) for o in by_day[day] if o.overlaps(subject)):
                raise InputError(
                    f"{known[other][1]} and {report.name} both cover "
                    f"{datetime.fromtimestamp(max(subject.span, other.span).start, UTC):%Y-%m-%d}, "
                    "with different figures. Give one of them. If they are for different vendors, "
                    "add a provider column; if for different accounts, join them in one file."
                )
        for subject in fresh:
            known[subject] = sums[subject], report.name
            for day in _days(subject):
                by_day[day].append(subject)
        if repeated:
            report.lines = [line for line in report.lines if _subject(report, line) not in repeated]
            warnings.append(f"{report.name} repeats earlier figures, which are counted once.")
    return warnings


def _subject(report: Export, line: Figure) -> _Subject:
    model = model_identity(line.model) if line.model else None
    return _Subject((report.product, line.measure, line.charge), line.span, line.provider, model)


def _days(subject: _Subject) -> list[tuple[object, int]]:
    days = range(subject.span.start // DAY, (subject.span.end - 1) // DAY + 1)
    return [(subject.what, day) for day in days]
