from normalizer.formats.dialects.table import Dialect, Example, Field, Stream, copies, not_counts

CONVERSE = Dialect(
    name="bedrock-converse",
    title="Amazon Bedrock Converse",
    provider="bedrock",
    summary="Additive: the cache is beside inputTokens, and the total includes it.",
    signs=(
        "inputTokens cacheReadInputTokens|cacheWriteInputTokens|cacheReadInputTokenCount"
        "|cacheWriteInputTokenCount|cacheDetails|serverToolUsage",
    ),
    fields=(
        Field("inputTokens", "input", "Only the uncached input."),
        *copies(
            Field("cacheReadInputTokens", "read", "Input read from cache, on top of inputTokens."),
            "cacheReadInputTokenCount",
        ),
        *copies(
            Field("cacheWriteInputTokens", "write", "Input written to cache, on top as well."),
            "cacheWriteInputTokenCount",
        ),
        Field("cacheDetails[1h].inputTokens", "cache_write_1h", "Written for an hour.", "write"),
        Field("cacheDetails[*].inputTokens", "write_short", "Written for minutes.", "write"),
        Field("outputTokens", "output", "All output. Reasoning is not reported apart."),
        Field("totalTokens", "total", "Input + cache reads + cache writes + output."),
        *not_counts("Tool calls, not tokens.", "serverToolUsage"),
    ),
    remarks=("The reply does not name its model: that is in the request's URL.",),
    checked="botocore 1.45.11",
    examples=(
        Example(
            "The total holds the cache, the input does not",
            {
                "inputTokens": 433,
                "cacheReadInputTokens": 2_752,
                "outputTokens": 16,
                "totalTokens": 3_201,
            },
            (433, 2_752, 0, 16, 0),
        ),
    ),
)

METRICS = Dialect(
    name="bedrock-metrics",
    title="Amazon Bedrock InvokeModel metrics",
    provider="bedrock",
    framework=True,
    summary="Bedrock's own count of a call. It repeats the usage in the model's reply.",
    signs=(
        "inputTokenCount|inputTextTokenCount|x-amzn-bedrock-input-token-count",
        "x_amzn_bedrock_input_token_count",
        "generation_token_count",
    ),
    prefixes=("x-amzn-bedrock-", "x_amzn_bedrock_"),
    fields=(
        *copies(
            Field("inputTokenCount", "input", "Only the uncached input."),
            "inputTextTokenCount",
            "prompt_token_count",
        ),
        Field("cacheReadInputTokenCount", "read", "Read from cache, on top.", unverified=True),
        Field("cacheWriteInputTokenCount", "write", "Written to cache, on top.", unverified=True),
        *copies(
            Field("outputTokenCount", "output", "All output."),
            "generation_token_count",
            "totalOutputTextTokenCount",
            "results.tokenCount",
        ),
        *not_counts("A timing.", "*Latency"),
    ),
    siblings=("results",),
    omits_zeros=True,
    stream=Stream(unfinished=("generation_token_count stop_reason=null", "completionReason=null")),
    repeats=True,
    checked="recorded replies; AWS publishes no definition",
    examples=(
        Example(
            "The stream's closing metrics",
            {"inputTokenCount": 12, "cacheReadInputTokenCount": 1_800, "outputTokenCount": 75},
            (12, 1_800, 0, 75, 0),
        ),
    ),
)
