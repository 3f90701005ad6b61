"""Sentences, tables and dumps, as people paste them."""

import json

import pytest

from normalizer import InputError, parse
from tests.counting.test_words import read

REPLY = '{"prompt_tokens": 700, "completion_tokens": 30}'
PLAIN = (700, 0, 0, 30, 0)
ON_TOP = (9, 4_000, 250, 30, 0)
TWO = (1_100, 0, 0, 50, 0)


def table(*rows):
    head, *rest = (f"| {row.replace(';', ' | ')} |" for row in rows)
    return "\n".join([head, "|---|--:|", *rest])


HEALTHY = [
    ("700 in / 30 out", PLAIN),
    ("input 700 output 30", PLAIN),
    ("I used 700 input and 30 output tokens in 3 seconds on 2026-09-01 with gpt-4o", PLAIN),
    ("700 input, 30 output at $3 input and $15 output per million", PLAIN),
    ("Cost $0.01, 700 input, 30 output, limit 4096", PLAIN),
    ("9 input, 30 output, cost $0.01, 4,000 cache read, 250 cache write", ON_TOP),
    ("9 in, 4,000 read, 250 written, 30 out", ON_TOP),
    ("9 input, 30 output (cache read: 4000, cache write: 250)", ON_TOP),
    ("- 9 input tokens\n- 30 output tokens\n- 4000 read from cache\n- 250 cache write", ON_TOP),
    ("Tokens: 9 sent, 250 cache write, 4,000 cache hit, 30 received.", ON_TOP),
    (
        "Token usage: total=730 input=700 (+ 200 cached) output=30 (reasoning 10)",
        (700, 200, 0, 20, 10),
    ),
    ("Input: 700 tokens (200 cached)\nOutput: 30 tokens", (500, 200, 0, 30, 0)),
    ("700 prompt tokens, of which 200 were cached, and 30 completion", (500, 200, 0, 30, 0)),
    ("12 700 input, 1 030 output", (12_700, 0, 0, 1_030, 0)),
    ("a: 700 input, 30 output\nb: 400 input, 20 output\nTotal: 1100 input, 50 output", TWO),
    (f"My dashboard shows 900 input and 30 output tokens, but I got:\n{REPLY}", PLAIN),
    (f"{REPLY}\nPricing is $2.50 input, $10 output. It allows 128k input, 16k output.", PLAIN),
    (f"{table('Model;Input;Output', 'm;3;15')}\n\n{REPLY}", PLAIN),
    (table("Type;Rate per 1M;Tokens;%", "Input;3;700;96", "Output;15;30;4"), PLAIN),
    (table("Input;Output;Rate", "700;30;3"), PLAIN),
    (table("Input;Read;Write;Output", "9;4000;250;30"), ON_TOP),
    (table("Call;Input;Output", "a;700;30", "b: again;400;20", "Average;550;25"), TWO),
    (table("User;Input;Output", "maxine;700;30", "qwen-max;400;20", "All;1100;50"), TWO),
    ("input_tokens\toutput_tokens\tcached_tokens\n700\t30\t0\n400\t20", TWO),
    ('model,input_tokens,output_tokens\nm,"1,100",50', TWO),
    ("┌───────┬────────┐\n│ Input │ Output │\n├───────┼────────┤\n│   700 │     30 │", PLAIN),
    ('%{"prompt_tokens" => 700, "completion_tokens" => 30, "raw" => %{"a" => "b"}}', PLAIN),
    ("#<struct Usage input_tokens=700, output_tokens=30>", PLAIN),
    ("#<Tokens:0x01 @input=9, @output=30, @cached=4000, @cache_creation=250>", ON_TOP),
    ("Usage{cacheCreation=, inputTokens=700, outputTokens=30, tier=Optional.empty}", PLAIN),
    ("a.Usage{PromptTokens:700, CompletionTokens:30, Details:(*a.Details)(nil)}", PLAIN),
    ("&{CandidatesTokenCount:30 PromptTokenCount:700 TrafficType:}", PLAIN),
    (
        "InputTokenCount = 700, OutputTokenCount = 30, "
        "AdditionalCounts = {[InputTokenDetails.CachedTokenCount, 200]}",
        (500, 200, 0, 30, 0),
    ),
    (
        {"InputTokenCount": 700, "OutputTokenCount": 30}
        | {"AdditionalCounts": [{"Key": "InputTokenDetails.CachedTokenCount", "Value": 200}]},
        (500, 200, 0, 30, 0),
    ),
    (
        {"usage": {"inputTokens": 9, "outputTokens": 30}}
        | {"cacheUsage": {"readTokens": 4_000, "writeTokens": 250}},
        ON_TOP,
    ),
    (
        {"uncached_input_tokens": 700, "cached_input_tokens": 200, "output_tokens": 30},
        (700, 200, 0, 30, 0),
    ),
    (
        {"promptTokens": 700, "completionTokens": 30, "cacheHitTokens": 200}
        | {"cacheMissTokens": 500},
        (500, 200, 0, 30, 0),
    ),
    (
        {"inputTokens": 9, "outputTokens": 30, "cacheReadTokens": 4_000}
        | {"cacheWrite5mTokens": 125, "cacheWrite1hTokens": 125},
        ON_TOP,
    ),
    (
        {"input_tokens": 9, "output_tokens": 30, "total_tokens": 39}
        | {"cache_read_tokens": 4_000, "cache_creation_tokens": 250},
        ON_TOP,
    ),
    ({"promptTokens": 700, "generationTokens": 30, "totalTokens": 730}, PLAIN),
    ({"promptTokensCount": 700, "predictedTokensCount": 30}, PLAIN),
    (
        {"promptTokens": 700, "completionTokens": 30, "maxReasoningTokens": 64, "cache_ttl": 300}
        | {"remainingTokens": 9, "reasoningDurationMs": 9, "cache_hit_percent": 9, "status": 200},
        PLAIN,
    ),
    (
        {"promptTokens": 9, "completionTokens": 30}
        | {"native": {"input_tokens": 9, "output_tokens": 30, "cache_read_input_tokens": 4_000}},
        (9, 4_000, 0, 30, 0),
    ),
]
DOUBTFUL = [
    ("~700 input, ~30 output", PLAIN, "estimated"),
    ("Estimated usage: 700 input tokens, 30 output tokens", PLAIN, "estimated"),
    ({"usage": json.loads(REPLY) | {"source": "estimate"}}, PLAIN, "estimated"),
    ("700 input, 30 output, 90 stored", PLAIN, "unknown-field"),
    (table("Input;Output;Stored", "700;30;90"), PLAIN, "unknown-field"),
    ("input_tokens=700 output_tokens=30 cr=90", PLAIN, "unknown-field"),
    ({"usage": json.loads(REPLY) | {"reused": 90}}, PLAIN, "unknown-field"),
    ({"usage": json.loads(REPLY) | {"cache_hits": 3}}, PLAIN, "unknown-field"),
    ({"usage": json.loads(REPLY) | {"uncached_tokens": 90}}, PLAIN, "copies-differ"),
    (f"{REPLY}\n200 tokens were cached", PLAIN, "not-added"),
    (table("Input;Cache read;Output", "700;200;30"), (500, 200, 0, 30, 0), "cache-undecided"),
    ("Input\tOutput\n700\t30\n400", (1_100, 0, 0, 30, 0), "missing-count"),
    ({"input": 9, "output": 30, "cached": 4_000}, (9, 4_000, 0, 30, 0), "unusual-reading"),
    (
        'array:3 [▼\n  "prompt_tokens" => 700\n  "completion_tokens" => 30\n'
        '  "prompt_tokens_details" => array:2 [▶]\n]',
        PLAIN,
        "elided",
    ),
]


@pytest.mark.parametrize(("text", "buckets"), HEALTHY)
def test_it_is_read_rightly_and_without_a_warning(text, buckets):
    assert read(text) == (buckets, [])


@pytest.mark.parametrize(("text", "buckets", "code"), DOUBTFUL)
def test_what_is_left_out_or_uncertain_gets_a_warning(text, buckets, code):
    assert read(text) == (buckets, [code])


def test_it_says_that_the_prose_is_not_added():
    [record] = parse(f"Another tool says 900 input, 30 output.\n{REPLY}")
    assert [found.code for found in record.problems] == ["prose-left-out"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The API said 700 input, 30 output.\nThey show 900 input, 30 output.", "several sent"),
        ("API: 700 input, 30 output\nTracer: 900 input, 30 output", "several sentences"),
        ("call 7 input 700 output 30", "holds no"),
        ("3 input, 15 output per million tokens", "holds no"),
        ("It allows 128,000 input tokens, 16,384 output tokens", "holds no"),
        ("Tokens: 2.3k sent, 80 received.", "'2.3k', which is not a whole"),
        (table("Field;Expected;Actual", "Input;700;900", "Output;30;30"), "Expected, Actual"),
        (table("Source;Input;Output", "API;700;30", "Tracer;900;30"), "API, Tracer"),
        (table("User;Input;Output", "Max;700;30", "Ann;900;30"), "Max, Ann"),
        (table("Model;Input;Output", "m;$2.50;$10"), "holds prices"),
        (table("Input;Cache R/W;Output", "9;4000/250;30"), "Cache R/W is '4000/250'"),
        ("model,input_tokens,output_tokens\nm,1,100,50", "more cells"),
        ('{"estimated_input_tokens": 7, "estimated_output_tokens": 3}', "These are estimates"),
    ],
)
def test_a_refusal_beats_a_guess(text, words):
    with pytest.raises(InputError, match=words):
        parse(text)
