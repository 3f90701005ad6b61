"""LiteLLM's own readers and calculator: replies on standard input, their costs as JSON."""

import json
import sys

import litellm
from litellm.llms.anthropic.chat.transformation import AnthropicConfig
from litellm.llms.vertex_ai.gemini.vertex_and_google_ai_studio_gemini import VertexGeminiConfig
from litellm.llms.xai.common_utils import xai_reported_cost_in_usd


def cost(body, dialect, provider, model, tier):
    call_type, response = "completion", litellm.ModelResponse(model=model)
    if charge := xai_reported_cost_in_usd((body.get("usage") or {}).get("cost_in_usd_ticks")):
        return charge  # as its adapter for xAI does in a live call
    if dialect == "openai-responses":
        shell = {"id": "resp_1", "created_at": 0, "output": []}
        call_type, response = "responses", litellm.ResponsesAPIResponse(**shell | body)
    elif dialect == "anthropic":
        usage = body["usage"]
        response.usage = AnthropicConfig().calculate_usage(usage, None, body, usage.get("speed"))
    elif dialect == "gemini":
        response.usage = VertexGeminiConfig.calculate_usage(body)
    elif dialect in ("openai-chat", "embeddings"):
        response.usage = litellm.Usage(**body["usage"])
    else:
        return None
    return litellm.completion_cost(
        response, model, call_type=call_type, custom_llm_provider=provider, service_tier=tier
    )


def cost_or_none(reply):
    try:
        return cost(**reply) or None  # it gives 0 for a model without a price
    except Exception:  # and a bare Exception for an unknown one
        return None


litellm.suppress_debug_info = True
print(json.dumps([*map(cost_or_none, json.load(sys.stdin))]))
