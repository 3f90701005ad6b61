"""Lessons, compiled into one function that reads routine lines without the ordinary reader.

No rule about tokens is written here. Each formula and condition was recorded from the ordinary
reader, and a line that fits no lesson in every respect is handed back to it.
"""

from collections.abc import Callable, Iterator
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import replace

from normalizer.containers.known import is_only_a_tag
from normalizer.containers.tags import clean_tags
from normalizer.containers.times import seconds
from normalizer.counting import lesson_code
from normalizer.counting.lessons import Lesson, Part, Path, learn
from normalizer.ledger.rows import PARTITIONS, Kinds, Row, Tags, kind_of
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


class _KindOf(dict[tuple[Any, ...], bytes | None]):
    """The mark of a line's kind, by its pinned values followed by its tags' values."""

    def __init__(self, shortcuts: "Shortcuts", tags: list[tuple[str, Path]]) -> None:
        self.shortcuts, self.tags = shortcuts, tags
        # The kind, or None for a line that is not usage; and whether the line has any tag at all.
        self.taught: dict[tuple[Any, ...], tuple[Kind | None, bool]] = {}

    def __missing__(self, values: tuple[Any, ...]) -> bytes | None:
        pinned = len(values) - len(self.tags)
        if values[:pinned] not in self.taught:
            return None
        mark = b""
        kind, is_tagged = self.taught[values[:pinned]]
        if kind:
            tags = clean_tags(zip(dict(self.tags), values[pinned:], strict=True))
            kind = replace(kind, tags=tuple(sorted([*kind.tags, *tags.items()])))
            mark = self.shortcuts.kinds.mark(kind, is_tagged)
        self[values] = mark
        return mark


class Shortcuts:
    def __init__(self, tags: Tags) -> None:
        self.tags = tags
        self.kinds = Kinds()
        self.placed: set[str] = set()  # findings whose places the ordinary reader has noted
        self.run: Run = lambda texts, partitions: (list(range(len(texts))), 0)
        self._lessons: dict[Lesson, _KindOf] = {}
        self._shape = Shape()
        self._names: dict[Path, str] = {(): "n0"}

    def report_to(self, kinds: Kinds) -> None:
        self.kinds = kinds
        self.placed.clear()
        for marks in self._lessons.values():
            marks.clear()

    def study(self, texts: list[bytes]) -> bool:
        """Learn from some lines. Returns whether more lines can now be read."""
        learnt = changed = False
        for text in texts:
            try:
                line = msgspec.json.decode(text) if len(text) < LONGEST_EXAMPLE else None
            except (ValueError, RecursionError):
                continue
            if not isinstance(line, dict) or not (found := learn(line)):
                continue
            whole, pinned, record = found
            if not self._shape.has_room_for(whole):
                continue
            lesson = _without_idle_tags(whole, self.tags)
            if lesson not in self._lessons:
                if len(self._lessons) >= MOST_LESSONS or not _is_plain(lesson):
                    continue
                tags = lesson.outcome.tags if lesson.outcome else ()
                self._lessons[lesson] = _KindOf(self, [tag for tag in tags if tag[0] in self.tags])
                changed = True
            self._shape.expect(whole)
            changed |= self._shape.admit(line)
            taught = self._lessons[lesson].taught
            learnt |= pinned not in taught
            is_tagged = bool(record and lesson.outcome and (record.tags or lesson.outcome.tags))
            taught[pinned] = kind_of(record, self.tags) if record else None, is_tagged
        if changed:
            self._compile()
        return learnt or changed

    def _compile(self) -> None:
        scope: dict[str, Any] = {
            "decode": msgspec.json.Decoder(self._shape.annotation()).decode,
            "UNSET": msgspec.UNSET,
            "placed": self.placed,
            **{thing.__name__: thing for thing in (crc32, seconds, msgspec.Struct)},
        }
        branches: Branches = {}
        for number, (lesson, marks) in enumerate(self._lessons.items()):
            scope[f"kinds{number}"] = marks
            level = branches
            for step in self._steps(lesson, f"kinds{number}"):
                level = level.setdefault(step, {})
        exec(_FUNCTION.format(branches="\n".join(_nested(branches, 3))), scope)
        self.run = scope["run"]

    def _steps(self, lesson: Lesson, kinds: str) -> Iterator[str]:
        """The conditions under which a line fits this lesson, and last the statement to run."""
        parts = {part.path: part for part in lesson.parts}
        for part in lesson.parts:
            if part.opened and (test := self._test_of(part, parts, lesson)):
                yield test
        yield from lesson_code.conditions(lesson, self._at)
        keys = [*lesson.pinned, *(path for _, path in self._lessons[lesson].tags)]
        yield f"(kind := {kinds}[{lesson_code.values(keys, self._at)}]) is not None"
        if (outcome := lesson.outcome) is None:
            yield "not_usage += 1; continue"
            return
        identity, partition = "None", "index"
        if outcome.id:
            yield f"(id := {self._at(outcome.id)})"
            identity = "id" if parts[outcome.id].type is str else "str(id)"
            partition = f"crc32({identity}.encode())"  # partition_of, without the call
        fields = [
            identity,
            "kind",
            f"seconds({self._at(outcome.time)})" if outcome.time else "None",
        ]
        fields.append(lesson_code.buckets(outcome, self._at))
        is_rare = outcome.provisional or outcome.problems
        if outcome.details or is_rare:
            fields.append(lesson_code.details(outcome, self._at) if outcome.details else "None")
        if is_rare:
            fields.append(f"({outcome.provisional}, {lesson_code.problems(outcome, self._at)})")
        for key, _ in outcome.problems:
            yield f"{key!r} in placed"
        # A tuple packs exactly as a Row does, and is quicker to make.
        yield f"partitions[{partition} % {PARTITIONS}].append(({', '.join(fields)})); continue"

    def _test_of(self, whole: Part, parts: dict[Path, Part], lesson: Lesson) -> str:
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
                is_plain = self._shape.at(path).types <= {str, int, float, type(None)}
                if not (is_plain and _is_idle(path, lesson, self.tags)):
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


def _is_idle(path: Path, lesson: Lesson, tags: Tags) -> bool:
    """Whether a plain value here could only be an unwanted tag, on a line that has tags."""
    key = path[-1]
    if tags.all_but or not (lesson.outcome and lesson.outcome.tags and isinstance(key, str)):
        return False
    in_usage = any(path[: len(count) - 1] == count[:-1] for count in lesson.counts)
    is_wanted = any(name.endswith(key) for name in tags.names)
    return is_only_a_tag(key) and not (in_usage or is_wanted or path in lesson.pinned)


def _without_idle_tags(lesson: Lesson, tags: Tags) -> Lesson:
    """Else ten optional tags would need a thousand lessons. The first stays: the line has tags."""
    if lesson.outcome is None:
        return lesson
    idle = {path for _, path in lesson.outcome.tags[1:] if _is_idle(path, lesson, tags)}
    kept = tuple(tag for tag in lesson.outcome.tags if tag[1] not in idle)
    parts = tuple(
        replace(part, length=0) if part.type is dict else part
        for part in lesson.parts
        if part.path not in idle
    )
    return replace(lesson, parts=parts, outcome=replace(lesson.outcome, tags=kept))


def _is_plain(lesson: Lesson) -> bool:
    """Small enough to compile, and with keys that a Struct can be given."""
    steps = sum(part.opened for part in lesson.parts)
    steps += len([*lesson_code.conditions(lesson, str)])
    keys = "".join(str(part.path[-1]) for part in lesson.parts[1:])
    return (
        steps < _MOST_STEPS
        and len(lesson.parts) < 300
        and keys.isprintable()
        and not {'"', "\\"} & set(keys)
    )


def _nested(branches: Branches, depth: int) -> Iterator[str]:
    for step, below in branches.items():
        yield "    " * depth + (f"if {step}:" if below else step)
        yield from _nested(below, depth + 1)
