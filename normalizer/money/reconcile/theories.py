"""The ways in which a statement could differ from a log, each as a change to every row."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from normalizer.ledger.totals import ZERO, Cell
from normalizer.money.layers import Rates
from normalizer.money.miscounts import MISCOUNTS
from normalizer.money.reconcile.pairs import Pair, value
from normalizer.money.reconcile.result import Side, Suspect
from normalizer.money.reconcile.routing import Origin
from normalizer.record import Kind

Deltas = dict[Origin, Decimal]  # theirs minus ours, if the theory is true
PLAIN, RESHAPED, FITTED, FAR_FETCHED = range(4)


class Theory(Struct, eq=False):
    code: str
    name: str
    side: Side
    fix: str
    change: Callable[[Pair], Deltas]
    invited: Callable[[Kind], bool] = lambda kind: False
    remote: int = PLAIN  # of two that fit equally, the less remote is named
    shift: int = 0  # seconds by which the statement's days start later
    suspect: Suspect | None = None  # who is probably wrong, if not `side`


def summed(amounts: Iterable[tuple[Origin, Decimal]]) -> Deltas:
    change: Deltas = defaultdict(Decimal)
    for source, amount in amounts:
        change[source] += amount
    return change


def ours(pair: Pair) -> Deltas:
    return summed(zip((part.source for part in pair.parts), pair.values, strict=True))


def theories(rates: Rates | None) -> list[Theory]:
    """Changes are worked out when first asked for, since most theories fail on their first row."""

    def recount(apply: Callable[[Cell], Cell]) -> Callable[[Pair], Deltas]:
        return cache(partial(_recount, apply, rates))

    def copies(pair: Pair) -> Deltas:
        return summed(
            (p.source, value(p.cell, pair.measure, rates)[0] or ZERO) for p in pair.copies
        )

    found = []
    for mistake in MISCOUNTS:
        change = recount(mistake.apply)
        theory = Theory(
            mistake.code, mistake.name, "statement", mistake.fix, change, mistake.invited
        )
        found.append(theory)
        if mistake.code.endswith("-subtracted"):  # the same sum as a log that counts twice
            theory.remote = FAR_FETCHED
        elif mistake.code.endswith("-counted-twice"):  # what a log drops cannot be recomputed
            fix = f"Whatever wrote the log has reshaped the provider's counts. {mistake.fix}"
            found.append(
                Theory(mistake.code, mistake.name, "log", fix, _negated(change), remote=RESHAPED)
            )
    fix = "Count each request id once, at its final value."
    found.append(
        Theory("duplicates-counted", "Duplicates counted", "statement", fix, copies, lambda _: True)
    )
    for tier in ("batch", "flex", "priority"):
        name = f"Tier ignored: billed as {tier}, with no tier in the log"
        change = recount(partial(_at_tier, tier))
        fix = "Write each request's service tier into the log."
        found.append(Theory("tier-ignored", name, "log", fix, change, remote=FAR_FETCHED))
    name = "Long-lived cache writes priced as short ones: the log gives no lifetime"
    fix = "Keep the split of cache writes by lifetime in the log."
    found.append(
        Theory("long-writes-at-short-rate", name, "log", fix, recount(_long), remote=FAR_FETCHED)
    )
    name = "A provider or a model that the statement leaves out"
    fix = "Add its statement, or give this one a provider and a model column."
    lacking = Theory("models-only-in-log", name, "log", fix, cache(_negated(ours)))
    return [*found, replace(lacking, remote=FAR_FETCHED, suspect="statement")]


def _recount(apply: Callable[[Cell], Cell], rates: Rates | None, pair: Pair) -> Deltas:
    changes = []
    for part, before in zip(pair.parts, pair.values, strict=True):
        if (cell := apply(part.cell)) != part.cell:
            after, unpriced = value(cell, pair.measure, rates)
            if after is not None and not unpriced:
                changes.append((part.source, after - before))
    return summed(changes)


def _negated(change: Callable[[Pair], Deltas]) -> Callable[[Pair], Deltas]:
    return lambda pair: {source: -amount for source, amount in change(pair).items()}


def _at_tier(tier: str, cell: Cell) -> Cell:
    return cell if cell.kind.tier else replace(cell, kind=replace(cell.kind, tier=tier))


def _long(cell: Cell) -> Cell:
    (share,) = cell.shares
    counts = share.counts
    if not counts.input_cache_write or any(n.startswith("cache_write") for n in counts.details):
        return cell
    details = counts.details | {"cache_write_1h": counts.input_cache_write}
    return replace(cell, shares=[replace(share, counts=replace(counts, details=details))])
