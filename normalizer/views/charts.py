"""The geometry of the charts, in percent."""

from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate

from normalizer.counts import BUCKETS, LABELS
from normalizer.findings import counted
from normalizer.money.amounts import format_money, signed
from normalizer.money.report import Group, Report
from normalizer.views.document import Bar, Columns, Waterfall

MOST_COLUMNS = 100
Parts = dict[str, Decimal]


def over_time(by_day: Report) -> list[Columns]:
    """Tokens, and cost if any is known, stacked by bucket."""
    days = {date.fromisoformat(day): row for row in by_day.rows if (day := row.keys[0])}
    undated = by_day.total.requests - sum(row.requests for row in days.values())
    aside = f", without {counted(undated, 'undated request')}" if undated else ""

    def tokens(row: Group) -> Parts:
        return dict(zip(BUCKETS, map(Decimal, row.counts.buckets), strict=True))

    partial = "" if by_day.total.complete else ", as far as it is priced"
    charts = [
        _columns(
            "Tokens {}" + aside, {day: tokens(row) for day, row in days.items()}, "{:,}".format
        ),
        _columns(
            "Cost {}" + partial + aside,
            {day: row.cost_by_bucket for day, row in days.items()},
            lambda amount: format_money(amount, by_day.currency),
        ),
    ]
    return [chart for chart in charts if chart]


def _columns(
    title: str, days: dict[date, Parts], spell: Callable[[Decimal], str]
) -> Columns | None:
    if not any(any(parts.values()) for parts in days.values()):
        return None
    first, last = min(days), max(days)
    step = (last - first).days // MOST_COLUMNS + 1
    stacks: dict[int, Parts] = {}
    for day, parts in days.items():
        stack = stacks.setdefault((day - first).days // step, {})
        for name, amount in parts.items():
            stack[name] = stack.get(name, Decimal(0)) + amount
    top = max(sum(stack.values(), Decimal(0)) for stack in stacks.values())
    width = 100 / (max(stacks) + 1)
    bars = []
    for index, stack in stacks.items():
        y = 100.0
        for name, amount in stack.items():
            if amount:
                y -= (height := float(100 * amount / top))
                day = first + timedelta(index * step)
                label = f"{day}, {LABELS.get(name, 'Fees')}: {spell(amount)}"
                bars.append(Bar((index + 0.1) * width, 0.8 * width, y, height, name, label))
    per = "per day" if step == 1 else f"per {step} days"
    return Columns(title.format(per), bars, spell(top), str(first), str(last))


def waterfall(
    start: tuple[str, Decimal], steps: list[tuple[str, Decimal]], end: str, currency: str | None
) -> Waterfall:
    """From one amount, through each change, to their sum."""
    levels = list(accumulate((amount for _, amount in steps), initial=start[1]))
    low, high = min(Decimal(0), *levels), max(Decimal(0), *levels)

    def bar(one: Decimal, other: Decimal, colour: str) -> Bar:
        left, right = (
            float(100 * (edge - low) / (high - low or 1)) for edge in sorted((one, other))
        )
        return Bar(left, right - left, colour=colour)

    def whole(label: str, amount: Decimal) -> tuple[str, str, Bar]:
        return label, format_money(amount, currency), bar(Decimal(0), amount, "level")

    changes = [
        (
            label,
            signed(amount, currency),
            bar(level, level + amount, "up" if amount > 0 else "down"),
        )
        for (label, amount), level in zip(steps, levels, strict=False)
    ]
    return Waterfall([whole(*start), *changes, whole(end, levels[-1])])
