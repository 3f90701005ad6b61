"""Causes, with their arithmetic: from fitted theories, and from rows that one side lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from normalizer.findings import counted
from normalizer.ledger.totals import ZERO
from normalizer.money.amounts import listed
from normalizer.money.reconcile.blame import as_told
from normalizer.money.reconcile.fits import Claim, Fit
from normalizer.money.reconcile.pairs import Pair
from normalizer.money.reconcile.result import Cause, Side, Suspect
from normalizer.money.reconcile.routing import Origin
from normalizer.money.reconcile.sections import label
from normalizer.money.reconcile.unpriced import closed_by_unpriced
from normalizer.money.statements.lines import Figure

Show = Callable[[Decimal], str]

FEW_ROWS = 3  # a cause that is fitted to no more than these could be chance
_NOT_BILLED = (
    "The vendor's own bill has nothing for these. Check that they did not go to another account, "
    "and that the export has every day, project and key."
)
# Its name, who has what the other lacks, who is probably wrong, and the fix.
_CATALOGUE: dict[str, tuple[str, Side, Suspect, str]] = {
    "days-only-in-statement": (
        "Days only on the statement",
        "statement",
        "log",
        "Add the logs of those days. Another application may be using the same account.",
    ),
    "days-only-in-log": (
        "Days only in the log",
        "log",
        "statement",
        "Export the statement again for those days, with every project and key.",
    ),
    "models-only-in-statement": (
        "Models only on the statement",
        "statement",
        "log",
        "Add the logs of whatever uses them, or spell them as the log does.",
    ),
    "models-only-in-log": (
        "Models only in the log",
        "log",
        "statement",
        "Add the statement that bills them, or spell them as the log does.",
    ),
    "unpriced-requests": (
        "Unpriced requests",
        "log",
        "rates",
        "Add the missing rates. Until then, this amount is the statement's word.",
    ),
    "non-token-lines": (
        "Lines that are not tokens",
        "statement",
        "neither",
        "A log of requests cannot show these. Check them against the contract.",
    ),
    "unmapped-skus": (
        "Unmapped SKUs",
        "statement",
        "neither",
        "Map each SKU to its model, or to an empty model if it is not for tokens.",
    ),
}


def from_fits(fits: list[Fit], show: Show) -> Iterator[Cause]:
    best = fits[0]
    others = [
        " with ".join(title(term, other.is_own) for term in other.terms) for other in fits[1:]
    ]
    for term in best.terms:
        pairs = [pair for pair in best.pairs if term.amount(pair)]
        amount = sum(map(term.amount, pairs), ZERO)
        ours = sum((pair.ours or ZERO for pair in pairs), ZERO)
        rest = sum((t.amount(pair) for t in best.terms if t is not term for pair in pairs), ZERO)
        sums = f"{show(ours)} in the log {_signed(amount, show)} from this cause"
        sums += f" {_signed(rest, show)} from the other" if rest else ""
        theirs = sum((pair.theirs or ZERO for pair in pairs), ZERO)
        arithmetic = (
            f"{sums} = {show(ours + amount + rest)}. The statement has {show(theirs)}, and agrees "
            f"with this in {'its one row' if len(pairs) == 1 else f'each of {len(pairs):,} rows'}."
        )
        theory, suspect = as_told(term.theory, best.is_own)
        telling = sum(abs(term.amount(pair)) > pair.tolerance for pair in pairs)
        where = scope(s for pair in pairs for s, change in term.changes(pair).items() if change)
        yield Cause(
            *(theory.code, theory.name, theory.side, *where),
            *(amount, len(pairs), arithmetic, theory.fix, others[:8]),
            *(suspect, telling <= FEW_ROWS),
        )


def from_one_side(pairs: list[Pair], show: Show) -> Iterator[Cause]:
    """Give the open rows that one side lacks, or cannot price, their cause."""
    for pair in closed_by_unpriced(pairs):
        pair.cause = "unpriced-requests"
    logged = {pair.lane for pair in pairs if pair.parts}
    stated = {pair.lane for pair in pairs if pair.theirs is not None}
    for pair in pairs:
        if pair.is_open and pair.theirs is None:
            pair.cause = f"{'days' if pair.lane in stated else 'models'}-only-in-log"
        elif pair.is_open and not pair.parts:
            if pair.lane not in logged and not pair.lane.model and pair.lane.section.models:
                continue  # the line names no model, so it may be for anything
            pair.cause = f"{'days' if pair.lane in logged else 'models'}-only-in-statement"
    groups: dict[tuple[str, str | None], list[Pair]] = defaultdict(list)
    for pair in pairs:
        if pair.cause in _CATALOGUE and (pair.unpriced or not pair.two_sided):
            groups[pair.cause, pair.lane.section.provider].append(pair)
    for (code, provider), rows in groups.items():
        theirs = sum((pair.theirs or ZERO for pair in rows), ZERO)
        amount = sum((pair.gap for pair in rows), ZERO)
        sources = [s for pair in rows for s in pair.sources or [(provider, pair.lane.model)]]
        what = listed(label(pair.slot, pair.lane.section.zone) for pair in rows)
        if code == "unpriced-requests":
            sources = [part.source for pair in rows for part, _ in pair.unpriced]
            what = unpriced_reasons(rows)
        elif code.startswith("models"):
            what = listed(model or name or "no model named" for name, model in sources)
        arithmetic = (
            f"{what}: {show(theirs)} on the statement − {show(theirs - amount)} "
            f"{'priced ' if code == 'unpriced-requests' else ''}in the log = {show(amount)}."
        )
        cause = _cause(code, sources, amount, len(rows), arithmetic)
        if cause.probably_wrong == "statement" and rows[0].lane.section.is_own:
            cause.probably_wrong, cause.fix = "log", _NOT_BILLED
        cause.only_fits = 0 < sum(pair.two_sided for pair in rows) <= FEW_ROWS
        yield cause


def charge_code(line: Figure) -> str:
    return "unmapped-skus" if line.unmapped else "non-token-lines"


def from_charges(lines: list[Figure], show: Show) -> Iterator[Cause]:
    for code in dict.fromkeys(map(charge_code, lines)):
        own = [line for line in lines if charge_code(line) == code]
        sums: dict[str | None, Decimal] = defaultdict(Decimal)
        for line in own:
            sums[line.charge] += line.value
        amount = sum(sums.values(), ZERO)
        terms = listed((f"{charge} {show(value)}" for charge, value in sums.items()), 8)
        sources = [(line.provider, None) for line in own]
        yield _cause(code, sources, amount, len(own), f"{terms}: {show(amount)} in all.")


def unpriced_requests(pairs: Iterable[Pair]) -> int:
    # Search calls and an advisor's tokens are parts of requests that are counted elsewhere.
    return sum(part.cell.requests or 1 for pair in pairs for part, _ in pair.unpriced)


def unpriced_reasons(pairs: list[Pair]) -> str:
    missing = (item for pair in pairs for _, items in pair.unpriced for item in items)
    reasons = listed(f"{item.model or 'no model'}: {item.reason}" for item in missing)
    return f"{counted(unpriced_requests(pairs), 'request')} without a full price ({reasons})"


def title(term: Claim, is_own: bool) -> str:
    theory = as_told(term.theory, is_own)[0]
    return theory.name if theory.side == "neither" else f"{theory.name} (by the {theory.side})"


def scope(sources: Iterable[Origin]) -> tuple[str | None, str | None, str]:
    """The one provider and the one model, where there is one, and the scope in words."""
    distinct = sorted(set(sources), key=str)
    providers, models = ({source[index] for source in distinct} for index in (0, 1))
    provider, model = (next(iter(s)) if len(s) == 1 else None for s in (providers, models))
    words = " ".join(filter(None, (provider, model))) if len(providers) == 1 else ""
    words = words or listed(name or other or "the statement" for name, other in distinct)
    return provider, model, words


def _cause(
    code: str, sources: Iterable[Origin], amount: Decimal, rows: int, arithmetic: str
) -> Cause:
    name, side, suspect, fix = _CATALOGUE[code]
    return Cause(code, name, side, *scope(sources), amount, rows, arithmetic, fix, [], suspect)


def _signed(amount: Decimal, show: Show) -> str:
    return f"{'−' if amount < 0 else '+'} {show(abs(amount))}"
