"""What the objects around a call say about it, and the record that it comes to."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from normalizer.calls.call import Call, Envelope
from normalizer.calls.tags import clean_tags, places_of, tags_of
from normalizer.calls.times import moment_of, seconds
from normalizer.counting.placing import Choice
from normalizer.counting.views import NO_CHOICE, count_views, tier_named
from normalizer.findings import finding
from normalizer.formats import wrappers
from normalizer.formats.extras import SEARCHES_BY_DIALECT, stated_cost
from normalizer.formats.paths import KeyPath, Node, at, holds, unquoted
from normalizer.formats.providers import PROVIDERS, provider_named
from normalizer.formats.wrappers import fold
from normalizer.merging.ids import Namer, is_providers
from normalizer.reading.objects import SCALARS
from normalizer.record import Usage

Found = tuple[Any, tuple[KeyPath, ...]]  # a value, and where its parts lie


def describe(call: Call, is_alone: bool = True) -> None:
    """Add the facts that its source has not declared.

    A wrapper knows what was sent and when. The reply knows its own id, model and tier.
    A cost around several calls is none of theirs.
    """
    outward = call.envelopes
    inward = outward[::-1]
    plain = (one for one in _words(inward, "plain_tier") if one[0].lower() in wrappers.PLAIN_TIERS)
    for fact, found in (
        ("model", _first(_words(inward, "model"), _words(inward, "sent_model"))),
        ("served_model", _first(_words(outward[: call.owners], "model"))),
        ("tier", _first(_words(outward, "tier"), plain)),
        ("time", None if "time" in call.facts else _time(inward)),
        ("cost", _first(_costs(call)) if is_alone and not call.source else None),
    ):
        if found and fact not in call.facts:
            call.facts[fact], call.paths[fact] = found
    span = next((one for one in outward if {"trace", "span"} <= one.shape.facts.keys()), None)
    for fact in wrappers.FAMILY if span and not call.source else ():
        if span and (found := _first(_stated([span], fact))):
            call.facts[fact], call.paths[fact] = found
    if "provider" not in call.facts and (provider := _provider(inward)):
        call.facts["provider"] = provider
    own = [*_declared(call, "id"), *own_ids(call)]
    ids = [*own[:1], *_stated(outward, "request_id"), *own[1:], *_declared(call, "link")]
    call.facts["own_id"] = bool(own)
    call.facts["namer"] = _namer(call, own[0]) if own else "app" if ids else "nobody"
    call.facts.pop("link", None)
    for fact, (value, paths) in zip(("id", "link"), ids, strict=False):
        call.facts[fact], call.paths[fact] = str(value), paths
    if "time" in call.facts:
        try:
            call.time = seconds(call.facts["time"])
        except ValueError as error:
            call.problems.append(finding("unreadable-time", str(error), field=str(error)))


def _namer(call: Call, own: Found) -> Namer:
    source = call.source
    if source and source.ids_are_marks:
        return "mark"
    if (source and source.agent) or any(
        view.dialect.stream.combine == "sum" for view in call.views
    ):
        return "program"
    # A bare `id` is the reply's only where a reply is there. Else it may be an app's, for a job.
    is_bare = "id" not in call.facts and fold(own[1][0][-1]) in ("id", "messageid")
    return "app" if is_bare and not any(e.shape.is_reply for e in call.envelopes) else "reply"


def own_ids(call: Call) -> Iterator[Found]:
    replies = [envelope for envelope in reversed(call.envelopes) if envelope.shape.is_reply]
    return _stated(dict.fromkeys(replies + call.envelopes[: call.owners]), "own_id")


def wrappers_id(call: Call) -> str | None:
    found = _first(_stated(call.envelopes[::-1], "request_id"))
    return found and str(found[0])


def stated_ids(call: Call) -> list[Found]:
    return [*own_ids(call), *_stated(call.envelopes, "request_id"), *_declared(call, "id")]


def identity(call: Call) -> tuple[set[str], str | None]:
    """Its ids and its model, as far as they are known where it stands."""
    model = _first(_words(call.envelopes, "model"))
    return {str(value) for value, _ in stated_ids(call)}, call.facts.get("model") or (
        model and model[0]
    )


def _declared(call: Call, fact: str) -> list[Found]:
    return [(call.facts[fact], call.paths.get(fact, ()))] if fact in call.facts else []


def _stated(envelopes: Iterable[Envelope], fact: str) -> Iterator[Found]:
    for envelope in envelopes:
        for path in envelope.shape.facts.get(fact, ()):
            value = at(envelope.node, path)
            for box in wrappers.BOXES.get(fact, ()) if isinstance(value, dict) else ():
                if isinstance(value, dict) and value.get(box):
                    value, path = value[box], (*path, box)
            if isinstance(value, datetime):
                value = value.isoformat()
            if isinstance(value, SCALARS) and value and value is not True:
                yield value, ((*envelope.path, *path),)


def _costs(call: Call) -> Iterator[Found]:
    """Also a cost of 0. One in the usage object itself is read with the counts."""
    for envelope in call.envelopes:
        for path in envelope.shape.facts.get("cost", ()):
            is_usage = any(view.usage is envelope.node for view in call.views)
            if isinstance(value := at(envelope.node, path), SCALARS) and not is_usage:
                yield value, ((*envelope.path, *path),)


def _words(envelopes: Iterable[Envelope], fact: str) -> Iterator[Found]:
    return ((unquoted(v), paths) for v, paths in _stated(envelopes, fact) if isinstance(v, str))


def _first(*choices: Iterator[Found]) -> Found | None:
    return next((found for choice in choices for found in choice), None)


def _time(inward: list[Envelope]) -> Found | None:
    """The first that is a time. Else the first, for its finding."""
    stated = [*_stated(inward, "time"), *_stated(inward, "late_time")]
    stated.sort(key=lambda f: f[1][0][-1] in wrappers.MAY_BE_A_DURATION and type(f[0]) is not str)
    for index, (value, paths) in enumerate(stated):
        with suppress(ValueError):
            is_a_day = seconds(value) < 0
            if is_a_day and index and re.match(r"\d\d?:\d\d", str(stated[0][0])):
                return f"{value} {stated[0][0]}", ()
            return value, () if index else paths  # no path: it was chosen by its value
    return stated[0] if stated else None


def _provider(inward: list[Envelope]) -> str | None:
    for envelope in inward:
        if found := _first(_words([envelope], "provider")):
            for reseller, signs in wrappers.RESOLD.items():
                if not found[0].islower() and any(holds(sign, envelope.node) for sign in signs):
                    return reseller
            return str(found[0])
    for envelope in inward:
        for key in wrappers.FILED_BY_PROVIDER:
            names = map(provider_named, at(envelope.node, (key,)) or ())
            if isinstance(envelope.node.get(key), dict) and (name := next(names, "")) in PROVIDERS:
                return name
    return None


def record_of(
    call: Call,
    named: str | None = None,
    choice: Choice = NO_CHOICE,
    named_tags: Container[str] = (),
) -> Usage:
    """`named` is the user's word on the provider."""
    if call.stored:
        return call.stored
    facts = call.facts
    if call.views:
        record = count_views(call.views, facts.get("model"), provider_in(facts), named, choice)
    else:
        record = Usage(model=facts.get("model"), provider=provider_in(facts))
    record.problems += call.problems
    label(record, call)
    tags = tags_of(call)
    record.tags = clean_tags(((name, value) for name, (value, _) in tags.items()), named_tags)
    record.tag_places = places_of(tags, record.tags)
    record.request_id, record.other_id = request_ids(
        call, facts.get("id"), facts.get("link"), facts.get("session")
    )
    record.stated_cost, record.is_charge = stated_cost(
        record.raw, record.provider, facts.get("cost")
    )
    if searches := SEARCHES_BY_DIALECT.get(record.dialect):
        # A count in the usage itself is the biller's, and wins.
        for envelope in (
            e for one in (call, *call.joined) for e in one.envelopes if e.shape.is_reply
        ):
            for name, count in searches.count(envelope.node, record.model or "").items():
                for counts in (record, *record.parts[:1]) if count else ():
                    counts.details.setdefault(name, count)
    if call.time:
        record.timestamp, record.date_only = moment_of(call.time)
    return record


def provider_in(facts: Node) -> str | None:
    return provider_named(facts["provider"]) if "provider" in facts else None


def label(record: Usage, call: Call) -> None:
    """Add to counted usage what is the same for all calls of a kind."""
    facts = call.facts
    record.summed = record.summed or call.summed
    record.served_model = facts.get("served_model")
    record.source = call.source.name if call.source else None
    record.requests = facts["requests"] if type(facts.get("requests")) is int else 1
    is_forced = "tier" in facts and "tier" not in call.paths  # a source's word, as for a batch
    if "tier" in facts and (not record.service_tier or (is_forced and facts["tier"] == "batch")):
        record.service_tier = tier_named(facts["tier"])
    if facts.get("speed") == "fast":
        record.service_tier = "fast"


def request_ids(
    call: Call, first: str | None, link: str | None, session: str | None
) -> tuple[str | None, str | None]:
    """A record's two ids, the provider's first."""
    if first and call.source and call.source.ids_are_marks and not is_providers(first):
        first = f"{session}:{first}"
    if link and first and not is_providers(first) and is_providers(link):
        return link, first
    return first, None if link == first else link
