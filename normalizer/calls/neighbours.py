"""Of the usage objects within one object, which are calls and which are copies or sums of them."""

from normalizer.calls.call import Call, Envelope
from normalizer.calls.facts import identity
from normalizer.calls.streams import Streams, is_part_of_a_stream
from normalizer.counts import summed
from normalizer.findings import counted, finding
from normalizer.formats import wrappers
from normalizer.formats.wrappers import fold

_MAY_BE_A_TOTAL = "One usage object here may be a total of the others, but it is counted too."
_MAY_BE_A_COPY = "Usage that may restate another call, or an earlier one, is not added."


def sort_out(
    own: Call | None, totals: list[Call], below: list[tuple[str, list[Call]]], around: Envelope
) -> list[Call]:
    """`own` is the object's own usage, and `below` what lies under each of its other keys."""
    if not (own or totals or below[1:]):
        return below[0][1]
    if own or not all(_is_an_estimate(call) for _, found in below for call in found):
        below = [(key, [c for c in found if not _is_an_estimate(c)]) for key, found in below]
    passed: list[Call] = []  # what a source declares, and what only a later line can settle
    calls: list[Call] = []
    restating: list[Call] = []
    for key, found in below:
        if own and all(map(is_part_of_a_stream, found)):
            found = Streams().whole(found)
        for call in found:
            is_plain = call.views and not call.source and (own or not is_part_of_a_stream(call))
            is_restating = fold(key) in wrappers.RESTATING_KEYS
            (passed if not is_plain else restating if is_restating else calls).append(call)
    calls = _without_restatements(calls + restating)
    if own:
        calls = _beside_own(own, calls, around)
    doubtful = [call for call in {*restating}.intersection(calls) if not identity(call)[0]]
    if doubtful and len(doubtful) < len(calls):
        calls = [call for call in calls if call not in doubtful]
        _warn(calls[0], "not-added", _MAY_BE_A_COPY, summed(c.counts for c in doubtful).total)
    if not own:
        calls = _without_a_sum(calls)
    for total in totals:
        calls = _beside_total(total, calls, own)
    return calls + passed


def _is_an_estimate(call: Call) -> bool:
    """Beside what was billed, it is only a forecast of that."""
    return any(problem.code == "estimated" for problem in call.problems)


def _without_restatements(calls: list[Call]) -> list[Call]:
    """One id, or the same counts in another form, state one call twice. Look-alikes stay apart."""
    kept: list[Call] = []
    by_id: dict[str, Call] = {}
    by_sides: dict[tuple[int, int], Call] = {}
    for call in calls:
        ids, model = identity(call)
        twin = next((by_id[one] for one in sorted(ids) if one in by_id), None)
        if twin and not _agree(twin, call):
            twin = None
        if not twin and (other := by_sides.get(call.sides)) and _form(other) != _form(call):
            other_ids, other_model = identity(other)
            twin = None if (ids and other_ids) or len({model, other_model} - {None}) > 1 else other
        if twin:
            twin.absorb(call)
        else:
            kept.append(call)
        by_sides.setdefault(call.sides, twin or call)
        by_id |= dict.fromkeys(ids, twin or call)
    return kept


def _form(call: Call) -> tuple[object, ...]:
    """Entries of one collection have one form."""
    return call.views[0].dialect, len(call.envelopes), bool(identity(call)[0])


def _agree(one: Call, other: Call) -> bool:
    """Frameworks lose the cache from the input, or thoughts from the output, but not both."""
    return not (one.counts.total and other.counts.total) or any(
        mine == theirs != 0 for mine, theirs in zip(one.sides, other.sides, strict=True)
    )


def _is_sum(whole: Call, parts: list[Call]) -> bool:
    return whole.counts.is_sum_of(summed(part.counts for part in parts))


def _beside_own(own: Call, calls: list[Call], around: Envelope) -> list[Call]:
    ids = identity(Call([], envelopes=[around], owners=1))[0]
    if calls[1:] and _is_sum(own, calls):
        calls[0].sum = own
        return calls
    # Its own id may be the app's, but two replies with an id each are two calls.
    same = [
        call
        for call in calls
        if (own.sides == call.sides or (not calls[1:] and _agree(own, call)))
        and not (around.shape.is_reply and _is_another_reply(call, ids))
    ]
    if same and calls[1:] and not ids:
        return calls  # a run whose own usage is only its last step's
    if same:
        own.absorb(same[-1])
        calls.remove(same[-1])
    if calls and own.counts.covers(below := summed(call.counts for call in calls)):
        if not (ids and all(identity(call)[0] for call in calls)):
            _warn(own, "maybe-repeated", _MAY_BE_A_TOTAL, own.counts.total)
    elif calls and not any(identity(call)[0] for call in calls) and below.covers(own.counts):
        _warn(own, "maybe-repeated", _MAY_BE_A_TOTAL, below.total)
    return [own, *calls]


def _is_another_reply(call: Call, ids: set[str]) -> bool:
    theirs = identity(call)[0]
    is_reply = any(envelope.shape.is_reply for envelope in call.envelopes)
    return bool(is_reply and ids and theirs and ids.isdisjoint(theirs))


def _without_a_sum(calls: list[Call]) -> list[Call]:
    largest = max(calls, key=lambda call: call.counts.total, default=None)
    others = [call for call in calls if call is not largest]
    if largest is None or not others or identity(largest)[0]:
        return calls
    is_an_entry = all(_form(call) == _form(largest) for call in others) and identity(largest)[1]
    if others[1:] and _is_sum(largest, others) and not is_an_entry:
        others[0].sum = largest
        return others
    if largest.counts.covers(summed(call.counts for call in others)):
        _warn(largest, "maybe-repeated", _MAY_BE_A_TOTAL, largest.counts.total)
    return calls


def _beside_total(total: Call, calls: list[Call], own: Call | None) -> list[Call]:
    if not calls:
        return [total]
    if _is_sum(total, calls):
        calls[0].sum = total
    elif total.views[0].at[-1:] == (wrappers.WHOLE_RUN,) and calls == [own]:  # type: ignore[index]
        total.meaning = "call"
        return [total]
    else:
        calls[0].running = total.sides, summed(call.counts for call in calls)
    return calls


def _warn(call: Call, code: str, message: str, tokens: int) -> None:
    call.problems.append(finding(code, message, counted(tokens, "token"), tokens))
