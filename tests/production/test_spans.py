"""Spans made with `to_dialect` and OpenTelemetry's own SDK read back as what was billed."""

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from normalizer import normalize, read
from tests.production.sdks import WHOLE


@pytest.mark.filterwarnings("ignore:.*cheaper write")
@pytest.mark.parametrize("dialect", ["opentelemetry", "openinference"])
def test_spans_read_back_equal(dialect, server, tmp_path):
    with (tmp_path / "spans.json").open("w") as file:
        provider = TracerProvider(shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=file)))
        tracer = provider.get_tracer("shop")
        with tracer.start_as_current_span("checkout"):
            for way in (way for way in WHOLE if way.runs == "sync"):
                with tracer.start_as_current_span("chat") as span:
                    usage = normalize(way.run(way.client(server.url)))
                    span.set_attribute("gen_ai.request.model", usage.model)
                    span.set_attributes(usage.to_dialect(dialect))
    spans, billed = (
        sorted((usage.model, usage.buckets, usage.problems) for usage in read(tmp_path / name))
        for name in ("spans.json", "billed.jsonl")
    )
    assert spans == billed
    assert len(spans) == 4
