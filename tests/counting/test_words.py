"""Names that no table has, and forms that people paste."""

import json

import pytest

from normalizer import InputError, parse
from tests.emitters import Call, chat

CASES = [
    (
        {"inputTokens": 900, "outputTokens": 9, "totalTokens": 909, "cacheHitTokens": 700},
        (200, 700, 0, 9, 0),
    ),
    (
        {"inputTokens": 90, "outputTokens": 9, "totalTokens": 799, "cacheHitTokens": 700},
        (90, 700, 0, 9, 0),
    ),
    ({"promptTokens": 90, "completionTokens": 9, "thoughtTokens": 40}, (90, 0, 0, 9, 40)),
    ({"tokensIn": 18, "tokensOut": 6, "cacheReads": 2_000}, (18, 2_000, 0, 6, 0)),
    ({"promptCount": 18, "completionCount": 6}, (18, 0, 0, 6, 0)),
    (
        {"InputTokenCount": 500, "OutputTokenCount": 9, "TotalTokenCount": 509}
        | {"CachedInputTokenCount": 300, "AdditionalCounts": {"CacheCreationInputTokens": 150}},
        (50, 300, 150, 9, 0),
    ),
    (
        {
            "usage": {
                "inputTokens": 900,
                "outputTokens": 9,
                "inputDetails": {"text": 1, "cacheRead": 899},
            }
        },
        (1, 899, 0, 9, 0),
    ),
    (
        {"prompt_tokens": 90, "completion_tokens": 9, "total_tokens": 99}
        | {"raw_usage.output_tokens_details.reasoning_tokens": 4},
        (90, 0, 0, 5, 4),
    ),
    (
        {"input_tokens": 9, "cache_read_input_tokens": 5, "output_tokens": 3, "thoughtTokens": 8},
        (9, 5, 0, 3, 8),
    ),
    ({"timings": {"prompt_n": 4, "cache_n": 30, "predicted_n": 9}}, (4, 30, 0, 9, 0)),
    ("Used 264 input, 104 output tokens.", (264, 0, 0, 104, 0)),
    (
        "Tokens: 99 (90 prompt tokens + 9 completion tokens)\nCache Read Tokens: 60",
        (30, 60, 0, 9, 0),
    ),
    ('usage: 26 input, 10 output, {"thoughtsTokenCount": 98}', (26, 0, 0, 10, 98)),
    (
        'array(3) {\n  ["model"]=>\n  string(1) "m"\n  ["input_tokens"]=>\n  int(7)\n'
        '  ["output_tokens"]=>\n  int(5)\n}',
        (7, 0, 0, 5, 0),
    ),
    (
        "Array\n(\n    [usage] => Array\n        (\n"
        "            [input_tokens] => 7\n            [output_tokens] => 5\n        )\n\n)",
        (7, 0, 0, 5, 0),
    ),
    ("array (\n  'input_tokens' => 7,\n  'output_tokens' => 5,\n)", (7, 0, 0, 5, 0)),
    (
        "App\\Usage {#22\n  +promptTokens: 7\n  +completionTokens: 5\n"
        "  +cacheReadInputTokens: null\n}",
        (7, 0, 0, 5, 0),
    ),
    ("| input_tokens | output_tokens |\n|--:|--:|\n| 1,007 | 5 |", (1_007, 0, 0, 5, 0)),
    ("Model\tInput tokens\tOutput tokens\nm\t7\t5\nm\t9\t1\nTotal\t16\t6", (16, 0, 0, 6, 0)),
    (
        "| | first | second |\n|-|-|-|\n| input_tokens | 7 | 9 |\n| output_tokens | 5 | 1 |",
        (16, 0, 0, 6, 0),
    ),
    ("| Field | Value |\n|-|-|\n| input_tokens | 7 |\n| output_tokens | 5 |", (7, 0, 0, 5, 0)),
]


def read(data):
    records = parse(data if isinstance(data, str) else json.dumps(data))
    found = [finding for record in records for finding in record.findings]
    buckets = tuple(map(sum, zip(*(record.buckets for record in records), strict=True)))
    return buckets, [finding.code for finding in found if finding.level != "note"]


@pytest.mark.parametrize(("data", "buckets"), CASES)
def test_it_is_read_rightly_and_without_a_warning(data, buckets):
    assert read(data) == (buckets, [])


def test_it_says_that_words_were_used():
    [record] = parse(json.dumps(CASES[0][0]))
    assert "cacheHitTokens as cache reads" in record.findings[0].message


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ({"inputTokens": 900, "outputTokens": 9, "cacheHitTokens": 700}, "cache-undecided"),
        (
            {
                "promptTokens": 9,
                "completionTokens": 1,
                "totalTokens": 10,
                "cacheReadInputTokens": 5,
            },
            "cache-undecided",
        ),
        (chat(Call(9, 5, 0, 1, 0), promptCacheReads=6), "unknown-field"),
        (chat(Call(9, 0, 0, 1, 0), last_cached_tokens=6), "unknown-field"),
        ({"inputTokens": 9, "outputTokens": 1, "additionalCounts": {"search": 4}}, "unknown-field"),
        ({"tokenUsageEstimate": chat(Call(9, 0, 0, 1, 0))}, "estimated"),
        ({"usage": chat(Call(9, 0, 0, 1, 0), estimated=True)}, "estimated"),
        (chat(Call(0, 0, 0, 14, 0)), "missing-count"),
    ],
)
def test_a_doubt_gets_a_warning(data, code):
    assert read(data)[1] == [code]


def test_chunks_that_each_repeat_the_prompt_are_running_totals():
    usages = ({"input_tokens": 10, "output_tokens": made} for made in (1, 2, 3))
    chunks = [{"id": "run-a", "usage_metadata": usage} for usage in usages]
    assert read(chunks) == ((10, 0, 0, 3, 0), [])
    assert read([{"request_id": "web-7", "usage": c["usage_metadata"]} for c in chunks])[0] == (
        10,
        0,
        0,
        3,
        0,
    )


def test_a_result_whose_models_hold_less_than_its_usage():
    usage = {"input_tokens": 9, "cache_read_input_tokens": 500, "output_tokens": 5}
    models = {"m": {"inputTokens": 9, "outputTokens": 5, "cacheCreationInputTokens": 0}}
    result = {"type": "result", "session_id": "s", "usage": usage, "modelUsage": models}
    assert read(result) == ((9, 500, 0, 5, 0), ["copies-differ"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"input_tokens": null, "output_tokens": null}', "Every count is null: input_tokens"),
        ("9.4k input, 33.7k output", "not a whole number"),
        ("content='I sent 5 input, 9 output' role='user'", "No usage"),
    ],
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(InputError, match=words):
        parse(text)
