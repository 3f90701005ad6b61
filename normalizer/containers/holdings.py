"""The counts that one object holds: under a usage key, or among its own keys."""

from typing import Any

from normalizer.containers.layout import Layout, count_keys
from normalizer.containers.request import Node, View
from normalizer.counting.gather import is_token_field
from normalizer.formats.dialects.gemini import LIVE
from normalizer.formats.dialects.langchain import LANGCHAIN
from normalizer.formats.dialects.plain import INPUT_ONLY, PLAIN
from normalizer.formats.dialects.registry import choose, detect
from normalizer.formats.dialects.table import Dialect
from normalizer.formats.dialects.vercel import VERCEL_5
from normalizer.reading.objects import SCALARS

_METERS = ("seconds", "cost", "cost_in_usd_ticks")


def usage_view(usage: Node, key: str, owner: Node, layout: Layout) -> View | None:
    """The object under a usage key. Where its own keys say too little, its owner's help."""
    dialect = detect(usage)
    if dialect is None and key == "usage":
        if "total_tokens" in usage and ("data" in owner or "results" in owner):
            dialect = INPUT_ONLY
        elif any(name in _METERS or is_token_field(str(name)) for name in usage):
            dialect = PLAIN
    if dialect is None or _is_blank(usage):
        return None
    if "serverContent" in owner or "server_content" in owner:
        dialect = LIVE
    elif dialect is PLAIN and key == "usage_metadata":
        dialect = LANGCHAIN
    elif dialect is PLAIN and "providerMetadata" in owner:
        dialect = VERCEL_5
    siblings = _siblings(dialect, owner)
    if not layout.dialects:
        siblings |= {key: owner[key] for key in layout.strays if _is_numeric(owner[key])}
    return View(dialect, usage, siblings)


def flat_views(node: Node, layout: Layout) -> list[View]:
    """The counts among an object's own keys, apart from whatever else it holds."""
    if layout.families:
        return [view for prefixes in layout.families if (view := _family_view(node, prefixes))]
    dialect = choose(node, layout.dialects)
    if dialect is None:
        return []
    known, alike = count_keys(tuple(node), dialect)
    # With nothing of an envelope about it, it is the usage object itself, unknown fields and all.
    bare = layout.facts.keys() <= {"tier"} and not layout.is_reply
    usage = {
        key: value
        for key, value in node.items()
        if key in known
        or (key in alike and _is_numeric(value))
        or (bare and isinstance(value, SCALARS if key in layout.tag_keys else (int, float)))
    }
    if _is_blank(usage):
        return []
    return [View(dialect, node if len(usage) == len(node) else usage, _siblings(dialect, node))]


def uncounted_view(node: Node, layout: Layout) -> View | None:
    """A call to a model in which no count is known. It must not pass for a line without usage."""
    if "model" not in layout.facts:
        return None
    if layout.is_reply and node.get("object") == "chat.completion":
        return View(PLAIN, {})
    holders = [node[key] for key in layout.usage_keys if key == "usage"]
    usage = holders[0] if holders and isinstance(holders[0], dict) else {}
    usage = usage or {key: node[key] for key in node if is_token_field(str(key))}
    usage = {
        key: value
        for key, value in usage.items()
        if type(value) is not bool and isinstance(value, int)
    }
    return View(PLAIN, usage) if usage else None


def _is_blank(usage: Node) -> bool:
    """An SDK prints a chunk without usage as an object full of nulls."""
    return all(value is None for _, value in usage.items())


def _is_numeric(value: Any) -> bool:
    if isinstance(value, str):
        return value.isdecimal()
    return value is None or isinstance(value, (int, float, dict))


def _siblings(dialect: Dialect, owner: Node) -> Node:
    """The table's fields that stand next to the usage object, and nothing else from there."""
    if owner.keys().isdisjoint(dialect.siblings):
        return {}
    found = {}
    for field in dialect.fields:
        first, *rest = field.path.split(".")
        if first in dialect.siblings and first in owner:
            value = owner[first]
            for key in rest:
                value = value[0] if isinstance(value, list) and len(value) == 1 else value
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                found[field.path] = value
    return found


def _family_view(span: Node, prefixes: tuple[str, ...]) -> View | None:
    """A span can state its counts under several conventions at once, each with its own prefix."""
    usage = {key: value for key, value in span.items() if str(key).startswith(prefixes)}
    if not detect(usage):
        usage = {key.partition("usage.")[2]: value for key, value in usage.items()}
    return View(dialect, usage) if (dialect := detect(usage)) else None
