"""Everything that a paste holds, as one record for each request."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.entries import digest_of, entry_of, updated
from normalizer.calls.facts import record_of
from normalizer.calls.reader import OPENING, Reader
from normalizer.calls.tags import EVERY_TAG
from normalizer.counting.gather import is_a_count, leaves_of
from normalizer.counting.placing import Choice
from normalizer.counting.views import NO_CHOICE, View, count_views
from normalizer.counts import Counts
from normalizer.errors import InputError
from normalizer.findings import Finding, counted, finding
from normalizer.formats.dialects.registry import DIALECTS, detect
from normalizer.formats.dialects.words import field_by_words
from normalizer.formats.sources.registry import owner_of
from normalizer.merging.copies import Merge
from normalizer.merging.entries import Entry, Forms
from normalizer.merging.rounds import merged
from normalizer.merging.summaries import Summaries
from normalizer.merging.totals import lineage_of
from normalizer.pastes.gaps import around, gaps_in, overlooked, why_nothing
from normalizer.reading.paste import Parsed, Value, read_text
from normalizer.record import Usage

_encode = msgspec.json.Encoder(enc_hook=str).encode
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
    return count_parsed(read_text(text), provider, choice)


def count_parsed(
    parsed: Parsed, provider: str | None, choice: Choice, model: str | None = None
) -> Paste:
    calls, aside, reader = _read(parsed.values, model)
    spellings: dict[str, str] = {}
    if not aside and not any(map(_is_recognised, calls)):
        again = _read([_in_snake_case(value, spellings) for value in parsed.values], model)
        if not (calls or again[0]):
            again = _read([*map(_as_usage, parsed.values)], model)
        calls, aside, reader = again if again[0] else (calls, aside, reader)
    faults = [call.fault for call in calls if call.fault]
    calls = [call for call in calls if not call.fault]
    stated = [record_of(call, provider, choice) for call in calls]
    records, echoes = _merged(calls, stated, Merge(Forms(), lineage_of(reader.parents)))
    echoes += [record_of(call.sum, provider, choice) for call in calls if call.sum]
    # A total that only checks the others is no request, but what it finds still holds.
    aside += [found for record in records if not record.requests for found in record.problems]
    unsent = [record for record in records if not (record.raw or record.total)]
    records = [record for record in records if record.requests and (record.raw or record.total)]
    if not any(map(has_counts, records)):
        reasons = [*faults, *(found.message for found in aside)]
        raise InputError(reasons[0] if reasons else why_nothing(records, parsed.values))
    if faults:
        aside.append(finding("no-usage-sent", f"An entry is left out. {faults[0]}"))
    if unsent:
        message = f"Left out, for lack of usage: {counted(len(unsent), 'call')} in this text."
        aside.append(finding("no-usage-sent", message))
    for record in () if any(call.stored for call in calls) else records:
        record.problems += list(overlooked(record))
        _restore_keys(record, spellings)
    records[-1].problems += [*aside, *around(records, parsed.unread)]
    records[-1].problems += list(gaps_in(records, parsed.values))
    return Paste(records, parsed.forms, echoes)


def _merged(
    calls: list[Call], stated: list[Usage], merge: Merge
) -> tuple[list[Usage], list[Usage]]:
    """Each request's record, and the totals that repeat them."""
    entries = [entry_of(*pair, merge.forms, EVERY_TAG) for pair in zip(calls, stated, strict=True)]
    summaries = Summaries()
    for serial, (entry, call) in enumerate(zip(entries, calls, strict=True)):
        entry.serial, entry.digest = serial, call.digest
        if not (call.source or entry.family):
            summaries.see(entry)
    kept = merged(entries, merge)
    copies: dict[int, list[Entry]] = {id(entry): [entry] for entry in kept}
    echoes = []
    for entry in merge.dropped:
        winner: Entry | None = entry
        while winner and id(winner) in merge.winners:
            winner = merge.winners[id(winner)]
        if winner and len({calls[one.serial].facts.get("span") for one in (entry, winner)}) == 1:
            copies[id(winner)].append(entry)
        else:
            echoes.append(stated[entry.serial])
    records, places = [], {name: at for one in stated for name, at in one.tag_places.items()}
    for entry in sorted(kept, key=lambda one: min(copy.serial for copy in copies[id(one)])):
        records.append(record := updated(replace(stated[entry.serial]), entry, merge.forms, places))
        earlier = [count_views([view]) for view in calls[entry.serial].earlier]
        seen = earlier or [stated[n] for n in sorted(copy.serial for copy in copies[id(entry)])]
        seen = [snapshot for snapshot in seen if snapshot.total or snapshot.raw]
        if seen[1:] and record.buckets == stated[entry.serial].buckets:
            record.snapshots = tuple(Counts(*snapshot.buckets) for snapshot in seen)
    return records, echoes


def _is_recognised(call: Call) -> bool:
    return bool(call.stored or call.source) or any(detect(view.usage) for view in call.views)


def _with_keys(data: Any, spell: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {spell(key): _with_keys(inner, spell) for key, inner in data.items()}
    return [_with_keys(inner, spell) for inner in data] if isinstance(data, list) else data


def _in_snake_case(value: Value, spellings: dict[str, str]) -> Value:
    """For keys as people type them or as Go and C# print them: `Input tokens`, `InputTokens`."""

    def respelt(key: str) -> str:
        spellings[snake := _WORD_GAP.sub("_", key).lower().lstrip("@")] = key.lstrip("@")
        return snake

    return replace(value, data=_with_keys(value.data, respelt))


def _restore_keys(record: Usage, spellings: dict[str, str]) -> None:
    """So that advice names the fields as they were pasted. A table takes most in any spelling."""
    if spellings and (dialect := DIALECTS.get(record.dialect)):
        pasted = _with_keys(record.raw, lambda key: spellings.get(key, key))
        before, after = (
            [leaf.field and leaf.field.role for leaf in leaves_of(usage, dialect)]
            for usage in (record.raw, pasted)
        )
        record.raw = pasted if before == after else record.raw


def _as_usage(value: Value) -> Value:
    """For an object whose counts no table knows, but whose words name an input and an output."""

    def marked(data: Any) -> Any:
        if not isinstance(data, dict):
            return [*map(marked, data)] if isinstance(data, list) else data
        fields = (field_by_words(key) for key, inner in data.items() if is_a_count(inner))
        if {"input", "output"} <= {field.role for field in fields if field}:
            return {"usage": data, "model": data.get("model")}
        return {key: marked(inner) for key, inner in data.items()}

    return replace(value, data=marked(value.data))


def _read(values: list[Value], model: str | None) -> tuple[list[Call], list[Finding], Reader]:
    # As in a file, the entries of an array are read one by one.
    objects = [
        (value, data)
        for value in values
        for data in (value.data if _is_an_array(value) else [value.data])
    ]
    reader = Reader(owner_of(data for _, data in objects[:OPENING]), model=model)
    calls: list[Call] = []
    aside: list[Finding] = []
    for number, (value, data) in enumerate(objects, 1):
        try:
            calls += reader.read(data, number)
        except InputError as error:
            if data is value.data:
                raise
            calls.append(Call([], fault=str(error)))
        aside += reader.aside
        digest = digest_of(_encode(data)) if reader.found and objects[1:] else 0
        for call in reader.found:
            call.digest = digest
        if value.fault and reader.found and (not value.cut or _breaks_in_usage(data, reader.found)):
            raise InputError(value.fault)
    return calls + reader.streams.finish(), aside, reader


def _is_an_array(value: Value) -> bool:
    return isinstance(value.data, list) and not value.fault


def _breaks_in_usage(last: Any, found: list[Call]) -> bool:
    """Whether the last thing before a cut is a usage object, whose numbers may then be cut too."""
    while isinstance(last, (dict, list)) and last:
        if any(_holds(view, last) for call in found for view in call.views):
            return True
        last = last[-1] if isinstance(last, list) else next(reversed(last.values()))
    return False


def _holds(view: View, node: Any) -> bool:
    return node is view.usage or (isinstance(node, dict) and view.usage.keys() <= node.keys())


def has_counts(record: Usage) -> bool:
    return not any(problem.code == "no-counts" for problem in record.problems)
