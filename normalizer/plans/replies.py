"""Plans for a program that normalizes reply after reply."""

import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any

from normalizer.calls.facts import record_of
from normalizer.calls.reader import Reader
from normalizer.calls.tags import EVERY_TAG
from normalizer.formats.paths import at
from normalizer.pastes.paste import has_counts
from normalizer.plans.plan import Plan, encode
from normalizer.plans.planner import MISSES, Planner
from normalizer.record import Usage

_ALONE = Reader()  # a reply has no lines before it
_studying = threading.Lock()


@lru_cache(maxsize=256)
def _planner(provider: str | None, model: str | None) -> Planner:
    return Planner(None, EVERY_TAG, provider)


def lone_call(response: dict[str, Any], provider: str | None, model: str | None) -> Usage | None:
    """The usual case, without the work that a stream or a refusal needs."""
    planner, text = _planner(provider, model), b""
    with suppress(*MISSES, OverflowError):
        decode, key_of, plans = planner.ready(_ALONE)
        text = encode(response)
        if type(plan := plans[key_of(line := decode(text))]) is Plan:
            counted, copy = plan.count(line)
            usage = [at(response, path) for path in plan.member_paths]
            # JSON has no NaN, for one, so the copy can differ.
            if (own := usage if usage[1:] else usage[0]) == copy:
                planner.hits += 1
                return plan.record(line, counted, own, _ALONE)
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
