"""The public price files that this browser keeps. They lie under the user's own rows."""

from pathlib import Path

from normalizer.money.layers import Layer, Rates
from normalizer.money.rate_files import read_layer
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


def remembered_rates(remembered: str, models: set[str]) -> Rates | None:
    """For replies, which have no grid of their own."""
    known = read_remembered(remembered)
    own = Grid([{"model": model} for model in sorted(models)], known, currency())
    own.rows = [row for row in own.rows if row["model"] in {one["model"] for one in known}]
    return Rates(layers) if (layers := [*own.layers(), *LAYERS.values()]) else None
