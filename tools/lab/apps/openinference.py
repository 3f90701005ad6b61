from openinference.instrumentation.anthropic import AnthropicInstrumentor
from openinference.instrumentation.google_genai import GoogleGenAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor

from tools.lab.apps.calls import call_all
from tools.lab.apps.files import spans_to

with spans_to("otlp-traces.jsonl") as provider:
    for instrumentor in (AnthropicInstrumentor, GoogleGenAIInstrumentor, OpenAIInstrumentor):
        instrumentor().instrument(tracer_provider=provider)
    with provider.get_tracer("shop").start_as_current_span("job"):
        call_all()
