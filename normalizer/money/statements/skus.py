"""The user's mapping from a cloud's SKUs to models."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.money.rates import fits
from normalizer.money.statements.lines import CALLS
from normalizer.money.statements.names import is_search, model_name, provider_name, squash
from normalizer.money.statements.table import StatementTable

TO_FILL_IN = "?"  # an empty model would say that the SKU is not for tokens
_SKU = ("sku", "sku_id", "sku_description", "description", "charge_description")

Meaning = tuple[str | None, str | None]  # a provider and a model


class Skus(Struct):
    meanings: dict[str, Meaning] = {}  # by SKU or pattern, in lower case
    rows: list[dict[str, str]] = []  # as they were written

    def meaning(self, names: Sequence[str]) -> Meaning | None:
        """Of the SKU that has these names. The first is what it is called."""
        lower = [name.lower() for name in names]
        exact = [self.meanings[name] for name in lower if name in self.meanings]
        fitting = {
            meaning
            for pattern, meaning in self.meanings.items()
            if "*" in pattern and any(fits(pattern, name) for name in lower)
        }
        if not exact and len(fitting) > 1:
            raise InputError(f"The SKU {names[0]} fits several patterns. Give it a row.")
        return next(iter(exact or fitting), None)


def is_skus(columns: Collection[str]) -> bool:
    return "model" in columns and any(squash(name) in columns for name in _SKU)


def read_skus(table: StatementTable) -> Skus:
    skus = Skus()
    rows = zip(table.rows, *(table.texts(*c) for c in (_SKU, ["provider"], ["model"])), strict=True)
    for line, sku, provider, model in rows:
        if not sku or model == TO_FILL_IN:
            continue
        meaning = provider_name(provider), CALLS if is_search(model) else model_name(model)
        if skus.meanings.setdefault(sku.lower(), meaning) != meaning:
            raise InputError(f"{table.name}, line {line}: {sku} is mapped twice, differently.")
        skus.rows.append({"sku": sku, "model": model, "provider": provider})
    return skus


def to_fill_in(skus: Skus, lacking: Iterable[str]) -> list[dict[str, str]]:
    blank = [{"sku": sku, "model": TO_FILL_IN, "provider": ""} for sku in dict.fromkeys(lacking)]
    return skus.rows + blank
