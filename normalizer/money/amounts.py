"""Amounts and counts as they are written in sentences."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from normalizer.money.rates import EXACT

_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}


def format_money(amount: Decimal, currency: str | None) -> str:
    """Cents, or two significant digits of an amount that is less than a cent."""
    places = 1 - amount.adjusted() if 0 < abs(amount) < Decimal("0.01") else 2
    rounded = abs(amount).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, EXACT)
    digits = f"{rounded:,f}".rstrip("0") if places > 2 else f"{rounded:,f}"
    return _with_currency(digits, amount < 0, currency)


def exact_money(amount: Decimal, currency: str | None) -> str:
    return _with_currency(f"{abs(amount).normalize(EXACT):,f}", amount < 0, currency)


def _with_currency(digits: str, is_negative: bool, currency: str | None) -> str:
    minus = "−" * is_negative
    if currency in _SIGNS:
        return f"{minus}{_SIGNS[currency]}{digits}"
    return f"{minus}{digits} {currency or ''}".rstrip()


def signed(amount: Decimal, currency: str | None) -> str:
    return "+" * (amount > 0) + format_money(amount, currency)


def trim(amount: Decimal, places: int = 18) -> Decimal:
    """Without the digits that would make a later sum round, in Python's default context."""
    rounded = amount.quantize(Decimal(1).scaleb(-places), context=EXACT)
    return amount if rounded == amount else rounded


def listed(names: Iterable[str], most: int = 4) -> str:
    """The distinct names in their order, as "a, b and c", cut short when there are many."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) > most + 1:
        distinct[most:] = [f"{len(distinct) - most} more"]
    return " and ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))
