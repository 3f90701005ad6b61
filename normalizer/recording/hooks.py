"""Watches the SDKs' HTTP clients through their own hooks. It imports none of them."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from normalizer.errors import InputError
from normalizer.formats.endpoints import is_billed
from normalizer.recording.exchange import Exchange
from normalizer.recording.watch import AiohttpTee, Watch, tee_like


class Hooks:
    def __init__(
        self,
        tags: Callable[[], dict[str, str]],
        save: Callable[[Exchange, bytes], None],
        warn: Callable[[Exception], None],
    ) -> None:
        self._tags, self._save, self._warn = tags, save, warn
        self._key = f"llm_usage_{id(self)}"

    def attach(self, client: Any) -> None:
        if google := getattr(client, "_api_client", None):
            self._attach_google(google)
        elif hasattr(http := getattr(client, "_client", client), "event_hooks"):
            self._attach_httpx(http)
        else:
            raise InputError(
                f"Cannot record a {type(client).__name__}. Attach a client of openai, anthropic or "
                "google-genai, or the httpx client that it is given."
            )

    def _attach_httpx(self, http: Any) -> None:
        hooks = (
            (self._asent, self._areplied)
            if hasattr(http, "aclose")
            else (self._sent, self._replied)
        )
        for event, hook in zip(("request", "response"), hooks, strict=True):
            if hook not in http.event_hooks[event]:
                http.event_hooks[event].append(hook)

    def _attach_google(self, api: Any) -> None:
        outer = api._async_httpx_client
        if outer is None or getattr(api, "_use_google_auth_sync", bool)():
            raise InputError(
                "With a client certificate, google-genai sends through a session that has no "
                "hooks. Give it httpx_client and httpx_async_client in http_options."
            )
        # It sends through a further client for each event loop, or else through aiohttp.
        for http in (api._httpx_client, outer, *getattr(outer, "_loop_clients", {}).values()):
            self._attach_httpx(http)
        getattr(outer, "_client_kwargs", {})["event_hooks"] = outer.event_hooks
        if api._use_aiohttp():
            if not hasattr(sys.modules["aiohttp"], "ClientMiddlewareType"):
                raise InputError("To record google-genai, upgrade aiohttp to 3.12 or later.")
            sent, options = api._async_client_session_request_args, api._http_options
            own = sent.get("middlewares") or getattr(options.aiohttp_client, "_middlewares", None)
            sent["middlewares"] = tuple(dict.fromkeys((*(own or ()), self._middleware)))
            # After a connection error, it makes those arguments anew from these.
            kept = {"middlewares": sent["middlewares"]}
            options.async_client_args = (options.async_client_args or {}) | kept

    def _guarded(self, step: Callable[..., Any], *arguments: Any) -> Any:
        """No fault of ours may reach the caller."""
        try:
            return step(*arguments)
        except Exception as error:
            return self._warn(error)

    def _begin(self, request: Any) -> Watch | None:
        if request.method != "POST" or not is_billed(path := request.url.path):
            return None
        body = getattr(request, "_content", b"")  # `content` would raise for an upload
        exchange = Exchange(request.url.host, path, body, self._tags())
        for field in getattr(getattr(request, "stream", None), "fields", ()):
            exchange.model = str(field.value) if field.name == "model" else exchange.model
        return Watch(exchange, partial(self._guarded, self._save))

    def _watch(self, request: Any, is_async: bool) -> None:
        if earlier := request.extensions.get(self._key):  # an attempt that had no reply
            earlier.unsaved.clear()
        if watch := self._begin(request):
            watch.traced = request.extensions.get("trace")
            request.extensions |= {
                self._key: watch,
                "trace": watch.atrace if is_async else watch.trace,
            }

    def _tee(self, response: Any) -> None:
        watch = response.request.extensions.pop(self._key, None)
        if not (watch and watch.opens(response.status_code, response.headers)):
            return
        if hasattr(response, "_content"):  # another hook has read it
            watch.chunks.append(response.content)
            watch.finish()
            return
        if encoding := response.headers.get("content-encoding"):
            watch.compression = type(response), encoding
        kind: type = type(response.stream)
        response.stream = tee_like(kind)(response.stream, watch)

    def _sent(self, request: Any) -> None:
        self._guarded(self._watch, request, False)

    def _replied(self, response: Any) -> None:
        self._guarded(self._tee, response)

    async def _asent(self, request: Any) -> None:
        self._guarded(self._watch, request, True)

    async def _areplied(self, response: Any) -> None:
        self._replied(response)

    async def _middleware(self, request: Any, send: Callable[[Any], Any]) -> Any:
        watch = self._guarded(self._begin, request)
        try:
            response = await send(request)
        except BaseException as error:
            if watch:
                watch.trace("receive_response_headers.failed", {"exception": error})
            raise
        if watch and watch.opens(response.status, response.headers):
            response.content = AiohttpTee(response.content, watch)
        return response
