"""A reconciliation in one sentence."""

from decimal import Decimal

from normalizer.findings import counted
from normalizer.money.amounts import format_money, listed
from normalizer.money.reconcile.result import Balance, Unit


def show(unit: Unit, currency: str | None, amount: Decimal) -> str:
    if unit == "money":
        return format_money(amount, currency)
    return counted(int(amount), "token").replace("-", "−")


def verdict(total: Balance, tokens: Balance | None, currency: str | None) -> str:
    sentence = _clause(total, currency)
    if tokens and tokens.agrees:
        sentence += "; the token counts agree"
    elif tokens and tokens.ours is not None:
        sentence = f"In tokens, {_clause(tokens, currency)}; in money, {sentence}"
    if total.unpriced_requests and total.ours is not None:
        missing = counted(total.unpriced_requests, "unpriced request")
        sentence += f"; the log's figure leaves out {missing}"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _clause(balance: Balance, currency: str | None) -> str:
    def written(amount: Decimal) -> str:
        return show(balance.unit, currency, amount)

    theirs = written(balance.theirs)
    if balance.ours is None or balance.gap is None or balance.unexplained is None:
        why = "has a rate" if balance.unpriced_requests else "is in its period, from its providers"
        return f"the statement's {theirs} cannot be checked, because nothing in the log {why}"
    if balance.agrees:
        if balance.unit == "tokens":
            return f"the statement agrees with the log exactly, at {theirs}"
        return (
            f"the statement agrees to within rounding: {theirs} against {written(balance.ours)} "
            f"in the log, where rounding allows {written(balance.tolerance)}"
        )
    ours = written(balance.ours)
    if abs(balance.gap) <= balance.tolerance:
        start = f"the totals are close ({theirs} against {ours}) but rows differ"
    else:
        way = "more" if balance.gap > 0 else "less"
        start = f"the statement is {written(abs(balance.gap))} {way} than the log's {ours}"
    causes = listed(
        f"{cause.name[0].lower()}{cause.name[1:].partition(':')[0]} for {cause.scope} "
        f"({written(cause.amount)})"
        for cause in balance.causes
    )
    if not causes:
        return f"{start}, and no known cause explains it"
    if not balance.unexplained_rows:
        return f"{start}, and the gap is explained: {causes}"
    rest = f"{written(balance.unexplained)} in {counted(balance.unexplained_rows, 'row')}"
    return f"{start}, with {rest} unexplained and the rest explained: {causes}"
