"""The public face: which clients, which tags, and which file."""

import logging
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TypeVar

import msgspec

from normalizer.errors import LogWarning
from normalizer.privacy import checksum, is_label
from normalizer.recording.exchange import Exchange
from normalizer.recording.hooks import Hooks
from normalizer.stored import to_stored

Client = TypeVar("Client")
_encode = msgspec.json.Encoder().encode
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Recorder:
    """Appends a saved record to `path` for each billed call of the clients it is attached to."""

    def __init__(
        self, path: str | os.PathLike[str], tags: Mapping[str, object] | None = None
    ) -> None:
        self.path = Path(path).absolute()
        self._tags = _as_labels(tags or {})
        self._in_block: ContextVar[tuple[dict[str, str], ...]] = ContextVar("tags", default=())
        self._hooks = Hooks(self._current_tags, self._append, self._warn)
        self._may_be_torn = False

    def attach(self, client: Client) -> Client:
        """Takes a client of openai, anthropic or google-genai, sync or async, and returns it."""
        self._hooks.attach(client)
        return client

    @contextmanager
    def tagged(self, tags: Mapping[str, object] | None = None, /, **more: object) -> Iterator[None]:
        """Adds tags to the calls that this thread or task starts within the block."""
        own = _as_labels({**(tags or {}), **more})
        token = self._in_block.set((*self._in_block.get(), own))
        try:
            yield
        finally:
            try:
                self._in_block.reset(token)
            except ValueError:  # a generator ended in another context, so the first still has them
                own.clear()

    def _current_tags(self) -> dict[str, str]:
        return reduce(or_, self._in_block.get(), self._tags)

    def _append(self, exchange: Exchange, body: bytes) -> None:
        record = to_stored(exchange.record(body), named=exchange.tags)
        line = b"\n" * self._may_be_torn + _encode(record) + b"\n"
        # One write to a file opened for it: no lock, and nothing for a fork or a rotation to break.
        try:
            file = os.open(self.path, _APPEND, 0o666)
            try:
                while line:
                    line = line[os.write(file, line) :]
            finally:
                os.close(file)
        finally:
            self._may_be_torn = bool(line)

    def _warn(self, error: Exception) -> None:
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        message = f"A call is missing from {self.path}: {cause}."
        try:
            warnings.warn(message, LogWarning, stacklevel=1)
        except LogWarning:  # warnings are errors here, but the call must not fail
            logging.getLogger("normalizer").warning(message)


def _as_labels(tags: Mapping[str, object]) -> dict[str, str]:
    return {str(name): _label(value) for name, value in tags.items() if value is not None}


def _label(value: object) -> str:
    value = value.value if isinstance(value, Enum) else value
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if is_label(text, is_named=True) else checksum(text)
