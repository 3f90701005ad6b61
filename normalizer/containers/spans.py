"""Trace spans, from an OTLP export or as an SDK prints them."""

from typing import Any

from normalizer.containers.request import Kin, Node, Request, Search, at

_ID = "gen_ai.response.id"


def read_export(node: Node, search: Search) -> list[Request] | None:
    """One resource of an OTLP export. Its attributes, such as the service, tag all of its spans."""
    spans = [
        span for scope in _entries(node["scopeSpans"]) for span in _entries(scope.get("spans"))
    ]
    return search({"tags": _attributes(at(node, "resource", "attributes")), "spans": spans})


def read_span(node: Node, search: Search) -> list[Request] | None:
    trace = node.get("traceId") or at(node, "context", "trace_id") or node.get("trace_id")
    if not trace:
        return None
    span = (
        node.get("spanId")
        or at(node, "context", "span_id")
        or node.get("span_id")
        or node.get("id")
    )
    if not span:
        return None
    parent = (
        node.get("parentSpanId")
        or node.get("parent_id")
        or node.get("parentId")
        or node.get("parent_span_id")
        or at(node, "parentSpanContext", "spanId")
    )
    time = node.get("startTimeUnixNano") or node.get("start_time") or node.get("timestamp")
    attributes = _attributes(node["attributes"])
    requests = search({"timestamp": time, "span": attributes})
    if len(requests) > 1 or (
        requests and any(layout.is_reply for _, layout in requests[0].envelopes)
    ):
        return requests  # a log record that holds whole replies, and only names its span
    if not requests and (elsewhere := search(node)):
        return elsewhere
    # A span without usage still links its parent to its children.
    [request] = requests or [Request([])]
    request.kin = Kin("trace", str(trace), str(span), str(parent) if parent else None)
    request.facts["id"] = str(attributes.get(_ID) or f"{trace}:{span}")
    return [request]


def read_nested_attributes(node: Node, search: Search) -> list[Request] | None:
    """Viewers show `gen_ai.usage.input_tokens` as objects within objects."""
    if not isinstance(node["gen_ai"], dict):
        return None
    others = {key: value for key, value in node.items() if key != "gen_ai"}
    return search(others | _dotted(node["gen_ai"], "gen_ai", 4))


def _dotted(value: Any, path: str, depth: int) -> Node:
    if not isinstance(value, dict) or not depth:
        return {path: value}
    inner = (_dotted(child, f"{path}.{key}", depth - 1) for key, child in value.items())
    return {name: leaf for part in inner for name, leaf in part.items()}


def _entries(value: Any) -> list[Node]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _attributes(attributes: Any) -> Node:
    """OTLP lists them as `{key, value: {intValue}}`."""
    if isinstance(attributes, dict):
        return attributes
    return {
        str(entry.get("key")): next(iter(entry["value"].values()), None)
        for entry in _entries(attributes)
        if isinstance(entry.get("value"), dict)
    }
