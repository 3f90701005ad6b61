"""The third round: entries of one size that no id proves to be one call."""

from collections import Counter
from collections.abc import Callable, Hashable
from itertools import chain, pairwise
from math import inf
from operator import attrgetter

from normalizer.counts import BUCKETS, INPUT_BUCKETS
from normalizer.merging.copies import Merge
from normalizer.merging.entries import (
    KEY_COUNTS,
    SHAPES,
    Entry,
    close_in_time,
    gap,
    grouped,
    in_order,
    sharing,
    sides,
)
from normalizer.merging.ids import is_proof, is_providers, is_short, names_a_request

SECONDS = 5  # between two lines about one call
AGENT_SECONDS = 600  # an agent's outputs date a call by its start or by its end

_id = attrgetter("id")
_size = attrgetter(*BUCKETS)
_input = attrgetter(*INPUT_BUCKETS)
_moment = attrgetter("time", "id", "form", *BUCKETS)


def by_size(entries: list[Entry], merge: Merge) -> list[Entry]:
    """`entries` holds all that have the same input as any of them."""
    forms = merge.forms
    running = {number for number, form in forms.items() if form.meaning == "running"}
    stated = [e for e in entries if (e.input_fresh or e.total) and e.form not in running]
    unproved = [e for e in stated if not (e.id and is_proof(e.id, forms[e.form].namer))]
    _simultaneous([entry for entry in unproved if entry.time], merge)
    _adjacent(merge.standing([entry for entry in unproved if not entry.id]))
    _under_one_id(merge.standing([entry for entry in unproved if entry.id]), merge)
    if forms.are_mixed:
        sums = {number for number, form in forms.items() if form.meaning == "sum"}
        _across_origins([e for e in merge.standing(stated) if e.form not in sums], merge)
    return merge.standing(entries)


def _tick(entry: Entry) -> float:
    """How finely its time is given."""
    time = entry.time or 0.0
    if time < 0 or time.is_integer():
        return 86_400 if time < 0 else 1
    return 1e-3 if round(time, 3) == time else 1e-6


def _simultaneous(entries: list[Entry], merge: Merge) -> None:
    """Equal entries at one moment, as where a log was rotated and its copy kept."""
    at_once = [entry for same in sharing(entries, attrgetter("time")) for entry in same]
    if not (moments := sharing(at_once, _moment)):
        return
    ticks = {same[0].file: min(map(_tick, same)) for same in grouped(entries, attrgetter("file"))}
    # Calls of one size that nearly coincide show how often chance makes them coincide.
    by_chance = 0.0
    for same in sharing(entries, _size):
        tick = min(ticks[entry.file] for entry in same)
        calls = sorted({(abs(entry.time or 0), entry.id or "") for entry in same})
        by_chance += sum(tick / max(b[0] - a[0], tick) for a, b in pairwise(calls))
    seen = Counter(frozenset(entry.file for entry in twins) for twins in moments)
    for twins in moments:
        found = seen[frozenset(entry.file for entry in twins)]
        is_no_chance = by_chance < found / 20 * 0.002 ** (1 / found)  # once in 10,000, or rarer
        is_fine = all(ticks[entry.file] < 1 for entry in twins)
        texts = grouped(twins, attrgetter("digest"))
        for same in texts if is_no_chance and (is_fine or twins[0].id) else ():
            files = grouped(same, attrgetter("file"))
            for turn in range(max(map(len, files))):
                merge.join([file[turn] for file in files if file[turn:]])
        if not names_a_request(twins[0].id):
            # Lines with the same keys and other values are other calls, as of several hosts.
            is_reshaped = len({entry.digest % SHAPES for entry in twins}) > 1
            is_reshaped |= ticks[twins[0].file] < 1e-3  # which no two hosts would hit
            for same in [twins] if is_no_chance and is_reshaped else texts:
                if is_no_chance or (is_fine and len({entry.file for entry in same}) > 1):
                    _warn_of_repeats(merge.standing(same))


def _adjacent(entries: list[Entry]) -> None:
    """Entries without an id whose input stands only on lines that follow each other."""
    if all(entry.time for entry in entries):  # then only an input that comes twice in a row
        twice = {
            _input(b)
            for a, b in pairwise(entries)
            if b.line - a.line <= 1 and _input(a) == _input(b)
        }
        entries = [entry for entry in entries if _input(entry) in twice] if twice else []
    for same in sharing(entries, _input):
        lines = sorted({entry.line for entry in same})
        is_timeless = not any(entry.time for entry in same)
        if is_timeless and len(lines) <= 10:  # with more, it is a fixed size
            for twins in sharing(same, attrgetter("line", "digest", *BUCKETS)):
                _warn_of_repeats(twins)
        if lines[-1] - lines[0] >= len(lines):
            continue
        made = [entry.total_output for entry in sorted(same, key=attrgetter("line"))]
        if max(made) == min(made):
            if is_timeless and len(lines) <= 2:
                _warn_of_repeats(same)
        elif made == sorted(made) and (
            is_timeless or (lines[2:] and not [*close_in_time(same, 60)][1:])
        ):
            _warn_of_repeats(same, keeping=-1)  # they grow like the snapshots of a stream


def _warn_of_repeats(entries: list[Entry], keeping: int = 0) -> None:
    if len({(entry.file, entry.line) for entry in entries}) > 1:
        repeats = sorted(entries, key=in_order)
        del repeats[keeping]
        for entry in repeats:
            entry.warn("maybe-repeated", entry.total)


def _under_one_id(entries: list[Entry], merge: Merge) -> None:
    """An app's id may name a job, and a short one may be drawn again."""
    forms = merge.forms
    shared = [same for same in sharing(entries, attrgetter("id")) if names_a_request(same[0].id)]
    sizes = Counter(map(_size, entries)) if shared else Counter()
    for job in shared:
        for alike in grouped(
            job, lambda e: (e.total_input, forms.model(e), forms[e.form].meaning == "sum")
        ):
            finished = [entry for entry in alike if forms[entry.form].meaning != "snapshot"]
            for near in close_in_time(finished, SECONDS):
                for same in grouped(near, attrgetter("total_output")):
                    is_common = is_short(same[0].id or "") and sizes[_size(same[0])] > len(same)
                    if same[1:]:
                        _one_or_several(same, is_common, merge)
                if not is_short(job[0].id or ""):
                    _growing(merge.standing(near), merge)
            snapshots = [entry for entry in alike if forms[entry.form].meaning == "snapshot"]
            if snapshots:
                merge.join(snapshots + sorted(merge.standing(finished), key=in_order)[:1])


def _growing(calls: list[Entry], merge: Merge) -> None:
    """Lines under one id that each repeat the prompt, and grow, are a stream's running totals."""
    made = [call.total_output for call in calls]
    if made[2:] and made == sorted(made) and len(set(made)) > 2:
        merge.join(calls).warn("maybe-distinct", sum(call.total for call in calls[:-1]))
    elif len(set(made)) == len(made) == 2:
        smaller = min(calls, key=attrgetter("total"))
        smaller.warn("maybe-repeated", smaller.total)


def _one_or_several(same: list[Entry], is_common: bool, merge: Merge) -> None:
    """Entries with one id and equal counts, each within seconds of the last."""
    files = grouped(same, lambda entry: (entry.file, entry.form))
    is_a_series = any(len({entry.time for entry in file}) > 2 for file in files)
    was_kept_apart = any("maybe-repeated" in (entry.problems or ()) for entry in same)
    if is_common or is_a_series or was_kept_apart or gap(same[-1], same[0]) > SECONDS:
        if not was_kept_apart:
            _warn_of_repeats(same)
        return
    different = any(
        len({e.digest for e in alike}) > 1
        for alike in grouped(same, lambda e: (e.form, e.digest % KEY_COUNTS))
    )
    call = merge.join(same)
    # Lines of one form that differ in some field may be two attempts, or two chunks of a job.
    if different or max(map(len, files)) > 2:
        call.warn("maybe-distinct", (len(same) - 1) * call.total)


def _across_origins(entries: list[Entry], merge: Merge) -> None:
    """One call in two outputs, or on two kinds of line."""
    forms = merge.forms

    def name(entry: Entry) -> str | None:
        is_proved = entry.id and is_proof(entry.id, forms[entry.form].namer)
        found = entry.link if entry.link and (is_proved or is_providers(entry.link)) else entry.id
        return found if names_a_request(found) else None

    # Few entries share any id or size, so those are picked out first.
    names = Counter(filter(None, chain(map(_id, entries), map(attrgetter("link"), entries))))
    shared = {name for name, count in names.items() if count > 1}
    named = (
        [e for e in entries if (e.id in shared or e.link in shared) and name(e)] if shared else []
    )
    for linked in sharing(named, lambda entry: (name(entry), entry.prompt)):
        if is_providers(name(linked[0]) or ""):
            _pair(linked, inf, merge, merge.join)
            continue
        for same in sharing(linked, attrgetter("total_output")):
            if all(forms[entry.form].forks_rename for entry in same):
                merge.join(same)
            else:
                _pair(same, SECONDS, merge, merge.join)

    def agent(entry: Entry) -> Hashable:
        return forms[entry.form].agent, entry.prompt, entry.output_visible

    def settle(pair: list[Entry]) -> Entry:
        one, other = pair
        is_next = one.file == other.file and abs(one.line - other.line) <= 1
        if is_next and any(forms[e.form].meaning == "copy" for e in pair):
            return merge.join(pair)
        of_two_agents = len({forms[e.form].agent for e in pair} - {""}) > 1
        if ((one.time and other.time) or is_next) and not of_two_agents:
            other.warn("maybe-repeated", other.total)
        return one

    agents = {number for number, form in forms.items() if form.agent}
    for same in sharing([e for e in merge.standing(entries) if e.form in agents], agent):
        _pair(same, AGENT_SECONDS, merge, merge.join)
    for same in sharing(merge.standing(entries), sides):
        _pair(same, SECONDS, merge, settle)


def _pair(
    entries: list[Entry], seconds: float, merge: Merge, settle: Callable[[list[Entry]], Entry]
) -> None:
    """Match each origin's entries with the earlier origins', one to one and in order of time."""
    forms = merge.forms
    origins = grouped(entries, lambda entry: forms[entry.form].origin)
    known, *later = sorted(origins, key=lambda same: forms[same[0].form].origin)
    for others in later:
        ones, others, known = sorted(known, key=in_order), sorted(others, key=in_order), []
        while ones and others:
            later_by = gap(ones[-1], others[-1])
            if abs(later_by) <= seconds and _may_be_one(ones[-1], others[-1], merge):
                known.append(settle([ones.pop(), others.pop()]))
            else:
                known.append((ones if later_by > 0 else others).pop())
        known += ones + others


def _may_be_one(one: Entry, other: Entry, merge: Merge) -> bool:
    """Not if a provider gave each an id of the same sort."""
    mine, theirs = (
        {id_[:4]: id_ for id_ in (entry.link, entry.id) if id_ and is_providers(id_)}
        for entry in (one, other)
    )
    return all(theirs.get(sort, id_) == id_ for sort, id_ in mine.items())
