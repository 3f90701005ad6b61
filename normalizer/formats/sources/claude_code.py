"""Claude Code, and the Claude Agent SDK that runs it."""

import re
from pathlib import PurePath

from normalizer.formats.sources.source import Facts, Folder, Line, Meaning, Source, under
from normalizer.formats.sources.spans import SPAN

_CHECKED = "Claude Code 2.1.358"
_MESSAGE: Facts = {
    "id": "message/id",
    "link": "requestId|request_id",
    "model": "message/model",
    "served_model": "message/model",
    "cost": "costUSD",
}
_REPLIES: tuple[tuple[Meaning, str], ...] = (
    ("replay", "isSidechain=true"),
    ("call", "message/stop_reason"),
    ("copy", ""),  # one of the several lines of a reply
)
_TOP = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
_SYNTHETIC = Line("nothing", "message/model=<synthetic>")


def _launch_folder(cwd: str, file: str) -> str:
    """A transcript's folder is named after where Claude Code started, which a `cd` leaves."""
    starts = (cwd[: cut.start()] for cut in re.finditer(r"[/\\]|$", cwd))
    folders = PurePath(file).parts
    return next((start for start in starts if re.sub(r"\W|_", "-", start) in folders), cwd)


TRANSCRIPTS = Source(
    name="claude-code",
    title="Claude Code transcripts",
    agent="claude-code",
    checked=_CHECKED,
    folders=(
        Folder("CLAUDE_CONFIG_DIR", ".claude", "projects", ("*.jsonl*",)),
        Folder("XDG_CONFIG_HOME", ".config", "claude/projects", ("*.jsonl*",)),
    ),
    signs=(
        "type isSidechain",
        "type=assistant|user|system|progress sessionId uuid",
        "type=cost-state sessionId",
        "type=api-request|api-request-route|api-request-shape|api-request-blob sessionId",
        "type=queue-operation|last-prompt|tools-used|atis-latch|mode sessionId",
        "type=summary leafUuid",
        "type=file-history-snapshot messageId",
    ),
    # A fork's copy of a reply keeps the session that asked for it.
    facts={"time": "timestamp", "session": "requestSessionId|sessionId", "project": "cwd"},
    tags="sessionId cwd gitBranch version entrypoint userType slug agentId",
    project_of=_launch_folder,
    lines=(
        Line("nothing", "type=user"),  # its toolUseResult repeats a child's usage
        _SYNTHETIC,
        *(
            # After a compaction, a fork's copies keep only their subsets.
            Line(meaning, f"type=assistant {when}", "message/usage", facts=_MESSAGE, blanked=_TOP)
            for meaning, when in _REPLIES
        ),
        Line(
            "copy",
            "type=progress",
            "data/message/message/usage",
            facts={
                "id": "data/message/message/id",
                "link": "data/message/requestId",
                "model": "data/message/message/model",
            },
        ),
        Line("nothing", "type=progress"),
        # Compaction and other calls outside the conversation take two lines.
        Line(
            "context",
            "attachment/type=model_call attachment/sent",
            facts={"model": "attachment/sent/model"},
            topic="attachment/source",
        ),
        Line(
            "call",
            "attachment/type=model_call",
            "attachment/came/usage",
            facts={"id": "attachment/came/requestId"},
            topic="attachment/source",
        ),
        # A fork goes on from its parent's total, and keeps its parent's start.
        Line(
            "running",
            "type=cost-state",
            counts={"modelUsage": "modelUsage"},
            facts={"parent_session": "startTime", "time": "startTime", "cost": "totalCostUSD"},
        ),
    ),
)

_RESULT: Facts = {"time": "written_at", "speed": "usage/speed"}
_OWN = "usage/input_tokens+usage/cache_read_input_tokens+usage/cache_creation_input_tokens"

OUTPUT = Source(
    name="claude-code-output",
    title="Claude Code's `json` and `stream-json`, and the Claude Agent SDK",
    agent="claude-code",
    checked=_CHECKED,
    signs=(
        "type=assistant session_id message/usage",
        "type=user session_id uuid message",
        "type=system|stream_event|rate_limit_event session_id uuid",
        "session_id modelUsage",
        "session_id num_turns subtype",
    ),
    facts={"time": "timestamp", "session": "session_id"},
    tags="*",
    lines=(
        Line("context", "type=system subtype=init", facts={"project": "cwd", "model": "model"}),
        Line("nothing", "type=user message"),
        Line("nothing", "type=stream_event"),
        Line("nothing", "subtype=task_notification|task_progress|compact_boundary"),
        _SYNTHETIC,
        Line("call", "type=assistant message/stop_reason", "message/usage", facts=_MESSAGE),
        Line("snapshot", "type=assistant", "message/usage", facts=_MESSAGE),
        Line(
            "sum",
            "!type=assistant|system num_turns",
            counts={"modelUsage": "model_usage_since_last_result"},
            facts=_RESULT | {"id": "uuid"},
            complete=True,
        ),
        *(
            Line(
                "running",
                when,
                counts={"modelUsage": key},
                also="usage",
                facts=_RESULT | {"cost": "total_cost_usd", "own": _OWN},
                complete=True,
            )
            for when, key in (("type=result", "modelUsage"), ("!type", "model_usage"))
        ),
        Line(
            "sum",
            "num_turns",
            "usage",
            facts=_RESULT | {"id": "uuid", "cost": "total_cost_usd"},
            complete=True,
        ),
    ),
)

_COUNTS = under(
    "attributes/",
    input_tokens="input_tokens",
    output_tokens="output_tokens",
    cache_read_input_tokens="cache_read_tokens",
    cache_creation_input_tokens="cache_creation_tokens",
    cache_creation__ephemeral_5m_input_tokens="cache_creation_5m_tokens",
    cache_creation__ephemeral_1h_input_tokens="cache_creation_1h_tokens",
    output_tokens_details__thinking_tokens="gen_ai.usage.reasoning.output_tokens",
)

TELEMETRY = Source(
    name="claude-code-telemetry",
    title="Claude Code's OTLP logs and traces",
    agent="claude-code",
    checked=_CHECKED,
    signs=(
        "resource/service.name=claude-code",
        "name=claude_code.llm_request|claude_code.api_request attributes",
    ),
    facts={
        "id": "attributes/gen_ai.response.id",
        "link": "attributes/request_id|traceId+spanId|attributes/session.id+timeUnixNano",
        "time": SPAN["time"],
        "model": "attributes/model",
        "served_model": "attributes/gen_ai.response.model",
        "provider": "attributes/anthropic.provider",
        "speed": "attributes/speed",
        "session": "attributes/session.id",
        "cost": "attributes/cost_usd",
    },
    tags="attributes/* resource/*",
    lines=(
        Line("call", "attributes/event.name=api_request", counts=_COUNTS, dialect="anthropic"),
        Line(
            "call",
            "name=claude_code.llm_request",
            counts=_COUNTS,
            dialect="anthropic",
            channel="traces",
        ),
        Line("nothing", "attributes/event.name=subagent_completed|compaction"),
    ),
)
