"""Every pasted field, under its provider's own definition."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec import Struct

from normalizer.counting.gather import leaves_of
from normalizer.counting.passes import dialect_of_passes
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.dialects.table import MOVABLE, Dialect, Field
from normalizer.reading.values import ELIDED
from normalizer.record import Usage
from normalizer.views.text import to_json

_LONGEST_VALUE = 200


class FieldRow(Struct):
    path: str
    value: str
    status: str  # used, subset, not a count, unknown or not reported
    meaning: str


def field_rows(record: Usage) -> list[FieldRow]:
    dialect = DIALECTS.get(record.dialect)
    return list(_rows(record.raw | record.siblings, dialect, record, "")) if dialect else []


def _rows(
    usage: dict[str, Any], dialect: Dialect, record: Usage, prefix: str
) -> Iterator[FieldRow]:
    for path, field, value in leaves_of(usage, dialect):
        if field is None:
            meaning = "Not in this format's table, and not counted."
            yield FieldRow(prefix + path, _shown(value), "unknown", meaning)
        elif field.role == "passes" and value and isinstance(value, list) and not prefix:
            yield FieldRow(
                path, f"{len(value)} pass{'es' * (len(value) > 1)}", "used", field.meaning
            )
            for index, entry in enumerate(value):
                if isinstance(entry, dict):
                    usage = entry.get("usage", entry)
                    yield from _rows(usage, dialect_of_passes(dialect), record, f"{path}[{index}].")
        else:
            status = "not reported" if value is None or value is ELIDED else _status(field)
            moved = "" if prefix else _moved(field, record)
            yield FieldRow(prefix + path, _shown(value), status, _meaning(field) + moved)


def _status(field: Field) -> str:
    if field.role in ("other", "tier", "speed", "region"):
        return "not a count"
    is_subset = field.role == "subset" or (field.inside and field.role not in MOVABLE[:4])
    return "subset" if is_subset else "used"


class Definition(Struct):
    paths: list[str]
    meaning: str
    place: str


def definitions(dialect: Dialect, *, own: bool) -> list[Definition]:
    """The vendor's own rows, or else the look-alikes', with the names of one count together."""
    chosen = (
        field
        for field in dialect.fields
        if own != (field.lookalike or "*" in field.path.replace("[*]", ""))
    )
    rows = groupby(chosen, lambda field: (_meaning(field), _place(field, dialect)))
    return [
        Definition([field.path.replace("[*]", "[other]") for field in fields], *about)
        for about, fields in rows
    ]


def _place(field: Field, dialect: Dialect) -> str:
    if field.inside:
        return f"inside {dialect.name_of(field.inside) or 'the write'}"
    if field.role in (*MOVABLE, "more_input", "more_output"):
        return "on top"
    return "not a count" if _status(field) == "not a count" else ""


def _meaning(field: Field) -> str:
    return f"{field.meaning} (Unverified.)" if field.unverified else field.meaning


def _moved(field: Field, record: Usage) -> str:
    is_beside = field.role in record.beside
    if field.role not in MOVABLE or ((field.inside is None) == is_beside and not field.by_words):
        return ""
    return f" Here it is read as {'on top of' if is_beside else 'inside'} the headline count."


def _shown(value: Any) -> str:
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) < 10**30:
        return f"{value:,}"
    text = "hidden" if value is ELIDED else value if isinstance(value, str) else to_json(value, 0)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"
