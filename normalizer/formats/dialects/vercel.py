from normalizer.formats.dialects.table import Dialect, Example, Field, copies

_META = "providerMetadata."
_FOLLOWS_PROVIDER: dict[str, tuple[str, ...]] = {
    "anthropic": ("read", "write"),
    "bedrock": ("read", "write"),
    "google": ("reasoning",),
    "xai": ("reasoning",),
    "openai": (),
    "azure": (),
}
_WRITES = copies(
    Field(_META + "anthropic.cacheCreationInputTokens", "write", "The write, kept out of usage."),
    _META + "bedrock.usage.cacheWriteInputTokens",
)

VERCEL_4 = Dialect(
    name="vercel-4",
    title="Vercel AI SDK 4",
    framework=True,
    summary="The provider's headline counts renamed. The cache is only in providerMetadata.",
    signs=("promptTokens|completionTokens",),
    fields=(
        Field("promptTokens", "input", "The provider's input count: uncached only on Anthropic."),
        Field("completionTokens", "output", "The provider's output count, without thoughts."),
        Field("totalTokens", "total", "Prompt plus completion."),
        *copies(
            Field(_META + "openai.cachedPromptTokens", "read", "Read from cache.", "input"),
            _META + "anthropic.cacheReadInputTokens",
            _META + "bedrock.usage.cacheReadInputTokens",
            _META + "deepseek.promptCacheHitTokens",
        ),
        *_WRITES,
        Field(_META + "openai.reasoningTokens", "reasoning", "Spent reasoning.", "output"),
    ),
    siblings=("providerMetadata",),
    total_may_omit=("read", "write"),
    beside_for=_FOLLOWS_PROVIDER,
    loses={"anthropic": "write", "bedrock": "write", "google": "reasoning"},
    checked="ai 4.3.19",
    examples=(
        Example(
            "The cache is next door",
            {
                "usage": {"promptTokens": 12, "completionTokens": 200, "totalTokens": 212},
                "providerMetadata": {
                    "anthropic": {"cacheReadInputTokens": 9_000, "cacheCreationInputTokens": 400}
                },
            },
            (12, 9_000, 400, 200, 0),
        ),
    ),
)

VERCEL_5 = Dialect(
    name="vercel-5",
    title="Vercel AI SDK 5",
    framework=True,
    summary="One set of names, but each count keeps the meaning that its provider gave it.",
    signs=("inputTokens cachedInputTokens|reasoningTokens",),
    fields=(
        Field("inputTokens", "input", "The provider's input count."),
        Field(
            "cachedInputTokens",
            "read",
            "Read from cache: inside on OpenAI and Google, on top on Anthropic and Bedrock.",
            "input",
        ),
        *_WRITES,
        Field("outputTokens", "output", "The provider's output count."),
        Field("reasoningTokens", "reasoning", "Inside on OpenAI, on top on Google.", "output"),
        Field("totalTokens", "total", "A sum that never shows where the cache is."),
    ),
    siblings=("providerMetadata",),
    total_may_omit=("read", "write"),
    unsettled=("cache", "reasoning"),
    inside_with="reasoning",
    beside_for=_FOLLOWS_PROVIDER,
    loses={"anthropic": "write", "bedrock": "write"},
    neighbours=("providerMetadata", "experimental_providerMetadata"),
    in_place_of=("plain",),
    checked="ai 5.0.299",
    examples=(
        Example(
            "Two readings, and no way to tell",
            {
                "inputTokens": 5_000,
                "cachedInputTokens": 3_000,
                "outputTokens": 250,
                "totalTokens": 5_250,
            },
            (2_000, 3_000, 0, 250, 0),
        ),
    ),
)

_IN, _OUT = "inputTokenDetails.", "outputTokenDetails."

VERCEL_6 = Dialect(
    name="vercel-6",
    title="Vercel AI SDK 6 and 7",
    framework=True,
    summary="Inclusive for every provider.",
    signs=("inputTokenDetails|outputTokenDetails|inputTokens.total",),
    fields=(
        *copies(Field("inputTokens", "input", "All input, cache included."), "inputTokens.total"),
        *copies(
            Field(_IN + "noCacheTokens", "fresh", "The uncached part.", "input"),
            "inputTokens.noCache",
        ),
        *copies(
            Field(_IN + "cacheReadTokens", "read", "The part read from cache.", "input"),
            "inputTokens.cacheRead",
            "cachedInputTokens",
        ),
        *copies(
            Field(_IN + "cacheWriteTokens", "write", "The part written to cache.", "input"),
            "inputTokens.cacheWrite",
        ),
        *copies(
            Field("outputTokens", "output", "All output, reasoning included."), "outputTokens.total"
        ),
        *copies(Field(_OUT + "textTokens", "subset", "The text.", "output"), "outputTokens.text"),
        *copies(
            Field(_OUT + "reasoningTokens", "reasoning", "The part spent reasoning.", "output"),
            "outputTokens.reasoning",
            "reasoningTokens",
        ),
        Field("totalTokens", "total", "Input plus output."),
        Field("raw", "subset", "The provider's own object: the same request again."),
    ),
    remarks=("A result's usage is its last step in version 6, and all its steps in version 7.",),
    copy="raw",
    checked="ai 6.0.347 and 7.1.21",
    examples=(
        Example(
            "Already split for you",
            {
                "inputTokens": 7_100,
                "inputTokenDetails": {
                    "noCacheTokens": 100,
                    "cacheReadTokens": 6_000,
                    "cacheWriteTokens": 1_000,
                },
                "outputTokens": 300,
                "totalTokens": 7_400,
            },
            (100, 6_000, 1_000, 300, 0),
        ),
    ),
)
