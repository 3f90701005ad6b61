"""Gemini CLI."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from normalizer.formats.paths import Node, at
from normalizer.formats.sources.source import Folder, Line, Source, under
from normalizer.formats.sources.spans import SPAN

_CHECKED = "Gemini CLI 0.72.0"


def _messages(node: Node) -> list[Node] | None:
    """Older sessions are one object, and a newer one sometimes restates its whole history."""
    messages = node.get("messages") or at(node, ("$set", "messages"))
    header: Node = {key: node[key] for key in ("sessionId", "projectHash") if key in node}
    return [header, *messages] if isinstance(messages, list) else None


@lru_cache(maxsize=256)
def _project(hashed: str, file: str) -> str:
    """A session has only a hash. The folder above `chats` has a short name, and the full path."""
    for chats in (folder for folder in Path(file).parents if folder.name == "chats"):
        with suppress(OSError, ValueError):
            return (chats.parent / ".project_root").read_text("utf-8").strip() or hashed
        return chats.parent.name if chats.parent.parent.name == "tmp" else hashed
    return hashed


SESSIONS = Source(
    name="gemini-cli",
    title="Gemini CLI sessions",
    agent="gemini-cli",
    checked=_CHECKED,
    folders=(Folder("GEMINI_CLI_HOME", "", ".gemini/tmp", ("*/chats/*",)),),
    signs=("sessionId projectHash", "type=gemini id", "$set", "$patch", "$rewindTo"),
    facts={"id": "id", "time": "timestamp", "model": "model"},
    project_of=_project,
    unpack=_messages,
    carriers=("messages", "$set/messages"),
    lines=(
        Line("context", "projectHash", facts={"session": "sessionId", "project": "projectHash"}),
        Line("call", "type=gemini", "tokens"),
        Line("nothing", "type=user"),
    ),
)

# These totals are of one run, also where it resumes a session.
OUTPUT = Source(
    name="gemini-cli-output",
    title="Gemini CLI's `json` and `stream-json`",
    agent="gemini-cli",
    checked=_CHECKED,
    signs=(
        "stats/models stats/tools",
        "type=result stats/models",
        "type=init session_id model timestamp",
        "type=message role content timestamp !usage",
        "type=tool_use|tool_result tool_id",
    ),
    facts={"time": "timestamp", "provider": "=google"},
    lines=(
        Line("context", "type=init", facts={"session": "session_id"}),
        Line(
            "sum",
            "!type",
            "./tokens",
            each="stats/models",
            complete=True,
            facts={
                "session": "session_id",
                "link": "session_id",
                "requests": "./api/totalRequests",
            },
        ),
        Line(
            "sum",
            "type=result",
            each="stats/models",
            complete=True,
            counts=under(
                "./",
                prompt_tokens="input_tokens",
                cached_tokens="cached",
                completion_tokens="output_tokens",
                total_tokens="total_tokens",
            ),
            dialect="openai-chat",
            facts={"link": "timestamp"},
        ),
    ),
)

TELEMETRY = Source(
    name="gemini-cli-telemetry",
    title="Gemini CLI's telemetry: its file, and OTLP logs and traces",
    agent="gemini-cli",
    checked=_CHECKED,
    signs=(
        "resource/service.name=gemini-cli",
        "instrumentationScope/name=gemini-cli",
        "scopeMetrics/0/scope/name=gemini-cli",
        "attributes/event.name=gemini_cli.api_response",
    ),
    facts={
        "time": f"attributes/event.timestamp|{SPAN['time']}",
        "session": "attributes/session.id|resource/session.id",
        "provider": "=google",
    },
    tags="attributes/*",
    lines=(
        Line(
            "call",
            "attributes/event.name=gemini_cli.api_response",
            counts=under(
                "attributes/",
                promptTokenCount="input_token_count",
                cachedContentTokenCount="cached_content_token_count",
                toolUsePromptTokenCount="tool_token_count",
                candidatesTokenCount="output_token_count",
                thoughtsTokenCount="thoughts_token_count",
                totalTokenCount="total_token_count",
            ),
            dialect="gemini",
            facts={
                "link": "attributes/prompt_id+attributes/event.timestamp",
                "model": "attributes/model",
            },
        ),
        Line("nothing", "attributes/event.name=gen_ai.client.inference.operation.details"),
        Line("nothing", "name=llm_call _spanContext"),  # the file always has the event too
        Line(
            "copy",
            "name=llm_call",
            counts=under(
                "attributes/gen_ai.usage.",
                promptTokenCount="input_tokens",
                candidatesTokenCount="output_tokens",
            ),
            dialect="gemini",
            facts={"link": "traceId+spanId", "model": "attributes/gen_ai.request.model"},
            channel="traces",
            warning="Gemini CLI's spans leave out thoughts and the cache. Its logs have both.",
        ),
    ),
)
