"""The calls of the library."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from normalizer.calls.facts import record_of
from normalizer.calls.reader import Reader
from normalizer.calls.tags import EVERY_TAG
from normalizer.counting.placing import Choice, Position
from normalizer.counts import summed
from normalizer.errors import ContradictionError, ContradictionWarning, InputError, LogWarning
from normalizer.formats.paths import at
from normalizer.pastes.explain import Explanation, explanations
from normalizer.pastes.paste import count_parsed, has_counts, read_paste
from normalizer.plans.plan import Plan, encode
from normalizer.plans.planner import MISSES, Planner
from normalizer.reading.objects import to_plain
from normalizer.reading.paste import Parsed, Value, read_text
from normalizer.record import Usage

_ALONE = Reader()  # a reply has no lines before it
_studying = threading.Lock()
# Warnings that are about tokens in no record, so that no record can carry them.
_ABOUT_THE_LOG = ("skipped-file", "unknown-line", "calls-missing", "no-usage-sent")


def normalize(
    response: Any,
    *,
    provider: str | None = None,
    model: str | None = None,
    request_id: str | None = None,
    strict: bool = False,
    cache: Position | None = None,
    reasoning: Position | None = None,
) -> Usage:
    """One request's record, from a reply, its usage or a stream's events: dicts or SDK objects.

    `model` is the model that was sent. `cache` and `reasoning` settle where those counts sit when
    the object cannot. Counts that contradict each other warn, or raise if `strict`.
    """
    record = None
    if type(response) is dict and not (cache or reasoning):
        record = _lone_call(response, provider, model)
    record = record or _only_request(response, provider, Choice(cache, reasoning), model)
    record.request_id = request_id or record.request_id
    for problem in record.problems:
        if problem.level == "error":
            message = f"{problem.message} ({problem.arithmetic})"
            if strict:
                raise ContradictionError(message)
            warnings.warn(message, ContradictionWarning, stacklevel=2)
    return record


@lru_cache(maxsize=256)
def _planner(provider: str | None, model: str | None) -> Planner:
    return Planner(None, EVERY_TAG, provider)


def _lone_call(response: dict[str, Any], provider: str | None, model: str | None) -> Usage | None:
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


def _only_request(response: Any, provider: str | None, choice: Choice, model: str | None) -> Usage:
    if isinstance(response, (str, bytes)):
        parsed = read_text(response if isinstance(response, str) else response.decode())
    else:
        plain = to_plain(response)
        events = plain if isinstance(plain, list) else [plain]
        parsed = Parsed([Value(event, line) for line, event in enumerate(events, 1)], [])
    paste = count_parsed(parsed, provider, choice, model)
    if not paste.records[1:]:
        return paste.records[0]
    # A run is one result, which states its own total.
    whole = summed(paste.records)
    if run := next((echo for echo in paste.echoes if echo.buckets == whole.buckets), None):
        return run
    raise InputError(
        f"This holds {len(paste.records):,} requests. Use parse() or read() for several."
    )


def parse(
    text: str,
    *,
    provider: str | None = None,
    cache: Position | None = None,
    reasoning: Position | None = None,
) -> list[Usage]:
    """One record for each request in anything pasted. Raises InputError if there is none."""
    return read_paste(text, provider, Choice(cache, reasoning)).records


def explain_number(text: str, shown: int) -> list[Explanation]:
    """The known mistakes that arrive at `shown` from the usage in `text`. May be empty."""
    return explanations(read_paste(text), shown)


def read(*paths: str | os.PathLike[str]) -> Iterator[Usage]:
    """Each request in these files and folders once, at its final value.

    Lines that cannot be read are reported through `warnings`, with their places.
    """
    from normalizer import jobs
    from normalizer.reading.files import find_files

    with jobs.records(find_files(paths), needs_some=False) as (records, totals):
        for flag in totals.flags:
            if flag.level == "error" or (flag.code in _ABOUT_THE_LOG and flag.level == "warning"):
                places = ", ".join(map(str, flag.places))
                message = f"{flag.message} ({flag.count:,}: {places})"
                warnings.warn(message, LogWarning, stacklevel=2)
        yield from records
