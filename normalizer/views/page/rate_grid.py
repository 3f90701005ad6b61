"""The rate table as a grid to fill in: just the log's models, out of all that is remembered."""

from os import urandom

import msgspec

from normalizer.errors import InputError
from normalizer.formats.model_names import forms_of, without_date
from normalizer.money.layers import Rates
from normalizer.money.rate_sheet import COLUMNS, read_rate_sheet
from normalizer.money.rates import RATE_COLUMNS, STANDARD, fits
from normalizer.views.text import csv_lines

RateRow = dict[str, str]
# Far more models than this is a damaged log, and its grid would stall the page.
MOST_BLANK_ROWS = 200


def read_remembered(text: str) -> list[RateRow]:
    """Version 1 is a JSON list of rows, with each cell as it was typed, right or wrong."""
    try:
        rows = msgspec.json.decode(text or "[]", type=list[RateRow])
    except msgspec.DecodeError:
        raise InputError(
            "The rates that this browser remembered are damaged. Enter or load them again."
        ) from None
    return [{"model": ""} | row for row in rows]


class Grid:
    def __init__(self, blanks: list[RateRow], known: list[RateRow]) -> None:
        """`blanks` has a row for each model, tier and region in the log."""
        self.blanks = blanks
        rows = [row for row in known if self._is_for_the_log(row)]
        self._others = [row for row in known if row not in rows]
        self._written: list[RateRow] = []
        missing = [
            blank
            for blank in blanks
            if not any(_prices(row, blank) and _terms(row) == _terms(blank) for row in rows)
        ]
        used = {column for row in rows for column, text in row.items() if text}
        used |= {column for blank in blanks for column in blank}
        self.rows = [
            {column: row.get(column, "") for column in COLUMNS if column in used}
            for row in rows + missing[:MOST_BLANK_ROWS]
        ]
        self._rename()

    def _rename(self) -> None:
        # The cells' names start with this, so that what was typed in another grid never lands here.
        self.name = f"rate-{urandom(4).hex()}"

    def _is_for_the_log(self, row: RateRow) -> bool:
        return any(_prices(row, blank) for blank in self.blanks)

    @property
    def columns(self) -> list[str]:
        """What must be filled in comes first."""
        return sorted(self.rows[0], key=lambda c: c not in ("model", *RATE_COLUMNS, "currency"))

    @property
    def known(self) -> list[RateRow]:
        return [*filter(_is_filled, self.rows), *self._others]

    def with_table(self, table: list[RateRow]) -> "Grid":
        """A loaded table takes the place of the rows for the models that it prices."""
        table = [*filter(_is_filled, table)]
        models = {row["model"].lower() for row in table}
        kept = [row for row in self.rows if not any(_prices(new, row) for new in table)]
        kept += (row for row in self._others if row["model"].lower() not in models)
        return Grid(self.blanks, [*table, *filter(_is_filled, kept)])

    def fill(self, form: dict[str, str]) -> bool:
        """Take in what is typed. Returns whether that changed anything."""
        before = self.rows
        self.rows = [
            {key: form.get(f"{self.name}.{index}.{key}", text) for key, text in row.items()}
            for index, row in enumerate(before)
        ]
        return self.rows != before

    def add_row(self, after: int) -> None:
        row = self.rows[after]
        same = ("model", "provider", "tier", "region", "currency")
        self.rows.insert(after + 1, {key: text if key in same else "" for key, text in row.items()})
        self._rename()

    def rates(self) -> Rates | None:
        """None while no rate is filled in. Lines in a message are those of the grid."""
        return rates_of(self.rows, "The rate table")

    def csv(self) -> str:
        return "".join(csv_lines(self.rows))

    def to_remember(self, remembered: list[RateRow]) -> str:
        """Another tab may have added models to `remembered` since this grid was drawn up."""
        known = self.known
        models = {row["model"].lower() for row in known}
        added = [
            row
            for row in remembered
            if row["model"].lower() not in models
            and row not in self._written
            and not self._is_for_the_log(row)
        ]
        self._written += (row for row in self.rows if row not in self._written)
        return msgspec.json.encode(known + added).decode()


def rates_of(rows: list[RateRow], name: str) -> Rates | None:
    columns = dict.fromkeys((column for row in rows for column in row), "")
    text = "".join(csv_lines([columns | row for row in rows]))
    return Rates([read_rate_sheet(text, name)]) if any(map(_is_filled, rows)) else None


def _is_filled(row: RateRow) -> bool:
    return any(row.get(column, "").strip() for column in RATE_COLUMNS)


def _terms(row: RateRow) -> tuple[str, str]:
    return row.get("tier", "").lower() or STANDARD, row.get("region", "").lower()


def _prices(row: RateRow, wanted: RateRow) -> bool:
    name, forms = row["model"].strip().lower(), forms_of(wanted["model"])
    return any(name == without_date(model) or fits(name, model) for _, model in forms)
