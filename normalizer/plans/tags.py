"""A plan's tags: the ordinary rule, run on just the values that can give one."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from normalizer.calls.call import Call
from normalizer.calls.declared import declared_tags
from normalizer.calls.tags import TagChoice, Tagged, clean_tags, places_of, tags_of
from normalizer.formats.paths import KeyPath, Node, at
from normalizer.formats.wrappers import TAG_HOLDERS, fold
from normalizer.record import TagPlace

_decode = msgspec.json.Decoder().decode


class Tagger:
    def __init__(self, call: Call, paths: list[KeyPath], choice: TagChoice) -> None:
        self.call, self.paths, self.choice = call, paths, choice
        self._names: dict[tuple[Any, ...], Tagged] = {}

    def pruned(self, text: bytes) -> bytes:
        """The same values, without keys that no chosen tag is named after. They may be data."""
        if self.choice.all_but or b"{" not in text:
            return text
        return msgspec.json.encode(_pruner(self.choice.names, len(self.paths))(text))

    def tags(self, text: bytes) -> tuple[dict[str, str], dict[str, TagPlace]]:
        """`text` is the JSON of what lies at the paths."""
        values: list[Any] = []
        layout = []
        found = _decode(text) if text else ()
        for path, value in zip(self.paths, found if self.paths[1:] else [found], strict=False):
            layout.append(self._layout(value, values, path[-1]))
        # Which value goes under which name follows from the layout alone, so that is remembered.
        if (names := self._names.get(key := tuple(layout))) is None:
            names = self._names_for(key)
            if len(self._names) < 1_000:
                self._names[key] = names
        pairs = [(name, values[n] if type(n) is int else n) for name, (n, _) in names.items()]
        tags = clean_tags(pairs, self.choice.named)
        return tags, places_of(names, tags)

    def _layout(self, value: Any, values: list[Any], key: Any) -> Any:
        """Its keys, with each plain value moved to `values`, and its place there left behind."""
        if isinstance(value, str) and value[:1] in "{[" and fold(key) in TAG_HOLDERS:
            with suppress(ValueError):
                value = _decode(value)
        if isinstance(value, dict):
            return tuple([(name, self._layout(inner, values, "")) for name, inner in value.items()])
        if isinstance(value, list):
            return msgspec.json.encode([item for item in value if isinstance(item, str)])
        if value is None:
            return None
        values.append(value)
        return len(values) - 1

    def _names_for(self, layout: tuple[Any, ...]) -> Tagged:
        def value_of(part: Any) -> Any:
            if isinstance(part, tuple):
                return {name: value_of(inner) for name, inner in part}
            return _decode(part) if isinstance(part, bytes) else part

        line: Node = {}
        for path, part in zip(self.paths, layout, strict=False):
            if part not in (None, b"[]"):
                holder = line
                for step in path[:-1]:
                    holder = holder.setdefault(str(step), {})
                holder[str(path[-1])] = value_of(part)
        call, tags = self.call, {}
        if call.source and call.line:
            tags = declared_tags(at(line, call.root) or {}, call.source, call.line)
        envelopes = [replace(e, node=node) for e in call.envelopes if (node := at(line, e.path))]
        found = tags_of(replace(call, envelopes=envelopes, tags=tags))
        return {name: place for name, place in found.items() if name in self.choice}


@cache
def _pruner(names: frozenset[str], count: int) -> Callable[[bytes], Any]:
    parts = [name.split(".") for name in names]
    keys = {".".join(p[a:b]) for p in parts for b in range(len(p) + 1) for a in range(b)}
    rename = {f"f{n}": key for n, key in enumerate(sorted(keys))}
    value: Any = Any
    for _ in range(max(map(len, parts), default=1)):
        fields = [(attribute, value, None) for attribute in rename]
        holder = msgspec.defstruct("Holder", fields, rename=rename, omit_defaults=True)
        value = holder | list[Any] | str | int | float | bool | None
    return msgspec.json.Decoder(list[value] if count > 1 else value).decode
