"""Requests that are made of several billed passes, perhaps on several models."""

from typing import Any

from normalizer.counting.buckets import settle, state
from normalizer.counting.placing import Choice, Stated
from normalizer.counts import SEARCHES, Counts
from normalizer.errors import InputError
from normalizer.findings import finding
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.dialects.table import Dialect, Passes
from normalizer.formats.providers import provider_named
from normalizer.reading.objects import to_plain
from normalizer.reading.values import ELIDED
from normalizer.record import Part, Usage


def dialect_of_passes(dialect: Dialect) -> Dialect:
    return (
        DIALECTS[dialect.passes.dialect] if dialect.passes and dialect.passes.dialect else dialect
    )


def count_passes(top: Usage, stated: Stated, declared: Passes, model: str | None) -> str | None:
    """Recount `top` from its passes, in place. Returns the model that served the request."""
    listed = to_plain(stated.found["passes"])
    if isinstance(listed, list) and ELIDED in listed:
        message = "The printer hid the passes, which can hold tokens that the top level leaves out."
        top.problems.append(finding("elided", message))
        return model
    entries = _entries(listed, stated, declared)
    dialect = dialect_of_passes(stated.dialect)
    passes = [_count(entry, dialect, declared.model or model, top) for entry in entries]
    if declared.are == "extra":
        passes = [_part(top, model), *(part for part in passes if part.total)]
    if not passes:
        return model
    if declared.replies:
        model = _check_replies(top, declared.replies, entries, passes) or model
    if declared.are == "shares" and sum(part.total for part in passes) != top.total:
        message = "The shares by model do not add up to the usage, so they are left aside."
        top.problems.append(finding("copies-differ", message))
        return model
    if declared.by_model:
        top.problems[:] = [problem for problem in top.problems if problem.code != "no-counts"]
        model = max(passes, key=lambda part: part.total).model
        if hosts := [
            entry["usage"]["provider"] for entry in entries if "provider" in entry["usage"]
        ]:
            top.provider = provider_named(str(hosts[0]))
    if declared.model and (tokens := sum(p.total for p in passes if p.model == declared.model)):
        message = "The image tool's tokens are on top of the usage, and its model is not named."
        top.problems.append(finding("unnamed-model", message, f"{tokens:,}", tokens))
    _replace_counts(top, passes, model)
    return model


def _entries(listed: Any, stated: Stated, declared: Passes) -> list[dict[str, Any]]:
    if declared.by_model and isinstance(listed, dict):
        listed = [{"model": model, "usage": usage} for model, usage in listed.items()]
    entries = listed if isinstance(listed, list) else [listed]
    missing: Any = None if declared.by_model else {}
    if not all(isinstance(e, dict) and isinstance(e.get("usage", missing), dict) for e in entries):
        raise InputError(f"{stated.name('passes')} should hold usage objects.")
    return [entry for entry in entries if declared.only in ("", entry.get("type"))]


def _count(entry: dict[str, Any], dialect: Dialect, model: str | None, top: Usage) -> Part:
    record = settle(state(entry.get("usage", entry), dialect), None, Choice())
    top.problems += record.problems
    return _part(record, str(entry["model"]) if entry.get("model") else model)


def _part(counts: Counts, model: str | None) -> Part:
    return Part(*counts.buckets, dict(counts.details), model)


def _check_replies(
    top: Usage, replies: tuple[str, ...], entries: list[dict[str, Any]], passes: list[Part]
) -> str | None:
    """The top level covers only the passes that made the reply, and holds their thinking."""
    kinds = [entry.get("type") for entry in entries]
    serving = next((kind for kind in replies if kind in kinds), replies[-1])
    own = [part for kind, part in zip(kinds, passes, strict=True) if kind == serving]
    if (covered := sum(part.total for part in own)) != top.total and serving == replies[-1]:
        message = "The message iterations do not add up to the top level. The iterations are used."
        arithmetic = f"{covered:,} ≠ {top.total:,}"
        top.problems.append(finding("copies-differ", message, arithmetic, abs(covered - top.total)))
    thinking = top.output_reasoning - sum(part.output_reasoning for part in own)
    for part in own:
        share = max(0, min(thinking, part.output_visible))
        part.output_visible -= share
        part.output_reasoning += share
        thinking -= share
    return own[-1].model if serving != replies[-1] else None


def _replace_counts(top: Usage, passes: list[Part], model: str | None) -> None:
    by_model = {model: Part(model=model)}
    for part in passes:
        by_model.setdefault(part.model, Part(model=part.model)).add(part)
    for calls in SEARCHES:
        if calls in top.details and not any(calls in part.details for part in passes):
            by_model[model].details[calls] = top.details[calls]
    if top.total and sum(part.total for part in passes) != top.total:
        top.headline = Counts(*top.buckets)
    top.input_fresh = top.input_cache_read = top.input_cache_write = 0
    top.output_visible = top.output_reasoning = 0
    top.details = {}
    for part in by_model.values():
        top.add(part)
    if len(by_model) > 1:
        top.parts = tuple(by_model.values())
