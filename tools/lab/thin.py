"""Telemetry is mostly about other things than calls. Keep one record of each such kind."""

import json
import re
from typing import Any

_NEEDED = re.compile(r'(input|prompt)_?token|token_count|"response\.completed"', re.IGNORECASE)


def thinned(batches: list[Any]) -> list[Any]:
    """OTLP batches with only the records that have counts, their ancestors, and those samples."""
    lists = [
        records
        for batch in batches
        for resource in batch.get("resourceSpans", batch.get("resourceLogs"))
        for scope in resource.get("scopeSpans", resource.get("scopeLogs"))
        if (records := scope.get("spans", scope.get("logRecords")))
    ]
    every = [record for records in lists for record in records]
    spans = {record["spanId"]: record for record in every if "name" in record}
    samples = {_kind(record): record for record in reversed(every)}
    kept = set()
    for record in [*samples.values(), *(r for r in every if _NEEDED.search(json.dumps(r)))]:
        while record:
            kept.add(id(record))
            record = spans.get(record.get("parentSpanId"))
    for records in lists:
        records[:] = [record for record in records if id(record) in kept]
    return [batch for batch in batches if '"attributes"' in json.dumps(batch)]


def _kind(record: Any) -> str:
    names = [
        a["value"] for a in record.get("attributes", []) if a["key"] in ("event.name", "event.kind")
    ]
    return str(record.get("name") or names)
