"""Hosts that send OpenAI's Chat keys and add some of their own."""

from msgspec.structs import replace

from normalizer.formats.dialects.openai_chat import CHAT_FIELDS, REASONING_INSIDE
from normalizer.formats.dialects.table import Dialect, Example, Field, Passes, not_counts

_INCLUSIVE = (*CHAT_FIELDS, *REASONING_INSIDE)
_WRITE = "prompt_tokens_details.cache_write_tokens"
_REASONING_BESIDE = tuple(
    Field(path, "reasoning", "Reasoning, on top of completion_tokens.")
    for path in ("reasoning_tokens", "completion_tokens_details.reasoning_tokens")
)

DEEPSEEK = Dialect(
    name="deepseek",
    title="DeepSeek",
    provider="deepseek",
    summary="Inclusive. A cache miss is fresh input, not a write.",
    signs=("prompt_tokens prompt_cache_hit_tokens|prompt_cache_miss_tokens",),
    fields=(
        Field("prompt_cache_hit_tokens", "read", "The part that was read from cache.", "input"),
        Field("prompt_cache_miss_tokens", "fresh", "The rest of the prompt.", "input"),
        *_INCLUSIVE,
    ),
    checked="recorded replies",
    examples=(
        Example(
            "A miss is not a write",
            {
                "prompt_tokens": 1_400,
                "prompt_cache_hit_tokens": 1_280,
                "prompt_cache_miss_tokens": 120,
                "completion_tokens": 55,
                "total_tokens": 1_455,
            },
            (120, 1_280, 0, 55, 0),
        ),
    ),
)

MISTRAL = Dialect(
    name="mistral",
    title="Mistral",
    provider="mistral",
    summary="Inclusive, with the cache count under either of two names.",
    signs=("prompt_tokens num_cached_tokens|prompt_audio_seconds|connector_tokens",),
    fields=(
        Field("num_cached_tokens", "read", "The part that was read from cache.", "input"),
        *_INCLUSIVE,
        Field("connector_tokens", "tool_use", "What connectors fed in.", unverified=True),
        *not_counts("Calls, not tokens.", "request_count", "connectors"),
    ),
    remarks=("Voxtral's audio tokens are outside prompt_tokens, which its total shows.",),
    checked="mistralai 3.14.0",
    examples=(
        Example(
            "The cache under its own name",
            {
                "prompt_tokens": 700,
                "num_cached_tokens": 512,
                "completion_tokens": 40,
                "total_tokens": 740,
            },
            (188, 512, 0, 40, 0),
        ),
    ),
)

GROQ = Dialect(
    name="groq",
    title="Groq",
    provider="groq",
    summary="Inclusive. A compound model lists each underlying model's share.",
    signs=("prompt_tokens queue_time",),
    fields=(
        *_INCLUSIVE,
        Field("usage_breakdown.models", "passes", "Each model's share. They add up to the usage."),
    ),
    siblings=("usage_breakdown",),
    passes=Passes("shares"),
    checked="groq 1.7.0",
    examples=(
        Example(
            "Timings are not counts",
            {"prompt_tokens": 96, "completion_tokens": 30, "total_tokens": 126, "queue_time": 0.02},
            (96, 0, 0, 30, 0),
        ),
    ),
)

XAI = Dialect(
    name="xai",
    title="xAI",
    provider="xai",
    summary="The cache is inside the prompt, but reasoning is beside the completion.",
    signs=(
        "prompt_tokens cost_in_usd_ticks|prompt_text_tokens|cached_prompt_text_tokens"
        "|num_sources_used",
        "promptTokens promptTextTokens",
    ),
    fields=(
        *CHAT_FIELDS,
        *_REASONING_BESIDE,
        Field("cached_prompt_text_tokens", "read", "The part that was read from cache.", "input"),
        Field("prompt_text_tokens", "subset", "The part that is text, cached or not.", "input"),
        Field("prompt_image_tokens", "input_image", "The part that is images.", "input"),
        *not_counts("The price, in ten-billionths of a dollar.", "cost_in_usd_ticks"),
        *not_counts("Tool calls, not tokens.", "num_sources_used", "server_side_tools_used"),
    ),
    omits_zeros=True,
    checked="xai-sdk 1.21.0",
    examples=(
        Example(
            "OpenAI's keys, another meaning",
            {
                "prompt_tokens": 279,
                "completion_tokens": 6,
                "total_tokens": 374,
                "prompt_tokens_details": {"cached_tokens": 149},
                "completion_tokens_details": {"reasoning_tokens": 89},
                "num_sources_used": 0,
            },
            (130, 149, 0, 6, 89),
        ),
    ),
)

OPENROUTER = Dialect(
    name="openrouter",
    title="OpenRouter",
    provider="openrouter",
    summary="Inclusive for every model, Claude too.",
    signs=("prompt_tokens is_byok|cost_details", "native_tokens_prompt"),
    fields=(
        *(replace(row, lookalike=False) if row.path == _WRITE else row for row in _INCLUSIVE),
        Field("native_tokens_prompt", "input", "In a generation's record: the billed input."),
        Field("native_tokens_cached", "read", "The part that was read from cache.", "input"),
        Field("native_tokens_completion", "output", "The billed output."),
        Field("native_tokens_reasoning", "reasoning", "The part spent reasoning.", "output"),
        Field("tokens_*", "subset", "The same text in one common tokenizer, which is not billed."),
        *not_counts("Money.", "cache_discount"),
        Field("server_tool_use_details.web_search_requests", "web_searches", "Billable searches."),
        *not_counts("Tool calls, not tokens.", "server_tool_use_details.*"),
        *not_counts("Whether your own key paid. If so, cost is 0.", "is_byok"),
        Field("deferred_tools_details", "unmeasured", "The counts cover only the last call."),
    ),
    remarks=("For Gemini it has reported the same tokens as both read and written.",),
    checked="openrouter 1.3.277",
    examples=(
        Example(
            "Claude's cache, moved inside",
            {
                "prompt_tokens": 4_020,
                "completion_tokens": 60,
                "total_tokens": 4_080,
                "prompt_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 4_012},
                "is_byok": False,
            },
            (8, 0, 4_012, 60, 0),
        ),
    ),
)

PERPLEXITY = Dialect(
    name="perplexity",
    title="Perplexity Sonar",
    provider="perplexity",
    summary="Reasoning and citation tokens are outside both the completion and the total.",
    signs=(
        "prompt_tokens citation_tokens|num_search_queries|search_context_size|cost.request_cost",
    ),
    fields=(
        *CHAT_FIELDS,
        Field("reasoning_tokens", "reasoning", "On top, at its own rate.", unverified=True),
        Field("citation_tokens", "citation", "Sources read, at their own rate.", unverified=True),
        Field("num_search_queries", "web_searches", "Searches, billed per call."),
        *not_counts("Sets the fee for the request.", "search_context_size"),
    ),
    total_may_omit=("reasoning",),
    checked="perplexityai 0.46.1",
    examples=(
        Example(
            "Most of the bill is outside the total",
            {
                "prompt_tokens": 33,
                "completion_tokens": 11_395,
                "total_tokens": 11_428,
                "reasoning_tokens": 193_947,
                "citation_tokens": 19_028,
            },
            (33, 0, 0, 11_395, 193_947),
        ),
    ),
)
