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

_DOCS = "https://platform.claude.com/docs/en/"

MESSAGES = Dialect(
    name="anthropic",
    title="Anthropic Messages",
    provider="anthropic",
    widely_served=True,
    summary="Additive: the whole input is input_tokens plus both cache counts.",
    signs=(
        "input_tokens|output_tokens cache_read_input_tokens|cache_creation_input_tokens"
        " !input_tokens_details|!total_tokens",
        "input_tokens|output_tokens !input_tokens_details cache_creation|iterations"
        "|server_tool_use|inference_geo|output_tokens_details.thinking_tokens",
    ),
    fields=(
        Field("input_tokens", "input", "Only the input after the last cache breakpoint."),
        Field("cache_read_input_tokens", "read", "Input read from cache, on top of input_tokens."),
        Field(
            "cache_creation_input_tokens",
            "write",
            "Input written to cache, on top of input_tokens.",
        ),
        Field(
            "cache_creation.ephemeral_5m_input_tokens",
            "write_short",
            "The part of the write that lives five minutes.",
            "write",
        ),
        Field(
            "cache_creation.ephemeral_1h_input_tokens",
            "cache_write_1h",
            "The part of the write that lives an hour, at a higher rate.",
            "write",
        ),
        Field("output_tokens", "output", "All billed output, thinking included."),
        Field(
            "output_tokens_details.thinking_tokens",
            "reasoning",
            "The part spent thinking. It is often absent even when the model thought.",
            "output",
        ),
        Field(
            "iterations",
            "passes",
            "Every billed pass. Compaction and advisor passes are missing from the top level.",
        ),
        *only_own(
            "",
            Field("total_tokens", "total", "Not Anthropic's: a sum that some gateways add."),
            *copies(
                Field(
                    "prompt_tokens", "subset", "Not Anthropic's: some hosts add OpenAI's names too."
                ),
                "completion_tokens",
            ),
            *copies(
                Field(
                    "cached_tokens", "cache_read_other", "Such a host's copy of the read.", "read"
                ),
                "prompt_tokens_details.cached_tokens",
            ),
        ),
        Field("server_tool_use.web_search_requests", "web_searches", "Searches, billed per call."),
        Field("server_tool_use.web_fetch_requests", "other", "Fetches: calls, not tokens."),
        Field("service_tier", "tier", "Standard, priority or batch."),
        Field("speed", "speed", "Standard or fast. Fast has its own rates."),
        Field("inference_geo", "region", "Where it ran. A fixed region costs more."),
        *not_counts("A redeemed credit has already moved writes to reads.", "fallback_credit"),
        *not_counts("What this pass was, and which model ran it.", "type", "model"),
    ),
    total_may_omit=("read", "write"),
    unsettled=("cache",),  # only where a gateway's total leaves the cache out
    remarks=(
        "input_tokens is only what follows the last cache breakpoint, so it can be tiny in a "
        "very long request.",
        "On most models, input_tokens plus cache writes counts toward the limit on input tokens "
        "per minute, and cache reads do not.",
        "Anthropic states no total, so there is none to check the sum against.",
    ),
    links=(
        _DOCS + "build-with-claude/prompt-caching",
        _DOCS + "api/rate-limits",
        _DOCS + "build-with-claude/extended-thinking",
    ),
    passes=Passes("all", replies=("fallback_message", "message")),
    stream=Stream("overlay", opens="type=message_start", updates="type=message_delta|message_stop"),
    rate_limited="input-tokens-per-minute limits, on most models",
    checked="anthropic 2.25.0",
    examples=(
        Example(
            "Cache dropped",
            {
                "input_tokens": 18,
                "cache_read_input_tokens": 24_000,
                "cache_creation_input_tokens": 3_900,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": 900,
                    "ephemeral_1h_input_tokens": 3_000,
                },
                "output_tokens": 640,
                "output_tokens_details": {"thinking_tokens": 210},
            },
            (18, 24_000, 3_900, 430, 210),
        ),
        Example(
            "No cache, nothing to add",
            {
                "input_tokens": 2_100,
                "cache_read_input_tokens": 0,
                "cache_creation_input_tokens": 0,
                "output_tokens": 350,
            },
            (2_100, 0, 0, 350, 0),
        ),
        Example(
            "Hidden compaction",
            {
                "input_tokens": 229,
                "cache_read_input_tokens": 0,
                "cache_creation_input_tokens": 0,
                "output_tokens": 5,
                "iterations": [
                    {
                        "type": "compaction",
                        "input_tokens": 100,
                        "cache_creation_input_tokens": 55_096,
                        "output_tokens": 131,
                    },
                    {"type": "message", "input_tokens": 229, "output_tokens": 5},
                ],
            },
            (329, 0, 55_096, 136, 0),
        ),
    ),
)
