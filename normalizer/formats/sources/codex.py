"""Codex CLI."""

from normalizer.formats.paths import Node
from normalizer.formats.providers import PROVIDERS, maker_of, provider_named
from normalizer.formats.sources.source import Folder, Line, Source, under
from normalizer.formats.sources.spans import SPAN

_CHECKED = "Codex 0.177.4"
_TOTAL, _SETTINGS = "payload/info/total_token_usage", "payload/thread_settings"
_TOKEN_COUNT = "type=event_msg payload/type=token_count"


def _mark(total: str) -> str:
    """An event that is sent again, its record, and a fork's copy all reach the same total."""
    return f"{total}/input_tokens+{total}/output_tokens"


def _biller(facts: Node) -> Node:
    """`model_provider` is the user's own name for an endpoint, such as a company's proxy."""
    is_known = provider_named(facts.get("provider", "")) in PROVIDERS
    maker = maker_of(facts.get("model"))
    return {"provider": maker} if maker and not is_known else {}


ROLLOUTS = Source(
    name="codex",
    title="Codex rollouts",
    agent="codex",
    checked=_CHECKED,
    folders=tuple(
        Folder("CODEX_HOME", ".codex", name, ("*.jsonl*",))
        for name in ("sessions", "archived_sessions")
    ),
    signs=(
        "type=session_meta|turn_context|event_msg|response_item|token_usage_record payload",
        "type=compacted|world_state timestamp",
    ),
    facts={"time": "timestamp"},
    ids_are_marks=True,
    refine=_biller,
    lines=(
        Line(
            "context",
            "type=session_meta",
            facts={
                "session": "payload/id",
                "parent_session": "payload/forked_from_id"
                "|payload/source/subagent/thread_spawn/parent_thread_id",
                "project": "payload/cwd",
                "provider": "payload/model_provider|=openai",
            },
        ),
        Line("context", "type=turn_context payload/model", facts={"model": "payload/model"}),
        Line(
            "context",
            "payload/type=thread_settings_applied",
            facts={"model": f"{_SETTINGS}/model", "tier": f"{_SETTINGS}/service_tier"},
        ),
        Line(
            "call",
            "type=token_usage_record",
            "payload/usage",
            facts={
                "id": _mark("payload/thread_token_usage"),
                "link": "payload/response_id",
                "model": "payload/model",
            },
        ),
        Line("copy", _TOKEN_COUNT, "payload/info/last_token_usage", facts={"id": _mark(_TOTAL)}),
        Line("copy", _TOKEN_COUNT, _TOTAL, facts={"id": _mark(_TOTAL)}, since_last=True),
        Line("nothing", "type=response_item|compacted"),
    ),
)

EXEC = Source(
    name="codex-exec",
    title="Codex's `exec --json`",
    agent="codex",
    checked=_CHECKED,
    signs=(
        "type=thread.started|turn.started|turn.completed !model !timestamp",
        "type=item.started|item.completed item",
    ),
    facts={"provider": "=openai"},
    lines=(
        Line("context", "type=thread.started", facts={"session": "thread_id"}),
        Line("running", "type=turn.completed", "usage"),
        Line("nothing", "item"),
    ),
)

TELEMETRY = Source(
    name="codex-telemetry",
    title="Codex's OTLP logs and traces",
    agent="codex",
    checked=_CHECKED,
    signs=(
        "resource/service.name=codex_exec|codex_cli_rs|codex_vscode|codex-app-server|codex_tui",
        "attributes/event.name=codex.sse_event",
    ),
    facts=SPAN | {"model": "attributes/model", "session": "attributes/conversation.id"},
    tags="attributes/* resource/*",
    lines=(
        Line(
            "call",
            "attributes/event.name=codex.sse_event attributes/event.kind=response.completed",
            counts=under(
                "attributes/",
                input_tokens="input_token_count",
                cached_input_tokens="cached_token_count",
                cache_write_input_tokens="cache_write_token_count",
                output_tokens="output_token_count",
                reasoning_output_tokens="reasoning_token_count",
                total_tokens="tool_token_count",
            ),
            dialect="codex",
            facts={
                "link": "attributes/conversation.id+timeUnixNano",
                "tier": "attributes/service_tier",
            },
        ),
        Line(
            "call",
            "name=handle_responses",
            counts=under(
                "attributes/",
                input_tokens="gen_ai.usage.input_tokens",
                cached_input_tokens="gen_ai.usage.cache_read.input_tokens",
                cache_write_input_tokens="gen_ai.usage.cache_write.input_tokens",
                output_tokens="gen_ai.usage.output_tokens",
                reasoning_output_tokens="codex.usage.reasoning_output_tokens",
            ),
            channel="traces",
            dialect="codex",
        ),
        # A compaction's tokens are on no span but its turn's.
        Line(
            "sum",
            "name=session_task.turn",
            counts=under(
                "attributes/codex.turn.token_usage.",
                input_tokens="input_tokens",
                cached_input_tokens="cached_input_tokens",
                cache_write_input_tokens="cache_write_input_tokens",
                output_tokens="output_tokens",
                reasoning_output_tokens="reasoning_output_tokens",
            ),
            dialect="codex",
            channel="traces",
            complete=True,
        ),
        Line("context", "spanId !attributes/gen_ai.usage.input_tokens"),
    ),
)
