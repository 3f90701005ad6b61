"""The objects of one file or paste, in their order, as calls."""

import re
from typing import Any

from normalizer.calls.call import Call
from normalizer.calls.declared import read_declared
from normalizer.calls.facts import describe, identity
from normalizer.calls.streams import Streams
from normalizer.calls.wrappers import Search
from normalizer.counts import summed
from normalizer.errors import InputError
from normalizer.findings import Finding, finding
from normalizer.formats.paths import KeyPath, Node, at, path_of
from normalizer.formats.sources.registry import RECORDS, source_of
from normalizer.formats.sources.source import WITHOUT_COUNTS, Line, Source
from normalizer.merging.ids import is_providers
from normalizer.reading.values import MAX_DEPTH, TOO_DEEP
from normalizer.stored import from_stored

OPENING = 20  # how many objects tell whose file it is


class Reader:
    def __init__(
        self, owner: Source | None = None, file: str = "", model: str | None = None
    ) -> None:
        self.owner, self.file = owner, file
        self.model = model  # the user's word on what was sent
        self.streams = Streams()
        self.context = _named_by_path(owner, file)
        self.parents: set[tuple[str, str]] = set()  # each session that goes on from another
        self.aside: list[Finding] = []  # about the last object, and about none of its calls
        self.used: list[tuple[Source, Line | None, KeyPath]] = []  # to read the last object
        self.found: list[Call] = []  # in the last object, complete or not
        self.last: Any = None  # the last object that held a call, or its JSON
        self._before_context: Any = None  # what `last` was when a context last came
        self._is_ordered = False
        self._topics: dict[Any, Node] = {}
        self._projects: dict[Any, str] = {}
        self._totals: set[tuple[int, int]] = set()

    @property
    def is_ordered(self) -> bool:
        """Whether some object so far could not be read alone."""
        return self._is_ordered or self.streams.has_held

    def read(self, value: Any, number: int = 0) -> list[Call]:
        """The calls that this object completes."""
        self.aside, self.used = [], []
        self.found = calls = self._calls(value, (), self.owner)
        self.last = value if calls else self.last
        done: list[Call] = []
        seen: dict[object, int] = {}
        for call in calls:
            call.number = number
            if call.fault or call.stored:
                done.append(call)
                continue
            call.facts |= {"model": self.model} if self.model else {}
            describe(call, is_alone=not calls[1:])
            if calls[1:] and "id" in call.facts and not call.facts["own_id"]:
                _tell_apart(call, seen)
            if call.sum and call.sum.meaning == "sum":
                self._totals.add(call.sum.sides)
            if call.running:
                self._check_running_total(call)
            done += self.streams.take(call)
        return done

    def _calls(self, value: Any, path: KeyPath, owner: Source | None) -> list[Call]:
        if len(path) > MAX_DEPTH:
            raise InputError(f"{TOO_DEEP}.")
        found = self._declared(value, path, owner) if isinstance(value, dict) else None
        return self._infer(value, path) if found is None else found

    def _infer(self, value: Any, path: KeyPath) -> list[Call]:
        return Search(self._declared).calls(value, path)

    def _declared(
        self, node: Node, path: KeyPath, owner: Source | None = None
    ) -> list[Call] | None:
        known = owner if owner and owner.knows(node) else source_of(node)
        if (source := known or owner) is None:
            return None
        self.used.append((source, None, path))
        if source is RECORDS:
            return [Call([], source=source, stored=from_stored(node))]
        if (known or source.lines) and (inner := source.carried(node)) is not None:
            carrier = source if source.lines else None
            return [c for n, one in enumerate(inner) for c in self._calls(one, (*path, n), carrier)]
        if found := read_declared(node, path, source, self._infer):
            self.used.append((source, found[0], path))
            return [call for call in found[1] if self._place(call, node)]
        if not source.owns_files:
            return None
        calls = self._infer(node, path)
        # A provider's own reply is a call wherever it stands, and its id shows any copy.
        if (
            not known
            and "type" not in node
            and any(any(map(is_providers, identity(c)[0])) for c in calls)
        ):
            return calls
        if tokens := summed(call.counts for call in calls).total:
            message = f"{source.title}: counts on a kind of line that we do not know are not added."
            self.aside.append(finding("unknown-line", message, f"{tokens:,}", tokens, source.name))
        return []

    def _place(self, call: Call, node: Node) -> bool:
        """Pass facts between a declared line and those around it. Returns whether it is kept."""
        source, line, facts = call.source, call.line, call.facts
        if source is None or line is None:
            return True
        if "session" in facts:
            facts["session"] = str(facts["session"])
        if "parent_session" in facts and (session := (self.context | facts).get("session")):
            self.parents.add((session, str(facts["parent_session"])))
        topic = str(at(node, path_of(line.topic))) if line.topic else None
        if line.warning and not call.has_usage:
            self.aside.append(finding("no-usage-sent", line.warning))
        if line.meaning in WITHOUT_COUNTS and "span" not in facts:
            self._remember(facts, line, topic)
            return False
        if line.like_last and self.last is not self._before_context:
            earlier = {fact: at(self._last(), path_of(p)) for fact, p in line.like_last.items()}
            facts = {fact: v for fact, v in earlier.items() if isinstance(v, (str, int))} | facts
        call.facts = facts = (self._topics.get(topic, {}) if topic else self.context) | facts
        if line.since_last and isinstance(before := at(self._last(), path_of(line.usage)), dict):
            usage = call.views[0].usage
            counts = {
                key: n for key, n in usage.items() if type(n) is type(before.get(key, 0)) is int
            }
            call.views[0].usage = {key: n - before.get(key, 0) for key, n in counts.items()}
        self._is_ordered |= line.since_last or bool(line.like_last)
        if line.warning and call.has_usage:
            call.problems.append(finding(line.code, line.warning))
        call.tags = self.agent_tags(source, facts.get("session"), facts.get("project")) | call.tags
        return True

    def _last(self) -> Any:
        return self.last.decode(errors="replace") if isinstance(self.last, bytes) else self.last

    def _remember(self, facts: Node, line: Line, topic: str | None) -> None:
        self._is_ordered = True
        stated: Node = {fact: facts[fact] for fact in line.facts if fact in facts}
        self._before_context = self.last if stated else self._before_context
        if topic:
            self._topics[topic] = stated
        elif "session" not in line.facts:
            self.context = {f: v for f, v in self.context.items() if f not in line.facts} | stated
        # A fork goes on to copy its ancestors' opening lines.
        elif "parent_session" in self.context and self._is_ancestor(facts.get("session")):
            return
        else:
            self.context, self.last = stated, None

    def _is_ancestor(self, session: str | None) -> bool:
        return any(parent == session for _, parent in self.parents)

    def agent_tags(self, source: Source, session: str | None, project: str | None) -> Node:
        if project and source.project_of:
            project = self._projects.setdefault(session, source.project_of(project, self.file))
        tags = {"agent": source.agent, "session": session, "project": project}
        return {name: value for name, value in tags.items() if value}

    def _check_running_total(self, call: Call) -> None:
        """A total beside a call is a running one if it is an earlier total plus that call."""
        assert call.running
        (sent, made), counts = call.running
        before = sent - counts.total_input, made - counts.total_output
        if before not in self._totals and sum(before) > 0:
            message = "A total holds more than the calls beside it and before it. It is not added."
            call.problems.append(finding("not-added", message, f"{sum(before):,}", sum(before)))
        self._totals.add((sent, made))
        self._is_ordered = True


def _named_by_path(owner: Source | None, file: str) -> Node:
    pattern = owner and owner.session_in_path
    found = pattern and re.search(pattern, file.replace("\\", "/"))
    return {"session": found[1]} if found else {}


def _tell_apart(call: Call, seen: dict[object, int]) -> None:
    """One id around several calls does not make them one, even if they are of a size."""
    key = call.facts["id"], call.sides
    seen[key] = seen.get(key, 0) + 1
    if seen[key] > 1 and call.meaning == "call" and not call.source:
        call.facts["id"] += f"/{seen[key]}"
