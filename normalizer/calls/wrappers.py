"""Infer the calls in a user's own wrapper.

Every usage object outside prompts and generated text is counted, or is shown to be a copy or a sum
of others, or gets a warning.
"""

from collections.abc import Callable
from typing import Any

from normalizer.calls.call import Call, Envelope
from normalizer.calls.counts import flat_views, has_only_common_words, uncounted_view, usage_view
from normalizer.calls.encoded import decoded
from normalizer.calls.facts import identity
from normalizer.calls.neighbours import sort_out
from normalizer.calls.shapes import is_total_key, shape_of
from normalizer.calls.streams import Streams
from normalizer.counting.gather import ESTIMATE, ESTIMATED
from normalizer.errors import InputError
from normalizer.findings import finding
from normalizer.formats import wrappers
from normalizer.formats.paths import KeyPath, Node, opened
from normalizer.formats.wrappers import fold
from normalizer.reading.events import EVENTS, STREAM
from normalizer.reading.values import MAX_DEPTH, TOO_DEEP


class Search:
    """One walk through one object. `declared` gives a known source's calls, or None."""

    def __init__(self, declared: Callable[[Node, KeyPath], list[Call] | None]) -> None:
        self._declared = declared
        self._takes_common_words = self._saw_common_words = False
        self._faults: list[str] = []

    def calls(self, value: Any, path: KeyPath) -> list[Call]:
        """The calls in a value that is itself of no known source."""
        found = self._in_whole(value, path)
        if self._saw_common_words and not any(call.counts.total for call in found):
            self._takes_common_words = True
            found = self._in_whole(value, path)
        if self._faults and not found:
            raise InputError(self._faults[0])
        return found

    def _in_whole(self, value: Any, path: KeyPath) -> list[Call]:
        if isinstance(value, str):
            return self._in_text(value, path, is_a_body=True)
        return self._in_object(value, path) if isinstance(value, dict) else self._in(value, path)

    def _in(self, value: Any, path: KeyPath) -> list[Call]:
        if len(path) > MAX_DEPTH:
            raise InputError(f"{TOO_DEEP}.")
        if isinstance(value, list):
            entries = (pair for pair in enumerate(value) if isinstance(pair[1], (dict, list, str)))
            return [call for n, entry in entries for call in self._in_entry(entry, (*path, n))]
        if isinstance(value, str):
            return self._in_text(value, path, is_a_body=False)
        if not isinstance(value, dict):
            return []
        if EVENTS[0] in value:
            found = self._in_object(value, path)
            return Streams(is_one=True).whole(found) if all(call.views for call in found) else []
        if (
            shape_of(tuple(value)).may_be_declared
            and (declared := self._declared(value, path)) is not None
        ):
            return declared
        return self._in_object(value, path)

    def _in_entry(self, entry: Any, path: KeyPath) -> list[Call]:
        """One bad entry of a list does not spoil the others."""
        before = len(self._faults)
        try:
            found = self._in(entry, path)
        except InputError as error:
            return [Call([], fault=str(error))]
        faults, self._faults[before:] = self._faults[before:], []
        return found or [Call([], fault=fault) for fault in faults[:1]]

    def _in_text(self, text: str, path: KeyPath, is_a_body: bool) -> list[Call]:
        """Any other string may be generated text, so bare counts in it are not used."""
        if text.startswith(STREAM) and (events := opened(text)) is not text:
            found = self._in(events, path)
            if len(found) == 1 and found[0].views:
                return found
        try:
            value, is_json = decoded(text, is_a_body)
        except InputError as error:
            self._faults += [str(error)] * is_a_body
            return []
        found = self._in(value, path if is_json else (*path, 0))
        return found if is_a_body else [call for call in found if any(identity(call))]

    def _in_object(self, node: Node, path: KeyPath) -> list[Call]:
        shape = shape_of(tuple(node))
        envelope = Envelope(node, path, shape)
        own, totals = self._own_calls(envelope)
        below: list[tuple[str, list[Call]]] = []
        for key, value in node.items():
            if key in envelope.taken or not isinstance(value, _HOLDERS):
                continue
            if key in shape.unopened and (shape.is_reply or isinstance(value, str)):
                continue
            if shape.is_reply and (type(value) is str or (own and is_generated(key))):
                continue
            if isinstance(value, str):
                found = self._in_text(value, (*path, key), is_a_body(key)) if value[15:] else []
            elif key in shape.unopened:
                found = [call for call in self._in(value, (*path, key)) if _is_a_reply(call)]
            else:
                found = self._in(value, (*path, key))
            if found:
                _mark_estimates(key, found)
                below.append((key, found))
                envelope.taken.add(key)
        if not (own or totals or below) and (view := uncounted_view(envelope)):
            own = Call([view], "snapshot")
        calls = sort_out(own, totals, below, envelope) if totals or below else [own] if own else []
        for call in calls:
            call.envelopes.append(envelope)
            call.owners += call is own or call in totals
        return calls

    def _own_calls(self, envelope: Envelope) -> tuple[Call | None, list[Call]]:
        """The call that an object states itself, and what it states under the name of a total."""
        shape = envelope.shape
        views = flat_views(envelope) if shape.dialects or shape.prefixes else []
        if views and has_only_common_words(views[0]) and not self._takes_common_words:
            self._saw_common_words, views = True, []
        for view in views:
            paths = view.at.values() if isinstance(view.at, dict) else ()
            envelope.taken.update(str(path[-1]) for path in paths)
        totals = []
        for key in (key for key in envelope.node if key in shape.usage_keys):
            if key not in envelope.taken and (keyed := usage_view(envelope, key)):
                envelope.taken.add(key)
                if is_total_key(key):
                    totals.append(Call([keyed], "sum", summed=True))
                else:
                    views.append(keyed)
        return Call(views) if views else None, totals


_HOLDERS = (dict, list, str)


def _is_a_reply(call: Call) -> bool:
    """Among prompts, tools or prices, only a usage object beside its model's name is one."""
    return bool(
        call.views
        and isinstance(call.views[0].at, tuple)
        and call.views[0].at
        and identity(call)[1]
    )


def _mark_estimates(key: str, calls: list[Call]) -> None:
    for call in calls if ESTIMATE.search(str(key)) else ():
        call.problems.append(finding("estimated", ESTIMATED))


def is_generated(key: str) -> bool:
    return fold(key) in wrappers.GENERATED_KEYS


def is_a_body(key: str) -> bool:
    return bool(wrappers.ENCODED_KEYS.search(fold(key)))
