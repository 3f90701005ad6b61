"""What the objects around a request say about it: model, id, time, tier, provider and tags."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from zlib import crc32

from msgspec import Struct

from normalizer.containers.layout import TAG_HOLDERS, Layout, fold, may_be_tag
from normalizer.containers.providers import provider_named
from normalizer.containers.request import Node, Request, at
from normalizer.reading.objects import SCALARS

# Anything longer, or of more words, is taken for a prompt or a reply and kept out of every output.
LONGEST_TAG = 120
MOST_WORDS_IN_A_TAG = 8
_EARLIEST, _LATEST = 946_684_800.0, 4_102_444_800.0  # the years 2000 and 2100
_EPOCH = datetime.fromtimestamp(0, UTC)
_from_iso = datetime.fromisoformat


class Label(Struct):
    """Values as they stand in the input."""

    model: str | None = None
    request_id: Any = None
    time: Any = None
    tier: Any = None
    forced_tier: str | None = None
    provider: str | None = None
    tags: Node = {}


def label_of(request: Request, model: str | None = None) -> Label:
    """A wrapper knows what was sent and when; the reply knows its own id and tier."""
    facts = request.facts
    label = Label(
        model or facts.get("model"), facts.get("id"), facts.get("time"), None, facts.get("tier")
    )
    label.provider = facts.get("provider")
    inward = request.envelopes[::-1]
    if label.model is None:
        stated = _first(inward, "model") or _first(inward, "sent_model")
        label.model = None if stated is None else str(stated)
    if label.request_id is None:
        label.request_id = (
            _first([envelope for envelope in inward if envelope[1].is_reply], "own_id")
            or _first(request.envelopes[: request.owners], "own_id")
            or _first(request.envelopes, "request_id")
        )
    label.time = label.time or _first(inward, "time")
    label.tier = _first(request.envelopes, "tier")
    for node, layout in inward:
        if "provider" in layout.facts and not label.provider:
            label.provider = _provider(node, layout)
        if layout.tag_keys:
            _collect_tags(node, layout, inward, label.tags)
    return label


def _first(envelopes: Iterable[tuple[Node, Layout]], fact: str) -> Any:
    for node, layout in envelopes:
        if fact in layout.facts:
            for path in layout.facts[fact]:
                value = node[path[0]] if len(path) == 1 else at(node, *path)
                if fact == "tier" and isinstance(value, dict):
                    value = value.get("type")
                if isinstance(value, SCALARS) and value:
                    return value
    return None


def _provider(node: Node, layout: Layout) -> str | None:
    name = _first([(node, layout)], "provider")
    if not isinstance(name, str):
        return None
    # In OpenRouter's replies this key names the host behind it, with capitals.
    is_reply = "object" in node or "results" in node
    return "openrouter" if is_reply and not name.islower() else provider_named(name)


def _collect_tags(
    node: Node, layout: Layout, envelopes: list[tuple[Node, Layout]], tags: Node
) -> None:
    for key in layout.tag_keys:
        value = node[key]
        if isinstance(value, dict):
            holder = fold(key) in TAG_HOLDERS
            if holder or not (layout.is_reply or any(value is inner for inner, _ in envelopes)):
                prefix = "" if holder else f"{key}."
                for inner in filter(may_be_tag, value):
                    if isinstance(leaf := value[inner], SCALARS):
                        tags.setdefault(f"{prefix}{inner}", leaf)
        elif isinstance(value, SCALARS):
            tags.setdefault(key, value)


def clean_tags(tags: Iterable[tuple[str, Any]]) -> dict[str, str]:
    """Labels only: no measurements, and nothing that reads like text."""
    texts = (
        (str(name), str(value).lower() if isinstance(value, bool) else str(value).strip())
        for name, value in tags
        if not isinstance(value, float)
    )
    return {name: _label(text) for name, text in texts if text}


def _label(text: str) -> str:
    if len(text) <= LONGEST_TAG and "\n" not in text and text.count(" ") < MOST_WORDS_IN_A_TAG:
        return text
    return f"(text {crc32(text.encode(errors='replace')):08x})"  # still tells its group apart


def seconds(time: Any) -> int:
    """Unix seconds from any spelling of a time; one without an offset is UTC. Else ValueError."""
    if isinstance(time, str):
        try:
            time = (_from_iso(time) - _EPOCH).total_seconds()
        except (ValueError, TypeError):  # not ISO, or without an offset
            time = _spelt_otherwise(time).timestamp()
    if _EARLIEST <= time < _LATEST:
        return int(time)
    for per_second in (1_000, 1_000_000, 1_000_000_000):
        if _EARLIEST * per_second <= time < _LATEST * per_second:
            return int(time // per_second)
    raise ValueError("A time is not between the years 2000 and 2100.")


def _spelt_otherwise(text: str) -> datetime:
    with suppress(ValueError):
        if text[4:5] == "-":
            return _from_iso(text).replace(tzinfo=UTC)
    from normalizer.reading.spellings import read_moment

    return read_moment(text)
