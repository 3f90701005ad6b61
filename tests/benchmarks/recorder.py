"""What a `Recorder` adds to a call of each SDK. The network is a mock, so that it adds no noise."""

import asyncio
import json
import re
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

import httpx
import httpx2
from google import genai

from normalizer import Recorder, read
from normalizer.stand_in.server import StandIn
from tests.benchmarks._timing import judge
from tests.production.sdks import KEY, MESSAGES, STREAMED, WHOLE

REPLIES = 20
PROMPT = 'A sentence of a prompt, with a "quote" in it.\n'
# The way, the kilobytes of its prompt, and how many events of text a stream has.
CASES = [
    *((way, 4, 1) for way in WHOLE + STREAMED if way.runs != "aiohttp"),
    *((WHOLE[0], kilobytes, 1) for kilobytes in (100, 400)),
    *((way, 4, 200) for way in STREAMED if way.runs == "sync"),
]


def client_of(way, answer, url):
    def mock(http):
        async def later(chunks):
            for chunk in chunks:
                yield chunk

        def reply(request):
            headers, chunks = answer(request)
            content = iter(chunks) if way.runs == "sync" else later(chunks)
            return http.Response(200, headers=headers, content=content)

        return {"transport": http.MockTransport(reply)}

    if way.api == "gemini":
        options = {"base_url": url, "client_args": mock(httpx), "async_client_args": mock(httpx)}
        return genai.Client(api_key=KEY, vertexai=False, http_options=options)
    http = (httpx2.Client if way.runs == "sync" else httpx2.AsyncClient)(**mock(httpx2))
    return way.client(url).with_options(http_client=http)


async def added_ms(way, events, server, log):
    """The median of the differences between calls that take turns, with and without it."""
    replies, turns = [], count()

    def answer(request):
        if len(replies) < REPLIES:
            real = httpx.post(str(request.url), json=json.loads(request.content))
            chunks = re.split(rb"(?<=\n\n)", real.content)
            text = next(n for n, chunk in enumerate(chunks) if b"made-up" in chunk)
            chunks[text : text + 1] *= events
            replies.append((dict(real.headers), chunks))
        return replies[next(turns) // 2 % len(replies)]

    async def seconds(client):
        start = time.perf_counter()
        if way.runs != "sync":
            await way.call(client)
        elif (reply := way.start(client)) and way.streamed:
            list(reply)
        return time.perf_counter() - start

    bare = client_of(way, answer, server.url)
    while len(replies) < REPLIES:
        await seconds(bare)
    recorded = Recorder(log, tags={"team": "search"}).attach(client_of(way, answer, server.url))
    calls = range(1_000 if events == 1 else 300)
    differences = [await seconds(recorded) - await seconds(bare) for _ in calls]
    written, billed = (
        {(usage.request_id, usage.buckets) for usage in read(file)}
        for file in (log, log.with_name("billed.jsonl"))
    )
    assert len(written) == len(written & billed) == REPLIES
    log.unlink()
    return 1e3 * median(differences)


def main():
    missed = False
    with tempfile.TemporaryDirectory() as folder, StandIn(Path(folder, "billed.jsonl")) as server:
        for way, kilobytes, events in CASES:
            MESSAGES[0]["content"] = PROMPT * (1_000 * kilobytes // len(PROMPT))
            added = asyncio.run(added_ms(way, events, server, Path(folder, "usage.jsonl")))
            title = f"ms added to {way}, {kilobytes} KB sent, {events} of text"
            missed |= judge(title, added, most=0.2)
    return missed


if __name__ == "__main__":
    sys.exit(main())
