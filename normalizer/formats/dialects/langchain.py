from typing import Any

from normalizer.errors import InputError
from normalizer.formats.dialects.openai_responses import HEADLINES
from normalizer.formats.dialects.table import Dialect, Example, Field, Stream, copies
from normalizer.formats.paths import at

_IN, _OUT = "input_token_details.", "output_token_details."

LANGCHAIN = Dialect(
    name="langchain",
    title="LangChain",
    framework=True,
    summary="Inclusive for every provider.",
    signs=("input_tokens input_token_details|output_token_details",),
    fields=(
        *HEADLINES,
        *copies(
            Field(_IN + "cache_read", "read", "The part that was read from cache.", "input"),
            _IN + "*_cache_read",
        ),
        *copies(
            Field(_IN + "cache_creation", "write", "The write, or 0 when it is split.", "input"),
            _IN + "*_cache_creation",
        ),
        Field(_IN + "ephemeral_5m_input_tokens", "write_short", "Written for minutes.", "write"),
        Field(_IN + "ephemeral_1h_input_tokens", "cache_write_1h", "Written for an hour.", "write"),
        Field(_IN + "audio", "input_audio", "The part that is audio.", "input"),
        *copies(
            Field(_OUT + "reasoning", "reasoning", "The part spent reasoning.", "output"),
            _OUT + "*_reasoning",
        ),
        Field(_OUT + "audio", "output_audio", "The part that is audio.", "output"),
        *(
            Field(side + tier, "tier", "A remainder whose name gives the tier. Never add it.")
            for side in (_IN, _OUT)
            for tier in ("flex", "priority")
        ),
    ),
    remarks=("A stream's chunks carry differences, so they are summed.",),
    neighbours=("usage_metadata",),
    in_place_of=("plain",),
    stream=Stream("sum"),
    checked="langchain-core 1.9.8",
    examples=(
        Example(
            "A write of 0 that is not 0",
            {
                "input_tokens": 6_030,
                "output_tokens": 110,
                "total_tokens": 6_140,
                "input_token_details": {
                    "cache_read": 1_000,
                    "cache_creation": 0,
                    "ephemeral_5m_input_tokens": 5_000,
                },
            },
            (30, 1_000, 5_000, 110, 0),
        ),
    ),
)


def prompts_of(result: Any) -> list[Any]:
    """One reply for each prompt of an LLMResult: every candidate repeats its prompt's usage."""
    if not (isinstance(result, dict) and "llm_output" in result):
        return []
    match result.get("generations"):
        case [[first, *_]] | [{} as first, *_]:
            return [result | {"generations": [first]}]
        case [*prompts] if all(at(one, (0, "message", "usage_metadata")) for one in prompts):
            model = {"model_name": at(result, ("llm_output", "model_name"))}
            return [model | candidates[0] for candidates in prompts]
        case [*prompts] if any(at(one, (0, "message", "usage_metadata")) for one in prompts):
            raise InputError("Only some of these prompts have usage. Pass each message by itself.")
    return []
