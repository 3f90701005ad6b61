import os
from importlib import import_module

from langfuse import Langfuse, propagate_attributes
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tools.lab.apps.calls import call_openai
from tools.lab.apps.files import spans_to

with spans_to("otlp-traces.jsonl") as provider:
    client = Langfuse(
        base_url=os.environ["ANTHROPIC_BASE_URL"],  # the stand-in, in case it calls home
        public_key="made-up",
        secret_key="made-up",
        tracer_provider=provider,
        span_exporter=InMemorySpanExporter(),  # in place of its server
    )
    import_module("langfuse.openai")  # which instruments the SDK
    with (
        client.start_as_current_observation(name="job", as_type="agent"),
        propagate_attributes(session_id="session-1"),
    ):
        call_openai()
