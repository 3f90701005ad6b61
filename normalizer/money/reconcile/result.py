"""What a reconciliation says."""

import datetime as dt
from decimal import Decimal
from typing import Literal

from msgspec import Struct

Side = Literal["statement", "log", "neither"]
Suspect = Literal["statement", "log", "rates", "neither"]
Unit = Literal["money", "tokens"]


class Cause(Struct):
    code: str
    name: str
    side: Side  # who made the mistake, or has what the other lacks
    provider: str | None  # None: several, or not known
    model: str | None
    scope: str  # the providers or models, in words
    amount: Decimal  # its part of the gap
    rows: int
    arithmetic: str
    fix: str
    also_fits: list[str] = []  # other causes that close the same rows
    probably_wrong: Suspect = "neither"
    only_fits: bool = False  # it rests on so few rows that it could be chance


class CheckedRow(Struct):
    date: str  # a day, a month, or first/last
    provider: str | None
    model: str | None  # or what a line that is not tokens is for
    measure: str  # "amount", a bucket, "input" or "output"
    ours: Decimal | None  # None: unknown
    theirs: Decimal | None  # None: the statement has no such line
    gap: Decimal | None
    tolerance: Decimal
    agrees: bool
    cause: str | None  # a code, or two joined by " + "
    unpriced_requests: int


class Balance(Struct):
    """The comparison in one unit. `gap` is theirs minus ours, and the causes plus `unexplained`."""

    unit: Unit
    ours: Decimal | None  # what could be priced; None, like the gap, when nothing could
    theirs: Decimal
    gap: Decimal | None
    causes: list[Cause]
    unexplained: Decimal | None  # holds the rounding too
    tolerance: Decimal  # the sum of the rows' tolerances
    agrees: bool  # every row does, and the log has nothing more in those months
    unexplained_rows: int  # those beyond rounding that have no cause
    unpriced_requests: int


class Outside(Struct):
    """Requests that the statement does not cover."""

    reason: str
    provider: str | None
    requests: int
    tokens: int
    cost: Decimal | None  # None unless all of it could be priced
    left_over: bool = False  # from its providers and in its months, so the statement should


class Reconciliation(Struct):
    verdict: str
    agrees: bool  # in tokens and in money, as far as each is compared
    total: Balance  # in money when both sides have money, else in tokens
    tokens: Balance | None  # the tokens, when they are compared as well as money
    rows: list[CheckedRow]  # tokens first
    currency: str | None
    first_day: dt.date
    last_day: dt.date
    outside: list[Outside]
    warnings: list[str]
    notes: list[str]  # how the statement was read
    probably_wrong: Suspect | None  # None: they agree, or nothing tells
    advice: str
