"""Which of the requests that were found together are one request, stated again and again."""

from normalizer.containers.repeats import Copy, finality, is_unique, names_a_request, sort_copies
from normalizer.containers.request import Request, View
from normalizer.containers.sequence import closes_a_stream, is_chunk, is_unfinished
from normalizer.counting.buckets import settle, state
from normalizer.counting.requests import NO_CHOICE
from normalizer.counts import Counts, summed
from normalizer.findings import finding
from normalizer.record import Usage

Found = tuple[Request, Usage]


def streams(found: list[Found], streamed: bool) -> list[list[Found]]:
    """Runs of snapshots that no id ties together. Anything else stands alone."""
    streamed = streamed or (bool(found) and not is_unfinished(found[-1][0]))
    runs: list[list[Found]] = []
    for one in found:
        if runs and _continues(runs[-1], one, streamed):
            runs[-1].append(one)
        else:
            runs.append([one])
    return runs


def _continues(run: list[Found], later: Found, streamed: bool) -> bool:
    (before, old), (after, new) = run[-1], later
    if names_a_request(old.request_id) and names_a_request(new.request_id):
        return False
    sent = old.total_input or run[0][1].total_input
    grows = new.total_input in (0, sent) and new.total_output >= old.total_output
    if _is_bedrocks_own(old) != _is_bedrocks_own(new):
        return grows
    if old.dialect != new.dialect:
        return False
    if old.dialect == "gemini":  # its counts can fall
        return streamed and is_unfinished(before)
    return grows and (is_unfinished(before) or (_is_open_chunk(before) and is_chunk(after)))


def _is_open_chunk(request: Request) -> bool:
    return is_chunk(request) and not closes_a_stream(request.envelopes[0][0])


def _is_bedrocks_own(record: Usage) -> bool:
    """Its headers or closing metrics, which repeat what the model's reply says."""
    keys = "".join(record.raw).lower()
    return record.dialect == "bedrock-metrics" and ("amzn" in keys or "inputtokencount" in keys)


def by_request(runs: list[list[Found]], streamed: bool) -> list[list[Found]]:
    """The runs, with those that share an id joined as far as they are one request."""
    by_id: dict[object, list[Found]] = {}
    for index, run in enumerate(runs):
        identity = next(filter(names_a_request, (record.request_id for _, record in run)), None)
        by_id.setdefault(identity or index, []).extend(run)
    groups = []
    for key, copies in by_id.items():
        if (
            not isinstance(key, str)
            or (streamed and is_unique(key))
            or copies[0][1].dialect == "langchain"
        ):
            groups.append(copies)
            continue
        requests, is_doubtful = sort_copies(key, copies, _as_copy)
        groups += requests
        for _, record in copies if is_doubtful else ():
            message = "Entries with this id disagree on their counts. Check that it is unique."
            record.problems.append(finding("copies-differ", message))
    return groups


def _as_copy(found: Found) -> Copy:
    request, record = found
    time = int(record.timestamp.timestamp()) if record.timestamp else None
    return Copy(request.provisional, record.total_output, record.total_input, time, record.model)


def final(copies: list[Found]) -> Found:
    """The request at its final value."""
    request, record = max(
        reversed(copies), key=lambda copy: finality(copy[0].provisional, *copy[1].buckets)
    )
    others = [other for _, other in copies if other is not record]
    if record.dialect == "langchain" and any(other.buckets != record.buckets for other in others):
        # LangChain's chunks carry differences, unless the whole message follows them.
        if summed(others).buckets != record.buckets:
            record.add(summed(others))
        return request, record
    snapshots = [_counted(view) for view in request.earlier] or [other for _, other in copies]
    if len(snapshots) > 1:
        record.snapshots = tuple(Counts(*snapshot.buckets) for snapshot in snapshots)
    for other in others:
        record.request_id = record.request_id or other.request_id
        record.model = record.model or other.model
    return request, record


def _counted(view: View) -> Usage:
    return settle(state(view.usage, view.dialect), None, NO_CHOICE)
