"""The four calls of the library."""

import os
import warnings
from collections.abc import Iterator
from typing import Any

from normalizer.containers.envelope import label_of
from normalizer.containers.sequence import Sequence
from normalizer.counting.explain import Explanation, explanations
from normalizer.counting.paste import count_reading, has_counts, read_paste
from normalizer.counting.placing import Choice, Position
from normalizer.counting.repeat_calls import habits_for
from normalizer.counting.requests import count
from normalizer.errors import ContradictionError, ContradictionWarning, InputError
from normalizer.reading.objects import to_plain
from normalizer.reading.paste import Parsed, Value, read_text
from normalizer.record import Usage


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
        record = habits_for(tuple(response), provider, model).recall(response)
        record = record or _lone_request(response, provider, model)
    record = record or _only_request(response, provider, Choice(cache, reasoning), model)
    record.request_id = request_id or record.request_id
    for problem in record.problems:
        if problem.level == "error":
            message = f"{problem.message} ({problem.arithmetic})"
            if strict:
                raise ContradictionError(message)
            warnings.warn(message, ContradictionWarning, stacklevel=2)
    return record


def _lone_request(
    response: dict[str, Any], provider: str | None, model: str | None
) -> Usage | None:
    """The usual case, without the work that a stream or a refusal needs."""
    sequence = Sequence()
    match sequence.read(response):
        case [request] if request.views and not (request.provisional or sequence.context_uses):
            record = count(request, provider, label=label_of(request, model))
            return record if has_counts(record) else None
    return None


def _only_request(response: Any, provider: str | None, choice: Choice, model: str | None) -> Usage:
    if isinstance(response, (str, bytes)):
        reading = read_text(response if isinstance(response, str) else response.decode())
    else:
        plain = to_plain(response)
        events = plain if isinstance(plain, list) else [plain]
        reading = Parsed([Value(event, line) for line, event in enumerate(events, 1)], [])
    records = count_reading(reading, provider, choice, model).records
    if len(records) > 1:
        raise InputError(
            f"This holds {len(records):,} requests. Use parse() or read() for several."
        )
    return records[0]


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
    from normalizer.ledger.records import read_records

    return read_records(paths)
