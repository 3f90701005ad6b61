"""From a counted call to its entry, and from a merged entry back to a record."""

from collections.abc import Mapping
from zlib import crc32

from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.tags import TagChoice
from normalizer.calls.times import Local, moment_of
from normalizer.counts import Counts
from normalizer.findings import counted, in_general
from normalizer.formats.dialects.plain import PLAIN
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.sources.registry import RECORDS, SOURCES
from normalizer.formats.sources.source import Line
from normalizer.merging.entries import (
    KEY_COUNTS,
    SHAPES,
    STATED,
    Entry,
    Form,
    Forms,
    pack_tags,
    stated_of,
    unpack_tags,
)
from normalizer.merging.ids import is_providers
from normalizer.record import Part, TagPlace, Usage

_UNDECLARED = Line("call")


def form_of(call: Call, record: Usage, is_local: bool) -> Form:
    kind = replace(record.kind, local_time=is_local)
    source, line = call.source, call.line or _UNDECLARED
    if call.stored:
        agent = SOURCES.get(record.source or "", RECORDS).agent
        namer = "app" if record.request_id else "nobody"
        return Form(kind, "call", namer, RECORDS.name, record.source or "", agent)  # type: ignore[arg-type]
    dialect = DIALECTS.get(record.dialect, PLAIN)
    form = Form(kind, call.meaning, call.facts["namer"], combine=dialect.stream.combine)
    if source is None:
        return replace(form, meaning="copy") if dialect.repeats and call.meaning == "call" else form
    return replace(
        form,
        source=source.name,
        # Marks compare only within a session, so those of a file without its start are apart.
        channel=line.channel or "headless" * (source.ids_are_marks and "session" not in call.facts),
        agent=source.agent,
        complete=line.complete,
        per_model=bool(line.each),
        outside_totals=line.outside_totals,
        forks_rename=source.forks_rename,
    )


def entry_of(call: Call, record: Usage, forms: Forms, tags: TagChoice) -> Entry:
    facts = call.facts
    entry = Entry(*record.buckets, record.details, line=call.number, requests=record.requests)
    entry.form = forms.number(form_of(call, record, type(call.time) is Local))
    entry.tags = pack_tags(tag for tag in record.tags.items() if tag[0] in tags)
    entry.problems = {problem.key: problem.tokens for problem in record.problems} or None
    entry.parts = tuple(Counts(*part.buckets, part.details) for part in record.parts)
    entry.id, entry.link, entry.time = facts.get("id"), facts.get("link"), call.time
    if call.stored:
        entry.id, entry.link = record.request_id, record.other_id
        if record.timestamp:
            entry.time = record.timestamp.timestamp() * (-1 if record.date_only else 1)
    entry.session = facts.get("session")
    if call.stored and forms[entry.form].agent:
        entry.session = record.tags.get("session")
    entry.family = family_of(facts.get("trace"), facts.get("span"), facts.get("parent"))
    entry.stated = stated_of(record.stated_cost, record.is_charge)
    entry.own = sum(
        int(n) for n in str(facts.get("own")).split("+") if n.isdecimal() and not n[15:]
    )
    return entry


def digest_of(text: bytes) -> int:
    bare = text.translate(None, b" \t\r\n")
    return crc32(bare) * SHAPES + (len(bare) * KEY_COUNTS + bare.count(b'":') % KEY_COUNTS) % SHAPES


def digest_of_span(span: str) -> int:
    """Its id stands for all of its text."""
    return crc32(span.encode()) * SHAPES


def family_of(trace: object, span: object, parent: object) -> tuple[str, str, str | None] | None:
    return (str(trace), str(span), str(parent) if parent else None) if trace and span else None


def updated(record: Usage, entry: Entry, forms: Forms, places: Mapping[str, TagPlace]) -> Usage:
    """The record itself, with all that merging has added. `places` are those of all copies."""
    kind, own = forms[entry.form].kind, record.tags
    record.provider, record.service_tier, record.region = kind.provider, kind.tier, kind.region
    record.model = record.model if entry.parts else kind.models[0]
    record.served_model = record.served_model or kind.served
    record.tags, record.requests = dict(unpack_tags(entry.tags)), entry.requests
    if record.tags != own:
        record.tag_places = record.tag_places | {
            name: places[name] for name, _ in record.tags.items() - own.items() if name in places
        }
    if entry.problems:
        known = {problem.key for problem in record.problems}
        record.problems = record.problems + [
            replace(in_general(key), tokens=n, arithmetic=counted(n, "token") * bool(n))
            for key, n in entry.problems.items()
            if key not in known and not key.startswith("tags-differ")
        ]
    if (
        entry.id != record.request_id
        and entry.id
        and (is_providers(entry.id) or not record.request_id)
    ):
        record.request_id, record.other_id = entry.id, record.request_id
    if record.buckets != entry.buckets:
        record.take(entry)
        record.headline = None
        shares = zip(entry.parts, kind.models, strict=False)
        record.parts = tuple(Part(*part.buckets, part.details, model) for part, model in shares)
    if entry.stated != stated_of(record.stated_cost, record.is_charge):
        record.is_charge, units = entry.stated or (False, None)
        record.stated_cost = None if units is None else (units * STATED).normalize()
    if entry.time:
        record.timestamp, record.date_only = moment_of(entry.time)
    return record
