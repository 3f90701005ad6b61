"""What a call is billed, and how its vendor says so."""

from typing import Any

from normalizer.counting.writing import written
from normalizer.counts import Counts
from normalizer.formats.dialects.registry import DIALECTS

Json = dict[str, Any]


def counts_for(number: int, dialect: str) -> Counts:
    """The counts of the nth call.

    Each count is well over twice the next smaller one, so no two ways of adding, dropping or
    subtracting them meet, and none goes below 0. Each moves within a range of its own prime width,
    so calls do not repeat.
    """

    def moving(least: int, width: int) -> int:
        return least + number * 211 % width

    fresh, read, write = moving(26_000, 997), moving(7_000, 499), moving(2_300, 101)
    visible, reasoning, part = moving(270, 29), moving(70, 17), moving(800, 53)
    if dialect == "gemini":  # it has no cache write, and alone has a tool-use prompt
        return Counts(fresh, read, 0, visible, reasoning, {"tool_use_prompt": part})
    long_lived = {"anthropic": "cache_write_1h", "openai-responses": "cache_write_12h"}.get(dialect)
    return Counts(fresh, read, write, visible, reasoning, {long_lived: part} if long_lived else {})


def early(counts: Counts) -> Counts:
    """What the first event of a stream states: all the input, and hardly any output."""
    return Counts(*counts.buckets[:3], 3, 0, counts.details)


def usage_object(counts: Counts, dialect: str, tier: str) -> Json:
    """The buckets in a vendor's own fields. OpenAI states the tier outside of this object."""
    words = {"tier": "standard", "speed": tier} if tier == "fast" else {"tier": tier}
    return written(counts, DIALECTS[dialect], **words)
