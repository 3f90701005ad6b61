"""A decoder for just the paths that matter, and a key that tells which lines read alike."""

import sys
from collections.abc import Callable, Hashable, Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import count
from typing import Any

import msgspec
from msgspec import Raw, Struct

from normalizer.calls.shapes import matters
from normalizer.formats.paths import KeyPath, opened
from normalizer.reading.events import STREAM, usage_events

Getter = Callable[[Any], Any]
MOST_KEYS = 300  # beyond that, an object's keys are data
_OPENING = ("{", "[", *STREAM)
_ABSENT = Raw(b"null")


class Use(IntEnum):
    """How much of a value goes into the key."""

    NONE = 0
    PRESENCE = 1  # absent, null or anything else
    TYPE = 2  # and whether it is empty
    VALUE = 3


class Slot:
    """All that has stood at one place in a line."""

    def __init__(self, attribute: str = "") -> None:
        self.attribute = attribute  # users' keys never become code
        self.use = Use.NONE
        self.is_seen = False
        self.fields: dict[str, Slot] | None = None  # once an object here was opened
        self.item: Slot | None = None  # likewise for a list
        self.is_encoded = False  # the object was JSON in a string

    @property
    def is_raw(self) -> bool:
        return self.use <= Use.PRESENCE and self.fields is None and self.item is None


class Projection:
    """If it is closed, a line with a key that was never seen does not decode."""

    def __init__(self, is_closed: bool) -> None:
        self.is_closed = is_closed
        self.root = Slot()
        self.root.fields = {}
        self.is_stale = True

    def want(self, value: Any, path: KeyPath, use: Use) -> None:
        """Put a path into the key, as far as it leads in this line."""
        slot = self.root
        for step in path:
            if isinstance(value, str):
                self._set(slot, "is_encoded", True)
                value = held if (held := opened(value)) is not value else {}
            if isinstance(value, list) and isinstance(step, int):
                self._set(slot, "item", slot.item or Slot())
                assert slot.item
                slot, value = slot.item, value[0] if value else None
            elif isinstance(value, dict):
                self._set(slot, "fields", {} if slot.fields is None else slot.fields)
                slot, value = self._field(slot, str(step)), value.get(step)
            else:
                use = Use.PRESENCE if value is None else Use.TYPE
                break
        self._set(slot, "use", max(slot.use, use))

    def admit(self, value: Any, slot: Slot | None = None) -> None:
        """Make room for the keys of every object that is opened."""
        slot = slot or self.root
        value = opened(value) if slot.is_encoded else value
        if isinstance(value, dict) and slot.fields is not None:
            for key, inner in value.items():
                if key in slot.fields or (len(slot.fields) < MOST_KEYS and _is_nameable(key)):
                    field = self._field(slot, key)
                    self._set(field, "is_seen", True)
                    if not field.use and matters(key):
                        self._set(field, "use", Use.PRESENCE)
                    self.admit(inner, field)
        for inner in value if isinstance(value, list) and slot.item else ():
            self.admit(inner, slot.item)

    def _field(self, slot: Slot, key: str) -> Slot:
        assert slot.fields is not None
        return slot.fields.setdefault(key, Slot(f"f{len(slot.fields)}"))

    def _set(self, slot: Slot, name: str, value: object) -> None:
        self.is_stale |= getattr(slot, name) != value
        setattr(slot, name, value)

    def _fields(self, slot: Slot) -> dict[str, Slot]:
        fields = (slot.fields or {}).items()
        return {key: field for key, field in fields if field.is_seen or not self.is_closed}

    def compiled(self) -> tuple[Callable[[bytes], Any], Callable[[Any], Hashable]]:
        """The decoder, and the key of what it decodes."""
        self.is_stale = False
        scope: dict[str, Any] = {"ABSENT": _ABSENT, "NULL": Raw(b"null"), "HOLDERS": (list, dict)}
        struct, terms = self._object(self.root, "line", scope, count())
        return msgspec.json.Decoder(struct).decode, eval(f"lambda line: {terms}", scope)

    def _object(
        self, slot: Slot, name: str, scope: dict[str, Any], numbers: Iterator[int]
    ) -> tuple[Any, str]:
        fields, terms = [], []
        for field in self._fields(slot).values():
            annotation, term = self._value(field, f"{name}.{field.attribute}", scope, numbers)
            if field.is_encoded:
                scope[opener := f"open{next(numbers)}"] = _opener(field.attribute, annotation)
                terms.append(f"{opener}({name})")
            fields.append((field.attribute, annotation, _ABSENT if field.is_raw else ()))
            terms += [term] * bool(term)
        struct = msgspec.defstruct(
            "Node",
            fields,
            rename={field.attribute: key for key, field in self._fields(slot).items()},
            forbid_unknown_fields=self.is_closed,
            omit_defaults=True,
            gc=False,
        )
        return struct, f"({''.join(f'{term}, ' for term in terms)})"

    def _value(
        self, slot: Slot, at: str, scope: dict[str, Any], numbers: Iterator[int]
    ) -> tuple[Any, str]:
        """A slot's type, and the source of its terms in the key."""
        name = f"v{next(numbers)}"
        if slot.is_raw:
            presence = f"{at} is ABSENT or {at} != NULL and 2"
            return Raw, presence * bool(slot.use)
        # An empty list or object cannot be hashed, so such a line takes the ordinary way.
        term = at if slot.use == Use.VALUE else f"{at} and type({at})"
        if slot.fields is None and slot.item is None:
            return Any, term
        term = f"(type({at}), not {at}) if type({at}) in HOLDERS else ({term})"
        struct: Any = dict[str, Raw]
        item: Any = Raw
        if slot.item:
            item, first = self._value(slot.item, f"{name}[0]", scope, numbers)
            term = f"({first},) if type({name} := {at}) is list and {name} else {term}"
        if slot.fields is not None:
            struct, terms = self._object(slot, name, scope, numbers)
            scope[name.upper()] = struct
            term = f"{terms} if type({name} := {at}) is {name.upper()} else {term}"
        return struct | list[item] | str | int | float | bool | None, term

    def slot_at(self, path: KeyPath) -> Slot:
        slot = self.root
        for step in path:
            if step == 0 and slot.item:  # the key tells only of a list's first entry
                slot = slot.item
                continue
            slot = (slot.fields or {})[str(step)]
            if self.is_closed and not slot.is_seen:
                raise KeyError(step)
        return slot

    def reach(self, *paths: KeyPath) -> str:
        """The source that gets one value from a decoded `line`, or a tuple of several."""
        steps = (
            [self.slot_at(path[: n + 1]).attribute for n in range(len(path))] for path in paths
        )
        ways = ("".join(f".{name}" if name else "[0]" for name in names) for names in steps)
        return f"({', '.join(f'line{way}' for way in ways)})"

    def getter(self, *paths: KeyPath) -> Getter:
        return getter_of(self.reach(*paths))

    def open_to_more(self, paths: list[KeyPath], example: Any) -> list[KeyPath]:
        """Those that may hold text or objects in a line with the same key; likely objects last."""
        texts = {path: msgspec.json.encode(self.getter(path)(example)) for path in paths}
        kept = [
            path
            for path, text in texts.items()
            if not (use := self.slot_at(path).use)
            or text not in (b"null", b"[]")[: 1 + (use > Use.PRESENCE)]
        ]
        return sorted(kept, key=lambda path: b"{" in texts[path])

    def keys_at(self, path: KeyPath) -> list[str]:
        return list(self._fields(self.slot_at(path)))

    def leaves(self, node: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
        """The paths that lead no further, in any line with the same key as this one."""
        for key, field in self._fields(self.slot_at(path)).items():
            if isinstance(inner := getattr(node, field.attribute), Struct):
                yield from self.leaves(inner, (*path, key))
            else:
                yield (*path, key)


@lru_cache(maxsize=4096)
def getter_of(reach: str) -> Getter:
    return eval(f"lambda line: {reach}")  # type: ignore[no-any-return]


def _is_nameable(key: str) -> bool:
    return key.isprintable() and not {'"', "\\"}.intersection(key)


def _opener(attribute: str, annotation: Any) -> Callable[[Any], bool]:
    """Replaces JSON in a string by what it holds, and says whether there was any."""
    decode = msgspec.json.Decoder(annotation).decode

    def open_(node: Any) -> bool:
        text = getattr(node, attribute)
        if type(text) is not str or not text.startswith(_OPENING):
            return False
        if text[0] not in "{[":
            text = usage_events(text) or ""
        if sys.platform == "emscripten" and text.count("{") + text.count("[") > 500:
            raise RecursionError  # before the browser's stack can overflow
        setattr(node, attribute, decode(text))
        return True

    return open_
