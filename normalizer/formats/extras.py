"""What a reply says of its cost besides tokens: its own price, and searches in its content."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msgspec import Struct

from normalizer.formats.paths import Node, at, path_of
from normalizer.reading.objects import SCALARS


class CostField(Struct):
    path: str
    unit: Decimal = Decimal(1)  # in US dollars
    charged_by: str = ""  # from this provider it is the charge, and from any other an estimate
    sign: str = ""  # a key that only this provider sends


_TICK = Decimal("1e-10")
_COSTS = (
    CostField("cost_in_usd_ticks", _TICK, "xai", "cost_in_usd_ticks"),
    CostField("costUsdTicks", _TICK, "xai", "costUsdTicks"),
    CostField("cost/total_cost", charged_by="perplexity"),
    CostField("cost", charged_by="openrouter", sign="is_byok"),
    *map(CostField, ("cost/total", "total_cost", "estimated_cost", "costUSD")),
)
COST_KEYS = frozenset(path_of(field.path)[0] for field in _COSTS)


def cost_in(value: Any) -> Decimal | None:
    with suppress(ArithmeticError):
        if isinstance(value, SCALARS) and 0 <= (cost := Decimal(str(value))) < 10**16:
            return cost
    return None


def stated_cost(usage: Node, provider: str | None, beside: Any) -> tuple[Decimal | None, bool]:
    """The cost in a usage object or else `beside` it, and whether it is the biller's charge."""
    estimate = None
    # With the user's own key, OpenRouter's figure is only its fee.
    for field in () if COST_KEYS.isdisjoint(usage) or usage.get("is_byok") else _COSTS:
        if (cost := cost_in(at(usage, path_of(field.path)))) is not None:
            if field.charged_by == provider or field.sign in usage:
                return cost * field.unit, True
            estimate = cost
            break
    return estimate if (own := cost_in(beside)) is None else own, False


class Searches(Struct):
    words: tuple[bytes, ...]  # the JSON of any reply with such fees has one
    count: Callable[[Node, str], dict[str, int]]  # from a reply and its model


def _items(node: Any, *keys: str) -> list[Any]:
    found = next(filter(None, (at(node, (key,)) for key in keys)), None)
    return found if isinstance(found, list) else []


def _tool_calls(reply: Node, model: str) -> dict[str, int]:
    """Opening a page or looking in one is free, and so is a call that failed."""
    kinds = [
        item.get("type")
        for item in _items(reply, "output")
        if isinstance(item, dict) and item.get("status") != "failed"
        if at(item, ("action", "type")) in (None, "search")
    ]
    fees = {f"{tool}_searches": kinds.count(f"{tool}_search_call") for tool in ("web", "file")}
    # Images and containers are billed apart, and the reply's usage does not count them.
    return fees | {
        "unmetered": int("image_generation_call" in kinds or "code_interpreter_call" in kinds)
    }


def _grounding(reply: Node, model: str) -> dict[str, int]:
    """Up to Gemini 2.5 the fee is for a grounded prompt, and since then for each query."""
    queries = {
        str(query)
        for candidate in _items(reply, "candidates")
        for key in ("groundingMetadata", "grounding_metadata")
        for query in _items(at(candidate, (key,)), "webSearchQueries", "web_search_queries")
        if query
    }
    is_per_prompt = "gemini-1" in model or "gemini-2" in model
    return {"web_searches": min(len(queries), 1) if is_per_prompt else len(queries)}


SEARCHES_BY_DIALECT = {
    "openai-responses": Searches(
        (b"_search_call", b"generation_call", b"interpreter_call"), _tool_calls
    ),
    "gemini": Searches((b"ueries",), _grounding),
}
