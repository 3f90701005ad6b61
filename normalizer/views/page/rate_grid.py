"""The rate table as a grid to fill in: just the log's models, out of all that is remembered."""

from fnmatch import fnmatchcase

from msgspec import Struct

from normalizer.ledger.totals import Totals
from normalizer.money.rate_sheet import COLUMNS, blank_table, read_rates
from normalizer.money.rates import RATE_COLUMNS, STANDARD, Rates, without_date
from normalizer.views.formats import csv_lines

Row = dict[str, str]
NAME = "The rate table"


class Grid(Struct):
    rows: list[Row] = []
    others: list[Row] = []  # remembered, for models that this log does not use

    @classmethod
    def drawn_up(cls, known: list[Row], totals: Totals) -> "Grid":
        blanks = blank_table(totals)
        rows = [row for row in known if any(_prices(row, blank) for blank in blanks)]
        others = [row for row in known if row not in rows]
        missing = [
            blank
            for blank in blanks
            if not any(_prices(row, blank) and _terms(row) == _terms(blank) for row in rows)
        ]
        used = {column for row in rows for column, text in row.items() if text}
        used |= {column for blank in blanks for column in blank}
        return cls(_squared(rows + missing, used), others)

    def fill(self, form: dict[str, str]) -> None:
        for index, row in enumerate(self.rows):
            for column in row:
                row[column] = form.get(f"rate.{index}.{column}", row[column])

    def add_row(self, after: int) -> None:
        row = self.rows[after]
        same = ("model", "provider", "tier", "region", "currency")
        self.rows.insert(after + 1, {key: text if key in same else "" for key, text in row.items()})

    def rates(self) -> Rates | None:
        """None while no rate is filled in. Lines in a message are those of the grid."""
        return read_rates(self.csv(), NAME) if any(map(_is_filled, self.rows)) else None

    def csv(self) -> str:
        return "".join(csv_lines(self.rows))

    def to_remember(self) -> str:
        rows = [row for row in (*self.rows, *self.others) if _is_filled(row)]
        return "".join(csv_lines(_squared(rows, {column for row in rows for column in row})))


def _squared(rows: list[Row], columns: set[str]) -> list[Row]:
    return [
        {column: row.get(column, "") for column in COLUMNS if column in columns} for row in rows
    ]


def _is_filled(row: Row) -> bool:
    return any(row.get(column, "").strip() for column in RATE_COLUMNS)


def _terms(row: Row) -> tuple[str, str]:
    return row.get("tier", "").lower() or STANDARD, row.get("region", "").lower()


def _prices(row: Row, wanted: Row) -> bool:
    name, model = row["model"].lower(), wanted["model"].lower()
    return name in (model, without_date(model)) or ("*" in name and fnmatchcase(model, name))
