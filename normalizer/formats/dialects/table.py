"""The shape of a dialect: a table of fields, with how to recognise it and where it is defined."""

from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

Role = Literal[
    # Headline counts. Fields that share a role are copies of each other, except the `more_` ones.
    "input",
    "output",
    "total",
    "more_input",
    "more_output",
    "more_image",  # more input, all of it images
    "whole_input",  # takes the place of "input" where a format reuses that name for fresh input
    # Counts that sit inside a headline or beside it.
    "read",
    "write",
    "reasoning",
    "raw_reasoning",  # of a larger, raw output: it is billed only as far as the output reaches
    "tool_use",
    "fresh",
    "write_short",
    "cache_write_1h",
    "cache_write_12h",
    "cache_read_other",
    "input_audio",
    "input_image",
    "input_video",
    "cache_read_audio",
    "cache_read_image",
    "cache_read_video",
    "output_audio",
    "output_image",
    "output_video",
    # Counts that are in no bucket.
    "citation",
    "web_searches",
    "file_searches",
    "calls",
    "unmeasured",
    # Words.
    "tier",
    "speed",
    "region",
    # Fields that are not read further: a list of passes, a count that changes nothing, no count.
    "passes",
    "subset",
    "other",
]

# The roles that can sit on either side of a headline count.
MOVABLE = ("read", "write", "reasoning", "tool_use", "input_audio", "output_audio")


_FOLDING = str.maketrans("[]", "<>", "_- ")


class Field(Struct, frozen=True):
    """One row. In `path`, `list[X].key` is the entry labelled X, and `*` stands for anything."""

    path: str
    role: Role
    meaning: str
    inside: Role | None = None  # the role of the field that already counts it
    unverified: bool = False
    lookalike: bool = False  # not the vendor's own: some other emitter of this shape sends it
    by_words: bool = False


def copies(field: Field, *paths: str) -> tuple[Field, ...]:
    """A field, and the other names under which the same count arrives."""
    return field, *(replace(field, path=path, lookalike=True) for path in paths)


def only_own(names: str, *fields: Field) -> tuple[Field, ...]:
    """The fields, of which only those whose paths are among `names` are the vendor's."""
    return tuple(replace(field, lookalike=field.path not in names.split()) for field in fields)


def not_counts(meaning: str, *paths: str) -> tuple[Field, ...]:
    return tuple(Field(path, "other", meaning) for path in paths)


class Example(Struct, frozen=True):
    """An invented object, with its buckets worked out independently of the code."""

    title: str
    data: Any
    buckets: tuple[int, int, int, int, int]


class Passes(Struct, frozen=True):
    """What the entries under a dialect's "passes" field are."""

    # "all": every billed pass. "shares": parts that must add up to the usage. "extra": on top.
    are: Literal["all", "shares", "extra"]
    dialect: str = ""  # by default, the same
    only: str = ""  # the one `type` of entry that counts
    by_model: bool = False  # they are an object, keyed by model
    replies: tuple[str, ...] = ()  # the `type`s that the top level covers, last resort last
    model: str | None = None  # of an entry that names none, if that is not the request's


class Stream(Struct, frozen=True):
    """How the events of one call combine. Conditions are on the object around the usage."""

    # "last": the last whole snapshot. "overlay": each restates some fields. "sum": differences.
    combine: Literal["last", "overlay", "sum"] = "last"
    unfinished: tuple[str, ...] = ()  # any of these says that more is to come
    last_says_so: bool = True  # if not, the last snapshot can look as unfinished as the others
    may_fall: bool = False  # the finished one can be smaller than the snapshots
    opens: str = ""  # for "overlay": the first event
    updates: str = ""  # and the later ones


class Dialect(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    name: str
    title: str
    summary: str
    fields: tuple[Field, ...]
    examples: tuple[Example, ...]
    # Any one sign identifies it. In a sign, a space means "and" and `|` "or"; `a.b` is a nested
    # key, `a#` a key that holds a number, `!a` an absent key, and `a.b.*` any key that starts so.
    signs: tuple[str, ...]
    checked: str  # the SDK or other source that the table was checked against
    links: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    provider: str | None = None  # who bills, where the shape alone tells
    widely_served: bool = False  # other hosts send it too, and the model's name may tell which
    framework: bool = False  # it restates some provider's counts
    prefixes: tuple[str, ...] = ()  # what may precede every path
    siblings: tuple[str, ...] = ()  # keys next to the usage object under which the table goes on
    # Keys of the object around the usage that make it this dialect, if its own keys give one of
    # `in_place_of`. There, "" stands for no dialect and "*" for any.
    neighbours: tuple[str, ...] = ()
    in_place_of: tuple[str, ...] = ()
    passes: Passes | None = None
    stream: Stream = Stream()
    repeats: bool = False  # it may follow a reply in another dialect, and state it again
    copy: str = ""  # the key under which it keeps the provider's own object
    image_rates: bool = False  # images have rates of their own, for which none may stand in
    rate_limited: str = ""  # what fresh input and writes together count toward
    speaks_first: bool = False  # a reply can come before any input
    omits_zeros: bool = False
    summed: bool = False  # it always covers a whole run
    total_may_omit: tuple[str, ...] = ()  # roles beside a headline that the total can leave out
    unsettled: tuple[str, ...] = ()  # "cache", "reasoning": the keys do not fix their place
    beside_for: dict[str, tuple[str, ...]] = {}  # providers that settle it, and what is beside
    inside_with: str = ""  # a role that only providers report whose input holds the cache
    conventional: bool = False  # a written convention stands behind the usual reading
    loosely_named: bool = False  # its names for the cache are so plain that others use them too
    signature: str = ""  # a key without which others who share its names may have sent it
    loses: dict[str, str] = {}  # providers for which this role is billed even when it is absent

    @cached_property
    def beside(self) -> tuple[str, ...]:
        """The roles that this table puts outside their headline count."""
        outside = {field.role for field in self.fields if field.inside is None}
        return tuple(role for role in MOVABLE if role in outside)

    @cached_property
    def _by_path(self) -> dict[str, Field]:
        return {_fold(field.path): field for field in self.fields}

    def field_at(self, path: str) -> Field | None:
        """The row for a path, in either snake_case or camelCase."""
        for prefix in self.prefixes:
            path = path.removeprefix(prefix)
        folded = _fold(path)
        wild = (row for key, row in self._by_path.items() if "*" in key and _fits(folded, key))
        return self._by_path.get(folded) or next(wild, None)

    def knows(self, key: str) -> bool:
        """Whether a top-level key is a field of the table, or leads to some."""
        return bool(self.field_at(key)) or self.goes_on(key)

    def goes_on(self, path: str) -> bool:
        """Whether the table has rows below this path."""
        starts = (_fold(path) + ".", _fold(path) + "<")
        return any(known.startswith(starts) for known in self._by_path)

    def name_of(self, role: str) -> str | None:
        return next((field.path for field in self.fields if field.role == role), None)


def _fold(path: str) -> str:
    return path.lower().translate(_FOLDING)


def _fits(path: str, pattern: str) -> bool:
    # A star never reaches into a nested object, so that what is in there stays unknown.
    return path.count(".") == pattern.count(".") and fnmatchcase(path, pattern)
