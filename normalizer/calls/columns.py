"""Dotted columns, as pandas flattens JSON, put back into the objects that they came from."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import UNSET

from normalizer.calls.shapes import facts_under, is_usage_key
from normalizer.counting.gather import is_token_field
from normalizer.formats.wrappers import COUNT_PREFIXES
from normalizer.stored import MARK

Steps = tuple[str, ...]
_DOTTED = re.compile(r"[^\W\d]\w*(\.\w+)+")
# Below one of these, a span's attribute has the dots in its name.
_NAMESPACES = {p.partition(".")[0] for group in COUNT_PREFIXES for p in group} - {"usage"}


def steps_of(keys: Sequence[str]) -> list[Steps]:
    """Where each column belongs. One that is only a label keeps its name."""
    split = [_split(key) for key in keys]
    objects = {steps[0] for steps in split if steps[1:] and MARK not in keys and _matters(steps)}
    return [s if s[0] in objects else (key,) for key, s in zip(keys, split, strict=True)]


def _split(key: str) -> Steps:
    steps = key.split(".") if _DOTTED.fullmatch(key) else [key]
    last = next((n for n, step in enumerate(steps) if step in _NAMESPACES), len(steps) - 1)
    return (*steps[:last], ".".join(steps[last:]))


def _matters(steps: Steps) -> bool:
    is_a_fact = any(rest == steps[1:] for _, _, rest in facts_under(steps[0]))
    return is_a_fact or any(is_usage_key(step) or is_token_field(step) for step in steps)


def nested(columns: Sequence[Steps], cells: Iterable[Any]) -> dict[str, Any]:
    """An empty cell below the top is a field that only other rows have."""
    row: dict[str, Any] = {}
    for steps, value in zip(columns, cells, strict=True):
        if value is UNSET or (value is None and (steps[1:] or steps[0] in row)):
            continue
        node, (step, *rest) = row, steps
        while rest and isinstance(inner := node.get(step) or {}, dict):
            node[step] = inner
            node, (step, *rest) = inner, rest
        node.setdefault(".".join([step, *rest]), value)
    return row
