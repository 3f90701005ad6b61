"""What may be missing from a paste or stand in it twice, and why one yields nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from normalizer.counting.gather import ESTIMATE, ESTIMATED, is_token_field, other_numbers
from normalizer.counts import summed
from normalizer.findings import CATALOGUE, Finding, finding
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.wrappers import CONTENT_KEYS, fold
from normalizer.merging.ids import names_a_request
from normalizer.reading.values import ELIDED, Value
from normalizer.record import Usage

_ELIDED = (
    "A usage object was hidden by whatever printed it, as [Object] or `...`. "
    "Print it with JSON.stringify or json.dumps."
)


def gaps_in(records: list[Usage], values: list[Value]) -> Iterator[Finding]:
    nodes = _nodes([value.data for value in values])
    broken = [v for v in values if v.fault and (v.cut or _mentions_usage(_nodes(v.data)))]
    codes = {problem.code for record in records for problem in record.problems}
    if broken and not any(problem.code == "cut-off" for problem in records[-1].problems):
        yield finding("cut-off", f"{broken[0].fault} What is missing may hold more usage.")
    if _elides_usage(nodes):
        yield finding("elided", _ELIDED)
    if "maybe-repeated" not in codes and _may_repeat(records):
        message = (
            "Some of these objects look like one request, or like a run's total and its calls, but "
            "no id says so. Each counts as a request of its own."
        )
        yield finding("maybe-repeated", message)


def overlooked(record: Usage) -> Iterator[Finding]:
    """On a log's line, a further number or word is a tag. In a paste, it is a doubt."""
    if dialect := DIALECTS.get(record.dialect):
        yield from other_numbers(record.raw, dialect, record.problems)
        words = (word for key, word in record.raw.items() if "cost" not in key.lower())
        if any(isinstance(word, str) and ESTIMATE.match(word) for word in words):
            yield finding("estimated", ESTIMATED)


def around(records: list[Usage], unread: dict[str, Any]) -> Iterator[Finding]:
    """Prose mostly quotes a dashboard or a price. But it may add a count that the object lacks."""
    total = summed(records)
    parts = {
        "cached_tokens": total.input_cache_read,
        "cache_creation_tokens": total.input_cache_write,
        "reasoning_tokens": total.output_reasoning,
    }
    if lacking := [name for name, count in parts.items() if unread.get(name) and not count]:
        message = (
            "The prose gives cache or reasoning tokens that the fields lack. They are left out."
        )
        yield finding("not-added", message, "; ".join(f"{unread[name]}" for name in lacking))
    elif unread:
        yield finding("prose-left-out", CATALOGUE["prose-left-out"][1])


def _may_repeat(records: list[Usage]) -> bool:
    records = [
        record for record in records if record.dialect != "input-only" and not record.timestamp
    ]
    if len(records) < 2:
        return False
    inputs = Counter(record.buckets[:3] for record in records)
    sides = Counter((record.total_input, record.total_output) for record in records)
    total = summed(records).total
    has_twin = (
        max(inputs[r.buckets[:3]], sides[r.total_input, r.total_output]) > 1 or 2 * r.total == total
        for r in records
        if not names_a_request(r.request_id)
    )
    return any(has_twin) or len({record.summed for record in records}) > 1


def why_nothing(records: list[Usage], values: list[Value]) -> str:
    nodes = _nodes([value.data for value in values])
    keys = list(dict.fromkeys(key[:40] for node in nodes for key in node))
    if _elides_usage(nodes):
        return _ELIDED
    if fault := next((value.fault for value in values if value.fault), None):
        return fault
    counts = {key: n for node in nodes for key, n in node.items() if is_token_field(key)}
    if counts and all(count is None for count in counts.values()):
        return (
            f"Every count is null: {', '.join([*counts][:4]):.200}. The source did not report any."
        )
    if counts and all(map(ESTIMATE.search, counts)):
        return f"These are estimates, not what a call used: {', '.join([*counts][:4]):.200}."
    if any("choices" in node and "chunk" in str(node.get("object")) for node in nodes):
        return (
            "This stream carries no usage. Ask for it with stream_options.include_usage, and keep "
            "the last chunk too."
        )
    if any(node.get("usage", 0) is None for node in nodes):
        return "The reply's usage is null: it had not finished. Use its final state."
    if records:
        return next(found.message for found in records[0].problems if found.code == "no-counts")
    if [fold(key) for key in keys if "token" in key.lower()] == ["totaltokens"]:
        return "A total alone cannot be split into input and output."
    return (
        "No usage was found. It has keys such as input_tokens, prompt_tokens or promptTokenCount; "
        f"this text has {', '.join(keys[:8]) or 'no keys'}{', …' if keys[8:] else ''}."
    )


def _nodes(data: Any) -> list[dict[str, Any]]:
    if isinstance(data, list):
        return [node for entry in data for node in _nodes(entry)]
    if not isinstance(data, dict):
        return []
    return [data, *_nodes([inner for key, inner in data.items() if fold(key) not in CONTENT_KEYS])]


def _mentions_usage(nodes: list[dict[str, Any]]) -> bool:
    return any("usage" in key.lower() or "token" in key.lower() for node in nodes for key in node)


def _elides_usage(nodes: list[dict[str, Any]]) -> bool:
    pairs = (pair for node in nodes for pair in node.items())
    return any(value is ELIDED and key.lower().startswith("usage") for key, value in pairs)
