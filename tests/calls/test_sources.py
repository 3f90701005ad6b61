"""Each container, with its trap. A paste and a log must agree on all of them."""

import base64
import json

import pytest

from normalizer import parse, read
from tests.emitters import Call, anthropic, chat, emit, gemini

CALL = Call(40, 700, 300, 25, 15)
NO_WRITE, NO_REASONING = CALL._replace(write=0), CALL._replace(reasoning=0)
NOON = "2026-09-21T12:00:00Z"
MESSAGE = {"id": "msg_one", "model": "claude-x", "usage": anthropic(CALL)}
COMPLETION = {"id": "chatcmpl-one", "model": "gpt-x", "usage": chat(CALL)}
GENERATION = {"responseId": "g-one", "modelVersion": "gemini-x", "usageMetadata": gemini(NO_WRITE)}


@pytest.fixture
def found(write_log):
    def both_ways(*lines):
        path = write_log(*lines)
        records = list(read(path))
        assert sorted(r.buckets for r in parse(path.read_text())) == sorted(
            r.buckets for r in records
        )
        assert [problem for record in records for problem in record.problems] == []
        return records

    return both_ways


def test_batch_results_are_at_the_batch_tier(found):
    records = found(
        {"id": "batch_req", "custom_id": "a", "response": {"status_code": 200, "body": COMPLETION}},
        {"custom_id": "b", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "a", "result": {"type": "succeeded", "message": MESSAGE}},
        {"key": "a", "response": GENERATION},
        {"request": {}, "processed_time": NOON, "response": GENERATION | {"responseId": "g-two"}},
        {"object": "batch", "input_file_id": "f", "usage": emit("openai-responses", CALL)[1]},
    )
    assert [(r.request_id, r.service_tier) for r in records] == [
        (identity, "batch") for identity in ("chatcmpl-one", "msg_one", "g-one", "g-two")
    ]


def test_a_wrappers_own_key_does_not_make_a_batch(found):
    assert found({"key": "prod", "timestamp": NOON, "response": GENERATION})[0].service_tier is None


@pytest.mark.parametrize("with_body", [True, False])
def test_a_bedrock_log_states_its_counts_twice(found, with_body):
    body = {"usage": emit("bedrock-converse", CALL)[1]} if with_body else None
    line = {
        "schemaType": "ModelInvocationLog",
        "timestamp": NOON,
        "requestId": "b",
        "modelId": "us.m",
    }
    line["input"] = {
        "inputTokenCount": 40,
        "cacheReadInputTokenCount": 700,
        "cacheWriteInputTokenCount": 300,
    }
    line["output"] = {"outputTokenCount": 25, "outputBodyJson": body}
    [record] = found(line, {"message": json.dumps(line)})
    assert (record.buckets, record.provider, record.model) == (NO_REASONING, "bedrock", "us.m")


def test_claude_code_keeps_the_parents_final_copy(found):
    def line(call, **more):
        message = MESSAGE | {"usage": anthropic(call)}
        return {"type": "assistant", "isSidechain": False, "message": message} | more

    records = found(
        line(CALL._replace(visible=1, reasoning=0)),
        line(CALL._replace(visible=999), isSidechain=True, requestId="new"),
        line(CALL),
        {"type": "progress", "data": {"message": {"message": MESSAGE}}},
        {"type": "user", "isSidechain": False, "toolUseResult": {"usage": anthropic(CALL)}},
        line(CALL, message=MESSAGE | {"id": "x", "model": "<synthetic>"}),
    )
    assert [record.buckets for record in records] == [CALL]


def token_count(total, last):
    usages = (
        emit("codex", Call(*counts, 0, 10, 0))[1] if counts else None for counts in (total, last)
    )
    info = dict(zip(("total_token_usage", "last_token_usage"), usages, strict=True))
    return {
        "type": "event_msg",
        "timestamp": NOON,
        "payload": {"type": "token_count", "info": info},
    }


def session(name, parent=None):
    return {"type": "session_meta", "payload": {"id": name, "forked_from_id": parent}}


def test_codex_counts_a_call_only_when_the_total_moves(found):
    first, second = token_count((500, 0), (500, 0)), token_count((700, 400), None)
    record = {"type": "token_usage_record", "payload": {"response_id": "r"}}
    record["payload"]["usage"] = first["payload"]["info"]["last_token_usage"]
    context = {"type": "turn_context", "payload": {"model": "gpt-x"}}
    records = found(session("a"), context, first, record, first, second, second)
    assert [(r.model, r.buckets) for r in records] == [
        ("gpt-x", (500, 0, 0, 10, 0)),
        ("gpt-x", (200, 400, 0, 0, 0)),
    ]


def test_codex_forks_do_not_repeat_their_ancestors(write_log, tmp_path):
    events = [token_count((total, 0), (last, 0)) for total, last in ((5, 5), (12, 7), (23, 11))]
    write_log(session("c", "b"), session("b", "a"), session("a"), *events, name="1.jsonl")
    write_log(session("b", "a"), session("a"), *events[:2], name="2.jsonl")
    write_log(session("a"), events[0], name="3.jsonl")
    write_log(session("stranger"), events[0], name="4.jsonl")
    assert sorted(record.input_fresh for record in read(tmp_path)) == [5, 5, 7, 11]


def test_gemini_cli_repeats_whole_messages(found):
    message = {"id": "m-one", "type": "gemini", "tokens": emit("gemini-cli", CALL)[1] | {"tool": 6}}
    [record] = found(
        message, message | {"toolCalls": []}, {"$set": {"messages": [message]}}, {"$rewindTo": "m"}
    )
    assert record.buckets == (46, 700, 0, 25, 15)


def test_litellms_split_is_in_its_metadata_and_its_own_cache_is_free(found):
    row = {"request_id": "c", "spend": 0.1, "prompt_tokens": 1_040, "completion_tokens": 40}
    paid = row | {"cache_hit": "None", "metadata": {"usage_object": emit("litellm", CALL)[1]}}
    assert [r.buckets for r in found(paid, row | {"request_id": "d", "cache_hit": "True"})] == [
        CALL
    ]


def test_a_span_counts_only_if_nothing_below_it_has_usage(found):
    def export(span, parent, usage=True):
        counts = emit("opentelemetry", CALL)[1] | emit("openinference", CALL)[1] if usage else {}
        attributes = [{"key": key, "value": {"intValue": str(n)}} for key, n in counts.items()]
        entry = {"traceId": "t", "spanId": span, "parentSpanId": parent, "attributes": attributes}
        entry["startTimeUnixNano"] = "1790000000000000000"
        resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "api"}}]}
        return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [entry]}]}]}

    call = export("call", "tool")
    [record] = found(export("agent", ""), call, export("tool", "agent", usage=False), call)
    assert (record.buckets, record.tags) == (CALL, {"service.name": "api"})
    assert record.timestamp.timestamp() == 1_790_000_000


def test_langfuse_rows_hold_content_under_input_and_output(found):
    row = {"id": "o", "traceId": "t", "type": "GENERATION", "input": "Hi", "output": "Hello"}
    row |= {"usageDetails": emit("langfuse", CALL)[1], "costDetails": {"input": 1, "output": 2}}
    span = {"id": "s", "traceId": "t", "type": "SPAN", "usage": {"input": 0, "output": 0}}
    assert [record.buckets for record in found(row, span)] == [CALL]


@pytest.mark.parametrize(("more", "models"), [(0, ["claude-x"]), (9, ["claude-x", "claude-run"])])
def test_an_agent_runs_result_repeats_its_messages(found, more, models):
    message = MESSAGE | {"usage": anthropic(NO_REASONING)}
    said = {"type": "assistant", "session_id": "s", "message": message}
    run = emit("claude-agent", CALL._replace(fresh=40 + more))[1]
    result = {
        "type": "result",
        "session_id": "s",
        "usage": message["usage"],
        "modelUsage": {"claude-run": run},
    }
    assert [record.model for record in found(said, said, result)] == models


def test_a_har_holds_streams_base64_and_keys(found):
    def entry(url, text, **content):
        request = {"url": url, "headers": [{"name": "x-api-key", "value": "SECRET"}]}
        return {
            "startedDateTime": NOON,
            "request": request,
            "response": {"content": {"text": text, **content}},
        }

    stream = [
        {"type": "message_start", "message": MESSAGE},
        {"type": "message_delta", "usage": {"output_tokens": 90}},
    ]
    converse = base64.b64encode(json.dumps({"usage": emit("bedrock-converse", CALL)[1]}).encode())
    entries = [
        entry("https://api.anthropic.com/v1/messages/count_tokens", '{"input_tokens": 9}'),
        entry(
            "https://bedrock-runtime.example/model/us.m%3A0/converse",
            converse.decode(),
            encoding="base64",
        ),
        entry(
            "https://api.anthropic.com/v1/messages",
            "".join(f"data: {json.dumps(e)}\n\n" for e in stream),
        ),
        entry("https://example.com/app.js", "function usage() {"),
    ]
    records = found({"log": {"entries": entries}})
    assert [(r.provider, r.model, r.total_output) for r in records] == [
        ("bedrock", "us.m:0", 25),
        ("anthropic", "claude-x", 90),
    ]
    assert "SECRET" not in repr(records)
