"""What a result must say of itself, to be understood after it is saved."""

from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from normalizer.money.amounts import listed
from normalizer.money.period import Period
from normalizer.views.document import Document, Result, SheetValue

Inputs = Mapping[str, Sequence[str]]  # file names by their role, such as "log" or "rates"
Days = tuple[date, date]  # the first and the last


class About(Struct):
    verdict: str
    totals: Mapping[str, SheetValue]
    days: Days | None
    period: Period
    currency: str | None
    inputs: Inputs
    more: Mapping[str, SheetValue] = {}


def stamped(result: Result, about: About) -> Result:
    """The result with `about` in every form. No key or column that it has is moved or changed."""
    first, last = about.days or (None, None)
    inputs = {role: list(names) for role, names in about.inputs.items() if names}
    facts: dict[str, SheetValue] = {
        "first_day": str(first) if first else None,
        "last_day": str(last) if last else None,
        "zone": str(about.period.zone),
        "currency": about.currency,
        **about.more,
    }

    def document() -> Document:
        made = result.document()
        span = [f"Period: {first} to {last}, {about.period.zone}."] if first else []
        names = [
            f"{role.replace('_', ' ').capitalize()}: {listed(inputs[role])}." for role in inputs
        ]
        return replace(made, lines=[*made.lines, " ".join(span + names)])

    def data() -> dict[str, Any]:
        own, more = result.data(), {"verdict": about.verdict, **facts, "inputs": inputs}
        return own | {key: value for key, value in more.items() if key not in own}

    def sheet() -> Iterator[dict[str, SheetValue]]:
        # Columns, since a row of totals would be added up with the others.
        more = {f"total_{name}": value for name, value in about.totals.items()}
        more |= {"verdict": about.verdict, **facts}
        more |= {f"{role}_files": listed(names, 20) for role, names in inputs.items()}
        added = None
        for row in result.sheet():
            added = added or {
                _free(name, "result_", row): value
                for name, value in more.items()
                if name != "currency" or name not in row  # `keyed` keeps this name from tags
            }
            yield row | added

    return replace(result, document=document, data=data, sheet=sheet)


def keyed(
    by: Sequence[str], keys: Sequence[str | None], fields: Mapping[str, Any]
) -> dict[str, Any]:
    """A group's names and then its figures. A tag named like a column becomes `tag_currency`."""
    taken = {*fields, "currency"}
    names = (_free(name, "tag_", {*taken, *by}) if name in taken else name for name in by)
    return dict(zip(names, keys, strict=False)) | dict(fields)


def _free(name: str, prefix: str, taken: Container[str]) -> str:
    return _free(prefix + name, prefix, taken) if name in taken else name
