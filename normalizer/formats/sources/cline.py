"""Cline, and the extensions that were forked from it."""

import re

from normalizer.formats.paths import Node, at
from normalizer.formats.sources.source import NO_COUNTS, Facts, Folder, Line, Source, under

_TASKS = "Code/User/globalStorage/saoudrizwan.claude-dev/tasks"
_FILE = ("*/ui_messages.json*",)
_REQUEST: Facts = {"id": "ts+text/tokensIn+text/tokensOut", "cost": "text/cost"}
# The last two sum the requests that a restored checkpoint removed, and a subagent's.
_COUNTED = "say=api_req_started|api_req_finished|deleted_api_reqs|subagent_usage"
_NAMES = ("tokensIn", "cacheReads", "cacheWrites", "tokensOut")


def _counts(*fields: str) -> dict[str, str]:
    return under("text/", **dict(zip(fields, _NAMES, strict=True)))


_APART = _counts("input_fresh", "input_cache_read", "input_cache_write", "output_visible")
_UNSURE = _counts("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")

TASKS = Source(
    name="cline-tasks",
    title="Cline's task files, and Roo Code's",
    agent="cline",
    checked="Cline's source, and that of its forks",
    folders=(
        Folder("CLINE_DIR", ".cline", "data/tasks", _FILE),
        Folder("XDG_CONFIG_HOME", ".config", _TASKS, _FILE),
        Folder("", "Library/Application Support", _TASKS, _FILE),
        Folder("APPDATA", "AppData/Roaming", _TASKS, _FILE),
    ),
    signs=("ts type=say say", "ts type=ask ask"),
    facts={"time": "ts", "model": "modelInfo/modelId"},
    session_in_path=r"tasks/([^/]+)/ui_messages\.json",
    lines=(
        Line("nothing", "text/cancelReason=streaming_failed text/tokensIn=0 text/tokensOut=0"),
        # Roo Code's input came to hold the cache, and nothing says which version wrote a file.
        # Cline's holds it for OpenAI-compatible hosts.
        *(
            Line("call", f"{_COUNTED} {sign}", counts=_UNSURE, dialect="plain", facts=_REQUEST)
            for sign in ("text/apiProtocol", "modelInfo/providerId=openai")
        ),
        Line(
            "call",
            _COUNTED,
            counts=_APART,
            dialect="buckets",
            facts=_REQUEST | {"provider": "modelInfo/providerId"},
        ),
        Line("context", "say=api_req_started", warning=NO_COUNTS),
        Line("nothing", "ts type"),
    ),
)


def _replies(session: Node) -> list[Node]:
    """A subagent's file names its parent's session. Only the prompt names the working folder."""
    folder = re.search(r"Working Directory: (.+)", str(session.get("system_prompt")))
    about = {
        "session": at(session, ("origin", "parentThreadId")) or session["sessionId"],
        "cwd": folder and folder[1],
    }
    return [one | about for one in session["messages"] if at(one, ("metrics",))]


_COUNTS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
_CHECKED = "Cline CLI 3.0.76"
_MESSAGE: Facts = {
    "id": "id+ts",
    "time": "ts",
    "model": "modelInfo/id",
    "provider": "modelInfo/provider",
    "session": "session",
    "project": "cwd",
    "cost": "metrics/cost",
}

SESSIONS = Source(
    name="cline",
    title="Cline's sessions",
    agent="cline",
    checked=_CHECKED,
    folders=(Folder("CLINE_DIR", ".cline", "data/sessions", ("*.json",)),),
    signs=("sessionId updated_at agent messages/0", "session_id messages_path"),
    unpack=_replies,
    carriers=("sessionId messages/0",),
    lines=(
        Line("call", "metrics/reasoningTokenCount", "metrics", dialect="cline", facts=_MESSAGE),
        Line(
            "call",
            usage="metrics",
            dialect="cline",
            facts=_MESSAGE,
            warning="Cline's sessions leave reasoning tokens out. If the model reasoned, its "
            "output was larger.",
            code="reasoning-not-logged",
        ),
        Line(
            "running",
            usage="metadata/aggregateUsage",
            dialect="cline",
            facts={
                "session": "session_id",
                "parent_session": "started_at",
                "time": "started_at",
                "model": "model",
                "project": "cwd",
            },
        ),
        Line("nothing", "messages_path"),
    ),
)

OUTPUT = Source(
    name="cline-output",
    title="Cline's `--json`",
    agent="cline",
    checked=_CHECKED,
    signs=(
        "ts type=agent_event event/type",
        "ts type=hook_event hookEventName",
        "ts type=run_result finishReason iterations",
    ),
    facts={"time": "ts"},
    lines=(
        Line(
            "call",
            "event/type=usage",
            counts=under("event/", **{name: name for name in (*_COUNTS, "reasoningTokenCount")}),
            dialect="cline",
            facts={"id": "event/conversationId+ts+event/totalInputTokens", "cost": "event/cost"},
        ),
        # They sum the calls, less the reasoning.
        Line("nothing", "event/type=done|content_end"),
        Line("nothing", "type=run_result"),
    ),
)
