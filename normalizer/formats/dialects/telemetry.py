"""Tracing conventions."""

from normalizer.formats.dialects.table import Dialect, Example, Field, copies, only_own

OPENTELEMETRY = Dialect(
    name="opentelemetry",
    title="OpenTelemetry",
    framework=True,
    summary="By convention inclusive, though some emitters pass Anthropic's counts through.",
    signs=(
        "gen_ai.usage.*",
        "input_tokens cache_read.input_tokens|cache_creation.input_tokens|cache_write.input_tokens",
    ),
    prefixes=("gen_ai.usage.", "llm.usage."),
    beside_for={"xai": ("reasoning",)},
    fields=(
        *copies(Field("input_tokens", "input", "All input, cache included."), "prompt_tokens"),
        *copies(
            Field("cache_read.input_tokens", "read", "The part read from cache.", "input"),
            "cache_read_tokens",
            "cache_read_input_tokens",
            "cached_tokens",
            "input_tokens.cached",
            "details.cache_read_tokens",
            "details.cached_content_tokens",
            "details.prompt_cache_hit_tokens",
            "details.cache_read_input_tokens",
        ),
        *copies(
            Field("cache_write.input_tokens", "write", "The part written to cache.", "input"),
            "cache_creation.input_tokens",
            "cache_write_tokens",
            "cache_write_input_tokens",
            "cache_creation_input_tokens",
            "details.cache_write_tokens",
            "details.cache_creation_input_tokens",
        ),
        *copies(Field("output_tokens", "output", "All output."), "completion_tokens"),
        *copies(
            Field("reasoning.output_tokens", "reasoning", "Spent reasoning.", "output", True),
            "reasoning_tokens",
            "details.reasoning_tokens",
            "details.thoughts_tokens",
        ),
        Field("total_tokens", "total", "A sum that some emitters add."),
        Field("details.*", "subset", "Pydantic AI's copy of one of the provider's counts."),
        Field("cost", "other", "The emitter's own estimate."),
    ),
    total_may_omit=("read", "write"),
    unsettled=("cache",),
    conventional=True,
    remarks=("Every name starts with gen_ai.usage. A parent span repeats its children's counts.",),
    links=("https://github.com/open-telemetry/semantic-conventions/pull/3163",),
    checked="opentelemetry-semantic-conventions 0.67b2",
    examples=(
        Example(
            "Claude's counts, made inclusive",
            {
                "gen_ai.usage.input_tokens": 8_050,
                "gen_ai.usage.cache_read.input_tokens": 8_000,
                "gen_ai.usage.output_tokens": 140,
            },
            (50, 8_000, 0, 140, 0),
        ),
    ),
)

OPENINFERENCE = Dialect(
    name="openinference",
    title="OpenInference",
    framework=True,
    summary="Inclusive: the details are parts of the prompt and the completion.",
    signs=("llm.token_count.*", "prompt# completion#"),
    prefixes=("llm.token_count.",),
    fields=(
        Field("prompt", "input", "All input, cache included."),
        Field("prompt_details.cache_read", "read", "The part read from cache.", "input"),
        Field("prompt_details.cache_write", "write", "The part written to cache.", "input"),
        Field("prompt_details.cache_input", "subset", "Input that met the cache.", "input", True),
        Field("prompt_details.audio", "input_audio", "The part that is audio.", "input"),
        Field("completion", "output", "All output."),
        Field("completion_details.reasoning", "reasoning", "The part spent reasoning.", "output"),
        Field("completion_details.audio", "output_audio", "The part that is audio.", "output"),
        Field("total", "total", "Prompt plus completion."),
    ),
    unsettled=("cache",),
    conventional=True,
    remarks=("Every name starts with llm.token_count.",),
    checked="openinference-semantic-conventions 0.1.48",
    examples=(
        Example(
            "The total shows an additive emitter",
            {
                "llm.token_count.prompt": 9,
                "llm.token_count.prompt_details.cache_read": 6_000,
                "llm.token_count.completion": 200,
                "llm.token_count.total": 6_209,
            },
            (9, 6_000, 0, 200, 0),
        ),
    ),
)

LANGFUSE = Dialect(
    name="langfuse",
    title="Langfuse",
    framework=True,
    summary="Already disjoint: input excludes every input_ key, and output every output_ key.",
    signs=("input# output#|total#", "output# total#"),
    fields=(
        Field("input", "input", "The input that no other key counts."),
        *copies(
            Field("input_cached_tokens", "read", "Read from cache, on top of input."),
            "input*cache_read*",
            "input*cached*",
            "cache_read*",
            "cache.read",
        ),
        *copies(
            Field("input_cache_creation", "write", "Written to cache, on top of input."),
            "input*cache_creation*",
            "input*cache_write*",
            "cache_creation_input_tokens",
            "cache_write*",
            "cache.write",
        ),
        # LangChain's names. Langfuse would add them to the write that they split.
        *only_own(
            "",
            Field(
                "input_ephemeral_5m_input_tokens", "write_short", "Written for minutes.", "write"
            ),
            Field(
                "input_ephemeral_1h_input_tokens", "cache_write_1h", "Written for an hour.", "write"
            ),
        ),
        Field("input_audio*", "input_audio", "Audio, on top of input."),
        Field("input_priority", "subset", "LangChain's remainder, which input still holds."),
        Field("output", "output", "The output that no other key counts."),
        *copies(
            Field("output_reasoning_tokens", "reasoning", "Reasoning, on top of output."),
            "output*reasoning*",
            "output*thought*",
            "reasoning",
        ),
        Field("output_audio*", "output_audio", "Audio, on top of output."),
        Field("output_priority", "subset", "LangChain's remainder, which output still holds."),
        *copies(Field("total", "total", "The sum of all the keys."), "total_tokens"),
        Field("*cost", "other", "Langfuse's own estimate."),
        Field("unit", "other", "What is counted."),
        Field("input_*", "more_input", "More input, on top of input."),
        Field("output_*", "more_output", "More output, on top of output."),
    ),
    remarks=(
        "Langfuse stores what it is sent. An input that still holds the cache shows only against "
        "a total that came from the provider.",
    ),
    links=("https://langfuse.com/docs/observability/features/token-and-cost-tracking",),
    checked="langfuse 5.4.0",
    examples=(
        Example(
            "Subtract nothing",
            {
                "input": 400,
                "input_cached_tokens": 2_600,
                "output": 30,
                "output_reasoning_tokens": 70,
                "total": 3_100,
            },
            (400, 2_600, 0, 30, 70),
        ),
    ),
)
