"""The dearest requests of a log, each with its place."""

from bisect import bisect_left
from heapq import heappush, heappushpop
from operator import mul
from typing import Any

from msgspec import Struct

from normalizer.calls.times import moment_of
from normalizer.counts import summed
from normalizer.ledger.log import Log
from normalizer.ledger.tally import Tally, by_tags, cells_of
from normalizer.ledger.totals import Cell, Grain, Place
from normalizer.merging.entries import Entry
from normalizer.money.layers import Rates
from normalizer.money.period import KEYS, Period, grain, select
from normalizer.money.pricing import Price, price, unit_costs
from normalizer.money.where import Condition, only
from normalizer.record import Part, Usage


class DearRequest(Struct):
    place: Place
    time: float | None  # negative: only the day is known
    cell: Cell
    price: Price

    @property
    def record(self) -> Usage:
        kind, shares = self.cell.kind, self.cell.shares
        record = Usage(dialect=kind.dialect, provider=kind.provider, model=kind.models[0])
        record.take(summed(share.counts for share in shares))
        record.parts = (
            tuple(Part(*s.counts.buckets, s.counts.details, s.model) for s in shares)
            if shares[1:]
            else ()
        )
        record.served_model, record.service_tier, record.region = (
            kind.served,
            kind.tier,
            kind.region,
        )
        record.beside = ("read", "write") * (not kind.cache_inside) + ("reasoning",) * (
            not kind.reasoning_inside
        )
        record.summed, record.requests = kind.summed, self.cell.requests
        record.stated_cost, record.is_charge = shares[0].stated, shares[0].is_charge
        record.timestamp, record.date_only = moment_of(self.time) if self.time else (None, False)
        return record


def dearest(
    log: Log, rates: Rates | None, period: Period, where: list[Condition], most: int, by_cost: bool
) -> list[DearRequest]:
    """By cost and then by tokens, or by tokens alone."""
    fineness, forms = grain(rates, period, log.kinds), log.summary.forms
    on_tags = [one for one in where if one.key not in KEYS or one.key == "region"]
    on_kinds = [one for one in where if one not in on_tags]
    units: dict[Any, list[float] | None] = {}
    passes: dict[Any, bool] = {}
    best: list[tuple[float, int, int, Entry]] = []

    def cell_of(entry: Entry, conditions: list[Condition]) -> Cell | None:
        (tally := Tally(fineness, forms)).add([entry], [])
        cells = select(by_tags(cells_of([tally.kept], forms, fineness), None), period).inside
        return next(iter(only(cells, conditions, period)), None)

    def cost_of(entry: Entry) -> float | None:
        """None if it is filtered out. Pricing each request would take many times as long."""
        if entry.parts:
            cell = cell_of(entry, on_kinds)
            return float(price(rates, cell).amount or 0) * by_cost if cell else None
        if (key := _cell_key(entry, fineness)) not in units:
            cell = cell_of(entry, on_kinds)
            units[key] = [*map(float, unit_costs(rates, cell) * by_cost)] if cell else None
        if (each := units[key]) is None:
            return None
        stated = entry.stated[1] if entry.stated else 0
        return sum(
            map(mul, each, (entry.requests, stated, *entry.buckets, *entry.details.values()))
        )

    def watch(entries: list[Entry]) -> None:
        for entry in entries:
            if not entry.requests or (cost := cost_of(entry)) is None:
                continue
            if best[most - 1 :] and (cost, entry.total) < best[0][:2]:
                continue
            if on_tags and (key := (entry.form, entry.tags)) not in passes:
                passes[key] = cell_of(entry, on_tags) is not None
            if not on_tags or passes[key]:
                item = cost, entry.total, -id(entry), entry
                (heappushpop if best[most - 1 :] else heappush)(best, item)

    log.revisit(fineness, watch)
    return [
        DearRequest(log.place(entry.file, entry.line), entry.time, cell, price(rates, cell))
        for *_, entry in sorted(best, reverse=True)
        if (cell := cell_of(entry, where))
    ]


def _cell_key(entry: Entry, fineness: Grain) -> tuple[Any, ...]:
    slot, band = (
        entry.time and entry.time // fineness.seconds,
        bisect_left(fineness.sizes, entry.total_input),
    )
    return entry.form, slot, band, entry.stated and entry.stated[0], *entry.details
