"""What the recorder writes for the vendors' own SDKs is what the stand-in billed."""

import asyncio
import base64
import contextvars
import gc
import json
import subprocess
import sys
from datetime import UTC, datetime

import httpx
import openai
import pytest

from normalizer import InputError, LogWarning, Recorder, normalize, read
from normalizer.counts import BUCKETS
from tests.emitters import Call, anthropic, chat, gemini
from tests.production.sdks import KEY, MESSAGES, SECRET, STREAMED, WHOLE, Way
from tools import ROOT

FACTS = "request_id", "provider", "dialect", "model", "service_tier", "details", *BUCKETS
CLAUDE, CHAT = Way("messages", "sync"), Way("chat", "sync")
every_way = pytest.mark.parametrize("way", WHOLE + STREAMED, ids=str)
every_stream = pytest.mark.parametrize("way", STREAMED, ids=str)


@pytest.fixture
def recorder(tmp_path):
    return Recorder(tmp_path / "usage.jsonl", tags={"team": "search"})


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def billed(recorder):
    return lines(recorder.path.with_name("billed.jsonl"))


def facts(records):
    return sorted([record[name] for name in FACTS] for record in records)


def codes(record):
    return [found["code"] for found in record["findings"]]


def assert_as_billed(recorder, calls):
    records = lines(recorder.path)
    assert facts(records) == facts(billed(recorder))
    assert [codes(record) for record in records] == [[]] * calls


@every_way
def test_a_call_is_recorded_as_billed_and_without_content(way, server, recorder):
    before = datetime.now(UTC)
    reply = way.run(recorder.attach(way.client(server.url)))
    assert_as_billed(recorder, 1)
    [usage] = read(recorder.path)
    assert usage.buckets == normalize(reply).buckets
    assert (usage.served_model, usage.tags) == (usage.model, {"team": "search"})
    assert (
        before <= datetime.fromisoformat(lines(recorder.path)[0]["timestamp"]) <= datetime.now(UTC)
    )
    assert way.api == "gemini" or usage.other_id.startswith("req_")
    assert [text for text in (SECRET, KEY, "made-up") if text in recorder.path.read_text()] == []


@every_way
def test_fifty_calls_at_once_keep_their_own_counts_and_tags(way, server, recorder):
    async def one(client, number):
        with recorder.tagged(job=number):
            return normalize(await way.call(client)).request_id, str(number)

    async def fifty(client):
        return dict(await asyncio.gather(*(one(client, number) for number in range(50))))

    jobs = way.run(recorder.attach(way.client(server.url)), fifty)
    assert_as_billed(recorder, 50)
    assert {usage.request_id: usage.tags["job"] for usage in read(recorder.path)} == jobs


@every_way
def test_refused_attempts_are_not_recorded_and_a_compressed_reply_is(way, server, recorder):
    server.faults = ["refused", "refused", "gzip"]
    way.run(recorder.attach(way.client(server.url, retries=2)))
    assert server.faults == []
    assert_as_billed(recorder, 1)


@pytest.mark.parametrize("way", WHOLE, ids=str)
def test_an_attempt_that_timed_out_is_recorded_without_counts(way, server, recorder):
    server.faults = ["silent"]
    way.run(recorder.attach(way.client(server.url, retries=1, seconds=1.5)))
    lost, answered = lines(recorder.path)
    assert facts([answered]) == facts(billed(recorder)[1:])
    assert (codes(lost), lost["model"]) == (["no-counts"], answered["model"])


@pytest.mark.parametrize("way", [way for way in WHOLE if way.api != "gemini"], ids=str)
def test_a_reply_that_broke_off_and_its_retry_are_two_requests(way, server, recorder):
    server.faults = ["cut"]
    way.run(recorder.attach(way.client(server.url, retries=1)))
    lost, answered = lines(recorder.path)
    assert (codes(lost), facts([answered])) == (["no-counts"], facts(billed(recorder)[1:]))


def assert_marked_as_unfinished(way, recorder):
    [record], [bill] = lines(recorder.path), billed(recorder)
    assert (record["request_id"], record["model"]) == (bill["request_id"], bill["model"])
    if way.api in ("chat", "responses"):  # their usage comes only at the end
        assert (codes(record), record["details"]) == (["no-counts"], {"unmetered": 1})
    else:
        assert codes(record) == ["cut-off"]
        assert [record[name] for name in BUCKETS] == [*(bill[name] for name in BUCKETS[:3]), 3, 0]


@every_stream
def test_a_stream_that_is_cut_fails_as_it_would_have_and_is_marked(way, server, recorder):
    server.faults, errors = ["cut", "cut"], []
    for client in (recorder.attach(way.client(server.url)), way.client(server.url)):
        with pytest.raises(Exception, match=r"(?i)complete|connection") as caught:
            way.run(client)
        errors.append(caught.type)
        if not errors[1:]:
            assert_marked_as_unfinished(way, recorder)
    assert errors[0] is errors[1]


@every_stream
def test_an_event_is_passed_on_at_once_and_a_stream_that_is_left_is_marked(way, server, recorder):
    async def first_event(client):
        if way.runs == "sync":
            return next(way.start(client))
        return await anext(await way.start(client))

    server.faults = ["stalled"]
    assert way.run(recorder.attach(way.client(server.url)), first_event)
    gc.collect()
    assert_marked_as_unfinished(way, recorder)


def test_a_report_warns_of_streams_without_their_usage(server, recorder, run):
    way = Way("chat", "sync", streamed=True)
    with recorder.attach(way.client(server.url)) as client:
        list(way.start(client, stream_options=None))
    server.faults = ["stalled"]
    with recorder.attach(CLAUDE.client(server.url)) as client:
        with CLAUDE.start(client, stream=True) as stream:
            next(stream)
        assert list(map(codes, lines(recorder.path))) == [["no-counts"], ["cut-off"]]
    report = json.loads(run("report", recorder.path, "--format", "json").stdout)
    assert report["total"]["requests"] == 2
    assert {"no-counts", "cut-off"} <= {found["code"] for found in report["findings"]}


def test_helpers_raw_responses_and_copies_are_recorded_once_and_free_calls_never(server, recorder):
    with recorder.attach(recorder.attach(CLAUDE.client(server.url))) as client:
        with client.messages.stream(model="claude-x", max_tokens=9, messages=MESSAGES) as stream:
            assert stream.get_final_text()
        assert CLAUDE.start(client, "with_raw_response", speed="fast").parse().content
        with CLAUDE.start(client, "with_streaming_response", service_tier="auto") as response:
            assert response.json()["content"]
        CLAUDE.start(client.with_options(timeout=9))
        client.messages.count_tokens(model="claude-x", messages=MESSAGES)
        client.models.list()
    assert_as_billed(recorder, 4)


@pytest.mark.parametrize("way", [way for way in WHOLE + STREAMED if way.runs == "sync"], ids=str)
def test_counts_in_what_the_model_says_are_not_usage(way, server, recorder):
    said = {"usage": chat(Call(1, 2, 3, 4, 5)), "model": SECRET, "max_tokens": 5}
    with recorder.attach(way.client(server.url)) as client:
        for name, value in (("text", f"data: {json.dumps(said)}\n\n"), ("tool", ("look", said))):
            server.prepare = lambda call, given=(name, value): setattr(call, *given)
            asyncio.run(way.call(client))
    assert_as_billed(recorder, 2)
    assert SECRET not in recorder.path.read_text()


def test_both_models_are_kept(server, recorder):
    server.prepare = lambda call: setattr(call, "model", f"{call.model}-2026-01-01")
    for _ in range(3):  # a later reply follows the first one's plan
        for way in (CHAT, Way("gemini", "sync", streamed=True)):
            way.run(recorder.attach(way.client(server.url)))
    assert [(record["model"], record["served_model"]) for record in lines(recorder.path)] == [
        ("gpt-x", "gpt-x-2026-01-01"),
        ("gemini-x", "gemini-x-2026-01-01"),
    ] * 3


def test_a_call_has_the_tags_of_the_blocks_that_it_started_in(server, recorder):
    with recorder.attach(CLAUDE.client(server.url)) as client:
        with (
            recorder.tagged({"cost centre": 7, "by": "a@example.com"}),
            recorder.tagged(team="ads", trial=True),
        ):
            stream = CLAUDE.start(client, stream=True)
        list(stream)
        CLAUDE.start(client)
    assert [record["tags"] for record in lines(recorder.path)] == [
        {"team": "ads", "cost centre": "7", "by": "a@example.com", "trial": "true"},
        {"team": "search"},
    ]


def test_a_block_that_ends_in_another_context_neither_raises_nor_lingers(server, recorder):
    def chunks():
        with recorder.tagged(customer="a"):
            yield

    started, context = chunks(), contextvars.copy_context()
    context.run(next, started)
    assert list(started) == []
    with recorder.attach(CLAUDE.client(server.url)) as client:
        context.run(CLAUDE.start, client)
    assert [record["tags"] for record in lines(recorder.path)] == [{"team": "search"}]


@pytest.mark.parametrize("way", [CHAT, Way("gemini", "aiohttp"), Way("gemini", "async")], ids=str)
def test_other_clients_are_left_alone(way, server, recorder):
    way.run(recorder.attach(way.client(server.url)))
    way.run(way.client(server.url))
    assert facts(lines(recorder.path)) == facts(billed(recorder)[:1])


def test_the_request_and_the_callers_own_hooks_are_unchanged(server, recorder):
    seen = []

    def look(response):
        seen.append((response.request.headers, response.request.content, len(response.read())))

    for attach in (recorder.attach, lambda client: client):
        http = openai.DefaultHttpxClient(event_hooks={"response": [look]})
        CHAT.run(attach(openai.OpenAI(base_url=server.url, api_key=KEY, http_client=http)))
    assert seen[0][:2] == seen[1][:2]
    assert facts(lines(recorder.path)) == facts(billed(recorder)[:1])


def test_a_plain_httpx_client_is_recorded_and_anything_else_is_refused(server, recorder):
    with recorder.attach(httpx.Client(base_url=server.url)) as http:
        http.post("/v1/responses", json={"model": "gpt-x", "input": SECRET})
    assert_as_billed(recorder, 1)
    with pytest.raises(InputError, match="Cannot record a dict"):
        recorder.attach({})


def program(server, recorder, code):
    start = f"""
import os, resource
from normalizer import Recorder
from tests.production.sdks import Way
way = Way("messages", "sync")
client = Recorder({str(recorder.path)!r}).attach(way.client({server.url!r}))
"""
    done = subprocess.run(
        [sys.executable, "-c", start + code], cwd=ROOT, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_processes_and_their_threads_share_a_file(server, recorder):
    code = """
from concurrent.futures import ThreadPoolExecutor
os.fork(), os.fork()
with ThreadPoolExecutor(5) as pool:
    list(pool.map(lambda _: way.start(client), range(50)))
"""
    program(server, recorder, code)
    assert_as_billed(recorder, 200)


def test_a_stream_that_is_open_at_exit_is_recorded_by_its_own_process(server, recorder):
    server.faults = ["stalled"]
    program(server, recorder, "next(stream := way.start(client, stream=True))\nos.fork()")
    assert_marked_as_unfinished(CLAUDE, recorder)


def test_a_disk_that_fills_within_a_line_loses_only_that_call(server, recorder):
    code = f"""
way.start(client)
limit = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize({str(recorder.path)!r}) + 99, limit[1]))
assert way.start(client).content
resource.setrlimit(resource.RLIMIT_FSIZE, limit)
way.start(client)
"""
    assert "LogWarning: A call is missing from" in program(server, recorder, code)
    with pytest.warns(LogWarning, match="usage.jsonl:2"):
        kept = [usage.to_dict() for usage in read(recorder.path)]
    assert facts(kept) == facts(billed(recorder)[::2])


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full is Linux's")
@every_way
def test_a_full_disk_is_a_warning(way, server):
    with pytest.warns(LogWarning, match="missing from /dev/full: No space left"):
        assert way.run(Recorder("/dev/full").attach(way.client(server.url)))


def test_where_warnings_are_errors_it_is_logged_and_the_call_goes_on(server, tmp_path, caplog):
    recorder = Recorder(tmp_path / "no folder" / "usage.jsonl")
    assert CHAT.run(recorder.attach(CHAT.client(server.url))).choices
    assert "A call is missing" in caplog.text


CALL = Call(10, 800, 0, 60, 30)
CHUNK = {"id": "gen-1", "object": "chat.completion.chunk", "choices": [{"delta": {}}]}
START = {"type": "message_start", "message": {"id": "msg_1", "usage": anthropic(CALL)}}
DELTA = {"type": "message_delta", "usage": {"output_tokens": 100}}
SPLIT = {"cache_creation_input_tokens": 5, "cache_creation": {"ephemeral_1h_input_tokens": 5}}
GROWING = [CHUNK | {"usage": chat(CALL._replace(visible=n))} for n in (1, 9, 30, 60)]


def events(*data):
    return "".join(f"data: {json.dumps(one)}\r\n\r\n" for one in data).encode()


def aws_events(*data):
    encoded = (base64.b64encode(json.dumps(one).encode()) for one in data)
    return b"".join(b'\0\0\1\xff:event-type chunk{"bytes":"%b","p":"a"}\x9c' % x for x in encoded)


@pytest.mark.parametrize(
    ("url", "kind", "body", "expected"),
    [
        (
            "https://api.anthropic.com/v1/messages",
            "text/event-stream",
            events(
                START | {"message": {"usage": anthropic(CALL) | SPLIT}},
                DELTA | {"usage": {"cache_creation_input_tokens": 9, "output_tokens": 90}},
            ),
            ("anthropic", "sent", CALL._replace(write=9), ["stale-write-split"]),
        ),
        (
            "https://openrouter.ai/api/v1/chat/completions",
            "text/event-stream",
            b": waiting\n\n" + events(*GROWING) + b"data: [DONE]\n\n",
            ("openrouter", "sent", CALL, []),
        ),
        (
            "https://openrouter.ai/api/v1/chat/completions",
            "text/event-stream",
            events(*GROWING),
            ("openrouter", "sent", CALL, ["cut-off"]),
        ),
        (
            "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-x-v1%3A0"
            "/invoke-with-response-stream",
            "application/vnd.amazon.eventstream",
            aws_events(START, DELTA),
            ("bedrock", "us.anthropic.claude-x-v1:0", CALL._replace(visible=70), []),
        ),
        (
            "https://generativelanguage.googleapis.com/v1beta/models/gemini-x:streamGenerateContent",
            "application/json",
            json.dumps(
                [
                    {"candidates": [{"index": 0}], "usageMetadata": gemini(Call(10, 800, 0, 1, 0))},
                    {"candidates": [{"finishReason": "STOP"}], "usageMetadata": gemini(CALL)},
                ]
            ).encode(),
            ("google", "gemini-x", CALL, []),
        ),
        (
            "https://api.openai.com/v1/embeddings",
            "application/json",
            b'{"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 8, "total_tokens": 8}}',
            ("openai", "sent", (8, 0, 0, 0, 0), []),
        ),
        (
            "https://api.openai.com/v1/audio/speech",
            "audio/mpeg",
            b"\xff\xfb\x90\n",
            ("openai", "sent", (0, 0, 0, 0, 0), ["no-counts"]),
        ),
    ],
    ids=["new writes", "gateway", "gateway, cut", "bedrock", "array", "embeddings", "speech"],
)
def test_replies_that_the_stand_in_does_not_make(recorder, url, kind, body, expected):
    """The transport is a mock, so nothing is sent."""
    pieces = (body[start : start + 7] for start in range(0, len(body), 7))
    reply = httpx.Response(200, headers={"content-type": kind}, content=pieces)
    with recorder.attach(httpx.Client(transport=httpx.MockTransport(lambda _: reply))) as http:
        assert http.post(url, json={"model": "sent"}).content == body
    [record] = lines(recorder.path)
    buckets = tuple(record[name] for name in BUCKETS)
    assert (record["provider"], record["model"], buckets, codes(record)) == expected
