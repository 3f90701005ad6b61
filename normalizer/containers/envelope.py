"""What the objects around a request say about it: model, id, time, tier, provider and tags."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from normalizer.containers.layout import Layout
from normalizer.containers.request import Node, Request, at
from normalizer.containers.tags import tags_of
from normalizer.containers.times import seconds
from normalizer.formats.providers import provider_named
from normalizer.reading.objects import SCALARS

Envelope = tuple[Node, Layout]
# Under a key as plain as `tier`, any other word is a customer's plan.
_SERVICE_TIERS = ("standard", "default", "batch", "flex", "priority", "fast", "provisioned")


class Label(Struct):
    """Values as they stand in the input."""

    model: str | None
    request_id: Any
    time: Any
    tier: Any
    forced_tier: str | None
    provider: str | None
    tags: Node


def label_of(request: Request, model: str | None = None) -> Label:
    """A wrapper knows what was sent and when; the reply knows its own id and tier."""
    facts, outward = request.facts, request.envelopes
    inward = outward[::-1]
    model = model or facts.get("model") or _first(inward, "model") or _first(inward, "sent_model")
    tier = _first(outward, "tier")
    if tier is None and (word := _first(inward, "plain_tier")):
        tier = word if str(word).lower() in _SERVICE_TIERS else None
    return Label(
        None if model is None else str(model),
        id_of(request),
        _time(inward),
        tier,
        facts.get("tier"),
        facts.get("provider") or _provider(inward),
        tags_of(request),
    )


def id_of(request: Request) -> Any:
    if "id" in request.facts:
        return request.facts["id"]
    replies = [envelope for envelope in reversed(request.envelopes) if envelope[1].is_reply]
    owners = request.envelopes[: request.owners]
    return _first(replies + owners, "own_id") or _first(request.envelopes, "request_id")


def _stated(envelopes: Iterable[Envelope], fact: str) -> Iterator[Any]:
    for node, layout in envelopes:
        for path in layout.facts.get(fact, ()):
            value = at(node, *path)
            if isinstance(value, dict) and fact in ("tier", "time"):
                # Bedrock's tier, and a time from MongoDB or protobuf.
                value = value.get("type") or value.get("$date") or value.get("seconds")
            if isinstance(value, datetime):
                value = value.isoformat()
            if isinstance(value, SCALARS) and value:
                yield value


def _first(envelopes: Iterable[Envelope], fact: str) -> Any:
    return next(_stated(envelopes, fact), None)


def _time(inward: list[Envelope]) -> Any:
    """The first that is a time, since `time` can be a latency. Else the first, for its finding."""
    unreadable = None
    for fact in ("time", "late_time"):
        for value in _stated(inward, fact):
            try:
                is_a_day = seconds(value) < 0
            except ValueError:
                unreadable = unreadable or value
            else:
                has_clock = is_a_day and re.match(r"\d\d?:\d\d", str(unreadable))
                return f"{value} {unreadable}" if has_clock else value
    return unreadable


def _provider(inward: list[Envelope]) -> str | None:
    for node, layout in inward:
        if "provider" in layout.facts and isinstance(
            name := _first([(node, layout)], "provider"), str
        ):
            # In OpenRouter's replies this key names the host behind it, with capitals.
            is_reply = "object" in node or "results" in node
            return "openrouter" if is_reply and not name.islower() else provider_named(name)
    return None
