"""A request as it was found: where its counts are, and what surrounds them."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from normalizer.containers.layout import Layout
from normalizer.findings import Finding
from normalizer.formats.dialects.table import Dialect
from normalizer.record import Usage

Node = dict[str, Any]


class View(Struct):
    """One statement of a request's counts. A framework's wrapper often holds two."""

    dialect: Dialect
    usage: Node
    siblings: Node = {}


class Kin(Struct, frozen=True, array_like=True):
    """A place in a tree whose members can repeat each other's counts."""

    rule: Literal["trace", "fork", "run"]
    family: str
    node: str
    parent: str | None


class Request(Struct):
    views: list[View]  # empty for a span that only links others
    envelopes: list[tuple[Node, Layout]] = []  # the objects around the counts, innermost first
    owners: int = 0  # how many of the envelopes are the reply itself, whose `id` is the request's
    facts: Node = {}  # what a container knows better than any envelope: id, model, provider, tier
    problems: list[Finding] = []
    provisional: bool = False  # a replay or an early snapshot: any other copy is preferred
    summed: bool = False
    kin: Kin | None = None
    earlier: list[View] = []  # the stream's snapshots that were merged into this one
    stored: Usage | None = None  # a record that is already counted, such as a saved one
    fault: str | None = None  # why this entry of a list cannot be read
    line: int = 0

    @property
    def is_call(self) -> bool:
        return bool(self.views or self.stored)


Search = Callable[[Any], list[Request]]


def at(value: Any, *path: str) -> Any:
    """What lies at a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
