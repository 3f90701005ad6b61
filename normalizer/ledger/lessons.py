"""Watch the ordinary reader work through one line, and note what its answer depended on."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from normalizer.containers.envelope import label_of
from normalizer.containers.layout import CONTENT_KEYS, fold
from normalizer.containers.request import Request
from normalizer.containers.sequence import Sequence
from normalizer.counting.requests import count
from normalizer.counting.traced import Condition, Formula, Traced, formula_of
from normalizer.dialects.gather import is_token_field, leaves_of
from normalizer.ledger.rows import Tags, kind_of
from normalizer.ledger.totals import Kind

Path = tuple[str | int, ...]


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

    def wrap(self, value: Any, path: Path) -> Any:
        """A copy in which every value is an object of its own, and reports when it is read."""
        copy: Any
        if isinstance(value, dict):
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
        return super().__iter__()

    def __len__(self) -> int:
        self.watch.opened.add(self.path)
        return super().__len__()


def learn(line: Any, tags: Tags) -> tuple[Lesson, tuple[Any, ...], Kind] | None:
    """The lesson of a decoded line, its pinned values and its kind; None if it is not routine."""
    watch, sequence = _Watch(), Sequence()
    requests = sequence.read(watch.wrap(line, ()))
    if sequence.context_uses or len(requests) > 1:
        return None
    outcome, kind = None, Kind()
    free: set[Path] = set()  # read, but free to differ from line to line
    counts: set[Path] = set()
    for request in requests:
        label = label_of(request)
        varying = [value for value in (label.request_id, label.time) if value is not None]
        if request.kin or not request.views or not all(hasattr(v, "path") for v in varying):
            return None
        record = count(request, label=label)
        if record.problems or record.parts:
            return None
        # A tag without a path is true or false, and those are always pinned.
        placed = {name: value.path for name, value in label.tags.items() if hasattr(value, "path")}
        kind = kind_of(record, tags)
        kind = replace(kind, tags=tuple(tag for tag in kind.tags if tag[0] not in placed))
        outcome = Outcome(
            getattr(label.request_id, "path", None),
            getattr(label.time, "path", None),
            tuple(tag for tag in placed.items() if tag[0] in tags),
            tuple(map(formula_of, record.buckets)),
            tuple((name, formula_of(number)) for name, number in record.details.items()),
            request.provisional,
        )
        free |= {value.path for value in varying} | set(placed.values())
    conditions = tuple(dict.fromkeys(watch.conditions))
    for request in requests:
        _sort_usage(request, watch, free, counts)
    parts = list(_parts(line, (), watch))
    pinned = [
        part.path
        for part in parts
        if part.type is bool
        or (part.type in (str, int, float) and part.path in watch.fetched - free - counts)
    ]
    lesson = Lesson(tuple(parts), frozenset(counts), conditions, tuple(pinned), outcome)
    return lesson, tuple(_value_at(line, path) for path in pinned), kind


def _sort_usage(request: Request, watch: _Watch, free: set[Path], counts: set[Path]) -> None:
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
    yield Part(path, type(value), opened, len(value) if opened and isinstance(value, list) else 0)
    if opened:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(inner, (*path, key), watch)


def _value_at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value
