"""Containers whose wrapper changes what the usage inside them means."""

import base64
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from normalizer.containers import spans
from normalizer.containers.encoded import decoded
from normalizer.containers.layout import may_be_tag
from normalizer.containers.request import Kin, Node, Request, Search, at
from normalizer.errors import InputError
from normalizer.formats.dialects.registry import SIGN_KEYS
from normalizer.formats.providers import provider_at, provider_named
from normalizer.stored import MARK, from_stored

# A container returns the requests in a node that has its sign, or None if it is something else.
Container = Callable[[Node, Search], list[Request] | None]


_OBSERVATION_KEYS = ("startTime", "start_time", "usageDetails", "usage_details", "traceId")


def _with(requests: list[Request], **facts: Any) -> list[Request]:
    for request in requests:
        request.facts |= {fact: value for fact, value in facts.items() if value}
    return requests


def _batch_result(node: Node, search: Search) -> list[Request] | None:
    """No vendor's reply says that it ran in a batch. Only the wrapper does."""
    in_openai_form = at(node, "response", "status_code") and at(node, "response", "body")
    in_anthropic_form = at(node, "result", "type")
    return _with(search(node), tier="batch") if in_openai_form or in_anthropic_form else None


def _gemini_batch_result(node: Node, search: Search) -> list[Request] | None:
    if "key" in node and not {"key", "response", "request", "status", "metadata"} >= node.keys():
        return None
    requests = search(node)
    is_googles = all(_dialect(found) in ("gemini", "vercel-4") for found in requests)
    return _with(requests, tier=is_googles and "batch")


def _dialect(request: Request) -> str:
    return request.views[0].dialect.name if request.views else ""


def _own_report(node: Node, search: Search) -> list[Request] | None:
    """A row of this tool's report, saved among the logs that it sums."""
    return []


def _batch_summary(node: Node, search: Search) -> list[Request] | None:
    """A batch's own usage repeats the sum of its result file."""
    return [] if node.get("object") == "batch" else None


def _bedrock_log(node: Node, search: Search) -> list[Request] | None:
    if node.get("schemaType") != "ModelInvocationLog":
        return None
    about: Node = {
        key: node[key] for key in ("timestamp", "modelId", "requestId", "region") if key in node
    }
    about["tags"] = node.get("requestMetadata")
    # The counts stand twice. Only the body splits the writes by lifetime.
    requests = search({**about, "body": at(node, "output", "outputBodyJson")})
    if not requests:
        sides = [side for key in ("input", "output") if isinstance(side := node.get(key), dict)]
        counts = {k: v for side in sides for k, v in side.items() if k.endswith("TokenCount")}
        requests = search({**about, "usage": counts})
    return _with(requests, provider="bedrock", id=node.get("requestId"))


def _claude_code(node: Node, search: Search) -> list[Request] | None:
    if at(node, "message", "model") == "<synthetic>":
        return []
    requests = search(node)
    for request in requests:
        request.provisional = bool(node.get("isSidechain"))
    return requests


def _claude_agent(node: Node, search: Search) -> list[Request] | None:
    """The closing result of a run repeats every message of its session."""
    is_result = "usage" in node and ("num_turns" in node or node.get("type") == "result")
    is_result = is_result or "modelUsage" in node
    if not (is_result or "parent_tool_use_id" in node or node.get("type") == "assistant"):
        return None
    requests = search(node)
    session = node.get("session_id")
    for request in requests:
        if _dialect(request) in ("anthropic", "claude-agent"):
            if is_result:
                request.summed = request.provisional = True
                request.facts["id"] = session
            if session:
                request.kin = Kin("run", str(session), "result" if is_result else "assistant", None)
    return requests


def _litellm_log(node: Node, search: Search) -> list[Request] | None:
    """LiteLLM answered from its own cache, so no provider billed anything."""
    is_litellm = not node.keys().isdisjoint(("spend", "response_cost"))
    return [] if is_litellm and str(node.get("cache_hit")).lower() == "true" else None


def _langfuse(node: Node, search: Search) -> list[Request] | None:
    """Only generations and embeddings are calls. Other observations repeat them, or hold zeros."""
    is_exported = not node.keys().isdisjoint(_OBSERVATION_KEYS)
    others = ("SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "GUARDRAIL")
    return [] if node.get("type") in others and is_exported else None


def _interaction_step(node: Node, search: Search) -> list[Request] | None:
    """A Gemini interaction's steps carry running counts, which its closing event repeats."""
    if not str(node.get("event_type")).startswith(("step.", "content.")):
        return None
    return [request for request in search(node) if _dialect(request) != "gemini-interactions"]


def _http_exchange(node: Node, search: Search) -> list[Request] | None:
    """Beside a status code, `text` and `content` are a whole reply, not generated text."""
    if "text" not in node and "content" not in node:
        return None
    if not isinstance(node.get("status_code") or node.get("status"), int):
        return None
    body = node.get("text") or node.get("content")
    return search(node) or search({"body": body})


def _har_entry(node: Node, search: Search) -> list[Request] | None:
    if not at(node, "request", "url") or not isinstance(at(node, "response", "content"), dict):
        return None
    host, _, path = str(at(node, "request", "url")).partition("://")[2].partition("/")
    path = unquote(path.partition("?")[0])
    text = at(node, "response", "content", "text")
    if not isinstance(text, str) or re.search(r"count.?tokens|input_tokens$", path, re.I):
        return []
    if at(node, "response", "content", "encoding") == "base64":
        try:
            text = base64.b64decode(text).decode(errors="replace")
        except ValueError:
            raise InputError("A body that is marked as base64 is not.") from None
    if not text.lstrip().startswith(("{", "[", "data:", "event:")):
        return []
    model = re.search(r"model/(.+)/(?:converse|invoke)|/models/([^/:]+):", path)
    entry = {"timestamp": node["startedDateTime"], "body": decoded(text)}
    return _with(
        search(entry),
        provider=provider_at(host),
        model=model and (model[1] or model[2]),
    )


def _vercel_result(node: Node, search: Search) -> list[Request] | None:
    """Its metadata is filed under the provider's name, which decides what the counts mean."""
    metadata = node["providerMetadata"]
    providers = list(metadata) if isinstance(metadata, dict) else []
    return _with(search(node), provider=providers and provider_named(providers[0]))


def _older_vercel_result(node: Node, search: Search) -> list[Request] | None:
    return search({key.removeprefix("experimental_"): value for key, value in node.items()})


def _vercel_steps(node: Node, search: Search) -> list[Request] | None:
    """In some versions, a result's own usage is only that of its last step."""
    steps = node["steps"]
    if "totalUsage" in node or "usage" not in node or not isinstance(steps, list) or len(steps) < 2:
        return None
    return search({**node, "usage": None}) if at(steps[-1], "usage") == node["usage"] else None


def _stored_record(node: Node, search: Search) -> list[Request] | None:
    return [Request([], stored=from_stored(node))]


CONTAINERS: dict[str, Container] = {
    MARK: _stored_record,
    "unpriced_requests": _own_report,
    "custom_id": _batch_result,
    **dict.fromkeys(
        ("key", "processed_time", "inlinedResponses", "inlined_responses"), _gemini_batch_result
    ),
    "input_file_id": _batch_summary,
    "schemaType": _bedrock_log,
    "isSidechain": _claude_code,
    "session_id": _claude_agent,
    "num_turns": _claude_agent,
    "cache_hit": _litellm_log,
    "traceId": _langfuse,
    "trace_id": _langfuse,
    "event_type": _interaction_step,
    "startedDateTime": _har_entry,
    "steps": _vercel_steps,
    "providerMetadata": _vercel_result,
    "experimental_providerMetadata": _older_vercel_result,
    "gen_ai": spans.read_nested_attributes,
    "scopeSpans": spans.read_export,
    "attributes": spans.read_span,
    "status_code": _http_exchange,
    "status": _http_exchange,
}

# Keys that the containers and the readers of streams look for, beside the signs above.
_ALSO_READ = ("spend", "response_cost", "parent_tool_use_id", "spanId", "span_id", "parent_id")


def is_only_a_tag(key: str) -> bool:
    """Whether an object means the same with and without a plain value under this key."""
    is_read = key in CONTAINERS or key in _ALSO_READ or key in SIGN_KEYS or key.startswith("server")
    return may_be_tag(key) and not is_read
