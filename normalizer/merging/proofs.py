"""The second round: entries that share an id which proves them one call."""

from operator import attrgetter

from normalizer.merging.copies import Merge
from normalizer.merging.entries import Entry, grouped, sharing
from normalizer.merging.ids import names_a_request

_id = attrgetter("id")


def by_id(entries: list[Entry], merge: Merge) -> list[Entry]:
    for same in sharing(entries, _id):
        if merge.forms[same[0].form].namer == "mark":
            for copies in grouped(same, merge.root):
                _settle(copies, merge, "link")
        elif names_a_request(same[0].id):
            _settle(same, merge, "total_input")
    return merge.standing(entries)


def _settle(copies: list[Entry], merge: Merge, telling: str) -> None:
    """Finished calls that differ in `telling` are several, though they share the id."""
    forms, told = merge.forms, attrgetter(telling)
    finished = [c for c in copies if forms[c.form].meaning == "call" and told(c)]
    if len({*map(told, finished)}) < 2 or forms[copies[0].form].combine == "sum":
        merge.join(copies)
        return
    # Another program's copy can lose the cache from its input.
    origins = grouped(
        finished, lambda entry: (forms[entry.form].origin, forms[entry.form].kind.dialect)
    )
    if all(len({*map(told, same)}) == 1 for same in origins):
        totals = [entry.total for entry in finished]
        merge.join(copies).warn("copies-differ", max(totals) - min(totals))
        return
    calls = sorted(grouped(finished, told), key=lambda same: told(same[0]))
    by_input = {same[0].total_input: same for same in calls}
    for copy in copies:
        if forms[copy.form].meaning != "call" or not told(copy):
            by_input.get(copy.total_input, calls[0]).append(copy)
    for number, call in enumerate(map(merge.join, calls)):
        if number and telling != "link":
            call.warn("copies-differ", call.total)
