"""Write what an app made, as its user would."""

import json
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def append(name: str, value: object) -> None:
    with Path(name).open("a") as file:
        file.write(json.dumps(value, default=str) + "\n")


@contextmanager
def spans_to(name: str) -> Iterator[Any]:
    """Yields a tracer provider. Python's exporter sends only protobuf, so this writes OTLP JSON."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    yield provider
    batch = MessageToDict(encode_spans(exporter.get_finished_spans()), use_integers_for_enums=True)
    for resource in batch["resourceSpans"]:
        for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
            for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[key] = b64decode(span[key]).hex()  # where OTLP departs from protobuf's JSON
    append(name, batch)
