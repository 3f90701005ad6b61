"""A Parquet file's rows, a few at a time."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from normalizer.errors import InputError
from normalizer.reading.archives import refusing_damage
from normalizer.reading.rows import as_json

_ROWS = 2_000
_PARTITION = re.compile(r"(?<![^/\\])(\w+)=([^/\\]+)(?=[/\\])")


def rows_in(path: str, name: str) -> Iterator[bytes]:
    """A folder in its `name` such as team=search stands for a column that the file lacks."""
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            "Parquet is read by the llm-usage command and the library, with the parquet extra: "
            "pip install '.[parquet]'."
        ) from None

    def readable(field: Any) -> Any:
        """Python's times have no nanoseconds."""
        is_time = pa.types.is_timestamp(field.type)
        return field.with_type(pa.timestamp("us", field.type.tz)) if is_time else field

    with refusing_damage("Parquet file"), ParquetFile(path, buffer_size=1 << 20) as file:
        schema = pa.schema(map(readable, file.schema_arrow))
        for batch in file.iter_batches(_ROWS, use_threads=False):
            table = pa.Table.from_batches([batch]).cast(schema, safe=False)
            for key, value in dict(_PARTITION.findall(name)).items():
                if key not in schema.names and value != "__HIVE_DEFAULT_PARTITION__":
                    table = table.append_column(key, pa.repeat(unquote(value), len(table)))
            yield from as_json(table)
