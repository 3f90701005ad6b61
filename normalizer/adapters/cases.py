"""The requests that an adapter is tried on, and how its dialect states each."""

import random
from collections.abc import Callable
from itertools import product
from typing import Any

from normalizer.counting.writing import own_roles, written
from normalizer.counts import Counts
from normalizer.formats.dialects.registry import detect
from normalizer.formats.dialects.table import Dialect
from normalizer.formats.dialects.words import words_of

# A request as independent sizes, by role. "input" and "output" are what no other role holds.
Case = dict[str, int]
Spelling = Callable[[Case], dict[str, Any]]
_PARTS = ("read", "write", "reasoning", "cache_write_1h", "cache_write_12h", "tool_use")
_LARGE_CASES = 40


def cases(dialect: Dialect) -> list[Case]:
    """The simplest first: one token of each kind or none, then seeded ones of every size."""
    roles = own_roles(dialect)
    heads = [role for role in ("input", "output") if role in roles]
    parts = [role for role in _PARTS if role in roles]
    switches = sorted(product((1, 0), repeat=len(parts)), key=sum)
    small = [dict.fromkeys(heads, 1) | dict(zip(parts, on, strict=True)) for on in switches]
    # All input from cache, and all output spent reasoning.
    bare = [
        small[0] | {head: 0, part: 1}
        for head, part in (("input", "read"), ("output", "reasoning"))
        if part in parts
    ]
    rng = random.Random(0)
    large = [
        {
            role: on * int(10 ** rng.uniform(1, 6.3))
            for role, on in small[-1 - n % len(small)].items()
        }
        for n in range(_LARGE_CASES)
    ]
    return small + bare + large


def counts_of(case: Case) -> Counts:
    fresh, visible, read, write, reasoning, hour, half_day, tool_use = (
        case.get(role, 0) for role in ("input", "output", *_PARTS)
    )
    details = {"cache_write_1h": hour, "cache_write_12h": half_day, "tool_use_prompt": tool_use}
    return Counts(fresh + tool_use, read, write + hour + half_day, visible, reasoning, details)


def spellings(dialect: Dialect) -> list[Spelling]:
    """As the API sends it; then in snake_case, if that is the dialect too, as in Google's SDK."""

    def as_sent(case: Case) -> dict[str, Any]:
        return written(counts_of(case), dialect)

    def in_snake_case(case: Case) -> dict[str, Any]:
        return {"_".join(words_of(key)): value for key, value in as_sent(case).items()}

    sent, respelt = (spell(cases(dialect)[0]) for spell in (as_sent, in_snake_case))
    return [as_sent, in_snake_case] if respelt != sent and detect(respelt) is dialect else [as_sent]
