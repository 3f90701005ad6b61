"""The events of a stream, where no id ties them together or each states only some fields."""

from functools import cache, partial

from normalizer.calls.call import Call
from normalizer.calls.facts import wrappers_id
from normalizer.counting.gather import gather
from normalizer.counting.views import View
from normalizer.findings import Finding, counted, finding
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.dialects.table import Dialect
from normalizer.formats.paths import Node, holds
from normalizer.formats.wrappers import LAST_CHUNK
from normalizer.merging.ids import is_proof, names_a_request

UNFINISHED = [(sign, d) for d in DIALECTS.values() for sign in d.stream.unfinished]
OVERLAID = [dialect for dialect in DIALECTS.values() if dialect.stream.combine == "overlay"]
CUT_OFF = "The reply had not finished, so these counts may not be its last."
_GOES_ON = "This seems to go on from an unfinished stream, but no id says so. Both are counted."
_SPLIT = ("write_short", "cache_write_1h")


def _unfinished(call: Call) -> Dialect | None:
    """The dialect by whose sign the reply itself says that more is to come."""
    node = call.envelopes[0].node if call.envelopes and not call.views[1:] else {}
    return next((dialect for sign, dialect in UNFINISHED if holds(sign, node)), None)


def _event(call: Call) -> tuple[Dialect, bool] | None:
    """Its dialect and whether it is the first, if it is an event that others overlay."""
    for dialect in OVERLAID:
        for envelope in call.envelopes[:2]:
            for sign in (dialect.stream.opens, dialect.stream.updates):
                if holds(sign, envelope.node):
                    return dialect, sign == dialect.stream.opens
    return None


def mark_cut_off(call: Call, message: str = CUT_OFF) -> None:
    if not any(found.code == "cut-off" for found in call.problems):
        call.problems.append(finding("cut-off", message))


def is_part_of_a_stream(call: Call) -> bool:
    return bool(call.views and (call.meaning == "snapshot" or _unfinished(call) or _event(call)))


class Streams:
    def __init__(self, is_one: bool = False) -> None:
        self._is_one = is_one  # the calls are known to be the events of one stream
        self.has_held = False  # some call could not be read alone
        self.run: Call | None = None  # snapshots without an id, which the next call may continue
        self.snapshot: Call | None = None  # the last call, if it is a reply's unfinished one
        self._recent: dict[int, Call] = {}  # the last few of those, by their input
        self._quiet = 0  # how many calls have come since
        self._overlaid: dict[str | None, Call] = {}

    def whole(self, calls: list[Call]) -> list[Call]:
        return [done for call in calls for done in self.take(call)] + self.finish()

    def take(self, call: Call) -> list[Call]:
        """The calls that this one completes."""
        if event := call.views and not call.joined and _event(call):
            self.has_held = True
            return self._overlay(call, *event, wrappers_id(call))
        if call.views and (dialect := _unfinished(call)):
            call.meaning = "snapshot"
            if dialect.stream.last_says_so:
                mark_cut_off(call)
        done = []
        if self.run and call.views and _continues(self.run, call):
            call = _joined(self.run, call)
        elif self.run:
            done.append(self.run)
        if self._recent and call.views and not call.source:
            self._check_against_recent(call)
        self.run = None
        self._quiet = 0 if call.meaning == "snapshot" else self._quiet + 1
        self._recent = self._recent if self._quiet < 8 else {}
        self.snapshot = call if call.meaning == "snapshot" and not call.source else None
        if self.snapshot and call.sides[0]:
            self._recent = dict([*self._recent.items()][-8:]) | {call.sides[0]: call}
        # Later rounds join the snapshots that an id ties together.
        is_named = names_a_request(id_ := call.facts.get("id", "")) and is_proof(
            id_, call.facts.get("namer", "app")
        )
        if call.meaning == "snapshot" and (self._is_one or not (is_named or call.source)):
            self.run, self.has_held = call, True
            return done
        return [*done, call]

    def finish(self) -> list[Call]:
        """The streams that are still open."""
        run, self.run = self.run, None
        return [*map(self._close, list(self._overlaid)), *([run] if run else [])]

    def _check_against_recent(self, call: Call) -> None:
        """Streams that are interleaved, or that change their id, cannot be followed."""
        earlier = self._recent.pop(call.sides[0], None)
        if earlier is None or call.earlier or earlier.sides[1] >= call.sides[1]:
            return
        if not (id_ := earlier.facts.get("id")) or id_ != call.facts.get("id"):
            tokens = earlier.counts.total
            call.problems.append(
                finding("maybe-repeated", _GOES_ON, counted(tokens, "token"), tokens)
            )

    @property
    def is_open(self) -> bool:
        """Whether the next call may go on from an earlier one."""
        return self.snapshot is not None or bool(self._recent)

    def _overlay(self, call: Call, dialect: Dialect, opens: bool, key: str | None) -> list[Call]:
        if opens:
            done = [self._close(key)] if key in self._overlaid else []
            self._overlaid[key] = call
            return done
        if (stream := self._overlaid.get(key)) is None:
            return [call]
        stream.joined.append(call)
        for view in call.views:
            if view.dialect.repeats:
                stream.views.append(view)
            else:
                stream.earlier += [view] if stream.earlier else [stream.views[0], view]
                usage = restated(stream.views[0].usage, view.usage, dialect, stream.problems)
                stream.views[0] = View(dialect, usage)
        return []

    def _close(self, key: str | None) -> Call:
        stream = self._overlaid.pop(key)
        stream.counted = None
        if not stream.earlier and len(stream.views) == 1:
            stream.meaning = "snapshot"
            message = "The stream ends before its closing usage, so these counts are only a floor."
            mark_cut_off(stream, message)
        return stream


def _continues(run: Call, call: Call) -> bool:
    (sent, made), (now_sent, now_made) = run.sides, call.sides
    ids = [one.facts.get("id") for one in (run, call)]
    if all(map(names_a_request, ids)) and ids[0] != ids[1]:
        return False
    dialect = run.views[0].dialect
    if dialect.stream.may_fall and dialect is call.views[0].dialect and call.meaning == "call":
        return True
    if uncounted := [one for one in (run, call) if not one.counts.total]:
        nodes = (one.envelopes[0].node if one.envelopes else {} for one in uncounted)
        return (
            (ids[0] is not None and ids[0] == ids[1])
            or all(holds(LAST_CHUNK, node) for node in nodes)
            or bool(_unfinished(run) and call.counts.total)
        )
    return now_sent in (0, sent) and now_made >= made


def _joined(run: Call, call: Call) -> Call:
    if not call.counts.total:
        return run
    call.earlier = [*(run.earlier or run.views[:1]), call.views[0]] if run.counts.total else []
    call.facts, call.joined = run.facts | call.facts, [*run.joined[:1], run]
    if call.earlier and call.meaning == "snapshot":
        mark_cut_off(call)
    return call


@cache
def _keys(dialect: Dialect, *roles: str) -> set[str]:
    return {field.path.split(".")[0] for field in dialect.fields if field.role in roles}


def restated(before: Node, update: Node, dialect: Dialect, problems: list[Finding]) -> Node:
    """Counts can rise or fall, so each is overwritten, never summed."""

    keys = partial(_keys, dialect)

    news = {key: value for key, value in update.items() if value is not None}
    # Gateways send 0 for "no news". No reply's whole input, or its output, falls to nothing.
    for headline, *parts in (("input", "read", "write", *_SPLIT), ("output",)):
        side = keys(headline, *parts)
        if news.get(dialect.name_of(headline) or "") == 0 and not any(map(news.get, side)):
            news = {key: value for key, value in news.items() if key not in side}
    after = before | news
    [write], [split] = keys("write"), keys(*_SPLIT)
    if after.get(write) != before.get(write) and split not in news:
        is_lost = after.pop(split, None) and after.get(write)
        if is_lost and not gather(after, dialect, []).get("passes"):
            message = (
                "The write count changed after the stream had split it by lifetime, so the "
                "lifetimes are unknown. All writes are taken as short-lived."
            )
            problems.append(finding("stale-write-split", message))
    return after
