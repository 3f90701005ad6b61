"""Each API's reply to a call: one body, or the events of a stream."""

import json
import secrets
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from normalizer.counts import Counts
from normalizer.stand_in.bill import Json, early, usage_object

Events = Iterator[Json | str]


class Served(Struct):
    request: Json
    dialect: str
    id: str
    time: datetime
    model: str
    tier: str
    streamed: bool
    counts: Counts
    text: str = "This is a made-up reply."
    tool: tuple[str, Json] | None = None  # a name and arguments, to call in place of the text
    tags: dict[str, str] = {}

    def usage(self, counts: Counts | None = None) -> Json:
        return usage_object(counts or self.counts, self.dialect, self.tier)


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(14)


def message(call: Served) -> Json:
    block: Json = {"type": "text", "text": call.text}
    if call.tool:
        name, arguments = call.tool
        block = {"type": "tool_use", "id": new_id("toolu_"), "name": name, "input": arguments}
    thinks = (call.request.get("thinking") or {}).get("type") in ("enabled", "adaptive")
    thought = {"type": "thinking", "thinking": "A made-up thought.", "signature": new_id("")}
    return {
        "id": call.id,
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": [thought, block] if thinks else [block],
        "stop_reason": "tool_use" if call.tool else "end_turn",
        "stop_sequence": None,
        "usage": call.usage(),
    }


def message_events(call: Served) -> Events:
    whole, first = message(call), call.usage(early(call.counts))
    del first["output_tokens_details"]
    start: Json = whole | {"content": [], "stop_reason": None, "usage": first}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(whole["content"]):
        keys = [key for key in ("thinking", "signature", "text") if key in block]
        empty: Json = dict.fromkeys(keys, "") or {"input": {}}
        deltas = [{"type": f"{key}_delta", key: block[key]} for key in keys] or [
            {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        ]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    # The tier and the split by lifetime come only at the start.
    last = {key: value for key, value in whole["usage"].items() if "_tokens" in key}
    delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": last}
    yield {"type": "message_stop"}


def _openai(call: Served, kind: str, time_key: str) -> Json:
    tier = {"standard": "default", "provisioned": "scale"}.get(call.tier, call.tier)
    time = {time_key: int(call.time.timestamp())}
    return {"id": call.id, "object": kind, **time, "model": call.model, "service_tier": tier}


def _function(name: str, arguments: Json) -> Json:
    return {"name": name, "arguments": json.dumps(arguments)}


def completion(call: Served) -> Json:
    said: Json = {"role": "assistant", "content": call.text}
    if call.tool:
        used = {"index": 0, "id": new_id("call_"), "type": "function"}
        said |= {"content": None, "tool_calls": [used | {"function": _function(*call.tool)}]}
    choice = {"index": 0, "message": said, "finish_reason": "tool_calls" if call.tool else "stop"}
    return _openai(call, "chat.completion", "created") | {
        "choices": [choice],
        "usage": call.usage(),
    }


def completion_events(call: Served) -> Events:
    [choice] = completion(call)["choices"]
    with_usage = (call.request.get("stream_options") or {}).get("include_usage")
    chunk = _openai(call, "chat.completion.chunk", "created")
    chunk |= {"usage": None} if with_usage else {}
    for delta, reason in ((choice["message"], None), ({}, choice["finish_reason"])):
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    if with_usage:
        yield chunk | {"choices": [], "usage": call.usage()}
    yield "[DONE]"


def response(call: Served) -> Json:
    part = {"type": "output_text", "text": call.text, "annotations": [], "logprobs": []}
    item: Json = {"id": new_id("msg_"), "type": "message", "role": "assistant", "content": [part]}
    if call.tool:
        namespace, _, name = call.tool[0].rpartition(".")
        item = {"id": new_id("fc_"), "type": "function_call", "call_id": new_id("call_")}
        item |= _function(name, call.tool[1]) | ({"namespace": namespace} if namespace else {})
    return _openai(call, "response", "created_at") | {
        "status": "completed",
        "output": [item | {"status": "completed"}],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": call.usage(),
    }


def response_events(call: Served) -> Events:
    whole = response(call)
    [item] = whole["output"]
    at = {"item_id": item["id"], "output_index": 0}
    empty: Json = {"arguments": ""} if call.tool else {"content": []}
    events: dict[str, Json] = {
        "created": {"response": whole | {"status": "in_progress", "output": [], "usage": None}},
        "output_item.added": {"output_index": 0, "item": item | empty | {"status": "in_progress"}},
    }
    if call.tool:
        events["function_call_arguments.delta"] = at | {"delta": item["arguments"]}
        events["function_call_arguments.done"] = at | _function(*call.tool)
    else:
        at["content_index"], [part] = 0, item["content"]
        events["content_part.added"] = at | {"part": part | {"text": ""}}
        events["output_text.delta"] = at | {"delta": call.text, "logprobs": []}
        events["output_text.done"] = at | {"text": call.text, "logprobs": []}
        events["content_part.done"] = at | {"part": part}
    events |= {
        "output_item.done": {"output_index": 0, "item": item},
        "completed": {"response": whole},
    }
    for number, (kind, fields) in enumerate(events.items()):
        yield {"type": f"response.{kind}", "sequence_number": number} | fields


def content(call: Served) -> Json:
    part: Json = {"text": call.text}
    if call.tool:
        part = {"functionCall": {"name": call.tool[0], "args": call.tool[1]}}
    said = {"role": "model", "parts": [part]}
    return {
        "candidates": [{"content": said, "finishReason": "STOP", "index": 0}],
        "usageMetadata": call.usage(),
        "modelVersion": call.model,
        "responseId": call.id,
    }


def content_events(call: Served) -> Events:
    whole = content(call)
    [candidate] = whole["candidates"]
    first = {"content": candidate["content"], "index": 0}
    yield whole | {"candidates": [first], "usageMetadata": call.usage(early(call.counts))}
    yield whole | {
        "candidates": [candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}]
    }
