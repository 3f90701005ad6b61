"""models.dev's api.json: US dollars per million tokens, keyed by provider and then by model."""

from collections.abc import Iterator

from normalizer.formats.price_lists.listing import Listed, Listing, prices_of
from normalizer.money.rates import RATE_COLUMNS, STANDARD, Rate

_COLUMNS = {column: column for column in RATE_COLUMNS}  # its few keys are named as ours are


def listings(providers: Listed) -> Iterator[Listing]:
    for provider, listed in providers.items():
        for name, model in listed["models"].items():
            yield Listing(f"{provider}/{name}", provider, [name], model, _rows)


def _rows(model: Listed, asked: str) -> Iterator[Rate]:
    tiers = {STANDARD: _bands(model.get("cost") or {})}
    for name, mode in ((model.get("experimental") or {}).get("modes") or {}).items():
        if mode.get("cost"):
            body = (mode.get("provider") or {}).get("body") or {}
            tiers[name] = tiers[body.get("service_tier", name)] = _bands(mode["cost"])
    # A mode without rates above a threshold gets a blank row there, not its lower rates.
    thresholds = sorted({0}.union(*tiers.values()))
    for tier, bands in tiers.items():
        for above in thresholds:
            yield Rate("", prices_of(bands.get(above, {}), _COLUMNS), tier=tier, above=above)


def _bands(cost: Listed) -> dict[int, Listed]:
    bands = {0: cost}
    for band in cost.get("tiers") or ():
        if band["tier"].get("type", "context") != "context":
            raise ValueError(band)
        bands[int(band["tier"]["size"])] = band
    # Beside `tiers`, this key is a copy that is also written for thresholds higher than 200K.
    if len(bands) == 1 and cost.get("context_over_200k"):
        bands[200_000] = cost["context_over_200k"]
    return bands
