"""Watch the ordinary reader work through one line, and note what its answer depended on."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import getitem
from typing import Any

from msgspec import Struct

from normalizer.containers.envelope import label_of
from normalizer.containers.layout import CONTENT_KEYS, fold
from normalizer.containers.request import Request
from normalizer.containers.sequence import Sequence
from normalizer.counting.gather import is_token_field, leaves_of
from normalizer.counting.requests import count
from normalizer.counting.traced import Condition, Formula, Traced, formula_of
from normalizer.errors import InputError
from normalizer.reading.objects import SCALARS
from normalizer.record import Usage

Path = tuple[str | int, ...]
MOST_VALUES = 1_000
# Findings that can be on every line of a log, and whose tokens are a plain sum of fields.
_ROUTINE = (
    *("unknown-field", "total-gap", "gap-read-as-reasoning", "settled-by-total"),
    *("cache-undecided", "reasoning-undecided", "unusual-reading", "outside-buckets"),
)
_JSON_TYPES = (dict, list, str, int, float, bool, type(None))


class _NotRoutineError(Exception): ...


class Part(Struct, frozen=True):
    """One value in a line. `opened` objects and lists had their insides looked at."""

    path: Path
    type: type | None  # None: content, which nothing reads
    opened: bool = False
    length: int = 0


class Outcome(Struct, frozen=True):
    """How to get a request's row from a line."""

    id: Path | None
    time: Path | None
    tags: tuple[tuple[str, Path], ...]
    buckets: tuple[Formula, ...]
    details: tuple[tuple[str, Formula], ...]
    provisional: bool
    problems: tuple[tuple[str, Formula], ...]  # each one's key and tokens
    raw: Path | None
    siblings: tuple[tuple[str, Path], ...]


class Lesson(Struct, frozen=True):
    """Any line with these parts, which meets the conditions, has this outcome.

    That holds only for the same values at the `pinned` paths, such as the model and the tier.
    """

    parts: tuple[Part, ...]
    counts: frozenset[Path]
    conditions: tuple[Condition, ...]
    pinned: tuple[Path, ...]
    outcome: Outcome | None  # None: the line is not usage


class _Watch:
    def __init__(self) -> None:
        self.fetched: set[Path] = set()
        self.opened: set[Path] = set()
        self.conditions: list[Condition] = []
        self.values = 0

    def wrap(self, value: Any, path: Path) -> Any:
        """A copy in which every value is an object of its own, and reports when it is read."""
        self.values += 1
        if self.values > MOST_VALUES or len(path) > 20 or type(value) not in _JSON_TYPES:
            raise _NotRoutineError
        copy: Any
        if isinstance(value, dict):
            if not all(type(key) is str for key in value):
                raise _NotRoutineError
            copy = _Dict({key: self.wrap(inner, (*path, key)) for key, inner in value.items()})
        elif isinstance(value, list):
            copy = _List(self.wrap(inner, (*path, index)) for index, inner in enumerate(value))
        elif value is None or isinstance(value, bool):
            return value
        elif isinstance(value, int):
            copy = Traced.at(path, value, self.conditions)
        else:
            copy = _Str(value) if isinstance(value, str) else _Float(value)
        copy.watch, copy.path = self, path
        return copy


class _Watched:
    watch: _Watch
    path: Path


class _Str(str, _Watched): ...


class _Float(float, _Watched): ...


class _Dict(dict[str, Any], _Watched):
    def __getitem__(self, key: str) -> Any:
        self.watch.fetched.add((*self.path, key))
        self.watch.opened.add(self.path)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        if key in self:
            return self[key]
        return default

    def __contains__(self, key: object) -> bool:
        self.watch.opened.add(self.path)
        return super().__contains__(key)

    def __iter__(self) -> Iterator[str]:
        self.watch.opened.add(self.path)
        return super().__iter__()

    def __len__(self) -> int:
        self.watch.opened.add(self.path)
        return super().__len__()

    def items(self) -> Any:
        self.watch.opened.add(self.path)
        return super().items()


class _List(list[Any], _Watched):
    def __iter__(self) -> Iterator[Any]:
        self.watch.opened.add(self.path)
        self.watch.fetched.update((*self.path, index) for index in range(len(self)))
        return super().__iter__()

    def __len__(self) -> int:
        self.watch.opened.add(self.path)
        return super().__len__()


def learn(
    line: dict[str, Any], provider: str | None = None, model: str | None = None
) -> tuple[Lesson, tuple[Any, ...], Usage | None] | None:
    """A line's lesson, pinned values and record, less the tags that the lesson places.

    None if the line is not routine: it has a rare finding, several requests, or depends on others.
    """
    watch, sequence = _Watch(), Sequence()
    outcome = record = None
    try:
        requests = sequence.read(watch.wrap(line, ()))
        if sequence.context_uses or len(requests) > 1:
            return None
        for request in requests:
            outcome, record = _outcome(request, provider, model)
    except (_NotRoutineError, InputError):
        return None
    conditions = tuple(dict.fromkeys(watch.conditions))
    free: set[Path | None] = set()  # read, but free to differ from line to line
    counts: set[Path] = set()
    if outcome:
        free |= {outcome.id, outcome.time}
        _sort_usage(requests[0], watch, free, counts)
    parts = tuple(_parts(line, (), watch))
    matter = watch.fetched - free - counts
    pinned = tuple(
        part.path
        for part in parts
        if part.type is bool or (part.type in SCALARS and part.path in matter)
    )
    lesson = Lesson(parts, frozenset(counts), conditions, pinned, outcome)
    step: Callable[[Any, Any], Any] = getitem
    return lesson, tuple(reduce(step, path, line) for path in pinned), record


def _outcome(request: Request, provider: str | None, model: str | None) -> tuple[Outcome, Usage]:
    if request.kin or not request.views:
        raise _NotRoutineError
    label = label_of(request, model)
    record = count(request, provider, label=label)
    if record.parts or record.headline or any(p.code not in _ROUTINE for p in record.problems):
        raise _NotRoutineError
    # A tag without a path is true or false, and those are always pinned.
    tags = {name: value.path for name, value in label.tags.items() if hasattr(value, "path")}
    record.tags = {name: text for name, text in record.tags.items() if name not in tags}
    outcome = Outcome(
        _path_of(label.request_id) if label.request_id else None,
        None if label.time is None else _path_of(label.time),
        tuple(tags.items()),
        tuple(map(formula_of, record.buckets)),
        tuple((name, formula_of(number)) for name, number in record.details.items()),
        request.provisional,
        tuple({problem.key: formula_of(problem.tokens) for problem in record.problems}.items()),
        getattr(record.raw, "path", None),
        tuple((name, _path_of(value)) for name, value in record.siblings.items()),
    )
    return outcome, record


def _path_of(value: Any) -> Path:
    if not hasattr(value, "path"):  # it was put together, not found
        raise _NotRoutineError
    path: Path = value.path
    return path


def _sort_usage(request: Request, watch: _Watch, free: set[Path | None], counts: set[Path]) -> None:
    """Within a usage object, whole numbers are traced, and whatever else matters is pinned."""
    for view in request.views:
        for path, field, value in leaves_of(view.usage | view.siblings, view.dialect):
            role = field.role if field else "unknown" if is_token_field(path) else "other"
            for leaf in _leaves(value, role not in ("subset", "other")):
                watch.fetched.add(leaf.path)
                if role in ("subset", "other"):
                    free.add(leaf.path)
                elif isinstance(leaf, int) and role not in ("tier", "speed", "region"):
                    counts.add(leaf.path)


def _leaves(value: Any, deep: bool) -> Iterator[_Watched]:
    if hasattr(value, "path"):
        yield value
    if deep and isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner, deep)


def _parts(value: Any, path: Path, watch: _Watch) -> Iterator[Part]:
    opened = path in watch.opened
    if path and not opened and path not in watch.fetched and fold(path[-1]) in CONTENT_KEYS:
        yield Part(path, None)
        return
    yield Part(path, type(value), opened, len(value) if opened else 0)
    if opened:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(inner, (*path, key), watch)
