"""What a call is billed, and how its vendor says so."""

from typing import Any

from normalizer.counts import Counts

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
    fresh, read, write, visible, reasoning = counts.buckets
    if dialect == "anthropic":
        hour = counts.details.get("cache_write_1h", 0)
        return {
            "input_tokens": fresh,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
            "cache_creation": {
                "ephemeral_5m_input_tokens": write - hour,
                "ephemeral_1h_input_tokens": hour,
            },
            "output_tokens": counts.total_output,
            "output_tokens_details": {"thinking_tokens": reasoning},
        } | (
            {"service_tier": "standard", "speed": tier}
            if tier == "fast"
            else {"service_tier": tier}
        )
    if dialect == "gemini":
        tool_use = counts.details.get("tool_use_prompt", 0)
        fields = {
            "promptTokenCount": counts.total_input - tool_use,
            "cachedContentTokenCount": read,
            "toolUsePromptTokenCount": tool_use,
            "candidatesTokenCount": visible,
            "thoughtsTokenCount": reasoning,
            "totalTokenCount": counts.total,
            "serviceTier": tier,
        }
        return {name: value for name, value in fields.items() if value}
    sent, made = ("prompt", "completion") if dialect == "openai-chat" else ("input", "output")
    cache: Json = {"cached_tokens": read, "cache_write_tokens": write}
    if long := counts.details.get("cache_write_12h"):
        cache["cache_write_tokens_details"] = {
            "ttl_30m_tokens": write - long,
            "ttl_12h_tokens": long,
        }
    return {
        f"{sent}_tokens": counts.total_input,
        f"{sent}_tokens_details": cache,
        f"{made}_tokens": counts.total_output,
        f"{made}_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": counts.total,
    }
