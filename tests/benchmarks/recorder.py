"""What a `Recorder` adds to a call of each SDK. The network is a mock, so that it adds no noise."""

import json
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

import anthropic
import httpx
import httpx2
import openai
from google import genai

from normalizer import Recorder, read
from normalizer.stand_in.server import StandIn
from tests.benchmarks._timing import judge
from tests.production.sdks import KEY, MESSAGES, STREAMED, WHOLE

CALLS, REPLIES = 1_000, 50
PROMPT = 'A sentence of a prompt, with a "quote" in it.\n'


def client_of(way, answer, url):
    if way.api == "gemini":
        options = {"base_url": url, "client_args": {"transport": mock(httpx, answer)}}
        return genai.Client(api_key=KEY, vertexai=False, http_options=options)
    make = anthropic.Anthropic if way.api == "messages" else openai.OpenAI
    http = httpx2.Client(transport=mock(httpx2, answer))
    return make(base_url=url, api_key=KEY, http_client=http)


def mock(http, answer):
    def reply(request):
        headers, body = answer(request)
        return http.Response(200, headers=headers, content=iter([body]))

    return http.MockTransport(reply)


def added_ms(way, server, log):
    """The median of the differences between calls that take turns, with and without it."""
    replies, turns = [], count()

    def answer(request):
        if len(replies) < REPLIES:
            real = httpx.post(str(request.url), json=json.loads(request.content))
            replies.append((dict(real.headers), real.content))
        return replies[next(turns) // 2 % len(replies)]

    def seconds(client):
        start = time.perf_counter()
        reply = way.start(client)
        if way.streamed:
            list(reply)
        return time.perf_counter() - start

    bare = client_of(way, answer, server.url)
    while len(replies) < REPLIES:
        seconds(bare)
    recorded = Recorder(log, tags={"team": "search"}).attach(client_of(way, answer, server.url))
    differences = [seconds(recorded) - seconds(bare) for _ in range(CALLS)]
    billed = {usage.request_id: usage.buckets for usage in read(log.with_name("billed.jsonl"))}
    assert [usage.buckets == billed[usage.request_id] for usage in read(log)] == [True] * REPLIES
    return 1e3 * median(differences)


def main():
    missed, ways = False, [way for way in WHOLE + STREAMED if way.runs == "sync"]
    with tempfile.TemporaryDirectory() as folder, StandIn(Path(folder, "billed.jsonl")) as server:
        for kilobytes, some in ((4, ways), (100, ways[:1]), (400, ways[:1])):
            MESSAGES[0]["content"] = PROMPT * (1_000 * kilobytes // len(PROMPT))
            for way in some:
                added = added_ms(way, server, Path(folder, f"{way}-{kilobytes}.jsonl"))
                missed |= judge(
                    f"ms added to {way}, with {kilobytes} KB of prompt", added, most=0.2
                )
    return missed


if __name__ == "__main__":
    sys.exit(main())
