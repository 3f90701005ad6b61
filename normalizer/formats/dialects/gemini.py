from normalizer.formats.dialects.table import (
    Dialect,
    Example,
    Field,
    Role,
    Stream,
    copies,
    not_counts,
    only_own,
)

_REFERENCE = "https://ai.google.dev/api/generate-content"
_MODALITIES: dict[Role, tuple[Role, Role, Role, Role]] = {
    "input": ("input_audio", "input_image", "input_video", "subset"),
    "read": ("cache_read_audio", "cache_read_image", "cache_read_video", "cache_read_other"),
    "output": ("output_audio", "output_image", "output_video", "subset"),
    "tool_use": ("subset", "subset", "subset", "subset"),
}


def _by_modality(name: str, whole: Role, key: str = "tokenCount") -> tuple[Field, ...]:
    labels = {"AUDIO": "audio", "IMAGE": "images", "VIDEO": "video", "*": "text or documents"}
    return tuple(
        Field(f"{name}[{label}].{key}", role, f"The part that is {words}.", whole)
        for (label, words), role in zip(labels.items(), _MODALITIES[whole], strict=True)
    )


_SHARED = (
    Field("promptTokenCount", "input", "The prompt: cached tokens included, tool-use excluded."),
    *_by_modality("promptTokensDetails", "input"),
    Field("cachedContentTokenCount", "read", "The part that was read from cache.", "input"),
    *_by_modality("cacheTokensDetails", "read"),
    Field("toolUsePromptTokenCount", "tool_use", "Tool results fed back, on top of the prompt."),
    *_by_modality("toolUsePromptTokensDetails", "tool_use"),
    Field("thoughtsTokenCount", "reasoning", "Thinking, on top of the reply. Billed as output."),
    Field("serviceTier", "tier", "The Gemini API's tier."),
    Field("trafficType", "tier", "Vertex AI's tier."),
)

GENERATE_CONTENT = Dialect(
    name="gemini",
    title="Gemini generateContent",
    provider="google",
    summary="The cache is inside the prompt; thoughts and the tool-use prompt are beside.",
    signs=(
        "promptTokenCount|candidatesTokenCount|totalTokenCount|trafficType",
        "prompt_token_count|candidates_token_count|total_token_count|traffic_type"
        " !input_token_count",
    ),
    fields=(
        *_SHARED,
        *only_own("", *_by_modality("promptTokenDetails", "input")),
        Field("candidatesTokenCount", "output", "The reply, without thoughts."),
        *_by_modality("candidatesTokensDetails", "output"),
        Field("totalTokenCount", "total", "Prompt + tool-use prompt + candidates + thoughts."),
    ),
    omits_zeros=True,
    remarks=(
        "Gemini documents no count of cache writes.",
        "Its reference of 2026-10-13 defines the total as four terms: prompt, tool-use prompt, "
        "candidates and thoughts.",
        "The Python SDK spells the same fields in snake_case. The REST API leaves zeros out.",
        "The lists by modality can add up to less than the count that they split.",
    ),
    links=(_REFERENCE,),
    stream=Stream(
        unfinished=(
            "candidates/0 !candidates/0/finishReason !candidates/0/finish_reason",
            "candidates/0/finishReason=FINISH_REASON_UNSPECIFIED",
            "candidates/0/finish_reason=FINISH_REASON_UNSPECIFIED",
        ),
        last_says_so=False,
        may_fall=True,
    ),
    checked="google-genai 3.12.0",
    examples=(
        Example(
            "Thoughts left out",
            {
                "promptTokenCount": 18_200,
                "cachedContentTokenCount": 12_288,
                "candidatesTokenCount": 410,
                "thoughtsTokenCount": 1_730,
                "totalTokenCount": 20_340,
            },
            (5_912, 12_288, 0, 410, 1_730),
        ),
        Example(
            "No cache, tool-use prompt left out",
            {
                "prompt_token_count": 32,
                "tool_use_prompt_token_count": 4_610,
                "candidates_token_count": 150,
                "total_token_count": 4_792,
            },
            (4_642, 0, 0, 150, 0),
        ),
    ),
)

LIVE = Dialect(
    name="gemini-live",
    title="Gemini Live",
    provider="google",
    summary="As generateContent, but the total leaves the thoughts out.",
    signs=("responseTokenCount|response_token_count",),
    fields=(
        *_SHARED,
        *copies(
            Field("responseTokenCount", "output", "The reply, without thoughts."),
            "candidatesTokenCount",
        ),
        *_by_modality("responseTokensDetails", "output"),
        *_by_modality("candidatesTokensDetails", "output"),
        Field("totalTokenCount", "total", "Prompt + response, in practice without thoughts."),
    ),
    omits_zeros=True,
    total_may_omit=("reasoning",),
    remarks=(
        "Each turn is a request, and counts the prompt again.",
        "Whether the thoughts are billed is unverified. We count them as output.",
    ),
    neighbours=("serverContent", "server_content"),
    in_place_of=("*",),
    checked="google-genai 3.12.0",
    examples=(
        Example(
            "A total without the thoughts",
            {
                "promptTokenCount": 417,
                "responseTokenCount": 74,
                "thoughtsTokenCount": 77,
                "totalTokenCount": 491,
            },
            (417, 0, 0, 74, 77),
        ),
    ),
)

INTERACTIONS = Dialect(
    name="gemini-interactions",
    title="Gemini Interactions",
    provider="google",
    summary="The cache is inside the input; thoughts and tool use are beside.",
    signs=("total_input_tokens",),
    fields=(
        Field("total_input_tokens", "input", "The input, cached tokens included."),
        *_by_modality("input_tokens_by_modality", "input", "tokens"),
        Field("initial_input_tokens", "subset", "The first turn's input alone.", "input"),
        Field("total_cached_tokens", "read", "The part that was read from cache.", "input"),
        *_by_modality("cached_tokens_by_modality", "read", "tokens"),
        Field("total_tool_use_tokens", "tool_use", "Tool results fed back.", unverified=True),
        *_by_modality("tool_use_tokens_by_modality", "tool_use", "tokens"),
        Field("total_output_tokens", "output", "The reply, without thoughts."),
        *_by_modality("output_tokens_by_modality", "output", "tokens"),
        *copies(
            Field("total_thought_tokens", "reasoning", "Thinking, on top of the output."),
            "total_reasoning_tokens",
        ),
        *copies(
            Field(
                "raw_prompt_token",
                "subset",
                "The same tokens, counted another way.",
                unverified=True,
            ),
            "model_invocation_token_counts",
        ),
        Field("total_tokens", "total", "The sum, which may hold internal tokens too."),
        Field("grounding_tool_count.count", "web_searches", "Calls to a grounding tool."),
        *not_counts("Which grounding tool ran.", "grounding_tool_count.type"),
        *not_counts("A length of media.", "*_seconds"),
    ),
    omits_zeros=True,
    checked="google-genai 3.12.0",
    examples=(
        Example(
            "Thoughts beside the output",
            {
                "total_input_tokens": 5_200,
                "total_cached_tokens": 4_096,
                "total_output_tokens": 90,
                "total_thought_tokens": 610,
                "total_tokens": 5_900,
            },
            (1_104, 4_096, 0, 90, 610),
        ),
    ),
)
