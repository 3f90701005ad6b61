"""What an object's keys say about it. Worked out once for each set of keys, then remembered."""

import re
from functools import lru_cache

from msgspec import Struct

from normalizer.counting.gather import is_token_field
from normalizer.formats.dialects.registry import Pending, candidates
from normalizer.formats.dialects.table import Dialect

Path = tuple[str, ...]


@lru_cache(maxsize=4096)
def fold(key: object) -> str:
    return re.sub("[-_ @]", "", str(key).lower())


def _words(text: str) -> frozenset[str]:
    return frozenset(map(fold, text.split()))


# Keys whose value is a usage object, when it is one.
USAGE_KEYS = _words(
    """usage usage_metadata usage_details usage_object token_usage total_usage token_count tokens
    meta statistics last_token_usage amazon-bedrock-invocationMetrics"""
)
# Never looked into, and never a tag: generated or sent text, secrets, prices and run summaries.
CONTENT_KEYS = _words(
    """content contents text parts input inputs prompt prompts system instructions tools
    tool_calls toolCalls functionCall args arguments parsed thinking reasoning_content
    headers request_headers response_headers cookies embedding toolUseResult normalizedMessages
    attachment snapshot cost costs cost_details costDetails cost_breakdown pricing price prices
    rates limit limits rate_limits model_map_information tool_usage svg_usage usage_breakdown
    structured_output providedUsageDetails logprobs gen_ai.aggregated_usage"""
)
# These can hold a whole reply, but more often hold its text: looked into only as a last resort.
LATE_KEYS = _words("output outputs completion reply answer request")
# Strings under these keys may be JSON or a stream. Also a last resort.
ENCODED_KEYS = re.compile(r"usage|response|body|json|^(message|msg|log|payload|data|raw|line)$")
# Lists that restate the request beside them, or the conversation before it.
_RESTATING_KEYS = _words("messages history generations steps choices candidates chunks events")
TAG_HOLDERS = _words("tags labels metadata attributes properties extra context span request_tags")

# Where to look for each fact, best first. A space separates paths, a slash the keys of one.
_FACTS = {
    "model": """model model_version model_id model_name provided_model_name gen_ai.response.model
        gen_ai.request.model llm.model_name ai.response.model ai.model.id
        trace/promptRouter/invokedModelId response_metadata/model_name response_metadata/model
        response/modelId""",
    "sent_model": "request/model",
    "own_id": """response_id gen_ai.response.id ai.response.id provider_response_id
        message_id id response/id""",
    "request_id": "request_id ResponseMetadata/RequestId $metadata/requestId",
    "time": """timestamp time ts datetime date created_at created create_time start_time
        started_at processed_time time_unix response/timestamp event_time request_time timestamp_ms
        timestamp_utc created_on""",
    "late_time": "logged_at asctime completed_at end_time day",
    "tier": """service_tier openai.response.service_tier gen_ai.openai.response.service_tier
        response_metadata/service_tier request/service_tier""",
    "plain_tier": "tier",
    "provider": """provider custom_llm_provider provider_name model_provider gen_ai.provider.name
        gen_ai.system llm.provider ai.model.provider response_metadata/model_provider""",
}
_FACT_PATHS = {
    fact: [(fold(path.split("/")[0]), *path.split("/")[1:]) for path in paths.split()]
    for fact, paths in _FACTS.items()
}
_FACT_KEYS = {path[0] for paths in _FACT_PATHS.values() for path in paths if len(path) == 1}
_UNOPENED = CONTENT_KEYS | LATE_KEYS
_NO_CALLS = _UNOPENED | TAG_HOLDERS | _RESTATING_KEYS
_NEVER_TAGS = (
    _FACT_KEYS
    | CONTENT_KEYS
    | LATE_KEYS
    | USAGE_KEYS
    | _words("log payload data raw line q")
    | _words(
        """object type event_type role choices candidates result system_fingerprint stop_reason
        stop_sequence finish_reason done done_reason index sequence_number custom_id uuid
        parent_uuid is_sidechain cache_hit status_code error key"""
    )
)
_PRIVATE_OR_MEASURE = re.compile(
    r"prompt|message|msg|content|text$|question|query|answer|reply|summary|instruction|assistant"
    r"|transcript|translation|utterance|generation|input|output|response|completion|body|json"
    r"|header|hdr|key$|secret|password|credential|token|jwt|auth(?!or$)|cookie|bearer"
    r"|latency|duration|_ms$|^(gen_ai|llm|ai)\.",
    re.IGNORECASE,
)
# Such as prompt_version: it says something about the text, and is not the text.
_NAMES_A_LABEL = re.compile(
    r"^(?!(gen_ai|llm|ai)\.).*(team|[^a-z]id|name|alias|version|type|source|language)$",
    re.IGNORECASE,
)
_STRAY_COUNT = re.compile(
    r"(cach|reason|thought|think).{0,40}tokens?$|tokens?_?details$", re.IGNORECASE
)
_FAMILIES = (("gen_ai.usage.", "llm.usage."), ("llm.token_count.",), ("ai.usage.",), ("usage.",))
_REPLY_SETTINGS = _words(
    """status background store temperature top_p top_logprobs truncation tool_choice
    parallel_tool_calls max_tool_calls presence_penalty frequency_penalty obfuscation"""
)
_REPLY_KEYS = _words("choices candidates role stop_reason object done")


class Layout(Struct, frozen=True):
    keys: frozenset[str]
    dialects: tuple[tuple[Dialect, Pending], ...]  # what it could be, if it holds counts itself
    families: tuple[
        tuple[str, ...], ...
    ]  # the prefixes under which it holds counts as flat, dotted keys
    usage_keys: frozenset[str]
    unopened: frozenset[str]  # keys not to look into at first
    strays: tuple[str, ...]  # cache and reasoning counts, which may stand next to a usage object
    may_list_calls: frozenset[str]
    late: frozenset[str]  # keys to look into when nothing else is found
    facts: dict[str, tuple[Path, ...]]
    tag_keys: frozenset[str]
    is_reply: bool  # a provider's own reply, not a wrapper


@lru_cache(maxsize=4096)
def may_be_tag(key: str) -> bool:
    is_private = _PRIVATE_OR_MEASURE.search(str(key)) and not _NAMES_A_LABEL.match(str(key))
    return fold(key) not in _NEVER_TAGS and not is_private


@lru_cache(maxsize=4096)
def layout_of(keys: tuple[str, ...]) -> Layout:
    folded = {fold(key): key for key in keys}
    facts = {
        fact: tuple((folded[first], *rest) for first, *rest in paths if first in folded)
        for fact, paths in _FACT_PATHS.items()
    }
    is_reply = not _REPLY_KEYS.isdisjoint(folded)
    return Layout(
        keys=frozenset(keys),
        dialects=candidates(keys),
        families=tuple(f for f in _FAMILIES if any(str(key).startswith(f) for key in keys)),
        usage_keys=frozenset(key for key in keys if fold(key) in USAGE_KEYS),
        unopened=frozenset(key for key in keys if fold(key) in _UNOPENED),
        strays=tuple(key for key in keys if _STRAY_COUNT.search(str(key))),
        may_list_calls=frozenset(key for key in keys if fold(key) not in _NO_CALLS),
        late=frozenset(
            key
            for key in keys
            if fold(key) not in CONTENT_KEYS and not (is_reply and fold(key) in LATE_KEYS)
        ),
        facts={fact: paths for fact, paths in facts.items() if paths},
        tag_keys=frozenset(
            key
            for key in keys
            if may_be_tag(key) and not (is_reply and fold(key) in _REPLY_SETTINGS)
        ),
        is_reply=is_reply,
    )


@lru_cache(maxsize=4096)
def count_keys(keys: tuple[str, ...], dialect: Dialect) -> tuple[frozenset[str], frozenset[str]]:
    """Of an object that mixes counts with other things: the table's keys, and look-alikes."""
    foreign = USAGE_KEYS - {"tokens", "tokencount"} | {"model", "cachehit"}
    own = [key for key in keys if key not in dialect.siblings and fold(key) not in foreign]
    known = frozenset(key for key in own if dialect.knows(str(key)))
    return known, frozenset(key for key in own if is_token_field(str(key)))
