"""OpenTelemetry's spans and log records: in an OTLP export, or as an SDK prints them."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from normalizer.formats.paths import Node
from normalizer.formats.sources.source import Facts, Line, Source

_TRACE, _SPAN = "traceId|trace_id|context/trace_id", "spanId|span_id|context/span_id|id"
SPAN: Facts = {
    "trace": _TRACE,
    "span": _SPAN,
    "parent": "parentSpanId|parent_span_id|parent_id|parentId|parentSpanContext/spanId",
    "link": "traceId+spanId|trace_id+span_id|context/trace_id+context/span_id|traceId+id",
    "time": "startTimeUnixNano|timeUnixNano|start_time_unix_nano|start_time|timestamp"
    "|startTime/0",  # seconds and nanoseconds
}
# A failed call is not billed.
SUCCEEDED = "!status/code=2|STATUS_CODE_ERROR !status/status_code=ERROR"
UNCOUNTED = "The span of a call to a model has no counts, so the call is missing from the totals."


class _Value(Struct, rename="camel", gc=False):
    string_value: Any = None
    int_value: Any = None  # long numbers are strings
    double_value: Any = None
    bool_value: Any = None


class _Attribute(Struct, gc=False):
    key: str = ""
    value: _Value | None = None


class _Item(Struct, rename="camel", gc=False):
    """A span, a log record or a resource."""

    attributes: list[_Attribute] | None = None
    trace_id: Any = None
    span_id: Any = None
    parent_span_id: Any = None
    name: Any = None
    status: Any = None
    start_time_unix_nano: Any = None
    time_unix_nano: Any = None
    observed_time_unix_nano: Any = None
    body: _Value | str | None = None


class _Scope(Struct, rename="camel"):
    spans: list[_Item] = []
    log_records: list[_Item] = []


class _Export(_Item, rename="camel"):
    resource_spans: "list[_Export]" = []
    resource_logs: "list[_Export]" = []
    resource: _Item | None = None
    scope_spans: list[_Scope] = []
    scope_logs: list[_Scope] = []


def _attributes(item: _Item | None) -> Node:
    found = {}
    for attribute in (item and item.attributes) or ():
        if boxed := attribute.value:
            key, value = attribute.key, boxed.string_value
            if value is None and (value := boxed.int_value) is None:
                value = boxed.bool_value if boxed.double_value is None else boxed.double_value
            elif "token" in key and type(value) is str and value.isdecimal() and not value[19:]:
                value = int(value)
            found[key] = value
    return found


def _span(span: _Item, resource: Node) -> Node:
    return {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        "parentSpanId": span.parent_span_id,
        "name": span.name,
        "status": span.status,
        "startTimeUnixNano": span.start_time_unix_nano,
        "attributes": _attributes(span),
        "resource": resource,
    }


def _record(record: _Item, resource: Node) -> Node:
    """Several records share one span, so its id says nothing of them."""
    times = record.time_unix_nano, record.observed_time_unix_nano
    return {
        "timeUnixNano": next((time for time in times if time and time != "0"), None),
        "attributes": _attributes(record),
        "body": getattr(record.body, "string_value", record.body),
        "resource": resource,
    }


def _exported(export: _Export) -> list[Node]:
    found = [_span(export, {})] if export.span_id else []
    for group in (export, *export.resource_spans, *export.resource_logs):
        resource = _attributes(group.resource)
        for scope in (*group.scope_spans, *group.scope_logs):
            found += [_span(span, resource) for span in scope.spans]
            found += [_record(record, resource) for record in scope.log_records]
    return found


OTLP = Source(
    name="otlp",
    title="OTLP exports, as JSON",
    checked="opentelemetry-proto 1.46",
    signs=("resourceSpans", "resourceLogs", "scopeSpans", "spanId attributes/0/key"),
    unpack=_exported,
    schema=_Export,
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
