"""The record as it is saved. Every release reads every earlier version."""

from collections.abc import Container
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from typing import Any

import msgspec

from normalizer.counts import BUCKETS, DETAILS, Counts
from normalizer.errors import InputError
from normalizer.findings import CATALOGUE, Finding
from normalizer.privacy import saved_tags, without_secret, without_text
from normalizer.record import Part, Usage

MARK = "llm_usage_record"
VERSION = 1


class Record(msgspec.Struct):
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
    input_fresh: int = -1  # a record without a count is damaged
    input_cache_read: int = -1
    input_cache_write: int = -1
    output_visible: int = -1
    output_reasoning: int = -1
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
DERIVED = ("total_input", "total_output", "cost", "currency", "unpriced")  # only ever written
NESTED = ("details", "parts", "tags", "beside", "findings", "raw", "siblings")
_fields_of = attrgetter(
    *("problems" if n == "findings" else n for n in Record.__struct_fields__[1:])
)


def to_stored(
    usage: Usage, findings: list[Finding] | None = None, named: Container[str] = ()
) -> Record:
    """The wrong sums follow from the counts, so by default they are not saved."""
    record = Record(VERSION, *_fields_of(usage))
    record.findings = usage.problems if findings is None else findings
    record.tags, record.raw = saved_tags(usage, named), without_text(usage.raw)
    record.model, record.provider = without_secret(usage.model), without_secret(usage.provider)
    record.served_model = without_secret(usage.served_model)
    record.siblings = usage.siblings and without_text(usage.siblings)
    return record


def as_dict(usage: Usage) -> dict[str, Any]:
    # By way of JSON, which has no NaN and no tuples. `raw` can hold an SDK's objects.
    text = msgspec.json.encode(to_stored(usage), enc_hook=lambda _: "(object)")
    return msgspec.json.decode(text, type=dict[str, Any])


def from_stored(data: dict[str, Any]) -> Usage:
    if data[MARK] not in (VERSION, str(VERSION)):
        version = (
            f"version {data[MARK]!s:.9}" if str(data[MARK]).isdecimal() else "an unknown version"
        )
        raise InputError(f"This record is of {version}. Upgrade to read it.")
    try:
        # A flat record has the nested fields as JSON, and an empty text for what is unknown.
        whole = {
            name: msgspec.json.decode(value) if name in NESTED and type(value) is str else value
            for name, value in data.items()
            if value != "" and value is not None
        }
        record = msgspec.convert(whole, Record, strict=False)
        # Only a share link carries these.
        snapshots = msgspec.convert(whole.get("snapshots", ()), tuple[Counts, ...])
    except msgspec.DecodeError as error:
        raise InputError(f"A saved record is damaged: {error}.") from None
    problems = [found for found in record.findings if found.code in CATALOGUE]
    usage = Usage(**{name: getattr(record, name) for name in _SHARED}, problems=problems)
    usage.snapshots = snapshots
    if "total_input" in data:
        usage.tags |= _tag_columns(whole, usage.tags)
    if not all(map(_is_sound, (usage, *usage.parts, *snapshots))):
        raise InputError(f"A saved record is damaged: check {', '.join(BUCKETS)} and details.")
    return usage


def _tag_columns(row: dict[str, Any], tags: dict[str, str]) -> dict[str, str]:
    """Those of a flat record that the user has edited or added. A table may respell the others."""
    names = {name.lower().replace(" ", "_").replace("-", "_"): name for name in tags}
    edited = {}
    for column in row.keys() - {*Record.__struct_fields__, *DERIVED}:
        name = (
            column
            if column in tags
            else names.get(column) or names.get(column.removeprefix("tag_"), column)
        )
        if (
            type(text := row[column]) is str
            and text.removeprefix("'") != tags.get(name)
            and "\\u" not in text
        ):
            edited[name] = text
    return edited


def _is_sound(counts: Counts) -> bool:
    numbers = (*counts.buckets, *counts.details.values())
    return counts.details.keys() <= DETAILS.keys() and all(0 <= n < 2**53 for n in numbers)
