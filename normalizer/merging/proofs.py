"""The second round: entries that share an id which proves them one call."""

from collections.abc import Callable, Hashable
from operator import attrgetter

from normalizer.counts import INPUT_BUCKETS
from normalizer.merging.copies import Merge
from normalizer.merging.entries import Entry, Forms, close_in_time, grouped, sharing
from normalizer.merging.ids import is_random, names_a_request

STREAM_SECONDS = 600  # between the snapshots of one call
_id = attrgetter("id")
_all_that_is_told = attrgetter("form", "link", *INPUT_BUCKETS)


def by_id(entries: list[Entry], merge: Merge) -> list[Entry]:
    forms = merge.forms

    def request(entry: Entry) -> Hashable:
        return entry.total_input and (entry.total_input, forms.model(entry))

    for same in sharing(entries, _id):
        id_, form = same[0].id or "", forms[same[0].form]
        if form.namer == "mark":
            for copies in grouped(same, merge.root):
                _settle(copies, merge, attrgetter("link"))
        elif not names_a_request(id_):
            continue
        elif form.combine == "sum":
            merge.join(same)
        elif form.namer == "program" or (is_random(id_) and not _is_an_apps(same, forms)):
            _warn(_settle(same, merge, request)[1:], "copies-differ")
        else:
            # It has a provider's form, but may be a job's, a counter, a time or a constant.
            for near in [same] if is_random(id_) else close_in_time(same, STREAM_SECONDS):
                made = {e.total_output for e in near if e.time and forms[e.form].meaning == "call"}
                tokens = sum(entry.total for entry in near)
                first, *others = _settle(near, merge, request)
                _warn(others, "copies-differ")
                if len(made) > 1 and not others:
                    first.warn("maybe-distinct", tokens - first.total)
    return merge.standing(entries)


def _is_an_apps(entries: list[Entry], forms: Forms) -> bool:
    return all(forms[e.form].namer == "app" and not forms[e.form].source for e in entries)


def _warn(calls: list[Entry], code: str) -> None:
    for call in calls:
        call.warn(code, call.total)


def _settle(copies: list[Entry], merge: Merge, told: Callable[[Entry], Hashable]) -> list[Entry]:
    """Finished calls that `told` tells apart are several, though they share the id."""
    if len({*map(_all_that_is_told, copies)}) == 1:
        return [merge.join(copies)]
    forms = merge.forms
    finished = [copy for copy in copies if forms[copy.form].meaning == "call" and told(copy)]
    if not finished[1:] or len({*map(told, finished)}) < 2:
        return [merge.join(copies)]
    # Another program's copy can lose the cache from its input, or have an alias for the model.
    origins = grouped(finished, lambda e: (forms[e.form].origin, forms[e.form].kind.dialect))
    is_alias = len({entry.buckets for entry in finished}) == 1 and is_random(copies[0].id or "")
    if is_alias or all(len({*map(told, same)}) == 1 for same in origins):
        totals, call = [entry.total for entry in finished], merge.join(copies)
        if max(totals) > min(totals):
            call.warn("copies-differ", max(totals) - min(totals))
        return [call]
    calls = sorted(grouped(finished, told), key=lambda same: repr(told(same[0])))
    by_input = {same[0].total_input: same for same in calls}
    for copy in copies:
        if forms[copy.form].meaning != "call" or not told(copy):
            by_input.get(copy.total_input, calls[0]).append(copy)
    return list(map(merge.join, calls))
