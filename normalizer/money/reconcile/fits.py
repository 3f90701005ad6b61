"""Whether a theory closes a set of rows, and how easily it could have done so by chance."""

from collections.abc import Callable
from decimal import Decimal
from math import prod
from statistics import median_low

from msgspec import Struct

from normalizer.ledger.totals import ZERO
from normalizer.money.amounts import trim
from normalizer.money.reconcile.pairs import Pair
from normalizer.money.reconcile.routing import Origin
from normalizer.money.reconcile.theories import FAR_FETCHED, FITTED, Deltas, Theory, ours, summed

# A fit is believed when its chance, times the odds against it, is at most 1.
_INVITED, _UNINVITED, _UNLIKELY = 50, 200, 1000
_ONE_MODEL, _SECOND_CAUSE, _TWO_ROWS = 25, 4, 10


class Scope(Struct, frozen=True):
    sources: frozenset[Origin]
    one_model: bool = False


class Claim(Struct):
    """A theory, held to be true of a scope."""

    theory: Theory
    scope: Scope

    def changes(self, pair: Pair) -> Deltas:
        change = self.theory.change(pair)
        return {source: amount for source, amount in change.items() if source in self.scope.sources}

    def amount(self, pair: Pair) -> Decimal:
        return sum(self.changes(pair).values(), ZERO)

    def invited(self, pairs: list[Pair]) -> bool:
        return any(
            self.theory.invited(part.cell.kind)
            for pair in pairs
            for part in pair.parts
            if self.changes(pair).get(part.source)
        )


class Fit(Struct):
    terms: list[Claim]
    pairs: list[Pair]  # the rows that it closes
    doubt: float  # its chance times the odds against it

    @property
    def is_own(self) -> bool:
        return all(pair.lane.section.is_own for pair in self.pairs)


def fit(terms: list[Claim], pairs: list[Pair]) -> Fit | None:
    """The terms must close every row that is on both sides. A shift may close the others too."""
    closed = []
    shifted = any(term.theory.shift for term in terms)
    for pair in pairs:
        if pair.two_sided or (shifted and pair.ours is not None):
            if abs(pair.gap - sum(term.amount(pair) for term in terms)) <= pair.tolerance:
                closed.append(pair)
            elif pair.two_sided:
                return None
    moved = [pair for pair in closed if not pair.agrees]
    if shifted and len(moved) < 2:  # the hour is fitted, and one row proves nothing
        return None
    chance = prod(_chance(pair, pair.gap) for pair in moved)
    return Fit(terms, closed, chance * _odds(terms, closed))


def fit_factor(scope: Scope, other: Claim | None, pairs: list[Pair]) -> Fit | None:
    """One factor on everything in the scope, on top of the other term if there is one."""

    def base(pair: Pair) -> Deltas:
        amounts = [*ours(pair).items(), *(other.changes(pair).items() if other else ())]
        return summed((source, amount) for source, amount in amounts if source in scope.sources)

    low, high = Decimal(-1), Decimal("Infinity")
    bases = {}
    for pair in pairs:
        if pair.two_sided:
            rest = pair.gap - (other.amount(pair) if other else ZERO)
            bases[pair] = size = sum(base(pair).values(), ZERO)
            if size > 0:
                low = max(low, (rest - pair.tolerance) / size)
                high = min(high, (rest + pair.tolerance) / size)
            if low > high or (size <= 0 and abs(rest) > pair.tolerance):
                return None
    if low <= -1 or low <= 0 <= high:
        return None
    middle = (low + high) / 2
    places = next((n for n in range(2, 18) if low <= trim(middle, n) <= high), 18)
    rate = trim(middle, places)
    effects = {p: rate * size for p, size in bases.items() if abs(rate * size) > p.tolerance}
    spare = len(effects) - bool(other)
    if spare < (2 if places == 2 else 3):
        return None
    # Rows of one size would also fit a fixed sum, so only their spread and a round rate count.
    usual = median_low(effects.values())
    chance = prod(_chance(pair, effect - usual) for pair, effect in effects.items())
    chance *= min(_chance(pair, bases[pair].scaleb(-places)) for pair in effects)
    theory = _factor(rate, lambda pair: {s: trim(rate * size) for s, size in base(pair).items()})
    terms = [*([other] if other else []), Claim(theory, scope)]
    odds = _odds(terms, list(bases)) * (_TWO_ROWS if spare == 2 else 1)
    return Fit(terms, list(bases), chance * odds)


def _factor(rate: Decimal, change: Callable[[Pair], Deltas]) -> Theory:
    word = "discount" if rate < 0 else "surcharge"
    fix = f"Multiply the rates by {(1 + rate).normalize():f}"
    fix += "." if rate < 0 else ", unless the difference is tax, a currency or a reseller's margin."
    name = f"Uniform {word} of {abs(100 * rate).normalize():f}%"
    return Theory(
        f"uniform-{word}", name, "neither", fix, change, lambda _: True, FITTED, suspect="rates"
    )


def _chance(pair: Pair, distance: Decimal) -> float:
    """That an arbitrary figure, about this far off, lands within the row's rounding."""
    window = 2 * pair.tolerance or Decimal(1)
    return float(window / abs(distance)) if abs(distance) > window else 1.0


def _odds(terms: list[Claim], pairs: list[Pair]) -> float:
    odds = _SECOND_CAUSE if len(terms) > 1 else 1
    for term in terms:
        if term.theory.shift or term.theory.remote == FAR_FETCHED:
            odds *= _UNLIKELY
        else:
            odds *= _INVITED if term.invited(pairs) else _UNINVITED
    # In rows that hold several providers, each of them had a try.
    odds *= max((len({provider for provider, _ in pair.sources}) for pair in pairs), default=1)
    return odds * (_ONE_MODEL if terms[0].scope.one_model else 1)
