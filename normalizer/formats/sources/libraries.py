"""What libraries save of their own calls."""

from normalizer.formats.sources.source import Line, Source, under

PYDANTIC_AI = Source(
    name="pydantic-ai",
    title="Pydantic AI's messages",
    checked="pydantic-ai-slim 2.85.0",
    signs=("kind=request|response parts/0",),
    facts={
        "id": "provider_response_id|vendor_id",
        "time": "timestamp",
        "model": "model_name",
        "served_model": "model_name",
        "provider": "provider_name",
        "tier": "provider_details/service_tier",
        "session": "conversation_id",
        "cost": "usage/cost",
    },
    tags="*",
    lines=(Line("call", "kind=response", "usage"), Line("nothing", "kind=request")),
)

_ABOUT = "response_metadata"

LANGCHAIN = Source(
    name="langchain-chunks",
    title="LangChain's stream chunks",
    checked="langchain 1.9.8",
    signs=(f"type=AIMessageChunk id {_ABOUT}",),
    owns_files=False,
    # The model is often on another chunk than the usage.
    lines=(
        Line("call", "usage_metadata", within="", topic="id"),
        Line(
            "context",
            f"{_ABOUT}/model_name",
            facts={
                "model": f"{_ABOUT}/model_name",
                "tier": f"{_ABOUT}/service_tier",
                "provider": f"{_ABOUT}/model_provider",
            },
            topic="id",
        ),
    ),
)

# Its input count is the provider's, so whether it holds the cache follows the details' names.
_DETAILS = under("", input_tokens="input_tokens", output_tokens="output_tokens") | under(
    "token_details/",
    **{
        key: key
        for key in (
            *("prompt_tokens_details", "completion_tokens_details"),
            *("input_tokens_details", "output_tokens_details"),
            *("cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation"),
        )
    },
)

LLM = Source(
    name="llm",
    title="`llm`'s database and `logs --json`",
    checked="llm 0.38",
    signs=(
        "conversation_id datetime_utc model duration_ms",
        "tables/_llm_migrations",
    ),
    facts={
        "id": "response_json/id",
        "link": "id",
        "time": "datetime_utc",
        "model": "model",
        "served_model": "resolved_model|response_json/model",
        "tier": "response_json/service_tier|options_json/service_tier",
        "session": "conversation_id|thread_id",
    },
    tags="conversation_id",
    lines=(
        Line("call", "datetime_utc", "response_json/usage"),
        Line("call", "datetime_utc", counts=_DETAILS),
    ),
)
