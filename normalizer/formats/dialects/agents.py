"""The agent SDKs and coding agents."""

from normalizer.formats.dialects.openai_responses import HEADLINES, RESPONSES_FIELDS
from normalizer.formats.dialects.table import Dialect, Example, Field, Passes, not_counts

OPENAI_AGENTS = Dialect(
    name="openai-agents",
    title="OpenAI Agents SDK",
    framework=True,
    summary="Responses' fields, summed over a run.",
    signs=("input_tokens request_usage_entries", "input_tokens requests input_tokens_details"),
    fields=(
        *RESPONSES_FIELDS,
        Field("requests", "calls", "How many calls are summed here."),
        Field("request_usage_entries", "subset", "The same sum, call by call. Never add it."),
    ),
    checked="openai-agents 0.30.0",
    examples=(
        Example(
            "A run and its calls are the same tokens",
            {
                "requests": 2,
                "input_tokens": 3_000,
                "input_tokens_details": [{"cached_tokens": 1_024}],
                "output_tokens": 180,
                "total_tokens": 3_180,
                "request_usage_entries": [
                    {"input_tokens": 1_200, "output_tokens": 80},
                    {"input_tokens": 1_800, "output_tokens": 100},
                ],
            },
            (1_976, 1_024, 0, 180, 0),
        ),
    ),
)

CODEX = Dialect(
    name="codex",
    title="Codex CLI and OpenAI Agents spans",
    framework=True,
    summary="Looks like Anthropic's shape, but the cache is inside the input.",
    signs=("input_tokens cached_input_tokens|cache_write_input_tokens",),
    fields=(
        *HEADLINES,
        Field("cached_input_tokens", "read", "The part that was read from cache.", "input"),
        Field("cache_write_input_tokens", "write", "The part written to cache.", "input"),
        Field("reasoning_output_tokens", "reasoning", "The part spent reasoning.", "output"),
        Field("requests", "calls", "How many calls are summed here."),
    ),
    loosely_named=True,
    checked="openai-agents 0.30.0 and Codex 0.177.4",
    examples=(
        Example(
            "Flat, but inclusive",
            {
                "input_tokens": 1_200,
                "cached_input_tokens": 900,
                "output_tokens": 50,
                "reasoning_output_tokens": 10,
                "total_tokens": 1_250,
            },
            (300, 900, 0, 40, 10),
        ),
    ),
)

CLAUDE_AGENT = Dialect(
    name="claude-agent",
    title="Claude Agent SDK",
    provider="anthropic",
    widely_served=True,
    framework=True,
    summary="Anthropic's additive counts in camelCase, summed over a run for each model.",
    signs=("inputTokens cacheCreationInputTokens|costUSD", "modelUsage|model_usage"),
    fields=(
        Field("modelUsage", "passes", "The run's usage for each model, sub-agents included."),
        Field("inputTokens", "input", "Only the uncached input."),
        Field("cacheReadInputTokens", "read", "Read from cache, on top."),
        Field("cacheCreationInputTokens", "write", "Written to cache, on top."),
        Field(
            "cacheCreationEphemeral5mInputTokens", "write_short", "Written for minutes.", "write"
        ),
        Field("cacheCreationEphemeral1hInputTokens", "cache_write_1h", "For an hour.", "write"),
        Field("outputTokens", "output", "All output."),
        Field("thinkingTokens", "reasoning", "The part spent thinking.", "output"),
        Field("webSearchRequests", "web_searches", "Searches, billed per call."),
        *not_counts("The SDK's own estimate.", "costUSD"),
        *not_counts("A limit of the model.", "contextWindow", "maxOutputTokens"),
        *not_counts("Who served it.", "provider", "canonicalModel", "costBasis"),
    ),
    summed=True,
    passes=Passes("all", by_model=True),
    checked="Claude Code 2.1.358",
    examples=(
        Example(
            "Two models in one run",
            {
                "modelUsage": {
                    "claude-sonnet-4-5": {
                        "inputTokens": 20,
                        "cacheReadInputTokens": 30_000,
                        "cacheCreationInputTokens": 4_000,
                        "outputTokens": 700,
                    },
                    "claude-haiku-4-5": {"inputTokens": 900, "outputTokens": 60},
                }
            },
            (920, 30_000, 4_000, 760, 0),
        ),
    ),
)

GEMINI_CLI = Dialect(
    name="gemini-cli",
    title="Gemini CLI",
    provider="google",
    framework=True,
    summary="generateContent's counts under short names.",
    signs=("input#|prompt# output#|candidates# cached|thoughts|tool",),
    fields=(
        Field("input", "input", "The prompt with its cache; in a summary, the uncached part only."),
        Field("prompt", "whole_input", "In a summary: the prompt with its cache."),
        Field("cached", "read", "The part that was read from cache.", "input"),
        Field("tool", "tool_use", "Tool results fed back, on top of the prompt."),
        Field("output", "output", "The reply, without thoughts."),
        Field("candidates", "output", "In a summary: the reply, without thoughts."),
        Field("thoughts", "reasoning", "Thinking, on top of the reply."),
        Field("total", "total", "Prompt + tool + output + thoughts."),
    ),
    loosely_named=True,
    checked="Gemini CLI 0.72.0",
    examples=(
        Example(
            "Short names, same four terms",
            {"input": 2_000, "output": 80, "cached": 1_500, "thoughts": 300, "total": 2_380},
            (500, 1_500, 0, 80, 300),
        ),
    ),
)

PI = Dialect(
    name="pi",
    title="pi",
    framework=True,
    summary="The cache is on top of the input for every provider, and reasoning is inside.",
    signs=("input# output# cacheRead cacheWrite totalTokens",),
    fields=(
        Field("input", "input", "Only the uncached input."),
        Field("cacheRead", "read", "Read from cache, on top."),
        Field("cacheWrite", "write", "Written to cache, on top."),
        Field("cacheWrite1h", "cache_write_1h", "Written for an hour.", "write"),
        Field("output", "output", "All output."),
        Field("reasoning", "reasoning", "The part spent reasoning.", "output"),
        Field("totalTokens", "total", "Input + cache + output."),
        *not_counts("Its own estimate.", "cost"),
    ),
    checked="pi 1.12.0",
    examples=(
        Example(
            "Only the reasoning is inside",
            {
                "input": 60,
                "output": 90,
                "cacheRead": 4_000,
                "cacheWrite": 300,
                "reasoning": 50,
                "totalTokens": 4_450,
            },
            (60, 4_000, 300, 40, 50),
        ),
    ),
)

KIMI = Dialect(
    name="kimi",
    title="Kimi Code",
    framework=True,
    summary="Four disjoint counts. The output holds the reasoning, which is not told apart.",
    signs=("input_other|inputOther",),
    fields=(
        Field("input_other", "input", "Only the uncached input."),
        Field("input_cache_read", "read", "Read from cache, on top."),
        Field("input_cache_creation", "write", "Written to cache, on top."),
        Field("output", "output", "All output."),
    ),
    checked="Kimi Code 2.12.0",
    examples=(
        Example(
            "Other means fresh",
            {"inputOther": 70, "output": 25, "inputCacheRead": 5_000, "inputCacheCreation": 0},
            (70, 5_000, 0, 25, 0),
        ),
    ),
)

CLINE = Dialect(
    name="cline",
    title="Cline",
    framework=True,
    summary="The cache is inside the input, and reasoning is on top of the output.",
    signs=("inputTokens cacheReadTokens reasoningTokenCount",),
    fields=(
        Field("inputTokens", "input", "All input, cache included."),
        Field("cacheReadTokens", "read", "The part read from cache.", "input"),
        Field("cacheWriteTokens", "write", "The part written to cache.", "input"),
        Field("outputTokens", "output", "The reply, without reasoning."),
        Field("reasoningTokenCount", "reasoning", "Reasoning, on top of the reply."),
        Field("total*Tokens", "subset", "The run's sums so far. Never add them."),
        *not_counts("Its own estimate.", "cost", "totalCost"),
    ),
    checked="Cline CLI 3.0.76",
    examples=(
        Example(
            "Reasoning has been taken out",
            {
                "inputTokens": 3_000,
                "outputTokens": 200,
                "cacheReadTokens": 2_600,
                "reasoningTokenCount": 80,
            },
            (400, 2_600, 0, 200, 80),
        ),
    ),
)
