"""pi: its sessions, and the events of `--mode json` and `--mode rpc`."""

from normalizer.formats.sources.source import NO_COUNTS, Facts, Folder, Line, Source

# A fork copies entries with their times, and an event has the same message as its entry.
_MARK = "message/timestamp+message/usage/totalTokens"
_MODEL: Facts = {"model": "message/model", "provider": "message/provider"}
_TIME: Facts = {"time": "message/timestamp"}
_REPLY: Facts = _MODEL | {
    "id": f"message/responseId|{_MARK}",
    "time": "message/timestamp|timestamp",
    "served_model": "message/responseModel",
}
_WHOLE = "type=message|message_end"


def _summary(when: str, at: str) -> Line:
    """It names no model. Resuming with `--model` writes no `model_change`, so a reply must tell."""
    mark = f"{at}firstKeptEntryId+{at}usage/totalTokens|id+timestamp"
    return Line("call", when, f"{at}usage", facts={"id": mark}, like_last=_MODEL | _TIME)


PI = Source(
    name="pi",
    title="pi's sessions and `--mode json`",
    agent="pi",
    checked="pi 1.12.0",
    folders=(Folder("PI_CODING_AGENT_DIR", ".pi/agent", "sessions", ("*.jsonl*",)),),
    signs=(
        "type=session id timestamp cwd",
        "type=message|message_start|message_end|turn_end message/api message/stopReason",
        "type=message|message_start|message_end message/timestamp message/role !message/usage",
        "type=model_change|thinking_level_change|compaction|branch_summary id timestamp",
        "type=usage kind usage/cacheRead",
        "type=message_update assistantMessageEvent",
        "type=agent_end messages/0/timestamp",
        "type=compaction_end result/firstKeptEntryId",
        "type=tool_execution_start|tool_execution_update|tool_execution_end toolCallId",
    ),
    facts={"time": "timestamp"},
    lines=(
        Line("context", "type=session", facts={"session": "id", "project": "cwd"}),
        Line("context", "type=model_change", facts={"model": "modelId", "provider": "provider"}),
        Line("nothing", "message/stopReason=error message/usage/totalTokens=0"),
        Line(
            "context",
            f"{_WHOLE} message/role=assistant message/usage/totalTokens=0",
            warning=NO_COUNTS,
        ),
        Line("call", f"{_WHOLE} message/role=assistant", "message/usage", facts=_REPLY),
        Line(
            "call",
            f"{_WHOLE} message/role=toolResult",
            "message/usage",
            # A tool's own calls, to a model that need not be the session's.
            facts=_REPLY | {"id": _MARK, "model": "=unnamed", "provider": "=unnamed"},
        ),
        Line("copy", "type=turn_end !message/usage/totalTokens=0", "message/usage", facts=_REPLY),
        Line(
            "call",
            "type=usage",
            "usage",
            facts={"id": "id+timestamp", "model": "model", "provider": "provider"},
        ),
        _summary("type=compaction|branch_summary", ""),
        _summary("type=compaction_end", "result/"),
        Line("nothing", "type=message_start|message_update|turn_end|agent_end"),
        Line("nothing", "type=tool_execution_update|tool_execution_end"),
        Line("nothing", "message/role=user|system|toolResult !message/details"),
    ),
)
