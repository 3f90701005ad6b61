"""From a usage object's fields to five buckets. The only place that subtracts and clamps."""

from typing import Any

from normalizer.counting.gather import gather
from normalizer.counting.placing import Beside, Choice, Stated, gap_in_total, place
from normalizer.findings import counted, equation, finding
from normalizer.formats.dialects.table import Dialect
from normalizer.formats.providers import declared
from normalizer.record import Usage

_LIFETIMES = ("write_short", "cache_write_1h", "cache_write_12h")
_MODALITIES = ("audio", "image", "video")
_CACHED_PARTS = ("cache_read_other", *(f"cache_read_{modality}" for modality in _MODALITIES))
_AS_STATED = ("cache_write_1h", "cache_write_12h", "citation", "web_searches", "file_searches")
_BASIC = frozenset(
    {"input", "output", "total", "read", "write", "reasoning", "tier", "region", "speed", "passes"}
)


def state(usage: dict[str, Any], dialect: Dialect) -> Stated:
    stated = Stated(dialect, usage, {}, [])
    stated.found = gather(usage, dialect, stated.problems)
    return stated


def settle(stated: Stated, provider: str | None, choice: Choice) -> Usage:
    """The record of one usage object, without anything that its envelope says."""
    found = stated.found
    itemised = not _BASIC.issuperset(found)
    if itemised:
        _complete(stated)
    beside = place(stated, provider, choice)

    read, write, reasoning = found.get("read", 0), found.get("write", 0), found.get("reasoning", 0)
    fresh, visible = found.get("input", 0), found.get("output", 0)
    if "read" not in beside:
        fresh -= read
    if "write" not in beside:
        fresh -= write
    if "reasoning" not in beside:
        visible -= reasoning
    record = Usage(fresh, read, write, visible, reasoning, beside=beside, problems=stated.problems)
    if fresh < 0 or visible < 0:
        _clamp(record, stated)
    if itemised:
        _itemise(record, stated)
    if "total" in found and (gap := gap_in_total(stated, beside)):
        _report_gap(record, stated, gap, provider)
    if "input" not in found or "output" not in found:
        _report_missing(record, stated)
    elif not record.total_input and record.total_output and not stated.dialect.speaks_first:
        message = f"{stated.name('input')} is 0, but no call has output without input. It was lost."
        stated.problems.append(finding("missing-count", message))
    return record


def _complete(stated: Stated) -> None:
    """Fill each count that is stated only through its parts, and check those that are both."""
    found = stated.found
    if "raw_reasoning" in found:
        found["reasoning"] = min(found["raw_reasoning"], found.get("output", 0))
    if "whole_input" in found:
        found["input"] = found["whole_input"]
    if "more_image" in found:
        found["more_input"] = found["input_image"] = found["more_image"]
    for headline in ("input", "output"):
        if f"more_{headline}" in found:
            found[headline] = found.get(headline, 0) + found[f"more_{headline}"]
    if not found.keys().isdisjoint(_LIFETIMES):
        split, write = stated.sum_of(_LIFETIMES), found.get("write")
        # Frameworks set the write count to 0 once they have split it.
        if write is None or (stated.dialect.framework and not write):
            found["write"] = split
        elif split != write and (split > write or "write_short" in found):
            message = f"The writes by lifetime do not add up to {stated.name('write')}."
            arithmetic = f"{equation(*(found.get(role, 0) for role in _LIFETIMES))} ≠ {write:,}"
            problem = finding("write-split-mismatch", message, arithmetic, abs(split - write))
            stated.problems.append(problem)
    if (cached := stated.sum_of(_CACHED_PARTS)) and not found.get("read"):
        found["read"] = cached
        message = f"{stated.name('read')} is missing or 0, so the sum of its breakdown is used."
        arithmetic = equation(*(found.get(role, 0) for role in _CACHED_PARTS))
        stated.problems.append(finding("cache-from-breakdown", message, arithmetic, cached))


def _clamp(record: Usage, stated: Stated) -> None:
    for bucket, headline, parts, code in (
        ("input_fresh", "input", ("read", "write"), "cache-exceeds-input"),
        ("output_visible", "output", ("reasoning",), "reasoning-exceeds-output"),
    ):
        if (left := getattr(record, bucket)) < 0:
            inside = [role for role in parts if role not in record.beside]
            message = (
                f"{stated.name(headline)} is smaller than {stated.name(*inside)}, which it should "
                "hold. What is left is taken as 0, and the other counts stay as reported."
            )
            terms = [-stated.found.get(role, 0) for role in inside]
            arithmetic = equation(stated.found.get(headline, 0), *terms)
            stated.problems.append(finding(code, message, arithmetic, -left))
            record.clamped[bucket] = left
            setattr(record, bucket, 0)


def _itemise(record: Usage, stated: Stated) -> None:
    found, beside = stated.found, record.beside
    if "fresh" in found and not record.clamped and found["fresh"] != record.input_fresh:
        message = f"{stated.name('fresh')} is not {stated.name('input')} less the cache."
        arithmetic = f"{found['fresh']:,} ≠ {record.input_fresh:,}"
        difference = abs(found["fresh"] - record.input_fresh)
        stated.problems.append(finding("fresh-mismatch", message, arithmetic, difference))
    if "input_audio" in beside:
        record.input_fresh += found.get("input_audio", 0)
    if "output_audio" in beside:
        record.output_visible += found.get("output_audio", 0)
    details = _by_modality(record, found)
    if "tool_use" in found:
        details["tool_use_prompt"] = found["tool_use"]
        if "tool_use" in beside:
            record.input_fresh += found["tool_use"]
    for role in _AS_STATED:
        if role in found:
            count = found[role]
            details[role] = min(count, record.input_cache_write) if role in _LIFETIMES else count
    record.details = {name: count for name, count in details.items() if count}
    if "citation" in record.details:
        message = f"{stated.name('citation')} is billed at a rate of its own and is in no bucket."
        count = found["citation"]
        stated.problems.append(finding("outside-buckets", message, f"{count:,}", count))
    if found.get("unmeasured"):
        message = f"{stated.name('unmeasured')} shows calls that these counts leave out."
        stated.problems.append(finding("lower-bound", message))
    record.summed = "calls" in found and found["calls"] > 1


def _by_modality(record: Usage, found: dict[str, Any]) -> dict[str, int]:
    """Each modality's share of each bucket. Vendors count cached audio in the input's audio too."""
    details = {}
    fresh, read, visible = record.input_fresh, record.input_cache_read, record.output_visible
    for modality in _MODALITIES:
        sent, cached, made = f"input_{modality}", f"cache_read_{modality}", f"output_{modality}"
        if sent in found or cached in found:
            whole = found.get(sent, 0)
            details[sent] = min(max(whole - found.get(cached, 0), 0), fresh)
            details[cached] = min(found.get(cached, whole - details[sent]), read)
            fresh -= details[sent]
            read -= details[cached]
        if made in found:
            details[made] = min(found[made], visible)
            visible -= details[made]
    return details


def _report_gap(record: Usage, stated: Stated, gap: int, provider: str | None) -> None:
    if any(problem.code == "negative-count" for problem in stated.problems):
        return
    found = stated.found
    arithmetic = equation(*_against_total(found, record.beside))
    total = stated.name("total")
    if gap < 0 and found["total"]:
        message = f"{total} is {-gap:,} less than the counts that it should sum."
        stated.problems.append(finding("total-too-small", message, arithmetic, -gap))
    elif gap < 0:
        message = f"{total} is 0, so there is nothing to check the other counts against."
        stated.problems.append(finding("total-gap", message))
    elif (
        declared(provider).hides_reasoning
        and not stated.dialect.provider
        and "reasoning" not in found
    ):
        record.output_reasoning = gap
        record.beside += ("reasoning",)
        message = (
            f"Gemini lists its thoughts only in {total} here, so the gap is read as reasoning."
        )
        stated.problems.append(finding("gap-read-as-reasoning", message, arithmetic, gap))
    else:
        record.details["unassigned"] = gap
        message = (
            f"{total} holds {counted(gap, 'token')} that no field accounts for. That could be "
            "reasoning or cache, so it is in no bucket."
        )
        stated.problems.append(finding("total-gap", message, arithmetic, gap))


def _against_total(found: dict[str, Any], beside: Beside) -> list[int]:
    return [found["total"], *(-found.get(role, 0) for role in ("input", "output", *beside))]


def _report_missing(record: Usage, stated: Stated) -> None:
    found = stated.found
    if "input" not in found and "output" not in found and not record.total:
        if "unassigned" not in record.details:
            record.details["unmetered"] = 1
        message = (
            "A total alone cannot be split into input and output."
            if "total" in found
            else "No input or output tokens are reported. The call may be billed by the second or "
            "by the item, or it may have been blocked."
        )
        if unknown := [problem.field for problem in stated.problems if problem.field]:
            message = f"No field here is a known input or output count: {', '.join(unknown[:5])}."
        stated.problems[:] = [finding("no-counts", message, tokens=found.get("total", 0))]
    elif "total" not in found and not (stated.dialect.omits_zeros and "input" in found):
        missing = stated.name("output" if "input" in found else "input")
        message = f"{missing} is not reported. It counts as 0, so the total is only a floor."
        stated.problems.append(finding("missing-count", message))
