"""GitHub Copilot CLI."""

from msgspec.structs import replace

from normalizer.formats.sources.source import Facts, Folder, Line, Source, under
from normalizer.formats.sources.spans import SPAN

_CHECKED = "Copilot CLI 1.0.102"
_GITHUB: Facts = {"provider": "=github-copilot"}  # it bills, unless the key is the user's own
_DIALECT = "opentelemetry"  # its events count as its spans do
_USED = "data/compactionTokensUsed/"


def _counts(path: str) -> dict[str, str]:
    return under(
        path,
        input_tokens="inputTokens",
        cache_read__input_tokens="cacheReadTokens",
        cache_write__input_tokens="cacheWriteTokens",
        output_tokens="outputTokens",
        reasoning__output_tokens="reasoningTokens",
    )


def _by_biller(line: Line, own_key: str) -> tuple[Line, Line]:
    return replace(line, when=f"{line.when} {own_key}"), replace(line, facts=line.facts | _GITHUB)


def _calls(kind: str, at: str) -> tuple[Line, Line]:
    facts: Facts = {"id": f"{at}apiCallId|id", "model": f"{at}model"}
    line = Line("call", f"type={kind}", counts=_counts(at), dialect=_DIALECT, facts=facts)
    return _by_biller(line, f"{at}isByok=true")


def _compactions(when: str, counts: dict[str, str]) -> tuple[Line, Line]:
    line = Line(
        "call",
        f"type=session.compaction_complete {when}",
        counts=counts,
        dialect=_DIALECT,
        facts={"id": "id", "model": f"{_USED}model"},
        outside_totals=True,
    )
    return _by_biller(line, f"{_USED}aiCreditsStatus=unavailable")


_OLDER = under(
    _USED, input_tokens="input", output_tokens="output", cache_read__input_tokens="cachedInput"
)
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
        *_compactions(f"{_USED}input", _OLDER),
        *_compactions("", _counts(_USED)),
        # Older versions log no calls, only this as they exit. Up to 1.0.65 it restarts on a resume.
        Line(
            "running",
            "type=session.shutdown",
            counts=_counts("./usage/"),
            dialect=_DIALECT,
            each="data/modelMetrics",
            facts=_TOTAL,
            complete=True,
        ),
        # Their replies show which it did, and are all that is left of a run that never exited.
        Line(
            "sum",
            "type=assistant.message",
            counts={"output_tokens": "data/outputTokens"},
            dialect=_DIALECT,
            facts=_GITHUB | {"id": "id", "model": "data/model"},
            channel="replies",
        ),
        # These repeat a compaction's or a subagent's counts, or give the context's size.
        Line("nothing", "type=model.model_call_success|model.message|model.messages_snapshot"),
        Line("nothing", "type=subagent.completed|subagent.failed|session.shutdown"),
        Line("nothing", "type=tool.execution_start|tool.execution_complete"),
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
