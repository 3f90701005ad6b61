"""The rate table as a grid to fill in: just the log's models, out of all that is remembered."""

from collections.abc import Iterable
from os import urandom

import msgspec

from normalizer.errors import InputError
from normalizer.formats.model_names import forms_of, without_date
from normalizer.money.amounts import listed
from normalizer.money.blank_rates import RateRow
from normalizer.money.layers import Layer
from normalizer.money.rate_sheet import COLUMNS, REQUIRED, read_rate_sheet
from normalizer.money.rates import RATE_COLUMNS, STANDARD, fits
from normalizer.views.text import csv_lines

OWN = "your own rows"
_UNKNOWN = "?"  # as a currency, it is a question to the user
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
    def __init__(self, blanks: list[RateRow], known: list[RateRow], currency: str = "") -> None:
        """`blanks` has a row for each model, tier and region in the log.

        `currency` is that of the price files below these rows.
        """
        self.blanks, self.currency = blanks, currency
        rows = [row for row in known if any(_prices(row, blank) for blank in blanks)]
        self._others = [row for row in known if row not in rows]
        stated = _currencies(rows) or [currency]
        if not stated[0]:
            rows = [row | {"currency": ""} for row in rows]
        rows = [row if _is_filled(row) else row | {"currency": stated[0]} for row in rows]
        missing = [
            blank | {"currency": stated[0]}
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

    @property
    def columns(self) -> list[str]:
        """What must be filled in comes first."""
        return sorted(self.rows[0], key=lambda c: c not in ("model", *RATE_COLUMNS, "currency"))

    @property
    def known(self) -> list[RateRow]:
        return _together(self._own(), self._others)

    def _own(self) -> list[RateRow]:
        """Rows that stand side by side share their currency, as in a file."""
        rows = _that_count(self.rows)
        shared = {"currency": stated[0]} if len(stated := _currencies(rows)) == 1 else {}
        return [row if row.get("currency", "").strip() else row | shared for row in rows]

    def with_rows(self, known: list[RateRow]) -> "Grid":
        return Grid(self.blanks, known, self.currency)

    def with_table(self, table: list[RateRow]) -> "Grid":
        """A loaded table takes the place of the rows for the models that it prices."""
        table = _that_count(table)
        outranking = (row for row in self.rows if any(_prices(new, row) for new in table))
        replaced = _models([*table, *outranking])
        kept = [row for row in self.known if row["model"].lower() not in replaced]
        return self.with_rows(_together(table, kept))

    def lost_to(self, new: "Grid") -> list[RateRow]:
        """The rows of each model whose rates differ there."""

        def cells(row: RateRow) -> set[tuple[str, str]]:
            return {(c, text.strip()) for c, text in row.items() if c in RATE_COLUMNS and text}

        there = [(row["model"].lower(), cells(row)) for row in new.known]
        lost = priced_models([r for r in self.known if (r["model"].lower(), cells(r)) not in there])
        return [row for row in self.known if row["model"].lower() in lost]

    def fill(self, form: dict[str, str]) -> set[str]:
        """Take in what is typed. Returns the models whose rows that changed."""
        before = self.rows
        self.rows = [
            {key: form.get(f"{self.name}.{index}.{key}", text) for key, text in row.items()}
            for index, row in enumerate(before)
        ]
        pairs = zip(before, self.rows, strict=True)
        return _models(row for pair in pairs if pair[0] != pair[1] for row in pair)

    def beside(self, stored: list[RateRow], edited: set[str]) -> "Grid":
        """With what another tab has stored, but for the models that were just edited here."""
        mine = [row for row in self.known if row["model"].lower() in edited]
        return self.with_rows([r for r in stored if r["model"].lower() not in edited] + mine)

    def add_row(self, after: int) -> None:
        row = self.rows[after]
        same = ("model", "provider", "tier", "region", "currency")
        self.rows.insert(after + 1, {key: text if key in same else "" for key, text in row.items()})
        self._rename()

    def layers(self) -> list[Layer]:
        """Lines in a message are those of the grid."""
        own = self._own()
        bare = [row["model"] for row in own if _is_filled(row) and not _currencies([row])]
        if bare and (self.currency or _currencies(own)):
            raise InputError(
                f"Which currency is the rate for {listed(bare)} in? Other rates name theirs, so "
                "fill in its currency too."
            )
        if not own:
            return []
        # A row that does not count stays as an empty line, so that the others keep their numbers.
        blank, counting = dict.fromkeys((*REQUIRED, *self.columns), ""), _that_count(self.rows)
        rows = (
            blank | row | ({} if _is_filled(row) else {"currency": ""})
            if row in counting
            else blank
            for row in self.rows
        )
        layer = read_rate_sheet("".join(csv_lines(rows)), OWN)
        if self.currency:  # there is a price file below
            layer.leaves = frozenset(_models(own) - priced_models(own))
        return [layer]

    def csv(self) -> str:
        rows = [*self.rows, *filter(_is_filled, self._others)]
        blank = {column: "" for column in COLUMNS if any(column in row for row in rows)}
        return "".join(csv_lines(blank | row for row in rows))


def priced_models(rows: list[RateRow]) -> set[str]:
    return _models(filter(_is_filled, rows))


def _together(one: list[RateRow], other: list[RateRow]) -> list[RateRow]:
    """Rows from two files or sittings are not known to share a currency."""
    return [
        row | {"currency": _UNKNOWN}
        if stated and _is_filled(row) and not _currencies([row])
        else row
        for rows, stated in ((one, _currencies(other)), (other, _currencies(one)))
        for row in rows
    ]


def _that_count(rows: list[RateRow]) -> list[RateRow]:
    """A blank row counts where it keeps another row from pricing its model."""
    filled = [*filter(_is_filled, rows)]
    return [
        row
        for row in rows
        if row in filled or (row["model"] and any(_prices(one, row) for one in filled))
    ]


def _models(rows: Iterable[RateRow]) -> set[str]:
    return {row["model"].lower() for row in rows}


def _currencies(rows: list[RateRow]) -> list[str]:
    return sorted({r.get("currency", "").strip() for r in rows if _is_filled(r)} - {"", _UNKNOWN})


def _is_filled(row: RateRow) -> bool:
    return any(row.get(column, "").strip() for column in RATE_COLUMNS)


def _terms(row: RateRow) -> tuple[str, str]:
    return row.get("tier", "").lower() or STANDARD, row.get("region", "").lower()


def _prices(row: RateRow, wanted: RateRow) -> bool:
    name, forms = row["model"].strip().lower(), forms_of(wanted["model"])
    return any(name == without_date(model) or fits(name, model) for _, model in forms)
