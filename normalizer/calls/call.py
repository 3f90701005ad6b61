"""What one object says about a request: where its counts are, and what surrounds them."""

from msgspec import Struct

from normalizer.calls.shapes import Shape
from normalizer.counting.views import View, count_views
from normalizer.counts import Counts
from normalizer.findings import Finding
from normalizer.formats.paths import KeyPath, Node
from normalizer.formats.sources.source import Line, Meaning, Source
from normalizer.record import Usage


class Envelope(Struct, eq=False):
    """An object around a call's counts."""

    node: Node
    path: KeyPath
    shape: Shape
    taken: set[str] = set()  # keys that hold counts or calls, and so are no tags
    tags: Node | None = None  # once they are collected


class Call(Struct, eq=False):
    views: list[View]  # empty for a span that only links others
    meaning: Meaning = "call"
    envelopes: list[Envelope] = []  # innermost first
    owners: int = 0  # how many of the envelopes are the reply itself, whose `id` is the request's
    facts: Node = {}  # by the names in `Fact`, with "own_id" and "namer", which say whose its id is
    paths: dict[str, tuple[KeyPath, ...]] = {}  # where each fact, or each part of it, was found
    source: Source | None = None
    line: Line | None = None
    root: KeyPath = ()  # where the source's object lies
    tags: Node = {}  # those that its source declares
    problems: list[Finding] = []
    summed: bool = False
    earlier: list[View] = []  # the stream's snapshots that were merged into this one
    joined: "list[Call]" = []  # the events that they were in
    stored: Usage | None = None  # a record that is already counted, such as a saved one
    fault: str | None = None  # why this entry of a list cannot be read
    number: int = 0  # of its line
    digest: int = 0
    time: float | None = None  # as `seconds` gives it
    sum: "Call | None" = None  # a total beside it, which is just the sum of the calls there
    running: tuple[tuple[int, int], Counts] | None = None  # a larger total, and those calls
    counted: Counts | None = None

    @property
    def has_usage(self) -> bool:
        return bool(self.views or self.stored)

    @property
    def counts(self) -> Counts:
        """Near enough to tell copies and sums by, before the provider is known."""
        if self.counted is None:
            self.counted = self.stored or (count_views(self.views) if self.views else Counts())
        return self.counted

    @property
    def sides(self) -> tuple[int, int]:
        return self.counts.total_input, self.counts.total_output

    def absorb(self, other: "Call") -> None:
        """Take in another statement of the same request."""
        self.views = self.views + other.views
        self.envelopes = other.envelopes + self.envelopes
        self.owners += len(other.envelopes)
        self.problems += other.problems
        self.facts, self.counted = other.facts | self.facts, None
