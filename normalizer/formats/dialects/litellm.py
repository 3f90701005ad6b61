from normalizer.formats.dialects.openai_chat import CHAT_FIELDS, REASONING_INSIDE
from normalizer.formats.dialects.table import Dialect, Example, Field, Passes, copies, not_counts

_IN = "prompt_tokens_details."
_SPLIT = _IN + "cache_creation_token_details.ephemeral_"

LITELLM = Dialect(
    name="litellm",
    title="LiteLLM",
    framework=True,
    summary="Inclusive, although it carries Anthropic's names for the cache counts.",
    signs=(
        "prompt_tokens cache_read_input_tokens|cache_creation_input_tokens"
        f"|{_IN}cache_creation_tokens|{_IN}tool_use_tokens",
    ),
    fields=(
        *(field for field in CHAT_FIELDS if field.path != "input_tokens"),
        *REASONING_INSIDE,
        *copies(
            Field(
                "cache_read_input_tokens", "read", "A copy of cached_tokens, not extra.", "input"
            ),
            "prompt_cache_hit_tokens",
        ),
        *copies(
            Field("input_tokens", "subset", "Some hosts add the uncached part.", "input"),
            "prompt_cache_miss_tokens",
        ),
        *copies(
            Field("cache_creation_input_tokens", "write", "The write, not extra.", "input"),
            _IN + "cache_creation_tokens",
        ),
        Field(_SPLIT + "1h_input_tokens", "cache_write_1h", "Written for an hour.", "write"),
        Field(_SPLIT + "12h_input_tokens", "cache_write_12h", "Written for 12 hours.", "write"),
        Field(_SPLIT + "*m_input_tokens", "write_short", "Written for minutes.", "write"),
        Field(_IN + "tool_use_tokens", "tool_use", "Gemini's tool-use prompt.", "input"),
        Field(_IN + "initial_prompt_tokens", "subset", "The first turn's input.", "input"),
        *copies(
            Field("server_tool_use.web_search_requests", "web_searches", "Billable searches."),
            _IN + "web_search_requests",
        ),
        *not_counts("Tool calls, not tokens.", "server_tool_use.*"),
        Field("iterations", "passes", "Anthropic's passes, summed above except the advisor's."),
        Field("speed", "speed", "Anthropic's speed."),
        Field("inference_geo", "region", "Anthropic's region."),
    ),
    remarks=(
        "Claude's reasoning count is LiteLLM's estimate when Anthropic reports none.",
        "Older releases left Bedrock's writes out of prompt_tokens, or counted its cache twice.",
    ),
    passes=Passes("extra", "anthropic", only="advisor_message"),
    checked="litellm 1.115.1",
    examples=(
        Example(
            "Anthropic's names, OpenAI's meaning",
            {
                "prompt_tokens": 1_010,
                "completion_tokens": 90,
                "total_tokens": 1_100,
                "prompt_tokens_details": {"cached_tokens": 800},
                "cache_read_input_tokens": 800,
                "cache_creation_input_tokens": 200,
            },
            (10, 800, 200, 90, 0),
        ),
    ),
)
