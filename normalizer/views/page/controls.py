"""What is typed and picked in the workspace, as the options of a job."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from normalizer import jobs
from normalizer.errors import InputError
from normalizer.ledger.log import Log
from normalizer.money.layers import Rates
from normalizer.money.period import Period, read_day, read_zone
from normalizer.money.where import Condition, read_conditions
from normalizer.views.page import price_files
from normalizer.views.page.price_files import items
from normalizer.views.page.workspace import Workspace

Made = TypeVar("Made")
_SHARED = ("since", "until", "date", "zone", "where", "aliases", "discounts")


class Controls:
    def __init__(self, workspace: Workspace, form: dict[str, str]) -> None:
        self.workspace, self._form = workspace, form
        self.public = {} if workspace.is_example else price_files.LAYERS
        self.rates: Rates | None = None
        self.rates_problem = ""
        self._rate_inputs = repr(workspace.grid.rows), *map(id, self.public.values())
        try:
            self.rates = self.made("rates", (), self._rates)
        except InputError as error:
            self.rates_problem = f"{error} Until that is mended, nothing is priced."

    def __getitem__(self, name: str) -> str:
        return self._form.get(name, "").strip()

    def _rates(self) -> Rates | None:
        if self.workspace.is_example:
            return Rates(layers) if (layers := self.workspace.grid.layers()) else None
        return price_files.layered(self.workspace.grid, self._form)

    @property
    def log(self) -> Log:
        return self.workspace.logs["log"]

    @cached_property
    def picked(self) -> dict[str, str]:
        """The groups and days that were clicked."""
        return dict(json.loads(self["picked"] or "{}"))

    def picking(self, more: dict[str, str], without: str = "") -> str:
        """What a click sets, to change them."""
        picked = {key: value for key, value in (self.picked | more).items() if key != without}
        return json.dumps({"picked": json.dumps(picked) if picked else ""})

    def options(self, *names: str, with_picked: bool = True) -> jobs.Options:
        """`names` are the controls that hold the keys to group by."""
        zone, workspace = read_zone(self["zone"]), self.workspace
        period = Period(zone, *(read_day(self[name], zone) for name in ("since", "until", "date")))
        by = [key for key in dict.fromkeys(map(self._form.get, names)) if key in workspace.keys]
        where = read_conditions(items(self["where"]))
        if unknown := [one.key for one in where if one.key not in workspace.keys]:
            keys = ", ".join(workspace.keys)
            raise InputError(f"No record has {unknown[0]!r}. Filter by any of: {keys}.")
        picked = self.picked if with_picked else {}
        where += (Condition(key, (value,), is_exact=True) for key, value in picked.items())
        roles = ("log", "later") if "compare_by" in names else ("log",)
        files = [[file.name for file in workspace.spans(role)] for role in roles]
        return jobs.Options([*filter(None, by)], self.rates, period, files, where)

    def made(self, name: str, controls: tuple[str, ...], make: Callable[[], Made]) -> Made:
        """Remembered for as long as these controls, the shared ones and the rates stay."""
        inputs = *self._rate_inputs, *map(self.__getitem__, (*_SHARED, *controls))
        return self.workspace.made(name, inputs, make)
