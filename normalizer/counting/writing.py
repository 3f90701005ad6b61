"""From five buckets to a dialect's fields: the reverse of counting, by the same table."""

import warnings
from collections.abc import Collection, Iterator
from typing import Any

from normalizer.counts import BUCKETS, DETAILS, Counts
from normalizer.errors import DialectWarning, InputError
from normalizer.formats.dialects.registry import DIALECTS, detect
from normalizer.formats.dialects.table import Dialect, Field
from normalizer.record import Usage

# The buckets that a headline count may hold, by the role of their own field.
SPLITS = {"read": BUCKETS[1], "write": BUCKETS[2], "reasoning": BUCKETS[4]}


def dialect_named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise InputError(f"No dialect is named {name!r}. There are: {', '.join(sorted(DIALECTS))}.")
    return DIALECTS[name]


def _rows(dialect: Dialect) -> Iterator[tuple[str, Field]]:
    """Those that name one field of the usage object itself, each with its role."""
    for field in dialect.fields:
        if "*" not in field.path and field.path.partition(".")[0] not in dialect.siblings:
            yield "reasoning" if field.role == "raw_reasoning" else field.role, field


def own_roles(dialect: Dialect) -> set[str]:
    return {role for role, field in _rows(dialect) if not field.lookalike}


def in_dialect(usage: Usage, name: str) -> dict[str, Any]:
    dialect = dialect_named(name)
    if not usage.total and any(problem.code == "no-counts" for problem in usage.problems):
        raise InputError(
            "This request has no counts, and writing zeros would say that it was free."
        )
    roles = {role for role, _ in _rows(dialect)}
    fields = written(usage, dialect)
    for role, bucket in SPLITS.items():
        if role not in roles and getattr(usage, bucket):
            side = "output" if role == "reasoning" else "input"
            message = f"{dialect.title} has no field for {bucket}, so it counts as plain {side}."
            warnings.warn(message, DialectWarning, stacklevel=3)
    long_lived = (n for n, count in usage.details.items() if count and DETAILS[n] == BUCKETS[2])
    for name in (
        name for name in long_lived if "write" in roles and name not in own_roles(dialect)
    ):
        message = f"{dialect.title} has no field for {name}, so it reads as a plain, cheaper write."
        warnings.warn(message, DialectWarning, stacklevel=3)
    if any(problem.code == "missing-count" for problem in usage.problems):
        warnings.warn("A count that is missing is written as 0.", DialectWarning, stacklevel=3)
    return fields


def by_role(counts: Counts, beside: Collection[str]) -> dict[str, int]:
    """What a format says for each role, if it puts the `beside` ones outside their headline."""
    details = counts.details
    said = details | {role: getattr(counts, name) for role, name in SPLITS.items()}
    for name in ("audio", "image", "video"):  # vendors count the cached part here too
        said[f"input_{name}"] = sum(details.get(f"{s}_{name}", 0) for s in ("input", "cache_read"))
    said["tool_use"] = details.get("tool_use_prompt", 0)
    return said | {
        "input": counts.total_input
        - sum(said[r] for r in ("read", "write", "tool_use") if r in beside),
        "output": counts.total_output - said["reasoning"] * ("reasoning" in beside),
        "fresh": counts.input_fresh,
        "total": counts.total,
    }


def written(counts: Counts, dialect: Dialect, **words: str | None) -> dict[str, Any]:
    """A usage object. `words` are the tier and the speed, by their roles."""
    roles = own_roles(dialect)
    said = by_role(counts, roles.intersection(dialect.beside))
    if long_lived := sum(said.get(role, 0) for role in roles if DETAILS.get(role) == BUCKETS[2]):
        said["write_short"] = said["write"] - long_lived
    if counts.total_output and "output" not in roles:
        raise InputError(f"{dialect.title} has no field for output.")
    said["total"] -= said["reasoning"] * ("reasoning" in dialect.total_may_omit)
    always = {"input"} if dialect.omits_zeros else {"input", "output", "fresh", "total", *SPLITS}
    usage: dict[str, Any] = {}
    for role, field in _rows(dialect):
        if field.lookalike:
            # Another emitter's name, only where a bucket would have none.
            if role in SPLITS and role not in roles and said[role]:
                _put(usage, field.path, said[role], dialect)
                roles.add(role)
        elif role in always or said.get(role):
            _put(usage, field.path, said[role], dialect)
        elif "." not in field.path and (word := words.pop(role, None)):
            usage[field.path] = word
    # Only a count of its own tells some dialects from the one that they borrow from.
    signs = " ".join(dialect.signs).replace("|", " ").split()
    for role, field in _rows(dialect):
        is_zero = (role in DETAILS or role in said) and not said.get(role)
        if is_zero and field.path in signs and detect(usage) is not dialect:
            _put(usage, field.path, 0, dialect)
    return usage


def _put(node: dict[str, Any], path: str, count: int, dialect: Dialect) -> None:
    if dialect.prefixes and dialect.prefixes[0].endswith("."):  # a span's attributes are flat
        node[dialect.prefixes[0] + path] = count
        return
    *holders, key = path.split(".")
    for holder in holders:
        name, _, label = holder.rstrip("]").partition("[")
        if label:
            entries = node.setdefault(name, [])
            entries.append(node := {"ttl" if label[0].isdigit() else "modality": label})
        else:
            node = node.setdefault(name, {})
    node[key] = count
