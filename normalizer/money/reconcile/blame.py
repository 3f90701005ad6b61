"""Which side is probably wrong. A vendor's own bill is the truth, so then it is the log's."""

from msgspec.structs import replace

from normalizer.money.reconcile.result import Balance, Suspect
from normalizer.money.reconcile.theories import Theory

_LEFT_OUT = (
    "The logged {0} count leaves the {1} out, though its format holds it there. Log the usage as "
    "the vendor sent it."
)
_UNBILLED = (
    "The vendor charged nothing for these tokens. Check that the log does not repeat them, and "
    "that their rate is the one in your contract."
)
# Each mistake of a statement, as what must be true of the log if the statement is right.
_IF_THE_BILL_IS_RIGHT: dict[str, tuple[str, Suspect, str]] = {
    "cache-counted-twice": (
        "Cache missing from the log's input",
        "log",
        _LEFT_OUT.format("input", "cache"),
    ),
    "cache-reads-counted-twice": (
        "Cache reads missing from the log's input",
        "log",
        _LEFT_OUT.format("input", "cache read"),
    ),
    "cache-writes-counted-twice": (
        "Cache writes missing from the log's input",
        "log",
        _LEFT_OUT.format("input", "cache write"),
    ),
    "reasoning-counted-twice": (
        "Reasoning missing from the log's output",
        "log",
        _LEFT_OUT.format("output", "reasoning"),
    ),
    "cache-dropped": ("Cache in the log that was not billed", "log", _UNBILLED),
    "cache-reads-dropped": ("Cache reads in the log that were not billed", "log", _UNBILLED),
    "cache-writes-dropped": ("Cache writes in the log that were not billed", "log", _UNBILLED),
    "tool-use-dropped": ("Tool-use prompt in the log that was not billed", "log", _UNBILLED),
    "reasoning-dropped": ("Reasoning in the log that was not billed", "log", _UNBILLED),
    "cache-subtracted": ("Cache counted twice by the log", "log", _UNBILLED),
    "reasoning-subtracted": ("Reasoning counted twice by the log", "log", _UNBILLED),
    "cache-priced-as-input": (
        "Cache billed as plain input",
        "rates",
        "This model or host has no cache prices. Give the cache the input rate.",
    ),
    "long-writes-at-short-rate": (
        "Long-lived writes billed at the short rate",
        "rates",
        "Check the rate for long-lived writes, and that the log has the lifetime that was granted.",
    ),
    "tier-ignored": (
        "Billed at the standard tier, not the log's",
        "log",
        "Log the tier that the reply names, not the one that was asked for.",
    ),
    "long-context-ignored": (
        "Long requests billed at the base rates",
        "rates",
        "The vendor did not apply the rates' threshold. Remove it, or give it an end date.",
    ),
    "duplicates-counted": (
        "Billed calls that the log repeats under one id",
        "log",
        "What looks like a copy was billed as a call, such as a retry. Log each reply's own id.",
    ),
}


def as_told(theory: Theory, is_own: bool) -> tuple[Theory, Suspect]:
    """The theory in the words that suit who issued the statement, and whom it suspects."""
    if theory.side != "statement" or theory.code not in _IF_THE_BILL_IS_RIGHT:
        return theory, theory.suspect or theory.side
    name, suspect, fix = _IF_THE_BILL_IS_RIGHT[theory.code]
    if is_own:
        return replace(theory, name=name, side="log", fix=fix), suspect
    fix = (
        f"If the statement is a dashboard's or a gateway's, mend that: {theory.fix} If it is the "
        f"vendor's own bill, it is right: {fix}"
    )
    return replace(theory, fix=fix), "statement"


def probably_wrong(balance: Balance, is_own: bool) -> tuple[Suspect | None, str]:
    """Who answers for most of the gap, where that can be told, and a sentence that says so."""
    if balance.unexplained is None or not (balance.causes or balance.unexplained_rows):
        return None, ""
    faults = [cause for cause in balance.causes if cause.probably_wrong != "neither"]
    rest = abs(balance.unexplained) if balance.unexplained_rows else -1
    if faults and abs(faults[0].amount) >= rest:
        suspect = faults[0].probably_wrong
        unless = suspect == "statement" and faults[0].side == "statement"
        return suspect, SUSPECTS[suspect] + ", unless it is the vendor's own bill" * unless + "."
    if not balance.unexplained_rows:
        return "neither", f"{SUSPECTS['neither']}."
    look = (
        "calls that it lacks, such as retries, cut streams or another application's"
        if balance.unexplained > 0
        else "calls that it repeats, or that went to another account"
    )
    rates = ", and check the rates" * (balance.unit == "money")
    if is_own:
        return "log", f"The statement is the vendor's own, so look in the log for {look}{rates}."
    return None, f"If the statement is the vendor's own, look in the log for {look}{rates}."


SUSPECTS: dict[Suspect, str] = {
    "statement": "The statement is probably wrong",
    "log": "The log is probably wrong",
    "rates": "The rates are probably wrong",
    "neither": "Neither side is wrong",
}
