"""The user's own rate rows, kept in step with the browser's storage and with other tabs."""

import msgspec

from normalizer.money.amounts import listed
from normalizer.money.blank_rates import RateRow
from normalizer.views.page.rate_grid import Grid, priced_models, read_remembered


class RateMemory:
    def __init__(self) -> None:
        self._stored = [""]  # the storage's text, as this tab last saw it and has written it since
        self._rows = _as_text([])  # what that holds
        self._earlier: list[RateRow] = []  # removed or replaced, and ready to be brought back

    def synced(self, grid: Grid, stored: str | None, edited: set[str]) -> Grid:
        """With what another tab has stored, if one has. `stored` is None without a storage."""
        if stored is None:
            return grid
        if stored in self._stored:
            del self._stored[: self._stored.index(stored)]
            return grid
        # Set first, so that a damaged text is told once, and stays until a rate is changed.
        self._stored, self._rows = [stored], _as_text(grid.known)
        rows = read_remembered(stored)
        self._rows = _as_text(rows)
        return grid.beside(rows, edited)

    def to_store(self, grid: Grid) -> str | None:
        if (text := _as_text(grid.known)) == self._rows:
            return None
        self._rows = text
        self._stored.append(text)
        return text

    def set_aside(self, rows: list[RateRow]) -> str:
        """Returns their models."""
        models = priced_models(rows)
        self._earlier = [row for row in self._earlier if row["model"].lower() not in models] + rows
        return listed(sorted(models))

    @property
    def earlier_models(self) -> str:
        return listed(sorted(priced_models(self._earlier)))

    def brought_back(self, grid: Grid) -> Grid:
        """What the earlier rows displace can come back in turn."""
        restored = grid.with_table(self._earlier)
        self._earlier = grid.lost_to(restored)
        return restored


def _as_text(rows: list[RateRow]) -> str:
    """In one order and without empty cells, so that equal rates give equal text in every tab."""
    ordered = sorted(rows, key=lambda row: row["model"].lower())
    cells = [{key: text for key, text in row.items() if text} for row in ordered]
    return msgspec.json.encode(cells, order="sorted").decode()
