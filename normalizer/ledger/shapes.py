"""The union of the lines seen so far, as msgspec types that decode nothing else."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

import msgspec

from normalizer.counting.gather import MAX_COUNT
from normalizer.counting.lessons import Lesson, Path

_COUNT = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)]
MOST_KEYS = 100
ITEM = 0  # the key of every item of a list


class Shape:
    """Everything that has stood at one place in a line."""

    def __init__(self, attribute: str = "") -> None:
        self.attribute = attribute  # its name in the parent's Struct: users' keys never become code
        self.types: set[type] = set()
        self.is_read = False
        self.is_count = False
        self.opened: set[type] = set()
        self.children: dict[str | int, Shape] = {}

    def at(self, path: Path) -> "Shape":
        shape = self
        for step in path:
            key = ITEM if isinstance(step, int) else step
            if key not in shape.children:
                shape.children[key] = Shape(f"f{len(shape.children)}")
            shape = shape.children[key]
        return shape

    @property
    def fields(self) -> dict[str, "Shape"]:
        return {key: child for key, child in self.children.items() if isinstance(key, str)}

    def has_room_for(self, lesson: Lesson) -> bool:
        """False where keys are data, such as document ids, and would never stop coming."""
        for part in lesson.parts[1:]:
            shape: Shape | None = self
            for step in part.path:
                key = ITEM if isinstance(step, int) else step
                if shape and key not in shape.children and len(shape.children) >= MOST_KEYS:
                    return False
                shape = shape.children.get(key) if shape else None
        return True

    def expect(self, lesson: Lesson) -> None:
        for part in lesson.parts:
            shape = self.at(part.path)
            shape.is_read |= part.type is not None
            shape.is_count |= part.path in lesson.counts
            if part.opened and part.type:
                shape.opened.add(part.type)

    def admit(self, value: Any) -> bool:
        """Make room for a value, down to where no lesson looks. Returns whether that took any."""
        grew = type(value) not in self.types
        self.types.add(type(value))
        if type(value) in self.opened:
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                grew |= self.at((key,)).admit(inner)
        return grew

    def annotation(self) -> Any:
        if not self.is_read:
            return msgspec.Raw
        return reduce(or_, map(self._annotation_for, sorted(self.types, key=str)))

    def _annotation_for(self, seen: type) -> Any:
        if seen is dict:
            fields = self.fields
            return msgspec.defstruct(
                "Node",
                [(f.attribute, f.annotation(), msgspec.UNSET) for f in fields.values()],
                rename={field.attribute: key for key, field in fields.items()},
                # A new key could be a new count, so the line must go to the ordinary reader.
                forbid_unknown_fields=dict in self.opened,
                gc=False,
            )
        if seen is list:
            item = self.children.get(ITEM)
            return list[item.annotation() if item else msgspec.Raw]  # type: ignore[misc]
        return _COUNT if seen is int and self.is_count else seen
