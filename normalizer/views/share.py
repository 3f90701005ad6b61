"""A link's fragment. It carries counts alone: no text, model, id or tag."""

import re
from functools import cache
from typing import Any
from urllib.parse import urlencode

from normalizer.counting.gather import is_token_field
from normalizer.counting.placing import Choice
from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.providers import PROVIDERS
from normalizer.pastes.paste import Paste, read_paste
from normalizer.record import Usage
from normalizer.views.text import to_json

MOST_SHARED = 100
_COUNT = re.compile(r"[0-9]{1,12}")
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
    if not _reads_as(usage, paste.records, choice):
        usage = "\n".join(map(_result, paste.records))
    chosen = {name: place for name in ("cache", "reasoning") if (place := getattr(choice, name))}
    return urlencode({"v": 1, "usage": usage, **chosen}, safe=":,")


def _counts_only(record: Usage, choice: Choice) -> str:
    shared: dict[str, Any] = {"usage": _numbers(record.raw)}
    if record.provider in PROVIDERS:
        shared["provider"] = record.provider
    text = to_json(shared, 0)
    # Counts can rest on something that a link must not carry. It then carries their result.
    return text if _reads_as(text, [record], choice) else _result(record)


def _result(record: Usage) -> str:
    return to_json(dict(zip(BUCKETS, record.buckets, strict=True)), 0)


def _reads_as(text: str, records: list[Usage], choice: Choice) -> bool:
    try:
        read = read_paste(text, None, choice).records
    except InputError:
        return False
    return [record.buckets for record in read] == [record.buckets for record in records]


@cache
def _names_of_counts() -> set[str]:
    fields = (field for dialect in DIALECTS.values() for field in dialect.fields)
    paths = (field.path for field in fields if field.role != "other")
    names = {_folded(name) for path in paths for name in (path, *re.split(r"[.<>\[\]]", path))}
    return names | {"modality", "ttl", "type", "tokencount", "tokens"}


def _folded(key: str) -> str:
    return key.lower().replace("_", "")


def _numbers(value: Any) -> Any:
    """Only the tables' own names pass: a key of the user's is text like any other."""
    if isinstance(value, list):
        return [kept for entry in value if (kept := _numbers(entry)) is not None] or None
    if isinstance(value, dict):
        found = {}
        for key, inner in value.items():
            if _folded(key) in _names_of_counts():
                found[key] = _numbers(inner)
            elif is_token_field(key) and type(inner) is int and inner:
                found[f"unknown_tokens_{len(found)}"] = inner  # so that its warning stays
        return {key: inner for key, inner in found.items() if inner is not None} or None
    if isinstance(value, str):
        return value if value in _WORDS else int(value) if _COUNT.fullmatch(value) else None
    return value if isinstance(value, (int, float)) else None
