"""LiteLLM's model_prices_and_context_window.json: US dollars per token, keyed by model."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise

from msgspec.structs import replace

from normalizer.formats.price_lists.listing import CACHE_AS_INPUT, Listed, Listing, amount, seconds
from normalizer.formats.providers import provider_named
from normalizer.money.hours import EVERY_DAY, Hours, read_hours, read_weekdays
from normalizer.money.period import read_zone
from normalizer.money.rates import EVER, EXACT, STANDARD, Rate

_COLUMNS = {
    "input_cost_per_token": "input",
    "output_cost_per_token": "output",
    "cache_read_input_token_cost": "cache_read",
    "input_cost_per_token_cache_hit": "cache_read",
    "cache_creation_input_token_cost": "cache_write",
    "cache_creation_input_token_cost_above_1hr": "cache_write_1h",
    "cache_creation_input_token_cost_above_12hr": "cache_write_12h",
    "output_cost_per_reasoning_token": "reasoning",
    "citation_cost_per_token": "citation",
}
for _medium in ("audio", "image", "video"):
    _COLUMNS[f"input_cost_per_{_medium}_token"] = f"input_{_medium}"
    _COLUMNS[f"output_cost_per_{_medium}_token"] = f"output_{_medium}"
    _COLUMNS[f"cache_read_input_{_medium}_token_cost"] = f"cache_read_{_medium}"
_KEY = re.compile(
    rf"({'|'.join(_COLUMNS)})(?:_above_(\d+)k_tokens)?"
    r"(?:_(batch|flex|priority|ultrafast|balanced|decisions)(?:es)?)?"
)
_UPLIFT = "regional_processing_uplift_multiplier_"

_Prices = dict[tuple[str, int], dict[str, Decimal]]  # prices by tier and threshold


def listings(file: Listed) -> Iterator[Listing]:
    for key, listed in file.items():
        entry = file.get(str(listed.get("alias_of")), listed) if isinstance(listed, dict) else None
        if key == "sample_spec" or not isinstance(entry, dict):
            continue
        provider = entry.get("litellm_provider")
        if not isinstance(provider, str):
            provider = None
            if not any(field in entry for field in _COLUMNS):
                continue
        prefix, _, rest = key.partition("/")
        routed = rest and provider and provider_named(prefix) == provider_named(provider)
        yield Listing(key, provider, [key, rest] if routed else [key], entry, _rows)


def _rows(entry: Listed, name: str) -> Iterator[Rate]:
    start = -EVER
    changes = entry.get("scheduled_pricing") or ()
    for change in sorted(changes, key=lambda change: seconds(change["effective_at"])):
        end = seconds(change["effective_at"])
        yield from (replace(row, start=start, end=end) for row in _undated_rows(entry))
        start, entry = end, entry | change
    yield from (replace(row, start=start) for row in _undated_rows(entry))


def _undated_rows(entry: Listed) -> Iterator[Rate]:
    provider = provider_named(entry.get("litellm_provider") or "")
    grid, fees = _grid(entry), _fees(entry)
    if not any(price for prices in grid.values() for price in prices.values()) and any(
        "cost_per" in key
        and key != "input_cost_per_request"
        and isinstance(value, Decimal)
        and value
        for key, value in entry.items()
    ):
        return  # billed by the image or the second: its token rates of 0 are placeholders
    thresholds = sorted({0, *(above for _, above in grid)})
    tiers: list[tuple[str, Hours, _Prices]] = [(tier, (), grid) for tier in _tiers(grid)]
    if off_peak := entry.get("off_peak_pricing"):
        tiers.append((STANDARD, _hours(off_peak), _grid(off_peak)))
    specific = entry.get("provider_specific_entry") or {}
    for tier, hours, cells in tiers:
        names = {tier: Decimal(1)}
        if tier == "priority" and provider in ("openai", "azure"):
            names["fast"] = Decimal(1)  # the same tier, renamed
        elif tier == STANDARD and "fast" in specific:
            names["fast"] = amount(specific["fast"])
        # A tier without rates above a threshold gets a blank row there, not its lower rates.
        for above in thresholds:
            for name, factor in names.items():
                for region, uplift in _regions(entry).items():
                    prices = {
                        column: EXACT.multiply(price, EXACT.multiply(factor, uplift))
                        for column, price in cells.get((tier, above), {}).items()
                    }
                    yield Rate(
                        "",
                        prices and prices | fees,
                        tier=name,
                        region=region,
                        above=above - 1 if above and provider == "xai" else above,  # at or above
                        hours=hours,
                        stand_ins=CACHE_AS_INPUT,
                    )


def _tiers(grid: _Prices) -> list[str]:
    return [STANDARD, *sorted({tier for tier, _ in grid} - {STANDARD})]


def _grid(entry: Listed) -> _Prices:
    grid: _Prices = {}
    bands = [(int(band["range"][0]), band) for band in entry.get("tiered_pricing") or ()]
    for floor, rates in [(0, entry), *bands]:
        for key, value in sorted(rates.items(), reverse=True):  # so cache_hit yields to cache_read
            if value is not None and (match := _KEY.fullmatch(key)):
                above = int(match[2]) * 1000 if match[2] else floor
                prices = grid.setdefault((match[3] or STANDARD, above), {})
                prices[_COLUMNS[match[1]]] = amount(value, 6)
    # A threshold for one medium alone leaves the other rates as they are below it.
    whole = {above for (_, above), prices in grid.items() if prices.keys() & {"input", "output"}}
    for lower, above in pairwise(sorted({above for _, above in grid})):
        for tier in _tiers(grid) if above not in whole else ():
            grid[tier, above] = grid.get((tier, lower), {}) | grid.get((tier, above), {})
    return grid


def _fees(entry: Listed) -> dict[str, Decimal]:
    fees = {}
    if entry.get("input_cost_per_request"):
        fees["request_per_1k"] = amount(entry["input_cost_per_request"], 3)
    if entry.get("file_search_cost_per_1k_calls"):
        fees["file_search_per_1k"] = amount(entry["file_search_cost_per_1k_calls"])
    # A usage object names no search context size.
    searches = set((entry.get("search_context_cost_per_query") or {}).values())
    if len(searches) == 1:
        fees["web_search_per_1k"] = amount(searches.pop(), 3)
    return fees


def _regions(entry: Listed) -> dict[str | None, Decimal]:
    factors = {key.removeprefix(_UPLIFT): entry[key] for key in entry if key.startswith(_UPLIFT)}
    specific = entry.get("provider_specific_entry") or {}
    factors |= {region: specific[region] for region in ("us", "eu") if region in specific}
    return {None: Decimal(1), **{region: amount(factor) for region, factor in factors.items()}}


def _hours(off_peak: Listed) -> Hours:
    zone = read_zone(off_peak.get("weekday_timezone") or "")
    # Unpacking refuses a zone with summer time, whose weekdays are no fixed hours of a UTC week.
    (offset,) = {datetime(2026, month, 1, tzinfo=zone).utcoffset() for month in (1, 7)}
    hours: Hours = ()
    for window in (off_peak, *off_peak.get("windows", ())):
        if clock := window.get("hours_utc"):
            hours += read_hours(
                clock if isinstance(clock, str) else " ".join(clock),
                read_weekdays(" ".join(map(str, window.get("weekdays", EVERY_DAY)))),
                int((offset or timedelta()).total_seconds()),
            )
    if not hours:
        raise ValueError(off_peak)
    return hours
