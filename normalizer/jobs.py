"""From typed options to a result. The page, the command and the library all come here."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, tzinfo
from math import gcd
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from normalizer.calls.tags import EVERY_TAG, TagChoice
from normalizer.errors import InputError
from normalizer.formats.sources.folders import are_logs
from normalizer.ledger.log import TASK_BYTES, Log
from normalizer.ledger.records import Records, records_of
from normalizer.ledger.runners import Runner
from normalizer.ledger.totals import Flag, Grain, Totals
from normalizer.money.allocate import Basis
from normalizer.money.amounts import listed
from normalizer.money.layers import Rates
from normalizer.money.period import KEYS, NO_VALUE, Period, grain, group_key, select
from normalizer.money.pricing import price
from normalizer.money.statements.lines import Statement
from normalizer.money.what_ifs import pooled
from normalizer.money.where import Condition, only
from normalizer.reading.files import Span, find_files
from normalizer.reading.sheets import column_name
from normalizer.views.document import Result
from normalizer.views.notices import accounting
from normalizer.views.report import Layout, report_result


class Options(Struct, frozen=True):
    by: Sequence[str] = ()
    rates: Rates | None = None
    period: Period = Period()
    names: Sequence[Sequence[str]] = ()  # each log's paths, as the user gave them
    where: Sequence[Condition] = ()

    @property
    def inputs(self) -> dict[str, Sequence[str]]:
        logs = dict(zip(("log", "later_log"), self.names, strict=False))
        return logs | {"rates": [layer.name for layer in self.rates.layers] if self.rates else []}

    @property
    def keys(self) -> list[str]:
        """All that the log must be read for."""
        return list(dict.fromkeys([*self.by, *(condition.key for condition in self.where)]))


def log_files(
    paths: Iterable[str | os.PathLike[str]], log_zone: tzinfo | None = None
) -> list[Span]:
    """`log_zone` is that of the times that have no offset."""
    files = [replace(file, zone=log_zone) for file in find_files(paths)]
    kept = are_logs([file.path + file.inner for file in files])
    return [file for file, is_log in zip(files, kept, strict=True) if is_log or file.named]


@contextmanager
def files_of(sources: Sequence[Any], log_zone: tzinfo | None = None) -> Iterator[list[Span]]:
    """Of paths, and of rows in a cursor, a dataframe or a list."""
    from normalizer.reading.rows import as_paths

    with as_paths(sources) as names:
        files = log_files(names, log_zone)
        yield [replace(file, name=names.get(file.name, file.name)) for file in files]


def read_log(
    files: list[Span],
    by: Iterable[str],
    runner: Runner,
    progress: Callable[[int], object] = lambda size: None,
    size: int = TASK_BYTES,
    labels: Iterable[str] = (),
) -> Log:
    """Keeps only the tags to group by, so that memory does not grow with the others."""
    names = [key for key in by if key not in KEYS]
    named = frozenset([*names, *map(column_name, names)])
    log, before = Log(runner, TagChoice(named.union(labels), named=named)), 0
    for done in log.read(files, size):
        progress(done - before)
        before = done
    return log


def known_keys(by: Sequence[str], logs: list[Log], files: list[Span]) -> list[str]:
    """The keys as the logs spell them. One that no record has is refused."""
    found = {name for log in logs for name in log.summary.tag_names}
    # A table's headings become lower case.
    by = [column_name(key) if column_name(key) in found and key not in found else key for key in by]
    missing = [key for key in by if key not in KEYS and key not in found]
    if missing and any(log.kinds for log in logs):
        sample, names = Log(Runner(), EVERY_TAG), set[str]()
        for done in sample.read(files):
            names |= sample.scanner.summary.tag_names if sample.scanner else set()
            if done > 1 << 20:
                break
        keys = ", ".join([*KEYS, *sorted(names)])
        raise InputError(f"No record has {missing[0]!r}. Group by any of: {keys}.")
    return by


def settled(options: Options, logs: list[Log], files: list[Span]) -> Options:
    """With the keys as the logs spell them."""
    spelt = dict(zip(options.keys, known_keys(options.keys, logs, files), strict=True))
    where = [replace(condition, key=spelt[condition.key]) for condition in options.where]
    return replace(options, by=[spelt[key] for key in options.by], where=where)


def totals_of(
    log: Log, options: Options, fineness: Grain | None = None, *, split: bool = True
) -> Totals:
    fineness = fineness or grain(options.rates, options.period, log.kinds)
    totals = _with_requests(log.totals(fineness, options.keys, split=split or bool(options.where)))
    if options.where:
        totals = _only(totals, list(options.where), options.period)
    period, as_written = options.period, Period().day
    local = [cell for cell in totals.cells if cell.kind.local_time and period.zone is not UTC]
    if local := [cell for cell in local if period.day(cell) != as_written(cell)]:
        message = (
            f"The time has no offset. It is taken as UTC, and so falls on another day in "
            f"{period.zone} than is written. Say which zone the log is in, with --log-zone."
        )
        tokens = sum(share.counts.total for cell in local for share in cell.shares)
        requests = sum(cell.requests for cell in local)
        totals.flags.append(Flag("time-without-offset", "warning", message, requests, tokens, []))
    return totals


def _only(totals: Totals, where: list[Condition], period: Period) -> Totals:
    said = " and ".join(map(str, where))
    if not (cells := only(totals.cells, where, period)):
        key = next((one for one in where if not only(totals.cells, [one], period)), where[0]).key
        values = {group_key(c, s, key, period) or NO_VALUE for c in totals.cells for s in c.shares}
        raise InputError(
            f"There is no request where {said}. {key} is {listed(sorted(values), 12)}."
        )
    others = totals.lines.requests - sum(cell.requests for cell in cells)
    message = f"Left out, since only requests where {said} count."
    flags = [*totals.flags, Flag("filtered-out", "note", message, others, 0, [])]
    return Totals(cells, only(totals.duplicates, where, period), totals.lines, flags)


def _with_requests(totals: Totals) -> Totals:
    if not totals.cells:
        flags = (flag for flag in totals.flags[:3] if flag.places)
        why = "".join(f" {flag.places[0]}: {flag.message}" for flag in flags)
        raise InputError(f"No request with usage was found. {accounting(totals)}{why}")
    return totals


@contextmanager
def records(files: list[Span], named: frozenset[str]) -> Iterator[Records]:
    with records_of(files, named) as found:
        _with_requests(found.totals)
        yield found


def rates_for(totals: Totals, rates: Rates | None) -> Rates | None:
    """A biller's own charges need no rates."""
    has_charges = any(cell.shares[0].is_charge for cell in totals.cells)
    return rates or (Rates() if has_charges else None)


def report(log: Log, options: Options, layout: Layout) -> Result:
    totals = totals_of(log, options, split=False)
    rates = rates_for(totals, options.rates)
    return report_result(totals, list(options.by), rates, options.period, layout, options.inputs)


def _noting_unpriced(result: Result, logs: list[Totals], options: Options) -> Result:
    rates, period = options.rates, options.period
    cells = (cell for log in logs for cell in pooled(select(log.cells, period).inside, rates))
    result.is_priced = not any(price(rates, cell).unpriced for cell in cells)
    return result


def check_stated(log: Log, options: Options) -> Result:
    from normalizer.money.stated import check_stated as check
    from normalizer.views.stated import stated_result

    if not options.rates:
        raise InputError("Give a statement, or rates to hold the log to its own stated costs.")
    totals = totals_of(log, options)
    if any(row.differs for row in check(totals.cells, options.rates)):
        # Right and wrong rows in one sum would hide the cause, so part them as far as is quick.
        needed = grain(options.rates, options.period, log.kinds)
        seconds = 1 if totals.lines.requests <= 250_000 else gcd(needed.seconds, 3_600)
        totals = totals_of(log, options, replace(needed, seconds=seconds))
    result = stated_result(totals, options.rates, options.period, options.inputs)
    return _noting_unpriced(result, [totals], options)


def compare_as(log: Log, models: list[str], options: Options) -> Result:
    from normalizer.money.migration import kind_as
    from normalizer.views.migration import migration_result

    if not (rates := options.rates):
        raise InputError("Comparing costs needs rates.")
    kinds = [*log.kinds, *(kind_as(kind, model) for kind in log.kinds for model in models)]
    totals = totals_of(log, options, grain(rates, options.period, kinds))
    return migration_result(totals, models, list(options.by), rates, options.period, options.inputs)


def reconcile(log: Log, statement: Statement, options: Options) -> Result:
    from normalizer.money.reconcile.run import reconcile as hold
    from normalizer.views.bills import reconcile_result

    logs: list[Totals] = []

    def tally(fineness: Grain) -> Totals:
        logs[:] = [totals_of(log, options, fineness)]
        return logs[0]

    found = hold(tally, log.kinds, statement, options.rates, options.period)
    result = reconcile_result(
        found, logs, options.period, options.inputs | {"statement": statement.names}
    )
    return _noting_unpriced(result, logs, options)


def compare(logs: list[Log], split: date | None, options: Options) -> Result:
    from normalizer.labels import totals_by_label
    from normalizer.views.bills import compare_result

    totals = [totals_of(log, options) for log in logs]
    by, rates, period = list(options.by), options.rates, options.period
    by_tag = (
        {}
        if by or options.where
        else totals_by_label(logs, [grain(rates, period, log.kinds) for log in logs])
    )
    result = compare_result(totals, by_tag, split, by, rates, period, options.inputs)
    return _noting_unpriced(result, totals, options)


def allocate(log: Log, amount: str, basis: Basis, options: Options) -> Result:
    from normalizer.views.bills import allocate_result

    totals = totals_of(log, options)
    result = allocate_result(
        totals, amount, list(options.by), basis, options.rates, options.period, options.inputs
    )
    return _noting_unpriced(result, [totals], options)
