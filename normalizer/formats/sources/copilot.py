"""GitHub Copilot CLI."""

from normalizer.formats.sources.source import Facts, Folder, Line, Source, under
from normalizer.formats.sources.spans import SPAN

_CHECKED = "Copilot CLI 1.0.102"
_GITHUB: Facts = {"provider": "=github-copilot"}  # it bills, unless the key is the user's own


def _counts(path: str) -> dict[str, str]:
    names = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
    return under(path, **{name: name for name in (*names, "reasoningTokens")})


def _calls(kind: str, at: str) -> tuple[Line, ...]:
    facts: Facts = {"id": f"{at}apiCallId|id", "model": f"{at}model"}
    return tuple(
        Line("call", f"type={kind} {when}", counts=_counts(at), dialect="copilot", facts=facts | by)
        for when, by in ((f"{at}isByok=true", Facts()), ("", _GITHUB))
    )


_USED = "data/compactionTokensUsed/"
_TOTAL: Facts = _GITHUB | {
    "requests": "./requests/count",
    "parent_session": "data/sessionStartTime",
}

EVENTS = Source(
    name="copilot",
    title="Copilot CLI's session events",
    agent="copilot",
    checked=_CHECKED,
    folders=(Folder("COPILOT_HOME", ".copilot", "session-state", ("*/events.jsonl*",)),),
    signs=(
        "id timestamp data type=session.start|session.resume|session.shutdown|session.usage_record"
        "|session.model_change|session.compaction_complete|session.info|user.message|system.message"
        "|assistant.message|assistant.usage|assistant.turn_start|assistant.turn_end"
        "|tool.execution_start|tool.execution_complete|subagent.started|subagent.completed"
        "|hook.start|hook.end",
    ),
    facts={"time": "timestamp"},
    lines=(
        Line(
            "context",
            "type=session.start",
            facts={"session": "data/sessionId", "project": "data/context/cwd"},
        ),
        *_calls("session.usage_record", "data/usage/"),
        *_calls("assistant.usage", "data/"),  # the same, as its SDK streams it
        *(
            Line(
                "call",
                f"type=session.compaction_complete {when}",
                counts=counts,
                dialect="copilot",
                facts=by | {"id": "id", "model": f"{_USED}model"},
                outside_totals=True,
            )
            for when, by in ((f"{_USED}aiCreditsStatus=unavailable", Facts()), ("", _GITHUB))
            for counts in (
                _counts(_USED),
                under(
                    _USED, inputTokens="input", outputTokens="output", cacheReadTokens="cachedInput"
                ),
            )
        ),
        # Older versions log no calls, only this as they exit. Up to 1.0.65 it restarts on a resume.
        Line(
            "running",
            "type=session.shutdown",
            counts=_counts("./usage/"),
            dialect="copilot",
            each="data/modelMetrics",
            facts=_TOTAL,
            complete=True,
        ),
        # Their replies show which it did, and are all that is left of a run that never exited.
        Line(
            "sum",
            "type=assistant.message",
            counts={"outputTokens": "data/outputTokens"},
            dialect="copilot",
            facts=_GITHUB | {"id": "id", "model": "data/model"},
            channel="replies",
        ),
        # These repeat a compaction's or a subagent's counts, or give the context's size.
        Line("nothing", "type=model.model_call_success|model.message|model.messages_snapshot"),
        Line("nothing", "type=subagent.completed|subagent.failed|session.shutdown"),
        Line("nothing", "type=assistant.message|tool.execution_start|tool.execution_complete"),
    ),
)

_IS_A_CALL = "attributes/gen_ai.operation.name=chat"

TELEMETRY = Source(
    name="copilot-telemetry",
    title="Copilot CLI's spans",
    agent="copilot",
    checked=_CHECKED,
    folders=(Folder("COPILOT_HOME", ".copilot", "otel", ("*.jsonl*",)),),
    signs=(
        "resource/service.name=github-copilot",
        "resource/attributes/service.name=github-copilot",
    ),
    owns_files=False,
    facts=SPAN | {"session": "attributes/gen_ai.conversation.id"},
    lines=(
        Line(
            "call", f"{_IS_A_CALL} attributes/gen_ai.provider.name=github", within="", facts=_GITHUB
        ),
        Line("sum", "attributes/gen_ai.operation.name=invoke_agent", within=""),
        Line("call", within=""),
        Line("context", "spanId"),
    ),
)
