"""Kimi Code, and Kimi CLI before it. Both call their log `wire.jsonl`."""

from normalizer.formats.sources.source import Folder, Line, Source

# A fork copies records with their times, and they have no id.
_MARK = "time+usage/inputOther+usage/inputCacheRead+usage/output"
_REPEATS = "context.append_loop_event|subagent.completed|turn.ended"


def _status(depth: int) -> Line:
    """Kimi CLI wraps a subagent's events once for each level, and logs them in its folder too."""
    event = "message" + "/payload/event" * depth
    return Line(
        "call",
        f"{event}/type=StatusUpdate",
        f"{event}/payload/token_usage",
        facts={"id": f"{event}/payload/message_id"},
    )


KIMI = Source(
    name="kimi",
    title="Kimi Code's and Kimi CLI's wire logs",
    agent="kimi",
    checked="Kimi Code 2.12.0; for Kimi CLI, ccusage's reader",
    folders=(
        Folder("KIMI_CODE_HOME", ".kimi-code", "sessions", ("*/wire.jsonl*",)),
        Folder("KIMI_SHARE_DIR", ".kimi", "sessions", ("*/wire.jsonl*",)),
    ),
    signs=(
        "type=metadata protocol_version",
        f"type=usage.record|{_REPEATS} time",
        "type=context.append_message|turn.prompt|profile.bind|config.update time",
        "type=environment.set_binding|permission.set_mode|llm.tools_snapshot|tools.settled time",
        "timestamp message/payload message/type=StatusUpdate|SubagentEvent|TurnBegin|TurnEnd"
        "|StepBegin|ContentPart|ToolCall|ToolCallPart|ToolResult",
    ),
    facts={"time": "time|timestamp"},
    session_in_path=r"sessions/[^/]+/([^/]+)/(?:(?:sub)?agents/[^/]+/)?wire\.jsonl",
    lines=(
        Line(
            "context",
            "type=profile.bind environmentDisclosure",
            facts={"project": "environmentDisclosure/cwd"},
        ),
        Line("context", "type=config.update cwd", facts={"project": "cwd"}),
        Line(
            "call",
            "type=usage.record",
            "usage",
            facts={"id": f"agentId+{_MARK}|{_MARK}", "model": "model"},
        ),
        *map(_status, range(3)),
        Line("nothing", f"type={_REPEATS}"),
        Line("nothing", "type=context.append_message"),
        Line("nothing", "message/type=ContentPart|ToolCall|ToolCallPart|ToolResult"),
    ),
)
