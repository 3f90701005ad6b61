"""The public price files of LiteLLM, genai-prices and models.dev, taken as they are."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from msgspec import json
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.formats.price_lists import genai_prices, litellm, models_dev
from normalizer.formats.price_lists.listing import Listing, Lookup, indexed
from normalizer.formats.providers import provider_named
from normalizer.money.layers import Layer
from normalizer.money.pricing import fallbacks
from normalizer.money.rates import Rate

# What reading a value of an unexpected shape raises.
_MISSHAPEN = (
    ArithmeticError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    RecursionError,
    re.error,
)
_ROUTED = re.compile(r"(global|us|us-gov|eu|apac|au|jp|ca)\.")


def read_price_file(text: str, name: str) -> Layer:
    try:
        file = json.Decoder(float_hook=Decimal).decode(text)
    except _MISSHAPEN as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
    try:
        return _layer(name, _lookup(file))
    except _MISSHAPEN:
        raise InputError(
            f"{name} is JSON, but not the price file of LiteLLM, genai-prices or models.dev. "
            "Give one of those, or a CSV with the columns model, input and output."
        ) from None


def installed_genai_prices() -> Layer:
    version, providers = genai_prices.installed()
    return _layer(f"genai-prices {version}", genai_prices.lookup(providers))


def _lookup(file: Any) -> Lookup:
    if isinstance(file, list):
        return genai_prices.lookup(file)
    if isinstance(file.get("providers"), list):
        return genai_prices.lookup(file["providers"])
    if all(isinstance(value, dict) and "models" in value for value in file.values()):
        return indexed(models_dev.listings(file))
    return indexed(litellm.listings(file))


def _layer(name: str, lookup: Lookup) -> Layer:
    @cache
    def rows_of(model: str, provider: str | None) -> list[Rate]:
        try:
            return [row for listing in lookup(model, provider) for row in _rows(listing, model)]
        except _MISSHAPEN:
            return [Rate(model, {}, problem=f"a rule in {name} is not understood")]

    return Layer(name, "USD", rows_of)


def _rows(listing: Listing, model: str) -> list[Rate]:
    provider = listing.provider and provider_named(listing.provider)
    try:
        rows = list(listing.rows(listing.entry, model))
    except _MISSHAPEN:
        problem = f"the price file's entry {listing.label} is in a form that is not understood"
        return [Rate(model, {}, provider, listing=listing.label, problem=problem)]
    if not any(row.prices for row in rows):
        return []
    # Where a model has a rate of its own for some kind of token, a row without one is incomplete.
    special = {
        column: f"no {column} rate for this tier or size"
        for column, plain in (fallbacks() | rows[0].stand_ins).items()
        for row in rows
        if row.prices.get(column) not in (None, row.prices.get(plain))
    }
    if provider == "perplexity" and "sonar" in model:
        special["request_per_1k"] = "Perplexity adds a request fee, and no single one is listed"
    # Such a Bedrock id names its own routing, and its rates hold the uplift.
    routed = provider == "bedrock" and _ROUTED.match(model)
    return [
        replace(
            row,
            model=model,
            provider=provider,
            region="*" if routed and not row.region else row.region,
            listing=listing.label,
            barred={column: why for column, why in special.items() if column not in row.prices},
        )
        for row in rows
    ]
