"""Everything that a paste holds, as one record for each request."""

import re
from collections import Counter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from normalizer.containers.layout import CONTENT_KEYS, fold
from normalizer.containers.repeats import echoes, finality, identity
from normalizer.containers.request import Request, View
from normalizer.containers.sequence import Sequence, is_unfinished
from normalizer.counting.buckets import settle, state
from normalizer.counting.placing import Choice
from normalizer.counting.requests import NO_CHOICE, count
from normalizer.counts import Counts
from normalizer.errors import InputError
from normalizer.findings import finding
from normalizer.reading.paste import ELIDED, Reading, Value, read_text
from normalizer.record import Usage

Found = tuple[Request, Usage]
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
    reading: Reading, provider: str | None, choice: Choice, model: str | None = None
) -> Paste:
    requests = _requests(reading.values) or _requests([*map(_in_snake_case, reading.values)])
    for request in requests if model else ():
        request.facts["model"] = model
    found = [(r, count(r, provider, choice)) for r in requests if r.views or r.stored]
    repeated = _echoes(found, [r for r in requests if not (r.views or r.stored)])
    found = [(request, record) for request, record in found if id(record) not in repeated]
    streamed = "server-sent events" in reading.forms
    records = [_final(copies, streamed) for copies in _by_request(found, streamed)]
    if not any(has_counts(record) for record in records):
        raise InputError(_why_nothing(reading.values, records))
    _warn_of_doubts(records, reading.values)
    return Paste(records, reading.forms, list(repeated.values()))


def _in_snake_case(value: Value) -> Value:
    """For keys as people type them or as Go and C# print them: `Input tokens`, `InputTokens`."""

    def respelt(data: Any) -> Any:
        if isinstance(data, dict):
            return {_WORD_GAP.sub("_", key).lower(): respelt(inner) for key, inner in data.items()}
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


def _by_request(found: list[Found], streamed: bool) -> list[list[Found]]:
    """Copies share an id. Without one, only a Gemini stream's chunks belong together."""
    streamed = streamed or (bool(found) and not is_unfinished(found[-1][0]))
    groups: dict[object, list[Found]] = {}
    stream = None  # the group that the next chunk continues
    for index, (request, record) in enumerate(found):
        key: object = (
            identity(record.request_id, record.total_input) if record.request_id else index
        )
        if streamed and not record.request_id and record.dialect == "gemini":
            key = key if stream is None else stream
            stream = key if is_unfinished(request) else None
        groups.setdefault(key, []).append((request, record))
    return list(groups.values())


def _final(copies: list[Found], streamed: bool) -> Usage:
    request, record = max(
        reversed(copies),
        key=lambda copy: finality(copy[0].provisional, copy[1].total_output, copy[1].total_input),
    )
    snapshots = [_snapshot(view) for view in request.earlier] or [copy for _, copy in copies]
    if len(snapshots) > 1:
        record.snapshots = tuple(Counts(*copy.buckets) for copy in snapshots)
    if record.dialect == "langchain" and len({copy.buckets for _, copy in copies}) > 1:
        record.snapshots = ()
        for _, chunk in copies:  # LangChain's chunks carry differences
            if chunk is not record:
                record.add(chunk)
    elif is_unfinished(request) and (streamed or len(copies) > 1 or record.dialect != "gemini"):
        message = "The reply had not finished, so these counts may not be its last."
        record.problems.append(finding("cut-off", message))
    elif len({copy.total_input for other, copy in copies if not other.provisional}) > 1:
        message = "Copies with this id disagree on the input. The fullest one counts, once."
        record.problems.append(finding("copies-differ", message))
    return record


def _snapshot(view: View) -> Usage:
    return settle(state(view.usage, view.dialect), None, NO_CHOICE)


def has_counts(record: Usage) -> bool:
    return not any(problem.code == "no-counts" for problem in record.problems)


def _warn_of_doubts(records: list[Usage], values: list[Value]) -> None:
    last = records[-1].problems
    broken = [
        value for value in values if value.fault and (value.cut or _mentions_usage(value.data))
    ]
    if broken and not any(problem.code == "cut-off" for problem in last):
        last.append(finding("cut-off", f"{broken[0].fault} What is missing may hold more usage."))
    if any(_elides_usage(value.data) for value in values):
        last.append(finding("elided", _ELIDED))
    counted = {record.request_id for record in records}
    if missing := _reply_ids(values) - counted:
        message = f"{len(missing):,} of the replies in this text carry no usage, and are left out."
        last.append(finding("no-usage-sent", message))
    alike = Counter(record.buckets for record in records if not record.request_id)
    if any(times > 1 for times in alike.values()):
        message = "Some objects have equal counts and no id. Each counts as a request of its own."
        last.append(finding("maybe-repeated", message))


_ELIDED = (
    "A usage object was hidden by whatever printed it, as [Object] or `...`. "
    "Print it with JSON.stringify or json.dumps."
)


def _nodes(data: Any) -> list[dict[str, Any]]:
    if isinstance(data, list):
        return [node for entry in data for node in _nodes(entry)]
    if not isinstance(data, dict):
        return []
    return [data, *_nodes([inner for key, inner in data.items() if fold(key) not in CONTENT_KEYS])]


def _mentions_usage(data: Any) -> bool:
    return any("usage" in key.lower() or "token" in key.lower() for n in _nodes(data) for key in n)


def _elides_usage(data: Any) -> bool:
    return any(
        value is ELIDED and key.lower().startswith("usage")
        for node in _nodes(data)
        for key, value in node.items()
    )


def _reply_ids(values: list[Value]) -> set[str]:
    nodes = [value.data for value in values if isinstance(value.data, dict)]
    return {str(node["id"]) for node in nodes if node.get("id") and node.get("choices")}


def _why_nothing(values: list[Value], records: list[Usage]) -> str:
    if any(_elides_usage(value.data) for value in values):
        return _ELIDED
    if fault := next((value.fault for value in values if value.fault), None):
        return fault
    if records:
        return next(found.message for found in records[0].problems if found.code == "no-counts")
    nodes = [node for value in values for node in _nodes(value.data)]
    if any("choices" in node and "chunk" in str(node.get("object")) for node in nodes):
        return (
            "This stream carries no usage. Ask for it with stream_options.include_usage, and paste "
            "the last chunk too."
        )
    keys = list(dict.fromkeys(key[:40] for node in nodes for key in node))
    if any("total" in key.lower() and "token" in key.lower() for key in keys):
        return "A total alone cannot be split into input and output."
    if any(node.get("usage", 0) is None for node in nodes):
        return "The reply's usage is null: it had not finished. Paste its final state."
    return (
        "No usage was found. It has keys such as input_tokens, prompt_tokens or promptTokenCount; "
        f"this text has {', '.join(keys[:8]) or 'no keys'}{', …' if keys[8:] else ''}."
    )
