"""How to read every line that has the same key as one example."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import msgspec
from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.facts import label, request_ids, stated_ids
from normalizer.calls.reader import Reader
from normalizer.calls.tags import TagChoice, clean_tags
from normalizer.calls.times import moment_of, seconds
from normalizer.formats.extras import SEARCHES_BY_DIALECT, stated_cost
from normalizer.formats.paths import KeyPath, Node, at, unquoted
from normalizer.merging.entries import stated_of
from normalizer.plans import needs
from normalizer.plans.counters import QUOTE, Counted, Counters, Outcome
from normalizer.plans.projection import Getter, Projection, getter_of
from normalizer.plans.screen import may_hold_a_reply, may_hold_counts
from normalizer.plans.tags import Tagger
from normalizer.record import TagPlace, Usage

encode, decode = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode
MOST_REMEMBERED = 5_000
_Tags = tuple[dict[str, str], dict[str, TagPlace]]


class Plan:
    """It raises LookupError or ValueError for a line that must take the ordinary way."""

    def __init__(self, call: Call, example: Any, projection: Projection, choice: TagChoice) -> None:
        self.reach: dict[str, str] = {}  # the source that gets each thing from a decoded `line`

        def getter(name: str, paths: Sequence[KeyPath] | None, form: str = "{}") -> Getter | None:
            self.reach[name] = form.format(projection.reach(*paths)) if paths else "None"
            return getter_of(self.reach[name]) if paths else None

        def text(fact: str) -> Getter | None:
            paths = call.paths.get(fact, ())
            if paths[1:]:
                return getter(fact, paths, f"({'+'.join(['%s'] * len(paths))!r} % {{}})")
            is_text = paths and type(projection.getter(*paths)(example)) is str
            return getter(fact, paths, "{}" if is_text else "str({})")

        self.member_paths = needs.members_of(call)
        self.members = getter("members", self.member_paths)  # None: a span that only links others
        self.counters = Counters()
        self.searched, self.content = (
            getter(
                name, projection.open_to_more(needs.searched_paths(call, projection, flag), example)
            )
            for name, flag in (("searched", False), ("content", True))
        )
        self.id, self.link, self.session, self.project, self.trace, self.span, self.parent = map(
            text, ("id", "link", "session", "project", "trace", "span", "parent")
        )
        self.time, self.cost = (getter(fact, call.paths.get(fact)) for fact in ("time", "cost"))
        # Two statements may be one call only because their ids agree.
        ids = [found for one in (call, *call.joined) for found in stated_ids(one)]
        self.twins = [
            projection.getter(*one[1], *other[1])
            for one, other in combinations(ids if call.views[1:] or call.joined else (), 2)
            if one[0] == other[0] and len(one[1]) == len(other[1]) == 1 and one[1] != other[1]
        ]
        paths = [p for p in projection.leaves(example) if needs.may_give_a_tag(p, call, choice)]
        self.tag_values = getter("tags", paths)
        self.raws = [(needs.raw_paths(v, call), needs.sibling_places(v)) for v in call.views]
        searches = (SEARCHES_BY_DIALECT.get(view.dialect.name) for view in call.views)
        # A line with one of these words may be billed for searches, which only its content shows.
        self.words = sorted({word for found in searches if found for word in found.words})
        self.has_context = call.line is not None
        # The example's text is not kept.
        envelopes = [replace(envelope, node={}, tags=None) for envelope in call.envelopes]
        self.call = replace(call, views=[], earlier=[], joined=[], envelopes=envelopes, tags={})
        self.tagger = Tagger(self.call, paths, choice)
        self._templates: dict[Outcome, Usage] = {}
        self._tags: dict[bytes, _Tags] = {}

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

    def about(self, line: Any, reader: Reader) -> tuple[str | None, str | None]:
        """Its session and project, which an earlier line may have given."""
        session = self.session(line) if self.session else reader.context.get("session")
        return session, self.project(line) if self.project else reader.context.get("project")

    def tags(self, text: bytes, reader: Reader, about: Any = None) -> _Tags:
        if (found := self._tags.get(text)) is None:
            found = self.tagger.tags(text)
            if len(self._tags) < MOST_REMEMBERED:
                self._tags[text] = found
        tags, places = found
        if about and self.call.source:
            own, choice = (
                reader.agent_tags(self.call.source, about[0], unquoted(about[1])),
                self.tagger.choice,
            )
            more = clean_tags(
                (t for t in own.items() if t[0] in choice and t[0] not in tags), choice.named
            )
            return tags | more, places | dict.fromkeys(more, "top")
        return tags.copy(), places

    def _raw(self, text: bytes, outcome: Outcome) -> tuple[Node, Node]:
        """The usage object and its siblings, from the JSON of the members."""
        members = decode(text)
        raw, places = self.raws[outcome.view or 0]
        if not (self.member_paths[1:] or isinstance(raw, dict)):
            return members, {}
        found = dict(
            zip(self.member_paths, members if self.member_paths[1:] else [members], strict=True)
        )
        usage = {k: found[p] for k, p in raw.items()} if isinstance(raw, dict) else found[raw]
        return usage, {name: found[places[name]] for name in outcome.record.siblings}

    def stated(self, line: Any, text: bytes, outcome: Outcome) -> tuple[bool, int] | None:
        usage = self._raw(text, outcome)[0] if outcome.states_cost else {}
        return stated_of(
            *stated_cost(usage, outcome.record.provider, self.cost and self.cost(line))
        )

    def record(self, line: Any, counted: Counted, text: bytes, reader: Reader) -> Usage:
        """The whole record. The wording of a finding has numbers in it, so there may be none."""
        fresh, read, write, visible, reasoning, details, problems, outcome = counted
        if problems or outcome.view is None:
            raise LookupError
        like, call = self.template(outcome), self.call
        about = self.about(line, reader) if self.has_context else None
        first, link = self.id and self.id(line), self.link and self.link(line)
        if link or about:
            first, link = request_ids(call, first, link, about and about[0])
        moment, is_a_day = moment_of(seconds(self.time(line))) if self.time else (None, False)
        values = encode(self.tag_values(line)) if self.tag_values else b""
        tags, places = self.tags(values, reader, about)
        usage, siblings = self._raw(text, outcome)
        stated, is_charge = None, False
        if self.cost or outcome.states_cost:
            stated, is_charge = stated_cost(usage, like.provider, self.cost and self.cost(line))
        return Usage(
            fresh, read, write, visible, reasoning, details, like.dialect, like.provider,
            like.model, first, moment, is_a_day, like.service_tier, like.region, tags, (), usage,
            siblings, like.beside, like.summed, {}, None, [*call.problems], like.served_model,
            link, like.source, stated, is_charge, places,
        )  # fmt: skip
