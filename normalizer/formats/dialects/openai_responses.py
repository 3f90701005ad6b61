from normalizer.formats.dialects.openai_chat import DOCS, FORMATTING, GUIDES
from normalizer.formats.dialects.table import (
    Dialect,
    Example,
    Field,
    Passes,
    Stream,
    copies,
    not_counts,
    only_own,
)

_IN, _OUT = "input_tokens_details.", "output_tokens_details."

IMAGE_TOOL = Passes("extra", "openai-images", model="(image generation tool)")
HEADLINES = (
    Field("input_tokens", "input", "All input, cache reads and writes included."),
    Field("output_tokens", "output", "All generated tokens, reasoning included."),
    Field("total_tokens", "total", "Input plus output."),
)
RESPONSES_FIELDS = (
    *HEADLINES,
    *copies(
        Field(_IN + "cached_tokens", "read", "The part that was read from cache.", "input"),
        _IN + "cache_read_input_tokens",
    ),
    *copies(
        Field(_IN + "cache_write_tokens", "write", "The part that was written to cache.", "input"),
        _IN + "cache_creation_input_tokens",
    ),
    Field(
        _IN + "cache_write_tokens_details.ttl_30m_tokens",
        "write_short",
        "The part of the write that lives 30 minutes.",
        "write",
    ),
    Field(
        _IN + "cache_write_tokens_details.ttl_12h_tokens",
        "cache_write_12h",
        "The part of the write that lives 12 hours, at a higher rate.",
        "write",
    ),
    Field(_OUT + "reasoning_tokens", "reasoning", "The part spent reasoning.", "output"),
)

RESPONSES = Dialect(
    name="openai-responses",
    title="OpenAI Responses",
    summary="Inclusive: input_tokens holds the cache, and output_tokens the reasoning.",
    signs=(
        "input_tokens input_tokens_details|output_tokens_details",
        "inputTokens inputTokensDetails|outputTokensDetails",
    ),
    fields=(
        *RESPONSES_FIELDS,
        *only_own(
            "tool_usage.image_gen tool_usage.web_search.num_requests",
            Field(_IN + "text_tokens", "subset", "The part that is text.", "input"),
            Field(_IN + "image_tokens", "input_image", "The part that is images.", "input"),
            Field(_IN + "audio_tokens", "input_audio", "The part that is audio.", "input"),
            Field(_OUT + "text_tokens", "subset", "The part that is text.", "output"),
            Field(
                "tool_usage.image_gen", "passes", "The image tool's tokens, on top of the usage."
            ),
            *copies(
                Field("tool_usage.web_search.num_requests", "web_searches", "Billable searches."),
                "server_side_tool_usage_details.web_search_calls",
                "server_tool_use*.web_search_requests",
            ),
            Field(
                "server_side_tool_usage_details.file_search_calls", "file_searches", "xAI's calls."
            ),
            Field("context_details", "subset", "xAI: the size of the last turn alone."),
            *not_counts("Tool calls, not tokens.", "num_*", "server_side_tool_usage_details.*"),
            *not_counts(
                "The host's own price.", "cost", "cost_details", "cost_in_usd_ticks", "is_byok"
            ),
        ),
    ),
    siblings=("tool_usage",),
    remarks=(
        FORMATTING,
        "xAI, DeepSeek, OpenRouter, Azure and Perplexity also send this shape. That Perplexity's "
        "cache counts are inside the input is unverified.",
    ),
    links=(*GUIDES, DOCS + "reference/resources/responses"),
    passes=IMAGE_TOOL,
    stream=Stream(unfinished=("object status=queued|in_progress",)),
    checked="openai 3.77.0",
    examples=(
        Example(
            "Reasoning counted twice",
            {
                "input_tokens": 9_400,
                "input_tokens_details": {"cached_tokens": 6_144, "cache_write_tokens": 2_048},
                "output_tokens": 2_700,
                "output_tokens_details": {"reasoning_tokens": 2_240},
                "total_tokens": 12_100,
            },
            (1_208, 6_144, 2_048, 460, 2_240),
        ),
        Example(
            "No cache, reasoning still inside",
            {
                "input_tokens": 310,
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": 520,
                "output_tokens_details": {"reasoning_tokens": 384},
                "total_tokens": 830,
            },
            (310, 0, 0, 136, 384),
        ),
    ),
)
