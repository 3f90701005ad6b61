"""Making plans from lines that the ordinary reader has just read, as often as that pays."""

import re
from collections import Counter as Tally
from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

from normalizer.calls.call import Call
from normalizer.calls.declared import holder_of
from normalizer.calls.facts import provider_in
from normalizer.calls.reader import Reader
from normalizer.calls.tags import TagChoice
from normalizer.counting.views import count_views
from normalizer.errors import InputError
from normalizer.formats.extras import COST_KEYS
from normalizer.formats.paths import KeyPath, Node, at, opened, path_of, tests_of
from normalizer.formats.providers import maker_of
from normalizer.formats.sources.source import Source
from normalizer.plans.counters import Counters, Outcome, Trace
from normalizer.plans.follower import Follower, Sink, follower_of
from normalizer.plans.needs import UnplannableError, members_of, needs_of
from normalizer.plans.plan import Plan, decode, encode
from normalizer.plans.projection import Projection
from normalizer.plans.screen import may_hold_counts

MISSES = (LookupError, ValueError, TypeError, RecursionError)
Table = dict[Hashable, Plan | Follower]  # a line without a call needs no plan

MOST_PLANS = 5_000
# In ordinary readings: how many pass before the first plan, and what planning may then spend.
PATIENCE, _FIRST_CREDIT = 20, 3_000
_STUDY, _COMPILE = 4, 40
_PER_MISS, _PER_HIT = 0.2, 0.005
_VARYING = ("session", "project", "parent_session")


def _no_plans(text: bytes) -> Any:
    raise LookupError


def _nothing(line: Any, text: bytes, number: int) -> bool:
    return False


def _screened(or_context: bool, line: Any, text: bytes, number: int) -> bool:
    if may_hold_counts(text, or_context):
        raise LookupError
    return False


class _Followers(dict[Hashable, Follower]):
    def __init__(self, table: Table, sink: Sink) -> None:
        self.table, self.sink = table, sink

    def __missing__(self, key: Hashable) -> Follower:
        plan = self.table[key]
        return self.setdefault(
            key, follower_of(plan, self.sink) if isinstance(plan, Plan) else plan
        )


class Planner:
    """The plans for files of one owner. `provider` is the user's word."""

    def __init__(
        self,
        owner: Source | None,
        choice: TagChoice,
        provider: str | None = None,
        *,
        patience: int | None = None,
    ) -> None:
        self.owner, self.choice, self.provider = owner, choice, provider
        self.projection = Projection(is_closed=not (owner and _is_all_declared(owner)))
        # One value, so that no thread meets a new key function with an old table.
        self.current: tuple[
            Callable[[bytes], Any], Callable[[Any], Hashable], dict[Hashable, Table]
        ]
        self.current = _no_plans, id, {}
        self.hits = 0
        self._sink: Sink | None = None
        self._followers: dict[int, dict[Hashable, Follower]] = {}  # by the `id()` of each table
        self._counters: dict[Hashable, Counters] = {}
        self._failures: Tally[Hashable] = Tally()
        self._credit, self._patience = (
            float(_FIRST_CREDIT),
            PATIENCE if patience is None else patience,
        )
        self._plans = self._wait = 0  # compiling loses the plans, so it waits for as many misses

    def followers(
        self, sink: Sink
    ) -> tuple[Callable[[bytes], Any], Callable[[Any], Hashable], dict[Hashable, Follower]]:
        """Like `ready`, with each plan as a function that files its entries in the sink."""
        if sink is not self._sink:
            self._sink, self._followers = sink, {}
        decode_line, key_of, table = self.ready(sink.reader)
        if not table:
            return decode_line, key_of, {}
        if id(table) not in self._followers:
            self._followers[id(table)] = _Followers(table, sink)
        return decode_line, key_of, self._followers[id(table)]

    def ready(
        self, reader: Reader
    ) -> tuple[Callable[[bytes], Any], Callable[[Any], Hashable], Table]:
        """The decoder, the key and the plans that hold for the reader's next line."""
        decode_line, key_of, tables = self.current
        if reader.streams.is_open:
            return _no_plans, key_of, {}
        context = tuple(fact for fact in reader.context.items() if fact[0] not in _VARYING)
        return decode_line, key_of, tables.setdefault(context, {})

    def study(self, text: bytes, line: Any, reader: Reader, done: list[Call]) -> None:
        """`done` is what the reader has just made of the line."""
        self._credit += _PER_MISS + _PER_HIT * self.hits
        self.hits = 0
        if self._patience:
            self._patience -= 1
        elif self._credit > 0 and isinstance(line, dict) and _is_routine(reader, done):
            key = self._key(text)
            self._failures[key] += 1
            if key is None or not self._failures[key] & (self._failures[key] - 1):
                self._credit -= _STUDY
                with suppress(UnplannableError, InputError, *MISSES):
                    self._learn(text, line, reader, done[0] if done else None)
                    del self._failures[key]

    def _key(self, text: bytes) -> Hashable:
        with suppress(*MISSES):
            return (
                None if self.projection.is_stale else hash(self.current[1](self.current[0](text)))
            )
        return None

    def _learn(self, text: bytes, line: Node, reader: Reader, call: Call | None) -> None:
        projection = self.projection
        for path, use in list(needs_of(line, reader, call)):
            projection.want(line, path, use)
        if projection.is_closed:
            projection.admit(line)
        if projection.is_stale:
            self._wait -= 1
            if self._wait > 0:
                return
            self.current = *projection.compiled(), {}
            self._followers.clear()
            self._credit -= _COMPILE
            self._wait, self._plans = self._plans, 0
            self._failures.clear()
        decode_line, key_of, table = self.ready(reader)
        key = key_of(example := decode_line(text))
        if key not in table and self._plans < MOST_PLANS:
            table[key] = self._plan(example, line, reader, call)
            self._plans += 1
        if not isinstance(plan := table[key], Plan):
            if call or plan(example, text, 0):
                raise UnplannableError
        elif not call or not call.views:
            if may_hold_counts(text, or_context=False):
                raise UnplannableError
        else:
            with suppress(LookupError):
                plan.count(example)
                raise UnplannableError  # it missed for some other reason
            self._add_branch(plan, example, line, reader)

    def _plan(self, example: Any, line: Node, reader: Reader, call: Call | None) -> Plan | Follower:
        projection = self.projection
        is_owners = self.owner is not None and self.owner.knows(line)
        if call is None:
            if any(kind for _, kind, _ in reader.used) and (projection.is_closed or is_owners):
                return _nothing
            return partial(_screened, not is_owners)
        if not projection.is_closed and not (
            is_owners and call.line and all(projection.slot_at(p).is_raw for p in members_of(call))
        ):
            raise UnplannableError
        plan = Plan(call, example, projection, self.choice)
        shapes = [one.shape.dialects for one in call.envelopes if one.shape.dialects]
        views = [
            (v.hints, *(v.at if isinstance(v.at, dict) else ()), *v.siblings) for v in call.views
        ]
        like = (*views, *shapes, call.facts.get("provider"), maker_of(call.facts.get("model")))
        plan.counters = self._counters.setdefault(
            (like, plan if call.views[1:] or call.joined else None), Counters()
        )
        return plan

    def _add_branch(self, plan: Plan, example: Any, line: Node, reader: Reader) -> None:
        """Read the line again, with numbers that record how they are used."""
        text = encode(plan.members and plan.members(example))
        if plan.may_hold_more(example) or re.search(rb"(^|[:,[])\s*-", text):
            raise UnplannableError
        trace, paths = Trace(), plan.member_paths
        members = trace.wrap(decode(text), ())
        for path, member in zip(paths, members if paths[1:] else [members], strict=True):
            line = _with(line, path, member)
        again = Reader(self.owner, reader.file, reader.model)
        again.context = reader.context
        [call] = again.read(line)
        if set(members_of(call)) != set(paths):
            raise UnplannableError
        model = call.facts.get("model")
        record = count_views(call.views, model, provider_in(call.facts), self.provider)
        if record.model != model:
            raise UnplannableError
        views = enumerate(call.views)
        view = next(
            (n for n, one in views if one.usage is record.raw and (one.at or not call.earlier)),
            None,
        )
        if view is None and not COST_KEYS.isdisjoint(record.raw):
            raise UnplannableError
        trace.release([*call.earlier, *call.views])
        plan.counters.add(text, trace, Outcome(record, view, not COST_KEYS.isdisjoint(record.raw)))


def _is_all_declared(source: Source) -> bool:
    """Whether a decoder can skip the keys that it does not name, and lose no count or tag."""
    tested = {test.path[:-1] for line in source.lines for test in tests_of(line.when)}
    return "*" not in source.tags and not any(
        line.within is not None
        or holder_of(map(path_of, line.counts.values()))
        or (line.usage and path_of(line.usage) in tested)
        for line in source.lines
    )


def _is_routine(reader: Reader, done: list[Call]) -> bool:
    """At most one call, which no other line bears on."""
    if reader.aside or reader.streams.is_open or done != reader.found or done[1:]:
        return False
    if not done:
        return all(not path and (not x or x.meaning == "nothing") for _, x, path in reader.used)
    [call] = done
    line = call.line
    return (
        bool(call.views or "span" in call.facts)
        and not (call.sum or call.running or "requests" in call.facts)
        and (call.meaning != "running" if call.source else call.meaning == "call")
        and not (line and line.warning and not call.views)
        and not (line and (line.topic or line.since_last or line.like_last or line.each))
        and {"parent_session", "own"}.isdisjoint(call.paths)
        and all(call.paths.values())
        and all(problem.code in ("cut-off", line and line.code) for problem in call.problems)
    )


def _with(node: Any, path: KeyPath, value: Any) -> Any:
    """A copy that has another value at one path."""
    if not path:
        return value
    node = copy(opened(node))
    node[path[0]] = _with(at(node, path[:1]), path[1:], value)
    return node
