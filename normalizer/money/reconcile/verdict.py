"""A reconciliation in one sentence."""

from decimal import Decimal

from normalizer.findings import counted
from normalizer.money.amounts import format_money, listed
from normalizer.money.reconcile.result import Balance, Cause, Outside, Unit


def show(unit: Unit, currency: str | None, amount: Decimal) -> str:
    if unit == "money":
        return format_money(amount, currency)
    return counted(int(amount), "token").replace("-", "−")


def verdict(
    total: Balance, tokens: Balance | None, currency: str | None, outside: list[Outside]
) -> str:
    sentence = _clause(total, currency)
    if tokens and _matches(tokens):
        sentence += f"; the token counts {'agree' if tokens.agrees else 'match on those days'}"
    elif tokens and tokens.ours is not None:
        sentence = f"In tokens, {_clause(tokens, currency)}; in money, {sentence}"
    if (left := [part for part in outside if part.left_over]) and total.ours is not None:
        costs = [part.cost for part in left if part.cost is not None]
        size = show("tokens", None, Decimal(sum(part.tokens for part in left)))
        size = show("money", currency, sum(costs, Decimal(0))) if len(costs) == len(left) else size
        requests = counted(sum(part.requests for part in left), "more request")
        sentence += f"; the log has {requests} ({size}) that the statement's days leave out"
    if total.unpriced_requests and total.ours is not None:
        missing = counted(total.unpriced_requests, "unpriced request")
        sentence += f"; the log's figure leaves out {missing}"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _matches(balance: Balance) -> bool:
    """Whether the rows agree, whatever is left over."""
    return balance.ours is not None and not balance.causes and not balance.unexplained_rows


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
    if _matches(balance):
        return f"the statement's {theirs} matches the log only on the days that it has"
    if abs(balance.gap) <= balance.tolerance:
        start = f"the totals are close ({theirs} against {ours}) but rows differ"
    else:
        way = "more" if balance.gap > 0 else "less"
        start = f"the statement is {written(abs(balance.gap))} {way} than the log's {ours}"
    if not balance.causes:
        return f"{start}, and no known cause explains it"

    def named(cause: Cause) -> str:
        name = cause.name[0].lower() + cause.name[1:].partition(":")[0]
        return f"{name} for {cause.scope} ({written(cause.amount)})"

    facts = listed(named(cause) for cause in balance.causes if not cause.only_fits)
    guesses = listed(named(cause) for cause in balance.causes if cause.only_fits)
    told = f"fits, on too few rows to be sure: {guesses}" if guesses else f"is explained: {facts}"
    if facts and guesses:
        told = f"is partly explained: {facts}; the remainder {told}"
    if not balance.unexplained_rows:
        return f"{start}, and the gap {told}"
    rest = f"{written(balance.unexplained)} in {counted(balance.unexplained_rows, 'row')}"
    return f"{start}, with {rest} unexplained, and the rest {told}"
