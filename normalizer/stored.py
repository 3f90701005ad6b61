"""The record as it is saved. Every release reads every earlier version."""

import re
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from typing import Any

import msgspec

from normalizer.counts import BUCKETS, DETAILS, Counts
from normalizer.errors import InputError
from normalizer.findings import CATALOGUE, Finding
from normalizer.record import Part, Usage

MARK = "llm_usage_record"
VERSION = 1
_NUMBER = re.compile(r"[-\d,. ]*")
# The fields of a usage object that hold words.
_WORD_KEYS = re.compile(
    r"^(type|model|ttl|speed|unit|version|status|currency|modality)$|tier$|geo$|traffic|size$|used$",
    re.IGNORECASE,
)


class Record(msgspec.Struct, kw_only=True):
    """Version 1. Adding a field with a default keeps it version 1."""

    llm_usage_record: int = VERSION
    timestamp: datetime | None = None
    date_only: bool = False
    provider: str | None = None
    dialect: str = ""
    model: str | None = None
    request_id: str | None = None
    service_tier: str | None = None
    region: str | None = None
    input_fresh: int
    input_cache_read: int
    input_cache_write: int
    output_visible: int
    output_reasoning: int
    details: dict[str, int] = {}
    parts: tuple[Part, ...] = ()
    tags: dict[str, str] = {}
    beside: tuple[str, ...] = ()
    summed: bool = False
    findings: list[Finding] = []
    raw: dict[str, Any] = {}
    siblings: dict[str, Any] = {}
    served_model: str | None = None
    other_id: str | None = None
    source: str | None = None
    stated_cost: Decimal | None = None
    requests: int = 1
    is_charge: bool = False


_SHARED = [name for name in Record.__struct_fields__ if name not in (MARK, "findings")]
_shared_of = attrgetter(*_SHARED)


def to_stored(usage: Usage, findings: list[Finding] | None = None) -> Record:
    """The wrong sums follow from the counts, so by default they are not saved."""
    record = Record(**dict(zip(_SHARED, _shared_of(usage), strict=True)))
    record.findings = usage.problems if findings is None else findings
    record.raw, record.siblings = _without_text(usage.raw), _without_text(usage.siblings)
    return record


def _without_text(value: Any, key: str = "") -> Any:
    """A usage object, less any prompt, reply or secret that a logger has put into it."""
    if isinstance(value, dict):
        return {k: v if type(v) is int else _without_text(v, str(k)) for k, v in value.items()}
    if isinstance(value, list):
        return [_without_text(inner, key) for inner in value]
    is_text = isinstance(value, str) and not _WORD_KEYS.search(key) and not _NUMBER.fullmatch(value)
    return "(text)" if is_text else value


def from_stored(data: dict[str, Any]) -> Usage:
    if data[MARK] not in (VERSION, str(VERSION)):
        raise InputError(f"This record is of version {data[MARK]!s:.20}. Upgrade to read it.")
    try:
        record = msgspec.convert(data, Record, strict=False)
        # Only a share link carries these.
        snapshots = msgspec.convert(data.get("snapshots", ()), tuple[Counts, ...])
    except msgspec.ValidationError as error:
        raise InputError(f"A saved record is damaged: {error}.") from None
    problems = [found for found in record.findings if found.code in CATALOGUE]
    usage = Usage(**{name: getattr(record, name) for name in _SHARED}, problems=problems)
    usage.snapshots = snapshots
    if not all(map(_is_sound, (usage, *usage.parts, *snapshots))):
        raise InputError(f"A saved record is damaged: check {', '.join(BUCKETS)} and details.")
    return usage


def _is_sound(counts: Counts) -> bool:
    numbers = (*counts.buckets, *counts.details.values())
    return counts.details.keys() <= DETAILS.keys() and all(0 <= n < 2**53 for n in numbers)
