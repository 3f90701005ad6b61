"""What a count's name says about it, where no table knows the name."""

import re
from functools import lru_cache

from normalizer.formats.dialects.table import Field, Role

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+[a-z]*")
_INPUT = {"input", "inputs", "prompt", "in"}
_OUTPUT = {"output", "outputs", "completion", "candidates", "response", "out"}
_OUTPUT |= {"generated", "generation", "predicted"}
_CACHE = {"cache", "cached", "caching"}
_READ = {"read", "reads", "hit", "hits", "cached"}
_WRITE = {"write", "writes", "written", "creation", "created", "create"}
_FRESH = {"miss", "uncached", "no", "non"}
_REASONING = {"reasoning", "thinking", "thought", "thoughts"}
_TOKENS = {"token", "tokens"}
_FILLERS = _TOKENS | {"count", "counts", "num", "n", "total", "details", "usage", "content", "used"}
_LIFETIMES: dict[str, Role] = {"5m": "write_short", "1h": "cache_write_1h"}
_SUBSETS = {"text", "accepted", "rejected", "prediction"}
_KNOWN = _INPUT | _OUTPUT | _CACHE | _READ | _WRITE | _FRESH | _REASONING | _FILLERS | _SUBSETS
_KNOWN |= {*_LIFETIMES, "ephemeral"}
# These only hold counts. Any other word, such as `last` or `audio`, may change what they are.
_HOLDERS = {"original", "raw", "additional", "extra", "provider", "metadata", "breakdown", "llm"}


def words_of(path: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(path)]


def is_plain_name(key: str) -> bool:
    """Whether it is made of these words alone, and so holds nothing of the user's."""
    return bool(re.fullmatch(r"[\w. ]+", key, re.ASCII)) and {*words_of(key)} <= _KNOWN | _HOLDERS


def _role(words: set[str], last: set[str]) -> Role | None:
    if words & {"hit", "hits", "miss"} and not words & _TOKENS:
        return None  # it may count requests
    if last & _FRESH and (words & _CACHE or "uncached" in words):
        return None if words & (_OUTPUT | _WRITE) else "input"
    if words & _CACHE:
        if words & _WRITE:
            return next((role for word, role in _LIFETIMES.items() if word in words), "write")
        is_read = words & _READ and not words & {*_OUTPUT, *_LIFETIMES, *_FRESH}
        return "read" if is_read else None
    if last & _REASONING:
        return None if words & _INPUT else "output" if words & _FRESH else "reasoning"
    if last & _SUBSETS and last - _FILLERS <= _SUBSETS and words & (_INPUT | _OUTPUT):
        return "subset"
    for side, names in (("input", _INPUT), ("output", _OUTPUT)):
        if last & names and words - _HOLDERS - _FILLERS <= names:
            return side  # type: ignore[return-value]
    is_total = "total" in last or last == {"tokens", "used"}
    return "total" if is_total and words - _HOLDERS <= _FILLERS else None


@lru_cache(maxsize=4096)
def field_by_words(path: str) -> Field | None:
    """It is `inside` only where it is nested under its headline's name."""
    holder, _, key = path.rpartition(".")
    words = {*words_of(path)}
    if not is_plain_name(path) or (role := _role(words, {*words_of(key)})) is None:
        return None
    side: Role = "output" if role == "reasoning" else "input"
    is_nested = bool({*words_of(holder)} & (_OUTPUT if side == "output" else _INPUT))
    inside = side if is_nested and role in ("read", "write", "reasoning") else None
    return Field(path, role, "No table has it, so it is read by its words.", inside, by_words=True)


def is_additive_name(path: str) -> bool:
    """Anthropic's and Bedrock's name for the read, which is often passed on with its meaning."""
    return words_of(path)[-4:-1] == ["cache", "read", "input"]


def is_a_remainder(path: str) -> bool:
    """Whether a headline's name says that it leaves the cache, or the reasoning, out."""
    return not _FRESH.isdisjoint(words_of(path))
