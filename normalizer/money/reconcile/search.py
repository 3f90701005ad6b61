"""Try each theory on the whole statement, on each provider and on each model."""

from collections.abc import Collection, Iterator
from itertools import combinations, combinations_with_replacement, product

from normalizer.money.reconcile.fits import Claim, Fit, Scope, fit, fit_factor
from normalizer.money.reconcile.pairs import Pair
from normalizer.money.reconcile.theories import RESHAPED, Theory
from normalizer.money.statements.lines import MONEY


def search(
    pairs: list[Pair], theories: list[Theory], favoured: Collection[str]
) -> Iterator[list[Fit]]:
    """Each finding, as the fits that close the same rows, best first.

    The rows of a fit that is believed get its cause. `favoured` are the codes that tokens showed.
    """
    wide, narrow = _scopes(pairs)
    shared = [
        (one, two)
        for one, two in combinations_with_replacement(wide, 2)
        if one == two or any(one.sources & p.sources and two.sources & p.sources for p in pairs)
    ]
    attempts: list[tuple[Scope, ...]] = [(scope,) for scope in wide]
    attempts += [*shared, *((scope,) for scope in narrow), *((scope, scope) for scope in narrow)]
    for scopes in attempts:
        sources = scopes[0].sources | scopes[-1].sources
        rows = [pair for pair in pairs if not pair.cause and pair.sources & sources]
        if not any(pair.is_open and pair.two_sided for pair in rows):
            continue
        rows.sort(key=lambda pair: (not pair.two_sided, pair.agrees, -abs(pair.gap)))
        fits = [found for found in _fits(scopes, theories, rows) if found]
        if fits:
            fits.sort(key=lambda found: (found.doubt > 1, *_rank(found, favoured)))
            if fits[0].doubt <= 1:
                for pair in fits[0].pairs:
                    codes = [term.theory.code for term in fits[0].terms if term.amount(pair)]
                    pair.cause = " + ".join(dict.fromkeys(codes)) or None
            yield fits


def _scopes(pairs: list[Pair]) -> tuple[list[Scope], list[Scope]]:
    sources = sorted({source for pair in pairs for source in pair.sources}, key=str)
    providers = [frozenset(s for s in sources if s[0] == provider) for provider, _ in sources]
    wide = dict.fromkeys([frozenset(sources), *providers])
    models = [frozenset([source]) for source in sources]
    return [*map(Scope, wide)], [Scope(model, True) for model in models if model not in wide]


def _fits(
    scopes: tuple[Scope, ...], theories: list[Theory], rows: list[Pair]
) -> Iterator[Fit | None]:
    first = rows[0]
    money = first.measure == MONEY
    terms = [[Claim(theory, scope) for theory in theories] for scope in scopes]
    if len(scopes) == 1:
        yield from (fit([term], rows) for term in terms[0])
        if money:
            yield fit_factor(scopes[0], None, rows)
        return
    same = scopes[0] == scopes[1]
    amounts = [[(term, term.amount(first)) for term in side] for side in terms]
    for (one, some), (two, more) in combinations(amounts[0], 2) if same else product(*amounts):
        if abs(first.gap - some - more) <= first.tolerance and not (
            one.theory.shift and two.theory.shift
        ):
            yield fit([one, two], rows)
    for scope, others in [(scopes[0], terms[1]), (scopes[1], terms[0])][: money * (2 - same)]:
        yield from (fit_factor(scope, term, rows) for term in others if not term.theory.shift)


def _rank(found: Fit, favoured: Collection[str]) -> tuple[int, ...]:
    return (
        -sum(pair.is_open for pair in found.pairs),
        sum(term.theory.code not in favoured for term in found.terms),
        # A vendor does not miscount, so a log that was reshaped comes first.
        -sum(term.theory.remote == RESHAPED for term in found.terms) * found.is_own,
        sum(term.theory.remote for term in found.terms),
        sum(not term.invited(found.pairs) for term in found.terms),
    )
