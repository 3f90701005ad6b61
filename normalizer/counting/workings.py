"""The arithmetic from a provider's fields to each bucket, recorded from the counting itself."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from normalizer.counting.buckets import settle, state
from normalizer.counting.placing import Choice
from normalizer.counting.traced import Traced, formula_of
from normalizer.counting.views import View, count_views
from normalizer.counts import BUCKETS
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.record import Usage

MOST_TERMS = 300


class Term(Struct, frozen=True):
    path: str
    value: int
    times: int  # negative where it is subtracted


Workings = dict[str, list[Term]]


def workings(record: Usage) -> Workings | None:
    """The terms of each bucket and total. None if too many, or if they are in several objects."""
    if record.dialect not in DIALECTS:
        return None
    # Where the text could not decide, the record shows what was chosen.
    choice = Choice(
        *("inside" if x else "beside" for x in (record.cache_inside, record.reasoning_inside))
    )
    values: dict[Any, int] = {}

    def trace(value: Any, path: str) -> Any:
        if isinstance(value, dict):
            return {key: trace(inner, f"{path}.{key}") for key, inner in value.items()}
        if isinstance(value, list):
            return [trace(inner, f"{path}[{index}]") for index, inner in enumerate(value)]
        if value is not None and not isinstance(value, bool):
            with suppress(ValueError, OverflowError):
                if (number := float(str(value).replace(",", ""))).is_integer():
                    values[path[1:]] = int(number)
                    return Traced.at(path[1:], int(number), [])
        return value

    view = View(DIALECTS[record.dialect], trace(record.raw, ""), trace(record.siblings, ""))
    if len(values) > MOST_TERMS:
        return None
    again = count_views([view], provider=record.provider, choice=choice)
    if again.buckets != record.buckets:
        return None
    figures = {name: again.clamped.get(name, getattr(again, name)) for name in BUCKETS}
    # Passes may leave out a zero that the top level states.
    top = settle(state(view.usage, view.dialect), record.provider, choice)
    for name in BUCKETS:
        if not formula_of(figures[name]).terms and not getattr(top, name):
            figures[name] = getattr(top, name)
    figures |= {"input": again.total_input, "output": again.total_output, "total": again.total}
    return {
        name: [Term(str(path), values[path], times) for path, times in formula_of(figure).terms]
        for name, figure in figures.items()
    }


def short_name(path: str) -> str:
    head, _, last = path.rpartition(".")
    return last if head.lower().endswith("details") and "[" not in head else path


def recipe(terms: list[Term], figure: str) -> str:
    """How to get a figure from the fields. It comes from the counting itself, so it is true."""
    shown = [term for term in terms if term.value] or terms[:1]
    added, taken = ([t.path for t in shown if (t.times > 0) == sign] for sign in (True, False))
    if not added or len(shown) > 8:
        return ""
    if not shown[1:]:
        return f"Use {added[0]} alone as the {figure}."
    if not taken:
        return f"For the {figure}, add {', '.join(added[:-1])} and {added[-1]}, once each."
    return f"The {figure} is {' − '.join([' + '.join(added), *taken])}."
