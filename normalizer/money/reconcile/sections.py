"""A statement cut into sections, one for each provider, each at the finest grain that it has."""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.money.period import Period
from normalizer.money.rates import EVER
from normalizer.money.statements.lines import CALLS, MEASURES, MONEY, Figure, Interval, Statement
from normalizer.money.statements.names import model_identity

Slot = tuple[int, int]  # from and until, in Unix seconds


class Section(Struct, eq=False):
    provider: str | None
    zone: dt.tzinfo
    measures: list[str]
    slots: list[Slot]  # in order, with no overlap; together they are the period covered
    lines: dict[tuple[Slot, str | None, str], list[Figure]] = {}  # by slot, model and measure
    models: set[str] = set()
    has_rest: bool = False  # some lines name no model
    is_own: bool = False  # every figure is the biller's own

    def slot(self, time: int) -> Slot | None:
        index = bisect_left(self.slots, (time + 1,)) - 1
        return self.slots[index] if index >= 0 and time < self.slots[index][1] else None


def sections(statement: Statement, money: bool, period: Period) -> list[Section]:
    """The sections that hold amounts, or those that hold token counts."""
    lines: dict[str | None, list[Figure]] = defaultdict(list)
    covered: dict[str | None, list[Interval]] = defaultdict(list)
    second_hand = set()
    for report in statement.reports:
        usage = [x for x in report.lines if not x.charge and (x.measure == MONEY) == money]
        for provider in {line.provider for line in usage} if report.lines else {report.provider}:
            if (provider or usage) and (span := _within(report.span, period)):
                covered[provider].append(span)
        second_hand |= set() if report.is_own else {line.provider for line in usage}
        for line in usage:
            if span := _within(line.span, period, whole=True):
                lines[line.provider].append(replace(line, span=span))
    found = (_section(name, lines[name], covered[name], period) for name in lines)
    return [replace(section, is_own=section.provider not in second_hand) for section in found]


def charges(statement: Statement, period: Period) -> list[Figure]:
    """The lines that are not for usage, where they reach into the period."""
    lines = (line for report in statement.reports for line in report.lines if line.charge)
    return [replace(line, span=span) for line in lines if (span := _within(line.span, period))]


def zone_of(span: Interval, period: Period) -> dt.tzinfo:
    return dt.UTC if span.zoned else period.zone


def days(slot: Slot, zone: dt.tzinfo) -> tuple[dt.date, dt.date]:
    """The first day and the last."""
    first, last = (dt.datetime.fromtimestamp(time, zone).date() for time in (slot[0], slot[1] - 1))
    return first, last


def label(slot: Slot, zone: dt.tzinfo) -> str:
    first, last = days(slot, zone)
    if slot[1] - slot[0] <= 25 * 3600:
        return str(first)
    whole_month = first == last.replace(day=1) and (last + dt.timedelta(1)).day == 1
    return f"{first:%Y-%m}" if whole_month else f"{first}/{last}"


def _within(span: Interval, period: Period, whole: bool = False) -> Interval | None:
    """The span's real times, as far as they lie in the user's range."""
    local = Period(zone_of(span, period))
    start, end = span.start, span.end
    if not span.zoned:
        start, end = (local.midnight(days((t, t + 1), dt.UTC)[0]) for t in (start, end))
    since = max(start, local.midnight(period.since) if period.since else -EVER)
    until = min(end, local.midnight(period.until) if period.until else EVER)
    if since >= until:
        return None
    if whole and (since, until) != (start, end):
        raise InputError(
            f"The date range cuts through the statement's row for {label((start, end), local.zone)}"
            ". Give a range that holds the whole row."
        )
    return Interval(since, until, span.zoned)


def _section(
    provider: str | None, lines: list[Figure], covered: list[Interval], period: Period
) -> Section:
    zone = zone_of(lines[0].span, period)
    found = {line.measure for line in lines}
    buckets = [bucket for measure in found for bucket in MEASURES.get(measure, ())]
    if len(buckets) > len(set(buckets)):
        raise InputError(
            f"The files for {provider or 'the statement'} split the tokens differently "
            f"({', '.join(sorted(found))}). Reconcile them one at a time."
        )
    measures = [measure for measure in (*MEASURES, MONEY) if measure in found]
    section = Section(provider, zone, measures, _slots(lines, covered, zone))
    placed = [(slot, line) for line in lines if (slot := section.slot(line.span.start))]
    # Models can be told apart only if every day that bills something names them.
    named = {slot for slot, line in placed if line.model not in (None, CALLS)}
    by_model = all(slot in named for slot, line in placed if line.value and not line.model)
    spellings = _spellings(line.model for _, line in placed if line.model)
    for slot, line in placed:
        model = line.model if by_model or line.model == CALLS else None
        if model:
            section.models.add(model := spellings[model])
        elif named and not line.value and by_model:
            continue
        section.lines.setdefault((slot, model, line.measure), []).append(line)
        section.has_rest |= model is None
    return section


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """One name for each model. A name and its only dated form are one: logs have either."""
    identities = {name: model_identity(name) for name in names}
    first = {identity: name for name, identity in reversed(identities.items())}
    forms = Counter(family for family, _ in first)
    return {
        name: (forms[family] == 2 and first.get((family, ""))) or first[family, date]
        for name, (family, date) in identities.items()
    }


def _slots(lines: list[Figure], covered: list[Interval], zone: dt.tzinfo) -> list[Slot]:
    """Days, or longer where a line is. Hours are summed into days."""
    spans = {line.span for line in lines}
    cuts = {time for span in covered for time in (span.start, span.end)}
    cuts |= {t for s in spans if s.end - s.start >= 23 * 3600 for t in (s.start, s.end)}
    first, last = days((min(cuts), max(cuts)), zone)
    calendar = Period(zone)
    cuts |= {calendar.midnight(first + dt.timedelta(n)) for n in range((last - first).days + 1)}
    edges = sorted(cuts)
    for span in spans:
        del edges[bisect_right(edges, span.start) : bisect_left(edges, span.end)]
    return [
        (start, end)
        for start, end in pairwise(edges)
        if any(span.start < end and start < span.end for span in covered)
    ]
