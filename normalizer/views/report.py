"""A log's report, for people and for programs."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from normalizer.counts import BUCKETS, LABELS
from normalizer.findings import counted, spell
from normalizer.ledger.totals import Flag, Totals
from normalizer.money.amounts import format_money, signed
from normalizer.money.period import Period
from normalizer.money.rates import Rates
from normalizer.money.report import Group, Report, report
from normalizer.money.what_ifs import what_ifs
from normalizer.views.charts import over_time
from normalizer.views.document import Block, Document, Notice, Notices, Result, SheetValue, Table

NO_VALUE = "(none)"
_NOUNS = {"skipped-file": "file", "unknown-line": "line", "calls-missing": "total"}
_NOUNS |= {"total-row": "row", "not-a-total": "row"}


def report_result(
    totals: Totals, by: list[str], rates: Rates | None, period: Period, *, charts: bool
) -> Result:
    found = report(totals, by, rates, period, by_bucket=False)
    pooled = Totals(found.pool, totals.duplicates)
    alerts = log_notices(totals) + _gaps(found, rates)

    def document() -> Document:
        blocks: list[Block] = [Notices("", alerts)]
        if charts:
            blocks.append(found.total.counts)
            blocks += over_time(report(totals, ["day"], rates, period))
        blocks += [_table(found, rates), *_what_ifs(pooled, found, rates, period)]
        lines = [accounting(totals), *_cache(found), *scope(period)]
        return Document("Usage report", _headline(found, rates), lines, blocks)

    def data() -> dict[str, Any]:
        unpriced = [
            {"code": "unpriced", "level": "warning", "message": _unpriced(item.model, item.reason)}
            | {"model": item.model, "count": item.requests, "tokens": item.tokens}
            for item in (found.unpriced if rates else ())
        ]
        return {
            "rows": (_fields(row, by) for row in found.rows),
            "total": _fields(found.total, []),
            "findings": [*totals.flags, *unpriced],
            "currency": found.currency,
            "lines": totals.lines,
            "notes": found.notes,
            "outside_range": found.outside,
            "undated": found.undated,
            "cache_hit_rate": found.cache_hit_rate,
            "cache_saving": found.cache_saving,
            "mistakes": what_ifs(pooled, rates, period),
        }

    def sheet() -> Iterator[dict[str, SheetValue]]:
        return (_fields(row, by) | {"currency": found.currency} for row in found.rows)

    return Result(document, data, sheet, is_sound(totals), alerts)


def is_sound(totals: Totals) -> bool:
    return not any(flag.level == "error" for flag in totals.flags)


def accounting(totals: Totals) -> str:
    lines = totals.lines
    return (
        f"Read {counted(lines.requests, 'request')} and dropped "
        f"{counted(lines.duplicates, 'duplicate')}. Other lines: {lines.not_usage:,} not usage, "
        f"{lines.unreadable:,} unreadable."
    )


def scope(period: Period) -> list[str]:
    """The user's own settings, which a reader of a saved report cannot see."""
    ends = [
        f"{word} {day}" for word, day in (("from", period.since), ("before", period.until)) if day
    ]
    return [
        *([f"Only days {' and '.join(ends)} count."] if ends else []),
        *([f"Days are in {period.zone}."] if period.zone is not UTC else []),
        *([f"Records without a time are put on {period.date}."] if period.date else []),
    ]


def log_notices(totals: Totals) -> list[Notice]:
    return [
        Notice(flag.level, _flagged(flag), places=[(at.file, at.line) for at in flag.places])
        for flag in totals.flags
    ]


def _flagged(flag: Flag) -> str:
    if flag.code == "unreadable":
        return f"{flag.count:,} unreadable, and missing from the totals: {flag.message}"
    noun = _NOUNS.get(flag.code, "request")
    tokens = f", {counted(flag.tokens, 'token')}" if flag.tokens else ""
    return f"{counted(flag.count, noun)}{tokens}: {flag.message}"


def _unpriced(model: str | None, reason: str) -> str:
    return f"{model or 'No model'}: {reason}."


def _gaps(found: Report, rates: Rates | None) -> list[Notice]:
    notices = [
        Notice(
            "warning",
            f"Unpriced, in {counted(item.requests, 'request')} ({counted(item.tokens, 'token')}). "
            + _unpriced(item.model, item.reason),
        )
        for item in (found.unpriced if rates else ())
    ]
    if found.undated.requests:
        undated = counted(found.undated.requests, "request")
        title = f"The date range leaves out {undated} without a time. Give a date for such records."
        notices.append(Notice("warning", title))
    if found.outside.requests:
        notices.append(
            Notice("note", f"Outside the range: {counted(found.outside.requests, 'request')}.")
        )
    folded = {tuple(key and key.casefold() for key in row.keys) for row in found.rows}
    if len(folded) < len(found.rows):
        notices.append(
            Notice("note", "Some groups differ only in letter case, and are kept apart.")
        )
    return notices + [Notice("note", note) for note in found.notes]


def _headline(found: Report, rates: Rates | None) -> str:
    total = found.total
    sentence = (
        f"{counted(total.requests, 'request')}: {counted(total.counts.total_input, 'token')} in, "
        f"{total.counts.total_output:,} out"
    )
    if total.cost is None:
        return f"{sentence}. {'Nothing has a rate.' if rates and total.requests else ''}".rstrip()
    cost = format_money(total.cost, found.currency)
    if total.unpriced_requests:
        cost += f" plus what is unpriced in {counted(total.unpriced_requests, 'request')}"
    return f"{sentence}, costing {cost}."


def _cache(found: Report) -> list[str]:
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


def _fields(row: Group, by: list[str]) -> dict[str, SheetValue]:
    return {
        **dict(zip(by, row.keys, strict=True)),
        "requests": row.requests,
        **dict(zip(BUCKETS, row.counts.buckets, strict=True)),
        "cost": row.cost,
        "unpriced_requests": row.unpriced_requests,
    }


def key_cells(keys: tuple[str | None, ...]) -> list[str]:
    return [NO_VALUE if key is None else key for key in keys]


def _table(found: Report, rates: Rates | None) -> Table:
    def cells(row: Group) -> list[str]:
        figures = [f"{count:,}" for count in (row.requests, *row.counts.buckets)]
        if rates is None:
            return figures
        cost = "no rate" if row.cost is None else format_money(row.cost, found.currency)
        return [*figures, cost if row.complete or row.cost is None else f"{cost} + unpriced"]

    keys = [*found.by] or [""]
    columns = [*keys, "Requests", *LABELS.values(), *(["Cost"] if rates else [])]
    rows = [key_cells(row.keys) + cells(row) for row in found.rows if found.by]
    footer = ["Total", *[""] * (len(keys) - 1), *cells(found.total)]
    caption = "" if rates else "No prices ship with this tool. Give rates to see the cost."
    return Table("", columns, rows, range(len(keys), len(columns)), footer, caption)


def _what_ifs(totals: Totals, found: Report, rates: Rates | None, period: Period) -> list[Table]:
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
