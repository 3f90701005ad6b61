"""OpenTelemetry's spans and log records: in an OTLP export, or as an SDK prints them."""

from collections.abc import Iterator
from typing import Any

from normalizer.formats.paths import Node, at
from normalizer.formats.sources.source import Facts, Line, Source

_TRACE, _SPAN = "traceId|trace_id|context/trace_id", "spanId|span_id|context/span_id|id"
SPAN: Facts = {
    "trace": _TRACE,
    "span": _SPAN,
    "parent": "parentSpanId|parent_span_id|parent_id|parentId|parentSpanContext/spanId",
    "link": "traceId+spanId|trace_id+span_id|context/trace_id+context/span_id|traceId+id",
    "time": "startTimeUnixNano|timeUnixNano|start_time_unix_nano|start_time|timestamp",
}
# A failed call is not billed.
SUCCEEDED = "!status/code=2|STATUS_CODE_ERROR !status/status_code=ERROR"
UNCOUNTED = "The span of a call to a model has no counts, so the call is missing from the totals."
_OF_A_SPAN = ("traceId", "spanId", "parentSpanId", "name", "status", "startTimeUnixNano")


def _entries(node: Any, key: str) -> list[Node]:
    value = at(node, (key,))
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _attributes(node: Any) -> Node:
    """OTLP lists them as `{key, value: {intValue}}`, with long numbers as strings."""
    found = {}
    for entry in _entries(node, "attributes"):
        if isinstance(boxed := entry.get("value"), dict):
            key, value = str(entry.get("key")), next(iter(boxed.values()), None)
            if "token" in key and type(value) is str and value.isdecimal() and not value[19:]:
                value = int(value)
            found[key] = value
    return found


def _span(span: Node) -> Node:
    return {key: span[key] for key in _OF_A_SPAN if key in span} | {"attributes": _attributes(span)}


def _exported(node: Node) -> Iterator[Node]:
    if "spanId" in node:
        yield _span(node)
    for group in (node, *_entries(node, "resourceSpans"), *_entries(node, "resourceLogs")):
        about = {"resource": _attributes(group.get("resource"))}
        for scope in _entries(group, "scopeSpans"):
            yield from (_span(span) | about for span in _entries(scope, "spans"))
        for scope in _entries(group, "scopeLogs"):
            # Several records share one span, so its id says nothing of them.
            for record in _entries(scope, "logRecords"):
                times = (record.get(key) for key in ("timeUnixNano", "observedTimeUnixNano"))
                time = next((time for time in times if time and time != "0"), None)
                body = {"body": at(record, ("body", "stringValue"))}
                yield {"timeUnixNano": time, "attributes": _attributes(record)} | body | about


OTLP = Source(
    name="otlp",
    title="OTLP exports, as JSON",
    checked="opentelemetry-proto 1.46",
    signs=("resourceSpans", "resourceLogs", "scopeSpans", "spanId attributes/0/key"),
    unpack=_exported,
)


def _dotted(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and path.count(".") < 4:
        for key, inner in value.items():
            yield from _dotted(inner, f"{path}.{key}")
    else:
        yield path, value


VIEWED = Source(
    name="viewed-attributes",
    title="A span's attributes, as a viewer nests them",
    checked="pastes in public reports",
    signs=("gen_ai/usage",),
    owns_files=False,
    unpack=lambda node: [
        {key: value for key, value in node.items() if key != "gen_ai"}
        | dict(_dotted(node["gen_ai"], "gen_ai"))
    ],
)

SPANS = Source(
    name="spans",
    title="Spans and log records of any other tracer",
    checked="OpenLLMetry, OpenInference and Pydantic AI",
    signs=(
        *("attributes traceId spanId", "attributes trace_id span_id", "attributes traceId id"),
        *("attributes context/span_id", "attributes timeUnixNano"),
    ),
    owns_files=False,
    facts=SPAN,
    lines=(
        *(
            Line("sum", f"attributes/{kind}", within="")
            for kind in (
                "gen_ai.operation.name=invoke_agent|invoke_workflow",
                "openinference.span.kind=AGENT|CHAIN",
                "ai.operationId=ai.generateText|ai.streamText|ai.generateObject|ai.streamObject",
            )
        ),
        Line("call", within=""),
        Line("context", facts={"model": "attributes/gen_ai.request.model|attributes/model"}),
    ),
)
