"""The vendors' own SDKs receive what was billed. The buckets are worked out here, by hand."""

from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pytest
from google import genai

from normalizer.counts import BUCKETS

SECRET = "a private prompt"
MESSAGES = [{"role": "user", "content": SECRET}]
KEY = "made-up-key"


@pytest.fixture
def claude(server):
    url = server.settings["ANTHROPIC_BASE_URL"]
    with anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0) as client:
        yield client


@pytest.fixture
def gpt(server):
    url = server.settings["OPENAI_BASE_URL"]
    with openai.OpenAI(base_url=url, api_key=KEY, max_retries=0) as client:
        yield client


@pytest.fixture
def gemini(server):
    options = {"base_url": server.settings["GOOGLE_GEMINI_BASE_URL"]}
    with genai.Client(api_key=KEY, vertexai=False, http_options=options) as client:
        yield client


def facts(line):
    return line["request_id"], line["model"], line["service_tier"], *(line[b] for b in BUCKETS)


def inclusive(sent, cache, made, thought):
    read, write = cache.cached_tokens, cache.cache_write_tokens
    return (
        sent - read - write,
        read,
        write,
        made - thought.reasoning_tokens,
        thought.reasoning_tokens,
    )


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("asked", "tier"),
    [({}, "standard"), ({"service_tier": "auto"}, "priority"), ({"speed": "fast"}, "fast")],
)
def test_messages(claude, billed, streamed, asked, tier):
    request = {"model": "claude-x", "max_tokens": 9, "messages": MESSAGES} | asked
    request["thinking"] = {"type": "adaptive"}
    if streamed:
        with claude.messages.stream(**request) as stream:
            first = next(stream).message.usage.output_tokens
            reply, header = stream.get_final_message(), stream.request_id
        assert 0 < first < reply.usage.output_tokens
    else:
        reply = claude.messages.create(**request)
        header = reply._request_id
    [line], usage = billed(), reply.usage
    thought = usage.output_tokens_details.thinking_tokens
    cache = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    buckets = usage.input_tokens, *cache, usage.output_tokens - thought, thought
    assert facts(line) == (reply.id, "claude-x", tier, *buckets)
    assert (reply.model, usage.speed or usage.service_tier) == ("claude-x", tier)
    assert line["details"] == {"cache_write_1h": usage.cache_creation.ephemeral_1h_input_tokens}
    assert [block.type for block in reply.content] == ["thinking", "text"]
    assert header.startswith("req_")


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("asked", "tier"), [("default", "standard"), ("flex", "flex")])
def test_chat_completions(gpt, billed, streamed, asked, tier):
    request = {"model": "gpt-x", "messages": MESSAGES, "service_tier": asked}
    if streamed:
        options = {"include_usage": True}
        with gpt.chat.completions.stream(**request, stream_options=options) as stream:
            reply = stream.get_final_completion()
    else:
        reply = gpt.chat.completions.create(**request)
        assert reply._request_id.startswith("req_")
    [line], usage = billed(), reply.usage
    sent = usage.prompt_tokens, usage.prompt_tokens_details
    buckets = inclusive(*sent, usage.completion_tokens, usage.completion_tokens_details)
    assert facts(line) == (reply.id, "gpt-x", tier, *buckets)
    assert (reply.model, reply.service_tier, usage.total_tokens) == ("gpt-x", asked, sum(buckets))
    assert reply.choices[0].message.content


def test_a_chat_stream_that_asks_for_no_usage_gets_none_and_is_billed(gpt, billed):
    chunks = list(gpt.chat.completions.create(model="gpt-x", messages=MESSAGES, stream=True))
    assert {(chunk.id, chunk.usage) for chunk in chunks} == {(billed()[0]["request_id"], None)}


@pytest.mark.parametrize("streamed", [False, True])
def test_responses(gpt, billed, streamed):
    request = {"model": "gpt-x", "input": SECRET, "service_tier": "priority"}
    if streamed:
        with gpt.responses.stream(**request) as stream:
            reply = stream.get_final_response()
    else:
        reply = gpt.responses.create(**request)
    [line], usage = billed(), reply.usage
    cache = usage.input_tokens_details
    buckets = inclusive(usage.input_tokens, cache, usage.output_tokens, usage.output_tokens_details)
    assert facts(line) == (reply.id, "gpt-x", "priority", *buckets)
    assert (reply.model, reply.service_tier) == ("gpt-x", "priority")
    assert line["details"] == {"cache_write_12h": cache.cache_write_tokens_details.ttl_12h_tokens}
    assert reply.output_text


@pytest.mark.parametrize("streamed", [False, True])
def test_generate_content(gemini, billed, streamed):
    request = {"model": "gemini-x", "contents": SECRET, "config": {"service_tier": "flex"}}
    if streamed:
        first, reply = gemini.models.generate_content_stream(**request)
        assert first.usage_metadata.total_token_count < reply.usage_metadata.total_token_count
    else:
        first = reply = gemini.models.generate_content(**request)
    [line], usage = billed(), reply.usage_metadata
    read, tools = usage.cached_content_token_count, usage.tool_use_prompt_token_count
    fresh = usage.prompt_token_count - read + tools
    buckets = fresh, read, 0, usage.candidates_token_count, usage.thoughts_token_count
    assert facts(line) == (reply.response_id, "gemini-x", "flex", *buckets)
    assert (reply.model_version, usage.total_token_count) == ("gemini-x", sum(buckets))
    assert first.text


def test_a_subclass_can_call_a_tool(server, claude, gpt, gemini):
    server.prepare = lambda call: setattr(call, "tool", ("look", {"at": 1}))
    with claude.messages.stream(model="m", max_tokens=9, messages=MESSAGES) as stream:
        assert stream.get_final_message().content[0].input == {"at": 1}
    with gpt.chat.completions.stream(model="m", messages=MESSAGES) as stream:
        [used] = stream.get_final_completion().choices[0].message.tool_calls
        assert used.function.arguments == '{"at": 1}'
    with gpt.responses.stream(model="m", input="hi") as stream:
        assert stream.get_final_response().output[0].arguments == '{"at": 1}'
    assert gemini.models.generate_content(model="m", contents="hi").function_calls[0].name == "look"


def test_counting_tokens_and_listing_models_are_free(claude, gpt, gemini, billed):
    assert claude.messages.count_tokens(model="m", messages=MESSAGES).input_tokens
    assert gpt.responses.input_tokens.count(model="m", input="hi").input_tokens
    assert gemini.models.count_tokens(model="m", contents="hi").total_tokens
    assert [model.id for model in (*claude.models.list(), *gpt.models.list())] == ["stand-in"] * 2
    assert [model.name for model in gemini.models.list()] == ["models/stand-in"]
    assert billed() == []


def test_a_bad_request_gets_its_vendors_error_and_is_free(claude, gpt, gemini, billed):
    with pytest.raises(anthropic.BadRequestError, match="messages is missing") as caught:
        claude.messages.create(model="m", max_tokens=9, messages=[])
    assert caught.value.body["type"] == "error"
    with pytest.raises(openai.BadRequestError, match="service tier") as caught:
        gpt.responses.create(model="m", input="hi", service_tier="gold")
    assert caught.value.type == "invalid_request_error"
    with pytest.raises(openai.NotFoundError, match="does not serve"):
        gpt.embeddings.create(model="m", input="hi")
    no_contents = {"http_options": {"extra_body": {"contents": None}}}
    with pytest.raises(genai.errors.ClientError, match="contents is missing") as caught:
        gemini.models.generate_content(model="m", contents="hi", config=no_contents)
    assert caught.value.status == "INVALID_ARGUMENT"
    assert billed() == []


def test_calls_at_once_are_each_billed_their_own_counts(gpt, billed, tmp_path):
    with ThreadPoolExecutor(50) as pool:
        replies = pool.map(lambda _: gpt.responses.create(model="m", input=SECRET), range(200))
        received = {reply.id: reply.usage.total_tokens for reply in replies}
    lines = billed()
    assert {line["request_id"]: sum(facts(line)[3:]) for line in lines} == received
    assert len({facts(line)[3:] for line in lines}) == len(lines) == 200
    text = (tmp_path / "billed.jsonl").read_text()
    assert SECRET not in text
    assert KEY not in text
