"""The reply to "my dashboard shows another number"."""

from decimal import Decimal

from normalizer.counts import summed
from normalizer.errors import InputError
from normalizer.findings import spell
from normalizer.money.flat import FlatRates, cost, wrong_costs
from normalizer.pastes.explain import explanations, right_figures
from normalizer.pastes.paste import Paste
from normalizer.reading.spellings import currency_mark, read_number, read_numbers
from normalizer.views.document import Notice
from normalizer.views.text import decimal_text


def read_count(text: str) -> int:
    if currency_mark(text):
        raise InputError("Give a number of tokens. A cost can be checked in the page, with rates.")
    return int(read_numbers([(0, text or " ")], "", whole=True)[text])


def explain_typed(paste: Paste, text: str, rates: FlatRates | None) -> list[Notice]:
    try:
        return explain_shown(paste, text, rates) if text.strip() else []
    except InputError as error:
        return [Notice("error", str(error))]


def explain_shown(paste: Paste, text: str, rates: FlatRates | None) -> list[Notice]:
    """`text` is a count of tokens or, with rates, a cost. With neither, InputError."""
    text = text.strip()
    as_cost = _explain_cost(paste, text, rates) if rates else []
    try:
        shown = read_count(text)
    except InputError:
        shown = None
        read_number(text)
    found = ([] if shown is None else explain_count(paste, shown)) + as_cost
    if shown is None and rates is None:
        return [Notice("warning", "That looks like a cost. Enter both rates to check it.")]
    return found or [no_mistake(text)]


def no_mistake(shown: str) -> Notice:
    advice = "It may cover other requests than these, or be an estimate."
    return Notice("warning", f"No known mistake gives this number, {shown}.", advice=advice)


def explain_count(paste: Paste, shown: int) -> list[Notice]:
    causes = explanations(paste, shown)
    notices = [
        Notice(
            "note",
            f"{spell(shown)} is a wrong {cause.figure}. {cause.message}.",
            [f"wrong  {cause.arithmetic}", f"right  {cause.right}"],
            cause.fix,
        )
        for cause in causes
    ]
    if figures := " and ".join(right_figures(paste, shown)[:3]):
        title = (
            f"It is right only as {figures}." if causes else f"{shown:,} is right: it is {figures}."
        )
        notices.append(Notice("note", title))
    return notices


def _explain_cost(paste: Paste, text: str, rates: FlatRates) -> list[Notice]:
    try:
        shown = read_number(text)
    except InputError:
        return []
    rounding = Decimal(5).scaleb(int(shown.as_tuple().exponent) - 1)
    right = cost(summed(paste.records), rates)
    if abs(right - shown) <= rounding:
        return [
            Notice("note", f"{text} is right: the cost is {decimal_text(right)} at your rates.")
        ]
    by_counts: dict[tuple[int, ...], Notice] = {}
    for wrong, amount in wrong_costs(paste, rates, likely_only=False):
        if abs(amount - shown) <= rounding:
            lines = [f"wrong  {decimal_text(amount)}", f"right  {decimal_text(right)}"]
            notice = Notice("note", f"{text} is a wrong cost. {wrong.title}.", lines, wrong.fix)
            by_counts.setdefault(wrong.counts.buckets, notice)
    return list(by_counts.values())
