"""One request that is stated again and again counts once, or is flagged."""

import json

import pytest

from normalizer import explain_number, parse, read
from tests.emitters import Call, anthropic, chat, gemini

METRICS = {"amazon-bedrock-invocationMetrics": {"inputTokenCount": 10, "outputTokenCount": 3}}


def out(made, sent=10):
    return Call(sent, 0, 0, made, 0)


def chunk(call, finish=None, **more):
    choices = [{"delta": {}, "finish_reason": finish}]
    return {"object": "chat.completion.chunk", "choices": choices, "usage": chat(call), **more}


def step(sent, made):
    return {"usage": {"inputTokens": sent, "outputTokens": made}}


def langchain(sent, made):
    return {"id": "run-a", "usage_metadata": {"input_tokens": sent, "output_tokens": made}}


def generation(made, **candidate):
    return {"candidates": [{"index": 0, **candidate}], "usageMetadata": gemini(out(made))}


START = {"type": "message_start", "message": {"usage": anthropic(out(1))}}
STREAMS = {
    "chat without ids": [chunk(out(1)), chunk(out(2)), chunk(out(3), "stop")],
    "chat, then Bedrock's metrics": [chunk(out(3), "stop", id="chatcmpl-abc"), METRICS],
    "titan": [{"inputTextTokenCount": 10, "completionReason": None}, METRICS],
    "llama": [
        {"prompt_token_count": 10, "generation_token_count": 1, "stop_reason": None},
        {"prompt_token_count": None, "generation_token_count": 3, "stop_reason": "stop"} | METRICS,
    ],
    "gemini": [generation(1), generation(3, finishReason="STOP")],
    "zeros that mean no news": [
        START,
        {"type": "message_delta", "usage": anthropic(out(3, sent=0))},
        {"type": "message_stop", "usage": anthropic(out(0, sent=0))},
    ],
    "ollama": [{"done": False, "eval_count": None}, {"prompt_eval_count": 10, "eval_count": 3}],
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_is_one_request_in_a_paste_and_in_a_logs_line(write_log, name):
    text = "".join(f"data: {json.dumps(event)}\n\n" for event in STREAMS[name])
    for records in (parse(text), read(write_log({"team": "a", "chunks": STREAMS[name]}))):
        assert [(record.buckets, record.problems) for record in records] == [(out(3), [])]


@pytest.mark.parametrize(
    ("objects", "sent", "made", "codes"),
    [
        ([langchain(10, 1), langchain(0, 5), langchain(0, 3)], 10, 9, []),
        ([langchain(10, 1), langchain(0, 5), langchain(10, 6)], 10, 6, []),
        ([step(20, 7), step(30, 5), {"totalUsage": step(50, 12)["usage"]}], 50, 12, []),
        ([step(30, 5) | {"steps": [step(20, 7), step(30, 5)]}], 50, 12, []),
        ([{"message_id": "msg_a", "usage": anthropic(out(3))}] * 2, 10, 3, []),
        ([{"id": "msg_a", "usage": anthropic(out(3))}, chat(out(3))], 20, 6, ["maybe-repeated"]),
        ([chunk(out(1), id="a"), chunk(out(2), id="a")], 10, 2, ["cut-off"]),
        ([chunk(out(1), id="a"), chunk(out(2), "stop", id="b")], 20, 3, ["maybe-repeated"]),
        ([chunk(out(1, sent=n), "stop", id="chatcmpl-12") for n in (50, 900)], 950, 2, []),
        (
            [
                {"id": "msg_xxx", "usage": anthropic(Call(1, *cache, 1, 0))}
                for cache in ((0, 9), (9, 0))
            ],
            20,
            2,
            ["maybe-repeated"],
        ),
        (
            [{key: {"model": key, "usage": chat(out(1))} for key in ("main", "judge")}],
            20,
            2,
            ["maybe-repeated"],
        ),
        (
            [
                {"type": "message_start", "message": {"usage": anthropic(out(0, sent=0))}},
                {"type": "message_delta", "usage": {"output_tokens": 5}},
            ],
            0,
            5,
            ["missing-count"],
        ),
        ([{"data": {"items": [chat(out(3)), chat(out(3, sent=11))]}}], 21, 6, []),
    ],
)
def test_runs_and_their_parts(objects, sent, made, codes):
    records = parse("\n".join(map(json.dumps, objects)))
    assert sum(record.total_input for record in records) == sent
    assert sum(record.total_output for record in records) == made
    assert [problem.code for record in records for problem in record.problems] == codes


def test_of_equal_copies_the_one_with_the_cache_wins():
    copies = [chunk(Call(200, 800, 0, 5, 0), "stop", id="a"), chunk(out(5, sent=1_000), id="a")]
    assert parse(json.dumps(copies))[0].buckets == (200, 800, 0, 5, 0)


def test_a_bucket_that_was_summed_over_a_stream_is_explained():
    usage = anthropic(Call(18, 2_284, 0, 5, 0))
    events = [
        {"type": "message_start", "message": {"usage": usage}},
        {"type": "message_delta", "usage": usage},
    ]
    [cause] = explain_number(json.dumps(events), 4_568)
    assert (cause.code, cause.figure) == ("snapshots-summed", "cache reads")
