"""The public price files that this browser keeps. They lie under the user's own rows."""

from collections.abc import Mapping
from pathlib import Path

from normalizer.money.layers import Layer, Rates
from normalizer.money.rate_files import rates_of, read_layer, read_pairs
from normalizer.reading.files import find_files
from normalizer.views.page.dropped import contents
from normalizer.views.page.messages import Ask, Reply
from normalizer.views.page.rate_grid import Grid, read_remembered

LAYERS: dict[str, Layer] = {}  # by file name, the first loaded first


def restore(ask: Ask) -> Reply:
    """The page sends them when Python starts, and when another tab changes them."""
    files = {Path(file.name).name: file for file in find_files([ask.folder])}
    LAYERS.clear()
    for name in filter(None, ask.value.split("/")):
        LAYERS[name] = read_layer(contents(files[name])[1], name)
    return Reply()


def currency() -> str:
    return next((layer.currency for layer in LAYERS.values() if layer.currency), "")


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def aliases_in(form: Mapping[str, str]) -> dict[str, str]:
    return read_pairs(items(form.get("aliases", "")), "prod-chat=gpt-5")


def layered(grid: Grid, form: Mapping[str, str]) -> Rates | None:
    """The user's own rows over the price files, with the aliases and discounts that are typed."""
    layers = {layer.name: layer for layer in grid.layers()} | LAYERS
    discounts = read_pairs(items(form.get("discounts", "")), "openai=15%", needs_name=False)
    return rates_of(layers, aliases_in(form), discounts) if layers else None


def remembered_rates(form: Mapping[str, str], models: set[str]) -> Rates | None:
    """For replies, which have no grid of their own."""
    known, wanted = (
        read_remembered(form.get("remembered", "")),
        {*models, *aliases_in(form).values()},
    )
    own = Grid([{"model": model} for model in sorted(wanted)], known, currency())
    own.rows = [row for row in own.rows if row["model"] in {one["model"] for one in known}]
    return layered(own, form)
