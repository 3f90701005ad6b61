"""How to read every line that has the same key as one example."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any

import msgspec
from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.declared import declared_tags
from normalizer.calls.facts import cost_in, label, request_ids, stated_ids
from normalizer.calls.reader import Reader
from normalizer.calls.tags import TagChoice, clean_tags, tags_of
from normalizer.calls.times import moment_of, seconds
from normalizer.formats.paths import KeyPath, Node, at, unquoted
from normalizer.plans import needs
from normalizer.plans.counters import DIGITS, Counted, Counter, Outcome
from normalizer.plans.projection import Getter, Projection
from normalizer.plans.screen import may_hold_a_reply, may_hold_counts
from normalizer.record import Usage

encode, decode = msgspec.json.encode, msgspec.json.decode


class Plan:
    """Its methods raise LookupError or ValueError for a line that must take the ordinary way."""

    def __init__(self, call: Call, example: Any, projection: Projection, choice: TagChoice) -> None:
        self.choice = choice
        self.member_paths = needs.members_of(call)
        self.members = projection.getter(*self.member_paths)
        self.counters: dict[bytes, Counter] = {}
        self.searched, self.content = (
            projection.getter(*paths) if paths else None
            for paths in (needs.searched_paths(call, projection, flag) for flag in (False, True))
        )
        self.id, self.link, self.session, self.project, self.trace, self.span, self.parent = (
            _text(projection, call.paths.get(fact), example)
            for fact in ("id", "link", "session", "project", "trace", "span", "parent")
        )
        self.time, self.cost = (
            projection.getter(*call.paths[fact]) if fact in call.paths else None
            for fact in ("time", "cost")
        )
        # Two views may be one call only because their ids agree.
        self.twins = [
            projection.getter(*one[1], *other[1])
            for one, other in combinations(stated_ids(call) if call.views[1:] else (), 2)
            if one[0] == other[0] and len(one[1]) == len(other[1]) == 1
        ]
        self.tag_paths = [
            p for p in projection.leaves(example) if needs.may_give_a_tag(p, call, choice)
        ]
        self.tag_values = projection.getter(*self.tag_paths) if self.tag_paths else None
        self.raws = [
            (needs.raw_paths(view, call), needs.sibling_places(view)) for view in call.views
        ]
        self.problems = {problem.key: problem.tokens for problem in call.problems} or None
        self.has_context = call.line is not None
        # The example's text is not kept.
        envelopes = [replace(envelope, node={}, tags=None) for envelope in call.envelopes]
        self.call = replace(call, views=[], envelopes=envelopes, tags={}, counted=None)
        self._templates: dict[Outcome, Usage] = {}
        self._tags: dict[Hashable, dict[str, str]] = {}

    def may_hold_more(self, line: Any) -> bool:
        if self.twins and any(len({*pair(line)}) > 1 for pair in self.twins):
            return True
        if self.content and may_hold_a_reply(encode(self.content(line))):
            return True
        return self.searched is not None and may_hold_counts(encode(self.searched(line)))

    def count(self, line: Any) -> tuple[Counted, Any]:
        """Also returns what lies at `member_paths`."""
        if self.may_hold_more(line):
            raise LookupError
        text = encode(self.members(line))
        counted = self.counters[text.translate(None, DIGITS)].count(usage := decode(text))
        if counted is None:
            raise LookupError
        return counted, usage

    def template(self, outcome: Outcome) -> Usage:
        if (record := self._templates.get(outcome)) is None:
            record = replace(outcome.record, model=self.call.facts.get("model"))
            label(self._templates.setdefault(outcome, record), self.call)
        return record

    def session_of(self, line: Any, reader: Reader) -> str | None:
        if self.session:
            return self.session(line)  # type: ignore[no-any-return]
        return reader.context.get("session") if self.has_context else None

    def tag_key(self, line: Any, session: str | None, reader: Reader) -> Hashable:
        """All that its tags follow from."""
        values = encode(self.tag_values(line)) if self.tag_values else b""
        if not self.has_context:
            return values
        project = unquoted(self.project(line)) if self.project else reader.context.get("project")
        return values, session, project

    def tags(self, key: Any, reader: Reader) -> dict[str, str]:
        """The ordinary rule, run on just the values in the key."""
        text, *about = key if self.has_context else (key,)
        values = decode(text) if text else []
        line: Node = {}
        for path, value in zip(
            self.tag_paths, values if self.tag_paths[1:] else [values], strict=False
        ):
            if value is not None and value != []:
                holder = line
                for step in path[:-1]:
                    holder = holder.setdefault(str(step), {})
                holder[str(path[-1])] = value
        call = self.call
        tags: Node = {}
        if call.source and call.line:
            tags = reader.agent_tags(call.source, *about)
            tags |= declared_tags(at(line, call.root) or {}, call.source, call.line)
        envelopes = [
            replace(one, node=node) for one in call.envelopes if (node := at(line, one.path))
        ]
        found = tags_of(replace(call, envelopes=envelopes, tags=tags))
        return clean_tags(tag for tag in found.items() if tag[0] in self.choice)

    def record(self, line: Any, counted: Counted, usage: Any, reader: Reader) -> Usage:
        """The whole record. The wording of a finding has numbers in it, so there may be none."""
        fresh, read, write, visible, reasoning, details, problems, outcome = counted
        if problems or outcome.view is None:
            raise LookupError
        like = self.template(outcome)
        record = Usage(
            fresh, read, write, visible, reasoning, details, like.dialect, like.provider, like.model
        )
        record.service_tier, record.region, record.beside = (
            like.service_tier,
            like.region,
            like.beside,
        )
        record.summed, record.served_model = like.summed, like.served_model
        record.source, record.requests = like.source, like.requests
        record.problems += self.call.problems
        raw, siblings = self.raws[outcome.view]
        if len(self.member_paths) == 1 and not isinstance(raw, dict):
            record.raw = usage
        else:
            found = dict(
                zip(self.member_paths, usage if self.member_paths[1:] else [usage], strict=True)
            )
            record.raw = (
                {k: found[p] for k, p in raw.items()} if isinstance(raw, dict) else found[raw]
            )
            record.siblings = {name: found[siblings[name]] for name in like.siblings}
        session = self.session_of(line, reader)
        record.request_id, record.other_id = request_ids(
            self.call, self.id and self.id(line), self.link and self.link(line), session
        )
        if self.time:
            record.timestamp, record.date_only = moment_of(seconds(self.time(line)))
        if self.cost:
            record.stated_cost = cost_in(self.cost(line))
        if self.tag_values or self.has_context:
            key = self.tag_key(line, session, reader)
            if self.has_context or (tags := self._tags.get(key)) is None:
                tags = self.tags(key, reader)
                if len(self._tags) < 1_000:
                    self._tags[key] = tags
            record.tags = tags.copy()
        return record


def _text(projection: Projection, paths: tuple[KeyPath, ...] | None, example: Any) -> Getter | None:
    if not paths:
        return None
    get = projection.getter(*paths)
    if paths[1:]:
        return lambda line: "+".join(map(str, get(line)))
    return get if type(get(example)) is str else lambda line: str(get(line))
