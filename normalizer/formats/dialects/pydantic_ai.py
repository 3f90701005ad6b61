from normalizer.formats.dialects.table import Dialect, Example, Field, copies, not_counts

PYDANTIC_AI = Dialect(
    name="pydantic-ai",
    title="Pydantic AI",
    framework=True,
    summary="Inclusive. Its details repeat the provider's own counts under the same names.",
    signs=(
        "input_tokens cache_read_tokens|cache_write_tokens|details|output_reasoning_tokens"
        "|input_audio_tokens !cache_creation_tokens",
        "request_tokens|response_tokens",
    ),
    fields=(
        *copies(Field("input_tokens", "input", "All input, cache included."), "request_tokens"),
        *copies(
            Field("cache_read_tokens", "read", "The part that was read from cache.", "input"),
            "details.cache_read_input_tokens",
            "details.cached_tokens",
            "details.cached_content_tokens",
            "details.prompt_cache_hit_tokens",
        ),
        *copies(
            Field("cache_write_tokens", "write", "The part that was written to cache.", "input"),
            "details.cache_creation_input_tokens",
        ),
        Field("cache_write_1h_tokens", "cache_write_1h", "Written for an hour.", "write"),
        Field("cache_write_5m_tokens", "subset", "Written for five minutes.", "write"),
        Field("input_image_tokens", "input_image", "The part that is images.", "input"),
        Field("input_tool_tokens", "tool_use", "Gemini's tool-use prompt.", "input"),
        Field("*_text_*tokens", "subset", "The part that is text."),
        Field("input_audio_tokens", "input_audio", "The part that is audio.", "input"),
        Field("cache_audio_read_tokens", "cache_read_audio", "Cached audio.", "read"),
        *copies(Field("output_tokens", "output", "All output."), "response_tokens"),
        *copies(
            Field("output_reasoning_tokens", "reasoning", "The part spent reasoning.", "output"),
            "details.reasoning_tokens",
            "details.thoughts_tokens",
            "details.thinking_tokens",
            "reasoning_tokens",
        ),
        Field("output_audio_tokens", "output_audio", "The part that is audio.", "output"),
        Field("total_tokens", "total", "Input plus output, in old releases."),
        Field("details.advisor_*", "unmeasured", "An advisor model's use, missing from the rest."),
        Field("details.*", "subset", "A copy of one of the provider's own counts."),
        Field("requests", "calls", "How many calls are summed here."),
        Field("unmeasured_requests", "unmeasured", "Calls that reported no usage."),
        *not_counts("Not tokens.", "tool_calls", "cost"),
    ),
    unsettled=("cache",),  # people's own logs use these names too, with either meaning
    conventional=True,
    signature="details",
    loosely_named=True,
    checked="pydantic-ai-slim 2.85.0",
    examples=(
        Example(
            "Two input counts, one request",
            {
                "input_tokens": 20_515,
                "cache_read_tokens": 20_000,
                "cache_write_tokens": 500,
                "output_tokens": 120,
                "details": {"input_tokens": 15, "cache_read_input_tokens": 20_000},
            },
            (15, 20_000, 500, 120, 0),
        ),
    ),
)
