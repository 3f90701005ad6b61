"""Rate tables in layers: which of them has a model, under which name, and at what discount."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from math import gcd
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.formats.model_names import Asked, alias_of, asked_for, without_date
from normalizer.ledger.totals import DAY, Grain
from normalizer.money.rates import EVER, EXACT, Match, Query, Rate, agreed, fits, some
from normalizer.record import Kind

Naming = tuple[str | None, str | None, str | None]  # the sent and served models, and the provider


class Layer(Struct):
    """One rate table or public price list."""

    name: str
    currency: str | None
    # The rows of one name or pattern, which can so be built late. The provider is only a hint.
    rows_of: Callable[[str, str | None], list[Rate]]
    patterns: Sequence[str] = ()
    table: list[dict[str, str]] | None = None  # a CSV's rows in plain spelling; None: it is public
    notes: Sequence[str] = ()
    leaves: frozenset[str] = frozenset()  # names that it leaves to the layers below

    def rows(self, name: str, provider: str | None) -> list[Rate]:
        rows = self.rows_of(name, provider)
        own = [row for row in rows if row.provider == provider]
        return own or [row for row in rows if None in (row.provider, provider)]

    def find(self, asked: Asked) -> tuple[list[Rate], Match] | None:
        """The rows of the first name that fits. A gap in them is never filled from a later name."""
        names, provider = asked.names, asked.provider
        if not self.leaves.isdisjoint(names):
            return None
        for name in names:
            if rows := self.rows(name, provider):
                return rows, Match()
        for name in names:
            fitting = [p for p in self.patterns if fits(p, name) and self.rows(p, provider)]
            for pattern in fitting if fitting != ["*"] or name == names[-1] else ():
                if all(fits(wider, pattern) for wider in fitting):
                    return self.rows(pattern, provider), Match()
            if fitting[1:]:
                problem = f"the patterns {' and '.join(fitting)} overlap; give it a row"
                return [], Match(problem=problem)
        for name in names:
            if rows := self.rows(undated := without_date(name), provider):
                note = f"{name} is priced as {undated}, without its date suffix."
                return rows, Match(notes=(note,))
        return None


class _Model(Struct):
    """One model's rows, and where in time and size their prices can change."""

    layer: Layer | None
    rows: list[Rate]
    naming: Match
    provider: str | None
    edges: list[int]
    hours: list[int]
    sizes: list[int]
    matches: dict[tuple[Any, ...], Match] = {}


class Rates:
    """The first layer that has a model prices it. A discount is by a provider or a layer's name."""

    def __init__(
        self,
        layers: Sequence[Layer] = (),
        aliases: Mapping[str, str] | None = None,
        discounts: Mapping[str, Decimal] | None = None,
    ) -> None:
        self.layers = layers
        self.aliases = {name.lower(): model for name, model in (aliases or {}).items()}
        self.discounts = dict(discounts or {})
        self.name = ", then ".join(layer.name for layer in layers) or "the log's own charges"
        self.notes = [note for layer in layers for note in layer.notes]
        is_mixed = len({layer.table is None for layer in layers}) > 1
        for of, off in self.discounts.items():
            is_public = is_mixed and all(layer.name != of for layer in layers)
            own = " Your own rates are taken as net, and are not discounted." * is_public
            self.notes.append(
                f"{off:%} is taken off the {'public ' * is_public}rates of {of}.{own}"
            )
        stated = {layer.currency: layer.name for layer in layers if layer.currency}
        if len(stated) > 1:
            each = " and ".join(f"{name} is in {currency}" for currency, name in stated.items())
            raise InputError(f"{each}. Layers must share one currency.")
        self.currency = next(iter(stated), None if layers else "USD")
        self.notes += [
            f"{layer.name} names no currency, and is taken to be in {self.currency}."
            for layer in layers
            if stated and not layer.currency
        ]
        self._models: dict[Naming, _Model] = {}

    def __repr__(self) -> str:
        return f"<Rates from {self.name}>"

    def grain(self, kinds: Iterable[Kind]) -> Grain:
        """The coarsest sums that these kinds of request can be priced from."""
        models = self._models_of(kinds)
        edges = {edge for model in models for edge in model.edges + model.hours}
        sizes = {size for model in models for size in model.sizes}
        return Grain(gcd(DAY, *edges - {EVER, -EVER}), tuple(sorted(sizes - {0})))

    def eras(self, kinds: Iterable[Kind]) -> Callable[[int], int]:
        """Numbers each time, so that these kinds have the same rates at times of one number."""
        models = self._models_of(kinds)
        if any(model.hours for model in models):
            return int
        return partial(bisect_right, sorted({edge for model in models for edge in model.edges}))

    def rows(self, naming: Naming) -> list[Rate]:
        return self._model(naming).rows

    def layer_of(self, naming: Naming) -> Layer | None:
        """The first that has the model."""
        return self._model(naming).layer

    def match(self, query: Query) -> Match:
        model = self._model((query.model, query.served, query.provider))
        if not model.rows:
            return model.naming
        start, end = query.start, query.end
        key = (
            *(query.tier, query.region, query.summed, end - start > 1, end == EVER),
            *(bisect_right(model.edges, start), bisect_left(model.edges, end)),
            bisect_left(model.sizes, query.size),
            start // 60 % (7 * DAY // 60) if model.hours else 0,
        )
        if (found := model.matches.get(key)) is None:
            found = agreed(model.rows, replace(query, provider=model.provider), model.naming.notes)
            found = model.matches[key] = replace(found, is_own=model.naming.is_own)
        return found

    def _models_of(self, kinds: Iterable[Kind]) -> list[_Model]:
        return [*map(self._model, {naming for kind in kinds for naming in namings(kind)})]

    def _model(self, naming: Naming) -> _Model:
        if (model := self._models.get(naming)) is None:
            sent, served, provider = naming
            layer, rows, match = None, list[Rate](), Match(problem="the record names no model")
            if name := sent or served:
                alias = self.aliases.get((served or "").lower()) or self.aliases.get(name.lower())
                asked = alias_of(alias, provider) if alias else asked_for(name, served, provider)
                what = f"{asked.answered_by}, which answered" if asked.answered_by else "this model"
                (layer, rows, match), provider = self._find(asked, alias or what), asked.provider
                if alias:
                    match = replace(match, notes=(*match.notes, f"{name} is priced as {alias}."))
            edges = sorted({edge for row in rows for edge in (row.start, row.end)})
            hours = [edge for row in rows for span in row.hours for edge in span]
            sizes = sorted({row.above for row in rows})
            model = self._models[naming] = _Model(layer, rows, match, provider, edges, hours, sizes)
        return model

    def _find(self, asked: Asked, what: str) -> tuple[Layer | None, list[Rate], Match]:
        for layer in self.layers:
            if found := layer.find(asked):
                rows, match = found
                notes = match.notes + tuple(dict.fromkeys(row.note for row in rows if row.note))
                if asked.answered_by:
                    notes += (f"Calls that {asked.answered_by} answered are priced as it.",)
                rows = [self._discounted(row, layer, asked.provider) for row in rows]
                return layer, rows, replace(match, notes=notes, is_own=layer.table is not None)
        names = {name for full in asked.names for name in (full, without_date(full))}
        if others := [row for one in self.layers for n in names for row in one.rows_of(n, None)]:
            listed = some(row.provider or "" for row in others)
            problem = f"no rate from {asked.provider} for {what}, only from {listed}"
            return None, [], Match(problem=problem)
        return None, [], Match(problem=f"no rate for {what}")

    def _discounted(self, row: Rate, layer: Layer, provider: str | None) -> Rate:
        """A provider's discount is off public prices: the user's own table is taken as net."""
        off = self.discounts.get(layer.name)
        if layer.table is None or all(one.table is not None for one in self.layers):
            off = self.discounts.get(provider or row.provider or "", off)
        if not off:
            return row
        prices = {column: EXACT.multiply(price, 1 - off) for column, price in row.prices.items()}
        return replace(row, prices=prices)


def namings(kind: Kind) -> list[Naming]:
    first, *others = kind.models
    return [(first, kind.served, kind.provider), *((m, None, kind.provider) for m in others)]
