"""genai-prices' data: US dollars per million tokens, in a list of providers."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from itertools import groupby, pairwise
from typing import Any

from msgspec import to_builtins

from normalizer.errors import InputError
from normalizer.formats.price_lists.listing import (
    CACHE_AS_INPUT,
    Listed,
    Listing,
    Lookup,
    prices_of,
    seconds,
)
from normalizer.formats.providers import provider_named
from normalizer.ledger.totals import DAY
from normalizer.money.hours import Hours, read_hours
from normalizer.money.rates import EVER, STANDARD, Rate

_COLUMNS = {
    "input_mtok": "input",
    "output_mtok": "output",
    "cache_read_mtok": "cache_read",
    "cache_write_mtok": "cache_write",
    "cache_write_5m_mtok": "cache_write",
    "cache_write_1h_mtok": "cache_write_1h",
    "output_reasoning_mtok": "reasoning",
    "output_citation_mtok": "citation",
    "web_searches_kcount": "web_search_per_1k",
    "storage_searches_kcount": "file_search_per_1k",
    "requests_kcount": "request_per_1k",
}
for _medium in ("audio", "image", "video"):
    _COLUMNS[f"input_{_medium}_mtok"] = f"input_{_medium}"
    _COLUMNS[f"output_{_medium}_mtok"] = f"output_{_medium}"
    _COLUMNS[f"cache_{_medium}_read_mtok"] = f"cache_read_{_medium}"
_TESTS: dict[str, Callable[[str, str], bool]] = {
    "equals": str.__eq__,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "contains": str.__contains__,
}
_TIER_KEYS = ("service_tier", "processing", "speed")
_FREE = {"input_mtok": 0, "output_mtok": 0}
_HOURS = {"audio_hours", "input_audio_hours"}
_AUDIO_BY_THE_HOUR = {key: wider for key, wider in CACHE_AS_INPUT.items() if "audio" not in key}
_WEEK: Hours = ((0, 7 * DAY),)


def installed() -> tuple[str, list[Listed]]:
    """The package's version and its data, in the form of its data.json."""
    try:
        from genai_prices import __version__
        from genai_prices.data import providers
    except ImportError:
        raise InputError("genai-prices is not installed. Run: pip install genai-prices") from None
    keys = ("id", "provider_match", "fallback_model_providers", "models")
    plain = partial(to_builtins, enc_hook=vars, builtin_types=[Decimal])
    return __version__, [{key: plain(getattr(one, key)) for key in keys} for one in providers]


def lookup(providers: list[Listed]) -> Lookup:
    by_id = {provider["id"]: provider for provider in providers}

    def listing(provider: Listed, name: str, as_: str) -> Iterator[Listing]:
        """Within a provider, the file's rule is that the first match wins."""
        sources = (provider["id"], *(provider.get("fallback_model_providers") or ()))
        models = [model for id_ in sources if id_ in by_id for model in by_id[id_]["models"]]
        for spelt in (name, re.sub(r"-(20\d\d)(\d\d)(\d\d)(?=[-:]|$)", r"-\1-\2-\3", name)):
            if model := next((model for model in models if _matches(model["match"], spelt)), None):
                yield Listing(f"{provider['id']}/{model['id']}", as_, [name], model, _rows)
                return

    @cache
    def spelt_out() -> dict[str, dict[str, Listed]]:
        index: dict[str, dict[str, Listed]] = {}
        for provider in providers:
            for model in provider["models"]:
                for name in (model["id"], *_literals(model["match"])):
                    index.setdefault(name.lower(), {})[provider["id"]] = provider
        return index

    def find(name: str, provider: str | None) -> list[Listing]:
        """Without a provider only a name that is spelt out, since the rules are loose."""
        if provider is None:
            listers = spelt_out().get(name, {})
            return [found for id_ in listers for found in listing(listers[id_], name, id_)]
        named = [one for id_, one in by_id.items() if provider_named(id_) == provider]
        named += (one for one in providers if _matches(one.get("provider_match") or {}, provider))
        return [found for one in named[:1] for found in listing(one, name, provider)]

    if not any(model["match"] for provider in providers for model in provider["models"]):
        raise LookupError
    return find


def _inner(clause: Listed, group: str) -> list[Listed]:
    return clause.get(group) or clause.get(f"{group}_") or []  # the second is Python's spelling


def _literals(clause: Listed) -> Iterator[str]:
    yield from (clause[test] for test in _TESTS if test in clause)
    for inner in _inner(clause, "or") + _inner(clause, "and"):
        yield from _literals(inner)


def _matches(clause: Listed, name: str) -> bool:
    for group, combine in (("or", any), ("and", all)):
        if inner := _inner(clause, group):
            return combine(_matches(one, name) for one in inner)
    if "regex" in clause:
        return re.search(clause["regex"], name) is not None
    return any(test(name, clause[key].lower()) for key, test in _TESTS.items() if key in clause)


def _rows(model: Listed, name: str) -> Iterator[Rate]:
    listed = model["prices"]
    options = listed if isinstance(listed, list) else [{"prices": listed}]
    variants: dict[str, list[Listed]] = {STANDARD: []}
    for variant in model.get("price_variants") or ():
        [(key, tier), *more] = variant["when"].items()
        if key in _TIER_KEYS and not more:
            variants.setdefault(STANDARD if tier == "default" else tier, []).append(variant)
    spelt = [text.lower() for text in (model["id"], *_literals(model["match"]))]
    is_spelt = any(re.fullmatch(rf"{re.escape(text)}[-@:v\d]*", name) for text in spelt)
    note = "" if is_spelt else f"{name} is priced as {model['id']}, by genai-prices' own rule."
    for tier, overrides in variants.items():
        for start, end, by_hours in _periods(options, overrides, tier != STANDARD):
            for hours, prices in by_hours:
                for above, values in _bands(prices or _FREE):
                    yield Rate(
                        "",
                        prices_of(values, _COLUMNS),
                        tier=tier,
                        start=start,
                        end=end,
                        above=above,
                        hours=hours if by_hours[1:] else (),
                        stand_ins=_AUDIO_BY_THE_HOUR if prices.keys() & _HOURS else CACHE_AS_INPUT,
                        note=note if prices else f"genai-prices lists {name} as free.",
                    )


def _periods(
    options: list[Listed], variants: list[Listed], needs_one: bool
) -> Iterator[tuple[int, int, list[tuple[Hours, Listed]]]]:
    """The prices in each stretch of time, by the hours of the week in which they hold."""
    limits = [_limits(one.get("constraint") or {}) for one in options + variants]
    dates = sorted({-EVER, EVER, *(since for since, _ in limits)})
    edges = sorted({*_WEEK[0], *(edge for _, hours in limits for span in hours for edge in span)})
    changes = [since for since, _ in limits[: len(options)]]

    def active(listed: list[Listed], time: int, second: int) -> list[Listed]:
        pairs = ((one, _limits(one.get("constraint") or {})) for one in listed)
        return [
            {key: price for key, price in one["prices"].items() if price is not None}
            for one, (since, hours) in pairs
            if since <= time and any(a <= second < b for a, b in hours)
        ]

    def week(period: tuple[int, int]) -> list[tuple[Hours, Listed]]:
        # A variant's date is the day it was checked, so it holds since the last change of price.
        until = min((since for since in changes if since > period[0]), default=EVER) - 1
        found: dict[str, tuple[Hours, Listed]] = {}
        for span in pairwise(edges):
            *_, prices = active([options[0] | {"constraint": None}, *options], period[0], span[0])
            more = active(variants, period[0], span[0]) or active(variants, until, span[0])[-1:]
            if more or not needs_one:
                for override in reversed(more):
                    prices = prices | override
                found[repr(prices)] = (*found.get(repr(prices), [()])[0], span), prices
        return list(found.values())

    for by_hours, [first, *later] in groupby(pairwise(dates), week):
        yield first[0], [first, *later][-1][1], by_hours


def _limits(constraint: Listed) -> tuple[int, Hours]:
    match sorted(set(constraint) - {"type"}):
        case [] if not constraint:
            return -EVER, _WEEK
        case ["start_date"]:
            return seconds(constraint["start_date"]), _WEEK
        case ["end_time", "start_time"]:
            clock = f"{constraint['start_time']}-{constraint['end_time']}"
            return -EVER, read_hours(clock.replace("+00:00", ""))
    raise ValueError(constraint)


def _bands(prices: Listed) -> Iterator[tuple[int, Listed]]:
    """The plain value of every price above each threshold that any of them has."""
    steps: dict[str, dict[int, Any]] = {
        key: {0: value["base"]} | {int(tier["start"]): tier["price"] for tier in value["tiers"]}
        if isinstance(value, dict)
        else {0: value}
        for key, value in prices.items()
        if key in _COLUMNS
    }
    for above in sorted({0}.union(*steps.values())):
        yield above, {key: by[max(s for s in by if s <= above)] for key, by in steps.items()}
