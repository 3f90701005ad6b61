"""How each provider would report given buckets: written from its convention, not our tables."""

from typing import NamedTuple

from hypothesis import strategies as st


class Call(NamedTuple):
    fresh: int
    read: int
    write: int
    visible: int
    reasoning: int

    @property
    def sent(self):
        return self.fresh + self.read + self.write

    @property
    def made(self):
        return self.visible + self.reasoning

    @property
    def total(self):
        return self.sent + self.made


def chat(c, **more):
    return {
        "prompt_tokens": c.sent,
        "completion_tokens": c.made,
        "total_tokens": c.total,
        "prompt_tokens_details": {"cached_tokens": c.read, "cache_write_tokens": c.write},
        "completion_tokens_details": {"reasoning_tokens": c.reasoning},
    } | more


def headlines(c, **more):
    return {"input_tokens": c.sent, "output_tokens": c.made, "total_tokens": c.total} | more


def responses(c, **more):
    return headlines(
        c,
        input_tokens_details={"cached_tokens": c.read, "cache_write_tokens": c.write},
        output_tokens_details={"reasoning_tokens": c.reasoning},
        **more,
    )


def anthropic(c):
    return {
        "input_tokens": c.fresh,
        "cache_read_input_tokens": c.read,
        "cache_creation_input_tokens": c.write,
        "output_tokens": c.made,
        "output_tokens_details": {"thinking_tokens": c.reasoning},
    }


def gemini(c):
    return {
        "promptTokenCount": c.sent,
        "cachedContentTokenCount": c.read,
        "candidatesTokenCount": c.visible,
        "thoughtsTokenCount": c.reasoning,
        "totalTokenCount": c.total,
    }


def gemini_snake(c):
    return {
        "prompt_token_count": c.sent,
        "cached_content_token_count": c.read,
        "candidates_token_count": c.visible,
        "thoughts_token_count": c.reasoning,
        "total_token_count": c.total,
    }


def dotted(prefix, counts):
    return {prefix + name: count for name, count in counts.items()}


# Each dialect's emitter, and the buckets that it has no field for.
EMITTERS = {
    "anthropic": (anthropic, ""),
    "openai-chat": (chat, ""),
    "openai-responses": (responses, ""),
    "gemini": (gemini, "write"),
    "openai-images": (
        lambda c: headlines(c, input_tokens_details={"image_tokens": c.fresh, "text_tokens": 0}),
        "read write reasoning",
    ),
    "openai-realtime": (
        lambda c: headlines(
            c, input_token_details={"text_tokens": c.sent, "cached_tokens": c.read}
        ),
        "write reasoning",
    ),
    "gemini-live": (
        lambda c: {
            "promptTokenCount": c.sent,
            "cachedContentTokenCount": c.read,
            "responseTokenCount": c.visible,
            "thoughtsTokenCount": c.reasoning,
            "totalTokenCount": c.sent + c.visible,
        },
        "write",
    ),
    "gemini-interactions": (
        lambda c: {
            "total_input_tokens": c.sent,
            "total_cached_tokens": c.read,
            "total_output_tokens": c.visible,
            "total_thought_tokens": c.reasoning,
            "total_tokens": c.total,
        },
        "write",
    ),
    "gemini-cli": (
        lambda c: {"input": c.sent, "cached": c.read, "output": c.visible, "thoughts": c.reasoning},
        "write",
    ),
    "bedrock-converse": (
        lambda c: {
            "inputTokens": c.fresh,
            "cacheReadInputTokens": c.read,
            "cacheWriteInputTokens": c.write,
            "outputTokens": c.made,
            "totalTokens": c.total,
        },
        "reasoning",
    ),
    "bedrock-metrics": (
        lambda c: {
            "inputTokenCount": c.fresh,
            "cacheReadInputTokenCount": c.read,
            "cacheWriteInputTokenCount": c.write,
            "outputTokenCount": c.made,
        },
        "reasoning",
    ),
    "deepseek": (
        lambda c: chat(c, prompt_cache_hit_tokens=c.read, prompt_cache_miss_tokens=c.fresh),
        "write",
    ),
    "mistral": (
        lambda c: chat(c, prompt_tokens_details=None, num_cached_tokens=c.read),
        "write",
    ),
    "groq": (lambda c: chat(c, queue_time=0.25), "write"),
    "openrouter": (lambda c: chat(c, cost=0.5, is_byok=False), ""),
    "xai": (lambda c: chat(c, completion_tokens=c.visible, num_sources_used=0), "write"),
    "perplexity": (
        lambda c: {
            "prompt_tokens": c.sent,
            "completion_tokens": c.visible,
            "reasoning_tokens": c.reasoning,
            "total_tokens": c.sent + c.visible,
            "search_context_size": "low",
        },
        "read write",
    ),
    "cohere": (
        lambda c: {
            "billed_units": {"input_tokens": c.sent, "output_tokens": c.made},
            "tokens": {"input_tokens": c.sent + 500, "reasoning_tokens": c.reasoning},
            "cached_tokens": 480,
        },
        "read write",
    ),
    "ollama": (
        lambda c: {"prompt_eval_count": c.sent, "eval_count": c.made},
        "read write reasoning",
    ),
    "llama-cpp": (
        lambda c: {"prompt_n": c.fresh, "cache_n": c.read, "predicted_n": c.made},
        "write reasoning",
    ),
    "litellm": (
        lambda c: chat(c, cache_read_input_tokens=c.read, cache_creation_input_tokens=c.write),
        "",
    ),
    "langchain": (
        lambda c: headlines(
            c,
            input_token_details={"cache_read": c.read, "cache_creation": c.write},
            output_token_details={"reasoning": c.reasoning},
        ),
        "",
    ),
    "vercel-4": (
        lambda c: {"promptTokens": c.sent, "completionTokens": c.made, "totalTokens": c.total},
        "read write reasoning",
    ),
    "vercel-5": (
        lambda c: {
            "provider": "google",
            "usage": {
                "inputTokens": c.sent,
                "cachedInputTokens": c.read,
                "outputTokens": c.visible,
                "reasoningTokens": c.reasoning,
                "totalTokens": c.total,
            },
        },
        "write",
    ),
    "vercel-6": (
        lambda c: {
            "inputTokens": {"total": c.sent, "cacheRead": c.read, "cacheWrite": c.write},
            "outputTokens": {"total": c.made, "reasoning": c.reasoning},
        },
        "",
    ),
    "pydantic-ai": (
        lambda c: {
            "input_tokens": c.sent,
            "cache_read_tokens": c.read,
            "cache_write_tokens": c.write,
            "output_tokens": c.made,
            "details": {"input_tokens": c.fresh, "reasoning_tokens": c.reasoning},
        },
        "",
    ),
    "openai-agents": (lambda c: responses(c, requests=3), ""),
    "codex": (
        lambda c: headlines(
            c,
            cached_input_tokens=c.read,
            cache_write_input_tokens=c.write,
            reasoning_output_tokens=c.reasoning,
        ),
        "",
    ),
    "pi": (
        lambda c: {
            "input": c.fresh,
            "cacheRead": c.read,
            "cacheWrite": c.write,
            "output": c.made,
            "reasoning": c.reasoning,
            "totalTokens": c.total,
        },
        "",
    ),
    "kimi": (
        lambda c: {
            "inputOther": c.fresh,
            "inputCacheRead": c.read,
            "inputCacheCreation": c.write,
            "output": c.made,
        },
        "reasoning",
    ),
    "cline": (
        lambda c: {
            "inputTokens": c.sent,
            "cacheReadTokens": c.read,
            "cacheWriteTokens": c.write,
            "outputTokens": c.visible,
            "reasoningTokenCount": c.reasoning,
        },
        "",
    ),
    "claude-agent": (
        lambda c: {
            "inputTokens": c.fresh,
            "cacheReadInputTokens": c.read,
            "cacheCreationInputTokens": c.write,
            "outputTokens": c.made,
        },
        "reasoning",
    ),
    "opentelemetry": (
        lambda c: dotted(
            "gen_ai.usage.",
            {
                "input_tokens": c.sent,
                "cache_read.input_tokens": c.read,
                "cache_creation.input_tokens": c.write,
                "output_tokens": c.made,
                "reasoning.output_tokens": c.reasoning,
            },
        ),
        "",
    ),
    "openinference": (
        lambda c: dotted(
            "llm.token_count.",
            {
                "prompt": c.sent,
                "prompt_details.cache_read": c.read,
                "prompt_details.cache_write": c.write,
                "completion": c.made,
                "completion_details.reasoning": c.reasoning,
                "total": c.total,
            },
        ),
        "",
    ),
    "langfuse": (
        lambda c: {
            "input": c.fresh,
            "input_cached_tokens": c.read,
            "input_cache_creation": c.write,
            "output": c.visible,
            "output_reasoning_tokens": c.reasoning,
            "total": c.total,
        },
        "",
    ),
    "plain": (headlines, "read write reasoning"),
    "input-only": (
        lambda c: {"data": [], "usage": {"total_tokens": c.sent}},
        "read write visible reasoning",
    ),
    "buckets": (
        lambda c: {
            "input_fresh": c.fresh,
            "input_cache_read": c.read,
            "input_cache_write": c.write,
            "output_visible": c.visible,
            "output_reasoning": c.reasoning,
        },
        "",
    ),
}

counts = st.one_of(st.integers(0, 3), st.integers(0, 3_000_000))
calls = st.builds(Call, counts, counts, counts, counts, counts).filter(lambda call: call.sent)


def emit(dialect, call, caching=True):
    """The call as far as this dialect can tell it, and the object that it would send."""
    emitter, absent = EMITTERS[dialect]
    call = call._replace(**dict.fromkeys(absent.split() + ["read", "write"] * (not caching), 0))
    call = call if call.sent else call._replace(fresh=1)  # no call has output without input
    return call, emitter(call)
