"""Containers whose wrapper changes what the usage inside them means."""

import base64
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from normalizer.containers import spans
from normalizer.containers.encoded import decoded
from normalizer.containers.providers import provider_at
from normalizer.containers.request import Kin, Node, Request, Search, at
from normalizer.errors import InputError
from normalizer.stored import MARK, from_stored

# A container returns the requests in a node that has its sign, or None if it is something else.
Container = Callable[[Node, Search], list[Request] | None]


def _with(requests: list[Request], **facts: Any) -> list[Request]:
    for request in requests:
        request.facts |= {fact: value for fact, value in facts.items() if value}
    return requests


def _batch_result(node: Node, search: Search) -> list[Request] | None:
    """No vendor's reply says that it ran in a batch. Only the wrapper does."""
    if "key" in node and not {"key", "response", "request", "status", "metadata"} >= node.keys():
        return None
    if node.keys().isdisjoint(("response", "result", "inlinedResponses", "inlined_responses")):
        return None
    return _with(search(node), tier="batch")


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
    kind = node.get("type")
    if kind not in ("assistant", "result"):
        return None
    requests = search(node)
    session = str(node.get("session_id"))
    for request in requests:
        if request.views[0].dialect.provider != "anthropic":
            continue
        if kind == "result":
            request.summed = request.provisional = True
            request.facts["id"] = session
        request.kin = Kin("run", session, kind, None)
    return requests


def _litellm_log(node: Node, search: Search) -> list[Request] | None:
    """LiteLLM answered from its own cache, so no provider billed anything."""
    is_litellm = not node.keys().isdisjoint(("spend", "response_cost"))
    return [] if is_litellm and str(node.get("cache_hit")).lower() == "true" else None


def _langfuse(node: Node, search: Search) -> list[Request] | None:
    """Only generations and embeddings are calls. Other observations repeat them, or hold zeros."""
    kind = node.get("type")
    is_observation = isinstance(kind, str) and kind.isupper() and "attributes" not in node
    return [] if is_observation and kind not in ("GENERATION", "EMBEDDING") else None


def _interaction_step(node: Node, search: Search) -> list[Request] | None:
    """A Gemini interaction's steps carry running counts, which its closing event repeats."""
    return [] if str(node.get("event_type")).startswith(("step.", "content.")) else None


def _har_entry(node: Node, search: Search) -> list[Request] | None:
    url = urlsplit(str(at(node, "request", "url")))
    text = at(node, "response", "content", "text")
    if not isinstance(text, str) or re.search(r"count.?tokens|input_tokens$", url.path, re.I):
        return []
    if at(node, "response", "content", "encoding") == "base64":
        try:
            text = base64.b64decode(text).decode(errors="replace")
        except ValueError:
            raise InputError("A body that is marked as base64 is not.") from None
    if not re.search("usage|eval_count|billed_units|TokenCount", text):
        return []
    model = re.search(r"/model/(.+)/(?:converse|invoke)|/models/([^/:]+):", unquote(url.path))
    entry = {"timestamp": node["startedDateTime"], "body": decoded(text)}
    return _with(
        search(entry),
        provider=provider_at(url.hostname or ""),
        model=model and (model[1] or model[2]),
    )


def _vercel_result(node: Node, search: Search) -> list[Request] | None:
    """Its metadata is filed under the provider's name, which decides what the counts mean."""
    metadata = node["providerMetadata"]
    providers = list(metadata) if isinstance(metadata, dict) else []
    return _with(search(node), provider=providers and provider_at(providers[0]))


def _stored_record(node: Node, search: Search) -> list[Request] | None:
    return [Request([], stored=from_stored(node))]


CONTAINERS: dict[str, Container] = {
    MARK: _stored_record,
    **dict.fromkeys(
        ("custom_id", "key", "processed_time", "inlinedResponses", "inlined_responses"),
        _batch_result,
    ),
    "input_file_id": _batch_summary,
    "schemaType": _bedrock_log,
    "isSidechain": _claude_code,
    "session_id": _claude_agent,
    "cache_hit": _litellm_log,
    "traceId": _langfuse,
    "trace_id": _langfuse,
    "event_type": _interaction_step,
    "startedDateTime": _har_entry,
    "providerMetadata": _vercel_result,
    "scopeSpans": spans.read_export,
    "attributes": spans.read_span,
}
