"""A wrapper's other fields, as tags. Prompts, replies and secrets are kept out, by key or look."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from typing import Any

from msgspec import Struct

from normalizer.calls.call import Call, Envelope
from normalizer.calls.declared import read_keys
from normalizer.calls.shapes import is_tag_key
from normalizer.formats.paths import Node, opened
from normalizer.formats.wrappers import LABEL_HOLDERS, SPAN_HOLDERS, TAG_HOLDERS, fold, may_be_tag
from normalizer.privacy import checksum, is_label
from normalizer.reading.objects import SCALARS
from normalizer.record import TagPlace

_DEEPEST = 3
Tagged = dict[str, tuple[Any, TagPlace | None]]  # each value as it stands in the input


class TagChoice(Struct, frozen=True):
    """Which tags to keep: just the named ones, or all but those."""

    names: frozenset[str] = frozenset()
    all_but: bool = False
    named: frozenset[str] = frozenset()  # the user asked for these, so they keep their text

    def __contains__(self, name: str) -> bool:
        return (name in self.names) != self.all_but


EVERY_TAG = TagChoice(all_but=True)


def tags_of(call: Call) -> Tagged:
    """A source's own win, and then an outer wrapper's."""
    tags: Tagged = {}
    for envelope in call.envelopes:
        if envelope.tags is None:
            envelope.tags = collect(_fields(envelope, call), envelope.shape.is_reply)
        tags |= envelope.tags
    return tags | collect(call.tags.items(), in_reply=False)


def _fields(envelope: Envelope, call: Call) -> Iterator[tuple[str, Any]]:
    read = read_keys(call.source, call.line) if envelope.path == call.root and call.line else ()
    for key, value in envelope.node.items():
        if (
            is_tag_key(key, envelope.shape.is_reply)
            and key not in envelope.taken
            and (key,) not in read
        ):
            yield key, value


def collect(fields: Iterable[tuple[str, Any]], in_reply: bool) -> Tagged:
    """The tags in some fields of one object. A reply's nested objects are its own business."""
    tags: Tagged = {}
    for key, value in sorted(fields, key=lambda pair: (fold(pair[0]) in TAG_HOLDERS, str(pair[0]))):
        found: Node = {}
        if fold(key) in TAG_HOLDERS:
            _collect(opened(value), key, "", found, _DEEPEST)
        elif isinstance(value, SCALARS) or not in_reply:
            _collect(value, key, f"{key}.", found, _DEEPEST)
        for name, inner in found.items():
            tags.setdefault(name, (inner, _place(str(key), str(name))))
    return tags


def _place(key: str, name: str) -> TagPlace | None:
    if not LABEL_HOLDERS.isdisjoint(map(fold, [key, *name.split(".")])):
        return None
    return "top" if name == key or fold(key) in SPAN_HOLDERS else "nested"


def places_of(tags: Tagged, kept: Container[str]) -> dict[str, TagPlace]:
    return {name: place for name, (_, place) in tags.items() if place and name in kept}


def _collect(value: Any, name: str, prefix: str, tags: Node, depth: int) -> None:
    if isinstance(value, SCALARS):
        tags.setdefault(name, value)
    elif isinstance(value, dict) and depth:
        for key, inner in value.items():
            if may_be_tag(key):
                _collect(inner, f"{prefix}{key}", f"{prefix}{key}.", tags, depth - 1)
    elif isinstance(value, list) and not prefix:
        # Items such as "team:search" name their own tag. Bare ones make up one tag together.
        pairs = [re.split("[:=]", item, maxsplit=1) for item in value if isinstance(item, str)]
        for key, *text in pairs:
            if text and may_be_tag(key):
                tags.setdefault(key.strip(), text[0])
        tags.setdefault(name, ",".join(sorted(key for key, *text in pairs if not text)))


def clean_tags(tags: Iterable[tuple[str, Any]], named: Container[str] = ()) -> dict[str, str]:
    return {str(name): text for name, value in tags if (text := _label(value, name, name in named))}


def _label(value: Any, name: str, is_named: bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        if value.is_integer():
            return str(int(value))
        return str(value) if "version" in str(name).lower() else ""  # else a measurement
    text = unicodedata.normalize("NFC", str(value).strip())
    return text if is_label(text, is_named) else checksum(text)
