"""From the statements of one request's counts to its record."""

from typing import Any

from msgspec import Struct

from normalizer.counting.buckets import settle, state
from normalizer.counting.gather import other_numbers
from normalizer.counting.passes import count_passes
from normalizer.counting.placing import Choice, Stated, gap_in_total
from normalizer.findings import finding
from normalizer.formats.dialects.plain import PLAIN
from normalizer.formats.dialects.registry import detect
from normalizer.formats.dialects.table import MOVABLE, Dialect
from normalizer.formats.paths import KeyPath, Node
from normalizer.formats.providers import provider_named, provider_of, speaks
from normalizer.formats.wrappers import NO_REGION, TIER_NAMES
from normalizer.record import Usage

NO_CHOICE = Choice()
_AS = {"read": "cache reads", "write": "cache writes", "reasoning": "reasoning"}
_AS |= {"write_short": "short-lived writes", "cache_write_1h": "long-lived writes"}
_AS |= {role: f"the {role}" for role in ("input", "output", "total")}


class View(Struct):
    """One statement of a request's counts. A framework's wrapper often holds two."""

    dialect: Dialect
    usage: Node
    siblings: Node = {}  # counts that stand next to the usage object, by their dotted paths
    at: KeyPath | dict[str, KeyPath] = ()  # where the usage object lies, or each of its fields
    hints: tuple[str, ...] = ()  # all else that the choice of dialect rested on


def count_views(
    views: list[View],
    model: str | None = None,
    provider: str | None = None,
    named: str | None = None,
    choice: Choice = NO_CHOICE,
) -> Usage:
    """`provider` is the input's word. `named` is the user's, which the shape may contradict."""
    views = [*views, *filter(None, map(_kept_copy, views))]
    named = named and provider_named(named)
    records = [_count(view, model, provider, named, choice) for view in views]
    return _fullest(records, views) if records[1:] else records[0]


def tier_named(word: Any) -> str:
    tier = str(word).lower().rpartition(".")[2]  # an SDK's enum prints with its class
    return TIER_NAMES.get(tier) or tier.removeprefix("on_demand_")


def _kept_copy(view: View) -> View | None:
    copy = view.usage.get(view.dialect.copy) if view.dialect.copy else None
    return View(dialect, copy) if isinstance(copy, dict) and (dialect := detect(copy)) else None


def _count(
    view: View, model: str | None, provider: str | None, named: str | None, choice: Choice
) -> Usage:
    siblings = {
        path: value
        for path, value in view.siblings.items()
        if "." not in path or path.partition(".")[0] in view.dialect.siblings
    }
    stated = state(view.usage | siblings if siblings else view.usage, view.dialect)
    if "by_words" in stated.found:
        stated = _with_words(stated)
    dialect = stated.dialect
    provider = provider or provider_of(dialect, model)
    if named and named != provider:
        if speaks(named, dialect):
            provider = named
        else:
            message = (
                f"You named {named}, but these are the keys of {dialect.title}. They are read by "
                "their keys."
            )
            stated.problems.append(finding("provider-mismatch", message))
    record = settle(stated, provider, choice)
    if view.at and isinstance(view.at, tuple):  # under a key of its own, it holds no tags
        record.problems += other_numbers(view.usage, dialect, record.problems)
    record.dialect, record.provider, record.model = dialect.name, provider, model
    record.raw, record.siblings = view.usage, siblings
    record.summed = record.summed or dialect.summed
    found = stated.found
    if dialect.passes and found.get("passes"):
        record.model = count_passes(record, stated, dialect.passes, model)
    if dialect.loses:
        _report_loss(record, stated)
    if found.get("speed") == "fast":
        record.service_tier = "fast"
    elif found.get("tier"):
        record.service_tier = tier_named(found["tier"])
    if (region := found.get("region")) and region not in NO_REGION:
        record.region = str(region)
    return record


def _with_words(stated: Stated) -> Stated:
    """Names that a table lacks may show that the object only borrows some of its keys."""
    is_news = any(stated.found[role] for role in stated.by_words if role in MOVABLE)
    is_sure = stated.has_own_cache and not stated.dialect.loosely_named
    if is_news and not (is_sure and not gap_in_total(stated, stated.dialect.beside)):
        plain = state(stated.usage, PLAIN)
        if (
            len(plain.problems) <= len(stated.problems)
            and stated.found.keys() <= plain.found.keys()
        ):
            stated = plain
    if roles := [role for role in stated.by_words if stated.found[role]]:
        read = (f"{stated.by_words[role].path} as {_AS[role]}" for role in roles)
        message = f"No table has all of these names, so we read by their words: {', '.join(read)}."
        stated.problems.append(finding("read-by-words", message))
    return stated


def _report_loss(record: Usage, stated: Stated) -> None:
    lost = stated.dialect.loses.get(record.provider or "")
    if lost and lost not in stated.found and not (lost == "reasoning" and record.output_reasoning):
        what = "cache writes" if lost == "write" else "thoughts"
        message = (
            f"{stated.dialect.title} keeps this provider's {what} out of its usage object. "
            "Include providerMetadata, or use the provider's own reply."
        )
        record.problems.append(finding("lower-bound", message))


def _fullest(records: list[Usage], views: list[View]) -> Usage:
    """Of several statements of one request, the one that tells most. Never their sum."""

    def worth(index: int) -> tuple[int, ...]:
        record, dialect = records[index], views[index].dialect
        return (
            bool(record.total),
            not any(problem.level == "error" for problem in record.problems),
            dialect.summed and all(map(record.covers, records)),
            record.total_output,
            sum(map(bool, record.buckets)),
            not dialect.framework,
            len(record.details),
            record.total_input,
        )

    best = records[max(range(len(records)), key=worth)]
    for other in records:
        best.service_tier = best.service_tier or other.service_tier
        best.model = best.model or other.model
        explained = (
            (best.summed and best.covers(other)) or best.headline or other.details.get("unmetered")
        )
        # A framework may pass on the two headline counts alone.
        headlines = (best.input_fresh, 0, 0, best.total_output, 0)
        explained = explained or (
            other.buckets == headlines and "read" in best.beside and not other.summed
        )
        if other.total_input and other.total != best.total and not explained:
            message = "This request is stated twice, with other counts. The fuller one is used."
            arithmetic = f"{best.total:,} ≠ {other.total:,}"
            # With another output too, it may be a second call.
            is_same = other.total_output == best.total_output
            at_stake = abs(best.total - other.total) if is_same else other.total
            best.problems.append(finding("copies-differ", message, arithmetic, at_stake))
            break
    return best
