"""How to read every line that has the same key as one example."""

from collections.abc import Callable, Hashable
from itertools import combinations
from typing import Any

import msgspec
from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.entries import digest_of, digest_of_span, form_of
from normalizer.calls.facts import cost_in, label, request_ids, stated_ids
from normalizer.calls.reader import Reader
from normalizer.calls.tags import TagChoice, clean_tags
from normalizer.calls.times import Local, moment_of, seconds
from normalizer.formats.paths import KeyPath, at, unquoted
from normalizer.merging.entries import Forms, pack_tags
from normalizer.merging.rounds import SIZE, shelf_of
from normalizer.plans import needs
from normalizer.plans.counters import QUOTE, Counted, Counters, Outcome
from normalizer.plans.projection import Getter, Projection
from normalizer.plans.screen import may_hold_a_reply, may_hold_counts
from normalizer.plans.tags import Tagger
from normalizer.record import Usage

encode, decode = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode
MOST_REMEMBERED = 5_000
# From a decoded line, its text, file and number to the shelf and the fields of its entry. A tuple
# packs just as an `Entry` does, and is quicker to make.
Follower = Callable[[Any, bytes, Reader, int, int], tuple[int, tuple[Any, ...]]]


class Plan:
    """It raises LookupError or ValueError for a line that must take the ordinary way."""

    def __init__(self, call: Call, example: Any, projection: Projection, choice: TagChoice) -> None:
        def getter(paths: list[KeyPath] | tuple[KeyPath, ...] | None) -> Getter | None:
            return projection.getter(*paths) if paths else None

        self.member_paths = needs.members_of(call)
        self.members = getter(self.member_paths)  # None: a span that only links others
        self.counters = Counters()
        self.searched, self.content = (
            getter(projection.open_to_more(needs.searched_paths(call, projection, flag), example))
            for flag in (False, True)
        )
        self.id, self.link, self.session, self.project, self.trace, self.span, self.parent = (
            _text(projection, call.paths.get(fact), example)
            for fact in ("id", "link", "session", "project", "trace", "span", "parent")
        )
        self.time, self.cost = getter(call.paths.get("time")), getter(call.paths.get("cost"))
        # Two statements may be one call only because their ids agree.
        ids = [found for one in (call, *call.joined) for found in stated_ids(one)]
        self.twins = [
            projection.getter(*one[1], *other[1])
            for one, other in combinations(ids if call.views[1:] or call.joined else (), 2)
            if one[0] == other[0] and len(one[1]) == len(other[1]) == 1 and one[1] != other[1]
        ]
        paths = [p for p in projection.leaves(example) if needs.may_give_a_tag(p, call, choice)]
        self.tag_values = getter(paths)
        self.raws = [(needs.raw_paths(v, call), needs.sibling_places(v)) for v in call.views]
        self.has_context = call.line is not None
        # The example's text is not kept.
        envelopes = [replace(envelope, node={}, tags=None) for envelope in call.envelopes]
        self.call = replace(call, views=[], earlier=[], joined=[], envelopes=envelopes, tags={})
        self.tagger = Tagger(self.call, paths, choice)
        self.follow: Follower = _unbound
        self._templates: dict[Outcome, Usage] = {}
        self._tags: dict[bytes, dict[str, str]] = {}

    def may_hold_more(self, line: Any) -> bool:
        if self.twins and any(len({*pair(line)}) > 1 for pair in self.twins):
            return True
        if self.content and may_hold_a_reply(encode(self.content(line))):
            return True
        return self.searched is not None and may_hold_counts(encode(self.searched(line)))

    def count(self, line: Any) -> tuple[Counted, bytes]:
        """Also returns the JSON of what lies at `member_paths`."""
        if self.members is None or self.may_hold_more(line):
            raise LookupError
        text = encode(self.members(line))
        return self.counters[text.count(QUOTE)](text), text

    def members_in(self, line: Any) -> Any:
        found = [at(line, path) for path in self.member_paths]
        return found if found[1:] else found[0]

    def template(self, outcome: Outcome) -> Usage:
        if (record := self._templates.get(outcome)) is None:
            record = replace(outcome.record, model=self.call.facts.get("model"))
            label(self._templates.setdefault(outcome, record), self.call)
        return record

    def _about(self, line: Any, reader: Reader) -> tuple[str | None, str | None]:
        """Its session and project, which an earlier line may have given."""
        session = self.session(line) if self.session else reader.context.get("session")
        return session, self.project(line) if self.project else reader.context.get("project")

    def tags(self, text: bytes, reader: Reader, about: Any = None) -> dict[str, str]:
        if (tags := self._tags.get(text)) is None:
            tags = self.tagger.tags(text)
            if len(self._tags) < MOST_REMEMBERED:
                self._tags[text] = tags
        if about and self.call.source:
            own = reader.agent_tags(self.call.source, about[0], unquoted(about[1]))
            return tags | clean_tags(
                tag for tag in own.items() if tag[0] in self.tagger.choice and tag[0] not in tags
            )
        return tags.copy()

    def bind(self, forms: Forms, note_tags: Callable[[dict[str, str]], object]) -> None:
        """Make `follow`, for one scan. It runs for nearly every request, so it calls little."""
        members, searched, counters = self.members, self.searched, self.counters
        get_id, get_link, get_time, tag_values = self.id, self.link, self.time, self.tag_values
        get_trace, get_span, get_parent = self.span and self.trace, self.span, self.parent
        about_of, namer = self.has_context and self._about, self.call.facts["namer"]
        is_rare, prune = bool(self.twins or self.content), self.tagger.pruned
        own_problems = {problem.key: problem.tokens for problem in self.call.problems}
        link_alone: Counted = 0, 0, 0, 0, 0, {}, None, Outcome(needs.blank_record(self.call), None)
        numbers: dict[Hashable, int] = {}
        packed_tags: dict[Hashable, bytes] = {}

        def pack(values: bytes, about: Any, reader: Reader) -> bytes:
            key = (values, about, reader.file) if about else values
            if (tags := packed_tags.get(key)) is None:
                if (fewer := prune(values)) != values:
                    tags = pack(fewer, about, reader)
                else:
                    note_tags(found := self.tags(values, reader, about))
                    tags = pack_tags(found.items())
                if len(packed_tags) < MOST_REMEMBERED * (1 + (fewer == values)):
                    packed_tags[key] = tags
            return tags

        def follow(line: Any, text: bytes, reader: Reader, file: int, number: int) -> Any:
            if members is None:
                if may_hold_counts(text, or_context=False):
                    raise LookupError
                counted = link_alone
            else:
                if is_rare:
                    if self.may_hold_more(line):
                        raise LookupError
                elif searched and may_hold_counts(encode(searched(line))):
                    raise LookupError
                usage = encode(members(line))
                counted = counters[usage.count(QUOTE)](usage)
            fresh, read, write, visible, reasoning, details, problems, outcome = counted
            time = get_time and seconds(get_time(line))
            key: Hashable = (outcome,) if type(time) is Local else outcome
            if (form := numbers.get(key)) is None:
                made = form_of(self.call, self.template(outcome), type(time) is Local)
                form = numbers[key] = forms.number(made)
            values = encode(tag_values(line)) if tag_values else b""
            session = None
            if about_of:
                about = about_of(line, reader)
                session, tags = about[0], pack(values, about, reader)
            else:
                tags = packed_tags.get(values) or pack(values, None, reader)
            id_, trace = get_id and get_id(line), get_trace and get_trace(line)
            prompt = fresh + read + write
            if details:
                prompt -= details.get("tool_use_prompt", 0)
            shelf = shelf_of(trace, id_, namer, prompt)
            if trace and get_span:
                family = trace, get_span(line), get_parent and get_parent(line)
                digest = digest_of_span(family[1])
            else:
                family, digest = None, shelf >= SIZE and digest_of(text)
            entry: tuple[Any, ...] = (
                fresh, read, write, visible, reasoning, details, form, id_, time, file, number,
                tags, get_link and get_link(line), session, digest or 0,
            )  # fmt: skip
            if problems or own_problems or family:
                entry += (problems or {}) | own_problems or None, family
            return shelf, entry

        self.follow = follow

    def record(self, line: Any, counted: Counted, text: bytes, reader: Reader) -> Usage:
        """The whole record. The wording of a finding has numbers in it, so there may be none."""
        fresh, read, write, visible, reasoning, details, problems, outcome = counted
        if problems or outcome.view is None:
            raise LookupError
        like, call = self.template(outcome), self.call
        about = self._about(line, reader) if self.has_context else None
        first, link = self.id and self.id(line), self.link and self.link(line)
        if link or about:
            first, link = request_ids(call, first, link, about and about[0])
        moment, is_a_day = moment_of(seconds(self.time(line))) if self.time else (None, False)
        tags = self.tags(encode(self.tag_values(line)) if self.tag_values else b"", reader, about)
        (raw, places), usage = self.raws[outcome.view], decode(text)
        siblings = {}
        if self.member_paths[1:] or isinstance(raw, dict):
            found = dict(
                zip(self.member_paths, usage if self.member_paths[1:] else [usage], strict=True)
            )
            usage = {k: found[p] for k, p in raw.items()} if isinstance(raw, dict) else found[raw]
            siblings = {name: found[places[name]] for name in like.siblings}
        return Usage(
            fresh, read, write, visible, reasoning, details, like.dialect, like.provider,
            like.model, first, moment, is_a_day, like.service_tier, like.region, tags, (), usage,
            siblings, like.beside, like.summed, {}, None, [*call.problems], like.served_model,
            link, like.source, cost_in(self.cost(line)) if self.cost else None,
        )  # fmt: skip


def _unbound(*given: Any) -> Any:
    raise LookupError


def _text(projection: Projection, paths: tuple[KeyPath, ...] | None, example: Any) -> Getter | None:
    if not paths:
        return None
    get = projection.getter(*paths)
    if paths[1:]:
        template = "+".join(["%s"] * len(paths))
        return lambda line: template % get(line)
    return get if type(get(example)) is str else lambda line: str(get(line))
