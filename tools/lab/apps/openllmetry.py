from opentelemetry.instrumentation.anthropic import AnthropicInstrumentor
from opentelemetry.instrumentation.google_generativeai import GoogleGenerativeAiInstrumentor
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

from tools.lab.apps.calls import call_all
from tools.lab.apps.files import spans_to

with spans_to("otlp-traces.jsonl") as provider:
    for instrumentor in (AnthropicInstrumentor, GoogleGenerativeAiInstrumentor, OpenAIInstrumentor):
        instrumentor().instrument(tracer_provider=provider)
    with provider.get_tracer("shop").start_as_current_span("job"):
        call_all()
