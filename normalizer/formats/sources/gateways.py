"""The logs of gateways, which stand between an app and the providers."""

from normalizer.formats.paths import Node
from normalizer.formats.sources.source import NO_COUNTS, Line, Source

_NO_CACHE = (
    "This gateway logs no cache counts. Cached input is read as fresh, or is missing where the "
    "provider counts it apart, as Anthropic does."
)

# It takes the cache, audio and reasoning out of the headlines, and its total omits the cache.
_HELICONE = {
    "input": "prompt_tokens",
    "input_cached_tokens": "prompt_cache_read_tokens",
    "input_cache_creation": "prompt_cache_write_tokens",
    "input_audio": "prompt_audio_tokens",
    "output": "completion_tokens",
    "output_reasoning_tokens": "reasoning_tokens",
    "output_audio": "completion_audio_tokens",
}

HELICONE = Source(
    name="helicone",
    title="Helicone's requests",
    checked="Helicone's source",
    signs=("request_id request_created_at prompt_tokens", "request_id request_created_at provider"),
    owns_files=False,
    facts={
        "link": "request_id",
        "time": "request_created_at",
        "model": "request_model|model",
        "served_model": "response_model",
        "provider": "provider",
        "cost": "cost|costUSD",
    },
    tags="request_user_id user_id request_properties/* properties/*",
    lines=(
        # An answer from its own cache names the request that it repeats.
        Line(
            "nothing", "cache_reference_id !cache_reference_id=00000000-0000-0000-0000-000000000000"
        ),
        Line("nothing", "response_status !response_status=200 prompt_tokens=0"),
        Line("call", "response_body", within="response_body"),
        *(
            Line("call", when, counts=_HELICONE, dialect="langfuse")
            for when in ("reasoning_tokens", "provider=anthropic")
        ),
        Line(
            "call",
            counts=_HELICONE,
            dialect="langfuse",
            warning="Helicone takes reasoning out of completion_tokens, and this row has neither "
            "reasoning_tokens nor the reply's body. If the model reasoned, its output was larger.",
            code="reasoning-not-logged",
        ),
    ),
)


def _chat(sent: str, read: str, made: str, reasoning: str) -> dict[str, str]:
    return {
        "prompt_tokens": sent,
        "prompt_tokens_details.cached_tokens": read,
        "completion_tokens": made,
        "completion_tokens_details.reasoning_tokens": reasoning,
    }


def _with_variant(facts: Node) -> Node:
    """`:free` is another price."""
    return {"model": facts["model"].replace("+", ":")} if "model" in facts else {}


_PARTS = ("prompt", "cached", "completion", "reasoning")
_MODELS = (("variant !variant=standard", "model_permaslug+variant"), ("", "model_permaslug"))

OPENROUTER = Source(
    name="openrouter",
    title="OpenRouter's activity CSV, generations and daily activity",
    checked="openrouter 1.3.277, and exports in public repositories",
    signs=(
        "generation_id model_permaslug",
        "native_tokens_prompt total_cost",
        "date model_permaslug endpoint_id requests",
    ),
    owns_files=False,
    facts={"provider": "=openrouter", "time": "created_at|date"},  # `provider_name` only served
    tags="user external_user app_name provider_name workspace_id",
    refine=_with_variant,
    lines=(
        *(
            Line(
                "call",
                f"generation_id {when}",
                counts=_chat(*(f"tokens_{part}" for part in _PARTS)),
                dialect="openrouter",
                facts={"id": "generation_id", "model": model, "cost": "cost_total"},
            )
            for when, model in _MODELS
        ),
        Line("nothing", "response_cache_source_id"),  # answered from its own cache
        # Here the counts without `native` are by another tokenizer, and are not billed.
        Line(
            "call",
            counts=_chat(*(f"native_tokens_{part}" for part in _PARTS)),
            dialect="openrouter",
            facts={"id": "id", "model": "model", "tier": "service_tier", "cost": "total_cost"},
        ),
        Line(
            "sum",
            "requests",
            counts=_chat(*(f"{part}_tokens" for part in _PARTS)),
            dialect="openrouter",
            facts={"model": "model", "requests": "requests", "cost": "usage"},
        ),
    ),
)

CLOUDFLARE = Source(
    name="cloudflare",
    title="Cloudflare AI Gateway's logs",
    checked="cloudflare 5.11.0",
    signs=("id cached provider success created_at path",),
    owns_files=False,
    facts={
        "id": "id",
        "time": "created_at",
        "model": "model",
        "provider": "provider",
        "cost": "cost",
    },
    tags="metadata/*",
    lines=(
        Line("nothing", "cached=true"),  # it never reached the provider
        *(Line("nothing", f"success=false {none}") for none in ("tokens_in=0", "!tokens_in")),
        Line(
            "call",
            counts={"tokens_in": "tokens_in", "tokens_out": "tokens_out"},
            dialect="plain",
            warning=_NO_CACHE,
            code="cache-not-logged",
        ),
        Line("context", "success", warning=NO_COUNTS),
    ),
)


def _azure(*columns: str) -> tuple[Line, ...]:
    request, correlation, sequence, model, deployment, sent, made, total = columns
    return (
        Line(
            "call",
            f"{correlation} {sent} !{sent}=0",
            counts={"input_tokens": sent, "output_tokens": made, "total_tokens": total},
            dialect="plain",
            facts={
                "id": f"{request}|{correlation}",
                "link": correlation,
                "model": f"{model}|{deployment}",
            },
            warning=_NO_CACHE,
            code="cache-not-logged",
        ),
        Line("context", f"{correlation} {sequence}=0 {model}", warning=NO_COUNTS),
        Line("nothing", f"{correlation} {sequence}"),  # the further rows of a call hold its text
    )


_IDS_IN_WORDS = ("request_id", "correlation_id", "sequence_number", "model_name", "deployment_name")
_IDS = ("RequestId", "CorrelationId", "SequenceNumber", "ModelName", "DeploymentName")

AZURE = Source(
    name="azure-api-management",
    title="Azure API Management's `ApiManagementGatewayLlmLog`",
    checked="Microsoft's table reference",
    signs=(
        "CorrelationId SequenceNumber PromptTokens",
        "CorrelationId TimeGenerated PromptTokens",
        "correlation_id sequence_number deployment_name prompt_tokens",
        *(
            f"correlationid {column} promptTokens"
            for column in ("sequencenumber", "timegenerated", "timegenerated_[utc]")
        ),
    ),
    owns_files=False,
    facts={
        "provider": "=azure",
        "time": "TimeGenerated|timegenerated_[utc]|timegenerated"
        "|time_generated_[utc]|time_generated",
    },
    tags="DeploymentName deploymentname deployment_name ApimSubscriptionId apimsubscriptionid "
    "apim_subscription_id",
    lines=(
        *_azure(*_IDS, "PromptTokens", "CompletionTokens", "TotalTokens"),
        # As the headings of a CSV arrive.
        *_azure(*map(str.lower, _IDS), "promptTokens", "completionTokens", "totalTokens"),
        *_azure(*_IDS_IN_WORDS, "prompt_tokens", "completion_tokens", "total_tokens"),
    ),
)
