"""Everything that a paste holds, as one record for each request."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from normalizer.containers.repeats import echoes
from normalizer.containers.request import Request, View
from normalizer.containers.sequence import Sequence, is_unfinished
from normalizer.counting.doubts import doubts, why_nothing
from normalizer.counting.placing import Choice
from normalizer.counting.requests import NO_CHOICE, count
from normalizer.counting.snapshots import Found, by_request, final, streams
from normalizer.counts import summed
from normalizer.errors import InputError
from normalizer.findings import finding
from normalizer.formats.dialects.registry import detect
from normalizer.reading.paste import Parsed, Value, read_text
from normalizer.record import Usage

_WORD_GAP = re.compile(r"[ -]+|(?<=[a-z])(?=[A-Z])")


class Paste(Struct):
    records: list[Usage]
    forms: list[str]  # what the text was recognised as
    echoes: list[Usage]  # parent spans and run totals, which repeat the records

    def only(self, number: int) -> "Paste":
        """One of its requests, counted from 1."""
        if not 0 < number <= len(self.records):
            raise InputError(f"There is no request {number}: the text holds {len(self.records)}.")
        return Paste([self.records[number - 1]], self.forms, [])


def read_paste(text: str, provider: str | None = None, choice: Choice = NO_CHOICE) -> Paste:
    return count_reading(read_text(text), provider, choice)


def count_reading(
    reading: Parsed, provider: str | None, choice: Choice, model: str | None = None
) -> Paste:
    requests = _requests(reading.values)
    if not any(map(_is_recognised, requests)):
        requests = _requests([*map(_in_snake_case, reading.values)]) or requests
    for request in requests if model else ():
        request.facts["model"] = model
    found = [(r, count(r, provider, choice)) for r in requests if r.is_call]
    repeated = _echoes(found, [r for r in requests if not r.is_call])
    found = [(request, record) for request, record in found if id(record) not in repeated]
    streamed = "server-sent events" in reading.forms
    records = [
        _final(copies, streamed) for copies in by_request(streams(found, streamed), streamed)
    ]
    faults = [request.fault for request in requests if request.fault]
    if not any(has_counts(record) for record in records):
        raise InputError(faults[0] if faults else why_nothing(records, reading.values))
    echoing = list(repeated.values())
    if records[1:] and records[-1].summed and summed(records[:-1]).buckets == records[-1].buckets:
        echoing.append(records.pop())
    records[-1].problems += [
        finding("no-usage-sent", f"An entry is left out. {f}") for f in faults[:1]
    ]
    records[-1].problems += doubts(records, reading.values)
    return Paste(records, reading.forms, echoing)


def _final(copies: list[Found], streamed: bool) -> Usage:
    request, record = final(copies)
    # A lone Gemini reply may just have been trimmed of its finish reason.
    if is_unfinished(request) and (streamed or len(copies) > 1 or record.dialect != "gemini"):
        message = "The reply had not finished, so these counts may not be its last."
        record.problems.append(finding("cut-off", message))
    return record


def _is_recognised(request: Request) -> bool:
    return bool(request.stored) or any(detect(view.usage) for view in request.views)


def _in_snake_case(value: Value) -> Value:
    """For keys as people type them or as Go and C# print them: `Input tokens`, `InputTokens`."""

    def respelt(data: Any) -> Any:
        if isinstance(data, dict):
            return {
                _WORD_GAP.sub("_", key).lower().lstrip("@"): respelt(inner)
                for key, inner in data.items()
            }
        return [*map(respelt, data)] if isinstance(data, list) else data

    return replace(value, data=respelt(value.data))


def _echoes(found: list[Found], links: list[Request]) -> dict[int, Usage]:
    """The records that only repeat others, by their `id()`."""
    related = [(request.kin, record) for request, record in found if request.kin]
    # A message that is pasted twice must not count twice against its run's total.
    last = {record.request_id or id(record): record for _, record in related}
    members = [(kin, r.total if last[r.request_id or id(r)] is r else None) for kin, r in related]
    indexes = echoes([*members, *((link.kin, None) for link in links if link.kin)])
    return {id(record): record for index, (_, record) in enumerate(related) if index in indexes}


def _requests(values: list[Value]) -> list[Request]:
    sequence = Sequence()
    requests: list[Request] = []
    for value in values:
        before = sequence.context_uses
        found = sequence.read(value.data)
        holds_usage = found or sequence.context_uses > before
        if value.fault and holds_usage and (not value.cut or _breaks_in_usage(value, found)):
            raise InputError(value.fault)
        requests += found
    return requests + sequence.finish()


def _breaks_in_usage(value: Value, found: list[Request]) -> bool:
    """Whether the last thing before a cut is a usage object, whose numbers may then be cut too."""
    last = value.data
    while isinstance(last, (dict, list)) and last:
        if not found or any(_holds(view, last) for request in found for view in request.views):
            return True
        last = last[-1] if isinstance(last, list) else next(reversed(last.values()))
    return False


def _holds(view: View, node: Any) -> bool:
    return node is view.usage or (isinstance(node, dict) and view.usage.keys() <= node.keys())


def has_counts(record: Usage) -> bool:
    return not any(problem.code == "no-counts" for problem in record.problems)
