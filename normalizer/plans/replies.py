"""Plans for a program that normalizes reply after reply."""

import threading
from functools import lru_cache
from typing import Any

import msgspec

from normalizer.calls.facts import record_of
from normalizer.calls.reader import Reader
from normalizer.calls.tags import EVERY_TAG
from normalizer.pastes.paste import has_counts
from normalizer.plans.plan import Plan
from normalizer.plans.planner import MISSES, Planner
from normalizer.record import Usage

_ALONE = Reader()  # a reply has no lines before it
_studying = threading.Lock()


def _fields(value: Any) -> dict[str, Any]:
    """Of a Pydantic model, as the SDKs' replies are. Far quicker than `model_dump`."""
    extra = value.__pydantic_extra__
    return value.__dict__ | extra if extra else value.__dict__  # type: ignore[no-any-return]


_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder(enc_hook=_fields).encode


@lru_cache(maxsize=256)
def _planner(provider: str | None, model: str | None) -> Planner:
    return Planner(None, EVERY_TAG, provider, patience=0)


def lone_call(response: Any, provider: str | None, model: str | None) -> Usage | None:
    """The usual case, without the work that a stream or a refusal needs."""
    planner, text, is_plain = _planner(provider, model), b"", type(response) is dict
    try:
        decode, key_of, tables = planner.current
        text = _encode(response)
        if type(plan := tables[()][key_of(line := decode(text))]) is Plan:
            counted, usage = plan.count(line)
            if plan.words and any(map(text.__contains__, plan.words)):
                raise LookupError
            # JSON has null for NaN, so the copy can differ.
            if not (is_plain and b"null" in usage) or plan.members_in(response) == _decode(usage):
                planner.hits += 1
                return plan.record(line, counted, usage, _ALONE)
    except (*MISSES, OverflowError, AttributeError):
        pass
    if not is_plain:
        if not text:
            return None
        response = _decode(text)
    reader = Reader(model=model)
    match reader.read(response):
        case [call] as done if (
            call.views and call.meaning == "call" and not (call.sum or reader.aside)
        ):
            if text and _studying.acquire(blocking=False):
                try:
                    planner.study(text, response, reader, done)
                finally:
                    _studying.release()
            return record if has_counts(record := record_of(call, provider)) else None
    return None
