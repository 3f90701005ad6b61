"""From the names of rate files, and what the user says beside them, to rates."""

import os
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path

from normalizer.errors import InputError
from normalizer.formats.price_lists.files import installed_genai_prices, read_price_file
from normalizer.formats.providers import PROVIDERS, provider_named
from normalizer.money.layers import Layer, Rates
from normalizer.money.rate_sheet import read_rate_sheet
from normalizer.reading.documents import read_one

LARGEST_FILE = 64 * 2**20
PACKAGE = "genai-prices"
SETTING = "LLM_USAGE_RATES"
HOW_TO_GET = (
    f"No prices ship with this tool. For public ones, `pip install {PACKAGE}` and add "
    f"`--rates {PACKAGE}`. For a table of your own, run `llm-usage rates`."
)
RateSource = str | os.PathLike[str]


def default_sources() -> list[str]:
    return [name for name in os.environ.get(SETTING, "").split(os.pathsep) if name.strip()]


def load_rates(
    *sources: RateSource,
    aliases: Mapping[str, str] | None = None,
    discounts: Mapping[str, str | Decimal | float] | None = None,
) -> Rates:
    """Rate tables, public price files or "genai-prices". The first that has a model prices it.

    An alias prices one name as another model. A discount, such as "15%", is by a provider or by
    one of the sources. Without sources, those in LLM_USAGE_RATES are read.
    """
    if not (names := [os.fspath(source) for source in sources] or default_sources()):
        raise InputError(f'Name a rate file or "{PACKAGE}", or set {SETTING}.')
    return rates_of({name: _open(name) for name in names}, aliases or {}, discounts or {})


def rates_of(
    layers: Mapping[str, Layer], aliases: Mapping[str, str], discounts: Mapping[str, object]
) -> Rates:
    offs: dict[str, Decimal] = {}
    for name, given in discounts.items():
        named = [one.name for key, one in layers.items() if name in (key, Path(key).name, "")]
        is_a_file = re.search(r"\.(csv|json)$", name)  # such as openai.csv
        if not named and (is_a_file or provider_named(name) not in PROVIDERS):
            known = ", ".join(PROVIDERS)
            raise InputError(f"The discount is for {name}. Name one of the rates, or: {known}.")
        offs |= dict.fromkeys(named or [provider_named(name)], _fraction(str(given)))
    return Rates(list(layers.values()), aliases, offs)


def read_pairs(texts: Iterable[str], example: str, needs_name: bool = True) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not value or (needs_name and not name):
            raise InputError(f"{text!r} is not in the form {example}.")
        pairs[name] = value
    return pairs


def _fraction(text: str) -> Decimal:
    match = re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%|(0?\.\d+|0)", text.strip().replace(",", "."))
    if not match or (off := Decimal(match[2] or Decimal(match[1]) / 100)) > 1:
        raise InputError(f"{text!r} is not a discount. Write it as 15%.")
    return off


def _open(name: str) -> Layer:
    if name == PACKAGE and not Path(name).is_file():
        return installed_genai_prices()
    try:
        with Path(name).expanduser().open("rb") as file:
            return read_layer(file.read(LARGEST_FILE + 1), name)
    except OSError as error:
        hint = f" For that package's prices, write {PACKAGE}." * ("genai" in name.lower())
        raise InputError(f"The rates in {name} cannot be read: {error.strerror}.{hint}") from None


def read_layer(data: bytes | str, name: str) -> Layer:
    """A rate table, or the price file of LiteLLM, genai-prices or models.dev."""
    if len(data) > LARGEST_FILE:
        raise InputError(f"{name} is over {LARGEST_FILE >> 20} MB, too large for a rate table.")
    return read_one(name, data, LARGEST_FILE, _layer_in)


def _layer_in(name: str, text: str) -> Layer:
    is_json = re.match(r'\s*(\{|\[\s*[\]\[{"\d])', text)
    return read_price_file(text, name) if is_json else read_rate_sheet(text, name)
