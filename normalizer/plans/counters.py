"""The counting of one shape of usage object, compiled from what `Traced` recorded of it."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from normalizer.counting.gather import MAX_COUNT, is_token_field, leaves_of
from normalizer.counting.traced import Condition, Formula, Traced, formula_of
from normalizer.counting.views import View
from normalizer.formats.paths import KeyPath
from normalizer.plans.needs import UnplannableError
from normalizer.record import Usage

MOST_BRANCHES = 48
_MOST_VALUES = 200
QUOTE = ord('"')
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
    states_cost: bool = False


# The five buckets, the details, the problems and the outcome.
Counted = tuple[int, int, int, int, int, dict[str, int], dict[str, int] | None, Outcome]


class _Word(str):
    """A string that is an object of its own."""


class Trace:
    """One run of the counting. Only numbers and quoted words go from a line into the source."""

    def __init__(self) -> None:
        self.conditions: list[Condition] = []
        self.pinned: dict[int, str] = {}  # tests on the words and fractions, by their `id()`
        self.guards: list[str] = []  # what the shape cannot say
        self.reach: dict[KeyPath, str] = {(): "usage"}  # each value, in the decoded shape

    def wrap(self, value: Any, path: KeyPath) -> Any:
        if len(self.reach) > _MOST_VALUES or path[-1:] == ("model",):
            raise UnplannableError
        here = self.reach[path]
        if isinstance(value, dict):
            self.reach |= {(*path, key): f"{here}.f{n}" for n, key in enumerate(sorted(value))}
            return {key: self.wrap(inner, (*path, key)) for key, inner in value.items()}
        if isinstance(value, list):
            self.reach |= {(*path, n): f"{here}[{n}]" for n in range(len(value))}
            return [self.wrap(inner, (*path, index)) for index, inner in enumerate(value)]
        if type(value) is int:
            return Traced.at(path, value, self.conditions)
        if type(value) is bool:
            self.guards.append(f"{here} is {value}")
        elif type(value) is float:
            self.guards.append(f"type({here}) is float and {here} >= 0")
        may_count = type(value) is float and (value.is_integer() or is_token_field(str(path[1:])))
        if may_count or type(value) is str:
            test = f"{here} == {value!a}"
            self.pinned[id(value := _Word(value) if type(value) is str else value + 0.0)] = test
        return value

    def release(self, views: list[View]) -> None:
        """A field that nothing reads, such as a timing or a price, may have any value."""
        for view in views:
            for path, field, value in leaves_of(view.usage, view.dialect):
                if field.role in ("other", "subset") if field else not is_token_field(path):
                    self.pinned.pop(id(value), None)


def _shape_of(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, _shape_of(inner)) for key, inner in value.items())
    return tuple(map(_shape_of, value)) if isinstance(value, list) else type(value)


def _type_of(shape: Any) -> Any:
    """Only a usage object with just these keys and types decodes as it."""
    if isinstance(shape, frozenset):
        fields = sorted(shape, key=itemgetter(0))
        return msgspec.defstruct(
            "Shape",
            [(f"f{n}", _type_of(inner)) for n, (_, inner) in enumerate(fields)],
            rename={f"f{n}": key for n, (key, _) in enumerate(fields)},
            forbid_unknown_fields=True,
            gc=False,
        )
    if isinstance(shape, tuple):
        return tuple[*map(_type_of, shape)]  # type: ignore[misc]
    return {int: Annotated[int, msgspec.Meta(ge=0)], float: int | float}.get(shape, shape)


class Counters(dict[int, Callable[[bytes], Counted]]):
    """By the number of quotes in a usage object's JSON, which tells most shapes apart."""

    def __init__(self) -> None:
        self._by_shape: dict[tuple[int, Any], Counter] = {}

    def add(self, text: bytes, trace: Trace, outcome: Outcome) -> None:
        key = text.count(QUOTE), _shape_of(msgspec.json.decode(text))
        if not (counter := self._by_shape.get(key)):
            counter = Counter(key[1])
        counter.add(trace, outcome)
        self._by_shape[key] = counter
        count: Any = _no_branch
        for one in [c for (quotes, _), c in self._by_shape.items() if quotes == key[0]][::-1]:
            one.scope["otherwise"], count = count, one.scope["count"]
        self[key[0]] = count


class Counter:
    def __init__(self, shape: Any) -> None:
        self.scope: dict[str, Any] = {"decode": msgspec.json.Decoder(_type_of(shape)).decode}
        self.scope["otherwise"] = _no_branch
        self._branches: list[str] = []
        self._names: dict[Any, str] = {}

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
        self.scope[name := f"outcome{len(self._branches)}"] = outcome
        problems = {problem.key: problem.tokens for problem in record.problems}
        result = [self._sum(formula_of(number)) for number in record.buckets]
        result += self._sums(record.details), self._sums(problems) if problems else "None", name
        tests = " and ".join([*self._tests(trace), *trace.pinned.values(), *trace.guards])
        self._branches.append(f"if {tests or True}: return {', '.join(result)}")
        lines = [
            "def count(text):",
            "try: usage = decode(text)",
            "except ValueError: return otherwise(text)",
            *(f"{name} = {trace.reach[path]}" for path, name in self._names.items()),
            f"if {' + '.join(self._names.values()) or 0} > {MAX_COUNT}: raise LookupError",
            *self._branches,
            "return otherwise(text)",
        ]
        exec("\n    ".join(lines), self.scope)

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


def _no_branch(text: bytes) -> Counted:
    raise LookupError
