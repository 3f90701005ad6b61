"""The reply to "my dashboard shows another number"."""

import re
from contextlib import suppress
from decimal import Decimal

from normalizer.errors import InputError
from normalizer.findings import spell
from normalizer.money.flat import read_small_amount
from normalizer.money.wrong_costs import in_pairs, wrong_costs
from normalizer.pastes.explain import PASTED, explanations, right_figures
from normalizer.pastes.paste import Paste
from normalizer.reading.spellings import currency_mark, read_numbers
from normalizer.views.cost import Costing
from normalizer.views.document import Notice

_COUNT = re.compile(r"[~≈]?\s*(.*?\d)\s*([km])?\s*(tok(?:en)?s?)?\.?", re.IGNORECASE)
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
    as_cost = _explain_cost(paste, text, amount, costing) if amount is not None else []
    as_count = explain_count(paste, *count) if count and not (as_cost and "." in text) else []
    if as_count or as_cost:
        return as_count + as_cost
    if amount is not None and costing.right is None and (count is None or "." in text):
        return [Notice("warning", "That looks like a cost. Give rates to check it.")]
    advice = "It may cover other requests than these, or be an estimate."
    return [Notice("warning", f"No known mistake gives this number, {text}.", advice=advice)]


def explain_count(paste: Paste, shown: int, within: int = 0) -> list[Notice]:
    causes, number = explanations(paste, shown, within), "About " * bool(within) + spell(shown)
    notices = [
        Notice("note", f"{number} is the pasted field {cause.figure}.", [], cause.fix)
        if cause.code == PASTED
        else Notice(
            "note",
            f"{number} is a wrong {cause.figure}. {cause.message}.",
            [f"wrong  {cause.arithmetic}", f"right  {cause.right}"],
            cause.fix,
        )
        for cause in causes
    ]
    if figures := " and ".join(right_figures(paste, shown, within)[:3]):
        title = (
            f"It is right only as {figures}." if causes else f"{number} is right: it is {figures}."
        )
        notices.append(Notice("note", title))
    return notices


def _explain_cost(paste: Paste, text: str, shown: Decimal, costing: Costing) -> list[Notice]:
    if (right := costing.right) is None or costing.rates is None:
        return []

    def rounds_to_it(amount: Decimal) -> bool:
        # A whole number is no licence to be half a dollar out.
        return abs(amount - shown) <= min(_rounding(shown), max(_HALF_A_CENT, abs(amount) / 20))

    if rounds_to_it(right):
        return [
            Notice("note", f"{text} is right: the cost is {costing.spelt(right)} at your rates.")
        ]
    if not shown:
        title = f"{text} is a wrong cost. The dashboard has no price for this model."
        advice = "Give it the model's rates. An unknown cost is not 0."
        return [Notice("note", title, [f"right  {costing.spelt(right)}"], advice)]
    alone = wrong_costs(paste.records, costing.rates, right, likely_only=False)
    fitting = [cost for cost in alone if rounds_to_it(cost.amount)]
    notices: dict[object, Notice] = {}
    for cost in fitting or (cost for cost in in_pairs(alone, right) if rounds_to_it(cost.amount)):
        title = "; and ".join(dict.fromkeys(wrong.title for wrong in cost.made))
        lines = [f"wrong  {costing.spelt(cost.amount)}", f"right  {costing.spelt(right)}"]
        fix = " ".join(dict.fromkeys(wrong.fix for wrong in cost.made))
        # Mistakes that miscount these very numbers alike are one: keep the fullest.
        key = tuple(wrong.counts.buckets for wrong in cost.made)
        notices.setdefault(key, Notice("note", f"{text} is a wrong cost. {title}.", lines, fix))
    return list(notices.values())
