"""A link's fragment. It carries counts alone: no text, model, id or tag."""

from typing import Any
from urllib.parse import urlencode

from normalizer.containers.providers import provider_at
from normalizer.counting.paste import Paste, read_paste
from normalizer.counting.placing import Choice
from normalizer.counts import BUCKETS
from normalizer.dialects.gather import is_token_field
from normalizer.dialects.registry import DIALECTS
from normalizer.dialects.table import Dialect
from normalizer.errors import InputError
from normalizer.record import Usage
from normalizer.views.formats import to_json

MOST_SHARED = 100
# The only words that a link carries: those that say what a count is.
_WORDS = frozenset(
    {"TEXT", "AUDIO", "IMAGE", "VIDEO", "DOCUMENT", "5m", "1h"}
    | {"message", "compaction", "advisor_message", "fallback_message"}
)


def fragment(paste: Paste, choice: Choice) -> str:
    """Version 1: `usage` is text for the paste box; `cache` and `reasoning` are the choice."""
    if len(paste.records) > MOST_SHARED:
        raise InputError(f"A link can carry {MOST_SHARED} requests at most.")
    usage = "\n".join(_counts_only(record, choice) for record in paste.records)
    chosen = {name: place for name in ("cache", "reasoning") if (place := getattr(choice, name))}
    return urlencode({"v": 1, "usage": usage, **chosen}, safe=":,")


def _counts_only(record: Usage, choice: Choice) -> str:
    if dialect := DIALECTS.get(record.dialect):
        shared: dict[str, Any] = {"usage": _numbers(record.raw, dialect)}
        if provider := provider_at(record.provider or ""):
            shared["provider"] = provider
        try:
            if (
                read_paste(text := to_json(shared, 0), None, choice).records[0].buckets
                == record.buckets
            ):
                return text
        except InputError:
            pass
    # Its counts rest on something that a link must not carry, so share the result instead.
    return to_json(dict(zip(BUCKETS, record.buckets, strict=True)), 0)


def _numbers(value: Any, dialect: Dialect, path: str = "") -> Any:
    if isinstance(value, list):
        return [kept for entry in value if (kept := _numbers(entry, dialect, path)) is not None]
    if isinstance(value, dict):
        kept = {
            key: _numbers(inner, dialect, key)
            for key, inner in value.items()
            if dialect.knows(key) or is_token_field(key) or (path and key.isidentifier())
        }
        return {key: inner for key, inner in kept.items() if inner is not None} or None
    if isinstance(value, str):
        return (
            value
            if value in _WORDS
            else int(value)
            if value.isdecimal() and "oken" in path
            else None
        )
    return value if isinstance(value, (int, float)) and "cost" not in path.lower() else None
