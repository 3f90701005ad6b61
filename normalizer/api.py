"""The calls of the library."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from normalizer.counting.placing import Choice, Position
from normalizer.counts import summed
from normalizer.errors import ContradictionError, ContradictionWarning, InputError, LogWarning
from normalizer.formats.dialects.langchain import prompts_of
from normalizer.pastes.explain import Explanation, explanations
from normalizer.pastes.paste import count_parsed, read_paste
from normalizer.reading.objects import body_of, to_plain
from normalizer.reading.paste import Parsed, Value, read_text
from normalizer.record import Usage

if TYPE_CHECKING:
    from normalizer.ledger.totals import Flag

# Warnings that are about tokens in no record, so that no record can carry them.
_ABOUT_THE_LOG = (
    "undated",
    *("skipped-file", "unknown-line", "calls-missing", "no-usage-sent"),
    *("not-a-total", "maybe-a-summary", "maybe-cut", "ambiguous-count"),
)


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

    A raw HTTP response stays readable, and a live stream is refused untouched.
    `model` is the model that was sent. `cache` and `reasoning` settle where those counts sit when
    the object cannot. Counts that contradict each other warn, or raise if `strict`.
    """
    record = None
    if (type(response) is dict or hasattr(response, "__pydantic_extra__")) and not (
        cache or reasoning
    ):
        record = _lone_call()(response, provider, model)
    record = record or _only_request(response, provider, Choice(cache, reasoning), model)
    record.request_id = request_id or record.request_id
    for problem in record.problems:
        if problem.level == "error":
            message = f"{problem.message} ({problem.arithmetic})"
            if strict:
                raise ContradictionError(message)
            warnings.warn(message, ContradictionWarning, stacklevel=2)
    return record


@cache
def _lone_call() -> Callable[[Any, str | None, str | None], Usage | None]:
    """Imported on first use, since the page and the command never need it."""
    from normalizer.plans.replies import lone_call

    return lone_call


def _parsed(response: Any) -> Parsed:
    text = response if isinstance(response, (str, bytes)) else body_of(response)
    if text is not None:
        return read_text(text if isinstance(text, str) else text.decode())
    plain = to_plain(response)
    events = plain if isinstance(plain, list) else [plain]
    return Parsed([Value(event, line) for line, event in enumerate(events, 1)], [])


def _only_request(response: Any, provider: str | None, choice: Choice, model: str | None) -> Usage:
    parsed = _parsed(response)
    if len(parsed.values) == 1 and (prompts := prompts_of(parsed.values[0].data)):
        pastes = (count_parsed(_parsed(one), provider, choice, model) for one in prompts)
        return _run_of([record for paste in pastes for record in paste.records])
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


def _run_of(records: list[Usage]) -> Usage:
    first, *others = records
    if not others:
        return first
    if any(other.kind != first.kind for other in others):
        raise InputError("These prompts differ in model or tier. Pass each message by itself.")
    problems = [problem for record in records for problem in record.problems]
    run = replace(first, summed=True, requests=len(records), problems=problems, raw={})
    run.request_id = run.other_id = None
    run.take(summed(records))
    return run


def parse(
    text: str,
    *,
    provider: str | None = None,
    cache: Position | None = None,
    reasoning: Position | None = None,
) -> list[Usage]:
    """One record for each request in anything pasted. Raises InputError if there is none."""
    return read_paste(text, provider, Choice(cache, reasoning)).records


def explain_number(text: Any, shown: int) -> list[Explanation]:
    """The known mistakes that arrive at `shown`, from a paste or what `normalize` takes."""
    return explanations(count_parsed(_parsed(text), None, Choice()), shown)


def read(*paths: Any, log_zone: str | None = None) -> Iterator[Usage]:
    """Each request once, at its final value: from files, folders, cursors, dataframes or rows.

    `log_zone` is that of times without an offset.
    Lines that cannot be read are reported through `warnings`, with their places.
    """
    from normalizer import jobs
    from normalizer.ledger.records import records_of
    from normalizer.money.period import read_log_zone

    with jobs.files_of(paths, read_log_zone(log_zone)) as files, records_of(files) as records:
        warn_of(records.totals.flags)
        yield from records.each


def warn_of(flags: Iterable["Flag"]) -> None:
    for flag in flags:
        if flag.level == "error" or (flag.code in _ABOUT_THE_LOG and flag.level == "warning"):
            places = ", ".join(map(str, flag.places))
            warnings.warn(f"{flag.message} ({flag.count:,}: {places})", LogWarning, stacklevel=3)
