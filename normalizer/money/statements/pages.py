"""JSON statements: the pages of a vendor's API, or the rows of a cloud's export."""

import json
import re
from collections.abc import Iterator
from typing import Any

from normalizer.errors import InputError
from normalizer.money.statements.table import StatementTable, json_table

_SPACE = re.compile(r"\s*")


def json_tables(text: str, name: str) -> Iterator[tuple[StatementTable, bool]]:
    """Each page as a table, and whether it says that more pages follow."""
    objects = list(_objects(text, name))
    if objects and all("results" in item for item in objects):  # the pages' data, joined
        objects = [{"data": objects}]
    if not objects or not all(isinstance(item.get("data"), list) for item in objects):
        yield json_table(name, objects), False
        return
    for number, page in enumerate(objects, 1):
        place = f"{name}, page {number}" if len(objects) > 1 else name
        if page["data"]:
            yield json_table(place, _results(page["data"], place)), page.get("has_more") is True


def _objects(text: str, name: str) -> Iterator[dict[str, Any]]:
    """One value, an array, or values one after another. Decimals stay as they are written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)
    index = 0
    while (space := _SPACE.match(text, index)) and space.end() < len(text):
        try:
            value, index = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}.") from None
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise InputError(f"{name} must hold JSON objects: API pages, or an export's rows.")
            yield item


def _results(buckets: list[Any], place: str) -> Iterator[dict[str, Any]]:
    """Each result with its bucket's times. A bucket that is repeated counts once."""
    for bucket in {json.dumps(bucket, sort_keys=True): bucket for bucket in buckets}.values():
        results = bucket.get("results") if isinstance(bucket, dict) else None
        if not isinstance(results, list) or not all(isinstance(r, dict) for r in results):
            raise InputError(f"{place}: each entry of data needs its times and a list of results.")
        times = {key: value for key, value in bucket.items() if key.startswith(("start", "end"))}
        yield from (times | result for result in results or [{}])
