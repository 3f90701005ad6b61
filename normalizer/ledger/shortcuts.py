"""Lessons, compiled into one function that reads routine lines without the ordinary reader.

No rule about tokens is written here. Each formula and condition was recorded from the ordinary
reader, and a line that fits no lesson in every respect is handed back to it.
"""

from collections.abc import Callable, Iterator
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import replace

from normalizer.containers.envelope import clean_tags, seconds
from normalizer.counting.traced import Condition, Formula
from normalizer.dialects.gather import MAX_COUNT
from normalizer.errors import InputError
from normalizer.ledger.lessons import Lesson, Outcome, Part, Path, learn
from normalizer.ledger.rows import PARTITIONS, Kinds, Rare, Row, Tags
from normalizer.ledger.shapes import Shape
from normalizer.ledger.totals import Kind

MOST_LESSONS = 200
LONGEST_EXAMPLE = 100_000  # bytes
_MOST_STEPS = 80  # Python allows 100 levels of indentation

_FUNCTION = """
def run(texts, partitions):
    missed, not_usage = [], 0
    for index, text in enumerate(texts):
        try:
            n0 = decode(text)
{branches}
        except (ValueError, RecursionError):
            pass
        missed.append(index)
    return missed, not_usage
"""
Run = Callable[[list[bytes], list[list[Row]]], tuple[list[int], int]]
Branches = dict[str, "Branches"]


class _KindOf(dict[tuple[Any, ...], int | None]):
    """The number of a line's kind, by its pinned values followed by its tags' values."""

    def __init__(self, shortcuts: "Shortcuts", outcome: Outcome | None) -> None:
        self.shortcuts = shortcuts
        self.tag_names = [name for name, _ in outcome.tags] if outcome else []
        self.taught: dict[tuple[Any, ...], Kind] = {}

    def __missing__(self, values: tuple[Any, ...]) -> int | None:
        pinned = len(values) - len(self.tag_names)
        if (kind := self.taught.get(values[:pinned])) is None:
            return None
        tags = clean_tags(zip(self.tag_names, values[pinned:], strict=True))
        kind = replace(kind, tags=tuple(sorted([*kind.tags, *tags.items()])))
        number = self[values] = self.shortcuts.kinds.number(kind) if kind.dialect else 0
        return number


class Shortcuts:
    def __init__(self, tags: Tags) -> None:
        self.tags = tags
        self.kinds = Kinds()
        self.run: Run = lambda texts, partitions: (list(range(len(texts))), 0)
        self._lessons: dict[Lesson, _KindOf] = {}
        self._shape = Shape()
        self._names: dict[Path, str] = {(): "n0"}

    def report_to(self, kinds: Kinds) -> None:
        self.kinds = kinds
        for kind_of in self._lessons.values():
            kind_of.clear()

    def study(self, texts: list[bytes]) -> bool:
        """Learn from some lines. Returns whether more lines can now be read."""
        learnt = changed = False
        for text in texts:
            try:
                line = msgspec.json.decode(text) if len(text) < LONGEST_EXAMPLE else None
                found = learn(line, self.tags) if isinstance(line, dict) else None
            except (InputError, ValueError, RecursionError):
                continue
            if found and _is_plain(found[0]):
                lesson, pinned, kind = found
                if lesson not in self._lessons and len(self._lessons) < MOST_LESSONS:
                    self._lessons[lesson] = _KindOf(self, lesson.outcome)
                    self._shape.expect(lesson)
                    changed = True
                if lesson in self._lessons:
                    changed |= self._shape.admit(line)
                    learnt |= pinned not in self._lessons[lesson].taught
                    self._lessons[lesson].taught[pinned] = kind
        if changed:
            self._compile()
        return learnt or changed

    def _compile(self) -> None:
        scope: dict[str, Any] = {
            "decode": msgspec.json.Decoder(self._shape.annotation()).decode,
            "UNSET": msgspec.UNSET,
            "PROVISIONAL": Rare(provisional=True),
            **{thing.__name__: thing for thing in (Row, crc32, seconds, msgspec.Struct)},
        }
        branches: Branches = {}
        for number, (lesson, kind_of) in enumerate(self._lessons.items()):
            scope[f"kind_of{number}"] = kind_of
            level = branches
            for step in self._steps(lesson, f"kind_of{number}"):
                level = level.setdefault(step, {})
        exec(_FUNCTION.format(branches="\n".join(_nested(branches, 3))), scope)
        self.run = scope["run"]

    def _steps(self, lesson: Lesson, kind_of: str) -> Iterator[str]:
        """The conditions under which a line fits this lesson, and last the statement to run."""
        parts = {part.path: part for part in lesson.parts}
        for part in lesson.parts:
            if part.opened and (test := self._test_of(part, parts)):
                yield test
        for formula, relation in lesson.conditions:
            if not _goes_without_saying((formula, relation), lesson):
                yield f"{self._sum(formula)} {relation} 0"
        outcome = lesson.outcome
        keys = [*lesson.pinned, *(path for _, path in (outcome.tags if outcome else ()))]
        yield f"(kind := {kind_of}[({''.join(f'{self._at(p)}, ' for p in keys)})]) is not None"
        if outcome is None:
            yield "not_usage += 1; continue"
            return
        identity, partition = "None", "index"
        if outcome.id:
            is_text = parts[outcome.id].type is str
            yield f"(id := {self._at(outcome.id)})"
            identity = "id" if is_text else "str(id)"
            partition = f"crc32({identity}.encode())"
        details = ", ".join(f"{name!r}: {self._sum(formula)}" for name, formula in outcome.details)
        fields = [
            identity,
            "kind",
            f"seconds({self._at(outcome.time)})" if outcome.time else "None",
        ]
        fields += map(self._sum, outcome.buckets)
        fields += [f"{{{details}}}" if details else "None", *["PROVISIONAL"] * outcome.provisional]
        yield f"partitions[{partition} % {PARTITIONS}].append(Row({', '.join(fields)})); continue"

    def _test_of(self, whole: Part, parts: dict[Path, Part]) -> str:
        """That an object has just the same keys, or a list the same length, and the same types."""
        name = self._names.setdefault(whole.path, f"n{len(self._names)}")
        tests = [f"({name} := {self._at(whole.path)}) is not None"] if whole.path else []
        keys: list[str | int] = [*self._shape.at(whole.path).fields]
        if whole.type is list:
            tests.append(f"len({name}) == {whole.length}")
            keys = [*range(whole.length)]
        # What is present comes first, since that tells lessons apart soonest.
        for key in sorted(keys, key=lambda key: (*whole.path, key) not in parts):
            path = (*whole.path, key)
            value, part = self._at(path), parts.get(path)
            if part is None:
                tests.append(f"{value} is UNSET")
            elif part.type is type(None):
                tests.append(f"{value} is None")
            elif part.type is None or len(self._shape.at(path).types) == 1:
                tests.append(f"{value} is not UNSET")
            elif part.type is dict:
                tests.append(f"isinstance({value}, Struct)")
            else:
                tests.append(f"type({value}) is {part.type.__name__}")
        return " and ".join(tests)

    def _at(self, path: Any) -> str:
        parent, key = self._names[path[:-1]], path[-1]
        return (
            f"{parent}[{key}]"
            if isinstance(key, int)
            else f"{parent}.{self._shape.at(path).attribute}"
        )

    def _sum(self, formula: Formula) -> str:
        terms = [
            f"{'+' if times > 0 else '-'} {self._at(path)} "
            for path, times in formula.terms
            for _ in range(abs(times))
        ]
        constant = f"{formula.constant:+}" if formula.constant or not terms else ""
        return ("".join(terms) + constant).removeprefix("+")


def _is_plain(lesson: Lesson) -> bool:
    """Small enough to compile, and with keys that a Struct can be given."""
    steps = sum(part.opened for part in lesson.parts)
    steps += sum(not _goes_without_saying(condition, lesson) for condition in lesson.conditions)
    keys = "".join(str(part.path[-1]) for part in lesson.parts[1:])
    return (
        steps < _MOST_STEPS
        and len(lesson.parts) < 300
        and keys.isprintable()
        and not {'"', "\\"} & set(keys)
    )


def _goes_without_saying(condition: Condition, lesson: Lesson) -> bool:
    """Whether the decoder's bounds on counts, or `seconds` on a time, already make sure of it."""
    formula, relation = condition
    paths = {path for path, _ in formula.terms}
    if lesson.outcome and paths == {lesson.outcome.time}:
        return True
    if not paths <= lesson.counts:
        return False
    least = formula.constant + sum(min(times, 0) * MAX_COUNT for _, times in formula.terms)
    most = formula.constant + sum(max(times, 0) * MAX_COUNT for _, times in formula.terms)
    return not paths or {">=": least >= 0, "<=": most <= 0}.get(relation, False)


def _nested(branches: Branches, depth: int) -> Iterator[str]:
    for step, below in branches.items():
        yield "    " * depth + (f"if {step}:" if below else step)
        yield from _nested(below, depth + 1)
