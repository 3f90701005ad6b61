"""Every way to call the vendors' own SDKs, and a stand-in whose network can fail."""

import asyncio
import gzip
import io
import threading
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

import anthropic
import httpx
import openai
from google import genai

from normalizer.stand_in.apis import RequestError
from normalizer.stand_in.server import StandIn

SECRET, KEY = "a private prompt", "made-up-key"
MESSAGES = [{"role": "user", "content": SECRET}]


class Way(NamedTuple):
    api: str
    runs: str  # sync, async, or google-genai's other async transport
    streamed: bool = False

    def __str__(self):
        return f"{self.api}-{self.runs}" + "-streamed" * self.streamed

    def client(self, url, retries=0, seconds=30):
        if self.api == "gemini":
            options = {"base_url": url, "timeout": int(seconds * 1000)}
            options["retry_options"] = {"attempts": 1 + retries, "max_delay": 0.01}
            if self.runs == "async":  # a transport makes it use httpx
                options["async_client_args"] = {"transport": httpx.AsyncHTTPTransport()}
            return genai.Client(api_key=KEY, vertexai=False, http_options=options)
        sdk, name = (anthropic, "Anthropic") if self.api == "messages" else (openai, "OpenAI")
        make = getattr(sdk, name if self.runs == "sync" else f"Async{name}")
        return make(base_url=url, api_key=KEY, max_retries=retries, timeout=seconds)

    def start(self, client, raw=None, **more):
        """The reply or the stream, or what must be awaited for it."""
        if self.api == "gemini":
            models = client.models if self.runs == "sync" else client.aio.models
            ask = models.generate_content_stream if self.streamed else models.generate_content
            return ask(model="gemini-x", contents=MESSAGES[0]["content"])
        request = {"model": "gpt-x", "messages": MESSAGES, "stream": self.streamed}
        if self.api == "messages":
            api, request = client.messages, request | {"model": "claude-x", "max_tokens": 9}
        elif self.api == "responses":
            api, request["input"] = client.responses, request.pop("messages")
        else:
            api = client.chat.completions
            request |= {"stream_options": {"include_usage": True}} if self.streamed else {}
        return (getattr(api, raw) if raw else api).create(**request | more)

    async def call(self, client, **more):
        """The reply, or all of its events."""
        if self.runs == "sync":
            return await asyncio.to_thread(
                lambda: (list if self.streamed else lambda x: x)(self.start(client, **more))
            )
        reply = await self.start(client, **more)
        return [event async for event in reply] if self.streamed else reply

    def run(self, client, work=None):
        """Awaits `work(client)`, by default one call, and closes the client."""

        async def whole():
            try:
                return await (work or self.call)(client)
            finally:
                if self.api == "gemini":
                    await client.aio.aclose()
                if closing := client.close():
                    await closing

        return asyncio.run(whole())


APIS = "messages", "chat", "responses", "gemini"
KINDS = [*product(APIS, ("sync", "async")), ("gemini", "aiohttp")]
WHOLE = [Way(*kind) for kind in KINDS]
STREAMED = [Way(*kind, streamed=True) for kind in KINDS]


class Unsteady(StandIn):
    """Each call takes the next of `faults`. Only a refused one is not billed."""

    def __init__(self, billed):
        super().__init__(billed)
        self.faults, self.ended = [], threading.Event()
        base = self.RequestHandlerClass
        self.RequestHandlerClass = type("Handler", (_Faulty, base), {})

    def __exit__(self, *exception):
        self.ended.set()
        super().__exit__(*exception)

    def prepare(self, call):
        if self.faults[:1] == ["refused"]:
            raise RequestError(self.faults.pop(0), 500)


class _Faulty:
    def do_POST(self):  # noqa: N802
        faults = self.server.faults
        fault = faults.pop(0) if faults and faults[0] != "refused" else None
        with self._held_back() as reply:
            super().do_POST()
        head, _, body = reply.getvalue().partition(b"\r\n\r\n")
        head += b"\r\nRetry-After-Ms: 1"
        if fault == "gzip":
            head = head.replace(b"Length: %d" % len(body), b"Encoding: gzip\r\nConnection: close")
            body = gzip.compress(body)
        elif fault in ("cut", "stalled"):  # the first event and a half, or a part of a reply
            body = body[: body.find(b"\n\n") + 30]
        if fault != "silent":
            self.wfile.write(head + b"\r\n\r\n" + body)
        if fault in ("stalled", "silent"):
            self.server.ended.wait()
        self.close_connection |= bool(fault)

    @contextmanager
    def _held_back(self):
        wire, self.wfile = self.wfile, io.BytesIO()
        yield self.wfile
        self.wfile = wire
