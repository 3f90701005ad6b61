"""Amp's threads."""

from typing import Any
from urllib.parse import unquote

from normalizer.formats.paths import Node, at, path_of
from normalizer.formats.sources.source import Folder, Line, Source


def _objects(value: Any) -> list[Node]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _entry(event: Node) -> Node:
    """A ledger's event, under the names of a message's usage. It has no cache counts."""
    sent, made = (at(event, ("tokens", side)) for side in ("input", "output"))
    return event | {"inputTokens": sent, "outputTokens": made}


def _is_of(entry: Node, message: Node) -> bool:
    if entry.get("toMessageId") is not None:
        return bool(entry["toMessageId"] == message.get("messageId"))
    return all(entry[key] == message["usage"].get(key) for key in ("inputTokens", "outputTokens"))


def _calls(thread: Node) -> list[Node] | None:
    """The ledger repeats the messages, and may have calls that none of them has."""
    if not str(thread["id"]).startswith("T-"):
        return None
    ledger = [_entry(event) for event in _objects(at(thread, ("usageLedger", "events")))]
    calls = []
    for message in _objects(thread.get("messages")):
        if isinstance(usage := message.get("usage"), dict):
            entries = [entry for entry in ledger if _is_of(entry, message)]
            # A title's or a subagent's call can point to the same message.
            entries.sort(key=lambda entry: entry["outputTokens"] != usage.get("outputTokens"))
            if entries:
                ledger.remove(entries[0])
            calls.append((entries[0] if entries else {}) | usage)
    folder = at(thread, path_of("env/initial/trees/0/uri"))
    about = {
        "thread": thread["id"],
        "created": thread.get("created"),
        "folder": folder and unquote(str(folder)).removeprefix("file://"),
    }
    return [call | about for call in calls + [entry | {"is_alone": True} for entry in ledger]]


_COUNTS = {
    "input_fresh": "inputTokens",
    "input_cache_read": "cacheReadInputTokens",
    "input_cache_write": "cacheCreationInputTokens",
    "output_visible": "outputTokens",
    "total": "totalTokens",
}

AMP = Source(
    name="amp",
    title="Amp's threads",
    agent="amp",
    checked="ccusage's reader",
    folders=(Folder("XDG_DATA_HOME", ".local/share", "amp/threads", ("*.json",)),),
    signs=("id usageLedger/events", "id messages/0/messageId", "id v created messages"),
    owns_files=False,
    unpack=_calls,
    carriers=("id usageLedger", "id messages"),
    facts={
        "id": "timestamp+inputTokens+outputTokens",  # which a fork's copies keep
        "time": "timestamp|created",
        "model": "model",
        "session": "thread",
        "project": "folder",
    },
    lines=(
        Line(
            "call",
            "thread is_alone",
            counts=_COUNTS,
            dialect="buckets",
            warning="Amp's ledger has this call, but no message has, so its cache is missing.",
            code="cache-not-logged",
        ),
        Line("call", "thread", counts=_COUNTS, dialect="buckets"),
    ),
)
