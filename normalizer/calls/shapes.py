"""What an object's keys say about it. Worked out once for each set of keys, then remembered."""

import re
from functools import cache, lru_cache

from msgspec import Struct

from normalizer.counting.gather import is_token_field
from normalizer.formats import wrappers
from normalizer.formats.dialects.registry import DIALECTS, SIGN_KEYS, Pending, candidates
from normalizer.formats.dialects.table import Dialect
from normalizer.formats.paths import KeyPath, path_of, tests_of
from normalizer.formats.sources import registry as sources
from normalizer.formats.wrappers import fold, may_be_tag

_STRAY = re.compile(r"(cach|reason|thought|think).{0,40}(tokens?|usage)$|tokens?_?details$", re.I)
SIBLINGS = {key for dialect in DIALECTS.values() for key in dialect.siblings}
SIBLINGS |= set(wrappers.FILED_BY_PROVIDER)
# The conditions that are tried on any object around counts.
SIGNS = {
    *(
        sign
        for d in DIALECTS.values()
        for sign in (*d.stream.unfinished, d.stream.opens, d.stream.updates)
    ),
    *(sign for signs in wrappers.RESOLD.values() for sign in signs),
} - {""}
_TELLING = {
    test.path[0]
    for condition in (
        *SIGNS,
        *(c for source in sources.SOURCES.values() for c in source.conditions),
    )
    for test in tests_of(condition)
}


class Shape(Struct, frozen=True):
    may_be_declared: bool
    dialects: tuple[tuple[Dialect, Pending], ...]  # what it could be, if it holds counts itself
    counts: tuple[str, ...]  # the keys that would then be its counts
    prefixes: tuple[tuple[str, ...], ...]  # under which it holds counts as flat, dotted keys
    usage_keys: frozenset[str]
    siblings: tuple[str, ...]  # keys under which a usage object's table may go on
    neighbours: tuple[str, ...]  # the dialects that its keys hint at
    unopened: frozenset[str]
    facts: dict[str, tuple[KeyPath, ...]]
    tag_keys: frozenset[str]
    is_reply: bool  # a provider's own reply, not a wrapper

    @property
    def is_bare(self) -> bool:
        return self.facts.keys() <= {"tier", "cost"} and not self.is_reply


@cache
def _fact_paths() -> dict[str, list[tuple[str, int, KeyPath]]]:
    found: dict[str, list[tuple[str, int, KeyPath]]] = {}
    for fact, paths in (wrappers.FACTS | wrappers.FAMILY).items():
        for rank, (first, *rest) in enumerate(map(path_of, paths.split())):
            found.setdefault(fold(first), []).append((fact, rank, tuple(rest)))
    return found


def facts_under(key: str) -> list[tuple[str, int, KeyPath]]:
    """Each fact that may lie at or below a key, with its rank and the rest of its path."""
    return _fact_paths().get(fold(key), [])


def is_usage_key(key: str) -> bool:
    return fold(key) in wrappers.USAGE_KEYS or is_total_key(key)


def is_total_key(key: str) -> bool:
    return bool(wrappers.TOTAL_KEYS.match(fold(key)))


@lru_cache(maxsize=4096)
def is_count_key(key: str) -> bool:
    """Whether it is a count, where an object mixes counts with other things."""
    if key in SIBLINGS or fold(key) in wrappers.USAGE_KEYS - {"tokens", "tokencount"}:
        return False
    if fold(key) in ("model", "type", "cachehit"):
        return False
    is_dotted = any(map(key.startswith, wrappers.COUNT_PREFIXES))
    return is_dotted or key in SIGN_KEYS or is_token_field(key) or _is_in_a_table(key)


def _is_in_a_table(key: str) -> bool:
    return any(dialect.knows(key) for dialect in DIALECTS.values())


@lru_cache(maxsize=4096)
def shape_of(keys: tuple[str, ...]) -> Shape:
    keys = tuple(key for key in keys if isinstance(key, str))
    ranked = sorted(
        (rank, fact, (key, *rest)) for key in keys for fact, rank, rest in facts_under(key)
    )
    facts: dict[str, tuple[KeyPath, ...]] = {}
    for _, fact, path in ranked:
        facts[fact] = (*facts.get(fact, ()), path)
    is_reply = any(fold(key) in wrappers.REPLY_KEYS for key in keys)
    dialects = candidates(keys)
    prefixes = tuple(p for p in wrappers.COUNT_PREFIXES if any(key.startswith(p) for key in keys))
    strays = () if dialects else filter(_STRAY.search, keys)
    return Shape(
        may_be_declared=bool(sources.candidates(frozenset(keys))),
        dialects=dialects,
        counts=tuple(filter(is_count_key, keys)) if dialects else (),
        prefixes=prefixes,
        usage_keys=frozenset(filter(is_usage_key, keys)),
        siblings=(*(key for key in keys if key in SIBLINGS), *strays),
        neighbours=tuple(d.name for d in DIALECTS.values() if not {*d.neighbours}.isdisjoint(keys)),
        unopened=frozenset(key for key in keys if wrappers.is_content(key)),
        facts=facts,
        tag_keys=frozenset(key for key in keys if is_tag_key(key, is_reply)),
        is_reply=is_reply,
    )


@lru_cache(maxsize=4096)
def matters(key: str) -> bool:
    """Whether it can change how an object is read just by being there, tags apart."""
    shape = shape_of((key,))
    is_known = (
        shape.facts or shape.usage_keys or shape.siblings or shape.neighbours or shape.is_reply
    )
    return bool(is_known) or key in _TELLING or is_count_key(key)


def is_tag_key(key: str, in_reply: bool) -> bool:
    return may_be_tag(key) and not (in_reply and fold(key) in wrappers.REPLY_SETTINGS)
