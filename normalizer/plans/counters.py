"""The counting of one shape of usage object, compiled from what `Traced` recorded of it."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from normalizer.counting.gather import MAX_COUNT, is_token_field, leaves_of
from normalizer.counting.traced import Condition, Formula, Traced, formula_of
from normalizer.counting.views import View
from normalizer.formats.paths import KeyPath
from normalizer.plans.needs import UnplannableError
from normalizer.record import Usage

DIGITS = b"0123456789"  # without them, the JSON of a usage object is its shape
MOST_BRANCHES = 48
_MOST_VALUES = 200
# Findings that can be on every line of a log, and whose tokens are a plain sum of fields.
_ROUTINE = (
    *("unknown-field", "total-gap", "gap-read-as-reasoning", "settled-by-total"),
    *("cache-undecided", "reasoning-undecided", "unusual-reading", "outside-buckets"),
    *("read-by-words", "settled-by-size"),
)


class Outcome(Struct, eq=False):
    """What one branch of the counting says, apart from its numbers."""

    record: Usage
    view: int | None  # which of the call's views won


# The five buckets, the details, the problems and the outcome.
Counted = tuple[int, int, int, int, int, dict[str, int], dict[str, int] | None, Outcome]


class _Word(str):
    """A string that is an object of its own."""


class Trace:
    """One run of the counting. Only numbers and quoted keys ever go from a line into the source."""

    def __init__(self) -> None:
        self.conditions: list[Condition] = []
        self.pinned: dict[int, str] = {}  # tests on the words and fractions, by their `id()`
        self.numbered: list[str] = []  # keys that the shape does not tell apart
        self._values = 0

    def wrap(self, value: Any, path: KeyPath) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES or path[-1:] == ("model",):
            raise UnplannableError
        if isinstance(value, dict):
            self.numbered += (
                f"{key!a} in {_reach(path)}" for key in value if re.search("[0-9]", key)
            )
            return {key: self.wrap(inner, (*path, key)) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.wrap(inner, (*path, index)) for index, inner in enumerate(value)]
        if type(value) is int:
            return Traced.at(path, value, self.conditions)
        may_count = type(value) is float and (value.is_integer() or is_token_field(str(path[1:])))
        if may_count or type(value) is str:
            test = f"{_reach(path)} == {value!a}"
            self.pinned[id(value := _Word(value) if type(value) is str else value + 0.0)] = test
        return value

    def release(self, views: list[View]) -> None:
        """A field that nothing reads, such as a timing or a price, may have any value."""
        for view in views:
            for path, field, value in leaves_of(view.usage, view.dialect):
                if field.role in ("other", "subset") if field else not is_token_field(path):
                    self.pinned.pop(id(value), None)


class Counter:
    def __init__(self) -> None:
        self.count: Callable[[Any], Counted] = _no_branch
        self._branches: list[str] = []
        self._names: dict[Any, str] = {}
        self._numbered: list[str] | None = None
        self._scope: dict[str, Any] = {}

    def add(self, trace: Trace, outcome: Outcome) -> None:
        record = outcome.record
        is_routine = all(problem.code in _ROUTINE for problem in record.problems)
        words = f"{record.service_tier}{record.region}"
        if (
            record.parts
            or record.headline
            or not is_routine
            or len(self._branches) >= MOST_BRANCHES
        ):
            raise UnplannableError
        if (
            any(formula_of(n).constant for n in record.buckets)
            or words.replace("None", "").isdigit()
        ):
            raise UnplannableError  # some number was used without being traced
        if self._numbered not in (None, trace.numbered):
            raise UnplannableError
        self._numbered = trace.numbered
        self._scope[name := f"outcome{len(self._branches)}"] = outcome
        problems = {problem.key: problem.tokens for problem in record.problems}
        result = [self._sum(formula_of(number)) for number in record.buckets]
        result += self._sums(record.details), self._sums(problems) if problems else "None", name
        tests = (
            " and ".join([*self._tests(trace), *trace.pinned.values(), *trace.numbered]) or "True"
        )
        self._branches.append(f"if {tests}: return {', '.join(result)}")
        lines = [f"{name} = {_reach(path)}" for path, name in self._names.items()]
        # The shape shows any minus sign, so only the upper bound is left to check.
        lines.append(f"if {' + '.join(self._names.values()) or 0} > {MAX_COUNT}: raise LookupError")
        exec(
            "\n    ".join(["def count(usage):", *lines, *self._branches, "raise LookupError"]),
            self._scope,
        )
        self.count = self._scope["count"]

    def _tests(self, trace: Trace) -> Iterator[str]:
        for formula, relation in dict.fromkeys(trace.conditions):
            least = formula.constant + sum(min(times, 0) * MAX_COUNT for _, times in formula.terms)
            most = formula.constant + sum(max(times, 0) * MAX_COUNT for _, times in formula.terms)
            test = f"{self._sum(formula)} {relation} 0"
            if formula.terms and not {">=": least >= 0, "<=": most <= 0}.get(relation):
                yield test

    def _sums(self, numbers: dict[str, int]) -> str:
        return f"{{{', '.join(f'{k!a}: {self._sum(formula_of(n))}' for k, n in numbers.items())}}}"

    def _sum(self, formula: Formula) -> str:
        terms = [
            f"{'+' if times > 0 else '-'}{self._names.setdefault(path, f'n{len(self._names)}')}"
            for path, times in formula.terms
            for _ in range(abs(times))
        ]
        constant = f"{formula.constant:+}" if formula.constant or not terms else ""
        return ("".join(terms) + constant).removeprefix("+")


def _no_branch(usage: Any) -> Counted:
    raise LookupError


def _reach(path: Any) -> str:
    return "usage" + "".join(f"[{step!a}]" for step in path)
