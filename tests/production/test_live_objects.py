"""`normalize` on what a running program holds. It reads no stream that is the caller's."""

import json

import httpx
import pytest
import requests
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, LLMResult

from normalizer import InputError, normalize, read
from tests.emitters import Call, chat, emit
from tests.production.sdks import MESSAGES, STREAMED, WHOLE, Way

CALL = Call(10, 800, 200, 60, 30)
with_raw_replies = pytest.mark.parametrize("way", [w for w in WHOLE if w.api != "gemini"], ids=str)


@pytest.fixture
def billed(tmp_path):
    def as_billed(usage):
        [bill] = read(tmp_path / "billed.jsonl")
        names = "buckets", "request_id", "model", "service_tier"
        assert [getattr(usage, n) for n in names] == [getattr(bill, n) for n in names]

    return as_billed


@pytest.mark.parametrize("way", WHOLE + STREAMED, ids=str)
def test_a_reply_or_a_list_of_its_events(way, server, billed):
    billed(normalize(way.run(way.client(server.url))))


@with_raw_replies
def test_a_raw_response_is_read_and_can_still_be_parsed(way, server, billed):
    raw = way.run(way.client(server.url), lambda client: way.call(client, raw="with_raw_response"))
    billed(normalize(raw))
    billed(normalize({"team": "search", "response": raw}))
    billed(normalize(raw.http_response.json()))


def test_a_response_whose_body_is_still_on_the_socket(server, billed):
    way = Way("chat", "sync")
    with way.client(server.url) as client, way.start(client, "with_streaming_response") as raw:
        billed(normalize(raw))
        billed(normalize(raw.parse()))


def test_an_async_one_must_be_read_first(server, billed):
    async def work(client):
        async with way.start(client, "with_streaming_response") as raw:
            with pytest.raises(InputError, match="Read it first"):
                normalize(raw)
            await raw.read()
            billed(normalize(raw))
        with pytest.raises(InputError, match="not been awaited"):
            normalize(call := way.start(client))
        call.close()

    way = Way("messages", "async")
    way.run(way.client(server.url), work)


@pytest.mark.parametrize("way", STREAMED, ids=str)
def test_a_live_stream_is_refused_and_loses_no_event(way, server, billed):
    async def work(client):
        stream = way.start(client) if way.runs == "sync" else await way.start(client)
        for live in (stream, {"response": stream}):
            with pytest.raises(InputError, match=r"live stream.*list of its events"):
                normalize(live)
        return list(stream) if way.runs == "sync" else [event async for event in stream]

    billed(normalize(way.run(way.client(server.url), work)))


def test_so_are_a_streams_helper_and_its_raw_response(server):
    way = Way("messages", "sync", streamed=True)
    with way.client(server.url) as client:
        manager = client.messages.stream(model="m", max_tokens=9, messages=MESSAGES)
        raw = way.start(client, "with_raw_response")
        with manager as stream:
            for live in (manager, stream, raw):
                with pytest.raises(InputError, match="live stream"):
                    normalize(live)
            assert normalize(stream.get_final_message()).total
        assert normalize(list(raw.parse())).total


@pytest.mark.parametrize("http", [httpx, requests])
def test_a_plain_http_response(http, server, billed):
    url = f"{server.url}/v1/responses"
    billed(normalize(http.post(url, json={"model": "gpt-x", "input": "hi", "stream": True})))
    with pytest.raises(InputError, match="status 400"):
        normalize(http.post(url, json={}))


def test_the_callers_own_generator_lists_events():
    def events():
        yield {"choices": [], "usage": chat(CALL)}

    assert normalize(events()).buckets == CALL


def generation(call, kind=AIMessage, **metadata):
    usage = emit("langchain", call)[1]
    return ChatGeneration(message=kind("Hi", usage_metadata=usage, response_metadata=metadata))


def test_an_llm_result_counts_each_prompt_once_whatever_its_candidates():
    one = generation(CALL, model_name="gpt-x", service_tier="flex")
    output = {"token_usage": chat(CALL), "model_name": "gpt-x"}
    for candidates in (1, 3):
        usage = normalize(LLMResult(generations=[[one] * candidates], llm_output=output))
        assert (usage.buckets, usage.model, usage.service_tier) == (CALL, "gpt-x", "flex")
    both = normalize(LLMResult(generations=[[one, one], [one, one]]))
    assert (both.buckets, both.requests) == (tuple(2 * n for n in CALL), 2)
    assert (both.model, both.service_tier) == ("gpt-x", "flex")


def test_langchains_chunks_are_added_up():
    about = {"model_name": "claude-x", "service_tier": "priority"}
    chunks = [
        AIMessageChunk("", response_metadata=about),
        generation(CALL._replace(visible=0, reasoning=0), AIMessageChunk).message,
        AIMessageChunk(
            "",
            usage_metadata={
                "input_tokens": 0,
                "output_tokens": 90,
                "total_tokens": 90,
                "output_token_details": {"reasoning": 30},
            },
        ),
        AIMessageChunk("", chunk_position="last"),
    ]
    for chunk in chunks:
        chunk.id = "lc_run--0199a"
    usage = normalize(chunks)
    assert (usage.buckets, usage.model, usage.service_tier) == (CALL, "claude-x", "priority")


@pytest.mark.parametrize(
    "bad",
    [
        *(None, "", "hello", {}, {"usage": None}, {"total_tokens": 9}, [{"text": "hi"}]),
        {"object": "chat.completion.chunk", "choices": []},
        json.dumps({"usage": chat(CALL)})[:40],
    ],
)
def test_no_error_speaks_of_pasting(bad):
    with pytest.raises(InputError) as caught:
        normalize(bad)
    assert "paste" not in str(caught.value).lower()
