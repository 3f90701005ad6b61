"""A plan as one function from a decoded line to its shelf. It runs for nearly every request."""

from collections.abc import Callable, Hashable
from datetime import tzinfo
from functools import lru_cache
from types import CodeType
from typing import Any
from zlib import crc32

from msgspec import Struct

from normalizer.calls.entries import digest_of, digest_of_span, form_of
from normalizer.calls.reader import Reader
from normalizer.calls.times import Local, seconds
from normalizer.merging.entries import Entry, Forms, pack, pack_tags
from normalizer.merging.ids import PROOF_LENGTH
from normalizer.merging.rounds import ID, PARTITIONS, SIZE, shelf_of
from normalizer.plans.counters import QUOTE, Outcome
from normalizer.plans.needs import blank_record
from normalizer.plans.plan import MOST_REMEMBERED, Plan, encode
from normalizer.plans.screen import may_hold_counts

# From a decoded line, its text and its number to whether it has usage. It raises LookupError or
# ValueError, before it changes anything, for a line that must take the ordinary way.
Follower = Callable[[Any, bytes, int], bool]


class Sink(Struct):
    """Where one scan's entries go."""

    forms: Forms
    shelves: list[list[bytes]]
    note_tags: Callable[[dict[str, str]], object]
    reader: Reader
    file: int = 0
    zone: tzinfo | None = None
    watch: Callable[[Entry, Plan, Any], Entry] | None = None


def follower_of(plan: Plan, sink: Sink) -> Follower:
    forms: dict[Hashable, int] = {}
    known_tags: dict[Hashable, bytes] = {}

    def form_for(outcome: Outcome, is_local: bool) -> int:
        number = sink.forms.number(form_of(plan.call, plan.template(outcome), is_local))
        return forms.setdefault((outcome,) if is_local else outcome, number)

    def tags_for(values: bytes, about: Any, key: Hashable) -> bytes:
        if (fewer := plan.tagger.pruned(values)) != values:
            shorter = (fewer, about, sink.file) if about else fewer
            tags = known_tags.get(shorter) or tags_for(fewer, about, shorter)
        else:
            sink.note_tags(found := plan.tags(values, sink.reader, about)[0])
            tags = pack_tags(found.items())
        if len(known_tags) < MOST_REMEMBERED * (1 + (fewer == values)):
            known_tags[key] = tags
        return tags

    helpers = (crc32, digest_of, digest_of_span, may_hold_counts, seconds, shelf_of, Entry, Local)
    scope = {thing.__name__: thing for thing in (*helpers, form_for, tags_for)} | {
        "plan": plan,
        "sink": sink,
        "shelves": sink.shelves,
        "counters": plan.counters,
        "forms": forms,
        "known_tags": known_tags,
        "encode": encode,
        "pack": pack,
        "own_problems": {problem.key: problem.tokens for problem in plan.call.problems},
        "link_alone": (0, 0, 0, 0, 0, {}, None, Outcome(blank_record(plan.call), None)),
    }
    exec(_compiled(*_statements(plan)), scope)
    return scope["follow"]  # type: ignore[return-value]


@lru_cache(maxsize=1024)
def _compiled(*statements: str) -> CodeType:
    return compile("\n    ".join(["def follow(line, text, number):", *statements]), "plan", "exec")


def _statements(plan: Plan) -> list[str]:
    """Only what this plan's lines need. No text of a line's own is in them."""
    at, namer = plan.reach, plan.call.facts["namer"]
    counted = "fresh, read, write, visible, reasoning, details, problems, outcome"
    values = f"encode({at['tags']})" if plan.tag_values else "b''"
    if not plan.members:
        lines = ["if may_hold_counts(text, False): raise LookupError", f"{counted} = link_alone"]
    else:
        lines = [
            f"usage = encode({at['members']})",
            f"{counted} = counters[usage.count({QUOTE})](usage)",
        ]
        lines += [f"if {word!r} in text: raise LookupError" for word in plan.words]
        if plan.twins or plan.content:
            lines += ["if plan.may_hold_more(line): raise LookupError"]
        elif plan.searched:
            values = "rest" if at["searched"] == at["tags"] else values
            lines += [
                f"rest = encode({at['searched']})",
                "if (123 in rest or 40 in rest) and may_hold_counts(rest): raise LookupError",
            ]
    lines += [
        f"time = seconds({at['time']})" if plan.time else "time = None",
        "if type(time) is not Local: form = forms.get(outcome) or form_for(outcome, False)",
        "elif not sink.zone: form = forms.get((outcome,)) or form_for(outcome, True)",
        "else:",
        "    time, form = time.in_zone(sink.zone), forms.get(outcome) or form_for(outcome, False)",
        f"key = values = {values}",
        "about = session = family = None",
    ]
    if plan.has_context:
        lines += [
            "about = plan.about(line, sink.reader)",
            "key, session = (values, about, sink.file), about[0]",
        ]
    lines += ["tags = known_tags.get(key) or tags_for(values, about, key)", f"id_ = {at['id']}"]
    if plan.trace and plan.span:
        lines += [
            f"family = {at['trace']}, {at['span']}, {at['parent']}",
            f"shelf, digest = shelf_of(family[0], id_, {namer!r}, 0), digest_of_span(family[1])",
        ]
    else:
        lines += [
            f"if id_ and len(id_) >= {PROOF_LENGTH[namer]}:",
            f"    shelf, digest = {ID} + crc32(id_.encode()) % {PARTITIONS}, 0",
            "else:",
            "    prompt = fresh + read + write - details.get('tool_use_prompt', 0)",
            f"    shelf = shelf_of(None, id_, {namer!r}, prompt)",
            f"    digest = digest_of(text) if shelf >= {SIZE} else 0",
        ]
    states_cost = "True" if plan.cost and plan.members else "outcome.states_cost"
    return [
        *lines,
        # A tuple packs just as an `Entry` does, and is quicker to make.
        "entry = (fresh, read, write, visible, reasoning, details, form, id_, time, sink.file,",
        f"    number, tags, {at['link']}, session, digest)",
        f"if problems or own_problems or family or {states_cost}:",
        f"    stated = plan.stated(line, usage, outcome) if {states_cost} else None",
        "    entry += (problems or {}) | own_problems or None, family, stated",
        "if sink.watch: entry = sink.watch(Entry(*entry), plan, line)" * bool(plan.members),
        "shelves[shelf].append(pack(entry))",
        f"return {bool(plan.members)}",
    ]
