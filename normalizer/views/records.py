"""Saved records: nested as they are stored, or flat and typed for a dataframe."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import asdict

from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.ledger.records import Records
from normalizer.money.amounts import listed
from normalizer.money.layers import Rates
from normalizer.money.pricing import cell_of, price
from normalizer.privacy import may_leave, shown
from normalizer.reading.sheets import column_name
from normalizer.record import Usage
from normalizer.stored import DERIVED, MARK, NESTED, Record, to_stored
from normalizer.views.document import Notice
from normalizer.views.notices import accounting, log_notices
from normalizer.views.saved import keyed
from normalizer.views.text import csv_lines, json_line

MOST_TAG_COLUMNS = 100
_TYPES = {
    **dict.fromkeys((MARK, *BUCKETS, "requests", "total_input", "total_output"), "int64"),
    **dict.fromkeys(("date_only", "summed", "is_charge"), "bool"),
    **dict.fromkeys(("cost", "stated_cost"), "float64"),
}
_encode = msgspec.json.Encoder(enc_hook=str).encode


class RecordWriter:
    """The tags in `named` are saved whatever they look like."""

    def __init__(self, records: Records, named: frozenset[str], rates: Rates | None) -> None:
        self.records, self.named, self.rates = records, named, rates
        self.left_out: Counter[str] = Counter()
        self.unpriced = 0
        if missing := named - records.tag_counts.keys():
            raise InputError(f"No record has the tag {min(missing)!r}.")
        common = (name for name, _ in records.tag_counts.most_common())
        saved = [n for n in common if n in named or may_leave(n, records.places.get(n))]
        # Names that differ only in case would be one column to a spreadsheet or a database.
        distinct = {column_name(name): name for name in reversed(saved[:MOST_TAG_COLUMNS])}
        self.tags = sorted(distinct.values())
        own = dict.fromkeys((*Record.__struct_fields__, *DERIVED))
        self._tag_columns = [*keyed(self.tags, self.tags, own)][: len(self.tags)]

    def _stored(self) -> Iterator[tuple[Usage, Record]]:
        for usage in self.records.each:
            record = to_stored(usage, None, self.named)
            if record.tags != usage.tags:
                self.left_out.update(name for name, _ in usage.tags.items() - record.tags.items())
            yield usage, record

    def _cost(self, usage: Usage) -> dict[str, Any]:
        """A part of a cost would be summed as if it were all, so it is left empty."""
        if not self.rates:
            return {}
        found = price(self.rates, cell_of(usage))
        self.unpriced += bool(found.unpriced)
        why = "; ".join(dict.fromkeys(item.reason for item in found.unpriced))
        amount = None if why else (found.amount or Decimal()).normalize()
        return {"cost": amount, "currency": self.rates.currency, "unpriced": why or None}

    def rows(self, *, flat: bool) -> Iterator[dict[str, Any]]:
        for usage, record in self._stored():
            row = asdict(record)
            if flat:
                row |= {name: _encode(row[name]).decode() for name in NESTED}
                row |= {"total_input": usage.total_input, "total_output": usage.total_output}
                row.update(zip(self._tag_columns, map(record.tags.get, self.tags), strict=True))
            yield row | self._cost(usage)

    def lines(self, form: str, *, flat: bool) -> Iterator[str]:
        if form == "csv":
            return csv_lines(map(_for_csv, self.rows(flat=flat)))
        if flat:
            return (f"{json_line(_for_json(row))}\n" for row in self.rows(flat=True))
        rows = self.rows(flat=False) if self.rates else (record for _, record in self._stored())
        return (f"{json_line(row)}\n" for row in rows)

    def write_parquet(self, file: BinaryIO) -> None:
        try:
            import pyarrow as pa
            from pyarrow.parquet import ParquetWriter
        except ImportError:
            raise InputError("Parquet needs pyarrow: pip install '.[parquet]'.") from None

        types = _TYPES | {"timestamp": pa.timestamp("us", "UTC")}
        rows = map(_with_floats, self.rows(flat=True))
        batches = iter(lambda: [*islice(rows, 20_000)], [])
        batch = next(batches)
        schema = pa.schema((name, types.get(name, "string")) for name in batch[0])
        with ParquetWriter(file, schema) as writer:
            while batch:
                writer.write_table(pa.Table.from_pylist(batch, schema))
                batch = next(batches, [])

    def omitted(self) -> str:
        names = listed((shown(name) for name, _ in self.left_out.most_common()), 20)
        return names and f"Left out or hidden, as not a label: {names}."

    def notices(self) -> Iterable[Notice]:
        """Once the records are written."""
        yield Notice("note", accounting(self.records.totals))
        yield from log_notices(self.records.totals)
        if self.left_out:
            yield Notice("note", f"{self.omitted()} Name a field with --tags to keep it.")
        if self.rates:
            yield Notice("note", f"The costs are from {self.rates.name}.")
        if self.unpriced:
            lacking = counted(self.unpriced, "record")
            yield Notice("warning", f"No cost for {lacking}. The column `unpriced` says why.")


def _with_floats(row: dict[str, Any]) -> dict[str, Any]:
    return row | {
        name: float(row[name]) for name in ("cost", "stated_cost") if row.get(name) is not None
    }


def _for_json(row: dict[str, Any]) -> dict[str, Any]:
    """Polars takes a column's type from the first rows, and fails if they are all null."""
    texts = {name: "" for name, value in row.items() if value is None and name != "cost"}
    return _with_floats(row) | {"stated_cost": str(row["stated_cost"])} | texts


def _for_csv(row: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = msgspec.to_builtins(row, builtin_types=(Decimal,))
    return plain
