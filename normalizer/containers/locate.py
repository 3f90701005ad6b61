"""Find the requests in one object, however it wraps them. Generated text is never looked into."""

from typing import Any

from normalizer.containers.encoded import decoded
from normalizer.containers.envelope import label_of
from normalizer.containers.known import CONTAINERS
from normalizer.containers.layout import ENCODED_KEYS, Layout, count_keys, fold, layout_of
from normalizer.containers.request import Node, Request, View
from normalizer.dialects.gather import gather, is_token_field
from normalizer.dialects.gemini import LIVE
from normalizer.dialects.plain import INPUT_ONLY, PLAIN
from normalizer.dialects.registry import choose, detect
from normalizer.dialects.table import Dialect
from normalizer.errors import InputError
from normalizer.findings import finding
from normalizer.reading.values import MAX_DEPTH

_METERS = ("seconds", "cost", "cost_in_usd_ticks")


def locate(value: Any, depth: int = 0) -> list[Request]:
    if depth > MAX_DEPTH:
        raise InputError(f"The object nests deeper than the limit of {MAX_DEPTH} levels.")
    if isinstance(value, list):
        return [request for entry in value for request in locate(entry, depth + 1)]
    if not isinstance(value, dict):
        return []
    layout = layout_of(tuple(value))
    if not layout.keys.isdisjoint(CONTAINERS):

        def search(inner: Any) -> list[Request]:
            return _search(inner, layout, depth) if inner is value else locate(inner, depth + 1)

        for sign, container in CONTAINERS.items():
            if sign in layout.keys and (requests := container(value, search)) is not None:
                return requests
    return _search(value, layout, depth)


def _search(node: Node, layout: Layout, depth: int) -> list[Request]:
    views = _flat_views(node, layout) if layout.dialects or layout.families else []
    own = views[0].usage if views else ()
    children: list[list[Request]] = []
    for key, value in node.items():
        if not isinstance(value, dict) or key in layout.unopened or (key in own and key != "raw"):
            continue
        if key in layout.usage_keys and (view := _usage_view(value, key, node)):
            views.append(view)
            value = value.get("raw")  # the Vercel AI SDK's copy of the provider's own object
        if value is not None and (found := locate(value, depth + 1)):
            children.append(found)
    nested = [request for found in children for request in found]
    if views:
        requests = [_as_one(nested, views)]
        requests[0].owners = len(requests[0].envelopes) + 1
    elif len(nested) == len(children) > 1:
        requests = _apart(nested)
    else:
        requests = nested or _last_resort(node, layout, depth)
    for request in requests:
        if len(requests) > 1 and "request_id" in layout.facts:
            # One id on a wrapper of several calls does not make them one.
            request.facts["id"] = label_of(request).request_id or ""
        request.envelopes.append((node, layout))
    return requests


def _usage_view(usage: Node, key: str, owner: Node) -> View | None:
    dialect = detect(usage)
    if dialect is None and key == "usage":
        if "total_tokens" in usage and ("data" in owner or "results" in owner):
            dialect = INPUT_ONLY
        elif any(name in _METERS or is_token_field(str(name)) for name in usage):
            dialect = PLAIN
    if dialect is None:
        return None
    if "serverContent" in owner or "server_content" in owner:
        dialect = LIVE
    return View(dialect, usage, _siblings(dialect, owner) if dialect.siblings else {})


def _siblings(dialect: Dialect, owner: Node) -> Node:
    """The table's fields that stand next to the usage object, and nothing else from there."""
    found = {}
    for field in dialect.fields:
        first, *rest = field.path.split(".")
        if first in dialect.siblings and first in owner:
            value = owner[first]
            for key in rest:
                value = value[0] if isinstance(value, list) and len(value) == 1 else value
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                found[field.path] = value
    return found


def _flat_views(node: Node, layout: Layout) -> list[View]:
    """The counts that an object holds itself, apart from whatever else it holds."""
    if layout.families:
        return [view for prefix in layout.families if (view := _family_view(node, prefix))]
    dialect = choose(node, layout.dialects)
    if dialect is None:
        return []
    keys = count_keys(tuple(node), dialect)
    if len(keys) == len(node):
        return [View(dialect, node)]
    bare = layout.facts.keys() <= {"tier"} and not layout.is_reply
    usage = {
        key: value
        for key, value in node.items()
        if key in keys or (bare and isinstance(value, (int, float)))
    }
    return [View(dialect, usage, _siblings(dialect, node))]


def _family_view(span: Node, prefix: str) -> View | None:
    """A span can state its counts under several conventions at once, each with its own prefix."""
    usage = {key: value for key, value in span.items() if str(key).startswith(prefix)}
    if not detect(usage):
        usage = {key.removeprefix(prefix): value for key, value in usage.items()}
    return View(dialect, usage) if (dialect := detect(usage)) else None


def _as_one(nested: list[Request], views: list[View]) -> Request:
    """Whatever lies within an object that states its own usage is that same request again."""
    request = Request(views)
    for inner in nested:
        request.views += inner.views
        request.envelopes += inner.envelopes
        request.problems += inner.problems
        request.facts = inner.facts | request.facts
    return request


def _apart(nested: list[Request]) -> list[Request]:
    """Neighbours with the same output and no different ids are two statements of one request."""
    ids = [label_of(request).request_id for request in nested]
    if not all(request.views for request in nested) or len(set(filter(None, ids))) > 1:
        return nested
    outputs = [gather(r.views[0].usage, r.views[0].dialect, []).get("output") for r in nested]
    if any(output != outputs[0] for output in outputs):
        message = "One object holds several usage objects. Each counts as a request of its own."
        nested[0].problems.append(finding("maybe-repeated", message))
        return nested
    request = _as_one(nested, [])
    request.owners = len(request.envelopes)
    return [request]


def _last_resort(node: Node, layout: Layout, depth: int) -> list[Request]:
    requests = []
    for key in layout.late:
        value = node[key] if key in layout.unopened else dict.get(node, key)
        if isinstance(value, list) or (isinstance(value, dict) and key in layout.unopened):
            requests += locate(value, depth + 1)
        elif isinstance(value, str) and not layout.is_reply and fold(key) in ENCODED_KEYS:
            requests += locate(decoded(node[key], key in layout.usage_keys), depth + 1)
    return requests
