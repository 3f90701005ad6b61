"""Shortcuts for a program that normalizes reply after reply of the same shape.

Each is compiled from a lesson, so it holds no rule of its own. A reply that it does not fit in
every respect goes to the ordinary reader.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from normalizer.containers.tags import clean_tags
from normalizer.containers.times import moment_of
from normalizer.counting import lesson_code
from normalizer.counting.gather import MAX_COUNT
from normalizer.counting.lessons import Lesson, Outcome, learn
from normalizer.record import Usage

CALLS_PER_LESSON = 50  # about what one costs
MOST_LESSONS = 24

_FUNCTION = """
def shortcut(n0):
    try:
        if {tests} and (like := taught.get({pinned})):
            return Usage({fields})
    except (KeyError, ValueError):
        pass
"""
_LIKE = ("dialect", "provider", "model", "service_tier", "region", "beside", "summed")


class Habits:
    """The shortcuts for replies with one set of top-level keys, and one provider and model."""

    def __init__(self, provider: str | None, model: str | None) -> None:
        self.provider, self.model = provider, model
        self._shortcuts: list[Callable[[Any], Usage | None]] = []
        self._taught: dict[Lesson, dict[tuple[Any, ...], Usage]] = {}
        self._misses, self._patience = 0, CALLS_PER_LESSON

    def recall(self, reply: dict[str, Any]) -> Usage | None:
        """The record, if a shortcut fits. Every so often, a reply that none fits is studied."""
        for shortcut in self._shortcuts:
            if record := shortcut(reply):
                return record
        self._misses += 1
        if self._misses >= self._patience:
            self._misses = 0
            if not self._study(reply):
                self._patience *= 2
        return None

    def _study(self, reply: dict[str, Any]) -> bool:
        if not (found := learn(reply, self.provider, self.model)):
            return False
        lesson, pinned, record = found
        outcome = lesson.outcome
        if (
            record is None
            or outcome is None
            or outcome.raw is None
            or outcome.provisional
            or record.problems
        ):
            return False
        if lesson not in self._taught:
            if len(self._taught) >= MOST_LESSONS:
                return False
            self._taught[lesson] = {}
            self._shortcuts.append(_compiled(lesson, outcome, self._taught[lesson]))
        taught = self._taught[lesson]
        if len(taught) < 1_000:
            taught[pinned] = Usage(tags=record.tags, **{key: getattr(record, key) for key in _LIKE})
        return pinned in taught


@lru_cache(maxsize=512)
def habits_for(keys: tuple[str, ...], provider: str | None, model: str | None) -> Habits:
    return Habits(provider, model)


def _compiled(lesson: Lesson, outcome: Outcome, taught: object) -> Callable[[Any], Usage | None]:
    names = {part.path: f"n{index}" for index, part in enumerate(lesson.parts)}
    at = names.__getitem__
    tests = [*_layout_tests(lesson, at), *lesson_code.conditions(lesson, at)]
    fields = [lesson_code.buckets(outcome, at), lesson_code.details(outcome, at)]
    fields += [f"raw={at(outcome.raw or ())}", *(f"{key}=like.{key}" for key in _LIKE)]
    if outcome.id:
        tests.append(at(outcome.id))
        fields.append(f"request_id=str({at(outcome.id)})")
    if outcome.time:
        tests.append(f"(moment := moment_of({at(outcome.time)}))")
        fields.append("timestamp=moment[0], date_only=moment[1]")
    if outcome.siblings:
        fields.append(f"siblings={{{', '.join(f'{k!r}: {at(p)}' for k, p in outcome.siblings)}}}")
    tags = "".join(f"({name!r}, {at(path)}), " for name, path in outcome.tags)
    fields.append(f"tags=like.tags | clean_tags(({tags}))" if tags else "tags=like.tags.copy()")
    scope: dict[str, Any] = {"taught": taught}
    scope |= {thing.__name__: thing for thing in (Usage, moment_of, clean_tags, type(None))}
    pinned = lesson_code.values(lesson.pinned, at)
    exec(
        _FUNCTION.format(tests=" and ".join(tests), pinned=pinned, fields=", ".join(fields)), scope
    )
    shortcut: Callable[[Any], Usage | None] = scope["shortcut"]
    return shortcut


def _layout_tests(lesson: Lesson, at: lesson_code.Reach) -> Iterator[str]:
    """That a reply has just the lesson's keys, lengths and types. Names each value on the way."""
    yield f"len(n0) == {lesson.parts[0].length}"
    for part in lesson.parts[1:]:
        name, parent, key = at(part.path), at(part.path[:-1]), part.path[-1]
        if part.type is None:
            yield f"{key!r} in {parent}"
            continue
        yield f"type({name} := {parent}[{key!r}]) is {part.type.__name__}"
        if part.opened:
            yield f"len({name}) == {part.length}"
        elif part.path in lesson.counts:
            yield f"0 <= {name} <= {MAX_COUNT}"
