"""The geometry of the charts, in percent."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate
from math import ceil

from normalizer.counts import BUCKETS, LABELS
from normalizer.findings import counted
from normalizer.ledger.totals import Totals
from normalizer.money.amounts import format_money, signed
from normalizer.money.layers import Rates
from normalizer.money.period import DATE_KEYS, NO_VALUE, OTHERS, Period
from normalizer.money.report import Group, report
from normalizer.views.document import Bar, Columns, Stack, Waterfall

MOST_COLUMNS, MOST_GROUPS = 62, 7
COST_LABELS = {**LABELS, "fees": "Fees", "stated": "The biller's charge"}


def compact(count: Decimal | int, exact_below: int = 10_000_000) -> str:
    for size, letter in ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= max(size, exact_below):
            return f"{Decimal(count) / size:,.1f}".removesuffix(".0") + letter
    return f"{count:,}"


def by_bucket(row: Group, in_money: bool) -> dict[str, Decimal]:
    return (
        row.cost_by_bucket
        if in_money
        else dict(zip(BUCKETS, map(Decimal, row.counts.buckets), strict=True))
    )


def over_time(
    totals: Totals, by: list[str], rates: Rates | None, period: Period, in_money: bool
) -> Columns | None:
    """Stacked by the first key that is not a date, or else by bucket."""
    key = [name for name in by if name not in DATE_KEYS][:1]
    found = report(totals, ["day", *key], rates if in_money else None, period)
    days: dict[date, dict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    undated, unpriced = 0, set[date]()
    for row in found.rows:
        parts = by_bucket(row, in_money)
        if not row.keys[0]:
            undated += row.requests
            continue
        sizes = days[day := date.fromisoformat(row.keys[0])]
        unpriced.update([day] * (in_money and not row.complete))
        for name, amount in parts.items():
            sizes[(row.keys[1] or NO_VALUE) if key else name] += amount
    sums: Counter[str] = Counter()
    for parts in days.values():
        sums.update(parts)
    if not any(sums.values()):
        return None
    if key:
        names = [name for name, _ in sums.most_common(MOST_GROUPS + (len(sums) == MOST_GROUPS + 1))]
        series = {name: (name, f"group-{n}") for n, name in enumerate(names)}
    else:
        series = {name: (label, name) for name, label in COST_LABELS.items() if sums[name]}

    def spell(amount: Decimal) -> str:
        return format_money(amount, found.currency) if in_money else f"{amount:,}"

    chart = _columns(
        days,
        series,
        spell,
        (lambda n: spell(n).replace(".00 ", " ").removesuffix(".00"))
        if in_money
        else lambda n: compact(n, 0),
    )
    chart.title = f"{'Cost' if in_money else 'Tokens'} per {chart.step}"
    gaps = {day.strftime(DATE_KEYS[chart.step]) for day in unpriced}
    for stack in (stack for stack in chart.stacks if stack.key in gaps):
        stack.total = f"{stack.total} + unpriced" if stack.parts else "no rate"
        stack.is_partial = True
    chart.title += ", with ? where some is unpriced" * bool(gaps)
    chart.title += f", without {counted(undated, 'undated request')}" * bool(undated)
    return chart


def _columns(
    days: dict[date, dict[str, Decimal]],
    series: dict[str, tuple[str, str]],
    spell: Callable[[Decimal], str],
    on_axis: Callable[[Decimal], str],
) -> Columns:
    """`series` has each name's label and colour. Names that it lacks are stacked as one."""
    length = (max(days) - min(days)).days + 1
    step = "day" if length <= MOST_COLUMNS else "week" if length <= 7 * MOST_COLUMNS else "month"
    # A wild date would stretch the axis over centuries, so only then are empty months left out.
    every = (min(days) + timedelta(n) for n in range(length)) if length < 3_000 else sorted(days)
    starts: dict[str, date] = {}
    for day in every:
        starts.setdefault(day.strftime(DATE_KEYS[step]), day)
    order = [*series.values(), (OTHERS, "others")]
    sums = {key: dict.fromkeys(order, Decimal()) for key in starts}
    for day, parts in days.items():
        for name, amount in parts.items():
            sums[day.strftime(DATE_KEYS[step])][series.get(name, order[-1])] += amount
    tallest = max(sum(parts.values(), Decimal()) for parts in sums.values())
    units = (Decimal(n).scaleb((tallest / 4).adjusted()) for n in (1, 2, 5, 10))
    unit = next(unit for unit in units if 4 * unit >= tallest)
    unit = Decimal(max(int(unit), 1)) if tallest > 1 and unit != unit.to_integral() else unit
    count = ceil(tallest / unit)
    stacks = []
    for index, (key, column) in enumerate(sums.items()):
        y, bars, start = 100.0, [], starts[key]
        for (label, colour), amount in column.items():
            if amount:
                y -= (height := float(100 * amount / (count * unit)))
                bars.append((spell(amount), Bar(0, 100, y, height, colour, label)))
        short = f"{start:%b %Y}" if step == "month" else f"{start:%b} {start.day}"
        tick = short if index % ceil(len(sums) / 5) == 0 else ""
        stacks.append(Stack(key, spell(sum(column.values(), Decimal())), bars, tick))
    used = {bar.label: bar.colour for stack in stacks for _, bar in stack.parts}
    levels = [on_axis(Decimal(f"{n * unit:f}")) for n in range(count, -1, -1)]
    return Columns("", step, stacks, levels, {label: c for label, c in order if label in used})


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
