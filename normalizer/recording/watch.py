"""Follows one call to its end, keeping the bytes that the caller reads."""

import os
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from normalizer.formats.endpoints import REQUEST_ID_HEADERS
from normalizer.recording.exchange import Exchange

_GAVE_UP = ("Timeout", "Cancel", "Interrupt")  # in the name of an exception


class Watch:
    """One call under way. Whichever way it ends, it is saved once."""

    def __init__(self, exchange: Exchange, save: Callable[[Exchange, bytes], None]) -> None:
        self.chunks: list[bytes] = []
        self.compression: tuple[type[Any], str] | None = None
        self.traced: Any = None  # the caller's own `trace` extension
        self.unsaved, self._save = [exchange], save
        self._process = os.getpid()

    def trace(self, event: str, about: dict[str, Any]) -> Any:
        # The server has the request and goes on with it. A refusal or a hang-up is not billed.
        if event.endswith("receive_response_headers.failed"):
            name = type(about["exception"]).__name__
            if any(word in name for word in _GAVE_UP) and "Connect" not in name:
                self.finish()
        return self.traced and self.traced(event, about)

    async def atrace(self, event: str, about: dict[str, Any]) -> None:
        if theirs := self.trace(event, about):
            await theirs

    def opens(self, status: int, headers: Any) -> bool:
        """Whether the reply is a billed one."""
        if status >= 300:
            self.unsaved.clear()
        for exchange in self.unsaved:
            exchange.content_type = headers.get("content-type", "")
            exchange.header_id = next(filter(None, map(headers.get, REQUEST_ID_HEADERS)), None)
        return bool(self.unsaved)

    def finish(self) -> None:
        if self.unsaved and self._process == os.getpid():  # a fork's copy is not the call
            with suppress(IndexError):  # another thread has just closed it
                self._save(self.unsaved.pop(), b"".join(self._decoded()))
            self.chunks.clear()

    def _decoded(self) -> Iterator[bytes]:
        if not self.compression:
            yield from self.chunks
            return
        response_type, encoding = self.compression
        with suppress(Exception):  # a body that is cut gives what it can
            headers = {"content-encoding": encoding}
            yield from response_type(200, headers=headers, content=iter(self.chunks)).iter_bytes()


class _Tee:
    """A reply's byte stream, which keeps what the caller reads and reads nothing more."""

    def __init__(self, stream: Any, watch: Watch) -> None:
        self._inner, self._watch = stream, watch
        # For one that is dropped unclosed, or still open at exit.
        weakref.finalize(self, watch.finish)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def __iter__(self) -> Iterator[bytes]:
        keep = self._watch.chunks.append
        try:
            for chunk in self._inner:
                keep(chunk)
                yield chunk
        finally:
            self._watch.finish()

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._passed_on(aiter(self._inner))

    async def _passed_on(self, chunks: Any) -> AsyncIterator[bytes]:
        try:
            async for chunk in chunks:
                self._watch.chunks.append(chunk)
                yield chunk
        finally:
            self._watch.finish()
            if hasattr(chunks, "aclose"):
                await chunks.aclose()

    def close(self) -> None:
        self._watch.finish()
        self._inner.close()

    async def aclose(self) -> None:
        self._watch.finish()
        await self._inner.aclose()


@cache
def tee_like(stream_type: type) -> type[Any]:
    """httpx and httpx2 each insist on their own base class."""
    names = "SyncByteStream", "AsyncByteStream"
    return type(
        "Tee", (_Tee, *(base for base in stream_type.__mro__ if base.__name__ in names)), {}
    )


class AiohttpTee(_Tee):
    def iter_any(self) -> AsyncIterator[bytes]:
        return self._passed_on(self._inner.iter_any())

    async def readline(self, **options: Any) -> bytes:
        self._watch.chunks.append(line := await self._inner.readline(**options))
        if not line:
            self._watch.finish()
        return line  # type: ignore[no-any-return]

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.iter_any()])
