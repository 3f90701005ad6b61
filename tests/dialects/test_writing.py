"""`to_dialect`, held to the reader and to the tests' own emitters."""

import warnings

import pytest
from hypothesis import given, settings

from normalizer import DialectWarning, InputError, Usage, normalize
from normalizer.formats.dialects.registry import DIALECTS
from tests.emitters import Call, anthropic, calls, emit

CALL = Call(10, 800, 200, 60, 30)
DETAILS = {"cache_write_1h": 150, "tool_use_prompt": 4, "input_audio": 3, "output_audio": 7}
# The buckets that each dialect's usage object cannot tell apart.
LACKS = {
    **dict.fromkeys(("gemini", "gemini-live", "gemini-interactions", "gemini-cli"), "write"),
    **dict.fromkeys(("vercel-5", "openai-realtime", "openai-images"), "write"),
    **dict.fromkeys(("bedrock-converse", "bedrock-metrics", "kimi"), "reasoning"),
    **dict.fromkeys(("ollama", "llama-cpp"), "write reasoning"),
    "cohere": "read write",
    "vercel-4": "read write reasoning",
}


@pytest.mark.parametrize("dialect", sorted(DIALECTS.keys() - {"input-only"}))
@settings(max_examples=25)
@given(call=calls)
def test_reading_it_back_gives_the_same_buckets_or_there_was_a_warning(dialect, call):
    details = DETAILS if min(call) > 200 else {}
    with warnings.catch_warnings(record=True, action="always") as caught:
        fields = Usage(*call, details).to_dialect(dialect)
    lost = {name: n for name in LACKS.get(dialect, "").split() if (n := getattr(call, name))}
    on_buckets = [one.category for one in caught if "cheaper write" not in str(one.message)]
    assert on_buckets == [DialectWarning] * len(lost)
    kept = call._replace(
        fresh=call.fresh + lost.get("read", 0) + lost.get("write", 0),
        visible=call.visible + lost.get("reasoning", 0),
        **dict.fromkeys(lost, 0),
    )
    again = normalize(fields, strict=True)
    assert again.buckets == kept
    assert again.details.items() <= details.items()


@pytest.mark.parametrize(
    "dialect",
    [
        *("anthropic", "openai-chat", "openai-responses", "gemini", "bedrock-converse"),
        *("langchain", "langfuse", "openinference", "codex", "buckets", "gemini-live"),
    ],
)
def test_it_says_what_an_independent_emitter_says(dialect):
    call, fields = emit(dialect, CALL)
    assert Usage(*call).to_dialect(dialect) == fields


def test_opentelemetry_is_inclusive_and_langfuse_is_disjoint():
    split = {"ephemeral_5m_input_tokens": 50, "ephemeral_1h_input_tokens": 150}
    usage = normalize(anthropic(CALL) | {"cache_creation": split})
    with pytest.warns(DialectWarning, match="no field for cache_write_1h"):
        usage.to_dialect("opentelemetry")
    usage.details.clear()
    assert usage.to_dialect("opentelemetry") == {
        "gen_ai.usage.input_tokens": 1_010,
        "gen_ai.usage.cache_read.input_tokens": 800,
        "gen_ai.usage.cache_write.input_tokens": 200,
        "gen_ai.usage.output_tokens": 90,
        "gen_ai.usage.reasoning.output_tokens": 30,
        "gen_ai.usage.total_tokens": 1_100,
    }
    details = usage.to_dialect("langfuse")
    assert details.pop("total") == sum(details.values()) == 1_100


@pytest.mark.parametrize(
    ("dialect", "details"),
    [
        ("anthropic", {"cache_write_1h": 150, "web_searches": 2}),
        ("openai-responses", {"cache_write_12h": 200}),
        ("bedrock-converse", {"cache_write_1h": 150}),
        ("gemini", {"tool_use_prompt": 4, "input_audio": 3, "cache_read_audio": 70}),
    ],
)
def test_details_go_where_there_is_a_field_for_them(dialect, details):
    usage = Usage(*emit(dialect, CALL)[0], details)
    assert normalize(usage.to_dialect(dialect), strict=True).details == details


def test_what_cannot_be_written_is_refused():
    with pytest.raises(InputError, match=r"No dialect is named 'otel'.*opentelemetry"):
        Usage(*CALL).to_dialect("otel")
    with pytest.raises(InputError, match="no field for output"):
        Usage(*CALL).to_dialect("input-only")
    embedded = {"data": [], "usage": Usage(48).to_dialect("input-only")}
    assert normalize(embedded).buckets == (48, 0, 0, 0, 0)
