"""Numbers that remember which fields they were added up from, and how they were compared.

The counting code is written once, for plain ints. Run on these instead, it also yields its own
formulas: the arithmetic that the page shows, and the shortcuts that make large logs fast.
"""

import operator
from collections.abc import Callable, Hashable
from typing import Self

from msgspec import Struct


class Formula(Struct, frozen=True):
    """A constant plus whole multiples of some sources."""

    terms: tuple[tuple[Hashable, int], ...] = ()
    constant: int = 0

    def plus(self, other: "Formula", sign: int) -> "Formula":
        terms = dict(self.terms)
        for source, times in other.terms:
            terms[source] = terms.get(source, 0) + sign * times
        kept = tuple(term for term in terms.items() if term[1])
        return Formula(kept, self.constant + sign * other.constant)


# That a formula stood in some relation to zero, such as ">=".
Condition = tuple[Formula, str]
_OPPOSITE = {"<": ">=", "<=": ">", "==": "!=", ">=": "<", ">": "<=", "!=": "=="}


def formula_of(number: int) -> Formula:
    return number.formula if isinstance(number, Traced) else Formula((), number)


def _sum(own_sign: int, other_sign: int) -> Callable[["Traced", int], "Traced"]:
    def add(self: "Traced", other: int) -> "Traced":
        formula = Formula().plus(self.formula, own_sign).plus(formula_of(other), other_sign)
        return Traced(own_sign * int(self) + other_sign * int(other), formula, self.conditions)

    return add


def _comparison(sign: str, test: Callable[[int, int], bool]) -> Callable[["Traced", object], bool]:
    def compare(self: "Traced", other: object) -> bool:
        if not isinstance(other, int):
            return NotImplemented  # type: ignore[no-any-return]
        holds = test(int(self), int(other))
        difference = self.formula.plus(formula_of(other), -1)
        self.conditions.append((difference, sign if holds else _OPPOSITE[sign]))
        return holds

    return compare


class Traced(int):
    formula: Formula
    conditions: list[Condition]  # shared by all the numbers of one run

    def __new__(cls, value: int, formula: Formula, conditions: list[Condition]) -> Self:
        number = super().__new__(cls, value)
        number.formula, number.conditions = formula, conditions
        return number

    @classmethod
    def at(cls, source: Hashable, value: int, conditions: list[Condition]) -> Self:
        return cls(value, Formula(((source, 1),)), conditions)

    __add__ = __radd__ = _sum(1, 1)
    __sub__ = _sum(1, -1)
    __rsub__ = _sum(-1, 1)
    __lt__ = _comparison("<", operator.lt)
    __le__ = _comparison("<=", operator.le)
    __gt__ = _comparison(">", operator.gt)
    __ge__ = _comparison(">=", operator.ge)
    __eq__ = _comparison("==", operator.eq)
    __ne__ = _comparison("!=", operator.ne)
    __hash__ = int.__hash__

    def __bool__(self) -> bool:
        return self != 0
