"""opencode: its database, its older files, `export` and `run --format json`."""

from typing import Any

from normalizer.formats.paths import Node, at, opened
from normalizer.formats.providers import maker_of
from normalizer.formats.sources.source import Folder, Line, Source


def _messages_and_parts(node: Node) -> list[Any] | None:
    if node.get("table") in ("message", "part") and isinstance(
        data := opened(node.get("data")), dict
    ):
        keys = {"id": "id", "sessionID": "session_id", "messageID": "message_id"}
        return [data | {key: node[column] for key, column in keys.items() if column in node}]
    if isinstance(messages := node.get("messages"), list):
        return [
            item
            for message in messages
            for item in (at(message, ("info",)), *(at(message, ("parts",)) or ()))
        ]
    return None


def _mode(facts: Node) -> Node:
    """It lists a model's tiers as further models. Other makers have models that are called fast."""
    model, _, mode = str(facts.get("model")).rpartition("-")
    maker = maker_of(model)
    if maker == "openai" and mode in ("flex", "priority", "fast"):
        return {"model": model, "tier": mode}
    return {"model": model, "speed": mode} if (maker, mode) == ("anthropic", "fast") else {}


OPENCODE = Source(
    name="opencode",
    title="opencode",
    agent="opencode",
    checked="opencode 1.19.5",
    folders=(
        Folder("XDG_DATA_HOME", ".local/share", "opencode", ("opencode*.db", "storage/message/*")),
    ),
    signs=(
        "sessionID role=assistant|user time/created",
        "sessionID messageID type",
        "sessionID type part/messageID",
        "info/projectID messages",
        "projectID directory time/created",
        "tables/session tables/message tables/part",
    ),
    facts={"session": "sessionID"},
    unpack=_messages_and_parts,
    carriers=("table=message|part", "messages"),
    refine=_mode,
    forks_rename=True,
    lines=(
        Line(
            "call",
            "role=assistant",
            "tokens",
            facts={
                "id": "sessionID+id",
                "link": "time/created",
                "time": "time/created",
                "model": "modelID",
                "provider": "providerID",
                "project": "path/cwd",
                "cost": "cost",
            },
        ),
        # A message repeats its last step. In older versions, it can have several.
        Line(
            "call",
            "type=step-finish",
            "tokens",
            facts={"id": "sessionID+messageID", "cost": "cost"},
        ),
        Line(
            "call",
            "type=step_finish",
            "part/tokens",
            facts={"id": "sessionID+part/messageID", "time": "timestamp", "cost": "part/cost"},
        ),
        # Events repeat the messages, and a session sums them, a fork's copies included.
        Line("nothing", "table=event|session"),
        Line("nothing", "projectID directory"),
        Line("nothing", "type=text|reasoning|tool|tool_use"),
    ),
)
