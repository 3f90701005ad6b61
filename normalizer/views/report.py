"""A log's report, for people and for programs."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from normalizer.counts import BUCKETS, LABELS
from normalizer.findings import counted, spell
from normalizer.ledger.tally import by_tags
from normalizer.ledger.totals import Flag, Totals
from normalizer.money.amounts import format_money, listed, signed
from normalizer.money.layers import Rates
from normalizer.money.period import OTHERS, Period, days_of
from normalizer.money.rates import EXACT
from normalizer.money.report import Group, Report, report
from normalizer.money.stated import check_stated
from normalizer.money.what_ifs import what_ifs
from normalizer.views.charts import over_time
from normalizer.views.document import Block, Document, Notice, Notices, Result, SheetValue, Table
from normalizer.views.focus import Chargeback, focus_rows
from normalizer.views.notices import accounting, is_sound, key_cells, log_notices, rate_notes, scope
from normalizer.views.saved import About, Inputs, keyed, stamped
from normalizer.views.stated import stated_findings

_FIELDS = ("requests", *BUCKETS, "cost", "unpriced_requests")
SIZES: dict[str, Callable[[Group], Any]] = {
    "cost": lambda row: (row.cost or 0, row.counts.total),
    "tokens": lambda row: row.counts.total,
    "requests": lambda row: row.requests,
}
SORTS = ("name", *SIZES)


class Layout(Struct, frozen=True):
    sort: str = ""  # by default the names, or with `top` the cost
    top: int | None = None
    charts: bool = False
    what_ifs: bool = False


def report_result(
    totals: Totals,
    by: list[str],
    rates: Rates | None,
    period: Period,
    layout: Layout,
    inputs: Inputs,
) -> Result:
    found = report(totals, by, rates, period, by_bucket=False)
    pooled, others = Totals(found.pool, totals.duplicates), _ranked(found, layout)
    stated = stated_flags(found, rates)
    alerts = alerts_of(totals, found, rates, stated)

    def document() -> Document:
        blocks: list[Block] = [_table(found, others, rates), Notices("", alerts)]
        if layout.charts:
            split = Totals([*by_tags(totals.cells, by)])
            charts = (over_time(split, by, rates, period, in_money) for in_money in (True, False))
            blocks = [blocks[1], found.total.counts, *filter(None, charts), blocks[0]]
        blocks += what_if_tables(pooled, found, rates, period) if layout.what_ifs else []
        lines = [accounting(totals), *cache_lines(found), *scope(period)]
        return Document("Usage report", _headline(found, rates), lines, blocks)

    def data() -> dict[str, Any]:
        unpriced = [
            {"code": "unpriced", "level": "warning", "message": _unpriced(item.model, item.reason)}
            | {"model": item.model, "count": item.requests, "tokens": item.tokens}
            for item in (found.unpriced if rates else ())
        ]
        return {
            "rows": _rows(found.rows, by),
            "total": _fields(found.total),
            "findings": [*totals.flags, *_undated(found), *unpriced, *stated],
            "currency": found.currency,
            "lines": totals.lines,
            "notes": found.notes,
            "outside_range": found.outside,
            "undated": found.undated,
            "cache_hit_rate": found.cache_hit_rate,
            "cache_saving": found.cache_saving,
            "mistakes": what_ifs(pooled, rates, period),
            "others": _fields(others[0]) if others else None,
        }

    def sheet() -> Iterator[dict[str, SheetValue]]:
        return (row | {"currency": found.currency} for row in _rows(found.rows + others, by))

    def charge(row: Group) -> Chargeback:
        group, cost = dict(zip(by, row.keys, strict=True)), row.cost if row.complete else None
        return Chargeback(group, cost, row.counts.total, "Tokens")

    result = Result(document, data, sheet, is_sound(totals), alerts, found.total.complete)
    sums = {"requests": found.total.requests, "cost": found.total.cost}
    days = days_of(totals.cells, period)
    result.focus = lambda: focus_rows(
        map(charge, found.rows + others), totals.cells, period, found.currency
    )
    return stamped(
        result, About(_headline(found, rates), sums, days, period, found.currency, inputs)
    )


def alerts_of(
    totals: Totals, found: Report, rates: Rates | None, stated: list[dict[str, Any]]
) -> list[Notice]:
    """The log's own flags come first."""
    notices = [Notice(one["level"], one["message"]) for one in stated]
    return log_notices(totals) + notices + _gaps(found, rates)


def stated_flags(found: Report, rates: Rates | None) -> list[dict[str, Any]]:
    return stated_findings(check_stated(found.pool, rates)) if rates else []


def _ranked(found: Report, layout: Layout) -> list[Group]:
    """Sort the rows, and keep the top ones. Returns the sum of the others, if there are any."""
    if size := SIZES.get(layout.sort or "cost" * bool(layout.top)):
        found.rows.sort(key=size, reverse=True)
    if not layout.top or not (rest := found.rows[layout.top :]):
        return []
    del found.rows[layout.top :]
    others = Group((OTHERS,) * len(found.by), complete=all(row.complete for row in rest))
    for row in rest:
        others.requests += row.requests
        others.unpriced_requests += row.unpriced_requests
        others.counts.add(row.counts)
        others.cost = others.cost if row.cost is None else EXACT.add(others.cost or 0, row.cost)
    return [others]


def _unpriced(model: str | None, reason: str) -> str:
    return f"{model or 'No model'}: {reason}."


def _undated(found: Report) -> list[Flag]:
    requests, tokens = found.undated.requests, found.undated.tokens
    undated = counted(requests, "request")
    message = f"The date range leaves out {undated} without a time. Give a date for such records."
    return [Flag("undated", "warning", message, requests, tokens, [])] * bool(requests)


def _gaps(found: Report, rates: Rates | None) -> list[Notice]:
    notices = [
        Notice(
            "warning",
            f"Unpriced, in {counted(item.requests, 'request')} ({counted(item.tokens, 'token')}). "
            + _unpriced(item.model, item.reason),
            topic="unpriced" if found.unpriced[2:] else "",
        )
        for item in (found.unpriced if rates else ())
    ]
    if notices[2:]:
        models = listed((item.model or "no model" for item in found.unpriced), 6)
        total = counted(found.total.unpriced_requests, "request")
        notices.insert(0, Notice("warning", f"Unpriced, in {total}: {models}.", topic="unpriced"))
    notices += (Notice(flag.level, flag.message) for flag in _undated(found))
    if found.outside.requests:
        notices.append(
            Notice("note", f"Outside the range: {counted(found.outside.requests, 'request')}.")
        )
    folded = {repr(row.keys).casefold() for row in found.rows}
    if len(folded) < len(found.rows):
        notices.append(
            Notice("note", "Some groups differ only in letter case, and are kept apart.")
        )
    return notices + rate_notes(found.notes)


def tokens_sentence(total: Group) -> str:
    return (
        f"{counted(total.requests, 'request')}: {counted(total.counts.total_input, 'token')} in, "
        f"{total.counts.total_output:,} out"
    )


def _headline(found: Report, rates: Rates | None) -> str:
    total, sentence = found.total, tokens_sentence(found.total)
    if total.cost is None:
        return f"{sentence}. {'Nothing has a rate.' if rates and total.requests else ''}".rstrip()
    cost = format_money(total.cost, found.currency)
    if total.unpriced_requests:
        cost += f" plus what is unpriced in {counted(total.unpriced_requests, 'request')}"
    return f"{sentence}, costing {cost}."


def cache_lines(found: Report) -> list[str]:
    counts = found.total.counts
    if found.cache_hit_rate is None or counts.total_input == counts.input_fresh:
        return []
    sentence = f"Cache hit rate: {found.cache_hit_rate:.1%} of input."
    if saving := found.cache_saving:
        amount = format_money(abs(saving), found.currency)
        omits = found.cache_saving_omits
        sentence += (
            f" Caching {f'saved {amount}' if saving > 0 else f'cost {amount} more than it saved'}"
        )
        sentence += f", not counting {counted(omits, 'unpriced request')}." if omits else "."
    return [sentence]


def _fields(row: Group) -> dict[str, SheetValue]:
    figures = row.requests, *row.counts.buckets, row.cost, row.unpriced_requests
    return dict(zip(_FIELDS, figures, strict=True))


def _rows(rows: list[Group], by: list[str]) -> Iterator[dict[str, SheetValue]]:
    names = [*keyed(by, by, dict.fromkeys(_FIELDS))]
    for row in rows:
        figures = *row.keys, row.requests, *row.counts.buckets, row.cost, row.unpriced_requests
        yield dict(zip(names, figures, strict=True))


def _table(found: Report, others: list[Group], rates: Rates | None) -> Table:
    def cells(row: Group) -> list[str]:
        figures = [f"{count:,}" for count in (row.requests, *row.counts.buckets)]
        if rates is None:
            return figures
        cost = "no rate" if row.cost is None else format_money(row.cost, found.currency)
        return [*figures, cost if row.complete or row.cost is None else f"{cost} + unpriced"]

    keys = [*found.by] or [""]
    columns = [*keys, "Requests", *LABELS.values(), *(["Cost"] if rates else [])]
    rows = [key_cells(row.keys) + cells(row) for row in found.rows + others if found.by]
    footer = ["Total", *[""] * (len(keys) - 1), *cells(found.total)]
    return Table("", columns, rows, range(len(keys), len(columns)), footer)


def what_if_tables(
    totals: Totals, found: Report, rates: Rates | None, period: Period
) -> list[Table]:
    rows = []
    for effect in what_ifs(totals, rates, period):
        cells = [effect.name, "+" * (effect.tokens > 0) + spell(effect.tokens)]
        if rates:
            cost = "no rate" if effect.cost is None else signed(effect.cost, found.currency)
            partial = effect.cost is not None and effect.unpriced_requests
            cells.append(f"{cost} + unpriced" if partial else cost)
        rows.append(cells)
    columns = ["Mistake", "Tokens", "Cost"][: 3 if rates else 2]
    title = "What each mistake would do to this total"
    return [Table(title, columns, rows, range(1, 3), folded=True)] if rows else []
