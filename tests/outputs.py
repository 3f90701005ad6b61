"""Lines of the outputs that the lab cannot make, written from each one's convention."""

import json

from tests.emitters import Call, anthropic

NOON, NOON_MS = "2026-09-21T12:00:00Z", 1_789_992_000_000
NO_REFERENCE = "00000000-0000-0000-0000-000000000000"


def at(number):
    return f"2026-09-21T12:{number // 60:02}:{number % 60:02}.250Z"


def cline_task(c, n=0, say="api_req_started", provider="anthropic", **more):
    counts = {"tokensIn": c.fresh, "tokensOut": c.made, "cacheWrites": c.write}
    text = {"request": "Go on.", **counts, "cacheReads": c.read, "cost": 0.25} | more
    line = {"ts": NOON_MS + 1_000 * n, "type": "say", "say": say, "text": json.dumps(text)}
    return line | {"modelInfo": {"providerId": provider, "modelId": "m"}}


def kimi_status(c, n=0, depth=0):
    usage = {"input_other": c.fresh, "output": c.made, "input_cache_read": c.read}
    payload = {"token_usage": usage | {"input_cache_creation": c.write}}
    event = {"type": "StatusUpdate", "payload": payload | {"message_id": f"chatcmpl-{n:020}"}}
    for _ in range(depth):
        event = {"type": "SubagentEvent", "payload": {"agent_id": "a", "event": event}}
    return {"timestamp": NOON_MS / 1_000 + n, "message": event}


def amp_message(c, n=0):
    usage = {"model": "m", "timestamp": at(n), "inputTokens": c.fresh, "outputTokens": c.made}
    usage |= {"cacheReadInputTokens": c.read, "cacheCreationInputTokens": c.write}
    return {"role": "assistant", "messageId": n, "usage": usage | {"totalInputTokens": c.sent}}


def amp(c, n=0):
    return {"v": 3, "id": f"T-{n}", "messages": [amp_message(c, n)]}


def helicone(c, n=0, **more):
    return {
        "request_id": f"5b1c9a7e-0000-4000-8000-{n:012}",
        "request_created_at": at(n),
        "response_status": 200,
        "request_model": "m",
        "provider": "OPENAI",
        "prompt_tokens": c.fresh,
        "prompt_cache_read_tokens": c.read,
        "prompt_cache_write_tokens": c.write,
        "completion_tokens": c.visible,
        "reasoning_tokens": c.reasoning,
        "total_tokens": c.fresh + c.visible,
        "cache_reference_id": NO_REFERENCE,
        "request_properties": {"team": "search"},
        "cost": 0.25,
    } | more


def openrouter_row(c, n=0, **more):
    return {
        "generation_id": f"gen-1789992000-a{n:019}",
        "created_at": at(n),
        "cost_total": 0.25,
        "tokens_prompt": c.sent,
        "tokens_completion": c.made,
        "tokens_reasoning": c.reasoning,
        "tokens_cached": c.read,
        "model_permaslug": "acme/m",
        "provider_name": "Google",
        "variant": "standard",
    } | more


def openrouter_generation(c, n=0):
    native = {"prompt": c.sent, "cached": c.read, "completion": c.made, "reasoning": c.reasoning}
    about = {"id": f"gen-1789992000-a{n:019}", "created_at": at(n), "model": "acme/m"}
    about |= {"total_cost": 0.25, "provider_name": "Google"}
    counts = {f"native_tokens_{name}": count for name, count in native.items()}
    return {"data": about | counts | {"tokens_prompt": c.sent + 9, "tokens_completion": c.made + 9}}


def cloudflare(c, n=0, **more):
    return {
        "id": f"01J8Z3K7QW5T9X2M4N6P{n:06}",
        "cached": False,
        "success": True,
        "path": "chat/completions",
        "created_at": at(n),
        "provider": "openai",
        "model": "m",
        "tokens_in": c.sent,
        "tokens_out": c.made,
        "metadata": '{"team":"search"}',
        "cost": 0.25,
    } | more


def azure(c, n=0, **more):
    return {
        "TimeGenerated": at(n),
        "CorrelationId": f"5b1c9a7e-0000-4000-8000-{n:012}",
        "SequenceNumber": 0,
        "RequestId": f"chatcmpl-a{n:020}",
        "DeploymentName": "prod",
        "ModelName": "gpt-5",
        "PromptTokens": c.sent,
        "CompletionTokens": c.made,
        "TotalTokens": c.total,
    } | more


def _message(c, id_):
    return {"id": id_, "role": "assistant", "model": "claude-x", "usage": anthropic(c)}


def bedrock_batch(c, n=0):
    return {"recordId": f"R{n}", "modelInput": {}, "modelOutput": _message(c, f"msg_bdrk_{n:020}")}


def vertex_batch(c, n=0):
    request = {"anthropic_version": "vertex-2023-10-16"}
    return {"custom_id": f"r{n}", "request": request, "response": _message(c, f"msg_vrtx_{n:020}")}


WHOLE = Call(40, 700, 300, 25, 15)
UNSPLIT, UNCACHED = Call(40, 700, 300, 40, 0), Call(1_040, 0, 0, 40, 0)
# Each writer, what it can tell of WHOLE, and the warning that says what it cannot.
WRITERS = {
    cline_task: (UNSPLIT, None),
    kimi_status: (UNSPLIT, None),
    amp: (UNSPLIT, None),
    helicone: (WHOLE, None),
    openrouter_row: (Call(340, 700, 0, 25, 15), None),
    openrouter_generation: (Call(340, 700, 0, 25, 15), None),
    cloudflare: (UNCACHED, "cache-not-logged"),
    azure: (UNCACHED, "cache-not-logged"),
    bedrock_batch: (WHOLE, None),
    vertex_batch: (WHOLE, None),
}
