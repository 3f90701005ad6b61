"""Only the requests whose keys have certain values."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.ledger.totals import Cell
from normalizer.money.period import NO_VALUE, Period, group_key
from normalizer.money.rates import fits


class Condition(Struct, frozen=True):
    """Any of the values, in any letter case. A * stands for any text."""

    key: str
    values: tuple[str, ...]
    is_wanted: bool = True
    is_exact: bool = False  # it was picked and not typed, so neither case nor * is loose

    def holds(self, value: str | None) -> bool:
        if self.is_exact:
            return ((value or NO_VALUE) in self.values) == self.is_wanted
        name = (value or NO_VALUE).lower()
        return any(fits(one.lower(), name) for one in self.values) == self.is_wanted

    def __str__(self) -> str:
        return f"{self.key} is {'' if self.is_wanted else 'not '}{' or '.join(self.values)}"


def read_conditions(given: Iterable[str] | Mapping[str, object]) -> list[Condition]:
    """Each is KEY=VALUE or KEY!=VALUE. Those on one key are alternatives."""
    if isinstance(given, Mapping):
        lists = {key: v if isinstance(v, (list, tuple, set)) else [v] for key, v in given.items()}
        given = [f"{key}={'' if v is None else v}" for key in lists for v in lists[key]]
    values: dict[tuple[str, bool], list[str]] = {}
    for text in [given] if isinstance(given, str) else given:
        key, sign, value = (part.strip() for part in text.partition("="))
        if not sign or not key.rstrip("! "):
            raise InputError(f"{text!r} is not a condition. Write it as team=search.")
        values.setdefault((key.rstrip("! "), key[-1] != "!"), []).append(value or NO_VALUE)
    return [Condition(key, tuple(named), is_wanted) for (key, is_wanted), named in values.items()]


def only(cells: Iterable[Cell], conditions: list[Condition], period: Period) -> list[Cell]:
    """Of a request that billed several models, only the parts that fit are kept."""
    kept = []
    for cell in cells:
        shares = [
            share
            for share in cell.shares
            if all(one.holds(group_key(cell, share, one.key, period)) for one in conditions)
        ]
        if len(shares) == len(cell.shares):
            kept.append(cell)
        elif shares:
            is_first, models = shares[0] is cell.shares[0], tuple(share.model for share in shares)
            kind = replace(cell.kind, models=models, served=cell.kind.served if is_first else None)
            kept.append(replace(cell, kind=kind, requests=cell.requests * is_first, shares=shares))
    return kept
