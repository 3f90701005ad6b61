"""For each finding, a text that must raise it and a near miss that must not."""

import json
from typing import Any


def _lines(*objects: Any) -> str:
    return "\n".join(map(json.dumps, objects))


def _chat(sent: int = 100, made: int = 50, total: int | None = 150, **more: Any) -> dict[str, Any]:
    return {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": total, **more}


def _claude(read: int = 0, write: int = 0, **more: Any) -> dict[str, Any]:
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    return {"input_tokens": 100, "output_tokens": 50, **cache, **more}


def _gemini(**more: Any) -> dict[str, Any]:
    return {"promptTokenCount": 100, "candidatesTokenCount": 50, **more}


def _vercel(**more: Any) -> dict[str, Any]:
    return {"inputTokens": 100, "outputTokens": 50, **more}


def _cached(tokens: int) -> dict[str, Any]:
    return {"prompt_tokens_details": {"cached_tokens": tokens}}


def _reasoned(tokens: int) -> dict[str, Any]:
    return {"completion_tokens_details": {"reasoning_tokens": tokens}}


def _split(short: int, hour: int) -> dict[str, Any]:
    return {
        "cache_creation": {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": hour}
    }


def _stream(start: dict[str, Any], *updates: dict[str, Any]) -> str:
    deltas = ({"type": "message_delta", "usage": update} for update in updates)
    return _lines({"type": "message_start", "message": {"usage": start}}, *deltas)


def _image_tool(tokens: int) -> dict[str, Any]:
    usage = {"input_tokens": 9, "output_tokens": 9, "input_tokens_details": {}}
    return {
        "usage": usage,
        "tool_usage": {"image_gen": {"input_tokens": 0, "output_tokens": tokens}},
    }


def _span(name: str, parent: str | None, tokens: int) -> dict[str, Any]:
    usage = {"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 5}
    return {"traceId": "t", "spanId": name, "parentSpanId": parent, "attributes": usage}


_ROW = {"PromptTokens": 100, "CompletionTokens": 50}
_REQUEST = _chat(request_id="r", request_created_at="2026-09-21T12:00:00Z")


def _cost_state(sent: int) -> dict[str, Any]:
    counts = {"inputTokens": sent, "outputTokens": 50, "cacheReadInputTokens": 0}
    return {"type": "cost-state", "sessionId": "s", "modelUsage": {"claude-x": counts}}


_MESSAGE = {"id": "msg_a", "model": "claude-x", "stop_reason": "end_turn", "usage": _claude()}
_TURN = {"type": "assistant", "isSidechain": False, "sessionId": "s", "message": _MESSAGE}
_JOB = {"request_id": "job-a", "usage": _chat()}
_LAST_CHUNK = {
    "object": "chat.completion.chunk",
    "model": "gpt-x",
    "choices": [{"finish_reason": "stop"}],
}
_OTEL = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 50}
_PASS = {"type": "message", "input_tokens": 100, "output_tokens": 50}
_BREAKDOWN = [{"modality": "TEXT", "tokenCount": 40}]
_STREAMED = _stream(_claude(output_tokens=1), {"output_tokens": 50})

# An object, or text. The provider-mismatch pair is read with the provider named as OpenAI.
TRIGGERS: dict[str, tuple[Any, Any]] = {
    "negative-count": (_chat(100, -1, 99), _chat(100, 0, 100)),
    "cache-exceeds-input": (_chat(**_cached(101)), _chat(**_cached(100))),
    "reasoning-exceeds-output": (_chat(**_reasoned(51)), _chat(**_reasoned(50))),
    "write-split-mismatch": (_claude(0, 30, **_split(10, 21)), _claude(0, 30, **_split(10, 20))),
    "fresh-mismatch": (
        _chat(prompt_cache_hit_tokens=60, prompt_cache_miss_tokens=41),
        _chat(prompt_cache_hit_tokens=60, prompt_cache_miss_tokens=40),
    ),
    "total-too-small": (_chat(total=149), _chat()),
    "total-gap": (
        _gemini(thoughtsTokenCount=7, toolUsePromptTokenCount=3, totalTokenCount=161),
        _gemini(thoughtsTokenCount=7, toolUsePromptTokenCount=3, totalTokenCount=160),
    ),
    "gap-read-as-reasoning": (
        {"model": "gemini-x", "usage": _chat(total=190)},
        {"model": "other-x", "usage": _chat(total=190)},
    ),
    "cache-undecided": (
        _vercel(cachedInputTokens=60),
        {"provider": "openai", "usage": _vercel(cachedInputTokens=60)},
    ),
    "reasoning-undecided": (_chat(total=None, **_reasoned(20)), _chat(**_reasoned(20))),
    "unusual-reading": (
        _gemini(thoughtsTokenCount=20, totalTokenCount=150),
        _gemini(thoughtsTokenCount=20, totalTokenCount=170),
    ),
    "settled-by-size": (_vercel(cachedInputTokens=101), _vercel(cachedInputTokens=100)),
    "read-by-words": (_chat(promptCacheReads=9), _chat(**_cached(9))),
    "prose-left-out": (
        "It shows 9 input, 2 output. {input_tokens: 5, output_tokens: 2}",
        "It shows more. {input_tokens: 5, output_tokens: 2}",
    ),
    "estimated": ({"tokenUsageEstimate": _chat()}, {"tokenUsage": _chat()}),
    "missing-count": (
        {"input_tokens": 0, "output_tokens": 5},
        {"input_tokens": 5, "output_tokens": 0},
    ),
    "no-counts": (_lines(_chat(), {"usage": {"seconds": 4}}), _lines(_chat(), _chat(0, 0, 0))),
    "cache-from-breakdown": (
        _gemini(cacheTokensDetails=_BREAKDOWN),
        _gemini(cacheTokensDetails=_BREAKDOWN, cachedContentTokenCount=40),
    ),
    "copies-differ": (
        _chat(cache_read_input_tokens=41, **_cached(40)),
        _chat(cache_read_input_tokens=40, **_cached(40)),
    ),
    "unknown-field": (_chat(novel_tokens=1), _chat(novel_tokens=0)),
    "outside-buckets": (_chat(citation_tokens=1), _chat(citation_tokens=0)),
    "lower-bound": (
        {"input_tokens": 9, "output_tokens": 9, "details": {}, "unmeasured_requests": 1},
        {"input_tokens": 9, "output_tokens": 9, "details": {}, "unmeasured_requests": 0},
    ),
    "cache-not-logged": (_ROW | {"CorrelationId": "c", "SequenceNumber": 0}, _ROW),
    "reasoning-not-logged": (_REQUEST, _REQUEST | {"reasoning_tokens": 0}),
    "unnamed-model": (_image_tool(1), _image_tool(0)),
    "provider-mismatch": (_claude(), _chat()),
    "elided": (
        "{prompt_tokens: 9, completion_tokens: 9, prompt_tokens_details: [Object]}",
        "{choices: [Object], usage: {prompt_tokens: 9, completion_tokens: 9}}",
    ),
    "cut-off": (_stream(_claude()), _STREAMED),
    "stale-write-split": (
        _stream(_claude(0, 30, **_split(30, 0)), _claude(0, 31)),
        _stream(_claude(0, 30, **_split(30, 0)), _claude(0, 30)),
    ),
    "maybe-repeated": (_lines(_chat(), _chat()), _lines(_chat(), _chat(101, 50, 151))),
    "maybe-distinct": (_lines(*[_JOB] * 3), _lines(*[_JOB] * 2)),
    "not-added": (
        {"usage": _chat(), "total_usage": _chat(300, 50, 350)},
        {"usage": _chat(), "total_usage": _chat()},
    ),
    "unknown-line": (
        _lines(_TURN, _TURN | {"type": "novel", "usage": _claude(1)}),
        _lines(_TURN, _TURN | {"type": "user", "usage": _claude(1)}),
    ),
    "calls-missing": (_lines(_TURN, _cost_state(101)), _lines(_TURN, _cost_state(100))),
    "no-usage-sent": (
        _lines(_LAST_CHUNK | {"id": "chatcmpl-a"}, {"id": "chatcmpl-b", "usage": _chat()}),
        _lines(_LAST_CHUNK | {"id": "chatcmpl-b"}, {"id": "chatcmpl-b", "usage": _chat()}),
    ),
    "unreadable-time": (
        {"time": 12, "usage": _chat()},
        {"time": "2026-09-01", "usage": _chat()},
    ),
    "settled-by-total": (_chat(total=170, **_reasoned(20)), _chat(**_reasoned(20))),
    "cache-by-convention": (_OTEL | {"gen_ai.usage.cache_read_tokens": 60}, _OTEL),
    "input-near-cache": (_claude(5_000, input_tokens=5_002), _claude(5_000, input_tokens=6_000)),
    "cache-counted-twice": (_chat(**_cached(1)), _claude(1)),
    "cache-dropped": (_claude(1), _chat(**_cached(1))),
    "cache-subtracted": (_claude(1), _claude()),
    "tool-use-dropped": (_gemini(toolUsePromptTokenCount=1), _gemini(toolUsePromptTokenCount=0)),
    "reasoning-counted-twice": (_chat(**_reasoned(1)), _gemini(thoughtsTokenCount=1)),
    "reasoning-dropped": (_gemini(thoughtsTokenCount=1), _chat(**_reasoned(1))),
    "reasoning-subtracted": (_gemini(thoughtsTokenCount=1), _gemini()),
    "write-added-to-its-split": (_claude(0, 30, **_split(30, 0)), _claude(0, 30)),
    "copies-added": (_chat(cache_read_input_tokens=9, **_cached(9)), _chat(**_cached(9))),
    "passes-dropped": (
        _claude(iterations=[_PASS, _PASS | {"type": "compaction"}]),
        _claude(iterations=[_PASS]),
    ),
    "output-from-total": (_gemini(toolUsePromptTokenCount=9, totalTokenCount=159), _chat()),
    "snapshots-summed": (_STREAMED, _claude()),
    "first-snapshot-kept": (_STREAMED, _stream(_claude(), {"output_tokens": 50})),
}

# Mistakes that are named only for a dashboard's number: the text, and that number.
SHOWN: dict[str, tuple[Any, int]] = {
    "cache-reads-counted-twice": (
        _chat(cache_read_input_tokens=60, cache_creation_input_tokens=7),
        160,
    ),
    "cache-writes-counted-twice": (
        _chat(cache_read_input_tokens=60, cache_creation_input_tokens=7),
        107,
    ),
    "cache-reads-dropped": (_claude(60, 7), 107),
    "cache-writes-dropped": (_claude(60, 7), 160),
    "snapshots-maxed": (_stream(_claude(input_tokens=900), _claude(60, input_tokens=7)), 960),
    "parents-counted": (_lines(_span("a", "p", 30), _span("p", None, 30)), 60),
    "missing-read-as-zero": (_gemini(cacheTokensDetails=_BREAKDOWN), 0),
    "negative-passed-on": (_chat(**_reasoned(58)), -8),
}

# Text, and words that its refusal must hold.
BAD_INPUTS = {
    "empty text": ("", "empty"),
    "broken JSON": ('{"input_tokens": 5, "output_tokens": }', "line 1"),
    "no usage": ('{"hello": "world"}', "No usage"),
    "a boolean count": ('{"input_tokens": true, "output_tokens": 5}', "boolean"),
    "a fractional count": ('{"input_tokens": 1.5, "output_tokens": 5}', "whole number"),
    "an absurd count": ('{"input_tokens": 1e30, "output_tokens": 5}', "limit"),
    "a total alone": ('{"total_tokens": 12}', "total alone"),
}
