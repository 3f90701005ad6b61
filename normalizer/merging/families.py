"""The first round: spans that only repeat the calls below them."""

from normalizer.counts import Counts, summed
from normalizer.formats.sources.source import WITHOUT_COUNTS
from normalizer.merging.copies import Merge
from normalizer.merging.entries import NO_TAGS, Entry, grouped


def by_family(entries: list[Entry], merge: Merge) -> list[Entry]:
    forms = merge.forms
    # Most traces have counts only on their leaves, each with its model, and need nothing.
    links = {number for number, form in forms.items() if form.meaning == "context"}
    unnamed = {number for number, form in forms.items() if not form.kind.models[0]}
    above = {entry.family[2] for entry in entries if entry.family}
    traces = {
        family[0]
        for entry in entries
        if entry.form not in links and (family := entry.family)
        if family[1] in above or not family[2] or entry.form in unnamed
    }
    related = (entry for entry in entries if entry.family and entry.family[0] in traces)
    for trace in grouped(related, lambda entry: entry.family and entry.family[0]):
        if trace[1:]:
            _settle(trace, merge)
    calls = [
        entry
        for entry in merge.standing(entries)
        if forms[entry.form].meaning not in WITHOUT_COUNTS
    ]
    for entry in calls:
        entry.family = None
        if forms[entry.form].meaning == "sum":
            forms.change(entry, meaning="call")
    return calls


def _settle(trace: list[Entry], merge: Merge) -> None:
    spans: dict[str, list[Entry]] = {}
    parents: dict[str, str | None] = {}
    for entry in trace:
        assert entry.family
        _, span, parents[span] = entry.family
        spans.setdefault(span, []).append(entry)
    children: dict[str | None, list[str]] = {}
    # A span whose parent was not exported still lies below the trace's root.
    roots = [span for span, parent in parents.items() if not parent]
    for span, parent in parents.items():
        above = parent if parent in spans else roots[0] if parent and len(roots) == 1 else None
        children.setdefault(above, []).append(span)
    downward = list(children.get(None, ()))
    for span in downward:
        downward += children.get(span, ())
    below: dict[str, list[Entry]] = {}
    for span in reversed(downward):
        calls = [call for child in children.get(span, ()) for call in below.pop(child)]
        # A span that was exported twice must not count twice against its parent.
        for copies in grouped(spans[span], lambda entry: (entry.id, entry.time, entry.buckets)):
            # But a span may also be around many calls of one size.
            is_one = copies[0].id and len({(copy.file, copy.line) for copy in copies}) == len(
                copies
            )
            for one in [merge.join(copies)] if is_one and len(copies) < 4 else copies:
                if span in children:
                    calls = _beneath(one, calls, merge)
                elif merge.forms[one.form].meaning not in WITHOUT_COUNTS:
                    calls.append(one)
        below[span] = calls


def _beneath(parent: Entry, calls: list[Entry], merge: Merge) -> list[Entry]:
    """The calls that stand, of a span and all below it."""
    forms = merge.forms
    form, model = forms[parent.form], forms.model(parent)
    for call in calls if model else ():
        if not forms.model(call):
            merge.inherit(call, parent)
    if form.meaning == "unbilled":
        merge.drop(calls)
        return []
    if form.meaning == "context":
        return calls
    if not (whole := summed(calls)).total:
        return [*calls, parent]
    alike = [call for call in calls if not model or forms.model(call) == model]
    twins = [call for call in alike if parent.is_sum_of(call)]
    if twins and form.meaning != "sum":
        return [call for call in calls if call is not twins[-1]] + [merge.join([twins[-1], parent])]
    own = [
        call
        for call in calls
        if call.family and parent.family and call.family[2] == parent.family[1]
    ]
    if form.meaning == "sum" or any(parent.is_sum_of(summed(some)) for some in (calls, alike, own)):
        return _without(parent, calls, parent.less(whole), merge)
    if alike and not any(parent.id and parent.id == call.id for call in alike):
        parent.warn("maybe-repeated", min(parent.total, summed(alike).total))
    return [*calls, parent]


def _without(total: Entry, calls: list[Entry], missing: Counts, merge: Merge) -> list[Entry]:
    for call in calls if total.tags != NO_TAGS else ():
        merge.pool_tags(call, [call, total])
    if missing.total and merge.forms[total.form].complete:
        total.take(missing)
        if len({merge.forms.model(call) for call in calls}) == 1:
            merge.inherit(total, calls[0])
        return [*calls, total]
    if (tokens := total.total - summed(calls).total) > 0:
        calls[0].warn("calls-missing", tokens)
    merge.drop([total])
    return calls
