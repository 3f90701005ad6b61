"""The reply to "my dashboard shows another number"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from normalizer.counts import figure_of, summed
from normalizer.errors import InputError
from normalizer.findings import by_level, spell
from normalizer.money.flat import read_small_amount
from normalizer.money.wrong_costs import in_pairs, wrong_costs
from normalizer.pastes.explain import PASTED, explanations, right_figures
from normalizer.pastes.paste import Paste
from normalizer.reading.spellings import currency_mark, read_amount, read_numbers
from normalizer.views.cost import Costing
from normalizer.views.document import Notice

_COUNT = re.compile(r"[~≈]?\s*(.*?\d)\s*([km])?\s*(tok(?:en)?s?)?\.?", re.IGNORECASE)
_CHOOSE = "If your source counts it so, choose that reading."
_HALF_A_CENT = Decimal("0.005")


def read_count(text: str) -> tuple[int, int] | None:
    """A number of tokens, and how far it may be rounded. None if the text is no such number."""
    if currency_mark(text) or not (found := _COUNT.fullmatch(text.strip())):
        return None
    with suppress(InputError):
        if not found[2]:
            return int(read_numbers([(0, found[1])], "", whole=True)[found[1]]), 0
        number = read_small_amount(found[1]).scaleb(3 if found[2] in "kK" else 6)
        return int(number), int(_rounding(number))
    return None


def _rounding(number: Decimal) -> Decimal:
    return Decimal(5).scaleb(int(number.as_tuple().exponent) - 1)


def explain_typed(paste: Paste, text: str, costing: Costing) -> list[Notice]:
    try:
        return explain_shown(paste, text, costing) if text.strip() else []
    except InputError as error:
        return [Notice("error", str(error))]


def explain_shown(paste: Paste, text: str, costing: Costing) -> list[Notice]:
    """`text` is a count of tokens or, with rates, a cost. With neither, InputError."""
    text, count, amount = text.strip(), read_count(text), None
    try:
        amount = read_small_amount(text)
    except InputError:
        if count is None:
            raise
    problems = (found for record in paste.records for found in record.problems)
    doubts = [found.message for found in by_level([*problems]) if found.level != "note"][:1]
    cost_doubts = [*doubts, *filter(None, [costing.doubt])]
    as_cost = [] if amount is None else _explain_cost(paste, text, amount, costing, not cost_doubts)
    as_count = explain_count(paste, *count, not doubts) if count else []
    as_count = [] if as_cost and "." in text else as_count
    looks_like_a_cost = amount is not None and (count is None or "." in text)
    if not (replies := as_count + as_cost):
        if looks_like_a_cost and costing.right is None:
            why = costing.problem or costing.sentence
            why = f"It cannot be checked. {why}" if why else "Give rates to check it."
            return [Notice("warning", f"That looks like a cost. {why}")]
        advice = "It may cover other requests than these, or be an estimate."
        replies = [Notice("warning", f"No known mistake gives this number, {text}.", advice=advice)]
    doubts = cost_doubts if as_cost or looks_like_a_cost else doubts
    if doubts:
        replies.append(Notice("warning", "Our own figures are in doubt.", advice=" ".join(doubts)))
    return replies


def explain_count(paste: Paste, shown: int, within: int, is_sure: bool) -> list[Notice]:
    causes, number = explanations(paste, shown, within), "About " * bool(within) + spell(shown)
    notices = [
        Notice("note", f"{number} is the {figure} if the {question} is {place}.", [], _CHOOSE)
        for question, place, figure, value in _other_readings(paste)
        if abs(value - shown) <= within
    ]
    notices += [
        Notice("note", f"{number} is the pasted field {cause.figure}.", [], cause.fix)
        if cause.code == PASTED
        else Notice(
            "note",
            f"{number} {'is' if is_sure else 'may be'} a wrong {cause.figure}. {cause.message}.",
            [f"wrong  {cause.arithmetic}", f"right  {cause.right}"],
            cause.fix,
        )
        for cause in causes
    ]
    if figures := " and ".join(right_figures(paste, shown, within)[:3]):
        title = f"{number} {_verdict(is_sure)}: it is {figures}."
        notices.append(Notice("note", f"It is right only as {figures}." if causes else title))
    return notices


def _verdict(is_sure: bool) -> str:
    return "is right" if is_sure else "matches our reading"


def _other_readings(paste: Paste) -> Iterator[tuple[str, str, str, int]]:
    """What the totals would be, where the text leaves a count's place open."""
    total = summed(paste.records)
    for question, side in (("cache", "input"), ("reasoning", "output")):
        change = sum(
            found.tokens if getattr(record, f"{question}_inside") else -found.tokens
            for record in paste.records
            for found in record.problems
            if found.code == f"{question}-undecided"
        )
        place = f"{'on top of' if change > 0 else 'inside'} the {side} count"
        for figure, name in ((side, f"total {side}"), ("total", "grand total")) if change else ():
            yield question, place, name, figure_of(total, figure) + change


def _explain_cost(
    paste: Paste, text: str, shown: Decimal, costing: Costing, is_sure: bool
) -> list[Notice]:
    if (right := costing.right) is None or costing.rates is None:
        return []

    def rounds_to_it(amount: Decimal) -> bool:
        # A whole number is no licence to be half a dollar out.
        return abs(amount - shown) <= min(_rounding(shown), max(_HALF_A_CENT, abs(amount) / 20))

    spelt, wrong = costing.spelt(right), f"{text} {'is' if is_sure else 'may be'} a wrong cost."
    if right and not shown:
        title = f"{text} is a wrong cost. The dashboard has no price for this model"
        title += ", or rounds this one away." if rounds_to_it(right) else "."
        advice = "Give it the model's rates. An unknown cost is not 0."
        return [Notice("note", title, [f"right  {spelt}"], advice)]
    ours = costing.currency
    if ours and (theirs := read_amount(f"0 {currency_mark(text)}", ours)[1]) != ours:
        title = f"{text} is in {theirs}, and the rates are in {ours}, so they cannot be compared."
        return [Notice("warning", title, advice=f"The cost is {spelt}.")]
    if rounds_to_it(right):
        return [Notice("note", f"{text} {_verdict(is_sure)}: the cost is {spelt} at your rates.")]
    alone = wrong_costs(paste.records, costing.rates, right, likely_only=False)
    fitting = [cost for cost in alone if rounds_to_it(cost.amount)]
    notices: dict[object, Notice] = {}
    for cost in fitting or (cost for cost in in_pairs(alone, right) if rounds_to_it(cost.amount)):
        title = "; and ".join(dict.fromkeys(made.title for made in cost.made))
        lines = [f"wrong  {costing.spelt(cost.amount)}", f"right  {spelt}"]
        fix = " ".join(dict.fromkeys(made.fix for made in cost.made))
        # Mistakes that miscount these very numbers alike are one: keep the fullest.
        key = tuple(made.counts.buckets for made in cost.made)
        notices.setdefault(key, Notice("note", f"{wrong} {title}.", lines, fix))
    return list(notices.values())
