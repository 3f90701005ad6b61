"""What the page has open: files by their role, and the user's own rates."""

import re
from collections.abc import Callable, Hashable
from typing import Any, Literal, TypeVar

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.ledger.log import Log
from normalizer.ledger.totals import Grain
from normalizer.money.blank_rates import RateRow, table_for
from normalizer.money.period import KEYS
from normalizer.money.statements.lines import Statement
from normalizer.money.statements.load import load_statement, sku_sheet
from normalizer.reading.files import Span
from normalizer.views.page import price_files
from normalizer.views.page.open_log import OpenLog
from normalizer.views.page.rate_grid import Grid

Role = Literal["log", "later", "statement", "skus"]
Made = TypeVar("Made")


class Loaded(Struct):
    """One dropped file or folder."""

    role: Role
    name: str
    starts: dict[str, tuple[int, bytes]]  # each file's size and first bytes, by its own name
    log: OpenLog | None = None
    text: tuple[str, bytes] = "", b""  # of a statement or a mapping
    number: int = 0

    def continues(self, old: "Loaded") -> bool:
        """Whether it is the same file or folder again, perhaps grown or mended."""
        pairs = (
            (start, old.starts[n][1]) for n, (_, start) in self.starts.items() if n in old.starts
        )
        is_same = any(_starts_alike(*pair, is_log=bool(self.log or old.log)) for pair in pairs)
        # Of loose files that are listed as one, none may be lost.
        is_whole = old.name.endswith("/") or old.starts.keys() <= self.starts.keys()
        return self.role == old.role and is_same and is_whole


def _starts_alike(new: bytes, old: bytes, is_log: bool) -> bool:
    """Two logs share no line with a figure in it, but for a table's heading."""
    lines = {
        line for line in old.splitlines() if len(line) > 40 and re.search(rb"\d.*[,;\t].*\d", line)
    }
    return new.startswith(old) or (is_log and not lines.isdisjoint(new.splitlines()))


class Workspace:
    def __init__(self, *, is_example: bool = False) -> None:
        self.is_example = is_example
        self.files: list[Loaded] = []
        self.logs: dict[str, Log] = {}  # by role
        self.grid = Grid([], [])
        self.other_models: set[str] = set()  # those that a comparison or an alias needs rates for
        self.statement: Statement | InputError | None = None
        self.sku_sheet: list[dict[str, str]] = []  # a mapping to fill in, if one is needed
        self._made: dict[str, tuple[Hashable, Any]] = {}

    def of(self, role: str) -> list[Loaded]:
        return [one for one in self.files if one.role == role]

    def spans(self, *roles: str) -> list[Span]:
        return [f for one in self.files if one.log and one.role in roles for f in one.log.files]

    @property
    def keys(self) -> list[str]:
        logs = [one.log for one in self.files if one.log]
        tags = {name for log in logs for name in log.part.summary.tag_names}
        return [*KEYS, *sorted(tags.difference(KEYS, *(log.dropped_tags for log in logs)))]

    def change(self, added: list[Loaded], removed: list[Loaded]) -> None:
        self.files = [one for one in self.files if one not in removed] + added
        roles = {one.role for one in added + removed}
        for role in roles & {"log", "later"}:
            self.logs.pop(role, None)
            if parts := [one.log for one in self.of(role) if one.log]:
                is_alone = not parts[1:] and parts[0].alone
                self.logs[role] = is_alone or Log.joined([part.part for part in parts])
        if roles & {"log", "later"}:
            self.redraw_grid(self.grid.known)
        if roles & {"statement", "skus"}:
            self._load_statement()
        self._made.clear()

    def redraw_grid(self, known: list[RateRow]) -> None:
        cells = [c for log in self.logs.values() for c in log.totals(Grain(), split=False).cells]
        blanks = table_for(cells)
        more = sorted(self.other_models - {row["model"] for row in blanks}) if blanks else []
        blanks += (dict.fromkeys(blanks[0], "") | {"model": model} for model in more)
        self.grid = Grid(blanks, known, "" if self.is_example else price_files.currency())

    def _load_statement(self) -> None:
        """A statement that is refused stays, since a SKU mapping may be all that it lacks."""
        self.statement, self.sku_sheet = None, []
        texts, mappings = ([one.text for one in self.of(role)] for role in ("statement", "skus"))
        skus = mappings[0] if mappings else None
        try:
            if texts:
                self.sku_sheet = sku_sheet(texts, skus)
                self.statement = load_statement(texts, skus)
        except InputError as error:
            self.statement = error

    def read_as(self, loaded: Loaded) -> str:
        if loaded.log:
            size = len(loaded.log.files)
            return f"{counted(size, 'file')} · " * (size > 1) + loaded.log.read_as
        if isinstance(self.statement, InputError):
            return "Not in use: see Invoice"
        if loaded.role == "skus":
            return "SKU mapping"
        reports = self.statement.reports if self.statement else []
        own = [report for report in reports if report.name == loaded.name]
        figures = sum(len(report.lines) for report in own)
        issuer = next((f"From {one.provider} · " for one in own if one.provider), "")
        return issuer + counted(figures, "figure") if figures else "Statement"

    def made(self, name: str, inputs: Hashable, make: Callable[[], Made]) -> Made:
        """Worked out again only if its inputs or the files have changed."""
        if name not in self._made or self._made[name][0] != inputs:
            self._made[name] = inputs, make()
        made: Made = self._made[name][1]
        return made
