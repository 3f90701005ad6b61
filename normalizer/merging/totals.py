"""The last round: totals check the calls, and stand in for them only where those are absent."""

from collections.abc import Iterable
from copy import copy
from itertools import pairwise
from operator import attrgetter

from msgspec import Struct, field

from normalizer.counts import Counts, summed
from normalizer.merging.copies import Lineage, Merge
from normalizer.merging.entries import Entry, grouped, in_order
from normalizer.merging.ids import is_providers

Scope = str | int  # the first session of a line of forks, or else a file
ByModel = dict[str | None, Counts]
_total = attrgetter("total")


class Held(Struct):
    """The entries that wait for this round, and the sums of those that need not."""

    entries: list[Entry] = []
    calls: dict[Scope, ByModel] = {}
    others: Counts = field(default_factory=Counts)
    requests: int = 0

    def add(self, other: "Held") -> None:
        self.entries += other.entries
        self.others.add(other.others)
        self.requests += other.requests
        for scope, models in other.calls.items():
            _add(self.calls.setdefault(scope, {}), models.items())


def lineage_of(parents: Iterable[tuple[str, str]]) -> Lineage:
    above = dict(sorted(parents))
    roots: Lineage = {}
    for session in above:
        path = {session: None}
        while (session := roots.get(session) or above.get(session, session)) not in path:
            path[session] = None
        roots |= dict.fromkeys(path, session)
    return roots


def hold_back(entries: list[Entry], merge: Merge, held: Held) -> list[Entry]:
    """The entries that no total can change."""
    forms = merge.forms
    waiting = {n for n, form in forms.items() if form.meaning in ("running", "sum")}
    has_totals = bool(waiting)
    waiting |= {n for n, form in forms.items() if form.meaning == "snapshot" and form.source}
    if waiting:
        held.entries += [entry for entry in entries if entry.form in waiting]
        entries = [entry for entry in entries if entry.form not in waiting]
    for entry in entries if has_totals else ():
        if not forms[entry.form].outside_totals:
            _add(held.calls.setdefault(_scope(entry, merge), {}), _shares(entry, merge))
    if entries:
        # Only the largest can be a total of all the others, under whatever name.
        outputs = list(map(attrgetter("output_visible"), entries))
        largest = outputs.index(max(outputs))
        held.entries.append(entries[largest])
        entries = entries[:largest] + entries[largest + 1 :]
    held.requests += len(entries)
    return entries


def by_totals(held: Held, merge: Merge) -> list[Entry]:
    """`held.others` must sum the entries that were not held."""
    forms = merge.forms
    added: list[Entry] = []
    tips: list[Entry] = []
    running = {entry.total for entry in held.entries if forms[entry.form].meaning == "running"}
    for scope in grouped(held.entries, lambda entry: _scope(entry, merge)):
        meant = {
            meaning: sorted((e for e in scope if forms[e.form].meaning == meaning), key=in_order)
            for meaning in ("running", "sum", "snapshot")
        }
        totals, snapshots = meant["running"] + meant["sum"], meant["snapshot"]
        calls = held.calls.get(_scope(scope[0], merge), {})
        merge.drop(total for total in totals if not total.total)
        if totals := merge.standing(totals):
            if all(not forms[total.form].source for total in totals):
                _unnamed(totals, summed([*calls.values(), *snapshots]), merge)
            else:
                added += _declared(totals, snapshots, calls, merge, running)
                tips += merge.standing(meant["running"])
        elif snapshots and forms[snapshots[-1].form].source:
            for snapshot in snapshots:
                snapshot.warn("cut-off", 0)
    _warn_of_forks([tip for tip in tips if tip.session not in merge.lineage])
    standing = merge.standing(held.entries) + added
    if len(standing) + held.requests > 1:
        _check_largest(standing, held, merge)
    return merge.standing(standing)


def _scope(entry: Entry, merge: Merge) -> Scope:
    return merge.root(entry) or entry.file


def _shares(entry: Entry, merge: Merge) -> Iterable[tuple[str | None, Counts]]:
    return zip(merge.forms[entry.form].kind.models, entry.parts or (entry,), strict=True)


def _add(sums: ByModel, shares: Iterable[tuple[str | None, Counts]]) -> ByModel:
    for model, counts in shares:
        if model not in sums:
            sums[model] = Counts()
        sums[model].add(counts)
    return sums


def _unnamed(totals: list[Entry], calls: Counts, merge: Merge) -> None:
    """In a user's own wrapper, only the arithmetic shows what a total is of."""
    largest = max(totals, key=_total)
    if calls.total and (largest.is_sum_of(calls) or summed(totals).is_sum_of(calls)):
        merge.drop(totals)
    elif calls.total or (totals[1:] and all(b.covers(a) for a, b in pairwise(totals))):
        for total in totals if calls.total else totals[:-1]:
            total.warn("maybe-repeated", total.total)


def _statements(totals: list[Entry], merge: Merge) -> list[list[Entry]]:
    """Each channel's account of one session.

    Running totals that add up to another channel's sums started again, so none restates another.
    """
    forms = merge.forms
    channels = list(grouped(totals, lambda t: (forms[t.form].source, forms[t.form].channel)))
    sums = {
        summed(same).total_output
        for same in channels
        if all(forms[total.form].meaning == "sum" for total in same)
    }
    return [s if summed(s).total_output in sums else _latest(s, merge) for s in channels]


def _latest(totals: list[Entry], merge: Merge) -> list[Entry]:
    """One source's totals, less the running ones that a later one restates."""
    tips: list[Entry] = []
    for total in sorted(totals, key=_total):
        if merge.forms[total.form].meaning == "running":
            earlier = [t for t in tips if t.buckets == total.buckets or _restates(total, t)]
            if merge.forms[total.form].per_model:
                earlier = [t for t in earlier if merge.forms.model(t) == merge.forms.model(total)]
            tips = [tip for tip in tips if not (earlier and tip is earlier[-1])] + [total]
    sums = [total for total in totals if merge.forms[total.form].meaning == "sum"]
    if len({tip.session for tip in tips}) > 1:
        # Forks share an unknown part, so only the largest is sure.
        by_session = grouped(tips, attrgetter("session"))
        tips = max(by_session, key=lambda same: summed(same).total)
    return max(sums, tips, key=lambda some: summed(some).total)


def _restates(total: Entry, earlier: Entry) -> bool:
    return total.covers(earlier) and total.total_input - total.own >= earlier.total_input


def _declared(
    totals: list[Entry], snapshots: list[Entry], calls: ByModel, merge: Merge, running: set[int]
) -> list[Entry]:
    """Settle one session's totals. Returns new entries for what the calls leave out."""
    forms = merge.forms
    statements = _statements(totals, merge)
    stated = max(
        statements,
        key=lambda some: (summed(some).total, forms[some[0].form].complete, some[0].form),
    )
    if not (calls or snapshots):
        kept = {*map(id, stated)}
        merge.drop(total for total in totals if id(total) not in kept)
        most = max(summed(some).total_output for some in statements)
        if tokens := most - summed(stated).total_output:
            stated[-1].warn("calls-missing", tokens)
        if others := {total.session for total in totals} - {stated[0].session}:
            stated[0].warn("not-added", summed(t for t in totals if t.session in others).total)
        return []
    merge.drop(totals)
    known = _add({}, calls.items())
    for snapshot in snapshots:
        _add(known, _shares(snapshot, merge))
    if (tokens := summed(stated).total - summed(known.values()).total) <= 0:
        return []
    if forms[stated[-1].form].meaning == "running" and tokens in running:
        return []  # it is a fork, and the rest is where its parent stood
    last = copy(stated[-1])
    last.parts, last.requests = (), 0
    forms.change(last, models=(forms.model(last),))
    if calls and not forms[last.form].complete:
        last.take(Counts())
        last.warn("calls-missing", tokens)
        return [last]
    return _remainders(stated, known, snapshots, last, merge)


def _remainders(
    stated: list[Entry], known: ByModel, snapshots: list[Entry], like: Entry, merge: Merge
) -> list[Entry]:
    billed = _add({}, (share for total in stated for share in _shares(total, merge)))
    main = max(billed, key=lambda model: billed[model].total)
    seen = _add({}, ((model if model in billed else main, n) for model, n in known.items()))
    added = []
    for model, counts in billed.items():
        if not (missing := counts.less(seen.get(model, Counts()))).total:
            continue
        alike = [one for one in snapshots if merge.forms.model(one) == model and not one.parts]
        if alike and not missing.total_input:
            alike[-1].take(summed([alike[-1], missing]))  # only its output was still to come
        else:
            added.append(rest := copy(like))
            rest.take(missing)
            rest.requests = 1
            merge.forms.change(rest, models=(model,))
    return added


def _warn_of_forks(tips: list[Entry]) -> None:
    """A fork's total holds its parent's, and some outputs do not say which is which."""
    tips = sorted(tips, key=_total)
    for tip in tips[1:]:
        if (tip.session or tip.file) != (tips[0].session or tips[0].file) and _restates(
            tip, tips[0]
        ):
            tip.warn("maybe-repeated", tip.total - tip.own)


def _check_largest(standing: list[Entry], held: Held, merge: Merge) -> None:
    if not standing:
        return
    largest = max(standing, key=_total)
    others = summed([held.others, *(entry for entry in standing if entry is not largest)])
    if largest.total and (largest.total_input, largest.total_output) == (
        others.total_input,
        others.total_output,
    ):
        if merge.forms[largest.form].kind.summed and len(standing) + held.requests > 2:
            merge.drop([largest])
        elif len(standing) + held.requests > 2 and not (largest.id and is_providers(largest.id)):
            largest.warn("maybe-repeated", largest.total)
