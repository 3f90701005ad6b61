"""What the reading of a line rests on, worked out from the declarations that it was read by."""

from collections.abc import Iterator
from typing import Any

from normalizer.calls.call import Call, Envelope
from normalizer.calls.counts import sibling_paths
from normalizer.calls.declared import WORDS, facts_of, read_keys, tag_paths
from normalizer.calls.facts import provider_in
from normalizer.calls.reader import Reader
from normalizer.calls.shapes import SIGNS, is_tag_key
from normalizer.calls.tags import TagChoice
from normalizer.calls.wrappers import is_generated
from normalizer.counting.views import View
from normalizer.formats import wrappers
from normalizer.formats.paths import KeyPath, Node, at, holds, opened, path_of, tests_of
from normalizer.formats.sources.registry import candidates
from normalizer.formats.sources.source import Line, Source
from normalizer.formats.wrappers import fold, may_be_tag
from normalizer.plans.projection import Projection, Use
from normalizer.record import Usage

Need = tuple[KeyPath, Use]
_FIXED = {*WORDS, "sent_model", "plain_tier", "requests"} - {"project"}


class UnplannableError(Exception):
    """Its reading rests on something that a key cannot hold."""


def needs_of(line: Node, reader: Reader, call: Call | None) -> Iterator[Need]:
    envelopes = envelopes_of(call) if call else []
    for path in {(), *(one.path for one in envelopes), *(used[2] for used in reader.used)}:
        node = _node(line, path)
        for source in [reader.owner] * (reader.owner is not None and not path) + [
            *candidates(frozenset(node))
        ]:
            assert source
            for condition in source.conditions:
                yield from _tests(condition, node, path)
            if source.knows(node):
                break
    for source, _, path in (used for used in reader.used if used[1] is None):
        fitting = next((used[1] for used in reader.used if used[1] and used[2] == path), None)
        is_screened = not (call and call.views)  # its whole text is looked at
        yield from _declared(source, fitting, _node(line, path), path, is_screened)
    for envelope in envelopes:
        yield from _inferred(envelope)
    for path in members_of(call) if call else ():
        yield path, Use.PRESENCE


def envelopes_of(call: Call) -> list[Envelope]:
    return [envelope for one in (call, *call.joined) for envelope in one.envelopes]


def blank_record(call: Call) -> Usage:
    return Usage(provider=provider_in(call.facts))


def _node(line: Node, path: KeyPath) -> Node:
    node = opened(at(line, path))
    if not isinstance(node, dict) or any(isinstance(step, int) for step in path):
        raise UnplannableError
    return node


def _tests(condition: str, node: Node, root: KeyPath) -> Iterator[Need]:
    """As far as they are tried. One absent key is enough to rule a condition out."""
    tests = tests_of(condition)
    for test in [test for test in tests if test.wanted and test.path[0] not in node][:1] or tests:
        use = Use.TYPE if test.values == {"0"} else Use.VALUE if test.values else Use.PRESENCE
        yield (*root, *test.path), use
        if not test.holds(node):
            return


def _declared(
    source: Source, fitting: Line | None, node: Node, root: KeyPath, is_screened: bool
) -> Iterator[Need]:
    for condition in source.carriers if source.unpack else ():
        yield from _tests(condition, node, root)
        if holds(condition, node):
            raise UnplannableError
    for line in source.lines:
        yield from _tests(line.when, node, root)
        if not holds(line.when, node):
            continue
        paths = [path_of(text) for text in (line.usage, line.within, *line.counts.values()) if text]
        yield from (((*root, *path), Use.PRESENCE) for path in paths)
        if line is fitting:
            break
        if not is_screened and (
            line.within == "" or line.each or any(at(node, path) is not None for path in paths)
        ):
            raise UnplannableError  # it fitted but for its contents
    for fact, choices in (
        facts_of(source, fitting).items() if fitting and fitting.meaning != "nothing" else ()
    ):
        for path in (path for choice in choices if not isinstance(choice, str) for path in choice):
            yield (*root, *path), Use.VALUE if fact in _FIXED else Use.TYPE
    for path in tag_paths(source) if fitting and fitting.meaning != "nothing" else ():
        yield (*root, *(step for step in path if step != "*")), Use.NONE


def _inferred(envelope: Envelope) -> Iterator[Need]:
    node, root, shape = envelope.node, envelope.path, envelope.shape
    yield (*root, ""), Use.NONE  # which opens it
    for condition in SIGNS:
        yield from _tests(condition, node, root)
    for fact, paths in shape.facts.items():
        for path in paths:
            yield (
                (*root, *path),
                Use.VALUE if fact in _FIXED and not _is_boxed(node, path) else Use.TYPE,
            )
            for box in wrappers.BOXES.get(fact, ()) if _is_boxed(node, path) else ():
                yield (*root, *path, box), Use.VALUE if fact in _FIXED else Use.TYPE
    for key in {*shape.counts, *shape.usage_keys} - envelope.taken:
        yield (*root, key), Use.TYPE
    for key in shape.siblings:
        yield from (((*root, *path), Use.PRESENCE) for path in sibling_paths(key))
        if key in wrappers.FILED_BY_PROVIDER and isinstance(node[key], dict):
            yield from (((*root, key, name), Use.PRESENCE) for name in node[key])


def _is_boxed(node: Node, path: KeyPath) -> bool:
    return isinstance(at(node, path), dict)


def members_of(call: Call) -> list[KeyPath]:
    """Where its counts lie."""
    paths: list[KeyPath] = []
    # A view that a stream's events were merged into lies nowhere.
    for view in (v for v in (*call.earlier, *call.views) if v.at or not call.earlier):
        where = raw_paths(view, call)
        paths += where.values() if isinstance(where, dict) else [where]
        paths += sibling_places(view).values()
    return list(dict.fromkeys(paths))


def raw_paths(view: View, call: Call) -> KeyPath | dict[str, KeyPath]:
    for envelope in call.envelopes:
        if envelope.node is view.usage:
            return envelope.path
        if envelope.shape.is_bare and view.hints == ("flat",) and envelope.shape.dialects:
            raise UnplannableError  # without some other field, it would be the usage object itself
    return view.at


def sibling_places(view: View) -> dict[str, KeyPath]:
    holder = (next(iter(view.at.values())) if isinstance(view.at, dict) else view.at)[:-1]
    return {name: (*holder, *name.split(".")) for name in view.siblings}


def searched_paths(call: Call, projection: Projection, in_content: bool) -> list[KeyPath]:
    """Where a line with the same key could hold a further call: among its content, or elsewhere."""
    known = {*members_of(call), *(one.path for one in envelopes_of(call)), call.root}
    known.update(path for paths in call.paths.values() for path in paths)
    return [
        path
        for one in (call, *call.joined)
        for depth, envelope in enumerate(one.envelopes)
        for key in projection.keys_at(envelope.path)
        if (path := (*envelope.path, key)) not in known and key not in envelope.taken
        if wrappers.is_content(key) == in_content and not (in_content and envelope.shape.is_reply)
        if projection.slot_at(path).use < Use.VALUE
        if not (envelope.shape.is_reply and depth < one.owners and is_generated(key))
    ]


def may_give_a_tag(path: Any, call: Call, choice: TagChoice) -> bool:
    """Never false for a value that does."""
    key, inner = path[-1], path[len(call.root) :]
    is_holder = fold(key) in wrappers.TAG_HOLDERS or (
        call.source and (*inner, "*") in tag_paths(call.source)
    )
    is_named = is_holder or any(key in name for name in choice.names)
    if not (key in choice if choice.all_but else is_named):
        return False
    read = read_keys(call.source, call.line) if call.source and call.line else frozenset()
    for declared in tag_paths(call.source) if call.source else ():
        steps = list(zip(declared, inner, strict=False))
        if all(
            a == b or (a == "*" and is_tag_key(b, False) and inner not in read) for a, b in steps
        ):
            return True
    return any(
        path[: (depth := len(one.path))] == one.path and path[depth] not in one.taken
        for one in call.envelopes
        if may_be_tag(key) and len(path) > len(one.path)
    )
