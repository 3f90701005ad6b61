"""The names that replies, frameworks and users' own wrappers give to things."""

import re
from functools import lru_cache


@lru_cache(maxsize=4096)
def fold(key: object) -> str:
    return re.sub("[-_ @]", "", str(key).lower())


def _words(text: str) -> frozenset[str]:
    return frozenset(map(fold, text.split()))


# Keys whose value is a usage object, when it is one.
USAGE_KEYS = _words(
    """usage usage_metadata usage_details usage_object token_usage token_count tokens meta
    statistics last_token_usage amazon-bedrock-invocationMetrics"""
)
TOTAL_KEYS = re.compile(
    r"(total|cumulative|accumulated|running|session|overall).*(usage|tokens)$|(cumulative|sofar)$"
)
WHOLE_RUN = "totalUsage"  # the Vercel AI SDK's, beside a `usage` that is only the last step's
# Never a tag, and no place for bare counts: generated or sent text, secrets and prices.
CONTENT_KEYS = _words(
    """content contents text parts input inputs prompt prompts system instructions tools
    tool_calls toolCalls functionCall args arguments parsed thinking reasoning_content
    headers request_headers response_headers cookies embedding cost costs cost_details costDetails
    cost_breakdown pricing price prices rates limit limits rate_limits model_map_information
    tool_usage svg_usage usage_breakdown structured_output providedUsageDetails logprobs
    gen_ai.aggregated_usage input.value output.value mlflow.spanInputs mlflow.spanOutputs
    langfuse.observation.input langfuse.observation.output gen_ai.input.messages
    gen_ai.output.messages gen_ai.system_instructions gen_ai.tool.definitions"""
)
# In a provider's reply, these hold what it generated.
GENERATED_KEYS = _words("output outputs completion reply answer choices candidates response")
# These can hold a further call, but more often restate one, or the conversation before it.
RESTATING_KEYS = _words("output outputs completion reply answer request messages history")
# Strings under these keys may be a whole reply: as JSON, printed, or as a stream.
ENCODED_KEYS = re.compile(r"usage|response|body|json|payload$|^(message|msg|log|data|raw|line)$")
LABEL_HOLDERS = _words("tags labels metadata request_tags")
SPAN_HOLDERS = _words("attributes span resource")
TAG_HOLDERS = LABEL_HOLDERS | SPAN_HOLDERS | _words("properties extra context")
REPLY_KEYS = _words("choices candidates role stop_reason object done")
REPLY_SETTINGS = _words(
    """status background store temperature top_p top_logprobs truncation tool_choice
    parallel_tool_calls max_tool_calls presence_penalty frequency_penalty obfuscation"""
)
# The prefixes under which a span states its counts as flat, dotted keys.
COUNT_PREFIXES = (
    ("gen_ai.usage.", "llm.usage."),
    ("llm.token_count.",),
    ("ai.usage.",),
    ("usage.",),
)
# Signs of a dialect that are common words. They count only where nothing else does.
COMMON_WORDS = _words("input output prompt completion candidates total cached thoughts tool")
METERS = ("seconds", "cost", "cost_in_usd_ticks")  # a usage object without tokens has one
# Under a key as plain as `tier`, any other word is a customer's plan.
PLAIN_TIERS = ("standard", "default", "batch", "flex", "priority", "fast", "provisioned")
TIER_NAMES = {
    **dict.fromkeys(("default", "auto", "on_demand", "unspecified", "normal"), "standard"),
    **dict.fromkeys(("scale", "reserved", "provisioned_throughput"), "provisioned"),
    "traffic_type_unspecified": "standard",
    "fast": "priority",  # OpenAI's newer name for it; Anthropic's fast is a speed
}
NO_REGION = ("global", "not_available", "")

# Where to look for each fact, best first. The first key of a path matches in any spelling.
FACTS = {
    "model": """model model_version model_name model_id provided_model_name gen_ai.response.model
        gen_ai.request.model llm.model_name ai.response.model ai.model.id
        trace/promptRouter/invokedModelId response_metadata/model_name response_metadata/model
        response/modelId""",
    "sent_model": "request/model",
    "own_id": """response_id gen_ai.response.id ai.response.id provider_response_id
        completion_id message_id id response/id""",
    "request_id": "request_id ResponseMetadata/RequestId $metadata/requestId",
    "time": """timestamp time ts datetime date created_at created create_time start_time
        started_at processed_time time_unix response/timestamp event_time request_time timestamp_ms
        timestamp_utc created_on datetime_utc time_generated time_generated[utc]""",
    "late_time": "logged_at asctime completed_at end_time day",
    "tier": """service_tier openai.response.service_tier gen_ai.openai.response.service_tier
        response_metadata/service_tier provider_details/service_tier request/service_tier
        openai.request.service_tier gen_ai.openai.request.service_tier""",
    "plain_tier": "tier",
    "cost": "cost_usd total_cost_usd cost total_cost",
    "provider": """provider custom_llm_provider provider_name model_provider gen_ai.provider.name
        gen_ai.system llm.provider ai.model.provider response_metadata/model_provider""",
}
# These tie a wrapper to the one above it, and are tags as well.
FAMILY = {"trace": "trace_id", "span": "span_id", "parent": "parent_span_id parent_id"}
# Where a fact is an object, the key of its value: Bedrock's tier, MongoDB's and protobuf's times.
BOXES = {"tier": ("type",), "time": ("$date", "seconds")}
MAY_BE_A_DURATION = ("time",)  # if it is a number

# An object that says this is a call to a model, even if it has no counts.
LAST_CHUNK = "object=chat.completion.chunk choices/0/finish_reason"  # its usage may follow
CALL_SIGNS = (
    "object=chat.completion",
    LAST_CHUNK,
    "usage=null !object !choices !error",
)
# In OpenRouter's replies, `provider` names the host behind it.
RESOLD = {"openrouter": ("object choices provider", "results usage/cost provider")}
# A framework's metadata that is filed under the name of the provider.
FILED_BY_PROVIDER = ("providerMetadata", "experimental_providerMetadata")

_NEVER_TAGS = (
    {fold(path) for paths in FACTS.values() for path in paths.split()}
    | CONTENT_KEYS
    | USAGE_KEYS
    | _words(
        """output outputs completion reply answer request log payload data raw line q object type
        event_type role choices candidates result system_fingerprint stop_reason stop_sequence
        finish_reason done done_reason index sequence_number custom_id uuid parent_uuid cache_hit
        status_code error key"""
    )
)
_PRIVATE_OR_MEASURE = re.compile(
    r"prompt|message|msg|content|text$|question|query|answer|reply|summary|instruction|assistant"
    r"|transcript|translation|utterance|generation|input|output|response|completion|body|json"
    r"|header|hdr|key$|secret|password|credential|token|jwt|auth(?!or$)|cookie|bearer|usage"
    r"|latency|duration|_ms$|^(gen_ai|llm|ai|mlflow)\.",
    re.IGNORECASE,
)
# Such as prompt_version: it says something about the text, and is not the text.
_NAMES_A_LABEL = re.compile(
    r"^(?!(gen_ai|llm|ai)\.).*(team|[^a-z]id|name|alias|version|type|source|language)$",
    re.IGNORECASE,
)


def is_content(key: str) -> bool:
    return fold(key) in CONTENT_KEYS or bool(
        re.search("pric[ei]|^rates?per|limits?$|quota|budget", fold(key))
    )


@lru_cache(maxsize=4096)
def may_be_tag(key: str) -> bool:
    is_private = _PRIVATE_OR_MEASURE.search(str(key)) and not _NAMES_A_LABEL.match(str(key))
    return fold(key) not in _NEVER_TAGS and not is_private
