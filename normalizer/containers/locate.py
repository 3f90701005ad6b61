"""Find the requests in one object, however it wraps them. Generated text is never looked into."""

from typing import Any

from normalizer.containers.encoded import decoded
from normalizer.containers.envelope import id_of, label_of
from normalizer.containers.holdings import flat_views, uncounted_view, usage_view
from normalizer.containers.known import CONTAINERS
from normalizer.containers.layout import ENCODED_KEYS, Layout, fold, layout_of
from normalizer.containers.request import Node, Request, View
from normalizer.counting.gather import gather
from normalizer.errors import InputError
from normalizer.findings import finding
from normalizer.reading.values import MAX_DEPTH, TOO_DEEP


def locate(value: Any, depth: int = 0) -> list[Request]:
    if depth > MAX_DEPTH:
        raise InputError(f"{TOO_DEEP}.")
    if isinstance(value, list):
        entries = (entry for entry in value if isinstance(entry, (dict, list)))
        return [request for entry in entries for request in _in_entry(entry, depth + 1)]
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


def _in_entry(entry: Any, depth: int) -> list[Request]:
    """One bad entry of a list does not spoil the others."""
    try:
        return locate(entry, depth)
    except InputError as error:
        return [Request([], fault=str(error))]


def _search(node: Node, layout: Layout, depth: int) -> list[Request]:
    views = flat_views(node, layout) if layout.dialects or layout.families else []
    own = views[0].usage if views else ()
    children: list[list[Request]] = []
    is_run = False
    for key, value in node.items():
        if not isinstance(value, dict) or key in layout.unopened or (key in own and key != "raw"):
            continue
        if key in layout.usage_keys and (view := usage_view(value, key, node, layout)):
            views.append(view)
            is_run |= fold(key) == "totalusage"
            value = value.get("raw")  # the Vercel AI SDK's copy of the provider's own object
        if value is not None and (found := locate(value, depth + 1)):
            children.append(found)
    nested = [request for found in children for request in found]
    if views:
        requests = [_as_one(nested, views)]
        requests[0].owners = len(requests[0].envelopes) + 1
        requests[0].summed = is_run
    elif nested:
        requests = _apart(nested) if len(nested) == len(children) > 1 else nested
        requests += _further_calls(node, layout, depth)
    else:
        requests = _last_resort(node, layout, depth)
    for request in requests:
        if len(requests) > 1 and "request_id" in layout.facts:
            request.facts["id"] = id_of(request)  # one id on a wrapper does not make them one
        request.envelopes.append((node, layout))
    return requests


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
    """Neighbours with the same output, and no other id or model, state one request twice."""
    labels = [label_of(request) for request in nested]
    ids, models = {label.request_id for label in labels}, {label.model for label in labels}
    is_one_id = len(ids) == 1 and any(ids)
    if not all(request.views for request in nested) or len(ids - {None}) > 1:
        return nested
    if len(models - {None}) > 1 and not is_one_id:
        return nested
    outputs = [gather(r.views[0].usage, r.views[0].dialect, []).get("output") for r in nested]
    if None not in outputs and any(output != outputs[0] for output in outputs):
        message = "One object holds several usage objects. Each counts as a request of its own."
        nested[0].problems.append(finding("maybe-repeated", message))
        return nested
    request = _as_one(nested, [])
    request.owners = len(request.envelopes)
    return [request]


def _further_calls(node: Node, layout: Layout, depth: int) -> list[Request]:
    lists = (value for key, value in node.items() if key in layout.may_list_calls)
    return locate([value for value in lists if isinstance(value, list)], depth)


def _last_resort(node: Node, layout: Layout, depth: int) -> list[Request]:
    requests = []
    for key, value in node.items():
        if key not in layout.late:
            continue
        if isinstance(value, list) or (isinstance(value, dict) and key in layout.unopened):
            requests += locate(node[key], depth + 1)
        elif isinstance(value, str) and not layout.is_reply and ENCODED_KEYS.search(fold(key)):
            requests += locate(decoded(node[key], key in layout.usage_keys), depth)
    if not requests and (view := uncounted_view(node, layout)):
        return [Request([view], owners=1, provisional=True)]
    return requests
