"""Rows from a database cursor, a dataframe or any iterable, as a log file for a while."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from normalizer.calls.columns import nested, steps_of
from normalizer.counting.gather import is_token_field
from normalizer.errors import InputError
from normalizer.reading.objects import to_plain
from normalizer.reading.sheets import column_name
from normalizer.record import Usage
from normalizer.stored import to_stored


@contextmanager
def as_paths(sources: Iterable[Any]) -> Iterator[dict[str, str]]:
    """The path of each source, with what to call it."""
    with tempfile.TemporaryDirectory() as folder:
        paths: dict[str, str] = {}
        for number, source in enumerate(sources, 1):
            if isinstance(source, (str, os.PathLike)):
                paths[os.fspath(source)] = os.fspath(source)
                continue
            with (path := Path(folder, f"{number}.jsonl")).open("wb") as file:
                file.writelines(row + b"\n" for row in as_json(source))
            paths[str(path)] = f"rows {number}"
        yield paths


def as_json(source: Any) -> Iterator[bytes]:
    return map(_encode, _rows(source))


def _rows(source: Any) -> Iterator[Any]:
    rows: Iterable[Any]
    if hasattr(type(source), "itertuples"):  # pandas
        index = source.index
        if type(index).__name__ == "DatetimeIndex" and not index.name:
            index = index.rename("timestamp")
        is_new = any(index.names) and not set(index.names) <= set(source.columns)
        named = source.set_axis(index).reset_index() if is_new else source
        columns, rows = named.columns, named.itertuples(index=False)
    elif hasattr(source, "iter_rows"):  # Polars
        columns, rows = source.columns, source.iter_rows()
    elif hasattr(source, "to_batches") or hasattr(source, "read_next_batch"):  # Arrow
        columns = source.schema.names
        batches = source.to_batches(10_000) if hasattr(source, "to_batches") else source
        rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
    elif hasattr(source, "fetchmany"):
        stated = source.keys() if hasattr(source, "cursor") and hasattr(source, "keys") else None
        columns = stated or [column[0] for column in source.description or ()]
        rows = (row for batch in iter(lambda: [*source.fetchmany(2_000)], []) for row in batch)
    elif isinstance(source, Iterable) and not isinstance(source, (Mapping, bytes)):
        yield from map(_loose_row, source)
        return
    else:
        raise InputError(
            f"A {type(source).__name__} is no path, cursor, dataframe or list of rows."
        )
    # Some databases give their columns' names in capitals.
    keys = [column_name(c) if str(c).isupper() or " " in str(c) else str(c) for c in columns]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"Two columns are named {twice[0]}. Rename one, or leave it out.")
    steps, counts = steps_of(keys), [n for n, key in enumerate(keys) if is_token_field(key)]
    for row in rows:
        cells = [*map(_cell, row.values() if isinstance(row, Mapping) else row)]
        # Another vendor's columns are null here. If all counts are, it is a call without any.
        is_counted = any(cells[n] is not None for n in counts)
        present = [n for n, cell in enumerate(cells) if cell is not None or not is_counted]
        yield nested([steps[n] for n in present], [cells[n] for n in present])


def _loose_row(row: Any) -> Any:
    if isinstance(row, Usage):
        return to_stored(row, None, row.tags)
    if hasattr(row, "_asdict"):  # a named tuple
        return _cell(dict(row._asdict()))
    return _cell(dict(row)) if type(row).__name__ in ("Row", "Record") else row


def _cell(value: Any) -> Any:
    """A column of counts with a gap in it comes as floats, and a sum as a Decimal."""
    if isinstance(value, (float, Decimal)) and float(value).is_integer():
        return int(value) if -(2**63) < value < 2**63 else value
    if isinstance(value, (float, Decimal)) and value != value:  # NaN
        return None
    if type(value) is dict:  # a column of structs gives each row the fields of all
        return {key: _cell(inner) for key, inner in value.items() if inner is not None}
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    for method in ("isoformat", "tolist"):  # pandas' times, and NumPy's numbers and arrays
        if hasattr(value, method):
            return getattr(value, method)()
    return plain if isinstance(plain := to_plain(value), (dict, list)) else str(value)


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
