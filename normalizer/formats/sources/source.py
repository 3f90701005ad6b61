"""The shape of a source. Paths and conditions are in the language of formats/paths.py."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct, ValidationError, convert

from normalizer.errors import InputError
from normalizer.formats.paths import Node, holds

Meaning = Literal[
    "call",
    "copy",  # repeats a call, and counts only if the call itself is absent
    "replay",  # the same, but its counts may be other than the call's
    "snapshot",  # a call before it finished
    "running",  # a total that each later one restates
    "sum",  # a total of some calls, which no other total covers
    "context",  # its facts hold for the lines after it, or for the spans below it
    "unbilled",  # a span below which no provider was asked
    "nothing",
]
WITHOUT_COUNTS = ("context", "unbilled")
NO_COUNTS = "A call has no counts, as when it is cancelled, so it is missing from the totals."
Fact = Literal[
    "id",
    "link",  # a further id
    "time",
    "model",
    "served_model",
    "provider",
    "tier",
    "speed",
    "region",
    "session",
    "parent_session",  # whose calls and totals this session may repeat
    "project",
    "cost",  # as the source states it
    "requests",  # how many calls a total covers
    "own",  # of a running total: the tokens that are known not to be a parent session's
    "trace",
    "span",
    "parent",
]
# A fact's path. `a|b` takes the first that is there, `a+b` joins values, and `=x` is the word x.
Facts = dict[Fact, str]


class Line(Struct, frozen=True, eq=False):
    """One kind of line. It fits if its condition holds and the counts that it points to exist."""

    meaning: Meaning
    when: str = ""
    usage: str = ""  # the path of a usage object
    counts: dict[str, str] = {}  # or the path of each count, by its name in `dialect`
    within: str | None = None  # or the path of any provider's reply, in any wrapper
    also: str = ""  # the path of a usage object that should be no larger. If it is, it wins
    dialect: str = ""  # by default, the usage object's keys tell
    facts: Facts = {}  # besides the source's own
    each: str = ""  # an object with one entry for each model. `./` in a path is that entry
    since_last: bool = False  # the usage is a running total, and the call is what it grew by
    like_last: Facts = {}  # paths in the last call's line, unless a context has come since
    blanked: tuple[str, ...] = ()  # if these counts are all 0, the line is a copy that was emptied
    topic: str = ""  # context passes only between lines that have the same value here
    complete: bool = False  # a total that stands in for whatever its calls leave out
    outside_totals: bool = False  # a call that its source's totals leave out
    channel: str = ""  # where a source has several, each of which states every call
    warning: str = ""  # what these counts are known to leave out, or why there are none
    code: str = "lower-bound"  # of that warning, where there are counts


class Folder(Struct, frozen=True):
    """One that an agent keeps for itself."""

    setting: str  # the variable that can move `base`
    base: str  # under the home
    name: str  # under the base
    logs: tuple[str, ...]  # patterns for the paths of its logs, among its other files


class Source(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    name: str
    title: str
    checked: str  # the version, or the other evidence, that it was checked against
    lines: tuple[Line, ...] = ()  # the first that fits wins
    # Any one condition identifies it. Without signs, it is known only by its lines' conditions.
    signs: tuple[str, ...] = ()
    # Every line of its files is its own, so counts on a line of no known kind are not added.
    owns_files: bool = True
    facts: Facts = {}
    tags: str = ""  # paths of values that are tags; `a/*` is every field that may be one
    agent: str = ""  # the coding agent that writes it
    folders: tuple[Folder, ...] = ()  # where it lies
    # The objects that an object only carries, or None. Each is read as if it stood alone.
    unpack: Callable[[Any], Iterable[Node] | None] | None = None
    schema: Any = None  # the msgspec type that `unpack` takes, if that is not a dict
    carriers: tuple[str, ...] = ("",)  # the conditions of which one must hold for that
    # The project, from the first working folder of a session and the file's name.
    project_of: Callable[[str, str], str] | None = None
    session_in_path: str = ""  # a pattern that finds it, where no line names the session
    refine: Callable[[Node], Node] | None = None  # further facts, from a call's own
    ids_are_marks: bool = False  # an id is a point in a session's total, and unique only there
    forks_rename: bool = False  # a fork's copies have new ids, and only their link tells

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        return self.signs or tuple(line.when for line in self.lines)

    def knows(self, node: Node) -> bool:
        return any(holds(condition, node) for condition in self.conditions)

    def carried(self, node: Node) -> Iterable[Node] | None:
        fits = self.unpack and any(holds(condition, node) for condition in self.carriers)
        if not (self.unpack and fits):
            return None
        try:
            return self.unpack(convert(node, self.schema) if self.schema else node)
        except ValidationError:
            raise InputError(f"This is not laid out as it must be in {self.title}.") from None


def under(path: str, **names: str) -> dict[str, str]:
    """For `Line.counts`: each of a dialect's fields, and the key that holds it at this path."""
    return {field.replace("__", "."): f"{path}{key}" for field, key in names.items()}
