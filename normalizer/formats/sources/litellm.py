"""LiteLLM's spend rows and its standard logging payload."""

from normalizer.formats.sources.source import Line, Source
from normalizer.formats.sources.spans import SPAN

LITELLM = Source(
    name="litellm",
    title="LiteLLM's spend rows and logging payload",
    checked="litellm 1.116.0",
    signs=(
        *("spend cache_hit !usage", "spend call_type", "spend custom_llm_provider"),
        *("response_cost cache_hit !usage", "response_cost call_type"),
    ),
    facts={
        "id": "request_id|id",
        "link": "litellm_call_id",
        "time": "startTime|starttime|start_time",
        "model": "model",
        "provider": "custom_llm_provider",
        "tier": "metadata/cost_breakdown/service_tier|cost_breakdown/service_tier",
        "cost": "spend|response_cost",
    },
    tags="* metadata/*",
    lines=(
        Line("nothing", "cache_hit=true"),  # it answered from its own cache, and nobody billed
        Line("nothing", "status=failure total_tokens=0"),
        Line("call", "model", "metadata/usage_object"),
        Line("call", "request_id", within=""),
        Line("call", "id", within=""),
    ),
)

# Its other spans read as any tracer's do.
CACHED_SPANS = Source(
    name="litellm-cache",
    title="LiteLLM's spans for answers from its own cache",
    checked="litellm 1.116.0",
    owns_files=False,
    facts=SPAN,
    lines=(Line("unbilled", "attributes/litellm.cache_hit=true"),),
)
