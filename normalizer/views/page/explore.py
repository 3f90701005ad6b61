"""The workspace's own views of a log: its headline, its groups, its requests and its warnings."""

from datetime import UTC, date, datetime
from functools import partial

from msgspec import Struct

from normalizer import jobs
from normalizer.counts import LABELS
from normalizer.findings import counted
from normalizer.ledger.flags import FIRST_PLACES
from normalizer.ledger.totals import Totals
from normalizer.money.amounts import format_money
from normalizer.money.dearest import DearRequest, dearest
from normalizer.money.layers import Rates
from normalizer.money.period import DATE_KEYS, NO_VALUE, Period, days_of, group_key
from normalizer.money.report import Group, Report, report
from normalizer.views.answer import share
from normalizer.views.charts import COST_LABELS, by_bucket, compact, over_time
from normalizer.views.document import Bar, Notice, Table
from normalizer.views.html import render
from normalizer.views.notices import accounting, log_notices, scope
from normalizer.views.page.controls import Controls
from normalizer.views.report import (
    SIZES,
    alerts_of,
    cache_lines,
    stated_flags,
    tokens_sentence,
    what_if_tables,
)

MOST_ROWS, MOST_REQUESTS, PLACES_ON_A_PAGE = 300, 50, 40


class Overview(Struct):
    totals: Totals  # split by the keys
    found: Report  # by the first key
    rates: Rates | None
    period: Period
    alerts: list[Notice]


def overview(controls: Controls) -> Overview:
    def make() -> Overview:
        options = controls.options("by", "then_by")
        totals = jobs.totals_of(controls.log, options)
        rates = jobs.rates_for(totals, options.rates)
        found = report(totals, options.by[:1], rates, options.period)
        alerts = alerts_of(totals, found, rates, stated_flags(found, rates))
        return Overview(totals, found, rates, options.period, alerts)

    return controls.made("overview", ("picked", "by", "then_by"), make)


def headline_html(controls: Controls) -> str:
    view = overview(controls)
    total, lines = view.found.total, view.totals.lines
    facts = [f"{counted(lines.duplicates, 'duplicate')} dropped"] * bool(lines.duplicates)
    facts += ["every line accounted for"] * (not lines.unreadable)
    title = f"{tokens_sentence(total)}."
    if total.cost is not None:
        unpriced = total.unpriced_requests
        priced = f"{counted(unpriced, 'request')} not fully priced" if unpriced else "all priced"
        facts[:0] = tokens_sentence(total), priced
        title = f"{_cost(total, view.found.currency, 'plus')}{_span(view)}{_leader(view.found)}."
    serious = [alert for alert in view.alerts if alert.level != "note"]
    others = len(serious) - sum(flag.code == "unreadable" for flag in view.totals.flags)
    level = "error" if any(alert.level == "error" for alert in serious) else "warning"
    at_stake = sum(flag.tokens for flag in view.totals.flags if flag.level != "note")
    warnings = ", ".join(
        [f"{counted(lines.unreadable, 'line')} unreadable"] * bool(lines.unreadable)
        + [counted(others, "warning")] * bool(others)
        + [f"on up to {counted(at_stake, 'token')}"] * bool(at_stake)
    )
    return render(
        "headline.html",
        title=title,
        facts=facts,
        warnings=warnings,
        level=level,
        needs_rates=total.cost is None,
        rates_problem=controls.rates_problem,
    )


def _cost(row: Group, currency: str | None, plus: str = "+") -> str:
    if row.cost is None:
        return "no rate"
    return format_money(row.cost, currency) + f" {plus} unpriced" * (not row.complete)


def _span(view: Overview) -> str:
    def day(one: date) -> str:
        return f"{one:%b} {one.day}"

    days = days_of(view.totals.cells, view.period)
    if not days or any(view.period.day(cell) is None for cell in view.totals.cells):
        return " in all"
    first, last = days
    if first == last:
        return f" on {day(first)}, {first.year}"
    year = f", {first.year}" * (first.year != last.year)
    return f" from {day(first)}{year} to {day(last)}, {last.year}"


def _leader(found: Report) -> str:
    if (
        not (found.rows[1:] and found.total.complete and found.total.cost)
        or found.by[0] in DATE_KEYS
    ):
        return ""
    top = max(found.rows, key=SIZES["cost"])
    taken = share(top.cost or 0, found.total.cost)
    return f", and {top.keys[0]} took {taken} of it" if top.keys[0] else ""


class GroupRow(Struct):
    name: str
    picks: str  # what a click on it sets
    is_inner: bool
    figures: list[str]
    bars: list[Bar]


def report_html(controls: Controls) -> str:
    view = overview(controls)
    found, by = view.found, list(controls.options("by", "then_by").by)
    total = found.total
    in_money = _by_cost(controls)
    short = partial(compact, exact_below=1_000) if total.counts.total >= 10_000_000 else compact
    sort = controls["sort"] or (
        "name" if by and by[0] in DATE_KEYS else "cost" if in_money else "tokens"
    )

    def ranked(rows: list[Group]) -> list[Group]:
        return sorted(rows, key=SIZES[sort], reverse=True) if sort in SIZES else rows

    def figures(row: Group) -> list[str]:
        counts, cost = row.counts, [_cost(row, found.currency)] * bool(view.rates)
        if not in_money:
            return [
                f"{row.requests:,}",
                *map(short, counts.buckets),
                short(counts.total),
                *cost,
            ]
        hits = share(counts.input_cache_read, counts.total_input) if counts.total_input else ""
        of_total = share(row.cost, total.cost) if row.cost is not None and total.cost else ""
        return [f"{row.requests:,}", short(counts.total), hits, *cost, of_total]

    def line(row: Group) -> GroupRow:
        names = [key or NO_VALUE for key in row.keys]
        picks = controls.picking(dict(zip(by, names, strict=False)))
        return GroupRow(names[-1], picks, bool(names[1:]), figures(row), _bars(row) * in_money)

    inner: dict[str | None, list[Group]] = {}
    for row in ranked(report(view.totals, by, view.rates, view.period).rows) if by[1:] else ():
        inner.setdefault(row.keys[0], []).append(row)
    outers = ranked(found.rows)[:MOST_ROWS] if by else []
    each = max(3, MOST_ROWS // (len(outers) or 1))
    rows = [line(row) for one in outers for row in (one, *inner.get(one.keys[0], [])[:each])]
    hidden = len(found.rows) * bool(by) + sum(map(len, inner.values())) - len(rows)
    middle = (
        ["Tokens", "Cache hits", "Cost", "Share"]
        if in_money
        else [*LABELS.values(), "Tokens", *["Cost"] * bool(view.rates)]
    )
    columns = [", then ".join(by) or "Group", "Requests", *middle]
    sizing = [[row.name, *row.figures, *["0" * 9] * in_money] for row in rows]
    parts = by_bucket(total, in_money)
    return render(
        "usage.html",
        controls=controls,
        chart=over_time(view.totals, by, view.rates, view.period, in_money),
        has_cost=total.cost is not None,
        in_money=in_money,
        table=Table(
            "",
            columns + [""] * in_money,
            sizing,
            range(1, len(columns) + 1),
            ["Total", *figures(total), *[""] * in_money],
        ),
        columns=columns,
        rows=rows,
        sort=sort,
        hidden=hidden,
        legend={label: name for name, label in COST_LABELS.items() if parts.get(name)},
        counts=total.counts,
        lines=[accounting(view.totals), *cache_lines(found), *scope(view.period)],
        what_ifs=what_if_tables(
            Totals(found.pool, view.totals.duplicates), found, view.rates, view.period
        ),
    )


def _bars(row: Group) -> list[Bar]:
    bars, x = [], 0.0
    for name, amount in row.cost_by_bucket.items():
        if amount and row.cost:
            bars.append(
                Bar(
                    x,
                    float(100 * (amount / row.cost)),
                    colour=name,
                    label=f"{COST_LABELS[name]}: {share(amount, row.cost)}",
                )
            )
            x += bars[-1].width
    return bars


def _by_cost(controls: Controls) -> bool:
    return overview(controls).found.total.cost is not None and controls["measure"] != "tokens"


def dearest_requests(controls: Controls) -> list[DearRequest]:
    options, rates = controls.options(), overview(controls).rates
    asked = rates, options.period, list(options.where), MOST_REQUESTS, _by_cost(controls)
    return controls.made("dearest", ("picked", "measure"), lambda: dearest(controls.log, *asked))


def requests_html(controls: Controls) -> str:
    view, options, found = overview(controls), controls.options("by"), dearest_requests(controls)
    has_cost, by_cost, period = view.found.total.cost is not None, _by_cost(controls), view.period
    keys = [*dict.fromkeys(["model", *(key for key in options.by if key not in DATE_KEYS)])]
    rows = []
    for request in found:
        cell, time = request.cell, request.time
        row = Group(
            (), 1, request.record, request.price.amount, complete=not request.price.unpriced
        )
        when = "no time"
        if time:
            moment = datetime.fromtimestamp(abs(time), period.zone if time > 0 else UTC)
            when = f"{moment:%Y-%m-%d %H:%M}" if time > 0 else f"{moment:%Y-%m-%d}"
        names = [group_key(cell, cell.shares[0], key, period) or NO_VALUE for key in keys]
        figures = row.counts.total_input, row.counts.input_cache_read, row.counts.total_output
        cost = [_cost(row, view.found.currency)] * has_cost
        rows.append([when, *names, *(f"{n:,}" for n in figures), *cost])
    columns = ["Time", *keys, "Input", "Of it, cache read", "Output", *["Cost"] * has_cost]
    table = Table("", columns, rows, range(1 + len(keys), len(columns)))
    places = [request.place for request in found]
    return render(
        "requests.html",
        table=table,
        places=places,
        in_money=by_cost,
        has_cost=has_cost,
        requests=view.found.total.requests,
    )


def findings_html(controls: Controls) -> str:
    view, log = overview(controls), controls.log
    start = int(controls["places"] or 0)
    log.places = slice(start, start + PLACES_ON_A_PAGE)
    try:
        totals = jobs.totals_of(log, controls.options("by", "then_by"), split=False)
    finally:
        log.places = FIRST_PLACES
    flagged = log_notices(totals)
    most = max((flag.count for flag in totals.flags if flag.places), default=0)
    others = view.alerts[len(view.totals.flags) :]
    notices = [notice for notice in flagged if notice.places] if start else flagged + others
    return render("findings.html", notices=notices, start=start, step=PLACES_ON_A_PAGE, most=most)
