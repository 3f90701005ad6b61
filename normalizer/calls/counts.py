"""The counts that one object holds: under a usage key, or among its own keys."""

from functools import cache
from typing import Any

from normalizer.calls.call import Envelope
from normalizer.calls.shapes import SIBLINGS
from normalizer.counting.gather import is_a_named_count, is_token_field
from normalizer.counting.views import View
from normalizer.formats import wrappers
from normalizer.formats.dialects.plain import PLAIN
from normalizer.formats.dialects.registry import DIALECTS, choose, detect
from normalizer.formats.dialects.words import field_by_words
from normalizer.formats.paths import KeyPath, Node, holds, opened
from normalizer.reading.objects import SCALARS


def usage_view(envelope: Envelope, key: str) -> View | None:
    """The object under a usage key. Where its own keys say too little, its neighbours help."""
    node, shape = envelope.node, envelope.shape
    if not isinstance(usage := opened(node[key]), dict) or is_blank(usage):
        return None
    dialect = detect(usage)
    is_metered = key == "usage" and any(
        n in wrappers.METERS or is_token_field(str(n)) or field_by_words(str(n)) for n in usage
    )
    if dialect is None and not is_metered:
        return None
    for hinted in map(DIALECTS.__getitem__, shape.neighbours):
        is_its_key = key in hinted.neighbours or not shape.usage_keys.intersection(
            hinted.neighbours
        )
        fits = {"*", dialect.name} if dialect else {""} if "total_tokens" in usage else set()
        if is_its_key and fits.intersection(hinted.in_place_of):
            dialect = hinted
    siblings = siblings_in({name: node[name] for name in shape.siblings})
    return View(dialect or PLAIN, usage, siblings, (*envelope.path, key), (key, *shape.neighbours))


def flat_views(envelope: Envelope) -> list[View]:
    """The counts among an object's own keys, apart from whatever else it holds."""
    node, shape = envelope.node, envelope.shape
    if shape.prefixes:
        return [view for prefixes in shape.prefixes if (view := _dotted_view(envelope, prefixes))]
    if (dialect := choose(node, shape.dialects)) is None:
        return []
    usage = {
        key: node[key]
        for key in shape.counts
        if key not in shape.usage_keys or not isinstance(node[key], dict) or dialect.goes_on(key)
        if dialect.knows(key) or (is_token_field(key) and _is_numeric(node[key]))
    }
    if is_blank(usage):
        return []
    at = {key: (*envelope.path, key) for key in usage}
    siblings = siblings_in({name: node[name] for name in shape.siblings})
    # With nothing of an envelope about it, it is the usage object itself, unknown fields and all.
    if shape.is_bare:
        others = [key for key in node if key not in usage]
        if all(
            isinstance(node[k], SCALARS if k in shape.tag_keys else (int, float)) for k in others
        ):
            usage = node
    return [View(dialect, usage, siblings, at, ("flat",))]


def has_only_common_words(view: View) -> bool:
    return (
        isinstance(view.at, dict)
        and not any(map(is_token_field, view.at))
        and not (view.at.keys() - wrappers.COMMON_WORDS).intersection(_sign_keys(view.dialect.name))
    )


@cache
def _sign_keys(name: str) -> frozenset[str]:
    terms = " ".join(DIALECTS[name].signs).replace("|", " ").split()
    return frozenset(term.strip("#") for term in terms)


def uncounted_view(envelope: Envelope) -> View | None:
    """A call to a model in which no count is known. It must not pass for a line without usage."""
    node, shape = envelope.node, envelope.shape
    if not any(len(path) == 1 for path in shape.facts.get("model", ())):
        return None
    held = node.get("usage")
    usage = held if isinstance(held, dict) else {k: node[k] for k in node if is_token_field(str(k))}
    usage = {key: n for key, n in usage.items() if isinstance(n, int) and type(n) is not bool}
    is_blanked = shape.dialects and shape.counts and all(node[key] is None for key in shape.counts)
    is_call = usage or is_blanked or any(holds(sign, node) for sign in wrappers.CALL_SIGNS)
    return View(PLAIN, usage) if is_call else None


def is_blank(usage: Node) -> bool:
    """An SDK prints a chunk without usage as an object full of nulls."""
    return all(value is None for value in usage.values())


def _is_numeric(value: Any) -> bool:
    if isinstance(value, str):
        return value.isdecimal()
    if isinstance(value, list):
        return any(map(is_a_named_count, value))
    return value is None or isinstance(value, (int, float, dict))


@cache
def sibling_paths(key: str) -> set[KeyPath]:
    paths = (field.path.split(".") for dialect in DIALECTS.values() for field in dialect.fields)
    return {tuple(path) for path in paths if path[0] == key.removeprefix("experimental_")}


def siblings_in(neighbours: Node) -> Node:
    """The tables' fields that stand next to a usage object, and nothing else from there."""
    found = {}
    for key, whole in neighbours.items():
        if key not in SIBLINGS and _is_numeric(whole):
            found[key] = whole
        for path in sorted(sibling_paths(key)) if key in SIBLINGS and whole else ():
            value = whole
            for step in path[1:]:
                value = value[0] if isinstance(value, list) and len(value) == 1 else value
                value = value.get(step) if isinstance(value, dict) else None
            if value is not None:
                found[".".join(map(str, path))] = value
    return found


def _dotted_view(span: Envelope, prefixes: tuple[str, ...]) -> View | None:
    """A span can state its counts under several conventions at once, each with its own prefix."""
    keys = {key: key for key in span.node if str(key).startswith(prefixes)}
    for names in (keys, {key.partition("usage.")[2]: key for key in keys}):
        if dialect := detect(usage := {name: span.node[key] for name, key in names.items()}):
            at = {name: (*span.path, key) for name, key in names.items()}
            return View(dialect, usage, {}, at, ("dotted",))
    return None
