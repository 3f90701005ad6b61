"""A lesson as Python source. Only numbers and quoted keys ever go from a line into the source."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from normalizer.counting.gather import MAX_COUNT
from normalizer.counting.lessons import Lesson, Outcome, Path
from normalizer.counting.traced import Condition, Formula

Reach = Callable[[Any], str]  # the expression for the value at a path


def conditions(lesson: Lesson, at: Reach) -> Iterator[str]:
    """What must hold of a line's numbers, given that each count is within bounds."""
    for formula, relation in lesson.conditions:
        if not _goes_without_saying((formula, relation), lesson):
            yield f"{_sum(formula, at)} {relation} 0"


def buckets(outcome: Outcome, at: Reach) -> str:
    return ", ".join(_sum(formula, at) for formula in outcome.buckets)


def details(outcome: Outcome, at: Reach) -> str:
    return "{" + ", ".join(f"{name!r}: {_sum(sum_, at)}" for name, sum_ in outcome.details) + "}"


def problems(outcome: Outcome, at: Reach) -> str:
    return f"({''.join(f'({key!r}, {_sum(sum_, at)}), ' for key, sum_ in outcome.problems)})"


def values(paths: Iterable[Path], at: Reach) -> str:
    return f"({''.join(f'{at(path)}, ' for path in paths)})"


def _sum(formula: Formula, at: Reach) -> str:
    terms = [
        f"{'+' if times > 0 else '-'} {at(path)} "
        for path, times in formula.terms
        for _ in range(abs(times))
    ]
    constant = f"{formula.constant:+}" if formula.constant or not terms else ""
    return ("".join(terms) + constant).removeprefix("+")


def _goes_without_saying(condition: Condition, lesson: Lesson) -> bool:
    """Whether the bounds on counts, or `seconds` on a time, already make sure of it."""
    formula, relation = condition
    paths = {path for path, _ in formula.terms}
    if lesson.outcome and paths == {lesson.outcome.time}:
        return True
    if not paths <= lesson.counts:
        return False
    least = formula.constant + sum(min(times, 0) * MAX_COUNT for _, times in formula.terms)
    most = formula.constant + sum(max(times, 0) * MAX_COUNT for _, times in formula.terms)
    return not paths or {">=": least >= 0, "<=": most <= 0}.get(relation, False)
