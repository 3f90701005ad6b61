"""The little that is kept of each statement of a request."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from decimal import Decimal
from hashlib import blake2b

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from normalizer.counts import Counts
from normalizer.formats.sources.source import WITHOUT_COUNTS, Meaning
from normalizer.merging.ids import Namer
from normalizer.record import Kind

Tags = tuple[tuple[str, str], ...]
pack = msgspec.msgpack.Encoder(enc_hook=float).encode
unpack_tags = msgspec.msgpack.Decoder(Tags).decode
NO_TAGS = pack(())
STATED = Decimal("1e-12")  # of a dollar
# A digest is a checksum, and below that the length of its line and the number of its keys.
SHAPES, KEY_COUNTS = 1 << 16, 1 << 8


class Form(Struct, frozen=True):
    """What many entries have in common."""

    kind: Kind
    meaning: Meaning = "call"
    namer: Namer = "nobody"
    source: str = ""
    channel: str = ""
    agent: str = ""
    combine: str = "last"  # as its dialect's streams do
    complete: bool = False
    forks_rename: bool = False
    outside_totals: bool = False
    per_model: bool = False  # each model has a total of its own

    @property
    def origin(self) -> tuple[str, str, Namer, bool]:
        """Entries of one origin are written alike, so each call is there once."""
        return self.source, self.channel, self.namer, self.meaning == "copy" and not self.source


class Entry(Counts, array_like=True, omit_defaults=True, gc=False):
    form: int = 0
    id: str | None = None
    time: float | None = None  # negated where only the day is known
    file: int = 0
    line: int = 0
    tags: bytes = NO_TAGS
    link: str | None = None  # a further id
    session: str | None = None
    digest: int = 0  # of its line, unless its id is proof
    problems: dict[str, int] | None = None  # the tokens at stake, by each finding's key
    family: tuple[str, str, str | None] | None = None  # its trace, its span and the span above
    stated: tuple[bool, int] | None = None  # is its own cost a charge, and how many `STATED`
    serial: int = 0  # its place among the records, where those are kept
    parts: tuple[Counts, ...] = ()
    requests: int = 1
    own: int = 0  # of a running total: the input that its own run added

    @property
    def prompt(self) -> int:
        """Its input, less the part that some outputs leave out."""
        sent = self.input_fresh + self.input_cache_read + self.input_cache_write
        return sent - self.details.get("tool_use_prompt", 0) if self.details else sent

    def take(self, other: Counts) -> None:
        if other.buckets != self.buckets:
            self.stated = None
        super().take(other)

    def warn(self, code: str, tokens: int) -> None:
        problems = self.problems or {}
        self.problems = problems | {code: max(problems.get(code, 0), tokens)}


class Forms(dict[int, Form]):
    """Forms by a number that every process works out alike."""

    def number(self, form: Form) -> int:
        number = int.from_bytes(blake2b(pack(form), digest_size=7).digest())
        self[number] = form
        return number

    def change(self, entry: Entry, **changes: object) -> None:
        """Give an entry other values for some fields of its form, or of its kind."""
        form = self[entry.form]
        of_kind = {name: changes.pop(name) for name in [*changes] if hasattr(form.kind, name)}
        if (changed := replace(form, kind=replace(form.kind, **of_kind), **changes)) != form:
            entry.form = self.number(changed)

    def model(self, entry: Entry) -> str | None:
        return self[entry.form].kind.models[0]

    @property
    def are_mixed(self) -> bool:
        """Whether entries with different ids may still be one request."""
        stated = [
            form for form in self.values() if form.meaning not in ("running", *WITHOUT_COUNTS)
        ]
        return len({form.origin for form in stated}) > 1 or any(f.forks_rename for f in stated)


def grouped(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    groups: dict[Hashable, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return list(groups.values())


def sharing(entries: list[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    """The groups of two or more. Usually there are none, which is quick to see."""
    keys = list(map(key, entries))
    if len(set(keys)) == len(keys):
        return []
    groups: dict[Hashable, list[Entry]] = {one: [] for one, n in Counter(keys).items() if n > 1}
    for one, entry in zip(keys, entries, strict=True):
        if one in groups:
            groups[one].append(entry)
    return list(groups.values())


def sides(entry: Entry) -> tuple[int, int]:
    sent = entry.input_fresh + entry.input_cache_read + entry.input_cache_write
    return sent, entry.output_visible + entry.output_reasoning


def in_order(entry: Entry) -> tuple[float, int, int]:
    return abs(entry.time or 0), entry.line, entry.form


def gap(one: Entry, other: Entry) -> int:
    """In whole seconds, which is all that a saved record keeps. 0 if either has no time."""
    return abs(int(one.time)) - abs(int(other.time)) if one.time and other.time else 0


def close_in_time(entries: list[Entry], seconds: int) -> Iterator[list[Entry]]:
    near: list[Entry] = []
    for entry in sorted(entries, key=in_order):
        if near and gap(entry, near[-1]) > seconds:
            yield near
            near = []
        near.append(entry)
    yield near


def stated_of(cost: Decimal | None, is_charge: bool) -> tuple[bool, int] | None:
    """Ten million dollars is no request's cost, and more cannot be packed."""
    is_cost = cost is not None and cost.is_finite() and 0 <= cost < 10**7
    return (is_charge, round(cost / STATED)) if cost is not None and is_cost else None


def pack_tags(tags: Iterable[tuple[str, str]]) -> bytes:
    return pack(sorted(tags))
