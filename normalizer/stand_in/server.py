"""The HTTP server, and the file of what it billed."""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import msgspec

from normalizer.errors import InputError
from normalizer.stand_in.apis import APIS, FREE, Api, RequestError, error_body
from normalizer.stand_in.bill import Json
from normalizer.stand_in.replies import Events, Served, new_id
from normalizer.stored import Record

_MAX_BYTES = 64_000_000


class StandIn(ThreadingHTTPServer):
    """Serves from a thread for the length of a `with` block. Port 0 is any free one."""

    request_queue_size = 256

    def __init__(self, billed: str | Path, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"Cannot use port {port}: {error.strerror}. Try --port 0.") from None
        try:
            self._file = Path(billed).open("ab", buffering=0)  # noqa: SIM115
        except OSError as error:
            self.server_close()
            raise InputError(f"Cannot write {billed}: {error.strerror}.") from None
        self._lock = threading.Lock()
        self.calls = 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {  # the variables that the vendors' SDKs read
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "GOOGLE_GEMINI_BASE_URL": self.url,
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()
        with self._lock:
            self._file.close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a client may hang up at any time
            super().handle_error(request, client_address)

    def prepare(self, call: Served) -> None:
        """A subclass can set the call's text, tool or tags here, before it is billed."""

    def answer(self, method: str, path: str, request: Json) -> Json | Events:
        for api in APIS:
            if method == "POST" and re.search(api.path, path):
                call = self._bill(api, path, request)
                return api.events(call) if call.streamed else api.body(call)
        for (verb, ending), reply in FREE.items():
            if verb == method and path.endswith(ending):
                return reply
        raise RequestError(f"The stand-in does not serve {method} {path}.", 404)

    def _bill(self, api: Api, path: str, request: Json) -> Served:
        with self._lock:
            call = api.call(path, request, self.calls + 1)
            self.prepare(call)
            record = Record(
                timestamp=call.time,
                provider=api.provider,
                dialect=api.dialect,
                model=call.model,
                request_id=call.id,
                service_tier=call.tier,
                tags={"streamed": str(call.streamed).lower()} | call.tags,
                beside=api.beside,
                raw=call.usage(),
                **msgspec.structs.asdict(call.counts),
            )
            line = msgspec.json.encode(record) + b"\n"
            try:
                while line:
                    line = line[self._file.write(line) :]
            except (OSError, ValueError) as error:  # ValueError: it has just been closed
                raise RequestError(f"The stand-in cannot write its bill: {error}", 500) from None
            self.calls += 1
        return call


class _Handler(BaseHTTPRequestHandler):
    server: StandIn
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        path = unquote(self.path.partition("?")[0])
        is_googles = "x-goog-api-key" in self.headers or re.search(r"/models/.+:", path)
        provider = "google" if is_googles else "openai"
        if "/messages" in path or "anthropic-version" in self.headers:
            provider = "anthropic"
        try:
            status, reply = 200, self.server.answer(self.command, path, self._request())
        except RequestError as error:
            status, reply = error.status, error_body(provider, error)
        if isinstance(reply, dict):
            kind, text = "application/json", json.dumps(reply)
        elif provider == "google" and "alt=sse" not in self.path:
            kind, text = "application/json", json.dumps(list(reply))
        else:
            kind, text = "text/event-stream", "".join(map(_event, reply))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))  # json.dumps writes only ASCII
        if header := {"anthropic": "request-id", "openai": "x-request-id"}.get(provider):
            self.send_header(header, new_id("req_"))
        if status != 200:  # some of the request may be unread
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST  # noqa: N815

    def _request(self) -> Json:
        try:
            body = self._read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
                while size := int(self.rfile.readline().partition(b";")[0], 16):
                    body += self._read(size)
                    self.rfile.readline()
                self.rfile.readline()
            return msgspec.json.decode(body or b"{}", type=Json)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise RequestError(f"The body is not a JSON object: {error}.") from None

    def _read(self, size: int) -> bytes:
        if not 0 <= size <= _MAX_BYTES:
            raise RequestError(f"The body must be of at most {_MAX_BYTES:,} bytes.")
        return self.rfile.read(size)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: a URL can hold a key."""


def _event(data: Json | str) -> str:
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
