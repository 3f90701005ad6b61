"""Familiar keys from hosts and libraries that have no table: the right answer, or a warning."""

import json

import pytest

from normalizer import InputError, parse

CHAT = {"prompt_tokens": 1_000, "completion_tokens": 100, "total_tokens": 1_100}
PLAIN = {"input_tokens": 1_000, "output_tokens": 100}
CAMEL = {"inputTokens": 1_000, "outputTokens": 100, "totalTokens": 1_100}
READ, WRITTEN = (200, 800, 0, 100, 0), (200, 0, 800, 100, 0)
SPAN = {"gen_ai.usage.input_tokens": 1_000, "gen_ai.usage.output_tokens": 100}


@pytest.mark.parametrize(
    ("data", "buckets", "codes"),
    [
        (CHAT | {"prompt_tokens_details": {"cache_creation_input_tokens": 800}}, WRITTEN, []),
        (PLAIN | {"prompt_tokens_details": {"cached_tokens": 800}}, READ, []),
        (CHAT | {"cached_prompt_tokens": 800}, READ, []),
        ({"usage": CHAT, "timings": {"cache_n": 800, "prompt_n": 200}}, READ, []),
        (CHAT | {"input_tokens": 200, "cache_read_input_tokens": 800}, READ, []),
        (CHAT | {"prompt_cache_hit_tokens": 800, "cache_read_input_tokens": 0}, READ, []),
        (
            PLAIN
            | {
                "input_tokens": 200,
                "cache_read_input_tokens": 800,
                "prompt_tokens_details": {"cached_tokens": 800},
            },
            READ,
            [],
        ),
        (
            {"model": "claude-x", "usage": PLAIN | {"cache_read_tokens": 800}},
            READ,
            ["cache-undecided"],
        ),
        (
            {"input": 200, "output": 99, "reasoning": 1, "cache": {"read": 800}},
            (200, 800, 0, 99, 1),
            [],
        ),
        ({"usage": CHAT, "prompt_tokens_details": {"cached_tokens": 800}}, READ, []),
        ({"usage": CHAT, "novel_cache_tokens": 800}, (1_000, 0, 0, 100, 0), ["unknown-field"]),
        (CAMEL | {"inputTokensDetails": [{"cached_tokens": 800}]}, READ, []),
        (CAMEL | {"cacheReadTokens": 800}, READ, []),
        (PLAIN | {"cache_write_tokens": 800, "cache_write_1h_tokens": 0}, WRITTEN, []),
        (PLAIN | {"input_tokens_details": {"cached_tokens": 800}, "server_tool_use": {}}, READ, []),
        ({"gen_ai": {"usage": PLAIN | {"cache_read_input_tokens": 800}}}, READ, []),
        (SPAN | {"llm.usage.cache_read_input_tokens": 800}, READ, []),
        (SPAN | {"gen_ai.usage.details.cached_content_tokens": 800}, READ, []),
        (
            SPAN | {"gen_ai.system": "xai", "gen_ai.usage.reasoning_tokens": 9},
            (1_000, 0, 0, 100, 9),
            [],
        ),
        ({"input": 200, "output": 100, "input_cache_read_tokens": 800, "total": 1_100}, READ, []),
        ({"input": 200, "output": 100, "cacheWrite": 800, "totalTokens": 1_100}, WRITTEN, []),
        (
            {
                "InputTokenCount": 1_000,
                "OutputTokenCount": 100,
                "TotalTokenCount": 1_100,
                "CachedInputTokenCount": 800,
            },
            READ,
            [],
        ),
        (
            {
                "native_tokens_prompt": 1_000,
                "native_tokens_completion": 100,
                "native_tokens_cached": 800,
                "tokens_prompt": 9,
            },
            READ,
            [],
        ),
        (
            {"X-Amzn-Bedrock-Input-Token-Count": "9", "X-Amzn-Bedrock-Output-Token-Count": "2"},
            (9, 0, 0, 2, 0),
            [],
        ),
        (
            {
                "billed_units": {"input_tokens": 5, "output_tokens": 9},
                "tokens": {"reasoning_tokens": 70},
            },
            (5, 0, 0, 0, 9),
            [],
        ),
        (
            PLAIN | {"cache_read_input_tokens": 800, "total_tokens": 1_100},
            (1_000, 800, 0, 100, 0),
            ["cache-undecided"],
        ),
        (
            {"usage": CAMEL, "providerMetadata": {"anthropic": {"cacheCreationInputTokens": 7}}},
            (1_000, 0, 7, 100, 0),
            [],
        ),
        (
            {
                "usage": {"promptTokens": 200, "completionTokens": 100},
                "experimental_providerMetadata": {"anthropic": {"cacheCreationInputTokens": 800}},
            },
            WRITTEN,
            [],
        ),
    ],
)
def test_the_buckets_and_the_warnings(data, buckets, codes):
    [record] = parse(json.dumps(data))
    assert (record.buckets, [problem.code for problem in record.problems]) == (buckets, codes)


@pytest.mark.parametrize("count", ["12.000", "1000 + 8,000", "10 -> 800", "12k"])
def test_a_count_with_more_to_it_is_refused(count):
    with pytest.raises(InputError, match="input_tokens"):
        parse(f"input_tokens: {count}\noutput_tokens: 5")
