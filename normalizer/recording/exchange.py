"""One request and the bytes of its reply, as a record."""

import base64
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import msgspec
from msgspec import Raw, Struct

from normalizer.calls.facts import record_of
from normalizer.calls.reader import Reader
from normalizer.calls.streams import OVERLAID, mark_cut_off, restated
from normalizer.counting.views import tier_named
from normalizer.errors import InputError
from normalizer.findings import Finding, finding
from normalizer.formats.endpoints import STREAM_END, model_in
from normalizer.formats.paths import holds
from normalizer.formats.providers import maker_of, provider_at
from normalizer.formats.wrappers import PLAIN_TIERS
from normalizer.pastes.paste import has_counts
from normalizer.plans.replies import lone_call
from normalizer.reading.events import usage_lines
from normalizer.record import Usage

_NO_REPLY = "The client stopped waiting for this call, which may still have been billed."
_NO_USAGE = "This call's reply ended, or was left, before any usage came."
_AWS_EVENT = re.compile(rb'\{"bytes":\s?"([\w+/=]+)"')
_FIRST_EVENT = re.compile(rb"data:(.*)")
_provider_at = lru_cache(maxsize=256)(provider_at)


class _Named(Struct):
    """What a request, a reply or a stream's first event says of the call."""

    id: str | None = None
    model: str | None = None
    service_tier: str | None = None
    response: "_Named | None" = None


_decode_named = msgspec.json.Decoder(_Named).decode


def _named(text: bytes) -> _Named:
    with suppress(ValueError, RecursionError):
        return (named := _decode_named(text)).response or named
    return _Named()


def _closing_usage(stream: bytes) -> bytes:
    """As a whole reply where that is possible, since a plan then reads it."""
    lines = usage_lines(stream.decode(errors="replace"))
    first = msgspec.json.decode(lines[0]) if lines[1:] else {}
    dialect = next((one for one in OVERLAID if holds(one.stream.opens, first)), None)
    if dialect is None:
        return lines[-1].encode() if lines else b"{}"
    problems: list[Finding] = []
    match first, *map(msgspec.json.decode, lines[1:]):
        case {"message": {"usage": {} as before} as reply}, {"usage": {} as update}:
            reply["usage"] = restated(before, update, dialect, problems)
            if not problems:
                return msgspec.json.encode(reply)
    return msgspec.json.encode("".join([f"data:{line}\n\n" for line in lines]))


class Exchange:
    def __init__(self, host: str, path: str, body: bytes, tags: dict[str, str]) -> None:
        self.time, self.tags = datetime.now(UTC), tags
        self.provider, self.sent = _provider_at(host), _named(body)
        self.model = model_in(path) or self.sent.model
        self.header_id: str | None = None
        self.content_type: str | None = None  # None until a reply comes

    def record(self, body: bytes) -> Usage:
        if "amazon.eventstream" in (self.content_type or ""):
            events = map(base64.b64decode, _AWS_EVENT.findall(body))
            body = b"".join(b"data:%b\n" % event for event in events)
        is_stream = not body.lstrip().startswith((b"{", b"["))
        record = self._counted(body, is_stream) or self._uncounted(body, is_stream)
        record.timestamp, record.date_only, record.tags = self.time, False, self.tags
        record.other_id = self.header_id
        if not record.request_id:
            record.request_id, record.other_id = self.header_id, None
        if not record.service_tier and self.sent.service_tier in PLAIN_TIERS:
            record.service_tier = tier_named(self.sent.service_tier)
        return record

    def _counted(self, body: bytes, is_stream: bool) -> Usage | None:
        body = body[: body.rfind(b"\n") + 1] if is_stream else body
        with suppress(InputError, ValueError, RecursionError):
            reply = _closing_usage(body) if is_stream else body
            provider = (self.provider or "").encode()
            wrapper = Raw(b'{"provider":"%b","body":%b}' % (provider, reply))
            if record := lone_call(wrapper, None, self.model):
                return record
            reader = Reader(model=self.model)
            *earlier, call = reader.read(msgspec.json.decode(wrapper)) + reader.streams.finish()
            if call.meaning == "snapshot" and not STREAM_END.search(body):
                mark_cut_off(call)
            record = record_of(call)
            if has_counts(record) and all(one.meaning == "snapshot" for one in earlier):
                return record
        return None

    def _uncounted(self, body: bytes, is_stream: bool) -> Usage:
        """A request that a report counts, warns of, and leaves unpriced."""
        first = _FIRST_EVENT.search(body) if is_stream else None
        reply = _named(first[1] if first else body)
        return Usage(
            details={"unmetered": 1},
            provider=self.provider or maker_of(self.model),
            model=self.model or reply.model,
            served_model=reply.model,
            request_id=reply.id,
            service_tier=reply.service_tier and tier_named(reply.service_tier),
            problems=[finding("no-counts", _NO_REPLY if self.content_type is None else _NO_USAGE)],
        )
