"""Read an object by its source's declaration. Nothing is taken from any other path."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from normalizer.calls.call import Call
from normalizer.calls.counts import is_blank
from normalizer.calls.shapes import is_tag_key
from normalizer.counting.gather import is_token_field
from normalizer.counting.views import View
from normalizer.formats.dialects.plain import PLAIN
from normalizer.formats.dialects.registry import DIALECTS, detect
from normalizer.formats.dialects.words import field_by_words
from normalizer.formats.paths import KeyPath, Node, at, holds, opened, path_of, unquoted
from normalizer.formats.sources.source import WITHOUT_COUNTS, Line, Source
from normalizer.reading.objects import SCALARS

Infer = Callable[[Any, KeyPath], list[Call]]
Choices = tuple[str | tuple[KeyPath, ...], ...]  # each a word, or the paths of a value's parts
WORDS = ("model", "served_model", "provider", "tier", "speed", "region", "project")


@cache
def facts_of(source: Source, line: Line) -> dict[str, Choices]:
    return {
        fact: tuple(
            choice[1:] if choice[0] == "=" else tuple(map(path_of, choice.split("+")))
            for choice in text.split("|")
        )
        for fact, text in (source.facts | line.facts).items()
    }


@cache
def tag_paths(source: Source) -> list[KeyPath]:
    return [path_of(text) for text in source.tags.split()]


def read_declared(
    node: Node, root: KeyPath, source: Source, infer: Infer
) -> tuple[Line, list[Call]] | None:
    """The first kind of line that fits, and its calls."""
    for line in source.lines:
        if holds(line.when, node):
            usage = path_of(line.usage)
            is_blanked = line.blanked and all(at(node, (*usage, key)) == 0 for key in line.blanked)
            if line.meaning == "nothing" or is_blanked:
                return line, []
            if calls := list(_calls(node, root, source, line, infer)):
                return line, calls
    return None


def _calls(node: Node, root: KeyPath, source: Source, line: Line, infer: Infer) -> Iterator[Call]:
    models = opened(at(node, path_of(line.each))) if line.each else {None: None}
    for model in models if isinstance(models, dict) else ():

        def full(path: KeyPath, model: Any = model) -> KeyPath:
            return (*path_of(line.each), model, *path[1:]) if path[:1] == (".",) else path

        if line.meaning in WITHOUT_COUNTS:
            calls = [Call([])]
        elif line.within is not None:
            calls = infer(at(node, path_of(line.within)), (*root, *path_of(line.within)))
        else:
            calls = [Call([view]) for view in _view(node, root, line, full)]
            for call in calls if line.also else ():
                call.views += _view(node, root, Line("call", usage=line.also), full)
        for call in calls:
            if not call.source and not call.fault:
                call.source, call.line, call.root = source, line, root
                call.meaning = call.meaning if line.meaning == "call" else line.meaning
                call.summed |= line.meaning in ("running", "sum")
                call.facts |= {"model": model} if model else {}
                _add_facts(call, node, facts_of(source, line), full)
                call.facts |= source.refine(call.facts) if source.refine else {}
                call.tags = declared_tags(node, source, line)
            yield call


def _view(
    node: Node, root: KeyPath, line: Line, full: Callable[[KeyPath], KeyPath]
) -> Iterator[View]:
    where: KeyPath | dict[str, KeyPath]
    if line.usage:
        usage = opened(at(node, full(path_of(line.usage))))
        where = (*root, *full(path_of(line.usage)))
    else:
        paths = {name: full(path_of(path)) for name, path in line.counts.items()}
        paths |= _renamed(node, paths)
        usage = {name: value for name, p in paths.items() if (value := at(node, p)) is not None}
        where = {name: (*root, *paths[name]) for name in usage}
    if isinstance(usage, dict) and not is_blank(usage):
        dialect = DIALECTS[line.dialect] if line.dialect else detect(usage) or PLAIN
        yield View(dialect, usage, {}, where, ("declared", line.dialect))


def holder_of(paths: Iterable[KeyPath]) -> KeyPath:
    """The one inner object that has all of a line's counts, and so may gain more."""
    holders = {path[:-1] for path in paths}
    return holders.pop() if len(holders) == 1 else ()


def _renamed(node: Node, paths: dict[str, KeyPath]) -> dict[str, KeyPath]:
    """Further counts among the declared ones, as where a later version has renamed one."""
    path = holder_of(paths.values())
    if not path or not isinstance(held := opened(at(node, path)), dict):
        return {}
    known = {declared[-1] for declared in paths.values()}
    return {
        key: (*path, key)
        for key in held
        if key not in known
        and (key not in paths or paths[key][-1] not in held)
        and field_by_words(key)
        and is_token_field(key)
    }


def _add_facts(
    call: Call, node: Node, facts: dict[str, Choices], full: Callable[[KeyPath], KeyPath]
) -> None:
    for fact, choices in facts.items():
        for choice in choices:
            if isinstance(choice, str):
                call.facts[fact] = choice
                break
            values = [at(node, full(path)) for path in choice]
            kinds = str if fact in WORDS else SCALARS
            # A part of an id may be 0, and so may a cost.
            if all(
                isinstance(v, kinds) and (v or (v == 0 and (choice[1:] or fact == "cost")))
                for v in values
            ):
                value = "+".join(map(str, values)) if values[1:] else values[0]
                call.facts[fact] = unquoted(value) if fact in WORDS else value
                call.paths[fact] = tuple((*call.root, *full(path)) for path in choice)
                break


@cache
def read_keys(source: Source, line: Line) -> frozenset[KeyPath]:
    """The paths of its counts and of its facts, which are not tags as well."""
    facts = facts_of(source, line)
    choices = (c for fact in facts.keys() - {"session", "project"} for c in facts[fact])
    paths = (path for choice in choices if not isinstance(choice, str) for path in choice)
    return frozenset((*paths, *map(path_of, line.counts.values())))


def declared_tags(node: Node, source: Source, line: Line) -> Node:
    tags: Node = {}
    for path in tag_paths(source):
        holder, key = opened(at(node, path[:-1])), str(path[-1])
        for name in (holder if key == "*" else [key]) if isinstance(holder, dict) else ():
            if key != "*" or (
                is_tag_key(name, False) and (*path[:-1], name) not in read_keys(source, line)
            ):
                tags.setdefault(name, holder.get(name))
    return tags
