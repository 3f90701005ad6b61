"""The place that a statement's amounts were rounded to."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Context, Decimal

from normalizer.money.statements.lines import MONEY, Figure

CENTS = 2
_MOST_PLACES = 9
_ENOUGH = 3  # distinct amounts; fewer could all have lost their trailing zeros
_FLOAT = Context(prec=13)  # beyond this, a spreadsheet's or a script's digits are noise


def set_units(lines: list[Figure]) -> None:
    """Give each amount the finest place in its column, or in its provider's part of the column."""
    columns: dict[str | None, list[Figure]] = defaultdict(list)
    for line in lines:
        if line.measure == MONEY and not line.charge:
            columns[line.provider].append(line)
    shared = _places((line.value for column in columns.values() for line in column), CENTS)
    for column in columns.values():
        unit = Decimal(1).scaleb(-_places((line.value for line in column), shared))
        for line in column:
            line.unit = max(unit, abs(line.value).scaleb(1 - _FLOAT.prec))


def _places(amounts: Iterable[Decimal], otherwise: int) -> int:
    written = [_denoised(amount) for amount in amounts if amount]
    places = max((-int(amount.as_tuple().exponent) for amount in written), default=0)
    return min(max(places, 0 if len(set(written)) >= _ENOUGH else otherwise), _MOST_PLACES)


def _denoised(amount: Decimal) -> Decimal:
    return amount.normalize(_FLOAT) if len(amount.as_tuple().digits) > _FLOAT.prec else amount
