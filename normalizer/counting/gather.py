"""Read a usage object by its table: every field is used, a subset, no count or unknown."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from normalizer.errors import InputError
from normalizer.findings import UNKNOWN_FIELD, Finding, finding, spell
from normalizer.formats.dialects.table import Dialect, Field
from normalizer.formats.dialects.words import field_by_words, is_a_remainder, is_plain_name
from normalizer.privacy import shown
from normalizer.reading.labels import may_count_tokens
from normalizer.reading.objects import SCALARS, to_plain
from normalizer.reading.values import ELIDED

MAX_COUNT = 10**12
MAX_DEPTH = 8

_SOUNDS_LIKE_TOKENS = re.compile(
    r"token|cach|reason|think|thought|(put|prompt|completion)_?details|additional_?counts"
    r"|(^|\.)c[rw]$",
    re.IGNORECASE,
)
_SOUNDS_LIKE_A_MEASURE = re.compile(
    r"cost|price|usd|second|_ms$|time|rate$|ratio$|per_|acceptance|max_|limit|budget|remaining"
    r"|duration|percent|(ttl|requests|steps)$|(?-i:Ms$|max[A-Z])",
    re.IGNORECASE,
)
_WHOLE_NUMBER = re.compile(r"\s*(-?\d{1,30}|-?\d{1,3}([, ]\d{3})+)(\.0{1,2})?\s*", re.ASCII)
_LIKE_A_NUMBER = re.compile(r"|[-~≈]?\d.{0,30}")
ESTIMATE = re.compile(r"estimate(?!d?_?cost)|approx", re.IGNORECASE)
ESTIMATED = "The source marks these counts as its own estimate. The bill may differ."
_KEPT_AS_IS = frozenset({"tier", "speed", "region", "passes", "unmeasured"})
_UNREAD = frozenset({"subset", "other"})
_ADDED_UP = frozenset({"more_input", "more_output", "cache_read_other", "write_short"})
_LABELS = ("modality", "ttl")


class Leaf(NamedTuple):
    path: str
    field: Field | None
    value: Any


def is_token_field(path: str) -> bool:
    return bool(_SOUNDS_LIKE_TOKENS.search(path)) and not _SOUNDS_LIKE_A_MEASURE.search(path)


def gather(
    usage: dict[str, Any],
    dialect: Dialect,
    problems: list[Finding],
    leaves: list[Leaf] | None = None,
) -> dict[str, Any]:
    """The value of each role that the object reports. `leaves` collects every field on the way."""
    found: dict[str, Any] = {}
    _walk(usage, _level(dialect, ""), found, problems, leaves)
    if "by_words" in found:
        found["by_words"] = _adopted(found, problems)
    return found


def _adopted(found: dict[str, Any], problems: list[Finding]) -> dict[str, Field]:
    """Names that no table has fill only the roles that the table's own leave empty."""
    adopted = {}
    for field, count in sorted(found["by_words"], key=lambda pair: is_a_remainder(pair[0].path)):
        if field.role not in found or (count and not found[field.role]):
            found[field.role] = count
            adopted[field.role] = field
        elif is_a_remainder(field.path):
            found[f"rest_of_{field.role}"] = count
        elif count != found[field.role]:
            _check_unknown(field.path, count, problems)
    return adopted


def is_a_count(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_WHOLE_NUMBER.fullmatch(value))
    return (isinstance(value, int) and not isinstance(value, bool)) or (
        isinstance(value, float) and value.is_integer()
    )


def is_a_named_count(entry: Any) -> bool:
    """As .NET saves each entry of a dictionary."""
    return isinstance(entry, dict) and [*entry] in (["Key", "Value"], ["key", "value"])


def leaves_of(usage: dict[str, Any], dialect: Dialect) -> list[Leaf]:
    leaves: list[Leaf] = []
    gather(usage, dialect, [], leaves)
    return leaves


class _Level(dict[str, tuple[str, Field | None, str | None]]):
    """The path, row and role of each key under one prefix, looked up once and then remembered."""

    def __init__(self, dialect: Dialect, prefix: str) -> None:
        self.dialect = dialect
        self.prefix = prefix

    def __missing__(self, key: str) -> tuple[str, Field | None, str | None]:
        path = f"{self.prefix}.{key}" if self.prefix else str(key)
        if self.prefix.count(".") > MAX_DEPTH:
            raise InputError(
                f"The usage object nests deeper than {MAX_DEPTH} levels at {path:.80}."
            )
        field = self.dialect.field_at(path)
        if field is None and not self.dialect.goes_on(path):
            field = field_by_words(
                path.removeprefix(next(filter(path.startswith, self.dialect.prefixes), ""))
            )
        entry = path, field, field.role if field else None
        if len(self) < 1000:
            self[key] = entry
        return entry


_level = lru_cache(maxsize=1000)(_Level)


def _walk(
    node: dict[str, Any],
    level: _Level,
    found: dict[str, Any],
    problems: list[Finding],
    leaves: list[Leaf] | None,
) -> None:
    for key, value in node.items():
        path, field, role = level[key]
        if field and field.by_words and not is_a_count(value):
            field = role = None
        if value is None or (
            role and isinstance(value, dict) and not value
        ):  # some SDKs print an absent count as Unset()
            pass
        elif value is ELIDED:
            if role != "other":
                problems.append(_elided(path))
        elif role in _UNREAD:
            pass
        elif field and field.by_words:
            found.setdefault("by_words", []).append((field, _as_count(path, value, problems)))
        elif role in _KEPT_AS_IS:
            # LangChain names the tier by a key whose value is a count.
            found[role] = (key if role == "tier" and "." in path else value) or found.get(role)
        elif role is not None and (isinstance(value, SCALARS) or not level.dialect.goes_on(path)):
            if type(value) is not int or not 0 <= value <= MAX_COUNT:
                value = _as_count(path, value, problems)
            if role in found:
                value = _combine(role, path, found[role], value, problems)
            found[role] = value
        elif isinstance(value, SCALARS):
            if (
                isinstance(value, str)
                and value not in ("", "<nil>")
                and level.dialect.goes_on(path)
            ):
                problems.append(_elided(path))  # an address or a class's name, in place of counts
            _check_unknown(path, value, problems)
        else:
            _descend(value, path, level.dialect, found, problems, leaves)
            continue
        if leaves is not None:
            leaves.append(Leaf(path, field, node[key]))


def _descend(
    value: Any,
    path: str,
    dialect: Dialect,
    found: dict[str, Any],
    problems: list[Finding],
    leaves: list[Leaf] | None,
) -> None:
    if not isinstance(value, (dict, list)):
        value = to_plain(value)
    for entry in value if isinstance(value, list) else (value,):
        if not isinstance(entry, dict):
            if entry is ELIDED:
                problems.append(_elided(path))
            elif isinstance(entry, SCALARS):
                _check_unknown(path, entry, problems)
            if leaves is not None:
                leaves.append(Leaf(path, None, entry))
            continue
        prefix = path
        if is_a_named_count(entry):
            name, count = entry.values()
            entry = {name: count} if is_plain_name(str(name)) else entry
        for label in _LABELS:
            if label in entry:
                # An SDK's enum prints as `MediaModality.TEXT`.
                prefix = f"{path}[{str(entry[label]).rpartition('.')[2]}]"
                entry = {key: inner for key, inner in entry.items() if key != label}
        _walk(entry, _level(dialect, prefix), found, problems, leaves)


def _as_count(path: str, value: Any, problems: list[Finding]) -> int:
    shown = _shown(value)
    if isinstance(value, str) and (match := _WHOLE_NUMBER.fullmatch(value)):
        value = int(re.sub("[, ]", "", match[1]))
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool):
        raise InputError(f"{path} is {shown.lower()}, a boolean. A count must be a whole number.")
    if not isinstance(value, int):
        raise InputError(f"{path} is {shown}, which is not a whole number of tokens.")
    if value > MAX_COUNT or value < -MAX_COUNT:
        raise InputError(
            f"{path} is {shown}, past the limit of {MAX_COUNT:,} tokens for one count."
        )
    if value < 0:
        message = f"{path} is {spell(value)}. A count cannot be negative, so it is taken as 0."
        problems.append(finding("negative-count", message, f"{spell(value)} < 0", -value))
        return 0
    return value


def _shown(value: Any) -> str:
    """For a message, which must not quote a prompt that a logger put in the wrong place."""
    if isinstance(value, int):
        return repr(value) if abs(value) < 10**30 else "enormous"
    if isinstance(value, float) or (isinstance(value, str) and _LIKE_A_NUMBER.fullmatch(value)):
        return repr(value)
    return "text" if isinstance(value, str) else f"a {type(value).__name__}"


def _combine(role: str, path: str, earlier: int, value: int, problems: list[Finding]) -> int:
    if role in _ADDED_UP:
        return earlier + value
    if earlier == value:
        return value
    # Some emitters fill the name that they do not use with 0.
    if earlier and value:
        message = f"{path} disagrees with another field for the same count. The larger is used."
        arithmetic = f"{value:,} ≠ {earlier:,}"
        problems.append(finding("copies-differ", message, arithmetic, abs(value - earlier), path))
    return max(earlier, value)


def _check_unknown(path: str, value: Any, problems: list[Finding]) -> None:
    if isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value):
        value = int(re.sub("[, ]", "", value.partition(".")[0]))
    if value is True and ESTIMATE.search(path):
        problems.append(finding("estimated", ESTIMATED))
    if isinstance(value, (str, bool)) or not is_token_field(path) or not value:
        return
    tokens = 0 if not 0 < value <= MAX_COUNT else value if isinstance(value, int) else int(value)
    problems.append(_unknown(path, tokens))


def _unknown(path: str, tokens: int) -> Finding:
    path = shown(path)
    return finding("unknown-field", f"{path} {UNKNOWN_FIELD}", f"{path} = {tokens:,}", tokens, path)


def other_numbers(usage: dict[str, Any], dialect: Dialect, said: list[Finding]) -> list[Finding]:
    """Inside a usage object, a number under any name may be tokens."""
    known = {problem.field or problem.code for problem in said}
    return [
        _unknown(path, value)
        for path, field, value in ([] if "no-counts" in known else leaves_of(usage, dialect))
        if not field and isinstance(value, int) and not isinstance(value, bool)
        if shown(path) not in known and may_count_tokens(path) and 0 < value <= MAX_COUNT
    ]


def _elided(path: str) -> Finding:
    message = (
        f"The printer hid {'some fields' if path.endswith('...') else path}, so the split between "
        "buckets may be wrong. Print the object with JSON.stringify or json.dumps."
    )
    return finding("elided", message)
