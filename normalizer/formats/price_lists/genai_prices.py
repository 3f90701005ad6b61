"""genai-prices' data.json: US dollars per million tokens, in a list of providers."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from normalizer.formats.price_lists.listing import Listed, Listing, prices_of, seconds
from normalizer.ledger.totals import DAY
from normalizer.money.hours import Hours, read_hours
from normalizer.money.rates import EVER, Rate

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
_WEEK: Hours = ((0, 7 * DAY),)


def listings(providers: list[Listed]) -> Iterator[Listing]:
    models = {provider["id"]: provider["models"] for provider in providers}
    for provider in providers:
        taken: set[str] = set()
        for source in (provider["id"], *(provider.get("fallback_model_providers") or ())):
            for model in models.get(source, ()):
                # Within a provider, the file's rule is that the first match wins.
                spelled = _names(model, bedrock=source == "aws")
                names = [name for name in spelled if name not in taken]
                taken.update(names)
                yield Listing(
                    f"{provider['id']}/{model['id']}", provider["id"], names, model, _rows
                )


def _names(model: Listed, *, bedrock: bool) -> list[str]:
    """The matching names that the entry spells out in full. Others may be another model."""
    spelled = [name.lower() for name in (model["id"], *_literals(model["match"]))]
    if bedrock:  # its ids end in a version, which the file leaves off
        spelled += [name + first for name in spelled for first in ("-v1", "-v1:0", ":0")]
    return [name for name in spelled if _matches(model["match"], name)]


def _literals(clause: Listed) -> Iterator[str]:
    yield from (clause[test] for test in _TESTS if test in clause)
    for inner in (*clause.get("or", ()), *clause.get("and", ())):
        yield from _literals(inner)


def _matches(clause: Listed, name: str) -> bool:
    for group, combine in (("or", any), ("and", all)):
        if group in clause:
            return combine(_matches(inner, name) for inner in clause[group])
    if "regex" in clause:
        return re.search(clause["regex"], name) is not None
    return any(test(name, clause[key].lower()) for key, test in _TESTS.items() if key in clause)


def _rows(model: Listed) -> Iterator[Rate]:
    listed = model["prices"]
    options = listed if isinstance(listed, list) else [{"prices": listed}]
    limits = [_limits(option.get("constraint") or {}) for option in options]
    dates = sorted({-EVER, EVER, *(since for since, _ in limits)})
    edges = sorted({*_WEEK[0], *(edge for _, hours in limits for span in hours for edge in span)})
    for start, end in pairwise(dates):
        winners: dict[int, Hours] = {}
        for span in pairwise(edges):
            applying = (
                index
                for index, (since, hours) in enumerate(limits)
                if since <= start and any(a <= span[0] < b for a, b in hours)
            )
            winner = max(applying, default=0)
            winners[winner] = (*winners.get(winner, ()), span)
        for winner, hours in winners.items():
            for above, values in _bands(options[winner]["prices"]):
                prices = prices_of(values, _COLUMNS)
                if model["id"].startswith(("gemini-1", "gemini-2")):
                    prices.pop("web_search_per_1k", None)  # a fee per prompt, not per search
                timed = hours if len(winners) > 1 else ()
                yield Rate("", prices, start=start, end=end, above=above, hours=timed)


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
    steps = {
        key: {0: value["base"]} | {int(tier["start"]): tier["price"] for tier in value["tiers"]}
        if isinstance(value, dict)
        else {0: value}
        for key, value in prices.items()
        if key in _COLUMNS
    }
    for above in sorted({0}.union(*steps.values())):
        yield above, {key: by[max(s for s in by if s <= above)] for key, by in steps.items()}
