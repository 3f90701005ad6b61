"""Shapes too bare to name a provider by."""

from normalizer.formats.dialects.table import Dialect, Example, Field, copies, not_counts

PLAIN = Dialect(
    name="plain",
    title="Plain input and output counts",
    framework=True,
    summary="With no cache or reasoning count, every provider's convention gives the same buckets.",
    signs=("input_tokens|output_tokens|inputTokens|outputTokens|tokens_in|input_token_count",),
    fields=(
        *copies(Field("input_tokens", "input", "The input."), "tokens_in", "input_token_count"),
        *copies(
            Field("output_tokens", "output", "The output."),
            *("tokens_out", "output_token_count", "total_output_tokens", "generated_token_count"),
        ),
        *copies(Field("total_tokens", "total", "The sum."), "total_token_count"),
        *copies(
            Field(
                "cached_tokens", "read", "Read from cache. The name does not say where.", "input"
            ),
            *("cache_read", "cache_read_tokens", "cached_input_token_count"),
            *("cache_reads", "cached_content_tokens"),
            "input_token_details.cached_token_count",
        ),
        *copies(
            Field(
                "cache_write", "write", "Written to cache. The name does not say where.", "input"
            ),
            *("cache_write_tokens", "cache_creation_tokens", "cache_writes"),
        ),
        *copies(
            Field("reasoning_tokens", "reasoning", "Reasoning. Likewise.", "output"),
            *("reasoning_output_tokens", "reasoning_token_count", "thoughts_tokens"),
            "output_token_details.reasoning_token_count",
        ),
        Field("service_tier", "tier", "The tier that served the request."),
        Field("requests", "calls", "How many calls are summed here."),
        *not_counts("Whether it is metered in tokens or by duration.", "type"),
    ),
    loosely_named=True,
    unsettled=("cache", "reasoning"),
    beside_for={"openai": (), "anthropic": ("read", "write"), "bedrock": ("read", "write")},
    checked="anthropic 2.25.0 and openai 3.77.0",
    examples=(
        Example(
            "Nothing to get wrong", {"input_tokens": 75, "output_tokens": 20}, (75, 0, 0, 20, 0)
        ),
    ),
)

INPUT_ONLY = Dialect(
    name="input-only",
    title="Embeddings and reranking",
    summary="These calls generate nothing, so their one count is all input.",
    signs=("token_count# truncated",),
    fields=(
        Field("total_tokens", "input", "Voyage and other hosts: the input."),
        Field("token_count", "input", "Vertex AI: one embedded text's tokens."),
        Field("text_tokens", "subset", "Voyage: the part that is text.", "input"),
        *not_counts("Whether the text was shortened to fit.", "truncated"),
        *not_counts("The host's own price.", "cost"),
    ),
    omits_zeros=True,
    neighbours=("data", "results"),
    in_place_of=("",),
    checked="recorded replies",
    examples=(
        Example(
            "A total that is all input",
            {"object": "list", "data": [], "model": "voyage-3.5", "usage": {"total_tokens": 48}},
            (48, 0, 0, 0, 0),
        ),
    ),
)

BUCKETS = Dialect(
    name="buckets",
    title="The five buckets",
    framework=True,
    summary="This tool's own names, already disjoint.",
    signs=("input_fresh",),
    fields=(
        Field("input_fresh", "input", "Input that did not touch the cache."),
        Field("input_cache_read", "read", "Input read from cache."),
        Field("input_cache_write", "write", "Input written to cache."),
        Field("output_visible", "output", "Non-reasoning output (may include formatting tokens)."),
        Field("output_reasoning", "reasoning", "Reasoning."),
        Field("total", "total", "The sum.", lookalike=True),
    ),
    checked="this package",
    examples=(
        Example(
            "Already on the common basis",
            {"input_fresh": 40, "input_cache_read": 900, "output_visible": 60},
            (40, 900, 0, 60, 0),
        ),
    ),
)
